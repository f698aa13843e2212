//! Which operand comes next. The binary parser and the assembler both walk instructions with this.

use crate::{Category, ExtSet, InstructionInfo, OperandInfo, OperandKind, Quantifier};

/// The operands that an instruction may still have. One value serves any number of instructions.
#[derive(Default)]
pub struct ExpectedOperands {
    current: &'static [OperandInfo],
    /// Lists to go on with once `current` is used up, the nearest last.
    suspended: Vec<&'static [OperandInfo]>,
}

impl ExpectedOperands {
    /// Expects `operands` and nothing else.
    #[inline]
    pub fn reset(&mut self, operands: &'static [OperandInfo]) {
        self.current = operands;
        self.suspended.clear();
    }

    /// Expects the operands of an instruction of `set`, which is `None` if the grammar does not
    /// have it. Later revisions of a non-semantic set may add instructions and operands, but only
    /// ever take ids.
    #[inline]
    pub fn reset_for_set(&mut self, set: ExtSet, instruction: Option<&InstructionInfo>) {
        const ANY_IDS: &[OperandInfo] = &[OperandInfo::new(OperandKind::IdRef, Quantifier::Any)];
        self.reset(if set.is_non_semantic() { ANY_IDS } else { &[] });
        self.insert(instruction.map_or(&[], InstructionInfo::operands));
    }

    /// Expects `operands` before whatever was expected.
    #[inline]
    pub fn insert(&mut self, operands: &'static [OperandInfo]) {
        if operands.is_empty() {
            return;
        }
        let rest = std::mem::replace(&mut self.current, operands);
        if !rest.is_empty() {
            self.suspended.push(rest);
        }
    }

    /// Expects the parameters of an enumeration's value or a mask's bits. Fails with a value or bit
    /// that is unknown.
    #[inline]
    pub fn insert_parameters(&mut self, kind: OperandKind, value: u32) -> Result<(), u32> {
        if kind.category() == Category::BitEnum {
            for bit in kind.bits(value).rev() {
                self.insert(bit?.parameters());
            }
        } else {
            self.insert(kind.enumerant(value).ok_or(value)?.parameters());
        }
        Ok(())
    }

    /// The next place, which may be a pair.
    #[inline]
    pub fn peek(&mut self) -> Option<&'static OperandInfo> {
        while self.current.is_empty() {
            self.current = self.suspended.pop()?;
        }
        self.current.first()
    }

    /// Takes the next place for an operand that is present. A pair comes as its two halves.
    #[inline(always)]
    pub fn take(&mut self) -> Option<&'static OperandInfo> {
        let place = match self.current.first() {
            Some(place) if !place.kind.is_pair() => place,
            _ => self.open_pair()?,
        };
        self.pass(place);
        Some(place)
    }

    /// The next place, or its first half.
    fn open_pair(&mut self) -> Option<&'static OperandInfo> {
        let place = self.peek()?;
        if place.kind.is_pair() {
            self.pass(place);
            self.insert(place.kind.bases());
        }
        self.current.first()
    }

    #[inline]
    fn pass(&mut self, place: &OperandInfo) {
        if let [_, rest @ ..] = self.current
            && place.quantifier != Quantifier::Any
        {
            self.current = rest;
        }
    }

    /// The operand that is missing if the instruction ends here.
    #[inline]
    pub fn missing(&mut self) -> Option<&'static OperandInfo> {
        self.peek()
            .filter(|place| place.quantifier == Quantifier::One)
    }
}
