//! The variable that a pointer is derived from.

use spirvana_core::IdMap;

use super::Variable;
use super::chains::{Chain, is_chain};
use crate::prelude::*;

/// For each pointer that is derived from a variable by access chains and copies alone, that
/// variable. It takes a walk over the module, so it is made when a rule first asks.
pub(crate) struct Roots(IdMap<Root>);

#[derive(Clone, Copy, Default)]
struct Root {
    variable: u32,
    /// Whether no access chain is on the way.
    is_copy: bool,
}

impl Roots {
    fn new(m: &Module) -> Self {
        let mut roots = IdMap::<Root>::new(m.binary.header.bound, m.binary.words().len());
        for inst in m.instructions() {
            let part_of = |base| Root {
                is_copy: false,
                ..roots.get(base)
            };
            let root = match inst.op {
                Op::CopyObject => roots.get(views::CopyObject::read(inst.args()).value),
                Op::RawAccessChainNV => part_of(views::RawAccessChainNV::read(inst.args()).base),
                op if is_chain(op) => part_of(Chain::new(m, inst).base),
                op if op.is_variable() => Root {
                    variable: inst.id(),
                    is_copy: true,
                },
                _ => continue,
            };
            *roots.get_mut(inst.id()) = root;
        }
        Self(roots)
    }
}

fn root(m: &Module, pointer: u32) -> Root {
    m.roots.get_or_init(|| Roots::new(m)).0.get(pointer)
}

/// The variable that `pointer` is derived from by access chains and copies alone.
pub(crate) fn root_variable<'a>(m: &'a Module, pointer: u32) -> Option<Variable<'a>> {
    // A pointer is most often the variable itself, which needs no walk.
    Variable::named(m, pointer).or_else(|| Variable::named(m, root(m, pointer).variable))
}

/// The variable that `pointer` is, or is a copy of.
pub(super) fn whole_variable<'a>(m: &'a Module, pointer: u32) -> Option<Variable<'a>> {
    let root = root(m, pointer);
    Variable::named(m, root.variable).filter(|_| root.is_copy)
}
