//! Ray tracing, ray queries and hit objects.

use spirvana_grammar::{ExecutionMode, RayFlags};

use super::prelude::*;

const SCENE: Spec = Declared(Op::TypeAccelerationStructureKHR);
const FLAGS: Spec = Checked(ray_flags);
const VEC3: Spec = FLOAT32.vector_of(3);
const TRANSFORM: Spec = Checked(transform);
const QUERY: Spec = Pointer(&[], &Declared(Op::TypeRayQueryKHR));
/// The candidate intersection, or the committed one.
const WHICH: Spec = Constant(&INT32);
const HIT_NV: Spec = Pointer(&[], &Declared(Op::TypeHitObjectNV));
const HIT_EXT: Spec = Pointer(&[], &Declared(Op::TypeHitObjectEXT));
const HIT: Spec =
    Checked(|site, place| site.expect(place, if is_ext(site) { &HIT_EXT } else { &HIT_NV }));
/// The vendor's later queries take either kind of hit object.
const EITHER_HIT: Spec = Either(&HIT_NV, &HIT_EXT);
const PAYLOAD: Spec = Variable(&[
    StorageClass::RayPayloadKHR,
    StorageClass::IncomingRayPayloadKHR,
]);
const CALLABLE_DATA: Spec = Variable(&[
    StorageClass::CallableDataKHR,
    StorageClass::IncomingCallableDataKHR,
]);
const ATTRIBUTES: Spec = Checked(|site, place| {
    let class: &[_] = if is_ext(site) {
        &[StorageClass::HitObjectAttributeEXT]
    } else {
        &[StorageClass::HitObjectAttributeNV]
    };
    site.expect(place, &Variable(class))
});

const TRACERS: Models = Models::TRACERS;

signatures! { Op;
    TraceRayKHR:
        [SCENE, FLAGS, INT32, INT32, INT32, INT32, VEC3, FLOAT32, VEC3, FLOAT32, PAYLOAD]
        -> NOTHING, within TRACERS;
    TraceRayMotionNV:
        [SCENE, FLAGS, INT32, INT32, INT32, INT32, VEC3, FLOAT32, VEC3, FLOAT32, FLOAT32, PAYLOAD]
        -> NOTHING, within TRACERS;
    TraceNV:
        [SCENE, FLAGS, INT32, INT32, INT32, INT32, VEC3, FLOAT32, VEC3, FLOAT32, INT32] -> NOTHING,
        within TRACERS;
    TraceMotionNV:
        [SCENE, FLAGS, INT32, INT32, INT32, INT32, VEC3, FLOAT32, VEC3, FLOAT32, FLOAT32, INT32]
        -> NOTHING, within TRACERS;
    ExecuteCallableNV: [INT32, INT32] -> NOTHING, within TRACERS.with(Models::CALLABLE);
    IgnoreIntersectionNV TerminateRayNV: [] -> NOTHING, within Models::ANY_HIT;
    FetchMicroTriangleVertexPositionNV: [SCENE, INT32, INT32, INT32, INT.vector_of(2)] -> VEC3;
    FetchMicroTriangleVertexBarycentricNV:
        [SCENE, INT32, INT32, INT32, INT.vector_of(2)] -> FLOAT32.vector_of(2);
    ReportIntersectionKHR: [FLOAT32, UINT32] -> BOOL, within Models::INTERSECTION;
    ExecuteCallableKHR: [UINT32, CALLABLE_DATA] -> NOTHING, within TRACERS.with(Models::CALLABLE);

    RayQueryInitializeKHR: [QUERY, SCENE, FLAGS, INT32, VEC3, FLOAT32, VEC3, FLOAT32] -> NOTHING;
    RayQueryTerminateKHR RayQueryConfirmIntersectionKHR RayQueryGenerateIntersectionKHR:
        [QUERY, FLOAT32] -> NOTHING;
    RayQueryProceedKHR RayQueryGetIntersectionFrontFaceKHR
    RayQueryGetIntersectionCandidateAABBOpaqueKHR RayQueryIsSphereHitNV RayQueryIsLSSHitNV:
        [QUERY, WHICH] -> BOOL;
    RayQueryGetRayFlagsKHR RayQueryGetIntersectionTypeKHR
    RayQueryGetIntersectionInstanceCustomIndexKHR RayQueryGetIntersectionInstanceIdKHR
    RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
    RayQueryGetIntersectionGeometryIndexKHR RayQueryGetIntersectionPrimitiveIndexKHR
    RayQueryGetIntersectionClusterIdNV: [QUERY, WHICH] -> INT32;
    RayQueryGetRayTMinKHR RayQueryGetIntersectionTKHR RayQueryGetIntersectionSphereRadiusNV
    RayQueryGetIntersectionLSSHitValueNV: [QUERY, WHICH] -> FLOAT32;
    RayQueryGetIntersectionBarycentricsKHR: [QUERY, WHICH] -> FLOAT32.vector_of(2);
    RayQueryGetWorldRayOriginKHR RayQueryGetWorldRayDirectionKHR
    RayQueryGetIntersectionObjectRayOriginKHR RayQueryGetIntersectionObjectRayDirectionKHR
    RayQueryGetIntersectionSpherePositionNV: [QUERY, WHICH] -> VEC3;
    RayQueryGetIntersectionObjectToWorldKHR RayQueryGetIntersectionWorldToObjectKHR:
        [QUERY, WHICH] -> TRANSFORM;
    RayQueryGetIntersectionTriangleVertexPositionsKHR: [QUERY, WHICH] -> Array(3, &VEC3);
    RayQueryGetIntersectionLSSPositionsNV: [QUERY, WHICH] -> Array(2, &VEC3);
    RayQueryGetIntersectionLSSRadiiNV: [QUERY, WHICH] -> Array(2, &FLOAT32);

    HitObjectTraceRayNV HitObjectTraceRayEXT:
        [HIT, SCENE, INT32, UINT32, UINT32, UINT32, UINT32, VEC3, FLOAT32, VEC3, FLOAT32, PAYLOAD]
        -> NOTHING, within TRACERS;
    HitObjectTraceRayMotionNV HitObjectTraceRayMotionEXT:
        [HIT, SCENE, INT32, UINT32, UINT32, UINT32, UINT32, VEC3, FLOAT32, VEC3, FLOAT32, FLOAT32,
         PAYLOAD]
        -> NOTHING, within TRACERS;
    HitObjectTraceReorderExecuteEXT:
        [HIT, SCENE, INT32, UINT32, UINT32, UINT32, UINT32, VEC3, FLOAT32, VEC3, FLOAT32, PAYLOAD]
        -> NOTHING, rest INT32, within Models::RAY_GENERATION, then whole_hint;
    HitObjectTraceMotionReorderExecuteEXT:
        [HIT, SCENE, INT32, UINT32, UINT32, UINT32, UINT32, VEC3, FLOAT32, VEC3, FLOAT32, FLOAT32,
         PAYLOAD]
        -> NOTHING, rest INT32, within Models::RAY_GENERATION, then whole_hint;
    HitObjectRecordHitNV:
        [HIT, SCENE, INT32, INT32, INT32, UINT32, UINT32, UINT32, VEC3, FLOAT32, VEC3, FLOAT32,
         ATTRIBUTES]
        -> NOTHING, within TRACERS;
    HitObjectRecordHitWithIndexNV:
        [HIT, SCENE, INT32, INT32, INT32, UINT32, UINT32, VEC3, FLOAT32, VEC3, FLOAT32, ATTRIBUTES]
        -> NOTHING, within TRACERS;
    HitObjectRecordHitMotionNV:
        [HIT, SCENE, INT32, INT32, INT32, INT32, INT32, INT32, VEC3, FLOAT32, VEC3, FLOAT32,
         FLOAT32, ATTRIBUTES]
        -> NOTHING, within TRACERS;
    HitObjectRecordHitWithIndexMotionNV:
        [HIT, SCENE, INT32, INT32, INT32, INT32, INT32, VEC3, FLOAT32, VEC3, FLOAT32, FLOAT32,
         ATTRIBUTES]
        -> NOTHING, within TRACERS;
    HitObjectRecordMissMotionNV:
        [HIT, INT32, VEC3, FLOAT32, VEC3, FLOAT32, FLOAT32] -> NOTHING, within TRACERS;
    HitObjectRecordMissNV: [HIT, UINT32, VEC3, FLOAT32, VEC3, FLOAT32] -> NOTHING, within TRACERS;
    HitObjectRecordMissEXT HitObjectRecordMissMotionEXT:
        [HIT, INT32, UINT32, VEC3, FLOAT32, VEC3, FLOAT32, FLOAT32] -> NOTHING, within TRACERS;
    HitObjectRecordFromQueryEXT:
        [HIT, QUERY, INT32, ATTRIBUTES, UINT32] -> NOTHING, within TRACERS;
    HitObjectRecordEmptyNV HitObjectRecordEmptyEXT HitObjectSetShaderBindingTableRecordIndexEXT:
        [HIT, INT32] -> NOTHING, within TRACERS;
    HitObjectExecuteShaderNV HitObjectExecuteShaderEXT: [HIT, PAYLOAD] -> NOTHING, within TRACERS;
    HitObjectReorderExecuteShaderEXT:
        [HIT, PAYLOAD] -> NOTHING, rest INT32, within Models::RAY_GENERATION, then whole_hint;
    ReorderThreadWithHitObjectNV ReorderThreadWithHitObjectEXT:
        [HIT] -> NOTHING, rest INT32, within Models::RAY_GENERATION, then whole_hint;
    ReorderThreadWithHintNV ReorderThreadWithHintEXT:
        [INT32, INT32] -> NOTHING, within Models::RAY_GENERATION;

    HitObjectGetAttributesNV HitObjectGetAttributesEXT:
        [HIT, ATTRIBUTES] -> NOTHING, within TRACERS;
    HitObjectIsEmptyNV HitObjectIsHitNV HitObjectIsMissNV HitObjectIsEmptyEXT HitObjectIsHitEXT
    HitObjectIsMissEXT: [HIT] -> BOOL, within TRACERS;
    HitObjectGetHitKindNV HitObjectGetPrimitiveIndexNV HitObjectGetGeometryIndexNV
    HitObjectGetInstanceIdNV HitObjectGetInstanceCustomIndexNV
    HitObjectGetShaderBindingTableRecordIndexNV HitObjectGetHitKindEXT HitObjectGetPrimitiveIndexEXT
    HitObjectGetGeometryIndexEXT HitObjectGetInstanceIdEXT HitObjectGetInstanceCustomIndexEXT
    HitObjectGetShaderBindingTableRecordIndexEXT HitObjectGetRayFlagsEXT:
        [HIT] -> INT32, within TRACERS;
    HitObjectGetCurrentTimeNV HitObjectGetRayTMinNV HitObjectGetRayTMaxNV HitObjectGetCurrentTimeEXT
    HitObjectGetRayTMinEXT HitObjectGetRayTMaxEXT: [HIT] -> FLOAT32, within TRACERS;
    HitObjectGetWorldRayOriginNV HitObjectGetWorldRayDirectionNV HitObjectGetObjectRayOriginNV
    HitObjectGetObjectRayDirectionNV HitObjectGetWorldRayOriginEXT HitObjectGetWorldRayDirectionEXT
    HitObjectGetObjectRayOriginEXT HitObjectGetObjectRayDirectionEXT: [HIT] -> VEC3, within TRACERS;
    HitObjectGetWorldToObjectNV HitObjectGetObjectToWorldNV HitObjectGetWorldToObjectEXT
    HitObjectGetObjectToWorldEXT: [HIT] -> TRANSFORM, within TRACERS;
    HitObjectGetShaderRecordBufferHandleNV HitObjectGetShaderRecordBufferHandleEXT:
        [HIT] -> INT32.vector_of(2), within TRACERS;
    HitObjectGetIntersectionTriangleVertexPositionsEXT: [HIT] -> Array(3, &VEC3), within TRACERS;
    HitObjectIsSphereHitNV HitObjectIsLSSHitNV: [EITHER_HIT] -> BOOL, within TRACERS;
    HitObjectGetClusterIdNV: [EITHER_HIT] -> INT32, within TRACERS;
    HitObjectGetSphereRadiusNV: [EITHER_HIT] -> FLOAT32, within TRACERS;
    HitObjectGetSpherePositionNV: [EITHER_HIT] -> VEC3, within TRACERS;
    HitObjectGetLSSPositionsNV: [EITHER_HIT] -> Array(2, &VEC3), within TRACERS;
    HitObjectGetLSSRadiiNV: [EITHER_HIT] -> Array(2, &FLOAT32), within TRACERS;
}

/// Hit objects come in two versions, whose instructions do not mix.
fn is_ext(site: &Site) -> bool {
    let capabilities = site.op.info().capabilities();
    capabilities.contains(&Capability::ShaderInvocationReorderEXT)
}

fn ray_flags(site: &Site, place: usize) -> Check {
    site.expect(place, &INT32)?;
    let Some(value) = site.constant(place) else {
        return Ok(());
    };
    let flags = RayFlags(value as u32);
    if flags.contains(RayFlags::ForceOpacityMicromap2StateKHR) {
        site.require(
            Capability::RayTracingOpacityMicromapKHR,
            RayFlags::ForceOpacityMicromap2StateKHR,
        )?;
    }
    Ok(())
}

fn transform(site: &Site, place: usize) -> Check {
    let ty = site.ty(place);
    let holds = ty.is_matrix() && ty.count == 4 && VEC3.accepts_type(site, ty.element());
    expect!(
        holds,
        RESULT_TYPE,
        "Result Type",
        ty,
        "a matrix of 32-bit floats with 4 columns and 3 rows"
    );
    Ok(())
}

/// Hint and Bits are the last two operands, and optional only together.
fn whole_hint(site: &Site) -> Check {
    let lacks_bits = site.operands.len() + 1 == site.op.info().operands().len();
    ensure!(!lacks_bits, OPERAND_COUNT, "Hint must be followed by Bits");
    Ok(())
}

/// Whether the invocations that run together may be others after it. Vulkan lists these.
fn repacks_invocations(op: Op) -> bool {
    matches!(
        op,
        Op::TraceRayKHR
            | Op::TraceRayMotionNV
            | Op::ReportIntersectionKHR
            | Op::ExecuteCallableKHR
            | Op::ReorderThreadWithHintNV
            | Op::ReorderThreadWithHitObjectNV
            | Op::ReorderThreadWithHintEXT
            | Op::ReorderThreadWithHitObjectEXT
            | Op::HitObjectTraceRayEXT
            | Op::HitObjectTraceRayMotionEXT
            | Op::HitObjectReorderExecuteShaderEXT
            | Op::HitObjectTraceReorderExecuteEXT
            | Op::HitObjectTraceMotionReorderExecuteEXT
    )
}

/// An entry point that must reconverge maximally cannot let its invocations be repacked.
pub(super) fn check_repacking(m: &Module) {
    let reconverges = |m: &Module, entry: &EntryPoint| {
        Models::RAY_TRACING.contains(entry.model)
            && m.has_mode(entry, ExecutionMode::MaximallyReconvergesKHR)
    };
    if !m.is_vulkan() || !m.entry_points.iter().any(|entry| reconverges(m, entry)) {
        return;
    }
    for inst in m.instructions().filter(|inst| repacks_invocations(inst.op)) {
        if let Some(entry) = m.entry_reaching(inst, reconverges) {
            let rule = INSTRUCTION_MODE
                .vuid("MaximallyReconvergesKHR-09565")
                .about(entry.id);
            let name = entry.name();
            let failure = fail!(
                rule,
                "{} repacks invocations, but {name:?} has MaximallyReconvergesKHR",
                inst.op
            );
            m.report(inst, failure);
        }
    }
}
