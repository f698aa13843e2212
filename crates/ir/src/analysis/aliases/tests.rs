use spirvana_core::{AssembleOptions, Binary, assemble};

use super::Aliases;
use crate::{Id, Module, Options, PointerUse};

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
OpDecorate %restricted Binding 4
OpDecorate %restricted Restrict
OpDecorate %by_members Binding 5
OpMemberDecorate %restricted_block 0 Restrict
OpDecorate %uniform Binding 6
OpDecorate %old_buffer Binding 7
OpDecorate %old_block BufferBlock
OpDecorate %texels Binding 8
OpDecorate %several Binding 9
OpDecorate %volatile Volatile
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%three = OpConstant %uint 3
%four = OpConstant %uint 4
%n = OpSpecConstant %uint 0
%four_words = OpTypeArray %uint %four
%words = OpTypeRuntimeArray %uint
%block = OpTypeStruct %four_words %words
%blocks = OpTypeArray %block %four
%restricted_block = OpTypeStruct %uint
%old_block = OpTypeStruct %uint
%image = OpTypeImage %uint Buffer 0 0 0 2 R32ui
%buffer = OpTypePointer StorageBuffer %block
%buffers = OpTypePointer StorageBuffer %blocks
%restricted_buffer = OpTypePointer StorageBuffer %restricted_block
%uniform_pointer = OpTypePointer Uniform %block
%old_pointer = OpTypePointer Uniform %old_block
%image_pointer = OpTypePointer UniformConstant %image
%texel_pointer = OpTypePointer Image %uint
%cell = OpTypePointer StorageBuffer %uint
%private = OpTypePointer Private %uint
%signature = OpTypeFunction %void %private
%first = OpVariable %buffer StorageBuffer
%view = OpVariable %buffer StorageBuffer
%second = OpVariable %buffer StorageBuffer
%aliased = OpVariable %buffer StorageBuffer
%also_aliased = OpVariable %buffer StorageBuffer
%restricted = OpVariable %buffer StorageBuffer
%by_members = OpVariable %restricted_buffer StorageBuffer
%uniform = OpVariable %uniform_pointer Uniform
%old_buffer = OpVariable %old_pointer Uniform
%texels = OpVariable %image_pointer UniformConstant
%several = OpVariable %buffers StorageBuffer
%volatile = OpVariable %buffer StorageBuffer
%kept = OpVariable %private Private
%passed = OpVariable %private Private
%function = OpFunction %void None %signature
%parameter = OpFunctionParameter %private
%entry = OpLabel
%masked = OpBitwiseAnd %uint %n %three
%loosely_masked = OpBitwiseAnd %uint %n %four
%wrapped = OpUMod %uint %n %four
%cell_0 = OpAccessChain %cell %first %zero %zero
%cell_1 = OpAccessChain %cell %first %zero %one
%cell_4 = OpAccessChain %cell %first %zero %four
%cell_n = OpAccessChain %cell %first %zero %n
%cell_masked = OpAccessChain %cell %first %zero %masked
%cell_loosely_masked = OpAccessChain %cell %first %zero %loosely_masked
%cell_wrapped = OpAccessChain %cell %first %zero %wrapped
%tail_0 = OpAccessChain %cell %first %one %zero
%of_descriptor_0 = OpAccessChain %cell %several %zero %zero %zero
%of_descriptor_1 = OpAccessChain %cell %several %one %zero %one
%of_descriptor_n = OpAccessChain %cell %several %n %zero %one
%aliased_cell = OpAccessChain %cell %aliased %zero %zero
%texel = OpImageTexelPointer %texel_pointer %texels %zero %zero
OpStore %cell_0 %one
OpStore %aliased_cell %one
%call = OpFunctionCall %void %function %passed
MORE
OpReturn
OpFunctionEnd";

/// The shader with `more` code at its end, and a name for each id.
fn shader(more: &str) -> Module {
    let text = SHADER.replace("MORE", more);
    let definitions = text.lines().filter_map(|line| line.split_once(" = "));
    let names: String = definitions
        .map(|(id, _)| format!("OpName {id} \"{}\"\n", &id[1..]))
        .collect();
    let text = text.replace("NAMES", &names);
    let words = assemble(text.as_bytes(), &AssembleOptions::default()).unwrap();
    Module::load(Binary::parse(&words).unwrap()).unwrap()
}

fn named(module: &Module, name: &str) -> Id {
    let has_name = |&id: &Id| module.name(id).as_deref() == Some(name);
    module.everything().find(has_name).unwrap()
}

fn trusting() -> Aliases {
    Aliases::new(&Options {
        assume_no_aliasing: true,
        ..Options::default()
    })
}

#[test]
fn pointers_overlap_only_where_they_may() {
    let module = shader("");
    // The two pointers, then the answer by default and under `assume_no_aliasing`.
    for (one, other, expected) in [
        ("cell_0", "cell_1", [false, false]),
        ("cell_0", "cell_n", [true, true]),
        ("cell_0", "first", [true, true]),
        ("cell_0", "view", [true, true]),
        ("cell_0", "second", [true, false]),
        ("cell_0", "old_buffer", [true, false]),
        ("cell_0", "texel", [true, false]),
        ("cell_0", "restricted", [false, false]),
        ("cell_0", "by_members", [false, false]),
        ("cell_0", "uniform", [false, false]),
        ("cell_0", "parameter", [false, false]),
        ("of_descriptor_0", "of_descriptor_1", [true, false]),
        ("aliased_cell", "also_aliased", [true, true]),
        ("kept", "parameter", [false, false]),
        ("passed", "parameter", [true, true]),
    ] {
        for (first, second) in [(one, other), (other, one)] {
            let answers = [Aliases::default(), trusting()].map(|mut aliases| {
                aliases.may_overlap(&module, named(&module, first), named(&module, second))
            });
            assert_eq!(answers, expected, "{first} and {second}");
        }
    }
}

#[test]
fn memory_is_constant_only_if_nothing_can_write_it() {
    let module = shader("");
    let names = "first view second also_aliased restricted uniform volatile kept passed parameter";
    let constant = |mut aliases: Aliases| -> Vec<&str> {
        let is_constant = |name: &&str| aliases.is_constant(&module, named(&module, name));
        names.split(' ').filter(is_constant).collect()
    };
    assert_eq!(
        constant(Aliases::default()),
        ["restricted", "uniform", "kept"]
    );
    assert_eq!(
        constant(trusting()),
        ["second", "restricted", "uniform", "kept"]
    );
}

#[test]
fn only_limited_indices_do_without_robustness() {
    let module = shader("");
    for (name, expected) in [
        ("cell_1", false),
        ("cell_masked", false),
        ("cell_wrapped", false),
        ("of_descriptor_n", false),
        ("kept", false),
        ("cell_4", true),
        ("cell_n", true),
        ("cell_loosely_masked", true),
        ("tail_0", true),
    ] {
        let answer = module.may_rely_on_robustness(named(&module, name));
        assert_eq!(answer, expected, "{name}");
    }
}

#[test]
fn a_variable_escapes_through_a_chain_that_is_too_long_to_follow() {
    let mut copies = String::from("%copy_0 = OpCopyObject %private %kept\n");
    for link in 1..100 {
        copies += &format!("%copy_{link} = OpCopyObject %private %copy_{}\n", link - 1);
    }
    let module = shader(&(copies + "OpStore %copy_99 %one"));
    let kept = named(&module, "kept");
    let last_copy = named(&module, "copy_99");

    let mut uses = module.pointer_uses(kept);
    assert!(uses.any(|(_, kind)| kind == PointerUse::Escapes));
    assert!(Aliases::default().may_overlap(&module, kept, last_copy));
    assert!(!Aliases::default().is_constant(&module, kept));
}
