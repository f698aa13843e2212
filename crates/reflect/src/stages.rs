//! Shader stages, and sets of them.

use std::fmt;
use std::ops::BitOrAssign;

use serde::{Serialize, Serializer};
use spirvana_grammar::ExecutionModel;

/// Each row is a stage, its name, its `VkShaderStageFlagBits` and its execution models.
macro_rules! stages {
    ($($variant:ident $name:literal $flag:literal [$($model:ident)*],)*) => {
        /// The stage of an entry point.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[non_exhaustive]
        #[allow(missing_docs)]
        pub enum Stage {
            $(#[serde(rename = $name)] $variant,)*
        }

        impl Stage {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant,)*];

            pub(crate) fn of(model: ExecutionModel) -> Option<Self> {
                match model {
                    $($(ExecutionModel::$model)|* => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// What JSON and the tables call it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// Its `VkShaderStageFlagBits`; 0 for an OpenCL kernel.
            pub fn flag(self) -> u32 {
                match self {
                    $(Self::$variant => $flag,)*
                }
            }
        }
    };
}

stages! {
    Vertex "vertex" 0x1 [Vertex],
    TessellationControl "tessellation_control" 0x2 [TessellationControl],
    TessellationEvaluation "tessellation_evaluation" 0x4 [TessellationEvaluation],
    Geometry "geometry" 0x8 [Geometry],
    Task "task" 0x40 [TaskEXT TaskNV],
    Mesh "mesh" 0x80 [MeshEXT MeshNV],
    Fragment "fragment" 0x10 [Fragment],
    Compute "compute" 0x20 [GLCompute],
    RayGeneration "ray_generation" 0x100 [RayGenerationKHR],
    AnyHit "any_hit" 0x200 [AnyHitKHR],
    ClosestHit "closest_hit" 0x400 [ClosestHitKHR],
    Miss "miss" 0x800 [MissKHR],
    Intersection "intersection" 0x1000 [IntersectionKHR],
    Callable "callable" 0x2000 [CallableKHR],
    Kernel "kernel" 0 [Kernel],
}

/// A set of stages.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Stages(#[cfg_attr(test, schemars(with = "Vec<Stage>"))] u16);

impl Stages {
    /// Whether `stage` is among them.
    pub fn contains(self, stage: Stage) -> bool {
        self.0 & Self::from(stage).0 != 0
    }

    /// Whether there are none.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Each, in the order of a pipeline.
    pub fn iter(self) -> impl Iterator<Item = Stage> {
        let all = Stage::ALL.iter().copied();
        all.filter(move |&stage| self.contains(stage))
    }

    /// Their `VkShaderStageFlags`.
    pub fn flags(self) -> u32 {
        self.iter().fold(0, |flags, stage| flags | stage.flag())
    }
}

impl From<Stage> for Stages {
    fn from(stage: Stage) -> Self {
        Self(1 << stage as u16)
    }
}

impl BitOrAssign for Stages {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl Serialize for Stages {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.iter())
    }
}

impl fmt::Debug for Stages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// Their names, or `unused` if there are none.
impl fmt::Display for Stages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("unused");
        }
        let names: Vec<&str> = self.iter().map(Stage::name).collect();
        f.write_str(&names.join(", "))
    }
}
