//! Lets `spirvana_interface` read a module. It takes and gives handles as plain words.

use rustc_hash::FxHashSet;
use spirvana_grammar::Op;
use spirvana_interface::{Declarations, Decorated, StaticUse};

use crate::analysis::CallGraph;
use crate::{Function, FunctionMap, Id, Module, Section};

impl Id {
    /// The word that stands for it in operands, and in the questions of `spirvana_interface`.
    #[inline]
    pub fn word(self) -> u32 {
        self.0
    }
}

impl Module {
    /// The handle that `word` stands for, or [`Id::NONE`] if there is none.
    #[doc(hidden)]
    #[inline]
    pub fn handle(&self, word: u32) -> Id {
        if (word as usize) < self.handle_count() {
            Id(word)
        } else {
            Id::NONE
        }
    }

    /// Each `OpEntryPoint`, with the global variables that its call tree refers to.
    #[doc(hidden)]
    pub fn static_use(&self) -> Vec<(Id, Vec<Id>)> {
        let globals = self.section(Section::Globals);
        let variables: Vec<Id> = globals.filter(|&id| self.op(id).is_variable()).collect();
        let references = References::new(self, &variables);
        let bottom_up = references.calls.reachable();
        let mut static_use = StaticUse::new(references, bottom_up.iter().map(|found| found.0));
        let mut all = Vec::new();
        for (id, entry_point) in self.entry_points() {
            let mut used = Vec::new();
            static_use.visit(entry_point.function.0, |position| {
                used.push(variables[position as usize]);
            });
            all.push((id, used));
        }
        all
    }
}

impl Declarations for Module {
    #[inline]
    fn op(&self, id: u32) -> Op {
        Module::op(self, self.handle(id))
    }

    #[inline]
    fn operands(&self, id: u32) -> &[u32] {
        self.words(self.handle(id))
    }

    #[inline]
    fn result_type(&self, id: u32) -> u32 {
        self.ty(self.handle(id)).word()
    }

    #[inline]
    fn constant(&self, id: u32) -> Option<u64> {
        self.constant_bits(self.handle(id))
    }

    #[inline]
    fn decorations(&self, id: u32) -> impl Iterator<Item = Decorated> {
        Module::decorations(self, self.handle(id)).map(|found| Decorated {
            kind: found.kind,
            member: found.member,
            value: found.parameters.first().copied().unwrap_or(0),
        })
    }
}

/// What each function refers to. Variables are positions in a list of the global ones.
struct References {
    calls: CallGraph,
    variables: FunctionMap<Vec<u32>>,
    function_count: usize,
    variable_count: usize,
}

impl References {
    fn new(module: &Module, globals: &[Id]) -> Self {
        let mut variables = FunctionMap::<Vec<u32>>::new(module);
        for (position, &variable) in (0..).zip(globals) {
            // A function also refers to a variable through a global that is made from its address.
            let mut pending = vec![variable];
            let mut seen = FxHashSet::default();
            while let Some(global) = pending.pop() {
                for user in module.users(global) {
                    if let Some(function) = module.function_of(user) {
                        variables[function].push(position);
                    } else if !module.op(user).is_ext_inst() && seen.insert(user) {
                        pending.push(user);
                    }
                }
            }
        }
        Self {
            calls: CallGraph::new(module),
            variables,
            function_count: module.functions.len(),
            variable_count: globals.len(),
        }
    }
}

impl spirvana_interface::CallGraph for References {
    fn function_count(&self) -> usize {
        self.function_count
    }

    fn variable_count(&self) -> usize {
        self.variable_count
    }

    fn callees(&self, function: u32) -> impl Iterator<Item = u32> {
        let callees = self.calls.callees(Function(function));
        callees.map(|callee| callee.0)
    }

    fn variables(&self, function: u32) -> impl Iterator<Item = u32> {
        self.variables[Function(function)].iter().copied()
    }

    /// [`Self::variables`] covers initializers already.
    fn initializers(&self, _: u32) -> impl Iterator<Item = u32> {
        std::iter::empty()
    }
}
