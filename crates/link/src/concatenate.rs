//! Puts the inputs into one stream of words, with ids that do not collide.

use rustc_hash::FxHashMap;
use spirvana_core::{Binary, Diagnostic, Header, Instruction};
use spirvana_grammar::{AddressingModel, MemoryModel, Op};
use spirvana_ir::{Id, Module};

use crate::{Input, Options, Result};

/// The number that Khronos registers for the linker.
const GENERATOR: u32 = 17 << 16;

/// Which input each instruction comes from.
pub struct Owners {
    pub names: Vec<String>,
    by_index: Vec<u32>,
}

impl Owners {
    /// The position of the input that `id` comes from; zero for a new instruction.
    pub fn of(&self, module: &Module, id: Id) -> usize {
        module
            .input_index(id)
            .map_or(0, |index| self.by_index[index] as usize)
    }

    pub fn name(&self, module: &Module, id: Id) -> &str {
        &self.names[self.of(module, id)]
    }
}

pub fn concatenate(inputs: &[Input], options: &Options) -> Result<(Vec<u32>, Owners)> {
    let binaries: Vec<Binary> = inputs.iter().map(parse).collect::<Result<_>>()?;
    let first = binaries
        .first()
        .ok_or_else(|| Diagnostic::error("usage", "there is nothing to link"))?;
    for (input, binary) in inputs.iter().zip(&binaries) {
        let clash = |what: &str, expected: String, found: String| {
            Diagnostic::error(
                "mismatch",
                format!(
                    "{} has {what} {expected}, and {} has {found}",
                    inputs[0].name, input.name
                ),
            )
        };
        let (expected, found) = (first.header.version, binary.header.version);
        if expected != found && !options.use_highest_version {
            let help = "`--use-highest-version` links them all the same".to_owned();
            return Err(
                clash("SPIR-V version", expected.to_string(), found.to_string()).with_help(help),
            );
        }
        let (found, expected) = (models(input, binary)?, models(&inputs[0], first)?);
        if expected != found {
            return Err(clash(
                "the models",
                format!("{expected:?}"),
                format!("{found:?}"),
            ));
        }
    }

    let mut stream = Stream {
        words: vec![0; Header::WORD_COUNT],
        owners: Vec::new(),
        undefined: FxHashMap::default(),
        bound: 1,
    };
    let first_ids: Vec<u32> = binaries
        .iter()
        .map(|binary| stream.reserve(binary.len()))
        .collect();
    // The loader sorts declarations into their sections, provided that they come before all functions.
    for wants_code in [false, true] {
        for (owner, binary) in binaries.iter().enumerate() {
            let code_start = binary
                .instructions()
                .position(|inst| inst.op == Op::Function)
                .unwrap_or(binary.len());
            let part = binary
                .instructions()
                .filter(|inst| (inst.index() >= code_start) == wants_code);
            for inst in part.filter(|inst| owner == 0 || inst.op != Op::MemoryModel) {
                stream.push(inst, owner as u32, first_ids[owner]);
            }
            // One input's last line must not run on into the next.
            stream.words.push(1 << 16 | Op::NoLine.number());
            stream.owners.push(owner as u32);
        }
    }
    let version = binaries
        .iter()
        .map(|binary| binary.header.version)
        .fold(first.header.version, Ord::max);
    let header = Header {
        version,
        generator: GENERATOR,
        bound: stream.bound,
        schema: 0,
    };
    stream.words[..Header::WORD_COUNT].copy_from_slice(&header.words());
    Ok((
        stream.words,
        Owners {
            names: inputs.iter().map(|input| input.name.into()).collect(),
            by_index: stream.owners,
        },
    ))
}

fn parse<'a>(input: &Input<'a>) -> Result<Binary<'a>> {
    let refuse =
        |reason: String| Diagnostic::error("malformed", format!("{}: {reason}", input.name));
    let binary = Binary::parse(input.words).map_err(|error| refuse(error.to_string()))?;
    if binary.header.schema == 0 {
        Ok(binary)
    } else {
        Err(refuse("the header's schema word is not zero".into()))
    }
}

fn models(input: &Input, binary: &Binary) -> Result<(AddressingModel, MemoryModel)> {
    let found = binary
        .instructions()
        .find(|inst| inst.op == Op::MemoryModel);
    let inst = found.ok_or_else(|| {
        Diagnostic::error("mismatch", format!("{} has no OpMemoryModel", input.name))
    })?;
    Ok((inst.arg(0).into(), inst.arg(1).into()))
}

struct Stream {
    words: Vec<u32>,
    owners: Vec<u32>,
    /// New numbers for ids that their input does not define.
    undefined: FxHashMap<(u32, u32), u32>,
    bound: u32,
}

impl Stream {
    fn reserve(&mut self, count: usize) -> u32 {
        self.bound += count as u32;
        self.bound - count as u32
    }

    /// An id's new number is its definition's position after `first_id`, so claimed bounds do not add up.
    fn push(&mut self, inst: Instruction, owner: u32, first_id: u32) {
        inst.write_renumbered(&mut self.words, |id| {
            match inst.binary().definition_index(id) {
                Some(index) => first_id + index as u32,
                None => *self.undefined.entry((owner, id)).or_insert_with(|| {
                    self.bound += 1;
                    self.bound - 1
                }),
            }
        });
        self.owners.push(owner);
    }
}
