//! A map from ids whose memory follows the module's size and never the bound that it claims.

use rustc_hash::FxHashMap;

/// How many ids the array may cover for each word of the module. Optimised modules have gaps among
/// their ids.
const DENSE_IDS_PER_WORD: usize = 4;

/// A value for every id, the default until it is set. Small ids index an array; the rest are
/// hashed.
#[derive(Clone, Debug, Default)]
pub struct IdMap<T> {
    dense: Vec<T>,
    sparse: FxHashMap<u32, T>,
    unset: T,
}

impl<T: Copy + Default> IdMap<T> {
    /// A map for a module of `word_count` words that claims `bound`.
    pub fn new(bound: u32, word_count: usize) -> Self {
        Self {
            dense: vec![T::default(); (bound as usize).min(word_count * DENSE_IDS_PER_WORD)],
            sparse: FxHashMap::default(),
            unset: T::default(),
        }
    }

    #[inline]
    pub fn get(&self, id: u32) -> T {
        *self
            .dense
            .get(id as usize)
            .unwrap_or_else(|| self.get_sparse(id))
    }

    #[cold]
    fn get_sparse(&self, id: u32) -> &T {
        self.sparse.get(&id).unwrap_or(&self.unset)
    }

    #[inline]
    pub fn get_mut(&mut self, id: u32) -> &mut T {
        self.dense
            .get_mut(id as usize)
            .unwrap_or_else(|| self.sparse.entry(id).or_default())
    }
}
