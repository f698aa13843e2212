//! The Workgroup memory that a shader takes, as Vulkan counts it against a device's limit.

use spirvana_grammar::{Decoration, StorageClass};

use crate::{Declarations, LayoutRules, Layouts, MatrixLayout, PackedSizes};

/// Adds up Workgroup variables. Each type is measured once.
pub struct WorkgroupMemory {
    blocks: Layouts,
    others: PackedSizes,
}

impl Default for WorkgroupMemory {
    fn default() -> Self {
        Self {
            blocks: Layouts::new(LayoutRules::Std430),
            others: PackedSizes::new(LayoutRules::Std430),
        }
    }
}

impl WorkgroupMemory {
    /// The bytes that the Workgroup variables among `variables` take.
    ///
    /// Blocks have their own offsets and all lie in the same memory. Other variables follow one
    /// another in the order given, under the rules of std430.
    pub fn size(
        &mut self,
        module: &impl Declarations,
        variables: impl IntoIterator<Item = u32>,
    ) -> u64 {
        let mut largest_block = 0u64;
        let mut end = 0u64;
        for variable in variables {
            let Some((StorageClass::Workgroup, ty)) = module.variable(variable) else {
                continue;
            };
            if module.decoration(ty, Decoration::Block).is_some() {
                let extent = self.blocks.extent(module, ty, MatrixLayout::default());
                largest_block = largest_block.max(extent.size);
            } else {
                let alignment = self.others.alignment(module, ty);
                let start = end.checked_next_multiple_of(alignment).unwrap_or(end);
                end = start.saturating_add(self.others.size(module, ty));
            }
        }
        largest_block.saturating_add(end)
    }
}
