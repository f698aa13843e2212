//! How much a stage hands on.

use std::ops::Range;

use spirvana_interface::{COMPONENTS, Locations, count_distinct, spans, with_defaults};
use spirvana_ir::prelude::*;

use crate::Stage;

/// The room that the outputs of a stage take, built-ins aside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// The locations that are wholly or partly taken.
    pub locations: u64,
    /// The 32-bit components that are taken.
    pub components: u64,
}

impl Usage {
    /// That of `stage`, which is in `module`. Specialization constants have their defaults.
    pub fn of(module: &Module, stage: &Stage) -> Self {
        let declarations = with_defaults(module);
        let mut locations = Locations::default();
        let mut taken = Vec::new();
        for variable in stage.variables(module, StorageClass::Output) {
            for varying in locations.varyings(&declarations, variable.word(), stage.model) {
                // A span of a matrix has whole locations, however short its columns are.
                let element = module.without_arrays(module.handle(varying.ty));
                let width = match module.type_info(element) {
                    Type::Matrix { column, .. } => module.lane_count(column).min(COMPONENTS),
                    _ => COMPONENTS,
                };
                spans(&declarations, &varying, |span| {
                    let width = span.components.len().min(width as usize) as u64;
                    taken.push((span.locations, width));
                });
            }
        }
        let area =
            |(locations, width): &(Range<u64>, u64)| (locations.end - locations.start) * width;
        Self {
            components: taken.iter().map(area).sum(),
            locations: count_distinct(taken.into_iter().map(|(locations, _)| locations)),
        }
    }
}
