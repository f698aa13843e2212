//! Whether code uses, reads and writes each resource.

use crate::*;

/// For the buffers `a` and `b` and the images `c` and `d`: `r`, `w`, `rw`, `named` or `unused`.
fn accesses(functions: &str, body: &str) -> Vec<&'static str> {
    let globals = [
        "%notes = OpExtInstImport \"NonSemantic.Notes\"
        %rest = OpTypeRuntimeArray %uint  %block = OpTypeStruct %uint %rest
        %word = OpTypePointer StorageBuffer %uint  %texel = OpTypePointer Image %uint
        %bundle = OpTypeStruct %uint %image  %local_bundle = OpTypePointer Function %bundle
        %local_image = OpTypePointer Function %image  %local_uint = OpTypePointer Function %uint
        %passes = OpTypeFunction %word %word\n",
        &resource("a", 0, "StorageBuffer", "block"),
        &resource("b", 1, "StorageBuffer", "block"),
        &resource("c", 2, "UniformConstant", "image"),
        &resource("d", 3, "UniformConstant", "image"),
    ];
    let reflection = reflected(&(shader("GLCompute", &globals.concat(), body) + functions));
    let describe = |binding: &spirvana_reflect::Binding| match (binding.read, binding.written) {
        (true, true) => "rw",
        (true, false) => "r",
        (false, true) => "w",
        (false, false) if binding.stages.is_empty() => "unused",
        (false, false) => "named",
    };
    reflection.bindings.iter().map(describe).collect()
}

#[test]
fn loads_stores_and_copies() {
    let body = "OpCopyMemory %a %b  %c1 = OpLoad %image %c  %d1 = OpLoad %image %d
        %read = OpImageRead %uint %c1 %n0  OpImageWrite %d1 %n0 %read";
    assert_eq!(accesses("", body), ["w", "r", "r", "w"]);
}

#[test]
fn sizes_and_remarks_are_no_access() {
    let body = "%length = OpArrayLength %uint %a 1  %note = OpExtInst %void %notes 1 %b
        %c1 = OpLoad %image %c  %size = OpImageQuerySize %uvec3 %c1";
    assert_eq!(accesses("", body), ["named", "unused", "named", "unused"]);
}

#[test]
fn atomics_read_and_write() {
    let body = "%a1 = OpAccessChain %word %a %n0  OpAtomicStore %a1 %n1 %n0 %n1
        %c1 = OpImageTexelPointer %texel %c %n0 %n0  %old = OpAtomicIAdd %uint %c1 %n1 %n0 %n1";
    assert_eq!(accesses("", body), ["w", "unused", "rw", "unused"]);
}

#[test]
fn pointers_pass_through_phis_and_calls() {
    let functions = "%same = OpFunction %word None %passes  %given = OpFunctionParameter %word
        %same_entry = OpLabel  OpReturnValue %given  OpFunctionEnd
        %never = OpFunction %void None %fn  %never_entry = OpLabel
        %all = OpLoad %block %a  %c1 = OpLoad %image %c  OpReturn  OpFunctionEnd";
    let body = "%a1 = OpAccessChain %word %a %n0  OpBranch %loop  %loop = OpLabel
        %either = OpPhi %word %a1 %entry %b1 %loop  %b1 = OpAccessChain %word %b %n0
        OpBranchConditional %true %loop %end  %end = OpLabel
        %back = OpFunctionCall %word %same %either  OpStore %back %n1";
    assert_eq!(accesses(functions, body), ["w", "w", "unused", "unused"]);
}

#[test]
fn handles_pass_through_local_structures() {
    let body = "%v = OpVariable %local_bundle Function  %w = OpVariable %local_bundle Function
        %c1 = OpLoad %image %c  %in = OpAccessChain %local_image %v %n1  OpStore %in %c1
        %number = OpAccessChain %local_uint %v %n0  OpStore %number %n2  OpCopyMemory %w %v
        %out = OpAccessChain %local_image %w %n1  %c2 = OpLoad %image %out
        %read = OpImageRead %uint %c2 %n0";
    assert_eq!(accesses("", body), ["unused", "unused", "r", "unused"]);
}
