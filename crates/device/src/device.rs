//! What a device has, and whether that meets a need.

use std::collections::{BTreeMap, BTreeSet};

use spirvana_grammar::{TargetEnv, Version};

use crate::Condition;

/// A Vulkan device, or all the devices that meet a profile. [`Device::from_profiles`] reads one.
#[derive(Clone, Debug, PartialEq)]
pub struct Device {
    pub(crate) name: String,
    pub(crate) vulkan: Version,
    /// What it is sure to have.
    pub(crate) facts: Facts,
    /// It also has at least one of each list, but the profile does not say which.
    pub(crate) choices: Vec<Vec<Facts>>,
}

/// The extensions, features and properties of one or more of a profile's `capabilities`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Facts {
    pub extensions: BTreeSet<String>,
    pub features: BTreeSet<String>,
    /// All that is stated of each. Every statement holds, so the most generous one counts.
    pub properties: BTreeMap<String, Vec<Stated>>,
}

/// The value of a property.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stated {
    Bool(bool),
    Number(f64),
    /// A set of flags, or the one value of an enumeration.
    Names(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    /// The file does not give the property.
    Unknown,
    Unmet,
    Met,
}

impl From<bool> for Verdict {
    fn from(is_met: bool) -> Self {
        if is_met { Self::Met } else { Self::Unmet }
    }
}

impl Device {
    /// The name of its profile.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The newest target environment that it runs.
    pub fn target_env(&self) -> TargetEnv {
        match self.vulkan {
            Version::V1_0 => TargetEnv::Vulkan1_0,
            Version::V1_1 if self.has_extension("VK_KHR_spirv_1_4") => TargetEnv::Vulkan1_1Spirv1_4,
            Version::V1_1 => TargetEnv::Vulkan1_1,
            Version::V1_2 => TargetEnv::Vulkan1_2,
            Version::V1_3 => TargetEnv::Vulkan1_3,
            _ => TargetEnv::Vulkan1_4,
        }
    }

    /// Whether it is sure to have the extension `name`.
    pub fn has_extension(&self, name: &'static str) -> bool {
        !self.fails(&[Condition::Extension(name)])
    }

    /// Whether it is sure to have the feature `name`.
    pub fn has_feature(&self, name: &'static str) -> bool {
        !self.fails(&[Condition::Feature(name)])
    }

    /// The greatest number that its profile gives for the property `name`.
    pub fn number(&self, name: &str) -> Option<u64> {
        let stated = self.facts.properties.get(name)?;
        numbers(stated).map(|number| number as u64).max()
    }

    /// Whether it is known to fall short of one of `any_of`, and meets none.
    pub(crate) fn fails(&self, any_of: &[Condition]) -> bool {
        let verdict_with = |chosen: Option<&Facts>| {
            let verdicts = any_of.iter().map(|&it| self.verdict(it, chosen));
            verdicts.max().unwrap_or(Verdict::Unmet)
        };
        let mut best = verdict_with(None);
        for options in &self.choices {
            // A choice meets a need only if each of its options does.
            let verdicts: Vec<_> = options.iter().map(|it| verdict_with(Some(it))).collect();
            if verdicts.contains(&Verdict::Unmet) {
                best = best.max(Verdict::Unmet);
            } else if !verdicts.contains(&Verdict::Unknown) {
                best = Verdict::Met;
            }
        }
        best == Verdict::Unmet
    }

    fn verdict(&self, condition: Condition, chosen: Option<&Facts>) -> Verdict {
        let facts = || std::iter::once(&self.facts).chain(chosen);
        let has_extension = |name| facts().any(|facts| facts.extensions.contains(name));
        let has_feature = |name| facts().any(|facts| facts.features.contains(name));
        match condition {
            Condition::Vulkan(version) => (self.vulkan >= version).into(),
            Condition::Extension(name) => has_extension(name).into(),
            Condition::NoExtension(name) => (!has_extension(name)).into(),
            Condition::Feature(name) => has_feature(name).into(),
            Condition::NoFeature(name) => (!has_feature(name)).into(),
            _ => {
                let stated = facts().filter_map(|it| it.properties.get(condition.property()?));
                let verdicts = stated.flatten().map(|it| self.compare(condition, it));
                verdicts.max().unwrap_or(Verdict::Unknown)
            }
        }
    }

    fn compare(&self, condition: Condition, stated: &Stated) -> Verdict {
        match (condition, stated) {
            (Condition::Property(_), &Stated::Bool(value)) => value.into(),
            (Condition::Flag(_, flag), Stated::Names(names)) => {
                let is_it = |name: &String| without_author(name) == without_author(flag);
                names.iter().any(is_it).into()
            }
            (Condition::Not(_, value), Stated::Names(names)) => {
                names.iter().all(|name| !name.starts_with(value)).into()
            }
            (Condition::AtLeast(_, amount), &Stated::Number(limit)) => {
                (limit >= amount.given(|name| self.number(name)) as f64).into()
            }
            (Condition::AtMost(_, most), &Stated::Number(limit)) => (limit <= most as f64).into(),
            _ => Verdict::Unknown,
        }
    }

    /// What it has in place of `condition`, for a message. None if it simply lacks it.
    pub(crate) fn figure(&self, condition: Condition) -> Option<String> {
        if let Condition::Vulkan(_) = condition {
            return Some(format!("Vulkan {}", self.vulkan));
        }
        let name = condition.property()?;
        let stated = match self.facts.properties.get(name) {
            Some(stated) => stated,
            None => {
                let options = self.choices.iter().flatten();
                let is_short = |it: &&Facts| self.verdict(condition, Some(it)) == Verdict::Unmet;
                options.clone().find(is_short)?.properties.get(name)?
            }
        };
        match condition {
            Condition::AtLeast(..) => Some(numbers(stated).reduce(f64::max)?.to_string()),
            Condition::AtMost(..) => Some(numbers(stated).reduce(f64::min)?.to_string()),
            _ => {
                let mut all = BTreeSet::new();
                for value in stated {
                    if let Stated::Names(names) = value {
                        all.extend(names.iter().map(String::as_str));
                    }
                }
                (!all.is_empty()).then(|| Vec::from_iter(all).join(", "))
            }
        }
    }
}

fn numbers(stated: &[Stated]) -> impl Iterator<Item = f64> {
    stated.iter().filter_map(|value| match value {
        &Stated::Number(number) => Some(number),
        _ => None,
    })
}

/// A flag keeps its meaning when it is promoted, as from `_BIT_NV` to `_BIT_EXT`.
fn without_author(flag: &str) -> &str {
    flag.rsplit_once("_BIT").map_or(flag, |(stem, _)| stem)
}
