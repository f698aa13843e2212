//! One entry point of a program.

use spirvana_grammar::ExecutionModel;
use spirvana_ir::prelude::*;

use super::code::{Code, Needs};
use super::tables::Tables;
use super::variables::Variables;
use crate::data::bytes::Arena;

pub(crate) struct Stage<'p> {
    pub module: &'p Module,
    pub tables: &'p Tables<'p>,
    pub code: &'p Code,
    /// The constant and global variables of a kernel's module, as they start.
    pub statics: &'p Arena,
    pub entry_point: Id,
    pub model: ExecutionModel,
    pub main: Function,
    pub variables: Variables,
    /// `None` where the host chooses it, as it does for most kernels.
    pub workgroup_size: Option<[u32; 3]>,
    /// Whether each square of two by two in a workgroup is a quad, and not each run of four.
    pub has_square_quads: bool,
    pub needs: Needs,
    /// The size of the functions that it can reach.
    pub block_count: usize,
    pub step_count: usize,
}

impl Stage<'_> {
    /// Whether its invocations come in workgroups, which a dispatch launches.
    pub fn is_dispatched(&self) -> bool {
        matches!(
            self.model,
            ExecutionModel::GLCompute
                | ExecutionModel::Kernel
                | ExecutionModel::TaskEXT
                | ExecutionModel::MeshEXT
                | ExecutionModel::TaskNV
                | ExecutionModel::MeshNV
        )
    }

    /// Whether each of its invocations has a vertex, primitive or ray of its own.
    pub fn has_own_inputs(&self) -> bool {
        !self.is_dispatched() && self.model != ExecutionModel::TessellationControl
    }

    pub fn is_fragment(&self) -> bool {
        self.model == ExecutionModel::Fragment
    }
}
