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
    #[inline]
    pub fn probe(self, name: &[u8]) -> impl Iterator<Item = usize> + use<> {
        let seed = match self {
            Self::Opcodes | Self::Extensions => 0,
            Self::Set(index) | Self::Kind(index) => u64::from(index) + 1,
        };
        // Multiplying by 2^64 over the golden ratio spreads every bit into the top ones.
        let mix = |hash: u64, bits: u64| {
            (hash.rotate_left(23) ^ bits).wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        // The length and the two ends tell nearly all names apart.
        let (head, tail) = match (name.first_chunk(), name.last_chunk()) {
            (Some(&head), Some(&tail)) => (u64::from_le_bytes(head), u64::from_le_bytes(tail)),
            _ => (
                name.first_chunk()
                    .map_or(0, |&head| u32::from_le_bytes(head).into()),
                name.last().map_or(0, |&last| last.into()),
            ),
        };
        let hash = mix(mix(seed << 8 | name.len() as u64, head), tail);
        ((hash >> 48) as usize..).map(|slot| slot % SLOT_COUNT)
    }
}
