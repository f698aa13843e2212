//! Reads and runs the small modules in `cases/*.txt`.
//!
//! A case starts with a heading, `== VERDICT what it shows [WORDS]`:
//!
//! | Verdict | The case passes if the module has |
//! |---|---|
//! | `ok` | No error and no warning |
//! | `CODE` | Errors, all of that rule. Its warnings do not matter. |
//! | `CODE+OTHER` | Errors of both rules and no other, where one cannot be broken alone |
//! | `warning:CODE` | No error, and warnings, all of that rule. Denying them makes them errors. |
//!
//! | Word | Meaning |
//! |---|---|
//! | `vulkan1.1`, `--scalar-block-layout` | An environment, or a flag of the command line |
//! | `VUID-...` | One of the diagnostics cites it |
//! | `advises:FLAG` | The help of the first error names the flag. With `advises:` it has no help. |
//! | `verbatim` | The lines are a whole module, taken as they stand |
//! | `written-for-1.6` | The module has that version, whatever the environment |
//!
//! A line `says: TEXT` asks for a message that contains the text. Other lines are assembly, which
//! `arrange.rs` makes a whole module of. The lines and words under a heading `== with [WORDS]` are
//! shared by the cases up to the next such heading.

mod arrange;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use spirvana_core::{AssembleOptions, Binary, Diagnostic, Severity, assemble};
use spirvana_grammar::{TargetEnv, Version};
use spirvana_val::{Options, Warnings, diagnose, validate};

/// A module, and what the validator must say about it.
#[derive(Clone, Default)]
pub struct Case {
    /// The file's stem and the heading.
    pub name: String,
    /// The first word of the heading.
    pub verdict: String,
    /// The other words of the heading, after the shared ones.
    pub words: Vec<String>,
    /// What the messages must contain.
    fragments: Vec<String>,
    lines: Vec<String>,
}

/// The cases of all files, in order.
pub fn cases() -> Vec<Case> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let entries = fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().flat_map(|path| read_file(path)).collect()
}

fn read_file(path: &Path) -> Vec<Case> {
    let stem = path.file_stem().unwrap().to_str().unwrap();
    parse(stem, &fs::read_to_string(path).unwrap())
}

/// The cases in `text`, with names that start with `stem`.
pub fn parse(stem: &str, text: &str) -> Vec<Case> {
    let text = format!("\n{text}");
    let mut cases = Vec::new();
    let mut shared = Case::default();
    for section in text.split("\n== ").skip(1) {
        let (heading, body) = section.split_once('\n').unwrap_or((section, ""));
        let mut words = heading.split_whitespace().map(String::from);
        let verdict = words.next().expect("a heading starts with a verdict");
        let is_shared = verdict == "with";

        let mut case = if is_shared {
            Case::default()
        } else {
            shared.clone()
        };
        case.name = format!("{stem}::{heading}");
        case.verdict = verdict;
        case.words.extend(words);
        for line in body.lines().map(str::trim) {
            if let Some(fragment) = line.strip_prefix("says: ") {
                case.fragments.push(fragment.into());
            } else if !line.is_empty() && !line.starts_with(';') {
                case.lines.push(line.into());
            }
        }
        if is_shared {
            shared = case;
        } else {
            cases.push(case);
        }
    }
    cases
}

impl Case {
    /// The code of the rule that it breaks, if it breaks one.
    pub fn code(&self) -> Option<&str> {
        let code = self.verdict.trim_start_matches("warning:");
        (code != "ok").then_some(code)
    }

    /// The VUIDs that it must cite.
    pub fn vuids(&self) -> impl Iterator<Item = &str> {
        let words = self.words.iter().map(String::as_str);
        words.filter(|word| word.starts_with("VUID-"))
    }

    /// Validates the module. The error says how the result differs from what was expected.
    pub fn run(&self) -> Result<(), String> {
        let options = self.options();
        let words = self.assemble(options.target_env)?;
        let binary = Binary::parse(&words).map_err(|error| error.to_string())?;
        let diagnostics = diagnose(&binary, &options, Warnings::Report);

        let mut result = self.judge(&diagnostics);
        if self.expects_warning() {
            result = result.and_then(|()| check_other_policies(&binary, &options));
        }
        result.map_err(|mut complaint| {
            for diagnostic in &diagnostics {
                complaint += "\n";
                complaint += &diagnostic.render("", false);
            }
            complaint
        })
    }

    fn judge(&self, diagnostics: &[Diagnostic]) -> Result<(), String> {
        let Some(code) = self.code() else {
            return require(diagnostics.is_empty(), "no diagnostic");
        };
        let (errors, warnings): (Vec<_>, Vec<_>) = diagnostics
            .iter()
            .partition(|diagnostic| diagnostic.severity == Severity::Error);
        let judged = if self.expects_warning() {
            require(errors.is_empty(), "no error")?;
            warnings
        } else {
            errors
        };

        let expected: BTreeSet<&str> = code.split('+').collect();
        let broken: BTreeSet<&str> = judged.iter().map(|found| found.code).collect();
        require(
            broken == expected,
            &format!("{} and no other rule", self.verdict),
        )?;
        for vuid in self.vuids() {
            require(
                judged
                    .iter()
                    .any(|found| found.vuid.as_deref() == Some(vuid)),
                vuid,
            )?;
        }
        for fragment in &self.fragments {
            require(
                judged.iter().any(|found| found.message.contains(fragment)),
                fragment,
            )?;
        }
        let help = judged[0].help.concat();
        for word in &self.words {
            match word.strip_prefix("advises:") {
                Some("") => require(help.is_empty(), "no advice")?,
                Some(flag) => require(help.contains(flag), word)?,
                None => {}
            }
        }
        Ok(())
    }

    fn expects_warning(&self) -> bool {
        self.verdict.starts_with("warning:")
    }

    fn has_word(&self, wanted: &str) -> bool {
        self.words.iter().any(|word| word == wanted)
    }

    fn assemble(&self, env: TargetEnv) -> Result<Vec<u32>, String> {
        const VERSION_WORD: usize = 1;
        let text = if self.has_word("verbatim") {
            self.lines.join("\n")
        } else {
            arrange::whole_module(&self.lines)
        };
        let options = AssembleOptions {
            env,
            preserve_numeric_ids: false,
        };
        let mut words =
            assemble(text.as_bytes(), &options).map_err(|error| error.render("", false))?;
        if self.has_word("written-for-1.6") {
            words[VERSION_WORD] = Version::V1_6.word();
        }
        Ok(words)
    }

    fn options(&self) -> Options {
        let mut options = Options::default();
        let mut words = self.words.iter();
        while let Some(word) = words.next() {
            if let Some(env) = TargetEnv::from_name(word) {
                options.target_env = env;
            }
            let Some(flag) = word.strip_prefix("--") else {
                continue;
            };
            if let Some(limit) = options.limit(flag) {
                *limit = words.next().unwrap().parse().unwrap();
            } else if let Some(layout) = options.descriptor_layout(flag) {
                *layout = Some(words.next().unwrap().parse().unwrap());
            } else {
                *options.switch(flag).expect("a known flag") = true;
            }
        }
        options
    }
}

/// A module with only warnings has nothing to say if they are ignored, and errors if they are
/// denied.
fn check_other_policies(binary: &Binary, options: &Options) -> Result<(), String> {
    require(
        validate(binary, options).is_empty(),
        "nothing when warnings are ignored",
    )?;
    let denied = diagnose(binary, options, Warnings::Deny);
    let has_error = denied.iter().any(|found| found.severity == Severity::Error);
    require(has_error, "an error when warnings are denied")
}

fn require(holds: bool, expected: &str) -> Result<(), String> {
    if holds {
        Ok(())
    } else {
        Err(format!("expected {expected}"))
    }
}
