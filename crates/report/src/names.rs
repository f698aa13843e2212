//! What the report calls each id.
//!
//! A value is called after the variable that it is loaded from or stored in, or else after what it
//! computes, and a block after its role. A constant is shown as its value. Names are kept from pass
//! to pass: a value stays `%diffuse` when that variable is long gone, and a pass that only
//! renumbers or strips seems to change nothing.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;
use spirvana_core::FriendlyNames;
use spirvana_grammar::views::shader_debug::{DebugLocalVariable, DebugValue};
use spirvana_grammar::{Class, ShaderDebug};
use spirvana_ir::prelude::*;

use crate::listing::Snapshot;

/// In characters. A longer name is cut, and a longer constant gets a name.
const LONGEST_NAME: usize = 48;
/// What glslang calls the copy of every argument, which says nothing of the value.
const ARGUMENT_COPY: &str = "param";

#[derive(Default)]
pub struct Names {
    given: IdMap<Option<Name>>,
    suffixes: Suffixes,
    /// Every name that was ever given, in order, with what it was before it got its suffix.
    stems: Vec<(String, String)>,
}

/// The names in use, each with the last suffix that was put after it.
#[derive(Default)]
struct Suffixes(FxHashMap<String, u32>);

impl Suffixes {
    /// `stem` as an operand, with a suffix if it is taken.
    fn claim(&mut self, stem: &str) -> String {
        let mut name = stem.to_owned();
        while self.0.contains_key(&name) {
            let suffix = self.0.get_mut(stem).expect("the stem was tried first");
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        let operand = format!("%{name}");
        self.0.insert(name, 1);
        operand
    }
}

/// A new name for each old one.
#[derive(Default)]
pub struct Renaming(FxHashMap<String, String>);

impl Renaming {
    /// An instruction or an operand with the new names.
    pub fn apply(&self, text: &str) -> String {
        let renamed = |word| self.0.get(word).map_or(word, String::as_str);
        let words: Vec<&str> = text.split(' ').map(renamed).collect();
        words.join(" ")
    }
}

#[derive(Clone)]
struct Name {
    /// As it stands among operands: `%color_2`, or the value of a constant.
    operand: String,
    /// What the source calls it, if that is known: `color`.
    in_source: Option<String>,
    /// What the instruction was when it was named.
    identity: Identity,
}

/// The opcode, and for a type or a constant the operands. If these change, so does the name.
#[derive(Clone, PartialEq)]
struct Identity {
    op: Op,
    words: Vec<u32>,
}

impl Identity {
    fn of(module: &Module, id: Id) -> Self {
        let op = module.op(id);
        let is_named_by_content = op.is_type() || op.is_constant();
        let words = if is_named_by_content {
            module.words(id).to_vec()
        } else {
            Vec::new()
        };
        Self { op, words }
    }
}

impl Names {
    /// `id` as it stands among operands.
    pub fn operand(&self, id: Id) -> &str {
        self.given[id].as_ref().map_or("%?", |name| &name.operand)
    }

    /// Whether `id` is shown as its value, and so needs no declaration.
    pub fn is_value(&self, id: Id) -> bool {
        !self.operand(id).starts_with('%')
    }

    /// Names what is new in `module`.
    pub fn update(&mut self, module: &Module, snapshot: &Snapshot) {
        self.name_declarations(module, snapshot);
        // A value is named after its variable, so pointers go first.
        for takes_pointers in [true, false] {
            for function in module.functions() {
                let labels = module.blocks(function).map(|block| module.label(block));
                let values = module.parameters(function).chain(module.body(function));
                for id in labels.chain(values) {
                    let is_pointer = module.storage_class(id).is_some();
                    if is_pointer == takes_pointers && self.needs_name(module, id) {
                        let in_source = self.name_in_source(module, id);
                        self.give(module, id, in_source, || describe_code(module, id));
                    }
                }
            }
        }
    }

    /// Hands out all suffixes anew, the lowest to `survivors`. Most values of a run are gone by its
    /// end, and would otherwise leave the result with names like `%mul_8583`.
    pub fn shorten(&self, survivors: impl Iterator<Item = Id>) -> Renaming {
        let stems = self.stems.iter().map(|(name, stem)| (&**name, &**stem));
        let mut waiting: FxHashMap<&str, &str> = stems.collect();
        let mut suffixes = Suffixes::default();
        let mut renaming = Renaming::default();
        let first = survivors.map(|id| self.operand(id));
        for old in first.chain(self.stems.iter().map(|(name, _)| &**name)) {
            if let Some(stem) = waiting.remove(old) {
                renaming.0.insert(old.to_owned(), suffixes.claim(stem));
            }
        }
        renaming
    }

    fn name_declarations(&mut self, module: &Module, snapshot: &Snapshot) {
        let friendly = LazyCell::new(|| FriendlyNames::new(&snapshot.binary));
        for inst in snapshot.binary.instructions() {
            let id = snapshot.handle(inst.id());
            let is_declaration = module.is_global(id) || inst.op == Op::Function;
            if !is_declaration || inst.is_debug() || !self.needs_name(module, id) {
                continue;
            }
            if let Some(value) = self.value_text(module, snapshot, id) {
                self.given[id] = Some(Name {
                    operand: value,
                    in_source: None,
                    identity: Identity::of(module, id),
                });
                continue;
            }
            // A block without a name is known by that of its type.
            let own_name = stated_name(module, id);
            let type_name = || Some(stated_name(module, module.pointee(id)?)?.to_lowercase());
            self.give(module, id, own_name.or_else(type_name), || {
                let name = friendly.name(inst.id());
                if name.starts_with(|first: char| first.is_ascii_digit()) {
                    describe_declaration(module, id)
                } else {
                    name.trim_start_matches('_').to_owned()
                }
            });
        }
    }

    fn needs_name(&self, module: &Module, id: Id) -> bool {
        let Some(name) = &self.given[id] else {
            return module.op(id).info().has_result;
        };
        let is_frozen = name.identity.op.is_spec_constant() && module.is_constant(id);
        is_frozen || name.in_source.is_none() && name.identity != Identity::of(module, id)
    }

    /// Calls `id` what the source does, or else what `description` gives, with a suffix if that is
    /// taken.
    fn give(
        &mut self,
        module: &Module,
        id: Id,
        in_source: Option<String>,
        description: impl FnOnce() -> String,
    ) {
        let stem = match &in_source {
            // The plain name is left for the value.
            Some(name) if module.op(id).is_access_chain() => format!("{name}_ptr"),
            Some(name) => name.clone(),
            None => description(),
        };
        let operand = self.suffixes.claim(&stem);
        self.stems.push((operand.clone(), stem));
        self.given[id] = Some(Name {
            operand,
            in_source,
            identity: Identity::of(module, id),
        });
    }

    /// The value of `id`, if it is a constant that is short enough to stand in place of a name.
    fn value_text(&self, module: &Module, snapshot: &Snapshot, id: Id) -> Option<String> {
        let text = match module.op(id) {
            Op::ConstantTrue => "true".to_owned(),
            Op::ConstantFalse => "false".to_owned(),
            Op::ConstantNull => "null".to_owned(),
            Op::Undef => "undef".to_owned(),
            Op::Constant => number_text(module, snapshot, id),
            Op::ConstantComposite if module.ids(id).all(|part| self.is_value(part)) => {
                let parts: Vec<&str> = module.ids(id).map(|part| self.operand(part)).collect();
                format!("({})", parts.join(", "))
            }
            _ => return None,
        };
        // The decoration would say nothing if its target had no name.
        let is_plain = module.decorations(id).next().is_none();
        (is_plain && text.len() <= LONGEST_NAME).then_some(text)
    }

    /// What the source calls `id`, or the variable that it comes from or goes to.
    fn name_in_source(&self, module: &Module, id: Id) -> Option<String> {
        let of = |other: Id| self.given[other].as_ref()?.in_source.clone();
        if let Some(name) = stated_name(module, id) {
            return Some(name);
        }
        if let Some(chain) = AccessChain::of(module, id) {
            return member_name(module, chain).or_else(|| of(chain.base));
        }
        let read_from = Load::of(module, id).and_then(|load| of(load.pointer));
        let stored_in = module.users(id).filter_map(|user| Store::of(module, user));
        let stored_in = stored_in.filter(|store| store.value == id);
        let merged = Phi::of(module, id).into_iter().flat_map(Phi::values);
        let merged = merged.filter(|&value| !module.is_global(value));
        let mut candidates = debugger_name(module, id)
            .into_iter()
            .chain(stored_in.filter_map(|store| of(store.pointer)))
            .chain(read_from)
            .chain(merged.filter_map(of));
        candidates.find(|name| name != ARGUMENT_COPY)
    }
}

/// The `OpName` of `id`, as one short word.
fn stated_name(module: &Module, id: Id) -> Option<String> {
    word_of(&module.name(id)?)
}

/// The source variable that a `DebugValue` says `id` is the value of.
fn debugger_name(module: &Module, id: Id) -> Option<String> {
    let mut users = module.weak_uses(id).map(|found| found.user);
    let record = users.find(|&user| module.debug_kind(user) == Some(ShaderDebug::DebugValue))?;
    let variable = module.arg(record, DebugValue::LOCAL_VARIABLE);
    if module.debug_kind(variable) != Some(ShaderDebug::DebugLocalVariable) {
        return None;
    }
    word_of(&module.string(module.arg(variable, DebugLocalVariable::NAME), 0))
}

/// The name of the innermost member that `chain` leads to or through.
fn member_name(module: &Module, chain: AccessChain) -> Option<String> {
    let mut ty = module.pointee(chain.base)?;
    let mut innermost = None;
    for index in chain.indices.iter() {
        if module.op(ty) == Op::TypeStruct {
            innermost = module.member_name(ty, module.constant_u32(index)?);
        }
        ty = module.indexed_type(ty, index)?;
    }
    word_of(&innermost?)
}

/// `name` without the types of parameters that glslang appends, and with nothing that would end an
/// operand. None if that leaves nothing.
fn word_of(name: &str) -> Option<String> {
    let characters = name.chars().take_while(|&character| character != '(');
    let plain = |character: char| match character {
        '.' => character,
        _ if character.is_alphanumeric() => character,
        _ => '_',
    };
    let word: String = characters.take(LONGEST_NAME).map(plain).collect();
    (!word.is_empty()).then_some(word)
}

fn number_text(module: &Module, snapshot: &Snapshot, constant: Id) -> String {
    const SINGLE: Type = Type::Float {
        width: 32,
        is_ieee: true,
    };
    // The disassembler would write 0.1 as 0.100000001.
    if let (SINGLE, &[bits]) = (module.value_type(constant), module.words(constant)) {
        return format!("{:?}", f32::from_bits(bits));
    }
    let declaration = snapshot.definition(constant).to_text(None);
    let (_, value) = declaration.rsplit_once(' ').expect("it ends in a value");
    value.to_owned()
}

/// A word for a declaration that has no name.
fn describe_declaration(module: &Module, id: Id) -> String {
    let op = module.op(id);
    let word = match module.imported_set(id) {
        Some(ExtSet::Glsl) => "glsl",
        Some(ExtSet::OpenCl) => "opencl",
        _ if op.is_variable() => return lowercase_class(module, id),
        _ if op.is_spec_constant() => "spec",
        _ if op.is_constant() => "constant",
        _ if op == Op::TypeFunction => "signature",
        _ if op.is_type() => op.name().trim_start_matches("OpType"),
        _ => last_word(op.name()),
    };
    word.to_lowercase()
}

fn lowercase_class(module: &Module, variable: Id) -> String {
    match module.storage_class(variable) {
        Some(StorageClass::Function) | None => "local".to_owned(),
        Some(class) => class.to_string().to_lowercase(),
    }
}

/// A word for what an instruction of a function computes.
fn describe_code(module: &Module, id: Id) -> String {
    let op = module.op(id);
    let extended = module.extended(id);
    if let Some(row) = extended.and_then(|(set, number)| set.instruction(number)) {
        return last_word(row.name()).to_lowercase();
    }
    let word = match op {
        Op::Label => role_of_block(module, id),
        Op::SampledImage | Op::Image | Op::Select => last_word(op.name()),
        _ if op.is_variable() => return lowercase_class(module, id),
        _ if module.storage_class(id).is_some() => "pointer",
        _ if op.name().contains("Times") => "mul",
        _ => match op.info().class {
            Class::Image if !op.is_image_query() => "texel",
            Class::RelationalAndLogical => "test",
            Class::Conversion => "cast",
            Class::Bit => "bits",
            Class::Derivative => "slope",
            _ => last_word(op.name()),
        },
    };
    word.to_lowercase()
}

fn role_of_block(module: &Module, label: Id) -> &'static str {
    let block = module.block(label);
    if block == module.entry(block.function()) {
        return "entry";
    }
    if module.continue_target(block).is_some() {
        return "loop";
    }
    let mut role = "block";
    for found in module.uses(label) {
        match (module.op(found.user), found.position) {
            (Op::LoopMerge, LoopMerge::MERGE) => return "end_loop",
            (Op::LoopMerge, _) => return "continue",
            (Op::SelectionMerge, _) => return "end_if",
            (Op::BranchConditional, BranchConditional::IF_TRUE) => role = "then",
            (Op::BranchConditional, _) => role = "else",
            (Op::Switch, _) => role = "case",
            _ => {}
        }
    }
    role
}

/// `Mul` of `OpFMul`. A vendor's suffix, such as `KHR`, is no word.
fn last_word(name: &str) -> &str {
    let name = name.trim_end_matches(|last: char| last.is_ascii_uppercase());
    let start = name.rfind(|character: char| character.is_ascii_uppercase());
    &name[start.unwrap_or(0)..]
}
