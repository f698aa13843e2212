//! Writing a side file: the shipped module, with the debug information of its twin among it.
//!
//! Declarations keep the order of the shipped module, and those that only debug information needs
//! follow them. Each function is the twin's, under the shipped ids.

use std::iter::Peekable;

use rustc_hash::{FxHashMap, FxHashSet};
use spirvana_core::{Binary, Header, Instruction, strings};
use spirvana_grammar::views::{MemberName, Name};
use spirvana_grammar::{Class, Op};

use crate::symbolize::side_file::{Marker, is_added};

/// The first word of an instruction has its word count above this many bits of opcode.
const OPCODE_BITS: u32 = 16;

/// `ids` leads from the ids of `debug` to those of `shipped`. None if that does not make the one's
/// code into the other's.
pub(super) fn side_file(
    shipped: &Binary,
    debug: &Binary,
    ids: FxHashMap<u32, u32>,
) -> Option<Vec<u32>> {
    let marker = Marker::of(shipped);
    let twin = Twin::new(debug, &ids);
    let mut splicer = Splicer {
        rest: shipped.instructions().peekable(),
        output: Output {
            words: vec![0; Header::WORD_COUNT],
            ids,
            bound: marker.bound + 1,
            line: None,
        },
    };
    splicer.preamble(&twin);
    splicer.sources_and_names(&twin, &marker);
    splicer.declarations(&twin);
    splicer.functions(&twin)?;

    let Output {
        mut words, bound, ..
    } = splicer.output;
    let header = Header {
        bound,
        ..shipped.header
    };
    words[..Header::WORD_COUNT].copy_from_slice(&header.words());

    // What a reader will make of it must be what was shipped.
    let (recovered, _) = marker.shipped_module(&Binary::parse(&words).ok()?).ok()?;
    (recovered == shipped.words()).then_some(words)
}

/// The twin's instructions, by where they go.
#[derive(Default)]
struct Twin<'a> {
    /// Its capabilities and extensions.
    requirements: Vec<Instruction<'a>>,
    /// These four lists have only what the shipped module lacks.
    imports: Vec<Instruction<'a>>,
    sources_and_names: Vec<Instruction<'a>>,
    declarations: Vec<Instruction<'a>>,
    after_functions: Vec<Instruction<'a>>,
    /// Each `OpFunction`, by its shipped id.
    functions: FxHashMap<u32, Instruction<'a>>,
    /// The `OpLine` of each declaration and function that has one, by its shipped id.
    lines: FxHashMap<u32, Instruction<'a>>,
}

impl<'a> Twin<'a> {
    fn new(debug: &'a Binary, ids: &FxHashMap<u32, u32>) -> Self {
        let mut twin = Self::default();
        let mut line = None;
        let mut is_past_declarations = false;
        let mut instructions = debug.instructions();
        while let Some(inst) = instructions.next() {
            let shipped_id = ids.get(&inst.id()).copied();
            if let (Some(id), Some(line)) = (shipped_id, line) {
                twin.lines.entry(id).or_insert(line);
            }
            is_past_declarations |= starts_code(inst.op);
            match inst.op {
                Op::Capability | Op::Extension => twin.requirements.push(inst),
                Op::Line => line = Some(inst),
                Op::NoLine => line = None,
                Op::Function => {
                    twin.functions.extend(shipped_id.map(|id| (id, inst)));
                    instructions.find(|inst| inst.op == Op::FunctionEnd);
                    line = None;
                }
                // A side file that is split again loses its old marker.
                _ if Marker::is_marker(inst) => {}
                _ if !is_added(inst, |id| ids.contains_key(&id)) => {}
                Op::ExtInstImport => twin.imports.push(inst),
                op if op.info().class == Class::Debug => twin.sources_and_names.push(inst),
                _ if is_past_declarations => twin.after_functions.push(inst),
                _ => twin.declarations.push(inst),
            }
        }
        twin
    }
}

fn starts_code(op: Op) -> bool {
    matches!(op, Op::Function | Op::GraphARM | Op::GraphEntryPointARM)
}

struct Splicer<'a, Instructions: Iterator> {
    /// What is not written yet of the shipped module.
    rest: Peekable<Instructions>,
    output: Output<'a>,
}

impl<'a, Instructions: Iterator<Item = Instruction<'a>>> Splicer<'a, Instructions> {
    /// Writes the capabilities, the extensions and the imports.
    fn preamble(&mut self, twin: &Twin<'a>) {
        for [plain, conditional] in [
            [Op::Capability, Op::ConditionalCapabilityINTEL],
            [Op::Extension, Op::ConditionalExtensionINTEL],
        ] {
            let mut declared = FxHashSet::from_iter(self.copy_all(&[plain, conditional]));
            for &inst in &twin.requirements {
                if inst.op == plain && declared.insert(inst.words()) {
                    self.output.add(inst);
                }
            }
        }
        self.copy_all(&[Op::ExtInstImport]);
        for &inst in &twin.imports {
            self.output.add(inst);
        }
    }

    fn sources_and_names(&mut self, twin: &Twin<'a>, marker: &Marker) {
        self.copy_all(&[
            Op::MemoryModel,
            Op::SamplerImageAddressingModeNV,
            Op::EntryPoint,
            Op::ConditionalEntryPointINTEL,
            Op::ExecutionMode,
            Op::ExecutionModeId,
            Op::String,
        ]);
        let mut operands = vec![marker.bound];
        operands.extend(strings::encode(marker.text().as_bytes()));
        self.output.make(Op::String, &operands);

        // Where two structs have become one, it takes the names of the first.
        let mut named = FxHashSet::default();
        for &inst in &twin.sources_and_names {
            let member = (inst.op == Op::MemberName).then(|| inst.arg(MemberName::MEMBER));
            let is_name = matches!(inst.op, Op::Name | Op::MemberName);
            if !is_name || named.insert((self.output.id(inst.arg(Name::TARGET)), member)) {
                self.output.add(inst);
            }
        }
    }

    /// Writes the decorations, types, constants and variables.
    fn declarations(&mut self, twin: &Twin<'a>) {
        while let Some(inst) = self.rest.next_if(|inst| !starts_code(inst.op)) {
            self.copy_with_line(inst, twin);
        }
        self.add_without_line(&twin.declarations);
    }

    fn functions(&mut self, twin: &Twin<'a>) -> Option<()> {
        while let Some(inst) = self.rest.next() {
            self.copy_with_line(inst, twin);
            if inst.op != Op::Function {
                continue;
            }
            let definition = twin.functions.get(&inst.id())?;
            let body = definition.following();
            for inner in body.take_while(|inner| inner.op != Op::FunctionEnd) {
                self.output.add(inner);
            }
            let end = self.rest.find(|inner| inner.op == Op::FunctionEnd)?;
            self.output.words.extend(end.words());
            self.output.line = None;
        }
        self.add_without_line(&twin.after_functions);
        Some(())
    }

    /// Copies the next instructions for as long as they are of `ops`, and returns their words.
    fn copy_all(&mut self, ops: &[Op]) -> Vec<&'a [u32]> {
        let mut copied = Vec::new();
        while let Some(inst) = self.rest.next_if(|inst| ops.contains(&inst.op)) {
            self.output.words.extend(inst.words());
            copied.push(inst.words());
        }
        copied
    }

    fn copy_with_line(&mut self, inst: Instruction, twin: &Twin<'a>) {
        // What has no id may continue the instruction before it, and nothing may come between.
        if inst.id() != 0 {
            self.output.set_line(twin.lines.get(&inst.id()).copied());
        }
        self.output.words.extend(inst.words());
    }

    fn add_without_line(&mut self, instructions: &[Instruction]) {
        for &inst in instructions {
            self.output.set_line(None);
            self.output.add(inst);
        }
    }
}

struct Output<'a> {
    words: Vec<u32>,
    /// From the twin's ids to the side file's.
    ids: FxHashMap<u32, u32>,
    bound: u32,
    /// The twin's `OpLine` that is in force, outside the functions.
    line: Option<Instruction<'a>>,
}

impl<'a> Output<'a> {
    /// Writes an instruction of the twin.
    fn add(&mut self, inst: Instruction) {
        let mut words = std::mem::take(&mut self.words);
        inst.write_renumbered(&mut words, |id| self.id(id));
        self.words = words;
    }

    /// The side file's id for one of the twin's. What was not shipped gets the next that is free.
    fn id(&mut self, id: u32) -> u32 {
        *self.ids.entry(id).or_insert_with(|| {
            self.bound += 1;
            self.bound - 1
        })
    }

    fn set_line(&mut self, line: Option<Instruction<'a>>) {
        if line == self.line {
            return;
        }
        match line {
            Some(line) => self.add(line),
            None => self.make(Op::NoLine, &[]),
        }
        self.line = line;
    }

    /// Writes an instruction that neither module has.
    fn make(&mut self, op: Op, operands: &[u32]) {
        let count = 1 + operands.len() as u32;
        self.words.push(count << OPCODE_BITS | op.number());
        self.words.extend(operands);
    }
}
