//! Source-level debug information: keeping it true while the code changes.
//!
//! The three debug sets number their common instructions alike, so [`ShaderDebug`] names them in all three.

use smallvec::SmallVec;
use spirvana_grammar::{Op, ShaderDebug};

use crate::module::Record;
use crate::views::ExtInst;
use crate::{Arg, Id, Module, Section, Use, args};

/// Where `DebugDeclare` has its variable and `DebugValue` its value.
const SUBJECT: usize = ExtInst::OPERANDS + 1;

impl Module {
    /// Whether `id` is an instruction of a debug-information set.
    #[inline]
    pub fn is_debug(&self, id: Id) -> bool {
        self.has_flag(id, Record::DEBUG)
    }

    /// Which debug instruction `id` is.
    #[inline]
    pub fn debug_kind(&self, id: Id) -> Option<ShaderDebug> {
        self.is_debug(id).then(|| ShaderDebug(self.words(id)[ExtInst::NUMBER]))
    }

    /// Whether the module imports a debug-information set.
    #[inline]
    pub fn has_debug_info(&self) -> bool {
        self.imports.iter().any(|(_, set)| set.is_debug_info())
    }

    /// The debug instructions that say which source variable lives in `variable`.
    pub fn debug_declares(&self, variable: Id) -> SmallVec<[Id; 2]> {
        let describing = self.weak_uses(variable).filter(|found| found.position == SUBJECT).map(|found| found.user);
        describing.filter(|&user| self.debug_kind(user).is_some_and(is_about_a_variable)).collect()
    }

    /// Records after `anchor` that the source variable of `declare` now holds `value`, or that the part of it at the
    /// constant `indices` does. `anchor` may be a label, a phi or a variable.
    pub fn add_debug_value(&mut self, declare: Id, value: Id, indices: &[Id], anchor: Id) -> Id {
        let mut args: SmallVec<[Arg; 8]> = self.args(declare).chain(indices.iter().map(|&id| id.into())).collect();
        args[ExtInst::NUMBER] = ShaderDebug::DebugValue.0.into();
        args[SUBJECT] = value.into();
        if self.debug_kind(declare) == Some(ShaderDebug::DebugValue) {
            // That one went through the pointer, with an expression that dereferences it.
            args[SUBJECT + 1] = self.add_debug_global(declare, ShaderDebug::DebugExpression).into();
        }
        let record = self.create(Op::ExtInst, self.ty(declare), args);
        let line = self.location(anchor).line.some().unwrap_or(self.location(declare).line);
        self.set_location(record, crate::Location { line, ..self.location(declare) });
        let is_leading = matches!(self.op(anchor), Op::Label | Op::Phi) || self.op(anchor).is_variable();
        self.move_before(
            record,
            if is_leading { self.body_start(self.block(anchor)) } else { self.record(anchor).next },
        );
        record
    }

    /// A `DebugInfoNone` of the same set as the debug instruction `like`.
    pub fn debug_none(&mut self, like: Id) -> Id {
        let cached = self.debug_none;
        if self.is_removed(cached) || self.words(cached).first() != self.words(like).first() {
            self.debug_none = self.add_debug_global(like, ShaderDebug::DebugInfoNone);
        }
        self.debug_none
    }

    fn add_debug_global(&mut self, like: Id, kind: ShaderDebug) -> Id {
        self.add(Section::Globals, Op::ExtInst, self.ty(like), args![self.arg(like, ExtInst::IMPORT), kind.0])
    }

    /// Takes the removed `target` out of a debug instruction.
    pub(crate) fn drop_debug_use(&mut self, target: Id, Use { user, position }: Use) {
        match self.debug_kind(user) {
            // Without the record, a debugger would go on showing the value before.
            Some(ShaderDebug::DebugValue) if position == SUBJECT && self.storage_class(target).is_none() => {
                let ty = if self.scalar_width(self.ty(target)).is_some() {
                    self.ty(target)
                } else {
                    self.int_type(32, false)
                };
                let undef = self.undef(ty);
                self.set_arg(user, position, undef);
            }
            _ if !self.is_global(user) => self.remove(user),
            _ => {
                let none = self.debug_none(user);
                self.set_arg(user, position, none);
            }
        }
    }
}

fn is_about_a_variable(kind: ShaderDebug) -> bool {
    matches!(kind, ShaderDebug::DebugDeclare | ShaderDebug::DebugValue)
}
