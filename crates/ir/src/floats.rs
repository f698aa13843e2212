//! Which liberties may be taken with each floating-point instruction.
//!
//! The module grants freedoms by its kind, its execution modes and its decorations. Beyond that, an
//! instruction may be *pinned*: its result must be just what the device would have computed.

mod invariant;

use rustc_hash::FxHashMap;
use spirvana_grammar::{Capability, Decoration, ExecutionMode, FPFastMathMode};

use crate::views::Mode;
use crate::{Function, Id, Module, Options, Section, Type};

/// What a rewrite may assume or change, as the bits of `FPFastMathMode`.
pub type FloatFreedoms = FPFastMathMode;

/// The widths of the IEEE 754 types, which are those that execution modes apply to.
const WIDTHS: [u32; 3] = [16, 32, 64];

/// The module's floating-point rules. An instruction may run under any entry point, so the
/// strictest one counts.
#[derive(Clone, Debug)]
pub struct FloatRules {
    /// For each of [`WIDTHS`], the freedoms of an instruction without decorations.
    defaults: [FloatFreedoms; 3],
    pinned: Pinned,
}

/// The instructions whose results may not change at all.
#[derive(Clone, Debug)]
enum Pinned {
    Nothing,
    /// A flag for each instruction that existed when the rules were read.
    Flagged(Vec<bool>),
    Everything,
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

    /// What the module itself allows. A pass uses [`Self::for_pass`].
    pub fn new(module: &Module) -> Self {
        // These bring modes for single functions, and arithmetic other than IEEE 754's. Evaluation
        // follows neither.
        let other_controls = [
            Capability::FunctionFloatControlINTEL,
            Capability::FloatingPointModeINTEL,
        ];
        let pinned = if module.capabilities().contains_any(&other_controls) {
            Pinned::Everything
        } else {
            invariant::sources(module).map_or(Pinned::Nothing, Pinned::Flagged)
        };
        Self {
            defaults: default_freedoms(module),
            pinned,
        }
    }

    /// What both the module and the user allow.
    pub fn for_pass(module: &Module, options: &Options) -> Self {
        if !options.strict_floats {
            return Self::new(module);
        }
        Self {
            defaults: [FloatFreedoms::None; 3],
            pinned: Pinned::Everything,
        }
    }

    /// The same rules without the care for `Invariant` outputs: what any other output must allow.
    #[must_use]
    pub fn ignoring_invariance(&self) -> Self {
        let pinned = match self.pinned {
            Pinned::Everything => Pinned::Everything,
            _ => Pinned::Nothing,
        };
        Self {
            defaults: self.defaults,
            pinned,
        }
    }

    /// Whether `id` must give just the bits that the device would compute for it. That holds under
    /// `--strict-floats`, and for whatever may feed an `Invariant` output.
    ///
    /// Two shaders must give such an output the same bits. But whether a rewrite applies depends on
    /// what was inlined, unrolled or shared around it, so none that changes a result is safe. That
    /// includes computing `sin(1.0)` here, when another shader leaves it to the device.
    #[inline]
    pub fn is_pinned(&self, id: Id) -> bool {
        match &self.pinned {
            Pinned::Nothing => false,
            // A newer instruction may have taken over from one that was flagged.
            Pinned::Flagged(flags) => flags.get(id.index()).is_none_or(|&flag| flag),
            Pinned::Everything => true,
        }
    }

    /// What may be assumed of, and done to, the instruction `id`.
    pub fn freedoms(&self, module: &Module, id: Id) -> FloatFreedoms {
        if self.is_pinned(id) || module.has_decoration(id, Decoration::NoContraction) {
            return FloatFreedoms::None;
        }
        if let Some(flags) = module.decoration_value(id, Decoration::FPFastMathMode) {
            return stated_freedoms(flags);
        }
        // Each float type among the result and the operands has a say.
        let mut freedoms = Self::ALL;
        for value in std::iter::once(id).chain(module.ids(id)) {
            let scalar = module.scalar_type(module.ty(value));
            if matches!(module.type_info(scalar), Type::Float { .. }) {
                let slot = slot_of_type(module, scalar);
                freedoms.0 &= slot
                    .map_or(FloatFreedoms::None, |slot| self.defaults[slot])
                    .0;
            }
        }
        freedoms
    }
}

/// Shaders are free unless they say otherwise, and kernels are not.
fn default_freedoms(module: &Module) -> [FloatFreedoms; 3] {
    if !module.has_capability(Capability::Shader) {
        return [FloatFreedoms::None; 3];
    }
    let mut defaults = [FloatRules::ALL; 3];
    // An entry point that states a default for one type leaves the others no freedom.
    let mut stated = FxHashMap::<Function, [FloatFreedoms; 3]>::default();
    let modes = module.section(Section::ExecutionModes);
    for mode in modes.filter_map(|id| Mode::of(module, id)) {
        match (mode.mode, mode.parameters) {
            (ExecutionMode::FPFastMathDefault, &[ty, flags]) => {
                let own = stated
                    .entry(mode.function)
                    .or_insert([FloatFreedoms::None; 3]);
                if let Some(slot) = slot_of_type(module, Id(ty))
                    && let Some(flags) = module.constant_u32(Id(flags))
                {
                    own[slot] = stated_freedoms(flags);
                }
            }
            (ExecutionMode::SignedZeroInfNanPreserve, &[width]) => {
                if let Some(slot) = slot_of_width(width) {
                    defaults[slot] = defaults[slot].without(FloatRules::SPECIAL_VALUES);
                }
            }
            _ => {}
        }
    }
    for own in stated.values() {
        for (default, allowed) in defaults.iter_mut().zip(own) {
            default.0 &= allowed.0;
        }
    }
    defaults
}

fn slot_of_width(width: u32) -> Option<usize> {
    WIDTHS.iter().position(|&known| known == width)
}

/// None for a type with another encoding, such as bfloat16.
fn slot_of_type(module: &Module, ty: Id) -> Option<usize> {
    match module.type_info(ty) {
        Type::Float {
            width,
            is_ieee: true,
        } => slot_of_width(width),
        _ => None,
    }
}

/// The freedoms that the bits of an `FPFastMathMode` operand grant.
fn stated_freedoms(flags: u32) -> FloatFreedoms {
    if FPFastMathMode(flags).contains(FPFastMathMode::Fast) {
        FloatRules::ALL
    } else {
        FPFastMathMode(flags)
    }
}
