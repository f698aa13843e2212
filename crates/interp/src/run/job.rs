//! What a run is given, and what it gives back. Nothing here is a path: all of it is in memory.

use std::collections::BTreeMap;

use serde_json::{Map, Value as Json, json};
use spirvana_ir::Id;

use crate::data::fault::{Check, Fault};
use crate::world::texture::Texture;

/// The newest form of the JSON input. Every older one means what it did.
const VERSION: i128 = 2;
pub(super) const PUSH_CONSTANTS: &str = "push_constants";
const SECTIONS: [&str; 10] = [
    "arguments",
    "buffers",
    "expect",
    "images",
    "inputs",
    "memory",
    PUSH_CONSTANTS,
    "samplers",
    "spec_constants",
    "version",
];

/// What to run an entry point on.
///
/// A buffer or image is called `SET:BINDING` or by its name, with `[ELEMENT]` in a descriptor
/// array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    /// An object with any of `buffers`, `push_constants`, `inputs`, `spec_constants`, `images`,
    /// `samplers`, `memory`, `arguments` and `expect`.
    pub data: Json,
    /// The bytes of buffers, images, memory and arguments by name, and of `push_constants`. They
    /// replace the contents that `data` has.
    pub raw: BTreeMap<String, Vec<u8>>,
    /// The contents of the files that `data` names; see [`Self::file_names`].
    pub files: BTreeMap<String, Vec<u8>>,
    /// How many workgroups to dispatch.
    pub workgroups: [u32; 3],
    /// For a kernel that leaves it to the host. By default it has one invocation.
    pub workgroup_size: Option<[u32; 3]>,
    /// A power of two from 4 to 128.
    pub subgroup_size: u32,
    /// Execution stops after this many instructions.
    pub max_instructions: u64,
    /// Reading outside a buffer or image gives zero, and writing there does nothing.
    pub robust_access: bool,
    /// The checks that may fail.
    pub allowed: Vec<Check>,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            data: json!({}),
            raw: BTreeMap::new(),
            files: BTreeMap::new(),
            workgroups: [1; 3],
            workgroup_size: None,
            subgroup_size: 32,
            max_instructions: 100_000_000,
            robust_access: false,
            allowed: Vec::new(),
        }
    }
}

impl Job {
    /// The files that `data` names, whose contents belong in `files`.
    pub fn file_names(&self) -> Vec<String> {
        let sections = [&self.data["images"], &self.data["expect"]["images"]];
        let images = sections
            .into_iter()
            .filter_map(Json::as_object)
            .flat_map(Map::values);
        images
            .filter_map(|image| image["file"].as_str())
            .map(String::from)
            .collect()
    }

    /// Refuses what is wrong with it whatever the module.
    pub(super) fn check(&self) -> Result<(), String> {
        let given = entries(Some(&self.data), "the input")?;
        if let Some(version) = self.data.get("version")
            && !crate::data::json::integer(version)
                .is_some_and(|number| (1..=VERSION).contains(&number))
        {
            return Err(format!(
                "the input has version {version}, and this program reads 1 to {VERSION}"
            ));
        }
        check_keys(&given, &SECTIONS)?;
        if !self.subgroup_size.is_power_of_two() || !(4..=128).contains(&self.subgroup_size) {
            let size = self.subgroup_size;
            return Err(format!(
                "the subgroup size {size} is not a power of two from 4 to 128"
            ));
        }
        Ok(())
    }

    /// The members of the object `name` of the input. If it is left out, it has none.
    pub(super) fn section(&self, name: &str) -> Result<Vec<(&str, &Json)>, String> {
        entries(self.data.get(name), &format!("`{name}`"))
    }
}

/// The members of an object that may be absent.
pub(super) fn entries<'j>(
    json: Option<&'j Json>,
    what: &str,
) -> Result<Vec<(&'j str, &'j Json)>, String> {
    match json {
        None => Ok(Vec::new()),
        Some(Json::Object(object)) => Ok(object
            .iter()
            .map(|(key, value)| (key.as_str(), value))
            .collect()),
        Some(_) => Err(format!("{what} must be a JSON object")),
    }
}

/// Refuses a key that is not `known`.
pub(super) fn check_keys(entries: &[(&str, &Json)], known: &[&str]) -> Result<(), String> {
    match entries.iter().find(|(key, _)| !known.contains(key)) {
        Some((key, _)) => Err(format!("`{key}` is not one of {}", known.join(", "))),
        None => Ok(()),
    }
}

/// Says of a problem that it is in the value called `name`.
pub(super) fn within(name: &str) -> impl Fn(String) -> String {
    move |problem| format!("in `{name}`, {problem}")
}

/// What an entry point did.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Results {
    /// An object with `instructions`, and any of `buffers`, `memory`, `outputs`, `images`,
    /// `printed` and `discarded`.
    pub data: Json,
    /// The bytes of what is in `buffers` and `memory`, by name. Undefined ones are zero.
    pub raw: BTreeMap<String, Vec<u8>>,
    /// The images that were given or written, by name.
    pub images: BTreeMap<String, Texture>,
    /// Each instruction that read or made an undefined value which reached the results, with one
    /// such result.
    pub undefined: Vec<(Id, String)>,
}

/// Why there are no results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunError {
    /// The job does not suit the module.
    Job(String),
    /// Execution stopped early, broke a rule, or gave what the job does not expect.
    Failed {
        /// At least one.
        faults: Vec<Fault>,
        /// What it had printed by then.
        printed: Vec<String>,
    },
}

impl From<String> for RunError {
    fn from(message: String) -> Self {
        Self::Job(message)
    }
}

impl From<Box<Fault>> for RunError {
    fn from(fault: Box<Fault>) -> Self {
        Self::Failed {
            faults: vec![*fault],
            printed: Vec::new(),
        }
    }
}
