//! The global variables that each entry point uses, itself or through its calls.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

/// A function that reaches no more variables than this lists them all, so that the many entry
/// points that may share a long chain of calls do not each walk it.
const MOST_SUMMARIZED: usize = 64;

/// The functions and the global variables of a module, each numbered from zero. Every number that
/// a method gives must be below its count.
pub trait CallGraph {
    /// How many functions there are.
    fn function_count(&self) -> usize;

    /// How many global variables there are.
    fn variable_count(&self) -> usize;

    /// The functions that `function` calls.
    fn callees(&self, function: u32) -> impl Iterator<Item = u32>;

    /// The global variables that the instructions of `function` name. One may come more than once.
    fn variables(&self, function: u32) -> impl Iterator<Item = u32>;

    /// The variables that the definition of `variable` names, as its initializer does.
    fn initializers(&self, variable: u32) -> impl Iterator<Item = u32>;
}

/// Lists the variables that functions use.
pub struct StaticUse<G> {
    graph: G,
    /// A run of variables for each function.
    pool: SmallVec<[u32; 64]>,
    functions: SmallVec<[Usage; 8]>,
    met: Stamps,
}

#[derive(Clone, Default)]
struct Usage {
    /// Its run of [`StaticUse::pool`].
    variables: Range<usize>,
    /// Whether `variables` covers the function's callees too.
    is_complete: bool,
    /// The last list that has met the function.
    stamp: u32,
}

/// Each list that is made has a new stamp, which tells the variables that it has met from those
/// that it has not. So nothing is cleared between lists.
struct Stamps {
    current: u32,
    variables: SmallVec<[u32; 64]>,
}

impl Stamps {
    /// Whether the current list has not met `variable` before.
    #[inline]
    fn is_new(&mut self, variable: u32) -> bool {
        std::mem::replace(&mut self.variables[variable as usize], self.current) != self.current
    }
}

impl<G: CallGraph> StaticUse<G> {
    /// `bottom_up` has every function that will be asked about and all that those call. It is
    /// quickest if each comes after its callees.
    pub fn new(graph: G, bottom_up: impl IntoIterator<Item = u32>) -> Self {
        let mut this = Self {
            pool: SmallVec::new(),
            functions: smallvec![Usage::default(); graph.function_count()],
            met: Stamps {
                current: 0,
                variables: smallvec![0; graph.variable_count()],
            },
            graph,
        };
        for function in bottom_up {
            this.summarize(function);
        }
        this
    }

    fn summarize(&mut self, function: u32) {
        let start = self.pool.len();
        self.met.current += 1;
        // Driven from inside, a walk over the operands of many instructions is two plain loops.
        self.graph.variables(function).for_each(|variable| {
            if self.met.is_new(variable) {
                self.pool.push(variable);
            }
        });
        // The end of the pool is the list of variables whose initializers are still to be read.
        let mut unread = start;
        while let Some(&variable) = self.pool.get(unread) {
            let named = self.graph.initializers(variable);
            self.pool
                .extend(named.filter(|&variable| self.met.is_new(variable)));
            unread += 1;
        }
        let is_complete = self.graph.callees(function).all(|callee| {
            let usage = &self.functions[callee as usize];
            usage.is_complete && usage.variables.len() <= MOST_SUMMARIZED
        });
        if is_complete {
            for callee in self.graph.callees(function) {
                for position in self.functions[callee as usize].variables.clone() {
                    let variable = self.pool[position];
                    if self.met.is_new(variable) {
                        self.pool.push(variable);
                    }
                }
            }
        }
        self.functions[function as usize] = Usage {
            variables: start..self.pool.len(),
            is_complete,
            stamp: 0,
        };
    }

    /// Calls `visit` once for each variable that `root` uses, itself or through its calls.
    pub fn visit(&mut self, root: u32, mut visit: impl FnMut(u32)) {
        self.met.current += 1;
        let mut pending: SmallVec<[u32; 16]> = smallvec![root];
        while let Some(function) = pending.pop() {
            let usage = &mut self.functions[function as usize];
            if std::mem::replace(&mut usage.stamp, self.met.current) == self.met.current {
                continue;
            }
            for &variable in &self.pool[usage.variables.clone()] {
                if self.met.is_new(variable) {
                    visit(variable);
                }
            }
            if !usage.is_complete {
                pending.extend(self.graph.callees(function));
            }
        }
    }
}
