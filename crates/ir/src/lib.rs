//! The editable module: its storage, the editor that owns every change, and the analyses that
//! passes share.
//!
//! Every instruction is an [`Id`], and an operand holds the [`Id`] of its definition, so following
//! one is an array access. Id numbers matter only when the module is read and written.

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
pub use edit::{Cloner, SsaBuilder};
pub use effects::Effects;
pub use floats::{FloatFreedoms, FloatRules};
pub use handles::{Arg, Block, BlockMap, Function, FunctionMap, Id, IdMap, IdSet, Ids};
pub use load::LoadError;
pub use module::{Location, Module, Section, Use};
pub use pass::{Action, Context, Note, Options, Pass, PassError, PassResult, Run};
pub use placement::Place;
pub use pointers::PointerUse;
pub use types::Type;
pub use walk::Cursor;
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
