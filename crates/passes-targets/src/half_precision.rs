//! Does `RelaxedPrecision` arithmetic in 16-bit floats, which meet that decoration's minimum range
//! and precision.
//!
//! ```text
//! %r = OpFMul %float %a %b  ; relaxed        %r = OpFMul %half (OpFConvert %a) (OpFConvert %b)
//! OpStore %out %r                      =>    OpStore %out (OpFConvert %r)
//! ```
//!
//! An instruction that only moves floats is relaxed too if all of its operands are, or all of its
//! users. Memory and images stay at 32 bits. Each use gets its own conversion, for later passes to
//! merge. What feeds an `Invariant` output stays as it is, since it has to round alike in every
//! shader.

use spirvana_grammar::{Class, Glsl};
use spirvana_ir::prelude::*;
use spirvana_ir::{Builder, FloatRules};

use crate::reach::reachable_code;
use crate::relax_floats::is_float32;

/// No valid matrix has more, and memory must not follow what an invalid one claims.
const MAX_COLUMNS: u32 = 4;

const HALF: u32 = 16;
const SINGLE: u32 = 32;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let rules = FloatRules::for_pass(module, &context.options);
    let code = reachable_code(module);
    let relaxed = relaxed_values(module, &code);
    let mut halved = IdSet::new(module);
    for &id in &code {
        if !relaxed.contains(id) || rules.is_pinned(id) {
            continue;
        }
        remove_relaxation(module, id);
        if has_half_form(module, id) {
            let ty = with_width(module, module.ty(id), HALF);
            module.set_type(id, ty);
            module.require_capability(Capability::Float16);
            halved.insert(id);
        }
    }
    for id in code {
        convert_operands(module, id, &halved);
    }
    let mut globals = Cursor::section(module, Section::Globals);
    while let Some(id) = globals.next(module) {
        remove_relaxation(module, id);
    }
    Ok(())
}

fn remove_relaxation(module: &mut Module, id: Id) {
    module.remove_decorations(id, |found| {
        found.kind == Decoration::RelaxedPrecision && found.member.is_none()
    });
}

/// How many of a move's operands, and of its uses, are not known to be relaxed.
#[derive(Clone, Copy)]
struct PreciseNeighbours {
    operands: usize,
    uses: usize,
}

/// The 32-bit float values that are decorated, and the moves between them.
fn relaxed_values(module: &Module, code: &[Id]) -> IdSet {
    let is_candidate =
        |id| is_move(module.op(id)) && is_float32(module, id) && has_half_form(module, id);
    let float_operands = |id| {
        module
            .ids(id)
            .filter(|&operand| is_float32(module, operand))
    };
    let mut precise = IdMap::<Option<PreciseNeighbours>>::new(module);
    let mut pending = Vec::new();
    for &id in code {
        if is_float32(module, id) && module.has_decoration(id, Decoration::RelaxedPrecision) {
            pending.push(id);
        } else if is_candidate(id) {
            precise[id] = Some(PreciseNeighbours {
                operands: float_operands(id).count(),
                uses: module.uses(id).count(),
            });
        }
    }

    let mut relaxed = IdSet::new(module);
    while let Some(id) = pending.pop() {
        if !relaxed.insert(id) {
            continue;
        }
        for user in module.users(id) {
            if let Some(neighbours) = &mut precise[user] {
                neighbours.operands -= 1;
                if neighbours.operands == 0 {
                    pending.push(user);
                }
            }
        }
        // A relaxed sample still needs its coordinates in full, and a call its arguments.
        if !has_half_form(module, id) {
            continue;
        }
        for operand in float_operands(id) {
            if let Some(neighbours) = &mut precise[operand] {
                neighbours.uses -= 1;
                if neighbours.uses == 0 {
                    pending.push(operand);
                }
            }
        }
    }
    relaxed
}

/// Whether `op` only passes floats on, and computes nothing.
fn is_move(op: Op) -> bool {
    op == Op::Phi || op.info().class == Class::Composite
}

/// Whether `id` does the same with all its floats at 16 bits.
fn has_half_form(module: &Module, id: Id) -> bool {
    use Op::*;
    let is_plain = |operand| {
        !matches!(
            module.value_type(operand),
            Type::Struct { .. } | Type::Array { .. } | Type::Cooperative { .. }
        )
    };
    match module.op(id) {
        CompositeExtract => is_plain(module.arg(id, Extract::COMPOSITE)),
        Phi | Select | CopyObject | Transpose | CompositeConstruct | CompositeInsert => true,
        VectorShuffle | VectorExtractDynamic | VectorInsertDynamic | ConvertSToF | ConvertUToF
        | FConvert => true,
        FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | Dot | OuterProduct
        | VectorTimesScalar => true,
        MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix => true,
        _ => module
            .extended(id)
            .is_some_and(|(set, number)| set == ExtSet::Glsl && glsl_has_half_form(number)),
    }
}

fn glsl_has_half_form(number: u32) -> bool {
    // Between these are the instructions that pack, interpolate, or give two results.
    let spans = [
        (Glsl::Round, Glsl::MatrixInverse),
        (Glsl::FMin, Glsl::Fma),
        (Glsl::Ldexp, Glsl::Ldexp),
        (Glsl::Length, Glsl::Refract),
        (Glsl::NMin, Glsl::NClamp),
    ];
    spans
        .iter()
        .any(|(first, last)| (first.0..=last.0).contains(&number))
}

/// Gives a halved instruction 16-bit operands, and any other the 32-bit ones that it had.
fn convert_operands(module: &mut Module, id: Id, halved: &IdSet) {
    // A conversion takes either width, and may now have nothing to do.
    if module.op(id) == Op::FConvert {
        let value = module.arg(id, Conversion::VALUE);
        if module.ty(value) == module.ty(id) {
            module.rewrite(id, Op::CopyObject, args![value]);
            module.remove_decorations(id, |found| found.kind == Decoration::FPRoundingMode);
        }
        return;
    }
    for position in 0..module.words(id).len() {
        let Arg::Id(operand) = module.arg_at(id, position) else {
            continue;
        };
        let width = if halved.contains(id) && is_float32(module, operand) {
            HALF
        } else if !halved.contains(id) && halved.contains(operand) {
            SINGLE
        } else {
            continue;
        };
        let mut code = match module.block_of_use(Use { user: id, position }) {
            Some(predecessor) if module.op(id) == Op::Phi => module.before_exit(predecessor),
            _ => module.before(id),
        };
        let converted = convert(&mut code, operand, width);
        module.set_arg(id, position, converted);
    }
}

/// `value` with floats of `width`.
fn convert(code: &mut Builder, value: Id, width: u32) -> Id {
    let ty = with_width(code.module, code.module.ty(value), width);
    if code.module.op(value) == Op::Undef {
        return code.module.undef(ty);
    }
    let Type::Matrix { column, count } = code.module.type_info(ty) else {
        return code.op(Op::FConvert, ty, &[value]);
    };
    // `OpFConvert` takes no matrix.
    let mut columns = Vec::new();
    for position in 0..count.min(MAX_COLUMNS) {
        let original = code.extract(value, &[position]);
        columns.push(code.op(Op::FConvert, column, &[original]));
    }
    code.op(Op::CompositeConstruct, ty, &columns)
}

/// The scalar, vector or matrix type `ty` with floats of `width`.
fn with_width(module: &mut Module, ty: Id, width: u32) -> Id {
    let float = module.float_type(width);
    module.with_scalar(ty, float)
}
