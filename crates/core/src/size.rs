//! How large a module is.

use spirvana_grammar::Op;

use crate::Binary;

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
        let instructions = Binary::parse(words).map_or(0, |binary| {
            binary
                .instructions()
                .skip_while(|inst| inst.op != Op::Function)
                .filter(|inst| !inst.is_debug())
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
