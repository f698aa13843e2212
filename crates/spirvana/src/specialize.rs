//! Making many variants of one module by fixing its specialization constants.
//!
//! ```
//! # fn build(words: &[u32]) -> spirvana::Result<()> {
//! use spirvana::specialize::{BatchOptions, Specializer, combinations};
//!
//! let mut optimizer = spirvana::Optimizer::default();
//! optimizer.add_flags(["-Oz", "--strip-debug"])?;
//! let specializer = Specializer::new(words, optimizer)?;
//! let one = specializer.specialize(&[("fog", "true"), ("lights", "2")])?;
//!
//! let choices = [("fog", ["false", "true"].as_slice()), ("lights", &["1", "2", "4"])];
//! let variants = specializer.specialize_all(&combinations(&choices), &BatchOptions::default())?;
//! assert_eq!(variants.modules[variants.module_of[4]].words, one);
//! # Ok(())
//! # }
//! ```

mod batch;
mod limits;
mod names;
mod outcomes;
mod passes;
mod template;

use spirvana_core::Binary;
use spirvana_ir::Module;

pub use self::batch::{BatchOptions, Variant, Variants, combinations};
use self::template::{Setting, Template};
use crate::opt::{diagnose_notes, lack_of_lines};
use crate::{Diagnostic, Error, ErrorKind, Optimizer, Result};

/// A module that is parsed, validated and optimised once, and then specialized any number of
/// times, from any thread.
pub struct Specializer {
    input: Binary<'static>,
    /// Those of the input, so that no pass can take one's name away.
    constants: Vec<SpecConstant>,
    /// The module after the work that all variants share.
    template: Template,
    /// What runs on each variant.
    optimizer: Optimizer,
    /// The warning for variants with side files, if the input has no lines.
    lack_of_lines: Option<Diagnostic>,
}

/// A constant that can be set.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SpecConstant {
    /// Its `SpecId`.
    pub spec_id: u32,
    /// Its `OpName`.
    pub name: Option<String>,
}

/// A variant, and what the passes had to say of it.
struct Made {
    variant: Variant,
    warnings: Vec<Diagnostic>,
}

impl Specializer {
    /// Reads a module under the environment and settings of `optimizer`. Each variant is rid of
    /// what its values make dead, and then goes through that optimiser's passes. If those include
    /// no recipe and the module is unoptimised, it is first optimised as by `-O`.
    ///
    /// # Errors
    /// [`crate::ErrorKind::Binary`] or [`crate::ErrorKind::Invalid`] for a bad module.
    pub fn new(words: &[u32], mut optimizer: Optimizer) -> Result<Self> {
        // A constant that one variant leaves unused and unset may still be set later.
        optimizer.options.preserve_spec_constants = true;
        let input = Binary::parse(words)?.into_owned();
        let mut module = optimizer.guarded(&input, || optimizer.load(&input))?;
        let constants = names::constants(&module);
        let lack_of_lines = lack_of_lines(&module);
        let template = optimizer.guarded(&input, || {
            passes::prepare(&mut module, &optimizer, &input)?;
            Ok(Template::new(module))
        })?;
        Ok(Self {
            input,
            constants,
            template,
            optimizer: passes::for_each_variant(&optimizer),
            lack_of_lines,
        })
    }

    /// The constants that can be set.
    pub fn constants(&self) -> &[SpecConstant] {
        &self.constants
    }

    /// The module with some constants fixed; the others stay specializable. Each pair is a `SpecId`
    /// or a name, and a value as in assembly text, or `true` or `false`. As in Vulkan, a `SpecId`
    /// that the module lacks has no effect. [`Self::specialize_all`] also gives warnings and side
    /// files.
    ///
    /// # Errors
    /// [`crate::ErrorKind::Options`] if the module has no constant of such a name, or a value is
    /// not of its type. [`ErrorKind::Invalid`] if a value makes the module invalid, as a workgroup
    /// size of 0 does. [`ErrorKind::Failed`] if a pass fails, or `--verify` finds a difference.
    pub fn specialize(&self, values: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Vec<u32>> {
        let made = self.make(&self.settings(values)?, false)?;
        Ok(made.variant.words)
    }

    fn settings<'a>(
        &self,
        values: &'a [(impl AsRef<str>, impl AsRef<str>)],
    ) -> Result<Vec<Setting<'a>>> {
        let mut settings = Vec::new();
        for (key, value) in values {
            let key = key.as_ref();
            settings.push(Setting {
                spec_id: names::spec_id(key, &self.constants)?,
                key,
                value: value.as_ref(),
            });
        }
        Ok(settings)
    }

    fn make(&self, settings: &[Setting], with_side_file: bool) -> Result<Made> {
        self.optimizer.guarded(&self.input, || {
            let made = self.make_valid(settings, with_side_file);
            let made = made.map_err(|error| self.blame(settings, error))?;
            #[cfg(feature = "tools")]
            let made = self.verified(made, settings)?;
            Ok(made)
        })
    }

    fn make_valid(&self, settings: &[Setting], with_side_file: bool) -> Result<Made> {
        let (optimizer, input) = (&self.optimizer, &self.input);
        let may_be_invalid = settings
            .iter()
            .any(|setting| self.template.is_constrained(setting.spec_id));
        let check = |module: &Module| match may_be_invalid {
            true => limits::check(module),
            false => Ok(()),
        };

        let mut module = self.template.with(settings)?;
        let made = if with_side_file {
            let split = optimizer.split(&module, input, |_, _| {}, check)?;
            Made {
                variant: Variant {
                    words: split.words,
                    side_file: Some(split.side_file),
                },
                warnings: split.warnings,
            }
        } else {
            let context = optimizer.transform(&mut module, input, |_, _| {})?;
            check(&module)?;
            Made {
                variant: Variant {
                    words: optimizer.write(&mut module, input)?,
                    side_file: None,
                },
                warnings: diagnose_notes(context, &module, input),
            }
        };
        if may_be_invalid && !optimizer.skip_validation {
            crate::validate(&made.variant.words, &optimizer.validator_options())?;
        }
        Ok(made)
    }

    /// Under `--verify`, compares a variant with the input that has its values and no other change.
    #[cfg(feature = "tools")]
    fn verified(&self, mut made: Made, settings: &[Setting]) -> Result<Made> {
        let (optimizer, input) = (&self.optimizer, &self.input);
        if optimizer.verify {
            let mut plain = Template::new(optimizer.load(input)?).with(settings)?;
            let plain = optimizer.write(&mut plain, input)?;
            let warnings =
                optimizer.check_behavior(&Binary::parse(&plain)?, &made.variant.words)?;
            made.warnings.extend(warnings);
        }
        Ok(made)
    }

    /// Rewrites the error for an invalid variant so that it names the constants at fault.
    fn blame(&self, settings: &[Setting], error: Error) -> Error {
        if error.kind() != ErrorKind::Invalid {
            return error;
        }
        let fault = &error.diagnostics()[0];
        let is_suspect = |setting: &Setting| self.template.is_constrained(setting.spec_id);
        // A setting is innocent if the same fault remains without it.
        let mut needed = settings.to_vec();
        for suspect in settings.iter().filter(|setting| is_suspect(setting)) {
            let mut others = needed.clone();
            others.retain(|setting| setting.spec_id != suspect.spec_id);
            let is_same = |other: Error| other.diagnostics()[0].message == fault.message;
            if self.make_valid(&others, false).is_err_and(is_same) {
                needed = others;
            }
        }
        needed.retain(is_suspect);
        let culprits = Vec::from_iter(needed.iter().map(|setting| self.describe(setting)));

        let message = format!("cannot set {}: {}", culprits.join(" and "), fault.message);
        let mut blame = Diagnostic::error(fault.code, message);
        blame.vuid = fault.vuid.clone();
        // The variant is in no file, so its instructions are mentioned rather than quoted.
        for place in &fault.places {
            blame
                .help
                .push(format!("the variant would have `{}`", place.text));
        }
        Error::new(ErrorKind::Invalid, [blame])
    }

    fn describe(&self, &Setting { spec_id, value, .. }: &Setting) -> String {
        let mut sharing = self.constants.iter().filter(|it| it.spec_id == spec_id);
        match sharing.find_map(|constant| constant.name.as_ref()) {
            Some(name) => format!("`{name}` (SpecId {spec_id}) to {value}"),
            None => format!("the constant with SpecId {spec_id} to {value}"),
        }
    }
}
