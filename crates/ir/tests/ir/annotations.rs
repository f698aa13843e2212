//! Decorations, direct and through groups.

use spirvana_ir::prelude::*;

use crate::{named, shader};

fn grouped() -> Module {
    shader(
        "OpDecorate %group RelaxedPrecision; OpDecorate %group NoContraction
        %group = OpDecorationGroup
        OpGroupDecorate %group %a %b; OpGroupMemberDecorate %group %pair 1",
        "%pair = OpTypeStruct %float %float",
        "%entry = OpLabel; %a = OpFNegate %float %half; %b = OpFNegate %float %half
        %c = OpFNegate %float %half; OpReturn",
    )
}

#[test]
fn a_group_decorates_its_targets_and_their_members() {
    let module = grouped();
    let pair = named(&module, "pair");
    let kind = Decoration::RelaxedPrecision;
    assert!(module.has_decoration(named(&module, "a"), kind));
    assert!(!module.has_decoration(named(&module, "c"), kind));
    assert!(!module.has_decoration(pair, kind));
    assert!(module.member_decoration(pair, 0, kind).is_none());
    assert!(module.member_decoration(pair, 1, kind).is_some());
}

#[test]
fn one_target_of_a_group_can_lose_a_decoration_alone() {
    let mut module = grouped();
    let [a, b] = ["a", "b"].map(|name| named(&module, name));
    module.remove_decorations(a, |found| found.kind == Decoration::NoContraction);
    let kinds: Vec<Decoration> = module.decorations(a).map(|found| found.kind).collect();
    assert_eq!(kinds, [Decoration::RelaxedPrecision]);
    assert_eq!(module.decorations(b).count(), 2);
    module.check().unwrap();
}

#[test]
fn copied_decorations_equal_those_of_the_group_and_do_not_repeat() {
    let mut module = grouped();
    let [a, c] = ["a", "c"].map(|name| named(&module, name));
    module.decorate(c, Decoration::NoContraction, &[]);
    assert!(!module.same_decorations(a, c));
    module.copy_decorations(a, c, |_| true);
    assert!(module.same_decorations(a, c));
    assert_eq!(module.decorations(c).count(), 2);
}

#[test]
fn a_replacement_becomes_non_uniform_unless_it_is_a_constant() {
    let mut module = grouped();
    let [a, c, half] = ["a", "c", "half"].map(|name| named(&module, name));
    module.decorate(c, Decoration::NonUniform, &[]);
    module.replace_uses(c, a);
    module.replace_uses(c, half);
    assert!(module.has_decoration(a, Decoration::NonUniform));
    assert!(!module.has_decoration(half, Decoration::NonUniform));
}
