//! The module that variants are copied from, and giving its constants their values.

use spirvana_ir::prelude::*;
use spirvana_passes_values::{freeze, set_default};

use super::limits;
use crate::{Error, Result};

/// A value for the constants of one `SpecId`, with the key that the caller named it by.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub spec_id: u32,
    pub key: &'a str,
    pub value: &'a str,
}

pub struct Template {
    module: Module,
    constants: Vec<Settable>,
}

struct Settable {
    spec_id: u32,
    id: Id,
    /// Whether some values could make the module invalid.
    is_constrained: bool,
}

impl Template {
    pub fn new(mut module: Module) -> Self {
        analyze(&mut module);
        let mut constants = Vec::new();
        let mut is_clear = IdSet::new(&module);
        for (id, spec_id) in spec_ids(&module) {
            constants.push(Settable {
                spec_id,
                id,
                is_constrained: limits::is_constrained(&module, id, &mut is_clear),
            });
        }
        Self { module, constants }
    }

    pub fn is_constrained(&self, spec_id: u32) -> bool {
        self.sharing(spec_id).any(|it| it.is_constrained)
    }

    /// A copy in which these constants are ordinary ones with these values.
    pub fn with(&self, settings: &[Setting]) -> Result<Module> {
        let mut module = self.module.clone();
        self.set_defaults(&mut module, settings)?;
        for setting in settings {
            for &Settable { id, .. } in self.sharing(setting.spec_id) {
                freeze(&mut module, id);
                // Folding would take it for any result of its value, and then variants that
                // differ only in an unused constant would differ in their ids.
                if !module.is_used(id) && module.decorations(id).next().is_none() {
                    module.remove(id);
                }
            }
        }
        Ok(module)
    }

    /// Fails if a value of any variant is not of its constant's type, or one is set twice.
    pub fn check_values(&self, variants: &[Vec<Setting>]) -> Result<()> {
        let mut scratch = self.module.clone();
        variants
            .iter()
            .try_for_each(|settings| self.set_defaults(&mut scratch, settings))
    }

    fn set_defaults(&self, module: &mut Module, settings: &[Setting]) -> Result<()> {
        for (position, setting) in settings.iter().enumerate() {
            let refuse = |reason: &str| {
                Error::options(format!("cannot set `{}`: {reason}", setting.key), None)
            };
            let mut earlier = settings[..position].iter();
            let is_repeated = earlier.any(|other| other.spec_id == setting.spec_id);
            for constant in self.sharing(setting.spec_id) {
                if is_repeated {
                    return Err(refuse("it is given twice"));
                }
                set_default(module, constant.id, setting.value).map_err(|why| refuse(&why))?;
            }
        }
        Ok(())
    }

    /// Constants that share a `SpecId` are set together.
    fn sharing(&self, spec_id: u32) -> impl Iterator<Item = &Settable> {
        let constants = self.constants.iter();
        constants.filter(move |constant| constant.spec_id == spec_id)
    }
}

/// Each constant that has a `SpecId`, with that.
pub fn spec_ids(module: &Module) -> impl Iterator<Item = (Id, u32)> {
    let globals = module.section(Section::Globals);
    globals.filter_map(|id| Some((id, module.decoration_value(id, Decoration::SpecId)?)))
}

/// Works out once what each variant would otherwise work out for itself.
fn analyze(module: &mut Module) {
    module.build_index();
    for function in module.bodies() {
        // Clones share the graph, which computes its parts when they are first asked for.
        let cfg = module.cfg(function);
        cfg.structure(module);
        cfg.is_reachable(module.entry(function));
    }
}
