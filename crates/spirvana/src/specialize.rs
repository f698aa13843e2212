//! Making many variants of one module by fixing its specialization constants.

use spirvana_core::Binary;
use spirvana_ir::prelude::*;

use crate::{Error, Optimizer, Result, did_you_mean};

/// Enough to carry the values through the code and drop what they decide: branches, loops that are shorter when written
/// out, and the local arrays that those indexed. Other loops are left for the driver to unroll.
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

/// A module that is parsed and validated once, and then specialized any number of times, from any thread.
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
}

impl Specializer {
    /// Reads a module under the environment and settings of `optimizer`, whose passes run on each variant before the
    /// clean-up. `Optimizer::new(env)` is the usual one.
    ///
    /// # Errors
    /// [`crate::ErrorKind::Binary`] or [`crate::ErrorKind::Invalid`] for a bad module.
    pub fn new(words: &[u32], mut optimizer: Optimizer) -> Result<Self> {
        let input = Binary::parse(words)?.into_owned();
        let module = optimizer.guarded(&input, || optimizer.load(&input).map(analyze))?;
        optimizer
            .add_flag("--preserve-spec-constants")?
            .add_flags(CLEAN_UP)?;
        let constants = module.section(Section::Globals).filter_map(|id| {
            Some(SpecConstant {
                spec_id: module.decoration_value(id, Decoration::SpecId)?,
                name: module.name(id).map(String::from),
                id,
            })
        });
        Ok(Self {
            constants: constants.collect(),
            input,
            module,
            optimizer,
        })
    }

    /// The constants that can be set.
    pub fn constants(&self) -> &[SpecConstant] {
        &self.constants
    }

    /// The module with some constants fixed; the others stay specializable. Each pair is a `SpecId` or a name, and a
    /// value as in assembly text, or `true` or `false`. As in Vulkan, a `SpecId` that the module lacks has no effect.
    ///
    /// # Errors
    /// [`crate::ErrorKind::Options`] if the module has no constant of such a name, or a value is not of its type.
    pub fn specialize(&self, values: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Vec<u32>> {
        self.optimizer
            .guarded(&self.input, || self.make_variant(values))
    }

    fn make_variant(&self, values: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Vec<u32>> {
        let mut module = self.module.clone();
        for (key, value) in values
            .iter()
            .map(|(key, value)| (key.as_ref(), value.as_ref()))
        {
            for id in self.find(key)? {
                let set = if module.is_constant(id) {
                    Err("it is given twice".into())
                } else {
                    spirvana_passes_values::set_default(&mut module, id, value)
                };
                set.map_err(|reason| {
                    Error::options(format!("cannot set `{key}`: {reason}"), None)
                })?;
                spirvana_passes_values::freeze(&mut module, id);
            }
        }
        self.optimizer
            .transform(&mut module, &self.input, |_, _| {})?;
        self.optimizer.write(&mut module, &self.input)
    }

    /// Constants that share a `SpecId` are set together.
    fn find(&self, key: &str) -> Result<impl Iterator<Item = Id>> {
        let by_name = || {
            self.constants
                .iter()
                .find(|constant| constant.name.as_deref() == Some(key))
        };
        let spec_id = key
            .parse()
            .ok()
            .or_else(|| Some(by_name()?.spec_id))
            .ok_or_else(|| {
                let names = self
                    .constants
                    .iter()
                    .filter_map(|constant| constant.name.as_deref());
                let advice =
                    "optimising removes unused ones, unless `--preserve-spec-constants` is given";
                let help = did_you_mean(key, names).unwrap_or(advice.into());
                Error::options(
                    format!("the module has no specialization constant `{key}`"),
                    help,
                )
            })?;
        Ok(self
            .constants
            .iter()
            .filter(move |constant| constant.spec_id == spec_id)
            .map(|constant| constant.id))
    }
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
