//! Puts the inputs into one stream of words, with ids that do not collide.

use rustc_hash::FxHashMap;
use spirvana_core::{Binary, Diagnostic, Header, Instruction};
use spirvana_grammar::{AddressingModel, MemoryModel, Op, views};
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

pub fn parse<'a>(input: &Input<'a>) -> Result<Binary<'a>> {
    let refuse = |reason: &str| Diagnostic::error("malformed", format!("{}: {reason}", input.name));
    let binary = Binary::parse(input.words).map_err(|error| refuse(&error.to_string()))?;
    if binary.header.schema != 0 {
        return Err(refuse("the header's schema word is not zero"));
    }
    Ok(binary)
}

/// The words of one module that holds all of `binaries`, which are the parsed `inputs`.
pub fn concatenate(
    inputs: &[Input],
    binaries: &[Binary],
    options: &Options,
) -> Result<(Vec<u32>, Owners)> {
    let highest_version = binaries.iter().map(|binary| binary.header.version).max();
    let version =
        highest_version.ok_or_else(|| Diagnostic::error("usage", "there is nothing to link"))?;
    check_compatible(inputs, binaries, options)?;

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
    for part in [Part::Declarations, Part::Functions] {
        for (owner, (binary, &first_id)) in (0..).zip(binaries.iter().zip(&first_ids)) {
            stream.push_part(binary, part, owner, first_id);
        }
    }
    let header = Header {
        version,
        generator: GENERATOR,
        bound: stream.bound,
        schema: 0,
    };
    stream.words[..Header::WORD_COUNT].copy_from_slice(&header.words());

    let owners = Owners {
        names: inputs.iter().map(|input| input.name.into()).collect(),
        by_index: stream.owners,
    };
    Ok((stream.words, owners))
}

/// Each input must have the version and the models of the first.
fn check_compatible(inputs: &[Input], binaries: &[Binary], options: &Options) -> Result {
    let first_version = binaries[0].header.version;
    let first_models = models(&inputs[0], &binaries[0])?;
    for (input, binary) in inputs.iter().zip(binaries) {
        let clash = |expected: String, found: String| {
            let message = format!(
                "{} has {expected}, and {} has {found}",
                inputs[0].name, input.name
            );
            Diagnostic::error("mismatch", message)
        };
        let version = binary.header.version;
        if version != first_version && !options.use_highest_version {
            let error = clash(
                format!("SPIR-V version {first_version}"),
                version.to_string(),
            );
            return Err(
                error.with_help("`--use-highest-version` links them all the same".to_owned())
            );
        }
        let models = models(input, binary)?;
        if models != first_models {
            return Err(clash(
                format!("the models {first_models:?}"),
                format!("{models:?}"),
            ));
        }
    }
    Ok(())
}

fn models(input: &Input, binary: &Binary) -> Result<(AddressingModel, MemoryModel)> {
    let Some(inst) = binary
        .instructions()
        .find(|inst| inst.op == Op::MemoryModel)
    else {
        let message = format!("{} has no OpMemoryModel", input.name);
        return Err(Diagnostic::error("mismatch", message));
    };
    let models = views::MemoryModel::read(inst.args());
    Ok((models.addressing, models.memory))
}

#[derive(Clone, Copy)]
enum Part {
    Declarations,
    Functions,
}

struct Stream {
    words: Vec<u32>,
    /// The input of each instruction.
    owners: Vec<u32>,
    /// New numbers for ids that their input does not define, by input and old number.
    undefined: FxHashMap<(u32, u32), u32>,
    bound: u32,
}

impl Stream {
    /// Takes `count` id numbers, and gives the first.
    fn reserve(&mut self, count: usize) -> u32 {
        let first = self.bound;
        self.bound += count as u32;
        first
    }

    fn push_part(&mut self, binary: &Binary, part: Part, owner: u32, first_id: u32) {
        let first_function = binary
            .instructions()
            .position(|inst| inst.op == Op::Function);
        let code_start = first_function.unwrap_or(binary.len());
        let range = match part {
            Part::Declarations => 0..code_start,
            Part::Functions => code_start..binary.len(),
        };
        for inst in binary.instructions_in(range) {
            let is_repeated_model = owner != 0 && inst.op == Op::MemoryModel;
            if !is_repeated_model {
                self.push(inst, owner, first_id);
            }
        }
        // One input's last line must not run on into the next. The high half is the word count.
        self.words.push((1 << 16) | Op::NoLine.number());
        self.owners.push(owner);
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
