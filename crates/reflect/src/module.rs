//! An index of a parsed module: its names, decorations, variables and functions.

use std::cell::Cell;
use std::ops::Range;

use spirvana_core::{Binary, Diagnostic, Error, ErrorKind, IdMap, Instruction, Result, strings};
use spirvana_grammar::{Decoration, Op, views};
use spirvana_interface::{Constants, Declarations, Decorated, Type};

/// A description repeats what a module says once, such as an input that many entry points share.
/// It may hold this many items, and [`ITEMS_PER_WORD`] more for each word of the module.
const FREE_ITEMS: usize = 1 << 20;
const ITEMS_PER_WORD: usize = 4;
/// The bytes of a name that count as one item.
const BYTES_PER_ITEM: usize = 64;

pub struct Module<'a> {
    pub binary: &'a Binary<'a>,
    pub constants: Constants,
    pub entry_points: Vec<Instruction<'a>>,
    /// The types, constants and variables outside functions, in order.
    pub globals: Vec<Instruction<'a>>,
    /// The variables among those. A variable's position here is its number.
    pub variables: Vec<Instruction<'a>>,
    /// A function's position here is its number.
    pub functions: Vec<Function>,
    /// The id that each `OpFunctionCall` calls.
    pub callees: Vec<u32>,
    /// The id of each `OpFunctionParameter`.
    pub parameters: Vec<u32>,
    heads: IdMap<Heads>,
    /// The links of every list, after one that is never used, so that zero can end a list.
    notes: Vec<Note<'a>>,
    items_left: Cell<usize>,
}

pub struct Function {
    /// The indexes of its instructions.
    pub body: Range<usize>,
    /// Its run of [`Module::callees`].
    pub callees: Range<usize>,
    /// Its run of [`Module::parameters`].
    pub parameters: Range<usize>,
}

/// The lists that an id has. Lists, unlike runs, need no sorting.
#[derive(Clone, Copy)]
pub enum List {
    Names,
    MemberNames,
    Decorations,
    MemberDecorations,
    /// The execution modes of a function.
    Modes,
}

/// Where each [`List`] of an id starts in [`Module::notes`].
type Heads = [u32; List::Modes as usize + 1];

/// Something that an instruction says about an id. The last to be said comes first in its list.
#[derive(Clone, Copy, Default)]
pub struct Note<'a> {
    /// The number of a decoration, or for a mode the index of its instruction.
    pub kind: u32,
    pub member: Option<u32>,
    /// The text of a name, or the parameters of a decoration.
    pub words: &'a [u32],
    next: u32,
}

impl Note<'_> {
    fn decorated(&self) -> Decorated {
        Decorated {
            kind: Decoration(self.kind),
            member: self.member,
            value: self.words.first().copied().unwrap_or(0),
        }
    }
}

impl<'a> Module<'a> {
    pub fn new(binary: &'a Binary<'a>) -> Result<Self> {
        let word_count = binary.words().len();
        let mut module = Self {
            binary,
            constants: Constants::default(),
            entry_points: Vec::new(),
            globals: Vec::with_capacity(binary.len() / 4),
            variables: Vec::new(),
            functions: Vec::new(),
            callees: Vec::new(),
            parameters: Vec::new(),
            heads: IdMap::new(binary.header.bound, word_count),
            notes: Vec::with_capacity(binary.len() / 4),
            items_left: Cell::new(FREE_ITEMS.saturating_add(word_count * ITEMS_PER_WORD)),
        };
        module.notes.push(Note::default());
        let is_function = |inst: &Instruction| inst.op == Op::Function;
        let first_function = binary.instructions().find(is_function);
        let code_start = first_function.map_or(binary.len(), Instruction::index);
        for inst in binary.instructions_in(0..code_start) {
            module.declare(inst)?;
        }
        module.index_functions(code_start);
        let operations = module
            .globals
            .iter()
            .filter(|inst| inst.op == Op::SpecConstantOp);
        module.constants = Constants::evaluate(&module, operations.map(|inst| inst.id()));
        Ok(module)
    }

    fn declare(&mut self, inst: Instruction<'a>) -> Result<()> {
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
                self.decorate(stated.target, None, stated.decoration.0, stated.parameters);
            }
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => {
                let stated = views::MemberDecorate::read(args);
                let member = Some(stated.member);
                let kind = stated.decoration.0;
                self.decorate(stated.structure_type, member, kind, stated.parameters);
            }
            Op::GroupDecorate => self.apply_group(inst, 1)?,
            // The number of a member follows each target.
            Op::GroupMemberDecorate => self.apply_group(inst, 2)?,
            Op::ExecutionMode | Op::ExecutionModeId => {
                let function = views::ExecutionMode::read(args).function;
                self.note(function, List::Modes, inst.index() as u32, None, &[]);
            }
            Op::EntryPoint => self.entry_points.push(inst),
            op if op.is_variable() => {
                self.variables.push(inst);
                self.globals.push(inst);
            }
            op if op.is_constant() => self.globals.push(inst),
            op if op.is_type() && inst.id() != 0 => {
                self.check_parts(inst)?;
                self.globals.push(inst);
            }
            _ => {}
        }
        Ok(())
    }

    fn note(&mut self, id: u32, list: List, kind: u32, member: Option<u32>, words: &'a [u32]) {
        let head = &mut self.heads.get_mut(id)[list as usize];
        let next = std::mem::replace(head, self.notes.len() as u32);
        self.notes.push(Note {
            kind,
            member,
            words,
            next,
        });
    }

    fn decorate(&mut self, id: u32, member: Option<u32>, kind: u32, parameters: &'a [u32]) {
        let list = match member {
            Some(_) => List::MemberDecorations,
            None => List::Decorations,
        };
        self.note(id, list, kind, member, parameters);
    }

    fn apply_group(&mut self, inst: Instruction<'a>, words_per_target: usize) -> Result<()> {
        let applied = views::GroupDecorate::read(inst.args());
        let group = self.notes(applied.decoration_group, List::Decorations);
        let group: Vec<Note> = group.collect();
        self.spend(group.len().saturating_mul(applied.targets.len() + 1))?;
        for place in applied.targets.chunks(words_per_target) {
            for given in &group {
                self.decorate(place[0], place.get(1).copied(), given.kind, given.words);
            }
        }
        Ok(())
    }

    /// Checks that a type is made of earlier ones, so that no walk over types meets a cycle.
    fn check_parts(&self, ty: Instruction) -> Result<()> {
        for &part in Type::of(self, ty.id()).parts() {
            let is_sound = self.binary.definition(part).is_some_and(|part| {
                let is_pointer = matches!(part.op, Op::TypePointer | Op::TypeUntypedPointerKHR);
                is_pointer || part.index() < ty.index()
            });
            if !is_sound {
                let id = ty.id();
                let problem = format!("the type %{id} is made of %{part}, which is not before it");
                return Err(invalid(problem));
            }
        }
        Ok(())
    }

    fn index_functions(&mut self, code_start: usize) {
        for inst in self.binary.instructions_in(code_start..self.binary.len()) {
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

    pub fn notes(&self, id: u32, list: List) -> impl Iterator<Item = Note<'a>> {
        let mut next = self.heads.get(id)[list as usize];
        std::iter::from_fn(move || {
            let note = self.notes[next as usize];
            (std::mem::replace(&mut next, note.next) != 0).then_some(note)
        })
    }

    /// The name of `id`, unless it has none or an empty one.
    pub fn name(&self, id: u32) -> Result<Option<String>> {
        let name = self.notes(id, List::Names).next();
        self.text(name.map_or(&[], |name| name.words))
    }

    /// The string that the decoration `kind` of `id` gives.
    pub fn decoration_text(&self, id: u32, kind: Decoration) -> Result<Option<String>> {
        let mut notes = self.notes(id, List::Decorations);
        let found = notes.find(|note| note.kind == kind.0);
        self.text(found.map_or(&[], |note| note.words))
    }

    /// For each member of `structure`, the words of its note of `kind` in `list`, or no words.
    pub fn member_notes(&self, structure: u32, list: List, kind: u32) -> Vec<&'a [u32]> {
        let mut members = vec![&[][..]; self.operands(structure).len()];
        for note in self.notes(structure, list).filter(|note| note.kind == kind) {
            if let Some(member) = note.member.and_then(|at| members.get_mut(at as usize)) {
                *member = note.words;
            }
        }
        members
    }

    /// The string in `words`, unless it is empty.
    pub fn text(&self, words: &[u32]) -> Result<Option<String>> {
        let text = strings::decode(words);
        self.spend(text.len() / BYTES_PER_ITEM)?;
        Ok((!text.is_empty()).then(|| text.into_owned()))
    }

    /// Counts `items` more of the description, and fails once that has outgrown the module.
    pub fn spend(&self, items: usize) -> Result<()> {
        let Some(left) = self.items_left.get().checked_sub(items) else {
            let problem = "the description would be out of all proportion to the module";
            let help = "many entry points or members share something large; \
                        try one entry point at a time";
            let diagnostic = Diagnostic::error("reflect", problem).with_help(help.to_owned());
            return Err(Error::new(ErrorKind::Failed, [diagnostic]));
        };
        self.items_left.set(left);
        Ok(())
    }
}

/// The error for a module that is too damaged to describe.
pub fn invalid(problem: String) -> Error {
    let help = "the module is invalid; `spirvana val` says more".to_owned();
    let diagnostic = Diagnostic::error("reflect", problem).with_help(help);
    Error::new(ErrorKind::Invalid, [diagnostic])
}

impl Declarations for Module<'_> {
    /// Only what is declared before the code counts, since only that has been checked.
    #[inline]
    fn op(&self, id: u32) -> Op {
        let code_start = self.functions.first().map(|first| first.body.start);
        match self.binary.definition(id) {
            Some(inst) if code_start.is_none_or(|start| inst.index() < start) => inst.op,
            _ => Op::Nop,
        }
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
        let all = own.chain(self.notes(id, List::MemberDecorations));
        all.map(|note| note.decorated())
    }

    #[inline]
    fn decoration(&self, id: u32, kind: Decoration) -> Option<u32> {
        let mut own = self.notes(id, List::Decorations);
        let found = own.find(|note| note.kind == kind.0)?;
        Some(found.decorated().value)
    }
}
