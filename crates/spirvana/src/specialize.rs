//! Making many variants of one module by fixing its specialization constants.

mod limits;

use spirvana_core::{Binary, did_you_mean};
use spirvana_ir::prelude::*;

use crate::{Diagnostic, Error, ErrorKind, Optimizer, Result};

/// Enough to carry the values through the code and drop what they decide: branches, loops that are
/// shorter when written out, and the local arrays that those indexed. Other loops are left for the
/// driver to unroll.
const CLEAN_UP: [&str; 9] = [
    "--fold-spec-const-op-composite",
    "--ccp",
    "--eliminate-dead-branches",
    "--loop-unroll-small",
    "--simplify-instructions",
    "--scalar-replacement",
    "--ssa-rewrite",
    "--eliminate-dead-code-aggressive",
    "--merge-blocks",
];

/// A module that is parsed and validated once, and then specialized any number of times, from any
/// thread.
///
/// It works on values in SSA form, so optimise the module once beforehand.
pub struct Specializer {
    input: Binary<'static>,
    module: Module,
    optimizer: Optimizer,
    constants: Vec<SpecConstant>,
}

/// A constant that can be set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpecConstant {
    /// Its `SpecId`.
    pub spec_id: u32,
    /// Its `OpName`.
    pub name: Option<String>,
    id: Id,
    /// Whether some values could make the module invalid.
    is_constrained: bool,
}

/// A value for one constant, with the key that the caller named it by.
#[derive(Clone, Copy)]
struct Setting<'a> {
    constant: &'a SpecConstant,
    key: &'a str,
    value: &'a str,
}

impl Specializer {
    /// Reads a module under the environment and settings of `optimizer`, whose passes run on each
    /// variant before the clean-up. `Optimizer::new(env)` is the usual one.
    ///
    /// # Errors
    /// [`crate::ErrorKind::Binary`] or [`crate::ErrorKind::Invalid`] for a bad module.
    pub fn new(words: &[u32], mut optimizer: Optimizer) -> Result<Self> {
        let input = Binary::parse(words)?.into_owned();
        let module = optimizer.guarded(&input, || optimizer.load(&input).map(analyze))?;
        optimizer
            .add_flag("--preserve-spec-constants")?
            .add_flags(CLEAN_UP)?;
        Ok(Self {
            constants: settable_constants(&module),
            input,
            module,
            optimizer,
        })
    }

    /// The constants that can be set.
    pub fn constants(&self) -> &[SpecConstant] {
        &self.constants
    }

    /// The module with some constants fixed; the others stay specializable. Each pair is a `SpecId`
    /// or a name, and a value as in assembly text, or `true` or `false`. As in Vulkan, a `SpecId`
    /// that the module lacks has no effect.
    ///
    /// # Errors
    /// [`crate::ErrorKind::Options`] if the module has no constant of such a name, or a value is
    /// not of its type. [`ErrorKind::Invalid`] if a value makes the module invalid, as a workgroup
    /// size of 0 does.
    pub fn specialize(&self, values: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Vec<u32>> {
        let mut settings = Vec::new();
        for (key, value) in values {
            let key = key.as_ref();
            let value = value.as_ref();
            let spec_id = self.spec_id(key)?;
            // Constants that share a `SpecId` are set together.
            let named = self
                .constants
                .iter()
                .filter(|constant| constant.spec_id == spec_id);
            settings.extend(named.map(|constant| Setting {
                constant,
                key,
                value,
            }));
        }
        self.optimizer.guarded(&self.input, || {
            self.make_variant(&settings)
                .map_err(|error| self.blame(&settings, error))
        })
    }

    fn make_variant(&self, settings: &[Setting]) -> Result<Vec<u32>> {
        let mut module = self.module.clone();
        for setting in settings {
            setting.apply(&mut module)?;
        }
        self.optimizer
            .transform(&mut module, &self.input, |_, _| {})?;

        let may_be_invalid = settings
            .iter()
            .any(|setting| setting.constant.is_constrained);
        if may_be_invalid && let Some(problem) = limits::find_empty(&module) {
            return Err(Error::new(
                ErrorKind::Invalid,
                [Diagnostic::error("specialize", problem)],
            ));
        }
        let words = self.optimizer.write(&mut module, &self.input)?;
        if may_be_invalid && !self.optimizer.skip_validation {
            crate::validate(&words, &self.optimizer.validator_options())?;
        }
        Ok(words)
    }

    /// Rewrites the error for an invalid variant so that it names the constants at fault.
    fn blame(&self, settings: &[Setting], error: Error) -> Error {
        if error.kind() != ErrorKind::Invalid {
            return error;
        }
        let fault = &error.diagnostics()[0];
        // A setting is innocent if the same fault remains without it.
        let mut needed = settings.to_vec();
        for suspect in settings
            .iter()
            .filter(|setting| setting.constant.is_constrained)
        {
            let mut others = needed.clone();
            others.retain(|setting| setting.constant != suspect.constant);
            let is_same = |other: Error| other.diagnostics()[0].message == fault.message;
            if self.make_variant(&others).is_err_and(is_same) {
                needed = others;
            }
        }
        needed.retain(|setting| setting.constant.is_constrained);
        let culprits: Vec<String> = needed.iter().map(Setting::describe).collect();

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

    /// The `SpecId` that `key` spells, or that of the constant with this name.
    fn spec_id(&self, key: &str) -> Result<u32> {
        if let Ok(spec_id) = key.parse() {
            return Ok(spec_id);
        }
        let has_name = |constant: &&SpecConstant| constant.name.as_deref() == Some(key);
        if let Some(constant) = self.constants.iter().find(has_name) {
            return Ok(constant.spec_id);
        }
        let names = self
            .constants
            .iter()
            .filter_map(|constant| constant.name.as_deref());
        let advice = "optimising removes unused ones, unless `--preserve-spec-constants` is given";
        let help = did_you_mean(key, names).unwrap_or(advice.into());
        Err(Error::options(
            format!("the module has no specialization constant `{key}`"),
            help,
        ))
    }
}

impl Setting<'_> {
    /// Makes the constant an ordinary one with this value.
    fn apply(&self, module: &mut Module) -> Result<()> {
        let id = self.constant.id;
        let refuse =
            |reason: &str| Error::options(format!("cannot set `{}`: {reason}", self.key), None);
        if module.is_constant(id) {
            return Err(refuse("it is given twice"));
        }
        spirvana_passes_values::set_default(module, id, self.value)
            .map_err(|reason| refuse(&reason))?;
        spirvana_passes_values::freeze(module, id);
        Ok(())
    }

    fn describe(&self) -> String {
        let spec_id = self.constant.spec_id;
        match &self.constant.name {
            Some(name) => format!("`{name}` (SpecId {spec_id}) to {}", self.value),
            None => format!("the constant with SpecId {spec_id} to {}", self.value),
        }
    }
}

fn settable_constants(module: &Module) -> Vec<SpecConstant> {
    let mut constants = Vec::new();
    let mut is_clear = IdSet::new(module);
    for id in module.section(Section::Globals) {
        if let Some(spec_id) = module.decoration_value(id, Decoration::SpecId) {
            constants.push(SpecConstant {
                spec_id,
                name: module.name(id).map(String::from),
                id,
                is_constrained: limits::is_constrained(module, id, &mut is_clear),
            });
        }
    }
    constants
}

/// Works out once what each variant would otherwise work out for itself.
fn analyze(mut module: Module) -> Module {
    module.build_index();
    for function in module.bodies() {
        // Clones share the graph, which computes its parts when they are first asked for.
        let cfg = module.cfg(function);
        cfg.structure(&module);
        cfg.is_reachable(module.entry(function));
    }
    module
}
