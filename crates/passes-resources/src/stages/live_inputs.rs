//! Finds what a stage needs from the stage before it.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use rustc_hash::FxHashSet;
use spirvana_grammar::{BuiltIn, ExecutionModel};
use spirvana_ir::PointerUse;
use spirvana_ir::prelude::*;

use super::footprint::{Footprint, Footprints};
use super::{StageVariable, stage_variables};

/// The built-ins that a stage need not write unless the next one reads them.
const OPTIONAL_BUILT_INS: [BuiltIn; 3] = [
    BuiltIn::PointSize,
    BuiltIn::ClipDistance,
    BuiltIn::CullDistance,
];

/// The inputs that a stage reads. As text, it is a list such as `0,1,PointSize`, or `none`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LiveInputs {
    /// The locations.
    pub locations: BTreeSet<u32>,
    /// Those of `PointSize`, `ClipDistance` and `CullDistance`, by number. Other built-ins always
    /// count as read.
    pub built_ins: BTreeSet<u32>,
}

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let live = LiveInputs::of(module)?;
    context.warn(Id::NONE, format!("live inputs: {live}"));
    Ok(())
}

impl LiveInputs {
    /// What any entry point of `module` may read. Before a fragment shader comes the rasterizer,
    /// which reads all three built-ins. Remove dead code first for the smallest sets.
    ///
    /// # Errors
    /// If an input that is read has no known location.
    pub fn of(module: &Module) -> Result<Self, PassError> {
        let mut live = Self::default();
        let mut unplaced = FxHashSet::default();
        for (id, entry) in module.entry_points() {
            if entry.model == ExecutionModel::Fragment {
                let numbers = OPTIONAL_BUILT_INS.map(|built_in| built_in.0);
                live.built_ins.extend(numbers);
            }
            unplaced.extend(module.interface(id).iter());
        }

        let mut footprints = Footprints::default();
        for variable in stage_variables(module, StorageClass::Input) {
            unplaced.remove(&variable.id);
            live.add_reads(module, &variable, &mut footprints)?;
        }

        // An input that is left is untyped, or has an element for each vertex in only some stages.
        let is_read_input =
            |&id: &Id| module.storage_class(id) == Some(StorageClass::Input) && module.is_used(id);
        match unplaced.into_iter().filter(is_read_input).min() {
            Some(variable) => Err(unknown_place(variable)),
            None => Ok(live),
        }
    }

    /// Adds what is read of `variable`.
    pub(super) fn add_reads(
        &mut self,
        module: &Module,
        variable: &StageVariable,
        footprints: &mut Footprints,
    ) -> PassResult {
        let mut read_pointers = Vec::new();
        for (found, kind) in module.pointer_uses(variable.id) {
            if kind != PointerUse::Derives && !only_writes(module, found) {
                read_pointers.push(module.arg(found.user, found.position));
            }
        }
        // A geometry shader can pass an input on without naming it.
        let is_input = module.storage_class(variable.id) == Some(StorageClass::Input);
        if is_input && module.is_used_implicitly(variable.id) {
            read_pointers.push(variable.id);
        }

        // Adding a range costs its length, so each is added once.
        let mut seen = FxHashSet::default();
        for pointer in read_pointers {
            for footprint in footprints.of(module, variable, pointer) {
                if seen.insert(footprint.clone()) {
                    self.add(footprint, variable.id)?;
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, footprint: Footprint, variable: Id) -> PassResult {
        match footprint {
            Footprint::Locations(range) => {
                let locations = range.filter_map(|location| u32::try_from(location).ok());
                self.locations.extend(locations);
            }
            Footprint::BuiltIn(built_in) if OPTIONAL_BUILT_INS.contains(&built_in) => {
                self.built_ins.insert(built_in.0);
            }
            Footprint::BuiltIn(_) => {}
            Footprint::Unknown => return Err(unknown_place(variable)),
        }
        Ok(())
    }

    /// Whether any of `footprint` may be read.
    pub(super) fn overlaps(&self, footprint: &Footprint) -> bool {
        match footprint {
            Footprint::Locations(range) => {
                let Ok(start) = u32::try_from(range.start) else {
                    return true;
                };
                let next_live = self.locations.range(start..).next();
                next_live.is_some_and(|&location| u64::from(location) < range.end)
            }
            Footprint::BuiltIn(built_in) => {
                !OPTIONAL_BUILT_INS.contains(built_in) || self.built_ins.contains(&built_in.0)
            }
            Footprint::Unknown => true,
        }
    }
}

fn unknown_place(variable: Id) -> PassError {
    PassError::new(variable, "the locations of this variable are not known")
}

/// Whether an instruction writes through its pointer operand, and does nothing else with it.
pub(super) fn only_writes(module: &Module, Use { user, position }: Use) -> bool {
    matches!(
        (module.op(user), position),
        (Op::Store, Store::POINTER) | (Op::CopyMemory, CopyMemory::TARGET)
    )
}

impl fmt::Display for LiveInputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut items: Vec<String> = self.locations.iter().map(u32::to_string).collect();
        for built_in in self.built_ins.iter().copied().map(BuiltIn) {
            if built_in.info().is_some() {
                items.push(built_in.to_string());
            }
        }
        if items.is_empty() {
            f.write_str("none")
        } else {
            f.write_str(&items.join(","))
        }
    }
}

impl FromStr for LiveInputs {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut live = Self::default();
        if text == "none" {
            return Ok(live);
        }
        for item in text.split(',').map(str::trim) {
            if let Ok(location) = item.parse() {
                live.locations.insert(location);
            } else if let Some(built_in) = BuiltIn::KIND.enumerant_named(item) {
                live.built_ins.insert(built_in.value);
            } else {
                return Err(format!("{item:?} is neither a location nor a built-in"));
            }
        }
        Ok(live)
    }
}
