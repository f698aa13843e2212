//! Reads Vulkan Profiles files.
//!
//! A file has `profiles` and `capabilities`. A profile names the capabilities that it has, where a
//! nested list is a choice among them, and the other profiles that it builds on.

use std::collections::BTreeSet;

use serde_json::{Map, Value};
use spirvana_core::{Diagnostic, Error, ErrorKind, Result, did_you_mean, text_from_bytes};
use spirvana_grammar::Version;

use crate::device::{Facts, Stated};
use crate::needs::STAGES;
use crate::{Device, registry};

type Object = Map<String, Value>;

impl Device {
    /// Reads the profile called `profile` from the contents of Vulkan Profiles files. The name may
    /// be left out if the first file has one profile. The other files hold those that it requires.
    ///
    /// # Errors
    /// [`ErrorKind::Options`] if a file is not of that kind, or a profile is not there.
    pub fn from_profiles(files: &[impl AsRef<[u8]>], profile: Option<&str>) -> Result<Self> {
        let files = parse_all(files)?;
        let name = chosen_name(&files, profile)?;
        let mut device = Self {
            name: name.to_owned(),
            vulkan: Version::V1_0,
            facts: Facts::default(),
            choices: Vec::new(),
        };
        let mut seen = BTreeSet::from([name]);
        let mut pending = vec![name];
        while let Some(name) = pending.pop() {
            let Some(file) = files.iter().find(|file| file.profiles.contains_key(name)) else {
                let problem = format!("`{}` requires the profile `{name}`", device.name);
                let help = "give the file that holds it as a further device file";
                return Err(fault(format!("{problem}, which is not in the file"), help));
            };
            device.add_profile(file, name)?;
            for required in list(&file.profiles[name]["profiles"], "`profiles`")? {
                let required = text(required, "a required profile")?;
                if seen.insert(required) {
                    pending.push(required);
                }
            }
        }
        Ok(device)
    }

    fn add_profile(&mut self, file: &File, name: &str) -> Result<()> {
        let profile = &file.profiles[name];
        let version = text(&profile["api-version"], "a profile's `api-version`")?;
        self.vulkan = self.vulkan.max(parse_version(version)?);
        if profile["capabilities"].is_null() {
            return Err(malformed(format!("`{name}` has no `capabilities`")));
        }
        for entry in list(&profile["capabilities"], "a profile's `capabilities`")? {
            match entry.as_array().map(Vec::as_slice) {
                None => file.read_capabilities(entry, &mut self.facts)?,
                Some([]) => {}
                Some([only]) => file.read_capabilities(only, &mut self.facts)?,
                Some(options) => {
                    let mut choice = vec![Facts::default(); options.len()];
                    for (option, facts) in options.iter().zip(&mut choice) {
                        file.read_capabilities(option, facts)?;
                    }
                    self.choices.push(choice);
                }
            }
        }
        Ok(())
    }
}

/// Among several files, an error says which one it is in.
fn parse_all(contents: &[impl AsRef<[u8]>]) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for (bytes, number) in contents.iter().zip(1..) {
        match File::parse(bytes.as_ref()) {
            Ok(file) => files.push(file),
            Err(error) if contents.len() == 1 => return Err(error),
            Err(error) => {
                let mut diagnostic = error.diagnostics()[0].clone();
                diagnostic.message = format!("device file {number} is {}", diagnostic.message);
                return Err(Error::new(error.kind(), [diagnostic]));
            }
        }
    }
    Ok(files)
}

struct File {
    profiles: Object,
    capabilities: Object,
}

impl File {
    fn parse(bytes: &[u8]) -> Result<Self> {
        let mut root: Value = serde_json::from_slice(&text_from_bytes(bytes))
            .map_err(|why| malformed(format!("it is not JSON: {why}")))?;
        let mut take = |key| match root.get_mut(key).map(Value::take) {
            Some(Value::Object(object)) => Ok(object),
            _ => Err(malformed(format!("it has no object `{key}`"))),
        };
        Ok(Self {
            profiles: take("profiles")?,
            capabilities: take("capabilities")?,
        })
    }

    /// Adds the block of capabilities called `name` to `facts`.
    fn read_capabilities(&self, name: &Value, facts: &mut Facts) -> Result<()> {
        let name = text(name, "the name of a capability")?;
        let Some(block) = self.capabilities.get(name) else {
            return Err(malformed(format!("`capabilities` has no `{name}`")));
        };
        for (extension, _) in members(&block["extensions"], "extensions")? {
            facts.extensions.insert(extension.clone());
        }
        for (structure, features) in members(&block["features"], "features")? {
            for (member, value) in leaves(features, structure)? {
                let Some(is_on) = value.as_bool() else {
                    let problem = format!("the feature `{member}` is {value}, not true or false");
                    return Err(malformed(problem));
                };
                if is_on {
                    let name = registry::common_name(structure, member);
                    facts.features.insert(name.to_owned());
                }
            }
        }
        for (structure, properties) in members(&block["properties"], "properties")? {
            // These give sizes of descriptors under the same names as a descriptor heap's.
            if structure.starts_with("VkPhysicalDeviceDescriptorBuffer") {
                continue;
            }
            for (member, value) in leaves(properties, structure)? {
                facts.add_property(registry::common_name(structure, member), value);
            }
        }
        Ok(())
    }
}

impl Facts {
    /// The parts of an array or an extent become properties of their own: `size[0]`, `size.width`.
    fn add_property(&mut self, name: &str, value: &Value) {
        let stated = match value {
            Value::Null => return,
            &Value::Bool(value) => Stated::Bool(value),
            Value::Number(number) => Stated::Number(number.as_f64().unwrap_or(f64::INFINITY)),
            // Some writers quote numbers, since JavaScript would round the large ones.
            Value::String(text) => match text.parse() {
                Ok(number) => Stated::Number(number),
                Err(_) => Stated::Names(vec![text.clone()]),
            },
            Value::Array(items) if items.iter().all(Value::is_string) => {
                Stated::Names(flags(items.iter().filter_map(Value::as_str).collect()))
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.add_property(&format!("{name}[{index}]"), item);
                }
                return;
            }
            Value::Object(fields) => {
                for (field, item) in fields {
                    self.add_property(&format!("{name}.{field}"), item);
                }
                return;
            }
        };
        let known = self.properties.entry(name.to_owned()).or_default();
        known.push(stated);
    }
}

/// `names`, with each name for several stages spelled out.
///
/// Reports of real devices list such a name as soon as one of its stages is there. So it counts
/// only where none of them is listed.
fn flags(mut names: Vec<&str>) -> Vec<String> {
    let all = STAGES.iter().map(|stage| stage.flag);
    let classic = STAGES.iter().filter(|stage| stage.is_classic_graphics());
    let groups: [(&str, Vec<&str>); 2] = [
        ("VK_SHADER_STAGE_ALL", all.collect()),
        (
            "VK_SHADER_STAGE_ALL_GRAPHICS",
            classic.map(|stage| stage.flag).collect(),
        ),
    ];
    for (group, stages) in groups {
        if names.contains(&group) && !stages.iter().any(|stage| names.contains(stage)) {
            names.extend(stages);
        }
        names.retain(|&name| name != group);
    }
    names.into_iter().map(str::to_owned).collect()
}

fn chosen_name<'a>(files: &'a [File], wanted: Option<&'a str>) -> Result<&'a str> {
    let searched = if wanted.is_some() { files.len() } else { 1 };
    let names = files
        .iter()
        .take(searched)
        .flat_map(|it| it.profiles.keys());
    let names: Vec<&str> = names.map(String::as_str).collect();
    let choices = format!("name one of these as the profile: {}", names.join(", "));
    match (wanted, names.as_slice()) {
        (_, []) => Err(malformed("it has no profile".to_owned())),
        (None, [only]) => Ok(only),
        (None, _) => Err(fault("the file has several profiles".to_owned(), &choices)),
        (Some(name), _) if names.contains(&name) => Ok(name),
        (Some(name), _) => {
            let help = did_you_mean(name, names).unwrap_or(choices);
            Err(fault(format!("the file has no profile `{name}`"), &help))
        }
    }
}

/// Reads `1.3.204`.
fn parse_version(text: &str) -> Result<Version> {
    let mut numbers = text.split('.').map(str::parse);
    match (numbers.next(), numbers.next()) {
        (Some(Ok(major @ 1..)), Some(Ok(minor))) => Ok(Version::new(major, minor)),
        _ => Err(malformed(format!("`{text}` is not a version of Vulkan"))),
    }
}

/// The members of a Vulkan structure, with those of the structures that merely group them.
fn leaves<'a>(structure: &'a Value, name: &str) -> Result<Vec<(&'a String, &'a Value)>> {
    let mut found = Vec::new();
    let mut pending = vec![structure];
    while let Some(group) = pending.pop() {
        for (member, value) in members(group, name)? {
            match member.as_str() {
                "features" | "properties" | "limits" => pending.push(value),
                _ => found.push((member, value)),
            }
        }
    }
    Ok(found)
}

/// The members of an object that may be absent.
fn members<'a>(
    value: &'a Value,
    name: &str,
) -> Result<impl Iterator<Item = (&'a String, &'a Value)> + use<'a>> {
    if !value.is_object() && !value.is_null() {
        return Err(malformed(format!("`{name}` is not an object")));
    }
    Ok(value.as_object().into_iter().flatten())
}

/// The items of a list that may be absent.
fn list<'a>(value: &'a Value, what: &str) -> Result<&'a [Value]> {
    match value {
        Value::Null => Ok(&[]),
        Value::Array(items) => Ok(items),
        _ => Err(malformed(format!("{what} is not a list"))),
    }
}

fn text<'a>(value: &'a Value, what: &str) -> Result<&'a str> {
    let problem = || malformed(format!("{what} is missing, or is not a string"));
    value.as_str().ok_or_else(problem)
}

fn malformed(problem: String) -> Error {
    let help = "`vulkaninfo --json` writes such a file for the GPU of the machine that it runs on";
    fault(format!("not a Vulkan Profiles file: {problem}"), help)
}

fn fault(message: String, help: &str) -> Error {
    let diagnostic = Diagnostic::error("device-file", message).with_help(help.to_owned());
    Error::new(ErrorKind::Options, [diagnostic])
}
