//! Seeded numbers that depend on a key alone, and are the same on every host.

use std::hash::{Hash, Hasher};

use fastrand::Rng;

/// The stream of numbers that belongs to `key`.
pub(crate) fn stream(key: impl Hash) -> Rng {
    Rng::with_seed(digest(key))
}

/// A well-mixed number that stands for `key`.
pub(crate) fn digest(key: impl Hash) -> u64 {
    let mut hasher = PortableHasher(0);
    key.hash(&mut hasher);
    hasher.finish()
}

/// One of `choices`. `Rng::choice` draws a `usize`, which would differ on 32-bit hosts.
pub(crate) fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.u32(..choices.len() as u32) as usize]
}

/// Unlike the usual hashers, it depends on neither the host's byte order nor its word size.
struct PortableHasher(u64);

impl Hasher for PortableHasher {
    fn finish(&self) -> u64 {
        self.0
    }

    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.write_u64(byte.into());
        }
    }

    fn write_u32(&mut self, number: u32) {
        self.write_u64(number.into());
    }

    fn write_u64(&mut self, number: u64) {
        self.0 = Rng::with_seed(self.0 ^ number).u64(..);
    }

    fn write_usize(&mut self, number: usize) {
        self.write_u64(number as u64);
    }
}
