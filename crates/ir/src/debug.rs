//! Source-level debug information: keeping it true while the code changes.
//!
//! The three debug sets number their common instructions alike, so [`ShaderDebug`] names them in all three.

use smallvec::SmallVec;
use spirvana_grammar::{Op, ShaderDebug};

use crate::module::Record;
use crate::views::ExtInst;
use crate::{Arg, Block, Id, Location, Module, Section, Type, Use, args};

/// Where `DebugDeclare` has its variable and `DebugValue` its value.
const SUBJECT: usize = ExtInst::OPERANDS + 1;
const EXPRESSION: usize = SUBJECT + 1;
/// The number of the operation that reads through a pointer.
const DEREF: u32 = 0;

impl Module {
    /// Whether `id` is an instruction of a debug-information set.
    #[inline]
    pub fn is_debug(&self, id: Id) -> bool {
        self.has_flag(id, Record::DEBUG)
    }

    /// Which debug instruction `id` is.
    #[inline]
    pub fn debug_kind(&self, id: Id) -> Option<ShaderDebug> {
        self.is_debug(id)
            .then(|| ShaderDebug(self.words(id)[ExtInst::NUMBER]))
    }

    /// Whether the module imports a debug-information set.
    #[inline]
    pub fn has_debug_info(&self) -> bool {
        self.imports.iter().any(|(_, set)| set.is_debug_info())
    }

    /// The debug instructions that say which source variable lives in `variable`.
    pub fn debug_declares(&self, variable: Id) -> SmallVec<[Id; 2]> {
        let describing = self
            .weak_uses(variable)
            .filter(|found| found.position == SUBJECT)
            .map(|found| found.user);
        let declares =
            |&user: &Id| match (self.debug_kind(user), self.operands(user).get(EXPRESSION)) {
                (Some(ShaderDebug::DebugDeclare), Some(_)) => true,
                // With an empty expression, the source variable is the pointer itself.
                (Some(ShaderDebug::DebugValue), Some(expression)) => {
                    self.words(expression).len() > ExtInst::OPERANDS
                }
                _ => false,
            };
        describing.filter(declares).collect()
    }

    /// Records after `anchor` that the source variable of `declare` now holds `value`, or that the part of it at the
    /// constant `indices` does. `anchor` may be a label, a phi or a variable.
    pub fn add_debug_value(&mut self, declare: Id, value: Id, indices: &[Id], anchor: Id) -> Id {
        let expression = match self.debug_kind(declare) {
            // That one went through the pointer, with an expression that dereferences it.
            Some(ShaderDebug::DebugValue) => {
                self.debug_global(declare, ShaderDebug::DebugExpression, &[])
            }
            _ => self.arg(declare, EXPRESSION),
        };
        let record = self.create_debug_value(declare, value, expression, indices);
        // Slang states each value itself, right before it stores it.
        let stated = self.record(anchor).previous;
        if self.op(anchor) == Op::Store
            && self.is_debug(stated)
            && self.words(stated) == self.words(record)
        {
            self.remove(record);
            return stated;
        }
        let line = self
            .location(anchor)
            .line
            .some()
            .unwrap_or(self.location(declare).line);
        self.set_location(
            record,
            Location {
                line,
                ..self.location(declare)
            },
        );
        let is_leading =
            matches!(self.op(anchor), Op::Label | Op::Phi) || self.op(anchor).is_variable();
        self.move_before(
            record,
            if is_leading {
                self.body_start(self.block(anchor))
            } else {
                self.record(anchor).next
            },
        );
        record
    }

    /// Records before `anchor` that the source variable of `declare`, or the part of it at the constant `indices`,
    /// lives in the memory at `pointer`.
    pub fn add_debug_home(&mut self, declare: Id, pointer: Id, indices: &[Id], anchor: Id) {
        let is_literal = self
            .extended(declare)
            .is_some_and(|(set, _)| !set.is_non_semantic());
        let deref = if is_literal {
            Arg::Literal(DEREF)
        } else {
            self.u32_constant(DEREF).into()
        };
        let operation = self.debug_global(declare, ShaderDebug::DebugOperation, &[deref]);
        let expression =
            self.debug_global(declare, ShaderDebug::DebugExpression, &args![operation]);
        let record = self.create_debug_value(declare, pointer, expression, indices);
        self.set_location(record, self.location(declare));
        self.move_before(record, anchor);
    }

    fn create_debug_value(&mut self, declare: Id, value: Id, expression: Id, indices: &[Id]) -> Id {
        let mut args: SmallVec<[Arg; 8]> = self.args(declare).collect();
        for &index in indices {
            // An index must be an `OpConstant`, and folding may have left a null in the access chain.
            args.push(
                if self.op(index) == Op::ConstantNull {
                    self.zero(self.ty(index))
                } else {
                    index
                }
                .into(),
            );
        }
        args[ExtInst::NUMBER] = ShaderDebug::DebugValue.0.into();
        args[SUBJECT..=EXPRESSION].copy_from_slice(&args![value, expression]);
        self.create(Op::ExtInst, self.ty(declare), args)
    }

    /// A `DebugInfoNone` of the same set as the debug instruction `like`.
    pub fn debug_none(&mut self, like: Id) -> Id {
        self.debug_global(like, ShaderDebug::DebugInfoNone, &[])
    }

    /// The global debug instruction with these `operands`, of the same set as `like`: found, or else added. It is
    /// for the few that passes need again and again.
    pub fn debug_global(&mut self, like: Id, kind: ShaderDebug, operands: &[Arg]) -> Id {
        let args = args![self.arg(like, ExtInst::IMPORT), kind.0]
            .into_iter()
            .chain(operands.iter().copied());
        let is_it =
            |&id: &Id| self.is_debug(id) && !self.is_removed(id) && self.args(id).eq(args.clone());
        if let Some(known) = self.debug_globals.iter().copied().find(is_it) {
            return known;
        }
        let found = self.section(Section::Globals).find(is_it);
        let id =
            found.unwrap_or_else(|| self.add(Section::Globals, Op::ExtInst, self.ty(like), args));
        self.debug_globals.push(id);
        id
    }

    /// Takes `value` out of the debug instructions in the blocks that `in_block` accepts.
    pub fn drop_debug_uses(&mut self, value: Id, in_block: impl Fn(Block) -> bool) {
        let uses = self
            .weak_uses(value)
            .filter(|found| self.block_of(found.user).is_some_and(&in_block));
        for found in uses.collect::<SmallVec<[Use; 4]>>() {
            self.drop_debug_use(value, found);
        }
    }

    /// Takes the removed `target` out of a debug instruction.
    pub(crate) fn drop_debug_use(&mut self, target: Id, Use { user, position }: Use) {
        match self.debug_kind(user) {
            // Without the record, a debugger would go on showing the value before.
            Some(ShaderDebug::DebugValue)
                if position == SUBJECT && self.storage_class(target).is_none() =>
            {
                // Any other type could keep a capability alive, or need one that the module lacks.
                let is_plain = self.scalar_width(self.ty(target)) == Some(32)
                    && !matches!(self.value_type(target), Type::Cooperative { .. });
                let ty = if is_plain {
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
