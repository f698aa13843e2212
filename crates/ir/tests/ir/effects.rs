//! The table of effects, and the cost policy.

use spirvana_ir::prelude::*;

use crate::{named, shader};

/// A module with the instruction `%it`, and operands of every kind for it.
fn module_with(annotations: &str, instruction: &str) -> (Module, Id) {
    let globals = "
        %shared = OpTypePointer Workgroup %uint; %cell = OpVariable %shared Workgroup
        %vec2 = OpTypeVector %uint 2; %ones = OpConstantComposite %vec2 %one %one
        %mixed = OpConstantComposite %vec2 %one %zero
        %texture = OpTypeImage %float 2D 0 0 0 1 Unknown; %read_only = OpUndef %texture
        %storage = OpTypeImage %float 2D 0 0 0 2 R32f; %writable = OpUndef %storage
        %sampled = OpTypeSampledImage %texture; %both = OpUndef %sampled";
    let body = format!("%entry = OpLabel; {instruction}; OpReturn");
    let module = shader(annotations, globals, &body);
    let id = module.next(named(&module, "entry")).unwrap();
    (module, id)
}

#[test]
fn each_kind_of_instruction_has_its_effects() {
    use Effects as E;
    let reads = E::READS | E::MAY_TRAP;
    let copies = reads | E::WRITES;
    #[rustfmt::skip]
    let table = [
        ("%it = OpIAdd %uint %n %one", E::PURE),
        ("%it = OpUDiv %uint %n %four", E::PURE),
        ("%it = OpUDiv %uint %four %n", E::MAY_TRAP),
        ("%it = OpUDiv %vec2 %ones %ones", E::PURE),
        ("%it = OpUDiv %vec2 %ones %mixed", E::MAY_TRAP),
        ("%it = OpConvertFToU %uint %half", E::MAY_TRAP),
        ("%it = OpLoad %uint %cell", reads),
        ("%it = OpLoad %uint %cell Volatile", reads | E::OBSERVABLE),
        ("OpStore %cell %n", E::WRITES | E::MAY_TRAP),
        ("OpCopyMemory %cell %cell Aligned 4", copies),
        ("OpCopyMemory %cell %cell Aligned 4 Volatile", copies | E::OBSERVABLE),
        ("OpCopyMemorySized %cell %cell %four Volatile", copies | E::OBSERVABLE),
        ("%it = OpAtomicLoad %uint %cell %one %zero", E::ANYTHING),
        ("%it = OpDPdx %float %half", E::CONVERGENT),
        ("%it = OpGroupNonUniformElect %bool %one", E::CONVERGENT),
        ("%it = OpSubgroupBlockReadINTEL %uint %cell", reads | E::CONVERGENT),
        ("%it = OpImageFetch %float %read_only %ones", E::MAY_TRAP),
        ("%it = OpImageRead %float %writable %ones", reads),
        ("%it = OpImageRead %float %writable %ones VolatileTexel", reads | E::OBSERVABLE),
        ("%it = OpImageGather %float %both %ones %zero", E::MAY_TRAP),
        ("%it = OpImageSampleImplicitLod %float %both %half", E::MAY_TRAP | E::CONVERGENT),
        ("%it = OpImageTexelPointer %shared %cell %ones %zero", E::MAY_TRAP),
        ("%it = OpRayQueryGetRayTMinKHR %float %cell", reads),
        ("%it = OpRayQueryProceedKHR %bool %cell", E::ANYTHING),
        ("%it = OpCooperativeMatrixLoadKHR %uint %cell %zero", reads | E::CONVERGENT),
        ("%it = OpCooperativeMatrixGetCoordinateEXT %vec2 %n %zero", E::CONVERGENT),
        ("%it = OpCooperativeMatrixPerElementOpEXT %uint %n %main", E::ANYTHING),
        ("%it = OpExtInst %float %glsl Sin %half", E::PURE),
        ("%it = OpExtInst %float %glsl Modf %half %cell", E::WRITES | E::MAY_TRAP),
        ("%it = OpExtInst %float %glsl InterpolateAtCentroid %cell", E::READS | E::CONVERGENT),
    ];
    for (instruction, expected) in table {
        let (module, id) = module_with("", instruction);
        assert_eq!(module.effects(id), expected, "{instruction}");
    }
}

#[test]
fn a_promise_not_to_wrap_makes_overflow_a_trap() {
    for operation in ["OpIAdd %uint %n %one", "OpExtInst %uint %glsl SAbs %n"] {
        let instruction = format!("%it = {operation}");
        let (module, id) = module_with("OpDecorate %it NoSignedWrap", &instruction);
        assert_eq!(module.effects(id), Effects::MAY_TRAP, "{operation}");
    }
}

#[test]
fn a_construct_that_is_continued_stays_as_it_is() {
    let construct = "%it = OpCompositeConstruct %vec2 %n";
    for (rest, expected) in [
        ("%n", Effects::PURE),
        ("; OpCompositeConstructContinuedINTEL %n", Effects::ANYTHING),
    ] {
        let (mut module, id) = module_with("", &format!("{construct} {rest}"));
        module.require_capability(Capability::LongCompositesINTEL);
        assert_eq!(module.effects(id), expected);
    }
}

#[test]
fn an_instruction_costs_its_words_and_roughly_its_work() {
    for (instruction, work, words) in [
        ("%it = OpCompositeExtract %uint %ones 0", 0, 5),
        ("OpStore %cell %n", 1, 3),
        ("%it = OpUDiv %uint %four %n", 3, 5),
        ("%it = OpExtInst %float %glsl Sin %half", 4, 6),
        ("%it = OpImageFetch %float %read_only %ones", 16, 5),
    ] {
        let (module, id) = module_with("", instruction);
        assert_eq!(module.cost(id), Cost { work, words }, "{instruction}");
    }
}

#[test]
fn each_goal_makes_its_own_trades() {
    use Goal::*;
    let accepting = |work, words| -> Vec<Goal> {
        let goals = [Neutral, Speed, Size, Legality].into_iter();
        goals
            .filter(|it| it.accepts(Cost { work, words }))
            .collect()
    };
    assert_eq!(accepting(-1, -1), [Neutral, Speed, Size, Legality]);
    assert_eq!(accepting(-1, 100), [Speed]);
    assert_eq!(accepting(4, -5), [Size]);
    assert_eq!(accepting(100, -5), []);
    assert_eq!(accepting(0, 1), []);

    let twice: Cost = [Cost::BRANCH; 2].into_iter().sum();
    assert_eq!(Cost::BRANCH * 3 - Cost::BRANCH, twice);
}
