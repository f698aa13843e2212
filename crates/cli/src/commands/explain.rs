//! `spirvana explain`.

use lexopt::Arg::{Long, Value};
use lexopt::{Parser, ValueExt};
use spirvana::TargetEnv;
use spirvana::explain::explain;

use crate::stop::{Outcome, Stop};
use crate::{arguments, files};

pub fn help() -> String {
    "Describe an opcode, an enumerant or an extension: its operands, and what enables it.

Usage: spirvana explain [OPTIONS] NAME

NAME is such as OpImageGather, BuiltIn.Layer, GLSL.std.450.FMix, SPV_KHR_multiview or StorageClass.
It may also be the code of a validation error, such as result-type.

Options:
  --target-env ENV  List only the capabilities that exist in ENV [default: spv1.6]
  --json            Print a JSON object
"
    .into()
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut name = None;
    let mut env = TargetEnv::default();
    let mut json = false;
    while let Some(argument) = parser.next()? {
        match argument {
            Long("target-env") => env = arguments::target_env(parser)?,
            Long("json") => json = true,
            Value(value) if name.is_none() => name = Some(value.string()?),
            other => return Err(other.into()),
        }
    }
    let name =
        name.ok_or_else(|| Stop::usage("no name is given", "try `spirvana explain OpLoad`"))?;
    let explanation = explain(&name, env)?;
    files::print(if json {
        explanation.to_json() + "\n"
    } else {
        explanation.to_string()
    })
}
