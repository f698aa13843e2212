//! The editable module: its storage, the editor that owns every change, and the analyses that
//! passes share.
//!
//! Every instruction is an [`Id`], and an operand holds the [`Id`] of its definition, so following
//! one is an array access. Id numbers matter only when the module is read and written.
//!
//! A pass is a function from a [`Module`] and a [`Context`] to a [`PassResult`], and starts with
//! `use` of the [`prelude`].
//!
//! | To | Use |
//! |---|---|
//! | Walk the code while changing it | [`Module::bodies`], [`Cursor`] |
//! | Read operands by name | The [`views`], such as [`views::Load`] |
//! | Read and make types and constants | [`Module::type_info`], [`Module::scalar_constant`] |
//! | Add instructions | [`Module::before`], which gives a [`Builder`] |
//! | Change and remove them | [`Module::set_arg`], [`Module::replace`], [`Module::remove`] |
//! | Ask whether one may go or move | [`Module::effects`], [`Module::may_run`] |
//! | Ask whether a change pays | [`Module::cost`], [`Goal::accepts`] |
//!
//! What is not documented here serves Spirvana's own passes, and may change in any release.

pub mod analysis;
mod annotations;
mod builder;
mod check;
mod constants;
mod cost;
mod debug;
mod definitions;
mod edit;
mod effects;
mod entry_points;
mod floats;
mod handles;
mod interface;
#[doc(hidden)]
pub mod legality;
mod load;
mod module;
mod pass;
mod placement;
mod pointers;
mod types;
pub mod views;
mod walk;
mod write;

pub use annotations::Decorated;
pub use builder::Builder;
pub use cost::{Cost, Goal};
#[doc(hidden)]
pub use edit::{Cloner, SsaBuilder};
pub use effects::Effects;
pub use floats::{FloatFreedoms, FloatRules};
pub use handles::{Arg, Block, BlockMap, Function, FunctionMap, Id, IdMap, IdSet, Ids};
#[doc(hidden)]
pub use load::LoadError;
pub use module::{Location, Module, Section, Use};
pub use pass::{Action, Context, Note, Options, Pass, PassError, PassResult, Run};
pub use placement::Place;
pub use pointers::PointerUse;
pub use types::Type;
pub use walk::Cursor;
#[doc(hidden)]
pub use write::WriteError;

/// What nearly every pass needs.
pub mod prelude {
    pub use spirvana_grammar::{Capability, Decoration, ExtSet, Op, StorageClass, Version};

    pub use crate::views::*;
    pub use crate::{
        Arg, Block, BlockMap, Context, Cost, Cursor, Effects, Function, FunctionMap, Goal, Id,
        IdMap, IdSet, Module, PassError, PassResult, Place, Section, Type, Use, args,
    };
}
