//! What an instruction takes and gives, as a row of a table, and the one interpreter of those rows.

mod matrix_shape;
mod numbers;
mod spec;

use std::fmt;

use spirvana_core::Severity;

pub(super) use self::matrix_shape::MatrixShape;
pub(super) use self::numbers::*;
pub(super) use self::spec::*;
use super::rules::*;
use crate::prelude::*;

/// A table of signatures. A row is `Name Name: [operand, ...] -> result, option value, ...;`, where
/// each option is a method of [`Signature`].
macro_rules! signatures {
    ($set:ident; $(
        $($name:ident)+: [$($operand:expr),*] -> $result:expr $(, $option:ident $value:expr)*;
    )*) => {
        pub(in crate::instructions) const fn signature(op: $set) -> Option<&'static Signature> {
            Some(match op {
                $($($set::$name)|+ => &const {
                    Signature::new(&[$(const { $operand }),*], const { $result })
                        $(.$option($value))*
                },)*
                _ => return None,
            })
        }
    };
}

/// The place of the result, beside those of the operands, which count from zero.
pub(super) const RESULT: usize = usize::MAX;
/// The places of the first operands, for rows and rules that serve opcodes whose operands have
/// different names. All others use the constants of `views`.
pub(super) const FIRST: usize = 0;
pub(super) const SECOND: usize = 1;

/// The place of the operand that a view of an extended instruction has at `position`.
pub(super) const fn extended_place(position: usize) -> usize {
    position - views::ExtInst::OPERANDS
}

/// What an instruction takes and gives. An operand that is listed but absent is not checked.
pub(super) struct Signature {
    operands: &'static [Spec],
    rest: Spec,
    result: Spec,
    models: Models,
    then: Option<fn(&Site) -> Check>,
    severity: Severity,
}

impl Signature {
    pub const fn new(operands: &'static [Spec], result: Spec) -> Self {
        Self {
            operands,
            rest: ANY,
            result,
            models: Models::ALL,
            then: None,
            severity: Severity::Error,
        }
    }

    /// What each operand after the listed ones must be.
    pub const fn rest(self, rest: Spec) -> Self {
        Self { rest, ..self }
    }

    /// The execution models that may reach the instruction.
    pub const fn within(self, models: Models) -> Self {
        Self { models, ..self }
    }

    /// The rules that a row cannot state. They run once the row holds.
    pub const fn then(self, then: fn(&Site) -> Check) -> Self {
        Self {
            then: Some(then),
            ..self
        }
    }

    /// What it means to break the row. It is a warning where compilers are known to.
    pub const fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    #[inline]
    pub fn check(&self, m: &Module, inst: Instruction) -> Check {
        if self.severity == Severity::Error {
            return self.find_fault(m, inst);
        }
        m.warn(inst, || self.find_fault(m, inst));
        Ok(())
    }

    #[inline(never)]
    fn find_fault(&self, m: &Module, inst: Instruction) -> Check {
        let site = &Site::new(m, inst);
        self.result.check(site, RESULT, site.result)?;

        let mut listed = self.operands.iter();
        let kinds = &inst.arg_kinds()[inst.args().len() - site.operands.len()..];
        for (place, (&word, kind)) in site.operands.iter().zip(kinds).enumerate() {
            let spec = listed.next().unwrap_or(&self.rest);
            if kind.is_id() {
                spec.check(site, place, m.type_of(word))?;
            }
        }

        if let Some(then) = self.then {
            then(site)?;
        }
        if self.models == Models::ALL {
            return Ok(());
        }
        m.require_models(inst, self.models, site.title(), || INSTRUCTION_MODEL)
    }
}

/// A core or extended instruction that is being checked.
pub(super) struct Site<'a> {
    pub m: &'a Module<'a>,
    pub inst: Instruction<'a>,
    /// What it computes: an OpSpecConstantOp is checked as the instruction that it names.
    pub op: Op,
    pub result: Type<'a>,
    /// The arguments, less those that only say which operation it is.
    pub operands: &'a [u32],
}

impl<'a> Site<'a> {
    #[inline]
    fn new(m: &'a Module<'a>, inst: Instruction<'a>) -> Self {
        let first = match inst.op {
            Op::SpecConstantOp => views::SpecConstantOp::OPCODE + 1,
            op if op.is_ext_inst() => views::ExtInst::OPERANDS,
            _ => 0,
        };
        Self {
            m,
            inst,
            op: inst.operation(),
            result: m.result_type(inst),
            operands: &inst.args()[first..],
        }
    }

    /// The word at `place`; zero if there is none.
    #[inline]
    pub fn word(&self, place: usize) -> u32 {
        self.operands.get(place).copied().unwrap_or(0)
    }

    /// Whether the optional operand at `place` is given.
    #[inline]
    pub fn has(&self, place: usize) -> bool {
        place < self.operands.len()
    }

    /// The type of the value at `place`, which may be [`RESULT`].
    #[inline]
    pub fn ty(&self, place: usize) -> Type<'a> {
        if place == RESULT {
            self.result
        } else {
            self.m.type_of(self.word(place))
        }
    }

    #[inline]
    pub fn def(&self, place: usize) -> Instruction<'a> {
        self.m.def(self.word(place))
    }

    #[inline]
    pub fn constant(&self, place: usize) -> Option<u64> {
        self.m.constant(self.word(place))
    }

    /// Fails unless the operand at `place` is what `spec` says.
    pub fn expect(&self, place: usize, spec: &Spec) -> Check {
        spec.check(self, place, self.ty(place))
    }

    /// Fails unless the module declares `capability`, which `what` needs.
    pub fn require(&self, capability: Capability, what: impl fmt::Display) -> Check {
        ensure!(
            self.m.has(capability),
            OPERAND_CAPABILITY,
            "{what} needs the {capability} capability"
        );
        Ok(())
    }

    /// The instruction's name.
    pub fn title(&self) -> impl fmt::Display {
        fmt::from_fn(move |f| f.write_str(self.info().name()))
    }

    /// The specification's name for the operand at `place`.
    pub fn name(&self, place: usize) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            if place == RESULT {
                return f.write_str("Result Type");
            }
            let operand = self.info().operands().get(place);
            let name = operand.map_or("", |operand| operand.name());
            // A list is named by its first items, with commas between them.
            if name.is_empty() || name.contains(',') {
                return write!(f, "operand {}", place + 1);
            }
            // The grammar marks subscripts with tildes.
            f.write_str(&name.replace('~', ""))
        })
    }

    fn info(&self) -> &'static spirvana_grammar::InstructionInfo {
        let number = views::ExtInst::read(self.inst.args()).number;
        let set = self.inst.set().filter(|_| self.op.is_ext_inst());
        let extended = set.and_then(|set| set.instruction(number));
        extended.unwrap_or(self.op.info())
    }
}
