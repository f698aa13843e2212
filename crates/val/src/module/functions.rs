//! Functions, their blocks, and which of them call which.

use std::ops::Range;

use spirvana_core::Instruction;
use spirvana_core::graph::{Graph, NONE};
use spirvana_grammar::{Op, views};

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
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'a>> + use<'a> {
        self.inst
            .binary()
            .instructions_in(self.inst.index() + 1..self.end)
    }
}

/// The OpFunctionParameter instructions after an OpFunction.
pub(crate) fn parameters(function: Instruction) -> impl Iterator<Item = Instruction> + Clone {
    let head = function
        .following()
        .take_while(|inst| !matches!(inst.op, Op::Label | Op::FunctionEnd));
    head.filter(|inst| inst.op == Op::FunctionParameter)
}

pub(crate) struct Block {
    /// The position of its function in [`Module::functions`].
    pub function: u32,
    /// The index of its OpLabel.
    pub label: usize,
    /// The index of its last instruction.
    pub terminator: usize,
}

/// The call graph. Its nodes are positions in [`Module::functions`].
#[derive(Default)]
pub(crate) struct Calls {
    /// Each caller and callee once, by caller.
    pub edges: Vec<(u32, u32)>,
    /// The functions that entry points reach, each after those that it calls unless they call it
    /// back.
    pub bottom_up: Vec<u32>,
}

impl Calls {
    pub fn callees(&self, function: u32) -> impl Iterator<Item = u32> + Clone {
        let first = self.edges.partition_point(|&(caller, _)| caller < function);
        let edges = self.edges[first..].iter();
        edges
            .take_while(move |&&(caller, _)| caller == function)
            .map(|&(_, callee)| callee)
    }

    /// Walks from the function at `root`. `enter` says whether a function is new to the walk.
    pub fn walk(&self, root: usize, mut enter: impl FnMut(usize) -> bool) {
        let mut pending = smallvec::SmallVec::<[u32; 16]>::from_slice(&[root as u32]);
        while let Some(function) = pending.pop() {
            if enter(function as usize) {
                pending.extend(self.callees(function));
            }
        }
    }
}

impl<'a> Module<'a> {
    /// Adds the next block of the function that is being read.
    pub fn add_block(&mut self, label: usize, terminator: usize) {
        self.blocks.push(Block {
            function: self.functions.len() as u32,
            label,
            terminator,
        });
    }

    /// Adds a call from the function that is being read. Until [`Self::link`], the callee is an id.
    pub fn add_call(&mut self, callee: u32) {
        self.calls.edges.push((self.functions.len() as u32, callee));
    }

    /// Adds the function that was read, from `inst` to the index `end`.
    pub fn add_function(&mut self, inst: Instruction<'a>, end: usize) {
        let blocks = self.functions.last().map_or(0, |last| last.blocks.end)..self.blocks.len();
        self.functions.push(Function {
            inst,
            end,
            blocks,
            models: Models::NONE,
            entry_models: Models::NONE,
        });
    }

    /// Ties calls and entry points to their functions, once all are added.
    pub fn link(&mut self) {
        let mut edges = std::mem::take(&mut self.calls.edges);
        // A call of what is no function is left out here, and reported later.
        edges.retain_mut(|(_, callee)| match self.function_named(*callee) {
            Some(position) => {
                *callee = position as u32;
                true
            }
            None => false,
        });
        edges.sort_unstable();
        edges.dedup();
        self.calls.edges = edges;
        self.link_entry_points();

        // One more node leads to all entry points. It comes last in a postorder from it.
        let root = self.functions.len() as u32;
        let mut graph = Graph::with_capacity(root as usize + 1);
        for function in 0..root {
            graph.push_node(self.calls.callees(function));
        }
        let entry_functions = self.entry_points.iter().filter_map(|entry| entry.function);
        graph.push_node(entry_functions.map(|function| function as u32));
        self.calls.bottom_up = graph.postorder(root);
        self.calls.bottom_up.pop();
    }

    /// The position in [`Self::functions`] of the function whose id is `id`.
    pub fn function_named(&self, id: u32) -> Option<usize> {
        let index = self.binary.definition_index(id)?;
        self.functions
            .binary_search_by_key(&index, |function| function.inst.index())
            .ok()
    }

    /// The types of the parameters in the type of an OpFunction.
    pub fn parameter_types(&self, function: Instruction) -> &'a [u32] {
        let signature = self.def(views::Function::read(function.args()).signature);
        views::TypeFunction::read(signature.args()).parameter_types
    }

    /// The position in [`Self::blocks`] of the block that holds `inst`.
    #[inline]
    pub fn block_of(&self, inst: Instruction) -> Option<usize> {
        let block = self.places[inst.index()].block;
        (block != NONE).then_some(block as usize)
    }

    /// The position in [`Self::functions`] of the function that holds `inst`, in a block or as a
    /// parameter.
    #[inline]
    pub fn function_of(&self, inst: Instruction) -> Option<usize> {
        match self.block_of(inst) {
            Some(block) => Some(self.blocks[block].function as usize),
            None => {
                let next = self
                    .functions
                    .partition_point(|function| function.inst.index() < inst.index());
                next.checked_sub(1)
                    .filter(|&last| inst.index() <= self.functions[last].end)
            }
        }
    }
}
