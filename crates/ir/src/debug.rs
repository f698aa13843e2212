//! Source-level debug information: keeping it true while the code changes.
//!
//! The three debug sets number their common instructions alike, so [`ShaderDebug`] names them in
//! all three.

use smallvec::SmallVec;
use spirvana_grammar::{Op, ShaderDebug};

use crate::module::Flags;
use crate::views::ExtInst;
use crate::{Arg, Block, Id, Location, Module, Section, Type, Use, args};

/// Where `DebugDeclare` has its variable and `DebugValue` its value.
const SUBJECT: usize = ExtInst::OPERANDS + 1;
/// Where both have their `DebugExpression`.
const EXPRESSION: usize = SUBJECT + 1;
/// The number of the operation that reads through a pointer.
const DEREF: u32 = 0;
/// How many source variables are followed in one variable. Each store gets a `DebugValue` for each
/// of them, so without a limit those would grow faster than the code.
const MAX_DECLARES: usize = 16;

impl Module {
    /// Whether `id` is an instruction of a debug-information set.
    #[doc(hidden)]
    #[inline]
    pub fn is_debug(&self, id: Id) -> bool {
        self.has_flag(id, Flags::DEBUG)
    }

    /// Which debug instruction `id` is.
    #[doc(hidden)]
    #[inline]
    pub fn debug_kind(&self, id: Id) -> Option<ShaderDebug> {
        self.is_debug(id)
            .then(|| ShaderDebug(self.words(id)[ExtInst::NUMBER]))
    }

    /// Whether the module imports a debug-information set.
    #[doc(hidden)]
    #[inline]
    pub fn has_debug_info(&self) -> bool {
        self.imports.iter().any(|(_, set)| set.is_debug_info())
    }

    /// The debug instructions that say which source variables live in `variable`.
    #[doc(hidden)]
    pub fn debug_declares(&self, variable: Id) -> SmallVec<[Id; 2]> {
        self.weak_uses(variable)
            .filter(|found| found.position == SUBJECT)
            .map(|found| found.user)
            .filter(|&user| self.declares_memory(user))
            .take(MAX_DECLARES)
            .collect()
    }

    /// Whether `id` says that a source variable lives in the memory at its pointer.
    fn declares_memory(&self, id: Id) -> bool {
        let Some(expression) = self.operands(id).get(EXPRESSION) else {
            return false;
        };
        match self.debug_kind(id) {
            Some(ShaderDebug::DebugDeclare) => true,
            // With an empty expression, the source variable is the pointer itself.
            Some(ShaderDebug::DebugValue) => self.words(expression).len() > ExtInst::OPERANDS,
            _ => false,
        }
    }

    /// Records after `anchor` that the source variable of `declare` now holds `value`, or that the
    /// part of it at the constant `indices` does. `anchor` may be a label, a phi or a variable.
    #[doc(hidden)]
    pub fn add_debug_value(&mut self, declare: Id, value: Id, indices: &[Id], anchor: Id) -> Id {
        let expression = if self.debug_kind(declare) == Some(ShaderDebug::DebugValue) {
            // The expression of `declare` reads through a pointer, and `value` is none.
            self.debug_global(declare, ShaderDebug::DebugExpression, &[])
        } else {
            self.arg(declare, EXPRESSION)
        };
        let record = self.create_debug_value(declare, value, expression, indices);

        // Slang states each value itself, right before it stores it.
        let previous = self.record(anchor).previous;
        let is_stated = self.op(anchor) == Op::Store
            && self.is_debug(previous)
            && self.words(previous) == self.words(record);
        if is_stated {
            self.remove(record);
            return previous;
        }

        let declared_at = self.location(declare);
        let location = Location {
            line: self
                .location(anchor)
                .line
                .some()
                .unwrap_or(declared_at.line),
            scope: declared_at.scope,
        };
        self.set_location(record, location);

        let starts_block =
            matches!(self.op(anchor), Op::Label | Op::Phi) || self.op(anchor).is_variable();
        if starts_block {
            self.move_before(record, self.body_start(self.block(anchor)));
        } else {
            self.move_after(record, anchor);
        }
        record
    }

    /// Records before `anchor` that the source variable of `declare`, or the part of it at the
    /// constant `indices`, lives in the memory at `pointer`.
    #[doc(hidden)]
    pub fn add_debug_home(&mut self, declare: Id, pointer: Id, indices: &[Id], anchor: Id) {
        // A non-semantic set has a constant wherever the older sets have a literal.
        let takes_literals = self
            .extended(declare)
            .is_some_and(|(set, _)| !set.is_non_semantic());
        let deref = if takes_literals {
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

    /// A `DebugValue` for the source variable of `declare`, which is not placed yet.
    fn create_debug_value(&mut self, declare: Id, value: Id, expression: Id, indices: &[Id]) -> Id {
        let mut args: SmallVec<[Arg; 8]> = self.args(declare).collect();
        args[ExtInst::NUMBER] = ShaderDebug::DebugValue.0.into();
        args[SUBJECT] = value.into();
        args[EXPRESSION] = expression.into();
        for &index in indices {
            // An index must be an `OpConstant`, and folding may have left a null.
            let constant = match self.op(index) {
                Op::ConstantNull => self.zero(self.ty(index)),
                _ => index,
            };
            args.push(constant.into());
        }
        self.create(Op::ExtInst, self.ty(declare), args)
    }

    /// A `DebugInfoNone` of the same set as the debug instruction `like`.
    #[doc(hidden)]
    pub fn debug_none(&mut self, like: Id) -> Id {
        self.debug_global(like, ShaderDebug::DebugInfoNone, &[])
    }

    /// The global debug instruction with these `operands`, of the same set as `like`: found, or
    /// else added. It is for the few that passes need again and again.
    #[doc(hidden)]
    pub fn debug_global(&mut self, like: Id, kind: ShaderDebug, operands: &[Arg]) -> Id {
        let head = args![self.arg(like, ExtInst::IMPORT), kind.0];
        let args = head.into_iter().chain(operands.iter().copied());
        let is_wanted =
            |&id: &Id| self.is_debug(id) && !self.is_removed(id) && self.args(id).eq(args.clone());
        if let Some(known) = self.debug_globals.iter().copied().find(is_wanted) {
            return known;
        }
        let found = self.section(Section::Globals).find(is_wanted);
        let id =
            found.unwrap_or_else(|| self.add(Section::Globals, Op::ExtInst, self.ty(like), args));
        self.debug_globals.push(id);
        id
    }

    /// Takes `value` out of the debug instructions in the blocks that `in_block` accepts.
    #[doc(hidden)]
    pub fn drop_debug_uses(&mut self, value: Id, in_block: impl Fn(Block) -> bool) {
        let uses = self
            .weak_uses(value)
            .filter(|found| self.block_of(found.user).is_some_and(&in_block));
        for found in uses.collect::<SmallVec<[Use; 4]>>() {
            self.drop_debug_use(value, found);
        }
    }

    /// Takes `value` out of every debug record, global ones too. It is for a variable or value that
    /// the source's type no longer describes.
    #[doc(hidden)]
    pub fn hide_from_debugger(&mut self, value: Id) {
        self.drop_debug_uses(value, |_| true);
        let uses = self.weak_uses(value);
        let in_globals: Vec<Use> = uses.filter(|found| self.is_debug(found.user)).collect();
        for Use { user, position } in in_globals {
            let none = self.debug_none(user);
            self.set_arg(user, position, none);
        }
    }

    /// Takes the removed `target` out of a debug instruction.
    pub(crate) fn drop_debug_use(&mut self, target: Id, Use { user, position }: Use) {
        let is_stated_value = self.debug_kind(user) == Some(ShaderDebug::DebugValue)
            && position == SUBJECT
            && self.storage_class(target).is_none();
        if is_stated_value {
            // Without the record, a debugger would go on showing the value before.
            let unknown = self.unknown_debug_value(self.ty(target));
            self.set_arg(user, position, unknown);
        } else if self.is_global(user) {
            let none = self.debug_none(user);
            self.set_arg(user, position, none);
        } else {
            self.remove(user);
        }
    }

    /// An undefined value to stand for one of type `ty`. It has that type only if it is made of
    /// 32-bit numbers: any other could keep a capability alive, or need one that the module lacks.
    fn unknown_debug_value(&mut self, ty: Id) -> Id {
        let is_plain = self.scalar_width(ty) == Some(32)
            && !matches!(self.type_info(ty), Type::Cooperative { .. });
        let ty = if is_plain {
            ty
        } else {
            self.int_type(32, false)
        };
        self.undef(ty)
    }
}
