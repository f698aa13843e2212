//! The global variables that each entry point uses, itself or through its calls.

use std::ops::Range;

use spirvana_core::IdMap;
use spirvana_core::graph::Graph;
use spirvana_grammar::Class;

use crate::memory::Variable;
use crate::prelude::*;

/// A function that reaches no more variables than this lists them all, so that the many entry points that may share
/// a long chain of calls do not each walk it.
const MOST_SUMMARIZED: usize = 64;

pub(super) struct StaticUse<'a> {
    module: &'a Module<'a>,
    /// The ids of variables, in a run for each function.
    pool: Vec<u32>,
    functions: Vec<Usage>,
    /// For a global variable, the last stamp that it was seen with; zero for other ids.
    seen: IdMap<u32>,
    stamp: u32,
}

#[derive(Clone, Default)]
struct Usage {
    variables: Range<usize>,
    /// Whether `variables` covers the function's callees too.
    is_complete: bool,
    stamp: u32,
}

impl<'a> StaticUse<'a> {
    pub fn new(m: &'a Module<'a>) -> Self {
        let count = m.functions.len() as u32;
        let seen = IdMap::new(m.binary.header.bound, m.binary.words().len());
        let mut this =
            Self { module: m, pool: Vec::new(), functions: vec![Usage::default(); count as usize], seen, stamp: 1 };
        m.global_variables.iter().for_each(|variable| *this.seen.get_mut(variable.id()) = 1);
        let roots = m.entry_points.iter().filter_map(|entry| Some((count, entry.function? as u32)));
        let calls = Graph::from_edges(count as usize + 1, m.calls.edges().chain(roots));
        calls
            .postorder(count)
            .into_iter()
            .filter(|&function| function != count)
            .for_each(|function| this.scan(function));
        this
    }

    /// Lists the variables of `function`, after its callees'.
    fn scan(&mut self, function: u32) {
        let (m, start) = (self.module, self.pool.len());
        self.stamp += 1;
        let computes = |op: Op| matches!(op.info().class, Class::Arithmetic | Class::Bit) || op == Op::Label;
        for inst in m.functions[function as usize].instructions().filter(|inst| !computes(inst.op)) {
            for mut id in inst.ids() {
                while self.is_new(id) {
                    self.pool.push(id);
                    id = Variable::new(m, m.def(id)).initializer().unwrap_or(0);
                }
            }
        }
        let callees = m.calls.successors(function);
        let is_short = |usage: &Usage| usage.is_complete && usage.variables.len() <= MOST_SUMMARIZED;
        let is_complete = callees.iter().all(|&callee| is_short(&self.functions[callee as usize]));
        for &callee in callees.iter().filter(|_| is_complete) {
            for position in self.functions[callee as usize].variables.clone() {
                let id = self.pool[position];
                if self.is_new(id) {
                    self.pool.push(id);
                }
            }
        }
        self.functions[function as usize] = Usage { variables: start..self.pool.len(), is_complete, stamp: 0 };
    }

    /// Whether `id` is a global variable that was not yet seen with the current stamp. It is then.
    #[inline]
    fn is_new(&mut self, id: u32) -> bool {
        let is_new = (1..self.stamp).contains(&self.seen.get(id));
        if is_new {
            *self.seen.get_mut(id) = self.stamp;
        }
        is_new
    }

    /// The variables that `entry` uses, each once.
    pub fn of(&mut self, entry: &EntryPoint) -> Vec<Variable<'a>> {
        let (m, mut used) = (self.module, Vec::new());
        self.stamp += 1;
        let mut pending = Vec::from_iter(entry.function.map(|function| function as u32));
        while let Some(function) = pending.pop() {
            let Usage { variables, is_complete, stamp } = self.functions[function as usize].clone();
            if stamp == self.stamp {
                continue;
            }
            self.functions[function as usize].stamp = self.stamp;
            for position in variables {
                let id = self.pool[position];
                if self.is_new(id) {
                    used.push(Variable::new(m, m.def(id)));
                }
            }
            if !is_complete {
                pending.extend(m.calls.successors(function));
            }
        }
        used
    }
}
