//! Specialization constants, and how users name them.

use rustc_hash::FxHashMap;
use spirvana_eval::Scalar;
use spirvana_grammar::{BuiltIn, ExecutionMode};
use spirvana_ir::prelude::*;

use super::types::scalar_of;

/// Values of specialization constants by `SpecId`.
pub(crate) type Specialization = FxHashMap<u32, u64>;

#[derive(Clone, Copy)]
pub(crate) struct SpecConstant {
    /// Its `SpecId`.
    pub key: u32,
    pub id: Id,
    pub scalar: Scalar,
}

impl SpecConstant {
    /// Those that the host can set.
    pub fn all(module: &Module) -> impl Iterator<Item = Self> {
        module.section(Section::Globals).filter_map(|id| {
            Some(Self {
                key: module.decoration_value(id, Decoration::SpecId)?,
                id,
                scalar: scalar_of(module, id)?,
            })
        })
    }

    /// The `SpecId` of the constant that gives workgroups their width, if one does.
    pub fn workgroup_width(module: &Module) -> Option<u32> {
        let is_size = |&id: &Id| {
            module.op(id) == Op::SpecConstantComposite
                && module.decoration_value(id, Decoration::BuiltIn)
                    == Some(BuiltIn::WorkgroupSize.0)
        };
        let built_in = module.section(Section::Globals).filter(is_size);
        let modes = module
            .section(Section::ExecutionModes)
            .filter_map(|id| Mode::of(module, id));
        let by_mode = modes.filter(|found| found.mode == ExecutionMode::LocalSizeId);
        let words = built_in
            .map(|id| module.words(id))
            .chain(by_mode.map(|found| found.parameters));
        let mut widths = words.filter_map(|sides| Some(module.handle(*sides.first()?)));
        widths.find_map(|width| module.decoration_value(width, Decoration::SpecId))
    }

    /// The one whose `SpecId` or name is `name`.
    pub fn named(module: &Module, name: &str) -> Result<Self, String> {
        let is_named = |constant: &Self| {
            name.parse() == Ok(constant.key) || module.name(constant.id).as_deref() == Some(name)
        };
        let found = Self::all(module).find(is_named);
        found.ok_or_else(|| format!("the module has no specialization constant `{name}`"))
    }
}
