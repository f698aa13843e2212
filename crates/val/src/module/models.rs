//! Sets of execution models.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

use spirvana_grammar::ExecutionModel;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Models(u32);

macro_rules! models {
    ($($bit:literal $constant:ident $model:ident,)*) => {
        impl Models {
            $(pub const $constant: Self = Self(1 << $bit);)*

            pub const fn of(model: ExecutionModel) -> Self {
                match model {
                    $(ExecutionModel::$model => Self::$constant,)*
                    _ => Self::NONE,
                }
            }

            pub fn iter(self) -> impl Iterator<Item = ExecutionModel> {
                let all = [$(ExecutionModel::$model,)*];
                all.into_iter().filter(move |&model| self.contains(model))
            }
        }
    };
}

models! {
    0 VERTEX Vertex,
    1 TESSELLATION_CONTROL TessellationControl,
    2 TESSELLATION_EVALUATION TessellationEvaluation,
    3 GEOMETRY Geometry,
    4 FRAGMENT Fragment,
    5 GL_COMPUTE GLCompute,
    6 KERNEL Kernel,
    7 TASK_NV TaskNV,
    8 MESH_NV MeshNV,
    9 RAY_GENERATION RayGenerationKHR,
    10 INTERSECTION IntersectionKHR,
    11 ANY_HIT AnyHitKHR,
    12 CLOSEST_HIT ClosestHitKHR,
    13 MISS MissKHR,
    14 CALLABLE CallableKHR,
    15 TASK_EXT TaskEXT,
    16 MESH_EXT MeshEXT,
}

impl Models {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self((1 << 17) - 1);
    pub const TESSELLATION: Self = Self::TESSELLATION_CONTROL.with(Self::TESSELLATION_EVALUATION);
    pub const TASK: Self = Self::TASK_NV.with(Self::TASK_EXT);
    pub const MESH: Self = Self::MESH_NV.with(Self::MESH_EXT);
    /// The shader stages that run in workgroups.
    pub const WORKGROUP: Self = Self::GL_COMPUTE.with(Self::TASK).with(Self::MESH);
    /// The stages that can trace rays.
    pub const TRACERS: Self = Self::RAY_GENERATION
        .with(Self::CLOSEST_HIT)
        .with(Self::MISS);
    pub const HIT: Self = Self::ANY_HIT.with(Self::CLOSEST_HIT);
    pub const RAY_TRACING: Self = Self::TRACERS
        .with(Self::HIT)
        .with(Self::INTERSECTION)
        .with(Self::CALLABLE);

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub const fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn contains(self, model: ExecutionModel) -> bool {
        self.intersects(Self::of(model))
    }
}

impl BitOr for Models {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.with(other)
    }
}

impl BitOrAssign for Models {
    fn bitor_assign(&mut self, other: Self) {
        *self = self.with(other);
    }
}

impl fmt::Display for Models {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        crate::failure::alternatives(self.iter()).fmt(f)
    }
}
