//! `spvBinaryParse`: a module's instructions, one call each.

use std::ffi::c_void;

use spirvana::grammar::{ExtSet, FPEncoding, MAGIC, OperandKind};
use spirvana_core::{Binary, Instruction, NumberKind};

use crate::boundary::{guard, module, required};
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

// The callbacks may return any `spv_result_t`, and so may `spvBinaryParse`.
type OnHeader = extern "C-unwind" fn(*mut c_void, u32, u32, u32, u32, u32, u32) -> i32;
type OnInstruction = extern "C-unwind" fn(*mut c_void, &ParsedInstruction) -> i32;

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
    let (words, mut sound_part) = (unsafe { module(words, count) }, None);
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
    let stop = sound_part.and_then(|binary| {
        let [magic, version, generator, bound, schema] = binary.header.words();
        let header = on_header.map(|call| {
            call(
                data,
                is_big_endian.into(),
                magic,
                version,
                generator,
                bound,
                schema,
            )
        });
        let mut operands = Vec::new();
        let instructions = binary
            .instructions()
            .map_while(|inst| Some(on_instruction?(data, &describe(inst, &mut operands))));
        header
            .into_iter()
            .chain(instructions)
            .find(|&answer| answer != Status::Success as i32)
    });
    let status = conclude(
        context,
        if stop.is_some() { Ok(()) } else { outcome },
        message,
    );
    stop.unwrap_or(status as i32)
}

fn describe(inst: Instruction, operands: &mut Vec<ParsedOperand>) -> ParsedInstruction {
    let leading = [
        (OperandKind::IdResultType, inst.type_id()),
        (OperandKind::IdResult, inst.id()),
    ];
    let leading = leading
        .into_iter()
        .filter(|&(_, id)| id != 0)
        .map(|(kind, _)| (kind, 1));
    let mut offset = 1;
    operands.clear();
    for (kind, word_count) in leading.chain(
        inst.operands()
            .map(|operand| (operand.kind, operand.words.len() as u16)),
    ) {
        let number = inst.number_type(kind);
        let (number_kind, float_encoding) = match number.map(|number| number.kind) {
            None => (0, 0),
            Some(NumberKind::Unsigned) => (1, 0),
            Some(NumberKind::Signed) => (2, 0),
            Some(NumberKind::Float(encoding)) => (3, encoding.map_or(0, encoding_value)),
        };
        let (operand_type, number_width) =
            (operand_type(kind), number.map_or(0, |number| number.width));
        operands.push(ParsedOperand {
            offset,
            word_count,
            operand_type,
            number_kind,
            number_width,
            float_encoding,
        });
        offset += word_count;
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
        ExtSet::DebugPrintf | ExtSet::DebugBreak | ExtSet::OtherNonSemantic => 16,
    }
}
