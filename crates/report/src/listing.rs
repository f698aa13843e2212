//! A module as the report shows it: assembly with names for ids and values for constants, and with
//! no debug information.

use spirvana_core::{Binary, Instruction};
use spirvana_grammar::Class;
use spirvana_ir::prelude::*;

use crate::names::Names;

/// A module as words in which each id is the index of its handle. Only words can be printed, and
/// only handles stay the same from pass to pass.
pub struct Snapshot {
    pub binary: Binary<'static>,
    /// By index.
    handles: Vec<Id>,
}

impl Snapshot {
    /// None if the module cannot be written.
    pub fn of(module: &Module) -> Option<Self> {
        let mut handles = vec![Id::NONE; module.handle_count()];
        for id in module.everything() {
            handles[id.index()] = id;
        }
        let mut copy = module.clone();
        copy.renumber(module.everything().map(|id| (id, id.index() as u32)));
        let words = copy.write(u32::MAX).ok()?;
        let binary = Binary::parse(&words).ok()?.into_owned();
        Some(Self { binary, handles })
    }

    /// [`Id::NONE`] if nothing defines `number`.
    pub fn handle(&self, number: u32) -> Id {
        let handle = self.handles.get(number as usize);
        handle.copied().unwrap_or(Id::NONE)
    }

    /// The instruction that has the result `id`.
    pub fn definition(&self, id: Id) -> Instruction<'_> {
        let definition = self.binary.definition(id.index() as u32);
        definition.expect("all that the module holds was written")
    }

    /// The label and the instructions of `block`, each in both forms.
    pub fn block(&self, module: &Module, block: Block) -> Vec<(Id, Instruction<'_>)> {
        let label = module.label(block);
        let written_label = self.definition(label);
        let written = written_label.following().filter(|inst| !inst.is_debug());
        let mut pairs = vec![(label, written_label)];
        pairs.extend(module.insts(block).zip(written));
        pairs
    }
}

#[derive(Default)]
pub struct Listing {
    /// What stands before the functions.
    pub declarations: Vec<Entry>,
    pub functions: Vec<FunctionListing>,
}

pub struct FunctionListing {
    pub definition: Id,
    pub entries: Vec<Entry>,
}

/// One instruction.
pub struct Entry {
    /// [`Id::NONE`] for a declaration that has no result, and for the end of a function.
    pub id: Id,
    pub op: Op,
    pub text: String,
}

impl Listing {
    pub fn new(module: &Module, snapshot: &Snapshot, names: &Names) -> Self {
        let entry = |id, inst: Instruction| Entry {
            id,
            op: inst.op,
            text: text_with_names(inst, snapshot, names),
        };

        let mut listing = Self::default();
        let instructions = snapshot.binary.instructions();
        for inst in instructions.take_while(|inst| inst.op != Op::Function) {
            let id = snapshot.handle(inst.id());
            let is_debug = inst.is_debug() || inst.op.info().class == Class::Debug;
            if !is_debug && !names.is_value(id) {
                listing.declarations.push(entry(id, inst));
            }
        }
        for function in module.functions() {
            let definition = module.definition(function);
            let mut entries = Vec::new();
            for id in std::iter::once(definition).chain(module.parameters(function)) {
                entries.push(entry(id, snapshot.definition(id)));
            }
            for block in module.blocks(function) {
                for (id, inst) in snapshot.block(module, block) {
                    entries.push(entry(id, inst));
                }
            }
            entries.push(Entry {
                id: Id::NONE,
                op: Op::FunctionEnd,
                text: Op::FunctionEnd.name().into(),
            });
            listing.functions.push(FunctionListing {
                definition,
                entries,
            });
        }
        listing
    }

    /// The instructions of all functions.
    pub fn code(&self) -> impl Iterator<Item = &Entry> {
        self.functions.iter().flat_map(|function| &function.entries)
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.declarations.iter().chain(self.code())
    }
}

fn text_with_names(inst: Instruction, snapshot: &Snapshot, names: &Names) -> String {
    // A string may hold what looks like an id, so each word is held against the id that is due.
    let leading = [inst.id(), inst.type_id()].into_iter();
    let leading = leading.filter(|&number| number != 0);
    let mut due = leading.chain(inst.ids()).peekable();

    let mut text = String::new();
    for word in inst.to_text(None).split(' ') {
        let number = word
            .strip_prefix('%')
            .and_then(|digits| digits.parse().ok());
        match due.next_if(|&next| Some(next) == number) {
            Some(number) => text += names.operand(snapshot.handle(number)),
            None => text += word,
        }
        text.push(' ');
    }
    text.pop();
    text
}
