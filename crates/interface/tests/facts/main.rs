//! The answers of the crate, on modules in assembly and on random declarations.

mod descriptors;
mod index;
mod layout;
mod locations;
mod robustness;
mod static_use;

use std::collections::HashMap;

use spirvana_core::{AssembleOptions, Binary, assemble, strings};
use spirvana_grammar::{Op, views};
use spirvana_interface::{Declarations, Decorated};

const COMMON: &str = "
%half = OpTypeFloat 16
%float = OpTypeFloat 32
%double = OpTypeFloat 64
%uint = OpTypeInt 32 0
%vec2 = OpTypeVector %float 2
%vec3 = OpTypeVector %float 3
%vec4 = OpTypeVector %float 4
%dvec3 = OpTypeVector %double 3
%mat2x3 = OpTypeMatrix %vec3 2
%two = OpConstant %uint 2
%three = OpConstant %uint 3
%chosen = OpSpecConstant %uint 5
";

struct Definition {
    op: Op,
    result_type: u32,
    operands: Vec<u32>,
}

/// The plainest implementation of [`Declarations`].
#[derive(Default)]
struct Module {
    definitions: HashMap<u32, Definition>,
    decorations: HashMap<u32, Vec<Decorated>>,
    names: HashMap<String, u32>,
}

impl Module {
    /// The types of [`COMMON`] and the instructions in `text`, which may come in any order.
    fn new(text: &str) -> Self {
        let mut text = format!("{COMMON}{text}\n");
        for line in text.clone().lines() {
            if let Some((id, _)) = line.trim().split_once(" = ") {
                text += &format!("OpName {id} \"{}\"\n", &id[1..]);
            }
        }
        let words = assemble(text.as_bytes(), &AssembleOptions::default()).unwrap();
        let mut module = Self::default();
        for inst in Binary::parse(&words).unwrap().instructions() {
            match inst.op {
                Op::Name => {
                    let name = views::Name::read(inst.args());
                    let text = strings::decode(name.text).into_owned();
                    module.names.insert(text, name.target);
                }
                Op::Decorate | Op::DecorateId => {
                    let given = views::Decorate::read(inst.args());
                    module.decorate(given.target, None, given.decoration, given.parameters);
                }
                Op::MemberDecorate | Op::MemberDecorateIdEXT => {
                    let given = views::MemberDecorate::read(inst.args());
                    let (target, member) = (given.structure_type, Some(given.member));
                    module.decorate(target, member, given.decoration, given.parameters);
                }
                op => module.define(inst.id(), op, inst.type_id(), inst.args()),
            }
        }
        module
    }

    fn define(&mut self, id: u32, op: Op, result_type: u32, operands: &[u32]) {
        let definition = Definition {
            op,
            result_type,
            operands: operands.to_vec(),
        };
        self.definitions.insert(id, definition);
    }

    fn decorate(
        &mut self,
        target: u32,
        member: Option<u32>,
        kind: spirvana_grammar::Decoration,
        parameters: &[u32],
    ) {
        let decorated = Decorated {
            kind,
            member,
            value: parameters.first().copied().unwrap_or(0),
        };
        self.decorations.entry(target).or_default().push(decorated);
    }

    fn id(&self, name: &str) -> u32 {
        self.names[name]
    }
}

impl Declarations for Module {
    fn op(&self, id: u32) -> Op {
        self.definitions.get(&id).map_or(Op::Nop, |found| found.op)
    }

    fn operands(&self, id: u32) -> &[u32] {
        let definition = self.definitions.get(&id);
        definition.map_or(&[], |found| &found.operands)
    }

    fn result_type(&self, id: u32) -> u32 {
        let definition = self.definitions.get(&id);
        definition.map_or(0, |found| found.result_type)
    }

    fn constant(&self, id: u32) -> Option<u64> {
        match (self.op(id), self.operands(id)) {
            (Op::Constant, &[value]) => Some(value.into()),
            (Op::Constant, &[low, high]) => Some(u64::from(low) | u64::from(high) << 32),
            _ => None,
        }
    }

    fn decorations(&self, id: u32) -> impl Iterator<Item = Decorated> {
        self.decorations.get(&id).into_iter().flatten().copied()
    }
}
