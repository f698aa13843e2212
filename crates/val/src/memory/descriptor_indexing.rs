//! The capabilities that let a shader choose among descriptors at run time.
//!
//! glslang and others declare only some of them, so a missing one is a warning.

use spirvana_interface::DescriptorType;

use super::chains::Chain;
use super::rules::*;
use crate::prelude::*;

/// How many instructions of an index are read to prove it constant.
const MOST_STEPS: usize = 32;

/// Checks an access chain into `storage` whose base is an array.
pub(super) fn check(m: &Module, chain: &Chain, storage: StorageClass) -> Check {
    let Some(kind) = DescriptorType::of(m, storage, chain.base_type.element().id) else {
        return Ok(());
    };
    let Some((capability, number)) = requirement(kind) else {
        return Ok(());
    };
    let variable = m.def(chain.base);
    // Only a variable is bound as an array. A descriptor heap has rules of its own.
    if m.has(capability) || !m.has_decoration(variable.id(), Decoration::Binding) {
        return Ok(());
    }
    ensure!(
        chain
            .indexes
            .first()
            .is_none_or(|&index| is_constant_expression(m, index)),
        DESCRIPTOR_INDEX
            .vuid(format_args!("{capability}-{number}"))
            .at(variable),
        "choosing a descriptor of {} at run time needs the {capability} capability",
        m.name(chain.base)
    );
    Ok(())
}

/// The capability for an array of `kind`, and the number of Vulkan's rule.
fn requirement(kind: DescriptorType) -> Option<(Capability, u16)> {
    use {Capability as C, DescriptorType as D};
    Some(match kind {
        D::UniformBuffer => (C::UniformBufferArrayDynamicIndexing, 10127),
        D::Sampler | D::SampledImage | D::CombinedImageSampler => {
            (C::SampledImageArrayDynamicIndexing, 10128)
        }
        D::StorageBuffer => (C::StorageBufferArrayDynamicIndexing, 10129),
        D::StorageImage => (C::StorageImageArrayDynamicIndexing, 10130),
        D::InputAttachment => (C::InputAttachmentArrayDynamicIndexing, 10131),
        D::UniformTexelBuffer => (C::UniformTexelBufferArrayDynamicIndexing, 10132),
        D::StorageTexelBuffer => (C::StorageTexelBufferArrayDynamicIndexing, 10133),
        _ => return None,
    })
}

/// Whether `id` is a constant, or is computed from constants alone in a few steps.
fn is_constant_expression(m: &Module, id: u32) -> bool {
    let mut pending: SmallVec<[u32; 8]> = smallvec![id];
    for _ in 0..MOST_STEPS {
        let Some(inst) = pending.pop().map(|id| m.def(id)) else {
            return true;
        };
        match inst.op {
            op if op.is_constant() || op == Op::ExtInstImport => {}
            Op::Load | Op::Phi | Op::FunctionCall => return false,
            _ if inst.ids().next().is_none() => return false,
            _ => pending.extend(inst.ids()),
        }
    }
    false
}
