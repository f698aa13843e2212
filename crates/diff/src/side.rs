//! What is known of one module's ids without looking at the other.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};
use spirvana_core::{Binary, IdMap, Instruction, strings};
use spirvana_grammar::{Decoration, Op};

use crate::Options;

pub fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// Hashes that do not depend on id numbers. Zero means that there is nothing to hash.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub name: u64,
    /// How the outside knows it: entry point name, built-in, binding, location, specialization id or linkage name.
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
    pub bodies: FxHashMap<u32, Vec<Instruction<'a>>>,
}

impl<'a> Side<'a> {
    pub fn new(binary: &'a Binary<'a>, options: &Options) -> Self {
        let traits = IdMap::new(binary.header.bound, binary.words().len());
        let mut side = Self {
            binary,
            traits,
            globals: Vec::new(),
            bodies: FxHashMap::default(),
        };
        let mut function = None;
        for inst in binary.instructions() {
            side.note(inst, options);
            match function {
                Some(id) => {
                    side.bodies.entry(id).or_default().push(inst);
                    side.traits.get_mut(id).content = hash((side.traits.get(id).content, inst.op));
                }
                None if inst.id() != 0 => {
                    side.traits.get_mut(inst.id()).content =
                        shape(inst, |id| side.traits.get(id).content);
                    side.globals.push(inst);
                }
                None => {}
            }
            function = if inst.op == Op::Function {
                Some(inst.id())
            } else {
                function.filter(|_| inst.op != Op::FunctionEnd)
            };
        }
        side
    }

    /// Adds what a name, decoration or entry point says to the traits of its target.
    fn note(&mut self, inst: Instruction, options: &Options) {
        let literals = inst
            .args()
            .iter()
            .zip(inst.arg_kinds())
            .filter(|(_, kind)| !kind.is_id());
        let rest = literals.fold(1, |sum, (word, _)| hash((sum, word)));
        match inst.op {
            Op::Name if !strings::bytes(&inst.args()[1..]).is_empty() => {
                self.traits.get_mut(inst.arg(0)).name = rest
            }
            Op::EntryPoint => self.traits.get_mut(inst.arg(1)).role = rest,
            Op::Decorate | Op::DecorateString | Op::MemberDecorate | Op::MemberName => {
                let (is_role, is_ignored) = match (inst.op, Decoration(inst.arg(1))) {
                    (Op::Decorate, Decoration::DescriptorSet | Decoration::Binding) => {
                        (true, options.ignore_set_binding)
                    }
                    (Op::Decorate, Decoration::Location | Decoration::Component) => {
                        (true, options.ignore_location)
                    }
                    (
                        Op::Decorate,
                        Decoration::BuiltIn | Decoration::SpecId | Decoration::LinkageAttributes,
                    ) => (true, false),
                    _ => (false, false),
                };
                let traits = self.traits.get_mut(inst.arg(0));
                let sum = if is_role {
                    &mut traits.role
                } else {
                    &mut traits.decorations
                };
                *sum = sum.wrapping_add(if is_ignored { 0 } else { rest });
            }
            _ => {}
        }
    }
}

/// The hash of an instruction, with what `of_id` gives in place of its type and each id operand.
pub fn shape(inst: Instruction, of_id: impl Fn(u32) -> u64) -> u64 {
    let operands = inst
        .args()
        .iter()
        .zip(inst.arg_kinds())
        .map(|(&word, kind)| {
            if kind.is_id() {
                of_id(word)
            } else {
                word.into()
            }
        });
    operands.fold(hash((inst.op, of_id(inst.type_id()))), |sum, operand| {
        hash((sum, operand))
    })
}
