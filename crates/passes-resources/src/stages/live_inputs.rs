//! Finds what a stage needs from the stage before it.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use rustc_hash::FxHashSet;
use spirvana_grammar::{BuiltIn, ExecutionModel};
use spirvana_ir::PointerUse;
use spirvana_ir::prelude::*;

use super::footprint::{Footprints, Place};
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
    /// Those of `PointSize`, `ClipDistance` and `CullDistance`, by number. Other built-ins always count as read.
    pub built_ins: BTreeSet<u32>,
}

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    context.warn(
        Id::NONE,
        format!("live inputs: {}", LiveInputs::of(module)?),
    );
    Ok(())
}

impl LiveInputs {
    /// What any entry point of `module` may read. Before a fragment shader comes the rasterizer, which reads all three
    /// built-ins. Remove dead code first for the smallest sets.
    ///
    /// # Errors
    /// If an input that is read has no known location.
    pub fn of(module: &Module) -> Result<Self, PassError> {
        let (mut live, mut footprints) = (Self::default(), Footprints::default());
        if module
            .entry_points()
            .any(|(_, entry)| entry.model == ExecutionModel::Fragment)
        {
            live.built_ins
                .extend(OPTIONAL_BUILT_INS.map(|built_in| built_in.0));
        }
        let mut listed: FxHashSet<Id> = module
            .entry_points()
            .flat_map(|(id, _)| module.interface(id).iter())
            .collect();
        for variable in stage_variables(module, StorageClass::Input) {
            listed.remove(&variable.id);
            live.add_reads(module, &variable, &mut footprints)?;
        }
        // What is left is untyped, or has an element for each vertex in only some of its stages.
        let is_read_input =
            |&id: &Id| module.storage_class(id) == Some(StorageClass::Input) && module.is_used(id);
        listed
            .into_iter()
            .filter(is_read_input)
            .min()
            .map_or(Ok(live), |variable| Err(unknown_place(variable)))
    }

    /// Adds what is read of `variable`.
    pub(super) fn add_reads(
        &mut self,
        module: &Module,
        variable: &StageVariable,
        footprints: &mut Footprints,
    ) -> PassResult {
        let uses = module.pointer_uses(variable.id);
        let reads = uses
            .filter(|&(found, kind)| kind != PointerUse::Derives && !only_writes(module, found));
        let is_input = module.storage_class(variable.id) == Some(StorageClass::Input);
        let passed_through =
            (is_input && module.is_used_implicitly(variable.id)).then_some(variable.id);
        let mut seen = FxHashSet::default();
        for pointer in reads
            .map(|(found, _)| module.arg(found.user, found.position))
            .chain(passed_through)
        {
            for place in footprints.of(module, variable, pointer) {
                match place {
                    _ if !seen.insert(place.clone()) => {}
                    Place::Locations(range) => self
                        .locations
                        .extend(range.filter_map(|n| u32::try_from(n).ok())),
                    Place::BuiltIn(built_in) => self
                        .built_ins
                        .extend(OPTIONAL_BUILT_INS.contains(&built_in).then_some(built_in.0)),
                    Place::Unknown => return Err(unknown_place(variable.id)),
                }
            }
        }
        Ok(())
    }

    /// Whether any of `place` may be read.
    pub(super) fn overlaps(&self, place: &Place) -> bool {
        match place {
            Place::Locations(range) => u32::try_from(range.start).map_or(true, |start| {
                self.locations
                    .range(start..)
                    .next()
                    .is_some_and(|&location| u64::from(location) < range.end)
            }),
            Place::BuiltIn(built_in) => {
                !OPTIONAL_BUILT_INS.contains(built_in) || self.built_ins.contains(&built_in.0)
            }
            Place::Unknown => true,
        }
    }
}

fn unknown_place(variable: Id) -> PassError {
    PassError::new(variable, "the locations of this variable are not known")
}

pub(super) fn only_writes(module: &Module, Use { user, position }: Use) -> bool {
    matches!(
        (module.op(user), position),
        (Op::Store, Store::POINTER) | (Op::CopyMemory, CopyMemory::TARGET)
    )
}

impl fmt::Display for LiveInputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let built_ins = self
            .built_ins
            .iter()
            .map(|&number| BuiltIn(number))
            .filter(|built_in| built_in.info().is_some());
        let items: Vec<_> = self
            .locations
            .iter()
            .map(u32::to_string)
            .chain(built_ins.map(|name| name.to_string()))
            .collect();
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
        for item in text.split(',').map(str::trim).filter(|_| text != "none") {
            match (item.parse(), BuiltIn::KIND.enumerant_named(item)) {
                (Ok(location), _) => live.locations.insert(location),
                (_, Some(built_in)) => live.built_ins.insert(built_in.value),
                _ => return Err(format!("{item:?} is neither a location nor a built-in")),
            };
        }
        Ok(live)
    }
}
