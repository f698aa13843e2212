//! Look-ups in the tables that come from `vk.xml`. Each table is sorted by its first column.

use spirvana_grammar::{Capability, Version};

use crate::Condition::{self, Extension, Feature, Flag, Property, Vulkan};

include!("generated.rs");

/// What brings a feature into Vulkan.
#[derive(Clone, Copy)]
pub struct Origin {
    pub core: Option<Version>,
    pub extension: Option<&'static str>,
}

fn find<T>(table: &'static [(&str, T)], name: &str) -> Option<&'static (&'static str, T)> {
    let position = table.binary_search_by_key(&name, |row| row.0).ok()?;
    Some(&table[position])
}

/// The conditions that each enable `capability`: none if Vulkan does not have it. The registry may
/// list it under several of its aliases.
pub fn capability(capability: Capability) -> Vec<Condition> {
    let mut conditions = Vec::new();
    let Some(row) = capability.info() else {
        return conditions;
    };
    let names = std::iter::once(row.name()).chain(row.aliases());
    for (_, enables) in names.filter_map(|name| find(CAPABILITIES, name)) {
        for condition in *enables {
            if !conditions.contains(condition) {
                conditions.push(*condition);
            }
        }
    }
    conditions
}

/// The conditions that each enable the SPIR-V extension `name`: none if Vulkan does not have it.
pub fn extension(name: &str) -> &'static [Condition] {
    find(EXTENSIONS, name).map_or(&[], |row| row.1)
}

/// The feature called `name`, if there is one.
pub fn feature(name: &str) -> Option<(&'static str, Origin)> {
    find(FEATURES, name).copied()
}

/// The one name of the feature or property that `structure` spells as `member`.
pub fn common_name<'a>(structure: &str, member: &'a str) -> &'a str {
    match RENAMED.binary_search_by(|row| row.0.cmp(&(structure, member))) {
        Ok(position) => RENAMED[position].1,
        Err(_) => member,
    }
}
