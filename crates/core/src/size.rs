//! How large a module is.

use spirvana_grammar::{ExtSet, Op};

use crate::{Binary, Instruction};

/// The size of one module, or of several together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Size {
    /// Of the whole binary.
    pub bytes: usize,
    /// In functions, debug information aside.
    pub instructions: usize,
}

impl Size {
    /// The size of `words`. If they are no module, they hold no instructions.
    pub fn of(words: &[u32]) -> Self {
        let is_debug = |inst: &Instruction| {
            matches!(inst.op, Op::Line | Op::NoLine)
                || inst.set().is_some_and(ExtSet::is_debug_info)
        };
        let instructions = Binary::parse(words).map_or(0, |binary| {
            binary
                .instructions()
                .skip_while(|inst| inst.op != Op::Function)
                .filter(|inst| !is_debug(inst))
                .count()
        });
        Self {
            bytes: size_of_val(words),
            instructions,
        }
    }
}

impl std::ops::Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            bytes: self.bytes + other.bytes,
            instructions: self.instructions + other.instructions,
        }
    }
}
