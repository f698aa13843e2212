//! What Vulkan asks of variables.

use spirvana_grammar::BuiltIn;

use super::rules::*;
use super::{Variable, storage};
use crate::prelude::*;

pub(super) fn check(m: &Module, variable: Variable) {
    let report = |result| m.report(variable.inst, result);
    report(check_layout_is_allowed(m, variable));
    report(check_runtime_array(m, variable));
    if variable.is_heap() {
        report(check_heap(variable));
    } else if !variable.is_private() {
        report(check_resource_type(variable));
        // Legalization removes the resources that no entry point uses.
        if !m.options.before_hlsl_legalization {
            report(check_binding(variable));
        }
        report(check_numbers(m, variable));
        // An input or an output is checked for each stage, which may add a level of arrays.
        if !variable.is_input_or_output() {
            m.warn(variable.inst, || {
                check_specialized_arrays(variable, variable.data)
            });
        }
    }
}

/// An array whose length specialization decides would move whatever follows it, so others must not
/// see one inside `ty`, the type of `variable`. GLSL allows it, and lays out the default length.
pub(crate) fn check_specialized_arrays(variable: Variable, ty: Type) -> Check {
    let is_unseen = variable.storage == StorageClass::Workgroup && !ty.is_block();
    ensure!(
        is_unseen || !ty.without_outer_array().contains(Contains::UNSIZED_ARRAY),
        VARIABLE_CONTENTS.vuid("Function-04681").about(ty.id),
        "in {} storage only the outermost array can have a specialization constant as its length, \
         but {ty} holds one",
        variable.storage
    );
    Ok(())
}

fn check_heap(variable: Variable) -> Check {
    let vuid = match variable.built_in() {
        Some(BuiltIn::SamplerHeapEXT) => "SamplerHeapEXT-SamplerHeapEXT-11239",
        _ => "ResourceHeapEXT-ResourceHeapEXT-11241",
    };
    ensure!(
        variable.storage == StorageClass::UniformConstant,
        DESCRIPTOR_HEAP.vuid(vuid),
        "a descriptor heap must be in UniformConstant storage, found {}",
        variable.storage
    );
    Ok(())
}

fn check_resource_type(variable: Variable) -> Check {
    let Variable { storage, data, .. } = variable;
    let resource = data.without_outer_array();
    let (fits, vuid, expected) = match storage {
        StorageClass::UniformConstant => {
            let is_aggregate = resource.is_array() || resource.is_struct();
            (
                resource.contains(Contains::DESCRIPTOR) && !is_aggregate,
                "UniformConstant-04655",
                "an image, a sampler, an acceleration structure, a tensor, or an array of those",
            )
        }
        StorageClass::Uniform | StorageClass::StorageBuffer => (
            resource.is_struct(),
            "Uniform-06807",
            "a structure or an array of structures",
        ),
        StorageClass::PushConstant => (data.is_struct(), "PushConstant-06808", "a structure"),
        _ => return Ok(()),
    };
    expect!(
        fits,
        VARIABLE_RESOURCE_TYPE.vuid(vuid),
        format_args!("a variable in {storage} storage"),
        data,
        "{expected}"
    );
    check_is_block(resource, storage)
}

fn check_is_block(resource: Type, storage: StorageClass) -> Check {
    let (fits, vuid, expected) = match storage {
        StorageClass::UniformConstant => return Ok(()),
        StorageClass::Uniform => (
            resource.is_any_block(),
            "Uniform-06676",
            "Block or BufferBlock",
        ),
        _ => (resource.is_block(), "PushConstant-06675", "Block"),
    };
    ensure!(
        fits,
        VARIABLE_BLOCK.vuid(vuid).about(resource.id),
        "the structure {resource} must be decorated with {expected} to be in {storage} storage"
    );
    Ok(())
}

pub(super) fn check_binding(variable: Variable) -> Check {
    let is_resource = matches!(
        variable.storage,
        StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer
    );
    if is_resource && !variable.is_heap() {
        for kind in [Decoration::DescriptorSet, Decoration::Binding] {
            let rule = move || VARIABLE_BINDING.vuid("UniformConstant-06677");
            ensure!(
                variable.has(kind),
                rule(),
                "the resource {variable} needs a {kind} decoration"
            );
        }
    }
    Ok(())
}

fn check_runtime_array(m: &Module, variable: Variable) -> Check {
    let Variable { storage, data, .. } = variable;
    if !data.contains(Contains::RUNTIME_ARRAY)
        || storage == StorageClass::NodePayloadAMDX
        || variable.is_heap()
    {
        return Ok(());
    }
    let rule = move || {
        VARIABLE_RUNTIME_ARRAY
            .vuid("OpTypeRuntimeArray-04680")
            .about(data.id)
    };
    if data.op == Op::TypeRuntimeArray {
        ensure!(
            matches!(
                storage,
                StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::UniformConstant
            ),
            rule(),
            "a variable that is a runtime array must be in StorageBuffer, Uniform or \
             UniformConstant storage, found {storage}"
        );
        let capability = Capability::RuntimeDescriptorArray;
        ensure!(
            m.has(capability),
            rule(),
            "a runtime array of descriptors needs the {capability} capability"
        );
    } else if data
        .members()
        .any(|member| member.op == Op::TypeRuntimeArray)
    {
        let fits = match storage {
            StorageClass::StorageBuffer => data.is_block(),
            StorageClass::Uniform => data.is_any_block(),
            _ => false,
        };
        ensure!(
            fits,
            rule(),
            "a structure with a runtime array must be a block in StorageBuffer or Uniform \
             storage, found {data} in {storage}"
        );
    }
    Ok(())
}

fn check_layout_is_allowed(m: &Module, variable: Variable) -> Check {
    let Variable {
        inst,
        storage,
        data,
        ..
    } = variable;
    let is_allowed = match storage {
        StorageClass::Function | StorageClass::Private => m.version <= Version::V1_4,
        StorageClass::Workgroup => {
            storage::has_explicit_layout(m, storage) && data.contains(Contains::ANY_BLOCK)
        }
        StorageClass::UniformConstant => variable.is_heap(),
        _ => true,
    };
    let has_layout = || {
        data.contains(Contains::LAYOUT | Contains::ANY_BLOCK)
            || m.has_decoration(inst.type_id(), Decoration::ArrayStride)
    };
    ensure!(
        is_allowed || !has_layout(),
        VARIABLE_CONTENTS.vuid("None-10684").about(data.id),
        "{variable} has no explicit layout in {storage} storage, but its type has a Block, Offset \
         or stride decoration"
    );
    Ok(())
}

fn check_numbers(m: &Module, variable: Variable) -> Check {
    let Variable { storage, data, .. } = variable;
    let is_interface = variable.is_input_or_output();
    let is_buffer =
        storage::has_explicit_layout(m, storage) || storage == StorageClass::ShaderRecordBufferKHR;
    let is_workgroup = storage == StorageClass::Workgroup;
    let is_laid_out = is_buffer && (!is_workgroup || data.contains(Contains::ANY_BLOCK));
    let (what, vuid) = if is_interface && data.contains(Contains::BFLOAT16) {
        ("a BFloat16", "OpTypeFloat-10370")
    } else if is_interface && data.contains(Contains::FLOAT8 | Contains::SUB_BYTE_FLOAT) {
        ("a float of 8 bits or fewer", "OpTypeFloat-10823")
    } else if !is_buffer && !is_workgroup && data.contains(Contains::LONG_VECTOR) {
        ("a vector of more than four components", "Type-12297")
    } else if is_laid_out && data.contains(Contains::UNSIZED_VECTOR) {
        ("a vector of specializable length", "Function-12294")
    } else {
        return Ok(());
    };
    fail!(
        VARIABLE_CONTENTS.vuid(vuid).about(data.id),
        "{storage} storage cannot hold {what}, as {data} does"
    )
}
