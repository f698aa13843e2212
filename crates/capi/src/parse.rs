//! `spvBinaryParse`: a module's instructions, one call each.

use std::ffi::c_void;

use spirvana::grammar::{ExtSet, FPEncoding, MAGIC, OperandKind};
use spirvana_core::{Binary, Instruction, NumberKind};

use crate::boundary::{cleared, guard, module, required};
use crate::context::{Context, MessageOut, conclude};
use crate::operand_types::operand_type;
use crate::status::Status;

/// `spv_parsed_operand_t`.
#[repr(C)]
pub struct ParsedOperand {
    pub offset: u16,
    pub word_count: u16,
    pub operand_type: u32,
    pub number_kind: u32,
    pub number_width: u32,
    pub float_encoding: u32,
}

/// `spv_parsed_instruction_t`.
#[repr(C)]
pub struct ParsedInstruction {
    words: *const u32,
    word_count: u16,
    pub opcode: u16,
    pub set: u32,
    type_id: u32,
    result_id: u32,
    pub operands: *const ParsedOperand,
    pub operand_count: u16,
}

// The values of `spv_number_kind_t`.
const NUMBER_NONE: u32 = 0;
const NUMBER_UNSIGNED: u32 = 1;
const NUMBER_SIGNED: u32 = 2;
const NUMBER_FLOAT: u32 = 3;

/// The only answer of a callback that lets the parse go on.
const GO_ON: i32 = Status::Success as i32;

// The callbacks may return any `spv_result_t`, and so may `spvBinaryParse`.
pub type OnHeader = extern "C-unwind" fn(*mut c_void, u32, u32, u32, u32, u32, u32) -> i32;
pub type OnInstruction = extern "C-unwind" fn(*mut c_void, &ParsedInstruction) -> i32;

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spvBinaryParse(
    context: Option<&Context>,
    data: *mut c_void,
    words: *const u32,
    count: usize,
    on_header: Option<OnHeader>,
    on_instruction: Option<OnInstruction>,
    message: MessageOut,
) -> i32 {
    // SAFETY: the client gives `count` words at `words`.
    let words = unsafe { module(words, count) };
    let mut sound_part = None;
    let outcome = guard(|| {
        required(context)?;
        // The client hears of every instruction before the first that is malformed.
        match Binary::parse(words) {
            Ok(binary) => sound_part = Some(binary),
            Err(error) => {
                sound_part = Binary::parse(&words[..error.offset]).ok();
                return Err(error.into());
            }
        }
        Ok(())
    });
    let is_big_endian = words
        .first()
        .is_some_and(|first| first.to_ne_bytes() == MAGIC.to_be_bytes());
    let answer = match sound_part {
        Some(binary) => call_back(&binary, is_big_endian, data, on_header, on_instruction),
        None => GO_ON,
    };
    if answer != GO_ON {
        // The client stopped the parse before it came to any fault.
        cleared(message);
        return answer;
    }
    conclude(context, outcome, message) as i32
}

/// Shows the client the header and each instruction, and gives its last answer.
fn call_back(
    binary: &Binary,
    is_big_endian: bool,
    data: *mut c_void,
    on_header: Option<OnHeader>,
    on_instruction: Option<OnInstruction>,
) -> i32 {
    if let Some(on_header) = on_header {
        let [magic, version, generator, bound, schema] = binary.header.words();
        let order = is_big_endian.into();
        let answer = on_header(data, order, magic, version, generator, bound, schema);
        if answer != GO_ON {
            return answer;
        }
    }
    if let Some(on_instruction) = on_instruction {
        let mut operands = Vec::new();
        for inst in binary.instructions() {
            let answer = on_instruction(data, &describe(inst, &mut operands));
            if answer != GO_ON {
                return answer;
            }
        }
    }
    GO_ON
}

/// `inst` as the client sees it. The result points into `operands`, which is filled afresh.
fn describe(inst: Instruction, operands: &mut Vec<ParsedOperand>) -> ParsedInstruction {
    operands.clear();
    let mut offset = 1;
    let mut add = |kind: OperandKind, word_count: u16| {
        let number = inst.number_type(kind);
        let (number_kind, float_encoding) = match number.map(|number| number.kind) {
            None => (NUMBER_NONE, 0),
            Some(NumberKind::Unsigned) => (NUMBER_UNSIGNED, 0),
            Some(NumberKind::Signed) => (NUMBER_SIGNED, 0),
            Some(NumberKind::Float(encoding)) => (NUMBER_FLOAT, encoding.map_or(0, encoding_value)),
        };
        operands.push(ParsedOperand {
            offset,
            word_count,
            operand_type: operand_type(kind),
            number_kind,
            number_width: number.map_or(0, |number| number.width),
            float_encoding,
        });
        offset += word_count;
    };
    if inst.type_id() != 0 {
        add(OperandKind::IdResultType, 1);
    }
    if inst.id() != 0 {
        add(OperandKind::IdResult, 1);
    }
    for operand in inst.operands() {
        add(operand.kind, operand.words.len() as u16);
    }
    ParsedInstruction {
        words: inst.words().as_ptr(),
        word_count: offset,
        opcode: inst.op.number() as u16,
        set: inst
            .set()
            .filter(|_| inst.op.is_ext_inst())
            .map_or(0, set_value),
        type_id: inst.type_id(),
        result_id: inst.id(),
        operands: operands.as_ptr(),
        operand_count: operands.len() as u16,
    }
}

/// `spv_fp_encoding_t`.
fn encoding_value(encoding: FPEncoding) -> u32 {
    match encoding {
        FPEncoding::BFloat16KHR => 4,
        FPEncoding::Float8E4M3EXT => 5,
        FPEncoding::Float8E5M2EXT => 6,
        FPEncoding::Float6E2M3EXT => 7,
        FPEncoding::Float6E3M2EXT => 8,
        FPEncoding::Float4E2M1EXT => 9,
        FPEncoding::Float8UnsignedE8M0EXT => 10,
        FPEncoding::MXInt8EXT => 11,
        _ => 0,
    }
}

/// `spv_ext_inst_type_t`.
fn set_value(set: ExtSet) -> u32 {
    match set {
        ExtSet::Glsl => 1,
        ExtSet::OpenCl => 2,
        ExtSet::AmdVertexParameter => 3,
        ExtSet::AmdMinMax => 4,
        ExtSet::AmdGcn => 5,
        ExtSet::AmdBallot => 6,
        ExtSet::LegacyDebug => 7,
        ExtSet::OpenClDebug => 8,
        ExtSet::ClspvReflection => 9,
        ExtSet::GraphDebug => 10,
        ExtSet::ShaderDebug => 11,
        ExtSet::VkspReflection => 12,
        ExtSet::Tosa => 13,
        ExtSet::ArmMotionEngine => 14,
        ExtSet::ArmMl => 15,
        ExtSet::DebugPrintf => 16,
        ExtSet::DebugBreak | ExtSet::OtherNonSemantic => 17,
    }
}
