//! A second symbol for each `spv*` function: `spirvana_spvValidate` for `spvValidate`.
//!
//! Code that is compiled with our headers calls these, so it never reaches a copy of SPIRV-Tools in
//! the same process. `cargo xtask install` sees to the other direction.

use std::ffi::{c_char, c_void};

use spirvana::val;

use crate::boundary::{Buffer, Out, spvBinaryDestroy, spvTextDestroy};
use crate::context::*;
use crate::environment::*;
use crate::messages::*;
use crate::operand_types::*;
use crate::optimizer::*;
use crate::options::OptimizerOptions;
use crate::parse::*;
use crate::status::Status;

/// Exports functions again, with the prefix.
macro_rules! prefixed {
    ($($name:ident($($parameter:ident: $kind:ty),* $(,)?) $(-> $result:ty)?;)*) => {
        $(const _: () = {
            #[allow(unused_unsafe, reason = "only some of the functions are unsafe")]
            #[unsafe(export_name = concat!("spirvana_", stringify!($name)))]
            unsafe extern "C-unwind" fn forward($($parameter: $kind),*) $(-> $result)? {
                // SAFETY: the client's arguments are passed on under the same conditions.
                unsafe { $name($($parameter),*) }
            }
        };)*
    };
}

type BinaryOut<'a> = Out<'a, Option<Box<Buffer<u32>>>>;
type TextOut<'a> = Out<'a, Option<Box<Buffer<u8>>>>;

// The functions of the option objects get theirs where they are defined.
prefixed! {
    spvSoftwareVersionString() -> *const c_char;
    spvSoftwareVersionDetailsString() -> *const c_char;
    spvTargetEnvDescription(env: u32) -> *const c_char;
    spvOpcodeString(opcode: u32) -> *const c_char;
    spvOperandIsConcrete(operand_type: u32) -> bool;
    spvOperandIsConcreteMask(operand_type: u32) -> bool;
    spvParseTargetEnv(name: *const c_char, out: Out<u32>) -> bool;
    spvParseVulkanEnv(vulkan: u32, spirv: u32, out: Out<u32>) -> bool;

    spvContextCreate(env: u32) -> Option<Box<Context>>;
    spvContextDestroy(context: Option<Box<Context>>);
    spvTextToBinary(
        context: Option<&Context>, text: *const c_char, length: usize,
        out: BinaryOut, message: MessageOut,
    ) -> Status;
    spvTextToBinaryWithOptions(
        context: Option<&Context>, text: *const c_char, length: usize, options: u32,
        out: BinaryOut, message: MessageOut,
    ) -> Status;
    spvBinaryDestroy(binary: Option<Box<Buffer<u32>>>);
    spvBinaryToText(
        context: Option<&Context>, words: *const u32, count: usize, options: u32,
        out: TextOut, message: MessageOut,
    ) -> Status;
    spvTextDestroy(text: Option<Box<Buffer<u8>>>);
    spvBinaryParse(
        context: Option<&Context>, data: *mut c_void, words: *const u32, count: usize,
        on_header: Option<OnHeader>, on_instruction: Option<OnInstruction>, message: MessageOut,
    ) -> i32;
    spvValidate(context: Option<&Context>, binary: Option<&Words>, message: MessageOut) -> Status;
    spvValidateBinary(
        context: Option<&Context>, words: *const u32, count: usize, message: MessageOut,
    ) -> Status;
    spvValidateWithOptions(
        context: Option<&Context>, options: Option<&val::Options>, binary: Option<&Words>,
        message: MessageOut,
    ) -> Status;

    spvDiagnosticCreate(position: Option<&Position>, text: *const c_char) -> Option<Box<Message>>;
    spvDiagnosticDestroy(message: Option<Box<Message>>);
    spvDiagnosticPrint(message: *const Message) -> Status;

    spvOptimizerCreate(env: u32) -> Option<Box<Optimizer>>;
    spvOptimizerDestroy(optimizer: Option<Box<Optimizer>>);
    spvOptimizerSetMessageConsumer(
        optimizer: Option<&mut Optimizer>, callback: Option<PlainCallback>,
    );
    spvOptimizerRegisterLegalizationPasses(optimizer: Option<&mut Optimizer>);
    spvOptimizerRegisterPerformancePasses(optimizer: Option<&mut Optimizer>);
    spvOptimizerRegisterSizePasses(optimizer: Option<&mut Optimizer>);
    spvOptimizerRegisterPassFromFlag(
        optimizer: Option<&mut Optimizer>, flag: *const c_char,
    ) -> bool;
    spvOptimizerRegisterPassesFromFlags(
        optimizer: Option<&mut Optimizer>, flags: *const *const c_char, count: usize,
    ) -> bool;
    spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(
        optimizer: Option<&mut Optimizer>, flags: *const *const c_char, count: usize,
    ) -> bool;
    spvOptimizerRun(
        optimizer: Option<&Optimizer>, words: *const u32, count: usize, out: BinaryOut,
        options: Option<&OptimizerOptions>,
    ) -> Status;
}
