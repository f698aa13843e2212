//! Float controls, fast-math modes and fused multiply-add.

use spirvana_grammar::FPFastMathMode;

use super::prelude::*;

/// A rule, and the property or feature that it asks for.
type Rule = (&'static str, &'static str);
/// One for each width: 16, 32 and 64 bits.
type ByWidth<T> = [T; 3];

/// Most of these rules are named after what they ask for.
macro_rules! by_width {
    ($name:literal: $half:literal, $single:literal, $double:literal) => {
        [
            by_width!($name, "16", $half),
            by_width!($name, "32", $single),
            by_width!($name, "64", $double),
        ]
    };
    ($name:literal, $width:literal, $number:literal) => {
        (
            concat!("VUID-RuntimeSpirv-", $name, $width, "-", $number),
            concat!($name, $width),
        )
    };
}

const SPECIAL_VALUES: ByWidth<Rule> =
    by_width!("shaderSignedZeroInfNanPreserveFloat": "06293", "06294", "06295");
const KEEP_DENORMALS: ByWidth<Rule> =
    by_width!("shaderDenormPreserveFloat": "06296", "06297", "06298");
const FLUSH_DENORMALS: ByWidth<Rule> =
    by_width!("shaderDenormFlushToZeroFloat": "06299", "06300", "06301");
const ROUND_TO_EVEN: ByWidth<Rule> =
    by_width!("shaderRoundingModeRTEFloat": "06302", "06303", "06304");
const ROUND_TO_ZERO: ByWidth<Rule> =
    by_width!("shaderRoundingModeRTZFloat": "06305", "06306", "06307");
const STRICT_DEFAULT: ByWidth<Rule> =
    by_width!("shaderSignedZeroInfNanPreserveFloat": "09559", "09561", "09563");
const STRICT_DECORATION: ByWidth<Rule> =
    by_width!("shaderSignedZeroInfNanPreserveFloat": "09560", "09562", "09564");
const FMA: ByWidth<Rule> = by_width!("shaderFmaFloat": "10977", "10978", "10979");

/// The position of `width` in a [`ByWidth`].
fn slot(width: u32) -> Option<usize> {
    [16, 32, 64].iter().position(|&known| known == width)
}

pub fn entry_point(needs: &mut Needs, entry: &EntryPoint) {
    let mut denormals = [None; 3];
    let mut rounding = [None; 3];
    for inst in needs.module.modes(entry.function) {
        let view = views::ExecutionMode::read(inst.args());
        let (rules, chosen) = match view.mode {
            Mode::SignedZeroInfNanPreserve => (SPECIAL_VALUES, None),
            Mode::DenormPreserve => (KEEP_DENORMALS, Some(&mut denormals)),
            Mode::DenormFlushToZero => (FLUSH_DENORMALS, Some(&mut denormals)),
            Mode::RoundingModeRTE => (ROUND_TO_EVEN, Some(&mut rounding)),
            Mode::RoundingModeRTZ => (ROUND_TO_ZERO, Some(&mut rounding)),
            Mode::FPFastMathDefault => {
                if let &[ty, flags] = view.parameters
                    && let Some(flags) = needs.enumerant(flags)
                {
                    fast_math(needs, inst, &STRICT_DEFAULT, ty, flags);
                }
                continue;
            }
            _ => continue,
        };
        let Some(slot) = view.parameters.first().copied().and_then(slot) else {
            continue;
        };
        let (vuid, property) = rules[slot];
        needs.one(
            vuid,
            inst,
            format_args!("the mode {}", view.mode),
            Property(property),
        );
        if let Some(chosen) = chosen {
            chosen[slot] = Some(view.mode);
        }
    }
    let rules = [
        runtime!("denormBehaviorIndependence-06289"),
        runtime!("denormBehaviorIndependence-06290"),
    ];
    independence(needs, entry, "denormBehaviorIndependence", rules, denormals);
    let rules = [
        runtime!("roundingModeIndependence-06291"),
        runtime!("roundingModeIndependence-06292"),
    ];
    independence(needs, entry, "roundingModeIndependence", rules, rounding);
}

/// A device may have one switch for all widths, or one for 32 bits and one for the others.
fn independence(
    needs: &mut Needs,
    entry: &EntryPoint,
    property: &'static str,
    [two_switches, one_switch]: [&'static str; 2],
    [half, single, double]: ByWidth<Option<Mode>>,
) {
    let differ = |first: Option<Mode>, second| first.zip(second).is_some_and(|(a, b)| a != b);
    let subject = "a float mode that differs between widths";
    if differ(half, double) {
        let value = "VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_32_BIT_ONLY";
        needs.one(
            two_switches,
            entry.inst,
            subject,
            Condition::Not(property, value),
        );
    }
    if differ(half, double) || differ(half, single) || differ(single, double) {
        let value = "VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE";
        needs.one(
            one_switch,
            entry.inst,
            subject,
            Condition::Not(property, value),
        );
    }
}

pub fn fast_math_decoration(needs: &mut Needs, decoration: Instruction) {
    let module = needs.module;
    let view = views::Decorate::read(decoration.args());
    let (Some(inst), &[flags]) = (module.binary.definition(view.target), view.parameters) else {
        return;
    };
    for id in inst.ids().chain([inst.id()]) {
        let ty = module.scalar_of(id);
        fast_math(needs, inst, &STRICT_DECORATION, ty, FPFastMathMode(flags));
    }
}

fn fast_math(
    needs: &mut Needs,
    inst: Instruction,
    rules: &ByWidth<Rule>,
    ty: u32,
    flags: FPFastMathMode,
) {
    let loose = FPFastMathMode::NSZ | FPFastMathMode::NotInf | FPFastMathMode::NotNaN;
    if flags.contains(loose) || flags.contains(FPFastMathMode::Fast) {
        return;
    }
    if let Some(slot) = needs.module.float_width(ty).and_then(slot) {
        let (vuid, property) = rules[slot];
        let subject = "a fast-math mode without all of NSZ, NotInf and NotNaN";
        needs.one(vuid, inst, subject, Property(property));
    }
}

pub fn fma(needs: &mut Needs, inst: Instruction) {
    let module = needs.module;
    if let Some(slot) = module
        .float_width(module.lane_type(inst.type_id()))
        .and_then(slot)
    {
        let (vuid, feature) = FMA[slot];
        needs.one(vuid, inst, "OpFmaKHR on this type", Feature(feature));
    }
}
