use std::collections::BTreeSet;

use spirvana_interface::{CallGraph, StaticUse};

const FUNCTIONS: u32 = 20;
const VARIABLES: u32 = 200;

struct Graph {
    callees: Vec<Vec<u32>>,
    variables: Vec<Vec<u32>>,
}

impl CallGraph for &Graph {
    fn function_count(&self) -> usize {
        FUNCTIONS as usize
    }

    fn variable_count(&self) -> usize {
        VARIABLES as usize
    }

    fn callees(&self, function: u32) -> impl Iterator<Item = u32> {
        self.callees[function as usize].iter().copied()
    }

    fn variables(&self, function: u32) -> impl Iterator<Item = u32> {
        self.variables[function as usize].iter().copied()
    }

    fn initializers(&self, variable: u32) -> impl Iterator<Item = u32> {
        variable
            .is_multiple_of(10)
            .then_some(variable + 1)
            .into_iter()
    }
}

/// The same answer from a plain search.
fn search(graph: &Graph, root: u32) -> Vec<u32> {
    let mut functions = BTreeSet::new();
    let mut variables = BTreeSet::new();
    let mut pending = vec![root];
    while let Some(function) = pending.pop() {
        if functions.insert(function) {
            pending.extend(graph.callees(function));
            for variable in graph.variables(function) {
                variables.insert(variable);
                variables.extend(graph.initializers(variable));
            }
        }
    }
    variables.into_iter().collect()
}

#[test]
fn summaries_agree_with_a_plain_search() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut some = |most: u32, below: u32| -> Vec<u32> {
            let count = random.u32(..=most.min(below));
            (0..count).map(|_| random.u32(..below)).collect()
        };
        // Every other graph may have cycles.
        let callee_limit = |caller| if seed % 2 == 0 { caller } else { FUNCTIONS };
        let graph = Graph {
            callees: (0..FUNCTIONS)
                .map(|caller| some(3, callee_limit(caller)))
                .collect(),
            variables: (0..FUNCTIONS).map(|_| some(30, VARIABLES)).collect(),
        };
        let mut static_use = StaticUse::new(&graph, 0..FUNCTIONS);
        for root in 0..FUNCTIONS {
            let mut found = Vec::new();
            static_use.visit(root, |variable| found.push(variable));
            found.sort_unstable();
            assert_eq!(found, search(&graph, root), "seed {seed}");
        }
    }
}
