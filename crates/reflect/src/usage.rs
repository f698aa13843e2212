//! Which variables each entry point uses, and whether code reads or writes each resource.

mod flow;

use spirvana_core::Result;
use spirvana_core::graph::Graph;
use spirvana_interface::{CallGraph, StaticUse};

use self::flow::Flow;
pub use self::flow::{Access, HeapUse};
use crate::Stages;
use crate::entry_points::Chosen;
use crate::module::Module;

/// What the chosen entry points do with the global variables. Those go by their numbers.
pub struct Usage {
    /// The variables that each entry point uses statically.
    pub variables: Graph,
    /// The entry points that use each variable statically.
    pub entry_points: Graph,
    /// The stages of those, for each variable.
    pub stages: Vec<Stages>,
    /// For each variable that is a resource.
    pub access: Vec<Access>,
    pub heap_uses: Vec<HeapUse>,
}

impl Usage {
    pub fn new(module: &Module, chosen: &[Chosen]) -> Result<Self> {
        let variable_count = module.variables.len();
        let function_of = |entry_point: &Chosen| module.function_number(entry_point.function);
        let reached = module.callees_first(chosen.iter().map(|it| it.function));

        let mut flow = Flow::new(module);
        let mut named = Vec::with_capacity(module.binary.len() / 4);
        for &function in &reached {
            flow.read_function(function, |variable| named.push((function, variable)));
        }
        let uses = Uses {
            module,
            named: Graph::from_edges(module.functions.len(), named.iter().copied()),
            initializers: flow.read_initializers(),
        };

        let mut static_use = StaticUse::new(uses, reached);
        let mut stages = vec![Stages::default(); variable_count];
        let mut pairs = Vec::with_capacity(variable_count);
        for (number, entry_point) in (0..).zip(chosen) {
            let count_before = pairs.len();
            if let Some(function) = function_of(entry_point) {
                static_use.visit(function, |variable| {
                    stages[variable as usize] |= entry_point.stage.into();
                    pairs.push((number, variable));
                });
            }
            module.spend(pairs.len() - count_before)?;
        }
        let reversed = pairs.iter().map(|&(user, variable)| (variable, user));
        let (access, heap_uses) = flow.finish();
        Ok(Self {
            variables: Graph::from_edges(chosen.len(), pairs.iter().copied()),
            entry_points: Graph::from_edges(variable_count, reversed),
            stages,
            access,
            heap_uses,
        })
    }
}

struct Uses<'m> {
    module: &'m Module<'m>,
    /// From functions to the variables that they name.
    named: Graph,
    /// From variables to the variables that they are initialized with.
    initializers: Graph,
}

impl CallGraph for Uses<'_> {
    fn function_count(&self) -> usize {
        self.named.len()
    }

    fn variable_count(&self) -> usize {
        self.initializers.len()
    }

    fn callees(&self, function: u32) -> impl Iterator<Item = u32> {
        self.module.callees(function)
    }

    fn variables(&self, function: u32) -> impl Iterator<Item = u32> {
        self.named.successors(function).iter().copied()
    }

    fn initializers(&self, variable: u32) -> impl Iterator<Item = u32> {
        self.initializers.successors(variable).iter().copied()
    }
}
