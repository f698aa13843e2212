//! Building code at a place in a block.

use smallvec::SmallVec;
use spirvana_grammar::{ExtSet, LoopControl, Op, SelectionControl, StorageClass, Version};

use crate::{Arg, Block, Function, Id, Location, Module, args};

/// Adds instructions one after another, all with one location.
pub struct Builder<'m> {
    /// For the types and constants that the new code needs.
    pub module: &'m mut Module,
    /// What the new instructions get.
    pub location: Location,
    before: Id,
}

impl Module {
    /// Builds before `anchor`, with its location.
    #[inline]
    pub fn before(&mut self, anchor: Id) -> Builder<'_> {
        Builder {
            location: self.location(anchor),
            before: anchor,
            module: self,
        }
    }

    /// Builds right after `anchor`, with its location; after a phi or variable, after the last of
    /// them.
    #[inline]
    pub fn after(&mut self, anchor: Id) -> Builder<'_> {
        let before = if self.leads_block(anchor) {
            self.body_start(self.block(anchor))
        } else {
            self.record(anchor).next
        };
        Builder {
            location: self.location(anchor),
            before,
            module: self,
        }
    }

    /// Builds after the phis and variables of `block`.
    pub fn at_start(&mut self, block: Block) -> Builder<'_> {
        self.before(self.body_start(block))
    }

    /// Builds before the merge instruction and terminator of `block`.
    pub fn before_exit(&mut self, block: Block) -> Builder<'_> {
        self.before(self.exit_start(block))
    }

    /// Builds at the end of a block that has no terminator yet, with the location of its last
    /// instruction.
    pub fn at_end(&mut self, block: Block) -> Builder<'_> {
        Builder {
            location: self.location(self.terminator(block)),
            before: self.label(block),
            module: self,
        }
    }

    /// The first instruction after the phis and variables of `block`, debug or not; its label if
    /// there is none.
    #[doc(hidden)]
    pub fn body_start(&self, block: Block) -> Id {
        let leading = self.insts(block).take_while(|&id| self.leads_block(id));
        let last_leading = leading.last().unwrap_or(self.label(block));
        self.record(last_leading).next
    }

    /// Whether `id` must come before all other instructions of its block.
    #[inline]
    fn leads_block(&self, id: Id) -> bool {
        self.op(id) == Op::Phi || self.op(id).is_variable()
    }

    /// Adds a phi at the start of `block`.
    pub fn add_phi(&mut self, block: Block, ty: Id, incoming: &[(Id, Block)]) -> Id {
        let phi = self.create(Op::Phi, ty, self.phi_operands(incoming));
        self.move_after(phi, self.label(block));
        phi
    }

    /// The operands of a phi that takes each value from its block.
    pub(crate) fn phi_operands(&self, incoming: &[(Id, Block)]) -> SmallVec<[Arg; 8]> {
        let pairs = incoming.iter();
        pairs
            .flat_map(|&(value, from)| args![value, self.label(from)])
            .collect()
    }

    /// Adds a variable that holds a `ty` at the start of `function`.
    pub fn add_local_variable(
        &mut self,
        function: Function,
        ty: Id,
        initializer: Option<Id>,
    ) -> Id {
        let pointer = self.pointer_type(StorageClass::Function, ty);
        let args = args![StorageClass::Function.0]
            .into_iter()
            .chain(initializer.map(Arg::from));
        let variable = self.create(Op::Variable, pointer, args);
        self.move_after(variable, self.label(self.entry(function)));
        variable
    }
}

impl Builder<'_> {
    /// Adds any instruction.
    #[inline]
    pub fn inst(&mut self, op: Op, ty: Id, args: impl IntoIterator<Item = Arg>) -> Id {
        let id = self.module.create(op, ty, args);
        self.module.set_location(id, self.location);
        self.module.move_before(id, self.before);
        id
    }

    /// Adds an instruction whose operands are all ids.
    #[inline]
    pub fn op(&mut self, op: Op, ty: Id, operands: &[Id]) -> Id {
        self.inst(op, ty, id_args(operands))
    }

    /// Adds an extended instruction, importing `set` if need be.
    pub fn extended(&mut self, set: ExtSet, number: u32, ty: Id, operands: &[Id]) -> Id {
        let import = self.module.import(set);
        let args = args![import, number].into_iter().chain(id_args(operands));
        self.inst(Op::ExtInst, ty, args)
    }

    /// Adds a load through a typed pointer.
    pub fn load(&mut self, pointer: Id) -> Id {
        let ty = self.module.pointee(pointer).expect("the pointer is typed");
        self.op(Op::Load, ty, &[pointer])
    }

    /// Adds a store.
    pub fn store(&mut self, pointer: Id, value: Id) -> Id {
        self.op(Op::Store, Id::NONE, &[pointer, value])
    }

    /// Adds an `OpAccessChain`.
    pub fn access_chain(&mut self, base: Id, indices: &[Id]) -> Id {
        let module = &mut *self.module;
        let class = module.storage_class(base).expect("the base is a pointer");
        let mut part = module.pointee(base).expect("the base is typed");
        for &index in indices {
            let indexed = module.indexed_type(part, index);
            part = indexed.expect("the indices fit the base's type");
        }
        let ty = module.pointer_type(class, part);
        let args = args![base].into_iter().chain(id_args(indices));
        self.inst(Op::AccessChain, ty, args)
    }

    /// Adds an `OpCompositeExtract`.
    pub fn extract(&mut self, composite: Id, indices: &[u32]) -> Id {
        let part = self.module.nested_type(self.module.ty(composite), indices);
        let ty = part.expect("the indices fit the composite");
        let args = args![composite].into_iter().chain(literal_args(indices));
        self.inst(Op::CompositeExtract, ty, args)
    }

    /// Adds an `OpCompositeInsert`.
    pub fn insert(&mut self, value: Id, composite: Id, indices: &[u32]) -> Id {
        let objects = args![value, composite];
        let args = objects.into_iter().chain(literal_args(indices));
        self.inst(Op::CompositeInsert, self.module.ty(composite), args)
    }

    /// The scalar `condition` as an `OpSelect` of type `ty` takes it: before version 1.4, once for
    /// each lane.
    pub fn condition_for(&mut self, ty: Id, condition: Id) -> Id {
        let needs_lanes = self.module.version() < Version::V1_4;
        let Some(lanes) = self.module.vector_length(ty).filter(|_| needs_lanes) else {
            return condition;
        };
        let conditions = self.module.with_scalar(ty, self.module.ty(condition));
        let parts = std::iter::repeat_n(Arg::Id(condition), lanes as usize);
        self.inst(Op::CompositeConstruct, conditions, parts)
    }

    /// Adds an `OpBranch`.
    pub fn branch(&mut self, target: Block) -> Id {
        self.op(Op::Branch, Id::NONE, &[self.module.label(target)])
    }

    /// Adds an `OpBranchConditional`.
    pub fn branch_if(&mut self, condition: Id, if_true: Block, if_false: Block) -> Id {
        let if_true = self.module.label(if_true);
        let if_false = self.module.label(if_false);
        let operands = [condition, if_true, if_false];
        self.op(Op::BranchConditional, Id::NONE, &operands)
    }

    /// Adds an `OpSelectionMerge` with no hint.
    pub fn selection_merge(&mut self, merge: Block) -> Id {
        let args = args![self.module.label(merge), SelectionControl::None.0];
        self.inst(Op::SelectionMerge, Id::NONE, args)
    }

    /// Adds an `OpLoopMerge` with no hint.
    pub fn loop_merge(&mut self, merge: Block, continue_target: Block) -> Id {
        let merge = self.module.label(merge);
        let continue_target = self.module.label(continue_target);
        let args = args![merge, continue_target, LoopControl::None.0];
        self.inst(Op::LoopMerge, Id::NONE, args)
    }
}

fn id_args(ids: &[Id]) -> impl Iterator<Item = Arg> {
    ids.iter().copied().map(Arg::Id)
}

fn literal_args(words: &[u32]) -> impl Iterator<Item = Arg> {
    words.iter().copied().map(Arg::Literal)
}
