//! Which liberties may be taken with each floating-point instruction.

use rustc_hash::FxHashMap;
use spirvana_grammar::{Capability, Decoration, ExecutionMode, FPFastMathMode, FPRoundingMode};

use crate::views::Mode;
use crate::{Function, Id, Ids, Module, Section, Type};

/// What a rewrite may assume or change, as the bits of `FPFastMathMode`.
pub type FloatFreedoms = FPFastMathMode;

/// The module's floating-point rules. An instruction may run under any entry point, so the strictest one counts.
#[derive(Clone, Debug)]
pub struct FloatRules {
    /// For 16, 32 and 64 bits.
    widths: [WidthRules; 3],
}

#[derive(Clone, Copy, Debug)]
struct WidthRules {
    freedoms: FloatFreedoms,
    rounds_to_zero: bool,
    flushes_denormals: bool,
}

impl FloatRules {
    /// The freedoms that concern NaN, infinity and the sign of zero.
    pub const SPECIAL_VALUES: FloatFreedoms = FloatFreedoms::NotNaN
        .with(FloatFreedoms::NotInf)
        .with(FloatFreedoms::NSZ);
    /// Every freedom.
    pub const ALL: FloatFreedoms = Self::SPECIAL_VALUES
        .with(FloatFreedoms::AllowRecip)
        .with(FloatFreedoms::AllowContract)
        .with(FloatFreedoms::AllowReassoc)
        .with(FloatFreedoms::AllowTransform);

    /// Reads the capabilities and execution modes. Shaders are free unless they say otherwise, and kernels are not.
    pub fn new(module: &Module) -> Self {
        let freedoms = match module.has_capability(Capability::Shader) {
            // Two shaders must give an invariant output the same bits, but how terms regroup depends on their other uses.
            true if module.may_mention(Decoration::Invariant) => {
                Self::ALL.without(FloatFreedoms::AllowReassoc)
            }
            true => Self::ALL,
            false => FloatFreedoms::None,
        };
        let mut rules = Self {
            widths: [WidthRules {
                freedoms,
                rounds_to_zero: false,
                flushes_denormals: false,
            }; 3],
        };
        // For each entry point that states a default, the widths that it states one for.
        let mut stated = FxHashMap::<Function, [bool; 3]>::default();
        for id in module.section(Section::ExecutionModes) {
            let Some(mode) = Mode::of(module, id) else {
                continue;
            };
            let slot = rules.apply(module, mode);
            if mode.mode == ExecutionMode::FPFastMathDefault {
                let widths = stated.entry(mode.function).or_default();
                slot.into_iter().for_each(|slot| widths[slot] = true);
            }
        }
        // One default takes the client's freedoms from all types.
        for (slot, width) in rules.widths.iter_mut().enumerate() {
            if stated.values().any(|widths| !widths[slot]) {
                width.freedoms = FloatFreedoms::None;
            }
        }
        rules
    }

    /// Returns the slot of the width that the mode names.
    fn apply(
        &mut self,
        module: &Module,
        Mode {
            mode, parameters, ..
        }: Mode,
    ) -> Option<usize> {
        let (width, flags) = match (mode, Ids(parameters).get(0).zip(Ids(parameters).get(1))) {
            (ExecutionMode::FPFastMathDefault, Some((ty, flags))) => {
                (module.scalar_width(ty), module.constant_u32(flags))
            }
            _ => (parameters.first().copied(), None),
        };
        let slot = slot(width?)?;
        let rules = &mut self.widths[slot];
        match mode {
            ExecutionMode::FPFastMathDefault => rules.freedoms.0 &= expand(flags.unwrap_or(0)).0,
            ExecutionMode::SignedZeroInfNanPreserve => {
                rules.freedoms = rules.freedoms.without(Self::SPECIAL_VALUES)
            }
            ExecutionMode::RoundingModeRTZ => rules.rounds_to_zero = true,
            ExecutionMode::DenormFlushToZero => rules.flushes_denormals = true,
            _ => {}
        }
        Some(slot)
    }

    /// What may be assumed of, and done to, the instruction `id`.
    pub fn freedoms(&self, module: &Module, id: Id) -> FloatFreedoms {
        let mut freedoms = self.rules(module, id).fold(Self::ALL, |all, rules| {
            FPFastMathMode(all.0 & rules.freedoms.0)
        });
        if module.may_be_decorated(id) {
            if let Some(flags) = module.decoration_value(id, Decoration::FPFastMathMode) {
                freedoms = expand(flags);
            }
            if module.has_decoration(id, Decoration::NoContraction) {
                freedoms = FloatFreedoms::None;
            }
        }
        freedoms
    }

    /// Whether `id` may round to nearest even, as constant evaluation does. If not, only exact results may be folded.
    pub fn rounds_to_nearest(&self, module: &Module, id: Id) -> bool {
        match module.decoration_value(id, Decoration::FPRoundingMode) {
            Some(mode) => FPRoundingMode(mode) == FPRoundingMode::RTE,
            None => !self.rules(module, id).any(|rules| rules.rounds_to_zero),
        }
    }

    /// Whether `id` must flush denormals to zero.
    pub fn flushes_denormals(&self, module: &Module, id: Id) -> bool {
        self.rules(module, id).any(|rules| rules.flushes_denormals)
    }

    /// The rules for each float width among the result and operands of `id`.
    fn rules<'a>(&'a self, module: &'a Module, id: Id) -> impl Iterator<Item = &'a WidthRules> {
        std::iter::once(id)
            .chain(module.ids(id))
            .filter_map(
                |value| match module.type_info(module.scalar_type(module.ty(value))) {
                    Type::Float { width, .. } => Some(&self.widths[slot(width).unwrap_or(0)]),
                    _ => None,
                },
            )
    }
}

fn slot(width: u32) -> Option<usize> {
    [16, 32, 64].iter().position(|&known| known == width)
}

fn expand(flags: u32) -> FloatFreedoms {
    if FPFastMathMode(flags).contains(FPFastMathMode::Fast) {
        FloatRules::ALL
    } else {
        FPFastMathMode(flags)
    }
}
