use spirvana_interface::*;

use crate::Module;

fn describe(storage: &str, text: &str) -> Option<Descriptor> {
    let module = Module::new(&format!(
        "%sampler = OpTypeSampler
        %texture = OpTypeImage %float 2D 0 0 0 1 Unknown
        %texels = OpTypeImage %float Buffer 0 0 0 1 Unknown
        {text}
        %pointer = OpTypePointer {storage} %data
        %variable = OpVariable %pointer {storage}"
    ));
    Descriptor::of(&module, module.id("variable"))
}

#[test]
fn each_resource_has_vulkans_type() {
    let texture = "OpTypeImage %float 2D 0 0 0 1 Unknown";
    let weights = format!("{texture}\nOpDecorate %variable WeightTextureQCOM");
    let blocks = format!("{texture}\nOpDecorate %variable BlockMatchTextureQCOM");
    let handles = [
        ("OpTypeSampler", "SAMPLER"),
        ("OpTypeSampledImage %texture", "COMBINED_IMAGE_SAMPLER"),
        ("OpTypeSampledImage %texels", "UNIFORM_TEXEL_BUFFER"),
        (texture, "SAMPLED_IMAGE"),
        (&weights, "SAMPLE_WEIGHT_IMAGE_QCOM"),
        (&blocks, "BLOCK_MATCH_IMAGE_QCOM"),
        ("OpTypeImage %float 2D 0 0 0 2 R32f", "STORAGE_IMAGE"),
        (
            "OpTypeImage %float Buffer 0 0 0 2 R32f",
            "STORAGE_TEXEL_BUFFER",
        ),
        (
            "OpTypeImage %float SubpassData 0 0 0 2 Unknown",
            "INPUT_ATTACHMENT",
        ),
        (
            "OpTypeAccelerationStructureKHR",
            "ACCELERATION_STRUCTURE_KHR",
        ),
        ("OpTypeTensorARM %float", "TENSOR_ARM"),
    ];
    let buffer_block = "OpTypeStruct %float\nOpDecorate %data BufferBlock";
    let buffers = [
        ("Uniform", "OpTypeStruct %float", "UNIFORM_BUFFER"),
        ("Uniform", buffer_block, "STORAGE_BUFFER"),
        ("StorageBuffer", "OpTypeStruct %float", "STORAGE_BUFFER"),
    ];
    let handles = handles.map(|(ty, name)| ("UniformConstant", ty, name));
    for (storage, ty, name) in handles.into_iter().chain(buffers) {
        let descriptor = describe(storage, &format!("%data = {ty}")).unwrap();
        assert_eq!(descriptor.kind.name(), format!("VK_DESCRIPTOR_TYPE_{name}"));
    }
}

#[test]
fn other_variables_have_no_descriptor() {
    assert_eq!(
        describe("PushConstant", "%data = OpTypeStruct %float"),
        None
    );
    assert_eq!(describe("Private", "%data = OpTypeSampler"), None);
    assert_eq!(describe("UniformConstant", "%data = OpTypeFloat 32"), None);
}

#[test]
fn an_array_gives_the_count() {
    let count = |ty| {
        let text = format!("%data = {ty}\nOpDecorate %variable Binding 7");
        let descriptor = describe("UniformConstant", &text).unwrap();
        assert_eq!((descriptor.set, descriptor.binding), (None, Some(7)));
        descriptor.count
    };
    assert_eq!(count("OpTypeSampler"), DescriptorCount::Fixed(1));
    assert_eq!(
        count("OpTypeArray %sampler %three"),
        DescriptorCount::Fixed(3)
    );
    assert_eq!(
        count("OpTypeRuntimeArray %sampler"),
        DescriptorCount::Runtime
    );
    let chosen = Module::new("").id("chosen");
    assert_eq!(
        count("OpTypeArray %sampler %chosen"),
        DescriptorCount::Specialized(chosen)
    );
}

#[test]
fn a_descriptor_layout_is_two_positive_numbers() {
    let layout: DescriptorLayout = "20:8".parse().unwrap();
    assert_eq!(
        (layout.size, layout.alignment, layout.aligned_size()),
        (20, 8, 24)
    );
    for text in ["32", "0:8", "32:0", "-1:8", "32:8:2", "a:b"] {
        assert!(text.parse::<DescriptorLayout>().is_err(), "{text}");
    }
}
