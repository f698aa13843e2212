//! The alias analysis and the repair of SSA form, asked directly.

use spirvana_core::{AssembleOptions, Binary, assemble};
use spirvana_ir::prelude::*;

const SHADER: &str = "
OpCapability Shader
OpMemoryModel Logical GLSL450
NAMES
OpDecorate %first Binding 0
OpDecorate %view Binding 0
OpDecorate %second Binding 1
OpDecorate %aliased Binding 2
OpDecorate %aliased Aliased
OpDecorate %also_aliased Binding 3
OpDecorate %also_aliased Aliased
OpDecorate %volatile Volatile
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%n = OpSpecConstant %uint 0
%flag = OpSpecConstantTrue %bool
%array = OpTypeRuntimeArray %uint
%block = OpTypeStruct %array
%buffer = OpTypePointer StorageBuffer %block
%cell = OpTypePointer StorageBuffer %uint
%private = OpTypePointer Private %uint
%signature = OpTypeFunction %void %private
%first = OpVariable %buffer StorageBuffer
%view = OpVariable %buffer StorageBuffer
%second = OpVariable %buffer StorageBuffer
%aliased = OpVariable %buffer StorageBuffer
%also_aliased = OpVariable %buffer StorageBuffer
%volatile = OpVariable %buffer StorageBuffer
%kept = OpVariable %private Private
%passed = OpVariable %private Private
%function = OpFunction %void None %signature
%parameter = OpFunctionParameter %private
%entry = OpLabel
%cell_0 = OpAccessChain %cell %first %zero %zero
%cell_1 = OpAccessChain %cell %first %zero %one
%cell_n = OpAccessChain %cell %first %zero %n
%aliased_cell = OpAccessChain %cell %aliased %zero %zero
OpStore %cell_0 %one
OpStore %aliased_cell %one
%call = OpFunctionCall %void %function %passed
OpSelectionMerge %join None
OpBranchConditional %flag %then %join
%then = OpLabel
%index = OpIAdd %uint %n %one
%pointer = OpAccessChain %cell %second %zero %index
OpBranch %join
%join = OpLabel
%load = OpLoad %uint %pointer
OpReturn
OpFunctionEnd";

fn load(text: &str) -> Result<Module, spirvana_ir::LoadError> {
    let defined = text.lines().filter_map(|line| line.split_once(" = "));
    let names: Vec<String> = defined
        .map(|(id, _)| format!("OpName {id} \"{}\"", &id[1..]))
        .collect();
    let words = assemble(
        text.replace("NAMES", &names.join("\n")).as_bytes(),
        &AssembleOptions::default(),
    )
    .unwrap();
    Module::load(&Binary::parse(&words).unwrap())
}

fn named(module: &Module, name: &str) -> Id {
    module
        .everything()
        .find(|&id| module.name(id).as_deref() == Some(name))
        .unwrap()
}

#[test]
fn an_undominated_pointer_is_computed_again_from_a_phi_of_its_index() {
    let mut module = load(SHADER).unwrap();
    let [load, index, entry] = ["load", "index", "entry"].map(|name| named(&module, name));
    module.repair_dominance(module.block(load).function());

    let pointer = module.arg(load, Load::POINTER);
    assert_eq!(
        (module.op(pointer), module.block(pointer)),
        (Op::AccessChain, module.block(load))
    );
    let phi = module.ids(pointer).next_back().unwrap();
    assert_eq!(module.incoming(phi, module.block(index)), Some(index));
    assert_eq!(
        module
            .incoming(phi, module.block(entry))
            .map(|value| module.op(value)),
        Some(Op::Undef)
    );
}

#[test]
fn a_pointer_that_is_derived_from_itself_is_found() {
    let module = load(&SHADER.replace("%second %zero %index", "%pointer")).unwrap();
    assert_eq!(module.find_cycle(), Some(named(&module, "pointer")));
}
