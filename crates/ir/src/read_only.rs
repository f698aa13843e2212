//! Memory that nothing changes while an invocation runs.

use spirvana_grammar::{BuiltIn, Capability, Decoration, StorageClass};

use crate::{Id, Module, Type};

impl Module {
    /// Whether two loads through the same pointer into `root`, a result of [`Self::pointer_root`], always agree.
    /// A volatile load is observable all the same: see [`Self::effects`].
    pub fn is_read_only(&self, root: Id) -> bool {
        let is_variable = self.op(root).is_variable();
        let block = self.without_arrays(self.pointee(root).unwrap_or_default());
        match self.storage_class(root) {
            Some(StorageClass::UniformConstant | StorageClass::PushConstant | StorageClass::ShaderRecordBufferKHR) => {
                true
            }
            Some(StorageClass::Input) => is_variable && !self.is_changing_input(root),
            Some(StorageClass::Uniform) if self.has_decoration(block, Decoration::Block) => true,
            Some(StorageClass::Uniform | StorageClass::StorageBuffer) => {
                is_variable && self.is_unwritten_buffer(root, block)
            }
            _ => false,
        }
    }

    /// Demoting changes one built-in, and a ray tracing invocation may be moved to another subgroup.
    fn is_changing_input(&self, variable: Id) -> bool {
        use BuiltIn as B;
        match self.decoration_value(variable, Decoration::BuiltIn).map(BuiltIn) {
            Some(B::HelperInvocation | B::RayTmaxKHR) => true,
            Some(
                B::SMIDNV
                | B::WarpIDNV
                | B::SubgroupSize
                | B::SubgroupLocalInvocationId
                | B::SubgroupEqMask
                | B::SubgroupGeMask
                | B::SubgroupGtMask
                | B::SubgroupLeMask
                | B::SubgroupLtMask,
            ) => self.capabilities().contains_any(&[Capability::RayTracingKHR, Capability::RayTracingNV]),
            _ => false,
        }
    }

    /// `NonWritable` speaks only of this variable: another view or another invocation may write what is marked so.
    fn is_unwritten_buffer(&self, variable: Id, block: Id) -> bool {
        let mut decorations = self.decorations(variable).chain(self.decorations(block));
        if decorations.any(|found| matches!(found.kind, Decoration::Aliased | Decoration::Coherent)) {
            return false;
        }
        let mut members: Vec<u32> = self
            .decorations(block)
            .filter(|found| found.kind == Decoration::NonWritable)
            .filter_map(|found| found.member)
            .collect();
        members.sort_unstable();
        members.dedup();
        self.has_decoration(variable, Decoration::NonWritable)
            || matches!(self.type_info(block), Type::Struct { members: all } if all.len() == members.len())
    }
}
