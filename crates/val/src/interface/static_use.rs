//! The global variables that each entry point uses, itself or through its calls.

use std::ops::Range;

use crate::memory::Variable;
use crate::mentions::VariableUse;
use crate::prelude::*;

/// A function that reaches no more variables than this lists them all, so that the many entry points that may share
/// a long chain of calls do not each walk it.
const MOST_SUMMARIZED: usize = 64;

/// Variables are positions in [`Module::global_variables`]. Each list that is made has a new stamp, which tells the
/// variables and functions that it has met from those that it has not.
pub(super) struct StaticUse<'a> {
    module: &'a Module<'a>,
    /// A run of variables for each function.
    pool: SmallVec<[u32; 64]>,
    functions: SmallVec<[Usage; 8]>,
    variable_stamps: SmallVec<[u32; 64]>,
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
    pub fn new(m: &'a Module<'a>, uses: &[VariableUse]) -> Self {
        let (pool, functions) = (
            SmallVec::new(),
            smallvec![Usage::default(); m.functions.len()],
        );
        let mut this = Self {
            module: m,
            pool,
            functions,
            variable_stamps: smallvec![0; m.global_variables.len()],
            stamp: 0,
        };
        m.calls
            .bottom_up
            .iter()
            .for_each(|&function| this.summarize(function, uses));
        this
    }

    /// Lists the variables of `function`, after its callees'.
    fn summarize(&mut self, function: u32, uses: &[VariableUse]) {
        let (m, start) = (self.module, self.pool.len());
        self.stamp += 1;
        let body = &m.functions[function as usize];
        let first = uses.partition_point(|mention| (mention.user as usize) < body.inst.index());
        for mention in uses[first..]
            .iter()
            .take_while(|mention| (mention.user as usize) < body.end)
        {
            let mut next = Some(mention.variable);
            while let Some(variable) = next.filter(|&variable| self.is_new(variable)) {
                self.pool.push(variable);
                next = self.initializer(variable);
            }
        }
        let is_short =
            |usage: &Usage| usage.is_complete && usage.variables.len() <= MOST_SUMMARIZED;
        let is_complete = m
            .calls
            .callees(function)
            .all(|callee| is_short(&self.functions[callee as usize]));
        for callee in m.calls.callees(function).filter(|_| is_complete) {
            for position in self.functions[callee as usize].variables.clone() {
                let variable = self.pool[position];
                if self.is_new(variable) {
                    self.pool.push(variable);
                }
            }
        }
        self.functions[function as usize] = Usage {
            variables: start..self.pool.len(),
            is_complete,
            stamp: 0,
        };
    }

    /// The variable whose address `variable` starts with.
    fn initializer(&self, variable: u32) -> Option<u32> {
        let m = self.module;
        let index = m
            .def(Variable::new(m, m.global_variables[variable as usize]).initializer()?)
            .index();
        m.global_variables
            .binary_search_by_key(&index, |inst| inst.index())
            .ok()
            .map(|position| position as u32)
    }

    /// Whether the current list has not met `variable` before.
    #[inline]
    fn is_new(&mut self, variable: u32) -> bool {
        std::mem::replace(&mut self.variable_stamps[variable as usize], self.stamp) != self.stamp
    }

    /// Calls `visit` once for each variable that `entry` uses.
    pub fn visit(&mut self, entry: &EntryPoint, mut visit: impl FnMut(Variable<'a>)) {
        let (m, Some(root)) = (self.module, entry.function) else {
            return;
        };
        self.stamp += 1;
        m.calls.walk(root, |function| {
            let Usage {
                variables,
                is_complete,
                stamp,
            } = self.functions[function].clone();
            if stamp == self.stamp {
                return false;
            }
            self.functions[function].stamp = self.stamp;
            for position in variables {
                let variable = self.pool[position];
                if self.is_new(variable) {
                    visit(Variable::new(m, m.global_variables[variable as usize]));
                }
            }
            !is_complete
        });
    }
}
