//! Functions, their blocks, and which of them call which.

use std::ops::Range;

use spirvana_core::Instruction;
use spirvana_core::graph::{Graph, NONE};
use spirvana_grammar::Op;

use super::{Models, Module};

pub(crate) struct Function<'a> {
    /// Its OpFunction.
    pub inst: Instruction<'a>,
    /// The index of its OpFunctionEnd.
    pub end: usize,
    /// Its part of [`Module::blocks`]; empty for a declaration.
    pub blocks: Range<usize>,
    /// The models of the entry points that reach it.
    pub models: Models,
    /// The models of the entry points that it is the function of.
    pub entry_models: Models,
}

impl<'a> Function<'a> {
    /// Everything between its OpFunction and its OpFunctionEnd.
    pub fn instructions(&self) -> impl DoubleEndedIterator<Item = Instruction<'a>> + Clone + use<'a> {
        let binary = self.inst.binary();
        (self.inst.index() + 1..self.end).map(|index| binary.instruction(index))
    }
}

pub(crate) struct Block {
    /// The position of its function in [`Module::functions`].
    pub function: u32,
    /// The index of its OpLabel.
    pub label: usize,
    /// The index of its last instruction.
    pub terminator: usize,
}

impl<'a> Module<'a> {
    /// Notes where the next instruction stands, and adds any call that it makes, as the caller's position and the
    /// callee's id.
    #[inline]
    pub(super) fn place(&mut self, inst: Instruction<'a>, calls: &mut Vec<(u32, u32)>) {
        let (index, blocks) = (inst.index(), self.blocks.len());
        let open = self.blocks.last_mut().filter(|block| block.terminator == usize::MAX);
        let mut place = if open.is_some() { blocks as u32 - 1 } else { NONE };
        match (inst.op, self.functions.last_mut(), open) {
            (Op::Function, ..) => {
                self.functions.push(Function {
                    inst,
                    end: index,
                    blocks: blocks..blocks,
                    models: Models::NONE,
                    entry_models: Models::NONE,
                });
            }
            (Op::FunctionEnd, Some(function), _) => function.end = index,
            (Op::Label, Some(function), _) => {
                (place, function.blocks.end) = (blocks as u32, blocks + 1);
                let function = self.functions.len() as u32 - 1;
                self.blocks.push(Block { function, label: index, terminator: usize::MAX });
            }
            (Op::FunctionCall, _, Some(block)) => calls.push((block.function, inst.arg(0))),
            (op, _, Some(block)) if op.is_terminator() => block.terminator = index,
            _ => {}
        }
        self.places.push(place);
    }

    pub(super) fn link_functions(&mut self, calls: &[(u32, u32)]) {
        let edges = calls.iter().filter_map(|&(caller, callee)| Some((caller, self.function_named(callee)? as u32)));
        let mut edges: Vec<_> = edges.collect();
        edges.sort_unstable();
        edges.dedup();
        self.calls = Graph::from_edges(self.functions.len(), edges.iter().copied());
    }

    /// The position in [`Self::functions`] of the function whose id is `id`.
    pub fn function_named(&self, id: u32) -> Option<usize> {
        let index = self.binary.definition_index(id)?;
        self.functions.binary_search_by_key(&index, |function| function.inst.index()).ok()
    }

    /// The position in [`Self::blocks`] of the block that holds `inst`.
    #[inline]
    pub fn block_of(&self, inst: Instruction) -> Option<usize> {
        Some(self.places[inst.index()]).filter(|&place| place != NONE).map(|place| place as usize)
    }

    /// The position in [`Self::functions`] of the function that holds `inst`, in a block or as a parameter.
    #[inline]
    pub fn function_of(&self, inst: Instruction) -> Option<usize> {
        match self.block_of(inst) {
            Some(block) => Some(self.blocks[block].function as usize),
            None => {
                let next = self.functions.partition_point(|function| function.inst.index() < inst.index());
                next.checked_sub(1).filter(|&last| inst.index() <= self.functions[last].end)
            }
        }
    }

    /// Walks the call graph from the function at `root`. `enter` says whether a function is new to the walk.
    pub fn walk_calls(&self, root: usize, mut enter: impl FnMut(usize) -> bool) {
        let mut pending = smallvec::SmallVec::<[u32; 16]>::from_slice(&[root as u32]);
        while let Some(function) = pending.pop() {
            if enter(function as usize) {
                pending.extend_from_slice(self.calls.successors(function));
            }
        }
    }
}
