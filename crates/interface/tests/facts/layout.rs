use spirvana_interface::LayoutRules::{HlslCbuffer, Scalar, Std140, Std430};
use spirvana_interface::*;

use crate::Module;

fn extent(module: &Module, name: &str, rules: LayoutRules) -> Extent {
    Layouts::new(rules).extent(module, module.id(name), MatrixLayout::default())
}

#[test]
fn each_set_of_rules_has_its_alignments() {
    let module = Module::new(
        "%floats = OpTypeArray %float %three
        %pair = OpTypeStruct %half %vec2",
    );
    let alignments = |name| {
        [Std140, Std430, Scalar, HlslCbuffer].map(|rules| extent(&module, name, rules).alignment)
    };
    assert_eq!(alignments("half"), [2, 2, 2, 2]);
    assert_eq!(alignments("vec3"), [16, 16, 4, 4]);
    assert_eq!(alignments("dvec3"), [32, 32, 8, 8]);
    assert_eq!(alignments("floats"), [16, 4, 4, 16]);
    assert_eq!(alignments("pair"), [16, 8, 4, 16]);
}

#[test]
fn a_matrix_lies_as_its_member_says() {
    let module = Module::new(
        "%matrices = OpTypeArray %mat2x3 %two
        %block = OpTypeStruct %matrices %matrices
        OpDecorate %matrices ArrayStride 48
        OpMemberDecorate %block 0 Offset 96
        OpMemberDecorate %block 0 MatrixStride 16
        OpMemberDecorate %block 1 Offset 0
        OpMemberDecorate %block 1 MatrixStride 8
        OpMemberDecorate %block 1 RowMajor",
    );
    let layout = Layouts::new(Std430).structure(&module, module.id("block"));
    let (_, columns) = layout.members[0];
    let (_, rows) = layout.members[1];
    assert_eq!((columns.size, columns.alignment), (48 + 16 + 12, 16));
    assert_eq!((rows.size, rows.alignment), (48 + 16 + 8, 8));
    assert_eq!(layout.extent.size, 96 + columns.size);
    assert!(layout.extent.is_exact);
    assert_eq!(extent(&module, "block", Std430), layout.extent);
}

#[test]
fn a_size_is_exact_only_if_every_length_is_known() {
    let module = Module::new(
        "%rest = OpTypeRuntimeArray %float
        %some = OpTypeArray %float %chosen
        %block = OpTypeStruct %vec4 %rest
        OpDecorate %rest ArrayStride 4
        OpDecorate %some ArrayStride 4
        OpMemberDecorate %block 0 Offset 0
        OpMemberDecorate %block 1 Offset 16",
    );
    let block = extent(&module, "block", Std430);
    assert_eq!((block.size, block.is_exact), (16, false));
    assert!(!extent(&module, "some", Std430).is_exact);

    let defaults = with_defaults(&module);
    let some = Layouts::new(Std430).extent(&defaults, module.id("some"), MatrixLayout::default());
    assert_eq!((some.size, some.is_exact), (20, true));
}

#[test]
fn a_vector_straddles_in_a_later_element() {
    let module = Module::new(
        "%item = OpTypeStruct %vec3
        %items = OpTypeArray %item %two
        %vectors = OpTypeArray %vec3 %two
        OpMemberDecorate %item 0 Offset 0
        OpDecorate %items ArrayStride 12
        OpDecorate %vectors ArrayStride 12",
    );
    let item = extent(&module, "item", Std430);
    assert_eq!(
        [0, 4, 8].map(|at| item.straddles_at(at)),
        [false, false, true]
    );
    assert!(extent(&module, "items", Std430).straddles_at(0));
    assert!(!extent(&module, "vectors", Std430).straddles_at(0));
}

#[test]
fn descriptors_take_the_room_that_the_device_says() {
    let module = Module::new(
        "%sampler = OpTypeSampler
        %stride = OpConstant %uint 32
        %samplers = OpTypeArray %sampler %three
        %heap = OpTypeStruct %samplers
        OpDecorateId %samplers ArrayStrideIdEXT %stride
        OpMemberDecorateIdEXT %heap 0 OffsetIdEXT %stride",
    );
    let descriptors = DescriptorLayouts {
        sampler: "24:8".parse().ok(),
        ..DescriptorLayouts::default()
    };
    let mut layouts = Layouts::with_descriptors(Scalar, descriptors);
    let heap = layouts.structure(&module, module.id("heap")).extent;
    assert_eq!((heap.size, heap.alignment), (32 + 64 + 24, 8));
    assert!(!extent(&module, "heap", Scalar).is_exact);
}

#[test]
fn each_set_of_rules_packs_in_its_way() {
    let module = Module::new(
        "%floats = OpTypeArray %float %two
        %inner = OpTypeStruct %vec2
        %block = OpTypeStruct %vec2 %vec3 %floats %float %inner %mat2x3",
    );
    let offsets = |rules| pack(&module, module.id("block"), rules).offsets;
    assert_eq!(offsets(Std140), [0, 16, 32, 64, 80, 96]);
    assert_eq!(offsets(Std430), [0, 16, 28, 36, 40, 48]);
    assert_eq!(offsets(Scalar), [0, 8, 20, 28, 32, 40]);
    assert_eq!(offsets(HlslCbuffer), [0, 16, 32, 52, 64, 80]);
}

#[test]
fn packing_keeps_the_strides_of_parts() {
    let module = Module::new(
        "%floats = OpTypeArray %float %two
        %block = OpTypeStruct %floats %float
        OpDecorate %floats ArrayStride 32
        OpMemberDecorate %block 1 Offset 100",
    );
    let packed = pack(&module, module.id("block"), Std430);
    assert_eq!(packed.offsets, [0, 64]);
    assert_eq!((packed.end, packed.declared_end), (68, 104));
}
