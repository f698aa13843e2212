//! An index of a parsed module, for those who read it without validating it.

use std::ops::Range;

use spirvana_core::graph::Graph;
use spirvana_core::{Binary, IdMap, Instruction};
use spirvana_grammar::{Decoration, Op, views};

use crate::{Constants, Declarations, Decorated};

/// Room for this many spares the lists of a small shader all growth.
const USUAL_VARIABLES: usize = 16;

/// The names, decorations, variables and functions of a module, which need not be valid.
/// Specialization constants count at their defaults.
pub struct Index<'a> {
    /// The module.
    pub binary: &'a Binary<'a>,
    /// What its `OpSpecConstantOp` instructions give.
    pub constants: Constants,
    /// The index of its first `OpFunction`, or else its length.
    pub code_start: usize,
    /// Each `OpEntryPoint`.
    pub entry_points: Vec<Instruction<'a>>,
    /// The types, constants and variables outside functions, in order.
    pub globals: Vec<Instruction<'a>>,
    /// The variables among those. A variable's position here is its number.
    pub variables: Vec<Instruction<'a>>,
    /// Each `OpGroupDecorate` and `OpGroupMemberDecorate`.
    pub group_applications: Vec<Instruction<'a>>,
    /// A function's position here is its number.
    pub functions: Vec<Function>,
    /// The id that each `OpFunctionCall` calls.
    callees: Vec<u32>,
    /// The id of each `OpFunctionParameter`.
    parameters: Vec<u32>,
    /// The position of each id in `entries`. Most ids have none of their own, and share the first.
    positions: IdMap<u32>,
    entries: Vec<Entry>,
    /// The links of every list, after one that is never used, so that zero can end a list.
    notes: Vec<Note<'a>>,
}

/// Where the parts of one function are.
pub struct Function {
    /// The indexes of its instructions.
    pub body: Range<usize>,
    callees: Range<usize>,
    parameters: Range<usize>,
}

/// The lists that an id has. Lists, unlike runs, need no sorting.
#[derive(Clone, Copy)]
pub enum List {
    /// From `OpName`.
    Names,
    /// From `OpMemberName`.
    MemberNames,
    /// Those that are given to it directly.
    Decorations,
    /// Those that are given to its members directly.
    MemberDecorations,
    /// The decoration groups that it or a member is in.
    Groups,
    /// The execution modes of a function.
    Modes,
}

/// What is known of one id.
#[derive(Clone, Copy, Default)]
struct Entry {
    /// Where each [`List`] starts in [`Index::notes`].
    heads: [u32; List::Modes as usize + 1],
    /// Its number, if it is a global variable.
    variable: Option<u32>,
}

/// Something that an instruction says about an id. The last to be said comes first in its list.
#[derive(Clone, Copy, Default)]
pub struct Note<'a> {
    /// The number of a decoration, the id of a group, or the index of a mode's instruction.
    pub kind: u32,
    /// The member that it is about.
    pub member: Option<u32>,
    /// The text of a name, or the parameters of a decoration.
    pub words: &'a [u32],
    next: u32,
}

impl Note<'_> {
    #[inline]
    fn decorated(self) -> Decorated {
        Decorated {
            kind: Decoration(self.kind),
            member: self.member,
            value: self.words.first().copied().unwrap_or(0),
        }
    }
}

impl<'a> Index<'a> {
    /// Reads `binary` in time that follows its size.
    pub fn new(binary: &'a Binary<'a>) -> Self {
        let is_function = |inst: &Instruction| inst.op == Op::Function;
        let first_function = binary.instructions().find(is_function);
        let code_start = first_function.map_or(binary.len(), Instruction::index);
        let mut index = Self {
            binary,
            constants: Constants::default(),
            code_start,
            entry_points: Vec::new(),
            globals: Vec::with_capacity(code_start),
            variables: Vec::with_capacity(USUAL_VARIABLES),
            group_applications: Vec::new(),
            functions: Vec::new(),
            callees: Vec::new(),
            parameters: Vec::new(),
            positions: IdMap::new(binary.header.bound, binary.words().len()),
            entries: Vec::with_capacity(code_start / 2),
            notes: Vec::with_capacity(code_start),
        };
        index.entries.push(Entry::default());
        index.notes.push(Note::default());
        for inst in binary.instructions_in(0..code_start) {
            index.declare(inst);
        }
        index.read_functions();
        let globals = index.globals.iter();
        let operations = globals.filter(|inst| inst.op == Op::SpecConstantOp);
        index.constants = Constants::evaluate(&index, operations.map(|inst| inst.id()));
        index
    }

    fn declare(&mut self, inst: Instruction<'a>) {
        let args = inst.args();
        match inst.op {
            Op::Name => {
                let name = views::Name::read(args);
                self.note(name.target, List::Names, 0, None, name.text);
            }
            Op::MemberName => {
                let name = views::MemberName::read(args);
                let member = Some(name.member);
                self.note(name.target, List::MemberNames, 0, member, name.text);
            }
            Op::Decorate | Op::DecorateId | Op::DecorateString => {
                let stated = views::Decorate::read(args);
                let kind = stated.decoration.0;
                self.note(
                    stated.target,
                    List::Decorations,
                    kind,
                    None,
                    stated.parameters,
                );
            }
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                let stated = views::MemberDecorate::read(args);
                let list = List::MemberDecorations;
                let kind = stated.decoration.0;
                let member = Some(stated.member);
                self.note(stated.structure_type, list, kind, member, stated.parameters);
            }
            Op::GroupDecorate => self.apply_group(inst, 1),
            // The number of a member follows each target.
            Op::GroupMemberDecorate => self.apply_group(inst, 2),
            Op::ExecutionMode | Op::ExecutionModeId => {
                let function = views::ExecutionMode::read(args).function;
                self.note(function, List::Modes, inst.index() as u32, None, &[]);
            }
            Op::EntryPoint => self.entry_points.push(inst),
            op if op.is_variable() => {
                self.entry_mut(inst.id()).variable = Some(self.variables.len() as u32);
                self.variables.push(inst);
                self.globals.push(inst);
            }
            op if op.is_constant() || op.is_type() => self.globals.push(inst),
            _ => {}
        }
    }

    #[inline]
    fn entry(&self, id: u32) -> &Entry {
        &self.entries[self.positions.get(id) as usize]
    }

    #[inline]
    fn entry_mut(&mut self, id: u32) -> &mut Entry {
        let position = self.positions.get_mut(id);
        if *position == 0 {
            *position = self.entries.len() as u32;
            self.entries.push(Entry::default());
        }
        &mut self.entries[*position as usize]
    }

    #[inline]
    fn note(&mut self, id: u32, list: List, kind: u32, member: Option<u32>, words: &'a [u32]) {
        let position = self.notes.len() as u32;
        let head = &mut self.entry_mut(id).heads[list as usize];
        let next = std::mem::replace(head, position);
        self.notes.push(Note {
            kind,
            member,
            words,
            next,
        });
    }

    fn apply_group(&mut self, inst: Instruction<'a>, words_per_target: usize) {
        let applied = views::GroupDecorate::read(inst.args());
        for place in applied.targets.chunks(words_per_target) {
            let member = place.get(1).copied();
            self.note(
                place[0],
                List::Groups,
                applied.decoration_group,
                member,
                &[],
            );
        }
        self.group_applications.push(inst);
    }

    fn read_functions(&mut self) {
        for inst in self
            .binary
            .instructions_in(self.code_start..self.binary.len())
        {
            match inst.op {
                Op::Function => self.functions.push(Function {
                    body: inst.index()..inst.index(),
                    callees: self.callees.len()..self.callees.len(),
                    parameters: self.parameters.len()..self.parameters.len(),
                }),
                Op::FunctionParameter => self.parameters.push(inst.id()),
                Op::FunctionCall => self.callees.push(inst.arg(views::FunctionCall::CALLEE)),
                Op::FunctionEnd => {
                    let function = self.functions.last_mut();
                    let function = function.expect("the code starts with a function");
                    function.body.end = inst.index();
                    function.callees.end = self.callees.len();
                    function.parameters.end = self.parameters.len();
                }
                _ => {}
            }
        }
    }

    /// The number of the function `id`, if it is one.
    pub fn function_number(&self, id: u32) -> Option<u32> {
        let index = self.binary.definition_index(id)?;
        let start = |function: &Function| function.body.start;
        let found = self.functions.binary_search_by_key(&index, start);
        Some(found.ok()? as u32)
    }

    /// The number of the global variable `id`, if it is one.
    #[inline]
    pub fn variable_number(&self, id: u32) -> Option<u32> {
        self.entry(id).variable
    }

    /// The number of the function that each call in the function with this `number` calls.
    pub fn callees(&self, number: u32) -> impl Iterator<Item = u32> {
        let ids = &self.callees[self.functions[number as usize].callees.clone()];
        ids.iter().filter_map(|&id| self.function_number(id))
    }

    /// The numbers of the functions that those with the ids `roots` reach, each after those that it
    /// calls unless they call it back.
    pub fn callees_first(&self, roots: impl Iterator<Item = u32>) -> Vec<u32> {
        let count = self.functions.len() as u32;
        let mut calls = Graph::with_capacity(count as usize + 1);
        for function in 0..count {
            calls.push_node(self.callees(function));
        }
        // One more node calls every root, so that one walk finds them all. It comes last.
        calls.push_node(roots.filter_map(|id| self.function_number(id)));
        let mut order = calls.postorder(count);
        order.pop();
        order
    }

    /// The ids of the parameters of the function with this `number`.
    pub fn parameters(&self, number: u32) -> &[u32] {
        &self.parameters[self.functions[number as usize].parameters.clone()]
    }

    /// One list of `id`, the last note first.
    #[inline]
    pub fn notes(&self, id: u32, list: List) -> impl Iterator<Item = Note<'a>> {
        let mut next = self.entry(id).heads[list as usize];
        std::iter::from_fn(move || {
            let note = self.notes[next as usize];
            (std::mem::replace(&mut next, note.next) != 0).then_some(note)
        })
    }

    /// The decorations that `id` and its members have through groups.
    #[inline]
    pub fn inherited_notes(&self, id: u32) -> impl Iterator<Item = Note<'a>> {
        self.notes(id, List::Groups).flat_map(|membership| {
            let member = membership.member;
            let given = self.notes(membership.kind, List::Decorations);
            given.map(move |note| Note { member, ..note })
        })
    }

    /// The decoration `kind` of `id` as a whole, given directly or through a group.
    #[inline]
    pub fn decoration_note(&self, id: u32, kind: Decoration) -> Option<Note<'a>> {
        let is_wanted = |note: &Note| note.kind == kind.0 && note.member.is_none();
        let direct = self.notes(id, List::Decorations).find(is_wanted);
        if direct.is_some() || self.group_applications.is_empty() {
            return direct;
        }
        self.inherited_notes(id).find(is_wanted)
    }

    /// The instructions that give `function` its execution modes, in order.
    pub fn modes(&self, function: u32) -> Vec<Instruction<'a>> {
        let instruction = |note: Note| self.binary.instruction(note.kind as usize);
        let mut modes: Vec<_> = self.notes(function, List::Modes).map(instruction).collect();
        modes.reverse();
        modes
    }
}

impl Declarations for Index<'_> {
    #[inline]
    fn op(&self, id: u32) -> Op {
        self.binary.definition(id).map_or(Op::Nop, |inst| inst.op)
    }

    #[inline]
    fn operands(&self, id: u32) -> &[u32] {
        self.binary.definition(id).map_or(&[], Instruction::args)
    }

    #[inline]
    fn result_type(&self, id: u32) -> u32 {
        self.binary.definition(id).map_or(0, Instruction::type_id)
    }

    fn constant(&self, id: u32) -> Option<u64> {
        self.constants.value(self, id)?.get(0)
    }

    #[inline]
    fn decorations(&self, id: u32) -> impl Iterator<Item = Decorated> {
        let own = self.notes(id, List::Decorations);
        let direct = own.chain(self.notes(id, List::MemberDecorations));
        direct.chain(self.inherited_notes(id)).map(Note::decorated)
    }

    #[inline]
    fn decoration(&self, id: u32, kind: Decoration) -> Option<u32> {
        Some(self.decoration_note(id, kind)?.decorated().value)
    }
}
