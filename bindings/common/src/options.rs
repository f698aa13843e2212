//! Each tool's options, from a JSON object whose keys are in `snake_case` or `camelCase`.

use serde_json::{Map, Value};
use spirvana::{
    AssembleOptions, DisassembleOptions, Error, Optimizer, Result, TargetEnv, link, val,
};

pub fn assembler(json: &str, text: &[u8]) -> Result<AssembleOptions> {
    let mut options = AssembleOptions {
        env: spirvana::declared_env(text).unwrap_or_default(),
        ..Default::default()
    };
    for (name, setting) in settings(json)? {
        match name.as_str() {
            "target-env" => options.env = setting.env()?,
            "preserve-numeric-ids" => options.preserve_numeric_ids = setting.switch()?,
            _ => return Err(setting.unknown()),
        }
    }
    Ok(options)
}

pub fn disassembler(json: &str) -> Result<DisassembleOptions> {
    let mut options = DisassembleOptions::default();
    for (name, setting) in settings(json)? {
        let switch = match name.as_str() {
            "header" => &mut options.header,
            "indent" => &mut options.indent,
            "friendly-names" => &mut options.friendly_names,
            "nested-indent" => &mut options.nested_indent,
            "reorder-blocks" => &mut options.reorder_blocks,
            "offsets" => &mut options.offsets,
            "comments" => &mut options.comments,
            "color" => &mut options.color,
            "handle-unknown-opcodes" => &mut options.handle_unknown_opcodes,
            _ => return Err(setting.unknown()),
        };
        *switch = setting.switch()?;
    }
    Ok(options)
}

/// The string is the name of a profile in the device's files.
pub fn validator(json: &str) -> Result<(val::Options, val::Warnings, Option<String>)> {
    let mut profile = None;
    let mut options = val::Options::default();
    let mut warnings = val::Warnings::Report;
    for (name, setting) in settings(json)? {
        match name.as_str() {
            "target-env" => options.target_env = setting.env()?,
            "profile" => profile = Some(setting.string()?.to_owned()),
            "max-errors" => options.max_errors = setting.number()? as usize,
            "friendly-names" => options.friendly_names = setting.switch()?,
            "deny-warnings" => {
                if setting.switch()? {
                    warnings = val::Warnings::Deny;
                }
            }
            name if let Some(switch) = options.switch(name) => *switch = setting.switch()?,
            name if let Some(limit) = options.limit(name) => *limit = setting.number()?,
            name if let Some(layout) = options.descriptor_layout(name) => {
                *layout = Some(setting.descriptor_layout()?)
            }
            _ => return Err(setting.unknown()),
        }
    }
    Ok((options, warnings, profile))
}

pub fn optimizer(json: &str) -> Result<Optimizer> {
    let mut optimizer = Optimizer::default();
    for (name, setting) in settings(json)? {
        match name.as_str() {
            "target-env" => optimizer.options.env = setting.env()?,
            "flags" => _ = optimizer.add_flags(setting.strings()?)?,
            _ => return Err(setting.unknown()),
        }
    }
    Ok(optimizer)
}

pub fn linker(json: &str) -> Result<link::Options> {
    let mut options = link::Options::default();
    for (name, setting) in settings(json)? {
        let switch = match name.as_str() {
            "create-library" => &mut options.create_library,
            "allow-partial-linkage" => &mut options.allow_partial_linkage,
            "allow-pointer-mismatch" => &mut options.allow_pointer_mismatch,
            "use-highest-version" => &mut options.use_highest_version,
            _ => return Err(setting.unknown()),
        };
        *switch = setting.switch()?;
    }
    Ok(options)
}

pub fn unreadable(error: serde_json::Error) -> Error {
    Error::options(format!("cannot read the options: {error}"), None)
}

/// The options that are not null, each with its name as a flag would spell it.
pub fn settings(json: &str) -> Result<impl Iterator<Item = (String, Setting)>> {
    let object: Map<String, Value> = serde_json::from_str(json).map_err(unreadable)?;
    let given = object.into_iter().filter(|(_, value)| !value.is_null());
    Ok(given.map(|(key, value)| (kebab_case(&key), Setting { key, value })))
}

/// `allowVulkan32BitBitwise` and `allow_vulkan_32_bit_bitwise` both give
/// `allow-vulkan-32-bit-bitwise`.
fn kebab_case(key: &str) -> String {
    let mut name = String::new();
    for letter in key.replace('_', "-").chars() {
        let starts_number = letter.is_ascii_digit() && name.ends_with(char::is_alphabetic);
        if letter.is_ascii_uppercase() || starts_number {
            name.push('-');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}

/// An option as the caller wrote it.
pub struct Setting {
    pub key: String,
    pub value: Value,
}

impl Setting {
    pub fn switch(&self) -> Result<bool> {
        self.value
            .as_bool()
            .ok_or_else(|| self.must_be("a boolean"))
    }

    pub fn number(&self) -> Result<u32> {
        let number = self
            .value
            .as_u64()
            .and_then(|number| number.try_into().ok());
        number.ok_or_else(|| self.must_be("an unsigned 32-bit integer"))
    }

    fn string(&self) -> Result<&str> {
        self.value.as_str().ok_or_else(|| self.must_be("a string"))
    }

    pub fn env(&self) -> Result<TargetEnv> {
        spirvana::target_env(self.string()?)
    }

    fn descriptor_layout(&self) -> Result<val::DescriptorLayout> {
        match serde_json::from_value(self.value.clone()) {
            Ok((size @ 1.., alignment @ 1..)) => Ok(val::DescriptorLayout { size, alignment }),
            _ => Err(self.must_be("a positive size and a positive alignment")),
        }
    }

    pub fn strings(&self) -> Result<Vec<&str>> {
        let strings = self
            .value
            .as_array()
            .and_then(|items| items.iter().map(Value::as_str).collect());
        strings.ok_or_else(|| self.must_be("a list of strings"))
    }

    pub fn must_be(&self, expected: &str) -> Error {
        Error::options(
            format!("`{}` must be {expected}, not {}", self.key, self.value),
            None,
        )
    }

    pub fn unknown(&self) -> Error {
        Error::options(format!("unknown option `{}`", self.key), None)
    }
}
