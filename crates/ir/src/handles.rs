//! Handles into a module, and side tables keyed by them.

use std::ops::{Index, IndexMut};

use crate::Module;

/// An instruction, and the value, type or label that it defines. A handle is never reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub(crate) u32);

impl Id {
    /// No instruction. It reads as an `OpNop` without operands, so queries can be chained without
    /// checks.
    pub const NONE: Self = Self(0);

    /// Its position in tables that have a row for each instruction.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Itself, unless it is [`Id::NONE`].
    #[inline]
    pub fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

/// A function, defined or only declared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Function(pub(crate) u32);

impl Function {
    /// The function whose blocks are the sections of the module.
    pub(crate) const GLOBALS: Self = Self(0);

    /// Its position in tables that have a row for each function.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A basic block. It stays in the function that it was made in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block {
    pub(crate) function: Function,
    pub(crate) index: u32,
}

impl Block {
    /// Where an instruction is that has not been placed.
    pub(crate) const NOWHERE: Self = Self::head(Function::GLOBALS);

    /// What holds the `OpFunction` and the parameters, and closes the function's list of blocks.
    #[inline]
    pub(crate) const fn head(function: Function) -> Self {
        Self { function, index: 0 }
    }

    /// Whether it is the [`Self::head`] of its function.
    #[inline]
    pub(crate) fn is_head(self) -> bool {
        self.index == 0
    }

    /// The function that it is in.
    #[inline]
    pub fn function(self) -> Function {
        self.function
    }

    /// Its position in tables that have a row for each block of its function.
    #[inline]
    pub fn index(self) -> usize {
        self.index as usize
    }
}

/// One word of operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arg {
    /// A reference to another instruction.
    Id(Id),
    /// A number, an enumerant, or part of a string.
    Literal(u32),
}

impl From<Id> for Arg {
    #[inline]
    fn from(id: Id) -> Self {
        Self::Id(id)
    }
}

impl From<u32> for Arg {
    #[inline]
    fn from(word: u32) -> Self {
        Self::Literal(word)
    }
}

/// An array of [`Arg`]s from a mix of [`Id`]s and `u32` literals.
#[macro_export]
macro_rules! args {
    () => { [$crate::Arg::Literal(0); 0] };
    ($($arg:expr),+ $(,)?) => { [$($crate::Arg::from($arg)),+] };
}

/// A run of operands that are all ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ids<'m>(pub(crate) &'m [u32]);

impl<'m> Ids<'m> {
    /// How many there are.
    #[inline]
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The one at `position`.
    #[inline]
    pub fn get(self, position: usize) -> Option<Id> {
        self.0.get(position).map(|&word| Id(word))
    }

    /// All but the first `count`.
    #[inline]
    pub fn after(self, count: usize) -> Self {
        Self(&self.0[count.min(self.len())..])
    }

    /// Each in order.
    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + Clone + use<'m> {
        self.0.iter().map(|&word| Id(word))
    }

    /// A copy that does not borrow the module.
    #[inline]
    pub fn to_vec(self) -> smallvec::SmallVec<[Id; 8]> {
        self.iter().collect()
    }
}

/// Declares a table with a row for each key of one kind.
macro_rules! side_table {
    ($(#[$doc:meta])* $name:ident[$key:ty]) => {
        $(#[$doc])*
        ///
        /// A key that was never set reads as the default, and keys made after the table work too.
        #[derive(Clone, Debug, Default)]
        pub struct $name<T> {
            rows: Vec<T>,
            default: T,
        }

        impl<T: Clone + Default> $name<T> {
            fn with_rows(count: usize) -> Self {
                Self {
                    rows: vec![T::default(); count],
                    default: T::default(),
                }
            }

            /// Makes room for `index`, and for half as many again so that growth is amortised.
            #[cold]
            fn grow(&mut self, index: usize) {
                self.rows.resize(index + index / 2 + 8, T::default());
            }
        }

        impl<T> Index<$key> for $name<T> {
            type Output = T;

            #[inline]
            fn index(&self, key: $key) -> &T {
                self.rows.get(key.index()).unwrap_or(&self.default)
            }
        }

        impl<T: Clone + Default> IndexMut<$key> for $name<T> {
            #[inline]
            fn index_mut(&mut self, key: $key) -> &mut T {
                if key.index() >= self.rows.len() {
                    self.grow(key.index());
                }
                &mut self.rows[key.index()]
            }
        }
    };
}

side_table! {
    /// A value for each instruction. It is as large as the module: make one for each run of a pass,
    /// not for each function.
    IdMap[Id]
}
side_table! {
    /// A value for each function.
    FunctionMap[Function]
}
side_table! {
    /// A value for each block of one function.
    BlockMap[Block]
}

impl<T: Clone + Default> IdMap<T> {
    /// A table with room for all of `module`.
    pub fn new(module: &Module) -> Self {
        Self::with_rows(module.records.len())
    }
}

impl<T: Clone + Default> FunctionMap<T> {
    /// A table with room for all of `module`.
    pub fn new(module: &Module) -> Self {
        Self::with_rows(module.functions.len())
    }
}

impl<T: Clone + Default> BlockMap<T> {
    /// A table with room for all of `function`.
    pub fn new(module: &Module, function: Function) -> Self {
        Self::with_rows(module.function_data(function).blocks.len())
    }
}

/// A set of instructions. It is as large as the module: make one per pass, not per function.
#[derive(Clone, Debug, Default)]
pub struct IdSet(IdMap<bool>);

impl IdSet {
    /// An empty set with room for all of `module`.
    pub fn new(module: &Module) -> Self {
        Self(IdMap::new(module))
    }

    /// Adds `id`, and says whether it was new.
    #[inline]
    pub fn insert(&mut self, id: Id) -> bool {
        !std::mem::replace(&mut self.0[id], true)
    }

    /// Takes out `id`, and says whether it was there.
    #[inline]
    pub fn remove(&mut self, id: Id) -> bool {
        std::mem::take(&mut self.0[id])
    }

    /// Whether `id` is in the set.
    #[inline]
    pub fn contains(&self, id: Id) -> bool {
        self.0[id]
    }
}
