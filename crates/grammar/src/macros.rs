//! The shapes of the generated types.

/// A closed list whose discriminants are positions in a table.
macro_rules! dense_enum {
    ($doc:literal $name:ident: $representation:ident { $($variant:ident,)* }) => {
        #[doc = $doc]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr($representation)]
        pub enum $name { $($variant,)* }

        impl $name {
            /// Every value, by discriminant.
            pub const ALL: &[Self] = &[$(Self::$variant,)*];
        }
    };
}

/// A word with named values. It can hold any word, so a module's operands convert for free.
macro_rules! named_word {
    ($doc:expr, $name:ident { $($constant:ident = $value:literal,)* }) => {
        #[doc = $doc]
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            $(pub const $constant: Self = Self($value);)*
        }

        impl crate::views::Word for $name {}

        impl From<u32> for $name {
            #[inline]
            fn from(word: u32) -> Self {
                Self(word)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }
    };
}

/// An operand that is one of several values.
macro_rules! value_enum {
    ($name:ident $constants:tt) => {
        named_word! { concat!("An operand of kind `", stringify!($name), "`."), $name $constants }

        impl $name {
            pub const KIND: OperandKind = OperandKind::$name;

            /// The grammar's row for this value, if it has one.
            #[inline]
            pub fn info(self) -> Option<&'static crate::Enumerant> {
                Self::KIND.enumerant(self.0)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                Self::KIND.write_value(self.0, f)
            }
        }
    };
}

/// An operand that is a set of bits. It keeps bits that the grammar does not know.
macro_rules! bit_enum {
    ($name:ident $constants:tt) => {
        value_enum! { $name $constants }

        impl $name {
            /// Whether all of `bits` are set.
            #[inline]
            pub const fn contains(self, bits: Self) -> bool {
                self.0 & bits.0 == bits.0
            }

            /// Whether any of `bits` is set.
            #[inline]
            pub const fn intersects(self, bits: Self) -> bool {
                self.0 & bits.0 != 0
            }

            #[inline]
            pub const fn with(self, bits: Self) -> Self {
                Self(self.0 | bits.0)
            }

            #[inline]
            pub const fn without(self, bits: Self) -> Self {
                Self(self.0 & !bits.0)
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            #[inline]
            fn bitor(self, bits: Self) -> Self {
                self.with(bits)
            }
        }
    };
}

/// The number of an instruction in an extended set.
macro_rules! extended_set {
    ($name:ident $constants:tt) => {
        named_word! {
            concat!("An instruction of [`ExtSet::", stringify!($name), "`]."),
            $name $constants
        }

        impl $name {
            pub const SET: ExtSet = ExtSet::$name;
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match Self::SET.instruction(self.0) {
                    Some(instruction) => f.write_str(instruction.name()),
                    None => self.0.fmt(f),
                }
            }
        }
    };
}
