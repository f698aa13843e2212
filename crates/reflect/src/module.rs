//! A module whose types are sound enough to describe, with the room that its description has left.

use std::cell::Cell;
use std::ops::Deref;

use spirvana_core::{Binary, Diagnostic, Error, ErrorKind, Instruction, Result, strings};
use spirvana_grammar::{Decoration, Op, views};
use spirvana_interface::{Declarations, Decorated, Index, List, Note, Type};

/// A description repeats what a module says once, such as an input that many entry points share.
/// It may hold this many items, and [`ITEMS_PER_WORD`] more for each word of the module.
const FREE_ITEMS: usize = 1 << 20;
const ITEMS_PER_WORD: usize = 4;
/// The bytes of a name that count as one item.
const BYTES_PER_ITEM: usize = 64;

pub struct Module<'a> {
    index: Index<'a>,
    items_left: Cell<usize>,
}

impl<'a> Deref for Module<'a> {
    type Target = Index<'a>;

    #[inline]
    fn deref(&self) -> &Index<'a> {
        &self.index
    }
}

impl<'a> Module<'a> {
    pub fn new(binary: &'a Binary<'a>) -> Result<Self> {
        let word_count = binary.words().len();
        let module = Self {
            index: Index::new(binary),
            items_left: Cell::new(FREE_ITEMS.saturating_add(word_count * ITEMS_PER_WORD)),
        };
        for inst in &module.group_applications {
            let applied = views::GroupDecorate::read(inst.args());
            let given = module.notes(applied.decoration_group, List::Decorations);
            module.spend(given.count().saturating_mul(applied.targets.len() + 1))?;
        }
        for &ty in module.globals.iter().filter(|inst| inst.op.is_type()) {
            module.check_parts(ty)?;
        }
        Ok(module)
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

    /// The name of `id`, unless it has none or an empty one.
    pub fn name(&self, id: u32) -> Result<Option<String>> {
        let name = self.notes(id, List::Names).next();
        self.text(name.map_or(&[], |name| name.words))
    }

    /// The string that the decoration `kind` of `id` gives.
    pub fn decoration_text(&self, id: u32, kind: Decoration) -> Result<Option<String>> {
        let found = self.decoration_note(id, kind);
        self.text(found.map_or(&[], |note| note.words))
    }

    /// For each member of `structure`, the words of its name, or no words.
    pub fn member_names(&self, structure: u32) -> Vec<&'a [u32]> {
        self.by_member(structure, self.notes(structure, List::MemberNames))
    }

    /// For each member of `structure`, the words of its decoration `kind`, or no words.
    pub fn member_decorations(&self, structure: u32, kind: Decoration) -> Vec<&'a [u32]> {
        let direct = self.notes(structure, List::MemberDecorations);
        let all = direct.chain(self.inherited_notes(structure));
        self.by_member(structure, all.filter(|note| note.kind == kind.0))
    }

    fn by_member(&self, structure: u32, notes: impl Iterator<Item = Note<'a>>) -> Vec<&'a [u32]> {
        let mut members = vec![&[][..]; self.operands(structure).len()];
        for note in notes {
            if let Some(member) = note.member.and_then(|at| members.get_mut(at as usize)) {
                *member = note.words;
            }
        }
        members
    }

    /// The string in `words`, unless it is empty.
    pub fn text(&self, words: &[u32]) -> Result<Option<String>> {
        let bytes = strings::bytes(words);
        if bytes.is_empty() {
            return Ok(None);
        }
        self.spend(bytes.len() / BYTES_PER_ITEM)?;
        Ok(Some(strings::decode(words).into_owned()))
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
        match self.binary.definition(id) {
            Some(inst) if inst.index() < self.code_start => inst.op,
            _ => Op::Nop,
        }
    }

    #[inline]
    fn operands(&self, id: u32) -> &[u32] {
        self.index.operands(id)
    }

    #[inline]
    fn result_type(&self, id: u32) -> u32 {
        self.index.result_type(id)
    }

    fn constant(&self, id: u32) -> Option<u64> {
        self.index.constant(id)
    }

    #[inline]
    fn decorations(&self, id: u32) -> impl Iterator<Item = Decorated> {
        self.index.decorations(id)
    }

    #[inline]
    fn decoration(&self, id: u32, kind: Decoration) -> Option<u32> {
        self.index.decoration(id, kind)
    }
}
