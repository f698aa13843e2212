//! Sets of the capabilities and extensions that a module declares.

use crate::{Capability, Extension};

/// Capabilities, with all that they imply.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CapabilitySet([u64; Self::LIMIT / 64]);

impl CapabilitySet {
    /// Above every capability's value. A test checks that.
    const LIMIT: usize = 8192;

    /// Adds `capability` and those that it implies. One that the grammar does not have is ignored.
    pub fn insert(&mut self, capability: Capability) {
        if !self.contains(capability) && capability.info().is_some() {
            self.0[capability.0 as usize / 64] |= 1 << (capability.0 % 64);
            self.extend(capability.implies().iter().copied());
        }
    }

    /// Whether `capability` was inserted or is implied.
    #[inline]
    pub fn contains(&self, capability: Capability) -> bool {
        self.0
            .get(capability.0 as usize / 64)
            .is_some_and(|bits| bits >> (capability.0 % 64) & 1 != 0)
    }

    /// Whether any of `capabilities` is in the set.
    #[inline]
    pub fn contains_any(&self, capabilities: &[Capability]) -> bool {
        capabilities
            .iter()
            .any(|&capability| self.contains(capability))
    }
}

impl Default for CapabilitySet {
    fn default() -> Self {
        Self([0; _])
    }
}

impl Extend<Capability> for CapabilitySet {
    fn extend<I: IntoIterator<Item = Capability>>(&mut self, capabilities: I) {
        for capability in capabilities {
            self.insert(capability);
        }
    }
}

/// Extensions that the grammar knows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExtensionSet([u64; Extension::ALL.len().div_ceil(64)]);

impl ExtensionSet {
    /// Adds `extension`.
    pub fn insert(&mut self, extension: Extension) {
        self.0[extension as usize / 64] |= 1 << (extension as usize % 64);
    }

    /// Whether `extension` is in the set.
    #[inline]
    pub fn contains(&self, extension: Extension) -> bool {
        self.0[extension as usize / 64] >> (extension as usize % 64) & 1 != 0
    }

    /// Whether any of `extensions` is in the set.
    #[inline]
    pub fn contains_any(&self, extensions: &[Extension]) -> bool {
        extensions.iter().any(|&extension| self.contains(extension))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_capability_fits() {
        assert!(
            Capability::KIND
                .enumerants()
                .iter()
                .all(|row| (row.value as usize) < CapabilitySet::LIMIT)
        );
    }

    #[test]
    fn implication_is_transitive() {
        let mut set = CapabilitySet::default();
        set.insert(Capability::Geometry);
        assert!(set.contains(Capability::Matrix) && !set.contains(Capability::Kernel));
    }
}
