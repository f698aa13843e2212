//! Which values and blocks can differ between invocations.

use spirvana_ir::analysis::{Divergence, Spread};

use crate::{block_named, named, shader};

#[test]
fn variation_spreads_along_values_branches_variables_and_loop_exits() {
    let module = shader(
        "OpDecorate %flat Flat; OpDecorate %promised Uniform",
        "%input = OpTypePointer Input %uint; %in = OpVariable %input Input
        %flat = OpVariable %input Input; %local = OpTypePointer Function %uint",
        "%entry = OpLabel; %variable = OpVariable %local Function
        %k = OpLoad %uint %in; %per_primitive = OpLoad %uint %flat
        %promised = OpIAdd %uint %k %one
        %total = OpGroupNonUniformIAdd %uint %one Reduce %k
        %prefix = OpGroupNonUniformIAdd %uint %one InclusiveScan %one
        %odd = OpIEqual %bool %k %one
        OpSelectionMerge %join None; OpBranchConditional %odd %then %join
        %then = OpLabel; OpStore %variable %one; OpBranch %join
        %join = OpLabel; %chosen = OpPhi %uint %zero %entry %one %then
        %stored = OpLoad %uint %variable; OpBranch %loop
        %loop = OpLabel; %steady = OpIAdd %uint %n %one
        OpLoopMerge %after %loop None; OpBranchConditional %odd %loop %after
        %after = OpLabel; %left_with = OpIAdd %uint %steady %one; OpReturn",
    );
    let divergence = Divergence::new(&module);
    for (name, expected) in [
        ("k", Spread::BetweenInvocations),
        ("per_primitive", Spread::BetweenGroups),
        ("promised", Spread::Uniform),
        ("total", Spread::BetweenGroups),
        ("prefix", Spread::BetweenInvocations),
        ("chosen", Spread::BetweenInvocations),
        ("stored", Spread::BetweenInvocations),
        ("steady", Spread::Uniform),
        ("left_with", Spread::BetweenInvocations),
    ] {
        let found = divergence.of_value(named(&module, name));
        assert_eq!(found.spread, expected, "{name}");
    }

    let of_block = |name| divergence.of_block(&module, block_named(&module, name));
    assert_eq!(of_block("then").spread, Spread::BetweenInvocations);
    assert_eq!(of_block("then").source, named(&module, "k"));
    assert_eq!(of_block("join").spread, Spread::Uniform);
    assert_eq!(of_block("after").spread, Spread::Uniform);
}
