//! The hash behind look-ups by name. The table generator compiles this same file to fill the slots.

pub const SLOT_COUNT: usize = 1 << 13;

/// The group within which a name is unique.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Namespace {
    Opcodes,
    Extensions,
    Set(u8),
    Kind(u8),
}

impl Namespace {
    /// The slots where `name` may be, in the order to try them.
    pub fn probe(self, name: &[u8]) -> impl Iterator<Item = usize> + use<> {
        let seed = match self {
            Self::Opcodes | Self::Extensions => 0,
            Self::Set(index) | Self::Kind(index) => u64::from(index) + 1,
        };
        let mix = |hash: u64, bits: u64| (hash.rotate_left(23) ^ bits).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let (chunks, rest) = name.as_chunks::<8>();
        let hash = chunks.iter().fold(seed, |hash, chunk| mix(hash, u64::from_le_bytes(*chunk)));
        let hash = mix(hash, rest.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
        ((hash >> 48) as usize..).map(|slot| slot % SLOT_COUNT)
    }
}
