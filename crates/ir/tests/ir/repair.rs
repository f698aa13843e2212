//! Restoring SSA form, and what a module that is not validated is checked for.

use spirvana_ir::prelude::*;

use crate::{block_named, named, shader};

const GLOBALS: &str = "
    %array = OpTypeRuntimeArray %uint; %block = OpTypeStruct %array
    %whole = OpTypePointer StorageBuffer %block; %cell = OpTypePointer StorageBuffer %uint
    %buffer = OpVariable %whole StorageBuffer";

/// The load uses a pointer that only one arm computes.
const BYPASSED: &str = "
    %entry = OpLabel; OpSelectionMerge %join None; OpBranchConditional %flag %then %join
    %then = OpLabel; %index = OpIAdd %uint %n %one
    %pointer = OpAccessChain %cell %buffer %zero %index; OpBranch %join
    %join = OpLabel; %load = OpLoad %uint %pointer; OpReturn";

#[test]
fn an_undominated_pointer_is_computed_again_from_a_phi_of_its_index() {
    let mut module = shader("OpDecorate %pointer Uniform", GLOBALS, BYPASSED);
    let load = named(&module, "load");
    let index = named(&module, "index");
    assert_eq!(module.check().unwrap_err().subject, load);

    module.repair_dominance(module.block(load).function());
    module.check().unwrap();
    let pointer = module.arg(load, Load::POINTER);
    assert_eq!(module.op(pointer), Op::AccessChain);
    assert_eq!(module.block(pointer), module.block(load));
    assert!(!module.has_decoration(pointer, Decoration::Uniform));

    let phi = module.ids(pointer).next_back().unwrap();
    assert_eq!(module.incoming(phi, module.block(index)), Some(index));
    let bypassing = module.incoming(phi, block_named(&module, "entry"));
    assert_eq!(module.op(bypassing.unwrap()), Op::Undef);
}

#[test]
fn a_pointer_that_is_derived_from_itself_is_found() {
    let body = BYPASSED.replace("%buffer %zero %index", "%pointer");
    let mut module = shader("", GLOBALS, &body);
    assert_eq!(module.distrust(), Err(named(&module, "pointer")));
}

#[test]
#[should_panic(expected = "a value would depend on itself")]
fn a_distrusted_module_refuses_a_replacement_that_makes_a_cycle() {
    let mut module = shader("", GLOBALS, BYPASSED);
    module.distrust().unwrap();
    module.replace_uses(named(&module, "index"), named(&module, "load"));
}
