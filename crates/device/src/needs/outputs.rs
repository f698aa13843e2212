//! What passes between stages: locations, built-in arrays, meshes and transform feedback.

use std::collections::BTreeMap;
use std::ops::Range;

use spirvana_grammar::BuiltIn;
use spirvana_interface::{COMPONENTS, Place, Qualifiers, Type, Varying, count_distinct, members};

use super::prelude::*;
use crate::{Amount, MeshOutputs};

/// The bytes of one location.
const LOCATION_SIZE: u64 = 16;

/// The most vertices and primitives that any mesh shader of the module declares.
#[derive(Default)]
pub struct MeshBounds {
    vertices: u64,
    primitives: u64,
}

/// An input or output, or one member of it, with its variable.
type Port<'a> = (Instruction<'a>, Varying);

pub fn entry_point(needs: &mut Needs, entry: &EntryPoint) {
    for storage in [StorageClass::Input, StorageClass::Output] {
        let ports = needs.ports(entry, storage);
        locations(needs, entry.model, storage, &ports);
        built_in_arrays(needs, &ports);
        if storage == StorageClass::Output && entry.model == Model::MeshEXT {
            mesh_memory(needs, entry, &ports);
        }
    }
    if needs.module.mode(entry.function, Mode::Xfb).is_some() {
        transform_feedback(needs, entry);
    }
    if entry.model == Model::Geometry {
        several_streams(needs, entry);
    }
}

impl Needs<'_> {
    pub(super) fn ports<'a>(
        &mut self,
        entry: &EntryPoint<'a>,
        storage: StorageClass,
    ) -> Vec<Port<'a>> {
        let mut ports = Vec::new();
        for (variable, _) in self.stored_in(entry.listed, storage) {
            let varyings = self
                .locations
                .varyings(self.module, variable.id(), entry.model);
            ports.extend(varyings.into_iter().map(|varying| (variable, varying)));
        }
        ports
    }
}

fn location_range(varying: &Varying) -> Option<Range<u64>> {
    let Place::Location(start) = varying.place else {
        return None;
    };
    Some(u64::from(start)..u64::from(start) + u64::from(varying.locations.least))
}

/// How many locations `varyings` take, where two may share one.
pub fn count_locations<'v>(varyings: impl Iterator<Item = &'v Varying>) -> u64 {
    count_distinct(varyings.filter_map(location_range))
}

fn locations(needs: &mut Needs, model: Model, storage: StorageClass, ports: &[Port]) {
    let is_input = storage == StorageClass::Input;
    // Most limits count components, and two count whole locations.
    let (limit, per_location) = match (model, is_input) {
        (Model::Vertex, true) => ("maxVertexInputAttributes", 1),
        (Model::Vertex, false) => ("maxVertexOutputComponents", COMPONENTS),
        (Model::TessellationControl, true) => {
            ("maxTessellationControlPerVertexInputComponents", COMPONENTS)
        }
        (Model::TessellationControl, false) => (
            "maxTessellationControlPerVertexOutputComponents",
            COMPONENTS,
        ),
        (Model::TessellationEvaluation, true) => {
            ("maxTessellationEvaluationInputComponents", COMPONENTS)
        }
        (Model::TessellationEvaluation, false) => {
            ("maxTessellationEvaluationOutputComponents", COMPONENTS)
        }
        (Model::Geometry, true) => ("maxGeometryInputComponents", COMPONENTS),
        (Model::Geometry, false) => ("maxGeometryOutputComponents", COMPONENTS),
        (Model::Fragment, true) | (Model::MeshNV, false) => {
            ("maxFragmentInputComponents", COMPONENTS)
        }
        (Model::Fragment, false) => ("maxFragmentOutputAttachments", 1),
        (Model::MeshEXT, false) => ("maxMeshOutputComponents", COMPONENTS),
        _ => return,
    };
    let with_end =
        |(variable, varying): &Port<'_>| Some((location_range(varying)?.end, variable.index()));
    if let Some((end, index)) = ports.iter().filter_map(with_end).max() {
        let variable = needs.module.binary.instruction(index);
        let subject = format_args!(
            "an {storage} that reaches location {}",
            end.saturating_sub(1)
        );
        let amount = end * u64::from(per_location);
        needs.limit(runtime!("Location-06272"), variable, subject, limit, amount);
    }
}

fn built_in_arrays(needs: &mut Needs, ports: &[Port]) {
    let mut distances = Vec::new();
    for &(variable, varying) in ports {
        let Place::BuiltIn(built_in) = varying.place else {
            continue;
        };
        let (vuid, limit) = match built_in {
            BuiltIn::ClipDistance => (
                "VUID-VkPipelineShaderStageCreateInfo-maxClipDistances-00708",
                "maxClipDistances",
            ),
            BuiltIn::CullDistance => (
                "VUID-VkPipelineShaderStageCreateInfo-maxCullDistances-00709",
                "maxCullDistances",
            ),
            BuiltIn::SampleMask => (
                "VUID-VkPipelineShaderStageCreateInfo-maxSampleMaskWords-00711",
                "maxSampleMaskWords",
            ),
            _ => continue,
        };
        // Compilers declare both distances in gl_PerVertex, and the capability only for one in use.
        let is_in_use = match built_in {
            BuiltIn::ClipDistance => needs.module.declares(Capability::ClipDistance),
            BuiltIn::CullDistance => needs.module.declares(Capability::CullDistance),
            _ => true,
        };
        if let Type::Array {
            count: Some(count), ..
        } = Type::of(needs.module, varying.ty)
            && is_in_use
        {
            needs.limit(
                vuid,
                variable,
                format_args!("this {built_in} array"),
                limit,
                count,
            );
            if built_in != BuiltIn::SampleMask {
                distances.push((variable, count));
            }
        }
    }
    if let [(_, first), (variable, second)] = distances[..] {
        let vuid = "VUID-VkPipelineShaderStageCreateInfo-maxCombinedClipAndCullDistances-00710";
        let subject = "ClipDistance with CullDistance";
        let limit = "maxCombinedClipAndCullDistances";
        needs.limit(vuid, variable, subject, limit, first.saturating_add(second));
    }
}

/// Follows the formula of "Mesh Shader Output", for one view.
fn mesh_memory(needs: &mut Needs, entry: &EntryPoint, ports: &[Port]) {
    let module = needs.module;
    let declared = |mode| match module.mode(entry.function, mode) {
        Some((_, &[count])) => u64::from(count),
        _ => 0,
    };
    let bytes_for_each = |is_primitive: bool| {
        let varyings = ports.iter().map(|(_, varying)| varying);
        let varyings =
            varyings.filter(|it| it.qualifiers.contains(Qualifiers::PER_PRIMITIVE) == is_primitive);
        let built_ins = varyings.clone().map(|varying| match varying.place {
            Place::BuiltIn(
                BuiltIn::PrimitivePointIndicesEXT
                | BuiltIn::PrimitiveLineIndicesEXT
                | BuiltIn::PrimitiveTriangleIndicesEXT,
            ) => 0,
            Place::BuiltIn(_) => u64::from(varying.locations.least),
            _ => 0,
        });
        (count_locations(varyings) + built_ins.sum::<u64>()).saturating_mul(LOCATION_SIZE)
    };
    let mut mesh = MeshOutputs {
        vertices: declared(Mode::OutputVertices),
        bytes_per_vertex: bytes_for_each(false),
        primitives: declared(Mode::OutputPrimitivesEXT),
        bytes_per_primitive: bytes_for_each(true),
        payload: 0,
    };
    needs.mesh_bounds.vertices = needs.mesh_bounds.vertices.max(mesh.vertices);
    needs.mesh_bounds.primitives = needs.mesh_bounds.primitives.max(mesh.primitives);

    let vuid = runtime!("maxMeshOutputMemorySize-08756");
    let condition = Condition::AtLeast("maxMeshOutputMemorySize", Amount::Mesh(mesh));
    needs.one(vuid, entry.inst, "the mesh's output", condition);

    mesh.payload = needs.payload_bytes(entry);
    let vuid = runtime!("maxMeshPayloadAndOutputMemorySize-08757");
    let condition = Condition::AtLeast("maxMeshPayloadAndOutputMemorySize", Amount::Mesh(mesh));
    needs.one(
        vuid,
        entry.inst,
        "the payload with the mesh's output",
        condition,
    );
}

pub fn mesh_counts(needs: &mut Needs, inst: Instruction) {
    if needs.stages.is_empty() {
        return;
    }
    let view = views::SetMeshOutputsEXT::read(inst.args());
    let MeshBounds {
        vertices,
        primitives,
    } = needs.mesh_bounds;
    let counts = [
        (
            runtime!("MeshEXT-07332"),
            "vertices",
            view.vertex_count,
            vertices,
        ),
        (
            runtime!("MeshEXT-07333"),
            "primitives",
            view.primitive_count,
            primitives,
        ),
    ];
    for (vuid, what, id, declared) in counts {
        if let Some(count) = needs.module.constant(id).filter(|&count| count > declared) {
            let problem = format_args!("{count} {what} are more than the {declared} declared");
            needs.forbid(vuid, inst, problem);
        }
    }
}

pub fn mesh_tasks(needs: &mut Needs, inst: Instruction) {
    let rules = [
        (runtime!("TaskEXT-07299"), "maxMeshWorkGroupCount[0]"),
        (runtime!("TaskEXT-07300"), "maxMeshWorkGroupCount[1]"),
        (runtime!("TaskEXT-07301"), "maxMeshWorkGroupCount[2]"),
        (runtime!("TaskEXT-07302"), "maxMeshWorkGroupTotalCount"),
    ];
    let view = views::EmitMeshTasksEXT::read(inst.args());
    let counts = [view.group_count_x, view.group_count_y, view.group_count_z];
    let counts = counts.map(|id| needs.module.constant(id));
    needs.grid(&rules, inst, "a launch", counts);
}

pub fn stream(needs: &mut Needs, inst: Instruction) {
    let stream = views::EmitStreamVertex::read(inst.args()).stream;
    if let Some(stream) = needs.module.constant(stream) {
        let vuid = runtime!("OpEmitStreamVertex-06310");
        let subject = format_args!("stream {stream}");
        let limit = "maxTransformFeedbackStreams";
        needs.limit(vuid, inst, subject, limit, stream.saturating_add(1));
    }
}

fn several_streams(needs: &mut Needs, entry: &EntryPoint) {
    if needs
        .module
        .mode(entry.function, Mode::OutputPoints)
        .is_some()
    {
        return;
    }
    let written = EntryPoint {
        listed: entry.used,
        ..*entry
    };
    let ports = needs.ports(&written, StorageClass::Output);
    if ports
        .windows(2)
        .any(|pair| pair[0].1.stream != pair[1].1.stream)
    {
        let vuid = runtime!("transformFeedbackStreamsLinesTriangles-06311");
        let subject = "writing lines or triangles to several streams";
        let property = Property("transformFeedbackStreamsLinesTriangles");
        needs.one(vuid, entry.inst, subject, property);
    }
}

fn transform_feedback(needs: &mut Needs, entry: &EntryPoint) {
    let module = needs.module;
    // For each stream and each of its buffers, where the last captured output ends.
    let mut ends: BTreeMap<u32, BTreeMap<u32, u64>> = BTreeMap::new();
    for (variable, ty) in needs.stored_in(entry.listed, StorageClass::Output) {
        let own = |kind| module.decoration(variable.id(), kind);
        let block = module.without_arrays(ty);
        let mut of_members = BTreeMap::new();
        for found in module.decorations(block) {
            of_members.insert((found.member, found.kind), found.value);
        }
        let whole = own(Decoration::Offset).map(|offset| (None, ty, u64::from(offset)));
        let parts = members(module, block).into_iter().zip(0..);
        let parts = parts.filter_map(|(it, member)| Some((Some(member), it.ty, it.offset?)));
        for (member, ty, offset) in whole.into_iter().chain(parts) {
            let stated = |kind| of_members.get(&(member, kind)).copied().or(own(kind));
            let Some(buffer) = stated(Decoration::XfbBuffer) else {
                continue;
            };
            let end = offset.saturating_add(needs.captured_sizes.size(module, ty));
            let limit = "maxTransformFeedbackBufferDataSize";
            needs.limit(
                runtime!("Offset-06308"),
                variable,
                "this captured output",
                limit,
                end,
            );
            let stream = stated(Decoration::Stream).unwrap_or(0);
            let known = ends.entry(stream).or_default().entry(buffer).or_default();
            *known = end.max(*known);
        }
    }
    for (stream, buffers) in ends {
        let bytes = buffers.into_values().fold(0, u64::saturating_add);
        let subject = format_args!("what stream {stream} captures");
        let limit = "maxTransformFeedbackStreamDataSize";
        needs.limit(
            runtime!("XfbBuffer-06309"),
            entry.inst,
            subject,
            limit,
            bytes,
        );
    }
}
