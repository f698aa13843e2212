//! Which id of the stripped module each id of its twin stands for.
//!
//! The two have the same code, but not always the same declarations: structs that only their names
//! keep apart may be one struct once stripped, and a constant that debug information kept alive in
//! one may have been made anew in the other. So declarations are paired by how the code uses them.

use rustc_hash::FxHashMap;
use spirvana_ir::Arg;
use spirvana_ir::prelude::*;

use super::Twins;

/// From the twin's id numbers to the stripped module's. What only debug information needs is left
/// out. None if the code differs.
pub(super) fn shipped_ids(twins: &Twins) -> Option<FxHashMap<u32, u32>> {
    let mut pairing = Pairing {
        debug: &twins.debug,
        stripped: &twins.stripped,
        partners: IdMap::new(&twins.debug),
        pending: Vec::new(),
    };
    pairing.pair_variables()?;
    pairing.pair_functions()?;
    pairing.pair_pending()?;
    pairing.pair_survivors(twins.shared_handles);
    pairing.pair_equal_types();

    let mut ids = FxHashMap::default();
    for id in twins.debug.everything() {
        let partner = pairing.partners[id];
        if let (Some(from), Some(to)) = (twins.debug.number(id), twins.stripped.number(partner)) {
            ids.insert(from, to);
        }
    }
    Some(ids)
}

struct Pairing<'a> {
    debug: &'a Module,
    stripped: &'a Module,
    /// For a handle of `debug`, one of `stripped`.
    partners: IdMap<Id>,
    /// Paired globals of `debug` whose operands are not paired yet.
    pending: Vec<Id>,
}

impl Pairing<'_> {
    /// Both modules made their variables in the same order, wherever they now stand.
    fn pair_variables(&mut self) -> Option<()> {
        let variables = |module: &Module| {
            let globals = module.section(Section::Globals);
            let mut found = Vec::from_iter(globals.filter(|&id| module.op(id).is_variable()));
            found.sort_unstable();
            found
        };
        for (ours, theirs) in zip_all(variables(self.debug), variables(self.stripped))? {
            self.bind(ours, theirs);
        }
        Some(())
    }

    /// The same holds for their functions.
    fn pair_functions(&mut self) -> Option<()> {
        let functions = |module: &Module| {
            let mut found = module.functions();
            found.sort_unstable_by_key(|&function| module.definition(function));
            found
        };
        for (ours, theirs) in zip_all(functions(self.debug), functions(self.stripped))? {
            let mut our_code = code(self.debug, ours);
            our_code.retain(|&id| !self.went_with_debug_information(id));
            for (ours, theirs) in zip_all(our_code, code(self.stripped, theirs))? {
                self.bind(ours, theirs);
                self.pair_operands(ours, theirs)?;
            }
        }
        Some(())
    }

    /// Whether `id` is an instruction of another set that refers to a debug record.
    fn went_with_debug_information(&self, id: Id) -> bool {
        let module = self.debug;
        module.op(id).is_ext_inst() && module.ids(id).any(|operand| module.is_debug(operand))
    }

    fn pair_pending(&mut self) -> Option<()> {
        while let Some(id) = self.pending.pop() {
            self.pair_operands(id, self.partners[id])?;
        }
        Some(())
    }

    /// Pairs what nothing uses, but both modules have had since before they parted.
    fn pair_survivors(&mut self, shared_handles: usize) {
        for id in self.debug.everything() {
            let has_survived = id.index() < shared_handles && !self.stripped.is_removed(id);
            if has_survived && self.partners[id] == Id::NONE && self.look_alike(id, id) {
                self.partners[id] = id;
            }
        }
    }

    /// Most types may be declared only once, so the side file must not bring a second.
    fn pair_equal_types(&mut self) {
        let mut declared = FxHashMap::default();
        for id in types(self.stripped) {
            let words = self.stripped.words(id).to_vec();
            declared.entry((self.stripped.op(id), words)).or_insert(id);
        }
        for id in types(self.debug) {
            let as_stripped = self.debug.args(id).map(|arg| match arg {
                Arg::Id(operand) => self.partners[operand].index() as u32,
                Arg::Literal(word) => word,
            });
            let content = (self.debug.op(id), as_stripped.collect());
            if self.partners[id] == Id::NONE
                && let Some(&equal) = declared.get(&content)
            {
                self.partners[id] = equal;
            }
        }
    }

    fn pair_operands(&mut self, ours: Id, theirs: Id) -> Option<()> {
        if !self.look_alike(ours, theirs) {
            return None;
        }
        let (debug, stripped) = (self.debug, self.stripped);
        self.bind(debug.ty(ours), stripped.ty(theirs));
        for (our_operand, their_operand) in debug.ids(ours).zip(stripped.ids(theirs)) {
            self.bind(our_operand, their_operand);
        }
        Some(())
    }

    /// Whether two instructions are equal but for their ids.
    fn look_alike(&self, ours: Id, theirs: Id) -> bool {
        let literal = |arg| match arg {
            Arg::Id(_) => None,
            Arg::Literal(word) => Some(word),
        };
        let our_literals = self.debug.args(ours).map(literal);
        let their_literals = self.stripped.args(theirs).map(literal);
        self.debug.op(ours) == self.stripped.op(theirs) && our_literals.eq(their_literals)
    }

    /// The first partner stays. If a later one differs so does the code, which splicing then finds.
    fn bind(&mut self, ours: Id, theirs: Id) {
        if ours == Id::NONE || self.partners[ours] != Id::NONE {
            return;
        }
        self.partners[ours] = theirs;
        if self.debug.is_global(ours) {
            self.pending.push(ours);
        }
    }
}

/// All that `function` is made of, in order, but for its debug information.
fn code(module: &Module, function: Function) -> Vec<Id> {
    let mut code = vec![module.definition(function)];
    code.extend(module.parameters(function));
    for block in module.blocks(function) {
        code.push(module.label(block));
        code.extend(module.insts(block));
    }
    code
}

fn types(module: &Module) -> impl Iterator<Item = Id> {
    let globals = module.section(Section::Globals);
    globals.filter(|&id| module.op(id).is_type())
}

/// None unless both have as many.
fn zip_all<T>(ours: Vec<T>, theirs: Vec<T>) -> Option<impl Iterator<Item = (T, T)>> {
    (ours.len() == theirs.len()).then(|| ours.into_iter().zip(theirs))
}
