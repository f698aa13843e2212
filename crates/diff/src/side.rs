//! What is known of one module's ids without looking at the other.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};
use spirvana_core::{Binary, IdMap, Instruction, strings};
use spirvana_grammar::views::{Decorate, EntryPoint, Name};
use spirvana_grammar::{Decoration, Op};

use crate::Options;

pub fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// Hashes that do not depend on id numbers. Zero means that there is nothing to hash.
#[derive(Clone, Copy, Default, Hash)]
pub struct Traits {
    pub name: u64,
    /// How the outside knows it: entry point name, built-in, binding, location,
    /// specialization id or linkage name.
    pub role: u64,
    pub decorations: u64,
    /// Its definition, through all globals that it refers to. For a function, its opcodes too.
    pub content: u64,
}

pub struct Side<'a> {
    pub binary: &'a Binary<'a>,
    pub traits: IdMap<Traits>,
    /// The definitions outside functions, and the functions.
    pub globals: Vec<Instruction<'a>>,
    /// What follows each `OpFunction`, up to its end.
    pub bodies: FxHashMap<u32, Vec<Instruction<'a>>>,
}

impl<'a> Side<'a> {
    pub fn new(binary: &'a Binary<'a>, options: &Options) -> Self {
        let mut side = Self {
            binary,
            traits: IdMap::new(binary.header.bound, binary.words().len()),
            globals: Vec::new(),
            bodies: FxHashMap::default(),
        };
        let mut current_function = None;
        for inst in binary.instructions() {
            side.note_description(inst, options);
            match current_function {
                Some(function) => side.add_to_body(function, inst),
                None if inst.id() != 0 => side.add_global(inst),
                None => {}
            }
            match inst.op {
                Op::Function => current_function = Some(inst.id()),
                Op::FunctionEnd => current_function = None,
                _ => {}
            }
        }
        side
    }

    /// Adds what a name, decoration or entry point says to the traits of its target.
    fn note_description(&mut self, inst: Instruction, options: &Options) {
        match inst.op {
            Op::Name => {
                let Name { target, text } = Name::read(inst.args());
                if !strings::bytes(text).is_empty() {
                    self.traits.get_mut(target).name = hash_of_literals(inst);
                }
            }
            Op::EntryPoint => {
                let function = EntryPoint::read(inst.args()).function;
                self.traits.get_mut(function).role = hash_of_literals(inst);
            }
            Op::Decorate | Op::DecorateString | Op::MemberDecorate | Op::MemberName => {
                self.note_decoration(inst, options);
            }
            _ => {}
        }
    }

    fn note_decoration(&mut self, inst: Instruction, options: &Options) {
        // The forms for members have their target in the same place, but not their decoration.
        let Decorate {
            target, decoration, ..
        } = Decorate::read(inst.args());
        let traits = self.traits.get_mut(target);
        let sum = match decoration {
            _ if inst.op != Op::Decorate => &mut traits.decorations,
            Decoration::DescriptorSet | Decoration::Binding if options.ignore_set_binding => return,
            Decoration::Location | Decoration::Component if options.ignore_location => return,
            Decoration::DescriptorSet
            | Decoration::Binding
            | Decoration::Location
            | Decoration::Component
            | Decoration::BuiltIn
            | Decoration::SpecId
            | Decoration::LinkageAttributes => &mut traits.role,
            _ => &mut traits.decorations,
        };
        // A sum is the same in whatever order the decorations come.
        *sum = sum.wrapping_add(hash_of_literals(inst));
    }

    fn add_to_body(&mut self, function: u32, inst: Instruction<'a>) {
        self.bodies.entry(function).or_default().push(inst);
        let traits = self.traits.get_mut(function);
        traits.content = hash((traits.content, inst.op));
    }

    fn add_global(&mut self, inst: Instruction<'a>) {
        let content = shape(inst, |id| self.traits.get(id).content);
        self.traits.get_mut(inst.id()).content = content;
        self.globals.push(inst);
    }
}

fn hash_of_literals(inst: Instruction) -> u64 {
    let operands = inst.args().iter().zip(inst.arg_kinds());
    let literals = operands.filter(|(_, kind)| !kind.is_id());
    literals.fold(1, |sum, (word, _)| hash((sum, word)))
}

/// The hash of an instruction, with what `of_id` gives in place of its type and each id operand.
pub fn shape(inst: Instruction, of_id: impl Fn(u32) -> u64) -> u64 {
    let mut sum = hash((inst.op, of_id(inst.type_id())));
    for (&word, kind) in inst.args().iter().zip(inst.arg_kinds()) {
        let operand = if kind.is_id() {
            of_id(word)
        } else {
            word.into()
        };
        sum = hash((sum, operand));
    }
    sum
}
