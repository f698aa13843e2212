//! What Vulkan says about each built-in.
//!
//! The numbers are the last parts of its VUIDs, and zero stands for none.

use std::fmt;

use spirvana_grammar::{BuiltIn, ExecutionMode};

use crate::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub shape: Shape,
    /// The stages that can have it as an input, and as an output.
    pub inputs: Models,
    pub outputs: Models,
    pub vuids: Vuids,
    /// The stages in which a variable may be an array of the shape, with an element for each vertex
    /// or primitive. If there is one, the type is checked for each stage that uses it.
    pub arrayed: Models,
    pub mesh: Mesh,
    pub can_be_member: bool,
    /// The stages that do not have it, but in which compilers offer it. A use there is a warning.
    pub tolerated: Models,
    /// Whether compilers stray from the whole row, so that breaking it is a warning.
    pub only_warns: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Vuids {
    /// For a use in a stage that does not have it.
    pub model: u16,
    /// For a storage class that no stage has it in.
    pub storage: u16,
    /// For being an input in a stage where it must be an output.
    pub input: u16,
    /// For being an output in a stage where it must be an input.
    pub output: u16,
    pub shape: u16,
    /// For lacking PerViewNV, if it needs that.
    pub per_view: Option<u16>,
}

/// What a MeshEXT shader asks besides.
#[derive(Clone, Copy)]
pub(super) enum Mesh {
    Nothing,
    /// It has a value for each primitive.
    PerPrimitive(PerPrimitive),
    /// It has the indices of each primitive, which `mode` gives the kind of.
    Indices {
        mode: ExecutionMode,
        mode_vuid: u16,
        length: u16,
    },
}

/// The VUIDs of a built-in with a value for each primitive.
#[derive(Clone, Copy)]
pub(super) struct PerPrimitive {
    /// For lacking PerPrimitiveEXT.
    pub decoration: u16,
    pub shape: u16,
    /// For the length of an array of it.
    pub length: u16,
    /// For the length of an array of the block that it is in.
    pub block_length: u16,
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    Bool,
    /// An integer of any width.
    AnyInt,
    /// So many 32-bit numbers: a scalar if it is one, and otherwise a vector.
    Int(u32),
    Unsigned(u32),
    Float(u32),
    /// Four columns of three 32-bit floats.
    Transform,
    /// An array of that length, or of any if it is zero.
    Array(&'static Shape, u32),
    /// For a built-in that Vulkan and its SPIR-V extension give different shapes.
    Either(&'static Shape, &'static Shape),
}

impl Shape {
    pub fn fits(self, ty: Type) -> bool {
        let numbers = |scalar, count| {
            ty.is_scalar_or_vector_of(scalar)
                && ty.width == 32
                && ty.count == count
                && ty.is_vector() == (count > 1)
        };
        match self {
            Self::Bool => ty.is_bool(),
            Self::AnyInt => ty.is_int(),
            Self::Int(count) => numbers(Op::TypeInt, count),
            Self::Unsigned(count) => numbers(Op::TypeInt, count) && !ty.signed,
            Self::Float(count) => numbers(Op::TypeFloat, count),
            Self::Transform => ty.is_matrix() && ty.count == 4 && Self::Float(3).fits(ty.element()),
            Self::Array(element, length) => {
                // A length that specialization decides counts as zero.
                let may_have_length = length == 0 || ty.count == 0 || ty.count == length;
                ty.op == Op::TypeArray && may_have_length && element.fits(ty.element())
            }
            Self::Either(first, second) => first.fits(ty) || second.fits(ty),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut numbers = |count, name| match count {
            1 => write!(f, "a 32-bit {name}"),
            _ => write!(f, "a vector of {count} 32-bit {name}s"),
        };
        match *self {
            Self::Int(count) => numbers(count, "integer"),
            Self::Unsigned(count) => numbers(count, "unsigned integer"),
            Self::Float(count) => numbers(count, "float"),
            Self::Bool => f.write_str("a Boolean"),
            Self::AnyInt => f.write_str("an integer"),
            Self::Transform => f.write_str("a matrix with 4 columns of 3 32-bit floats"),
            Self::Array(element, 0) => write!(f, "an array whose elements are each {element}"),
            Self::Array(element, length) => {
                write!(f, "an array of {length} elements, each {element}")
            }
            Self::Either(first, second) => write!(f, "{first} or {second}"),
        }
    }
}

const NONE: Models = Models::NONE;
const VERTEX: Models = Models::VERTEX;
const CONTROL: Models = Models::TESSELLATION_CONTROL;
const EVALUATION: Models = Models::TESSELLATION_EVALUATION;
const GEOMETRY: Models = Models::GEOMETRY;
const FRAGMENT: Models = Models::FRAGMENT;
const WORKGROUP: Models = Models::WORKGROUP;
const MESH: Models = Models::MESH;
/// The stages that take the vertices of a primitive.
const PRIMITIVE: Models = Models::TESSELLATION.with(GEOMETRY);
const PRE_RASTER: Models = VERTEX.with(PRIMITIVE).with(MESH);
const HIT: Models = Models::HIT;
const OBJECT: Models = HIT.with(Models::INTERSECTION);
const RAY: Models = OBJECT.with(Models::MISS);

/// The VUIDs are in the order of the fields of [`Vuids`].
const fn row(
    shape: Shape,
    inputs: Models,
    outputs: Models,
    [model, storage, input, output, shape_vuid]: [u16; 5],
) -> Row {
    let vuids = Vuids {
        model,
        storage,
        input,
        output,
        shape: shape_vuid,
        per_view: None,
    };
    Row {
        shape,
        inputs,
        outputs,
        vuids,
        arrayed: NONE,
        mesh: Mesh::Nothing,
        can_be_member: true,
        tolerated: NONE,
        only_warns: false,
    }
}

/// An input whose rules for the model, the storage class and the type are numbered from `first`.
const fn input(shape: Shape, models: Models, first: u16) -> Row {
    row(shape, models, NONE, [first, first + 1, 0, 0, first + 2])
}

/// An output whose rules are numbered as those of an [`input`] are.
const fn output(shape: Shape, models: Models, first: u16) -> Row {
    row(shape, NONE, models, [first, first + 1, 0, 0, first + 2])
}

/// An input of every stage, whose rules for the storage class and the type are numbered from
/// `first`.
const fn everywhere(shape: Shape, first: u16) -> Row {
    row(shape, Models::ALL, NONE, [0, first, 0, 0, first + 1])
}

/// A value that each vertex has.
const fn per_vertex(shape: Shape, inputs: Models, vuids: [u16; 5]) -> Row {
    Row {
        arrayed: PRIMITIVE.with(MESH),
        ..row(shape, inputs, PRE_RASTER, vuids)
    }
}

/// An output of a MeshNV shader with an element for each view. Its rules for the model, the storage
/// class, the decoration and the type are numbered from `first`.
const fn per_view(shape: Shape, first: u16) -> Row {
    let mut row = row(
        shape,
        NONE,
        Models::MESH_NV,
        [first, first + 1, 0, 0, first + 3],
    );
    row.vuids.per_view = Some(first + 2);
    row.arrayed = Models::MESH_NV;
    row
}

/// The vertex indices of a MeshEXT shader's primitives. Its rules for the model, the mode, the
/// storage class and the type are numbered from `model`.
const fn indices(element: &'static Shape, mode: ExecutionMode, model: u16, length: u16) -> Row {
    let row = row(
        Shape::Array(element, 0),
        NONE,
        Models::MESH_EXT,
        [model, model + 2, 0, 0, model + 3],
    );
    Row {
        mesh: Mesh::Indices {
            mode,
            mode_vuid: model + 1,
            length,
        },
        ..row
    }
}

impl Row {
    const fn per_primitive(
        self,
        arrayed: Models,
        [decoration, shape, length, block_length]: [u16; 4],
    ) -> Self {
        Self {
            arrayed,
            mesh: Mesh::PerPrimitive(PerPrimitive {
                decoration,
                shape,
                length,
                block_length,
            }),
            ..self
        }
    }

    /// Vulkan describes it as a variable or a constant alone.
    const fn never_a_member(self) -> Self {
        Self {
            can_be_member: false,
            ..self
        }
    }

    const fn tolerated_in(self, tolerated: Models) -> Self {
        Self { tolerated, ..self }
    }

    const fn warning(self) -> Self {
        Self {
            only_warns: true,
            ..self
        }
    }

    /// The stages that can have it in `storage`.
    pub fn stages_with(&self, storage: StorageClass) -> Models {
        match storage {
            StorageClass::Input => self.inputs,
            StorageClass::Output => self.outputs,
            _ => NONE,
        }
    }

    pub fn of(built_in: BuiltIn) -> Option<Self> {
        use BuiltIn as B;
        use Shape::{AnyInt, Array, Bool, Either, Float, Int, Transform, Unsigned};
        let layered = PRE_RASTER.without(CONTROL);
        let tiled = FRAGMENT | Models::GL_COMPUTE;
        let mesh_nv = Models::MESH_NV;
        let nv_stages = mesh_nv | Models::TASK_NV;
        let multiview = VERTEX | PRIMITIVE | FRAGMENT | Models::MESH_EXT;
        let vertex_nv = VERTEX | PRIMITIVE | mesh_nv;
        Some(match built_in {
            B::Position => per_vertex(Float(4), PRIMITIVE, [4318, 4320, 4319, 0, 4321]),
            B::PointSize => per_vertex(Float(1), PRIMITIVE, [4314, 4316, 4315, 0, 4317]),
            B::ClipDistance => per_vertex(
                Array(&Float(1), 0),
                PRIMITIVE | FRAGMENT,
                [4187, 4190, 4188, 4189, 4191],
            ),
            B::CullDistance => per_vertex(
                Array(&Float(1), 0),
                PRIMITIVE | FRAGMENT,
                [4196, 4199, 4197, 4198, 4200],
            ),

            B::PrimitiveId => row(
                Int(1),
                PRIMITIVE | FRAGMENT | OBJECT,
                GEOMETRY | MESH,
                [4330, 4335, 4336, 4334, 4337],
            )
            .per_primitive(Models::ALL, [7040, 10595, 10596, 10597]),
            B::Layer => row(Int(1), FRAGMENT, layered, [4272, 0, 4274, 4275, 4276])
                .per_primitive(Models::ALL, [7039, 10592, 10593, 10594]),
            B::ViewportIndex => row(Int(1), FRAGMENT, layered, [4404, 0, 4406, 4407, 4408])
                .per_primitive(Models::ALL, [7060, 10601, 10602, 10603]),
            B::PrimitiveShadingRateKHR => output(Int(1), VERTEX | GEOMETRY | MESH, 4484)
                .per_primitive(MESH, [7059, 10598, 10599, 10600]),
            B::CullPrimitiveEXT => {
                output(Bool, Models::MESH_EXT, 7034).per_primitive(MESH, [7038, 7036, 10589, 10590])
            }

            B::VertexIndex => input(Int(1), VERTEX, 4398),
            B::InstanceIndex => input(Int(1), VERTEX, 4263),
            B::BaseInstance => input(Int(1), VERTEX, 4181),
            B::BaseVertex => input(Int(1), VERTEX, 4184),
            B::DrawIndex => input(Int(1), VERTEX | MESH | Models::TASK, 4207),
            B::ViewIndex => {
                input(Int(1), multiview, 4401).tolerated_in(Models::ALL.without(Models::GL_COMPUTE))
            }
            B::DeviceIndex => everywhere(Int(1), 4205),

            B::InvocationId => input(Int(1), CONTROL | GEOMETRY, 4257),
            B::PatchVertices => input(Int(1), Models::TESSELLATION, 4308),
            B::TessCoord => input(Float(3), EVALUATION, 4387),
            B::TessLevelOuter => row(
                Array(&Float(1), 4),
                EVALUATION,
                CONTROL,
                [4390, 0, 4391, 4392, 4393],
            ),
            B::TessLevelInner => row(
                Array(&Float(1), 2),
                EVALUATION,
                CONTROL,
                [4394, 0, 4395, 4396, 4397],
            ),

            B::FragCoord => input(Float(4), FRAGMENT, 4210),
            B::FragDepth => output(Float(1), FRAGMENT, 4213),
            B::FragInvocationCountEXT => input(Int(1), FRAGMENT, 4217),
            B::FragSizeEXT => input(Int(2), FRAGMENT, 4220),
            B::FragStencilRefEXT => output(AnyInt, FRAGMENT, 4223),
            B::FrontFacing => input(Bool, FRAGMENT, 4229),
            B::FullyCoveredEXT => input(Bool, FRAGMENT, 4232),
            B::HelperInvocation => input(Bool, FRAGMENT, 4239),
            B::PointCoord => input(Float(2), FRAGMENT, 4311),
            B::SampleId => input(Int(1), FRAGMENT, 4354),
            B::SampleMask => row(
                Array(&Int(1), 0),
                FRAGMENT,
                FRAGMENT,
                [4357, 4358, 0, 0, 4359],
            ),
            B::SamplePosition => input(Float(2), FRAGMENT, 4360),
            B::ShadingRateKHR => input(Int(1), FRAGMENT, 4490),
            B::BaryCoordKHR => input(Float(3), FRAGMENT, 4154),
            B::BaryCoordNoPerspKHR => input(Float(3), FRAGMENT, 4160),
            B::BaryCoordNoPerspAMD => input(Float(2), FRAGMENT, 4157),
            B::BaryCoordNoPerspCentroidAMD => input(Either(&Float(2), &Float(3)), FRAGMENT, 4163),
            B::BaryCoordNoPerspSampleAMD => input(Float(2), FRAGMENT, 4166),
            B::BaryCoordPullModelAMD => input(Float(3), FRAGMENT, 4169),
            B::BaryCoordSmoothAMD => input(Float(2), FRAGMENT, 4172),
            B::BaryCoordSmoothCentroidAMD => input(Float(2), FRAGMENT, 4175),
            B::BaryCoordSmoothSampleAMD => input(Float(2), FRAGMENT, 4178),
            B::TileOffsetQCOM => input(Unsigned(2), tiled, 10626),
            B::TileDimensionQCOM => input(Unsigned(3), tiled, 10629),
            B::TileApronSizeQCOM => input(Unsigned(2), tiled, 10632),

            B::GlobalInvocationId => input(Int(3), WORKGROUP, 4236),
            B::LocalInvocationId => input(Int(3), WORKGROUP, 4281),
            B::LocalInvocationIndex => input(Int(1), WORKGROUP, 4284),
            B::NumWorkgroups => {
                input(Int(3), WORKGROUP.without(nv_stages), 4296).tolerated_in(nv_stages)
            }
            B::WorkgroupId => input(Int(3), WORKGROUP, 4422),
            B::WorkgroupSize => {
                row(Int(3), WORKGROUP, NONE, [4425, 10635, 0, 0, 4427]).never_a_member()
            }
            B::NumSubgroups => input(Int(1), WORKGROUP, 4293).never_a_member(),
            B::SubgroupId => input(Int(1), WORKGROUP, 4367).never_a_member(),
            B::SubgroupEqMask => everywhere(Int(4), 4370).never_a_member(),
            B::SubgroupGeMask => everywhere(Int(4), 4372).never_a_member(),
            B::SubgroupGtMask => everywhere(Int(4), 4374).never_a_member(),
            B::SubgroupLeMask => everywhere(Int(4), 4376).never_a_member(),
            B::SubgroupLtMask => everywhere(Int(4), 4378).never_a_member(),
            B::SubgroupLocalInvocationId => everywhere(Int(1), 4380).never_a_member(),
            B::SubgroupSize => everywhere(Int(1), 4382).never_a_member(),

            B::SMCountNV => everywhere(Int(1), 4363),
            B::SMIDNV => everywhere(Int(1), 4365),
            B::WarpsPerSMNV => everywhere(Int(1), 4418),
            B::WarpIDNV => everywhere(Int(1), 4420),
            B::CoreCountARM => everywhere(Int(1), 7595),
            B::CoreMaxIDARM => everywhere(Int(1), 7597),
            B::CoreIDARM => everywhere(Int(1), 7599),
            B::WarpMaxIDARM => everywhere(Int(1), 7601),
            B::WarpIDARM => everywhere(Int(1), 7603),
            B::ShaderIndexAMDX => everywhere(Int(1), 9175),

            B::PrimitivePointIndicesEXT => {
                indices(&Int(1), ExecutionMode::OutputPoints, 7041, 7046)
            }
            B::PrimitiveLineIndicesEXT => {
                indices(&Int(2), ExecutionMode::OutputLinesEXT, 7047, 7052)
            }
            B::PrimitiveTriangleIndicesEXT => {
                indices(&Int(3), ExecutionMode::OutputTrianglesEXT, 7053, 7058)
            }
            B::TaskCountNV => output(Int(1), Models::TASK_NV, 4384),
            B::PrimitiveCountNV => output(Int(1), mesh_nv, 4327),
            B::PrimitiveIndicesNV => output(Array(&Int(1), 0), mesh_nv, 4338),
            B::MeshViewCountNV => input(Int(1), nv_stages, 4287),
            B::MeshViewIndicesNV => input(Array(&Int(1), 0), nv_stages, 4290),
            B::ClipDistancePerViewNV => per_view(Array(&Array(&Float(1), 0), 0), 4192),
            B::CullDistancePerViewNV => per_view(Array(&Array(&Float(1), 0), 0), 4201),
            B::LayerPerViewNV => per_view(Array(&Int(1), 0), 4277),
            B::PositionPerViewNV => Row {
                outputs: vertex_nv,
                ..per_vertex(Array(&Float(4), 0), PRIMITIVE, [4322, 4324, 4323, 0, 4325])
            },
            B::ViewportMaskNV => Row {
                arrayed: CONTROL | mesh_nv,
                ..output(Array(&Int(1), 0), vertex_nv.without(CONTROL), 4409).tolerated_in(CONTROL)
            },
            B::ViewportMaskPerViewNV => Row {
                arrayed: PRIMITIVE | mesh_nv,
                ..output(Array(&Int(1), 0), vertex_nv, 4412).warning()
            },

            B::LaunchIdKHR => input(Int(3), Models::RAY_TRACING, 4266),
            B::LaunchSizeKHR => input(Int(3), Models::RAY_TRACING, 4269),
            B::CullMaskKHR => input(Int(1), RAY, 6735),
            B::CurrentRayTimeNV => input(Float(1), RAY, 4942),
            B::IncomingRayFlagsKHR => input(Int(1), RAY, 4248),
            B::RayTmaxKHR => input(Float(1), RAY, 4348),
            B::RayTminKHR => input(Float(1), RAY, 4351),
            B::WorldRayDirectionKHR => input(Float(3), RAY, 4428),
            B::WorldRayOriginKHR => input(Float(3), RAY, 4431),
            B::InstanceCustomIndexKHR => input(Int(1), OBJECT, 4251),
            B::InstanceId => input(Int(1), OBJECT, 4254),
            B::ObjectRayDirectionKHR => input(Float(3), OBJECT, 4299),
            B::ObjectRayOriginKHR => input(Float(3), OBJECT, 4302),
            B::ObjectToWorldKHR => input(Transform, OBJECT, 4305),
            B::WorldToObjectKHR => input(Transform, OBJECT, 4434),
            B::RayGeometryIndexKHR => input(Int(1), OBJECT, 4345),
            B::HitKindKHR => input(Int(1), HIT, 4242),
            B::HitTNV => input(Float(1), HIT, 4245),
            B::HitTriangleVertexPositionsKHR => input(Array(&Float(3), 3), HIT, 8747),
            B::HitIsSphereNV => input(Bool, HIT, 10513),
            B::HitIsLSSNV => input(Bool, HIT, 10516),
            B::HitSpherePositionNV => input(Float(3), HIT, 10519),
            B::HitSphereRadiusNV => input(Float(1), HIT, 10522),
            B::HitLSSPositionsNV => input(Array(&Float(3), 2), HIT, 10525),
            B::HitLSSRadiiNV => input(Array(&Float(1), 2), HIT, 10528),
            B::ClusterIDNV => input(Int(1), HIT, 10531),
            _ => return None,
        })
    }
}
