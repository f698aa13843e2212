//! A module's needs, summed up for whoever creates the device.

use std::collections::{BTreeMap, BTreeSet};

use spirvana_core::Binary;
use spirvana_grammar::Version;
use spirvana_interface::Index;

use crate::needs::{Subjects, collect};
use crate::{Condition, registry};

/// The least that a device must have to run a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Requirements {
    /// The oldest version of Vulkan that will do, given the extensions.
    pub vulkan: Version,
    /// The extensions that are needed with that version.
    pub extensions: BTreeSet<&'static str>,
    /// The features to enable.
    pub features: BTreeSet<&'static str>,
    /// What must hold of its properties, such as `shaderDenormPreserveFloat32`.
    pub properties: BTreeSet<String>,
    /// The least value of each `max` limit, and the greatest of each `min` limit.
    pub limits: BTreeMap<&'static str, i64>,
    /// Needs that can be met in several ways: one of each list will do.
    pub alternatives: BTreeSet<Vec<String>>,
}

impl Default for Requirements {
    fn default() -> Self {
        Self {
            vulkan: Version::V1_0,
            extensions: BTreeSet::new(),
            features: BTreeSet::new(),
            properties: BTreeSet::new(),
            limits: BTreeMap::new(),
            alternatives: BTreeSet::new(),
        }
    }
}

/// What `binary` requires. A need that no device meets is left out: [`crate::check`] reports it.
pub fn requirements(binary: &Binary) -> Requirements {
    requirements_of(&Index::new(binary))
}

/// [`requirements`], for a caller who has an index of the module already.
pub fn requirements_of(index: &Index) -> Requirements {
    let mut needs = collect(index, Subjects::Omitted);
    // What is needed in any case comes first, since it may settle a need that has a choice.
    needs.sort_by_key(|need| need.any_of.len());
    let mut sum = Requirements::default();
    for need in &needs {
        if !need.any_of.iter().any(|&condition| sum.implies(condition)) {
            sum.choose(&need.any_of);
        }
    }
    sum
}

impl Requirements {
    /// Adds what another module requires.
    pub fn merge(&mut self, other: Self) {
        self.vulkan = self.vulkan.max(other.vulkan);
        self.extensions.extend(other.extensions);
        self.features.extend(other.features);
        self.properties.extend(other.properties);
        self.alternatives.extend(other.alternatives);
        for (limit, value) in other.limits {
            self.widen(limit, value);
        }
    }

    fn implies(&self, condition: Condition) -> bool {
        match condition {
            Condition::Vulkan(version) => self.vulkan >= version,
            Condition::Extension(name) => self.extensions.contains(name),
            Condition::NoExtension(name) => !self.extensions.contains(name),
            Condition::Feature(name) => self.features.contains(name),
            Condition::NoFeature(name) => !self.features.contains(name),
            Condition::AtLeast(..) | Condition::AtMost(..) => false,
            _ => self.properties.contains(&condition.to_string()),
        }
    }

    fn choose(&mut self, any_of: &[Condition]) {
        match *any_of {
            [] => {}
            // An extension runs on more devices than the version that took it in.
            [Condition::Vulkan(_), extension @ Condition::Extension(_)] => self.add(extension),
            [only] => self.add(only),
            _ => {
                let choices = any_of.iter().map(Condition::to_string).collect();
                self.alternatives.insert(choices);
            }
        }
    }

    fn add(&mut self, condition: Condition) {
        match condition {
            Condition::Vulkan(version) => self.vulkan = self.vulkan.max(version),
            Condition::Extension(name) => drop(self.extensions.insert(name)),
            Condition::Feature(name) => self.add_feature(name),
            Condition::AtLeast(limit, amount) => {
                self.widen(limit, amount.least().try_into().unwrap_or(i64::MAX));
            }
            Condition::AtMost(limit, value) => self.widen(limit, value),
            _ => drop(self.properties.insert(condition.to_string())),
        }
    }

    /// Adds a feature, with the extension or the version that has it.
    fn add_feature(&mut self, name: &'static str) {
        self.features.insert(name);
        let Some((_, origin)) = registry::feature(name) else {
            return;
        };
        match (origin.core, origin.extension) {
            (Some(core), _) if core <= self.vulkan => {}
            (_, Some(extension)) => drop(self.extensions.insert(extension)),
            (Some(core), None) => self.vulkan = core,
            (None, None) => {}
        }
    }

    /// Keeps the value of `limit` that asks more of a device.
    fn widen(&mut self, limit: &'static str, value: i64) {
        let known = self.limits.entry(limit).or_insert(value);
        *known = if limit.starts_with("min") {
            value.min(*known)
        } else {
            value.max(*known)
        };
    }
}
