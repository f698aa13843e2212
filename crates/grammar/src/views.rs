//! Named operands of every instruction, over plain words.
//!
//! A view reads the words after the opcode, the result type and the result. Its constants are
//! positions in them.
//!
//! ```
//! use spirvana_grammar::views::Store;
//!
//! let store = Store::read(&[7, 9]);
//! assert_eq!((store.pointer, store.value), (7, 9));
//! assert_eq!(Store::VALUE, 1);
//! ```
//!
//! A view ends with the first operand whose length varies, such as a string or a mask with
//! parameters. A word that is missing reads as zero, so a view is safe on any instruction.

#![allow(missing_docs, non_camel_case_types, unused_imports)]

type Id = u32;
type Block = u32;
type FunctionId = u32;
type Ids<'m> = &'m [u32];

/// A type that an operand, or all operands from one on, can be read as.
trait Field<'m> {
    fn read(words: &'m [u32], position: usize) -> Self;
}

/// Marks the types that one word converts to.
pub(crate) trait Word: From<u32> {}

impl Word for u32 {}

impl<T: Word> Field<'_> for T {
    #[inline]
    fn read(words: &[u32], position: usize) -> Self {
        words.get(position).copied().unwrap_or(0).into()
    }
}

impl<T: Word> Field<'_> for Option<T> {
    #[inline]
    fn read(words: &[u32], position: usize) -> Self {
        words.get(position).map(|&word| word.into())
    }
}

impl<'m> Field<'m> for &'m [u32] {
    #[inline]
    fn read(words: &'m [u32], position: usize) -> Self {
        words.get(position..).unwrap_or(&[])
    }
}

macro_rules! word_view {
    ($name:ident $(<$lifetime:lifetime>)? {
        $($field:ident $constant:ident: $ty:ty = $position:literal),*
    }) => {
        #[derive(Clone, Copy)]
        pub struct $name $(<$lifetime>)? {
            $(pub $field: $ty,)*
        }

        impl $(<$lifetime>)? $name $(<$lifetime>)? {
            $(pub const $constant: usize = $position;)*

            #[inline]
            pub fn read(words: &$($lifetime)? [u32]) -> Self {
                Self { $($field: Field::read(words, $position),)* }
            }
        }
    };
}

include!("generated/views.rs");
