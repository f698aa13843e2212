//! Numbers ids by content, so that what similar modules have in common is the same bytes in each.
//!
//! A global or a variable takes a number from the hash of its name, or else of its definition. Code
//! is cut into runs: an instruction with the loads and access chains before it. The ids of a run
//! take the first free numbers from the hash of its opcodes on. So the numbers do not depend on
//! those of the input, and an edit moves only the numbers of runs like the edited one.

use rustc_hash::FxHashMap;
use spirvana_ir::prelude::*;

/// Globals stay below this in all but huge modules.
const LEAST_GLOBAL_RANGE: usize = 1 << 13;
/// With the globals, code then stays below 65,536, so the two high bytes of each id are zero.
const LEAST_CODE_RANGE: usize = 3 << 14;

/// Ids that get neighbouring numbers, and the hash that says where.
#[derive(Default)]
struct Run {
    hash: u64,
    ids: Vec<Id>,
}

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let globals = globals_of(module);
    let mut global_numbers = Numbers::new(1, globals.len(), LEAST_GLOBAL_RANGE);
    let mut hashes = IdMap::<u64>::new(module);
    for id in globals {
        let by_definition = || content_hash(module, id, &hashes) ^ decoration_hash(module, id);
        hashes[id] = name_hash(module, id).unwrap_or_else(by_definition);
        global_numbers.assign(hashes[id], &[id]);
    }

    let mut runs = Vec::new();
    for function in module.functions() {
        add_runs(module, function, &mut runs);
    }
    let id_count = runs.iter().map(|run| run.ids.len()).sum();
    let mut code_numbers = Numbers::new(global_numbers.end(), id_count, LEAST_CODE_RANGE);
    for run in &runs {
        code_numbers.assign(run.hash, &run.ids);
    }

    module.renumber(
        global_numbers
            .assigned
            .into_iter()
            .chain(code_numbers.assigned),
    );
    Ok(())
}

/// Everything outside functions that has a result, and the functions.
fn globals_of(module: &Module) -> Vec<Id> {
    let mut globals = Vec::new();
    for section in [
        Section::Imports,
        Section::Sources,
        Section::Annotations,
        Section::Globals,
    ] {
        globals.extend(
            module
                .section(section)
                .filter(|&id| module.op(id).info().has_result),
        );
    }
    globals.extend(
        module
            .functions()
            .into_iter()
            .map(|function| module.definition(function)),
    );
    globals
}

fn add_runs(module: &Module, function: Function, runs: &mut Vec<Run>) {
    let label_and_code = |block| {
        [module.label(block)]
            .into_iter()
            .chain(module.insts_with_debug(block))
    };
    let code = module.blocks(function).flat_map(label_and_code);

    let mut current = Run::default();
    for id in module.parameters(function).chain(code) {
        let op = module.op(id);
        // A named variable is a run by itself.
        if op.is_variable()
            && let Some(hash) = name_hash(module, id)
        {
            runs.push(Run {
                hash,
                ids: vec![id],
            });
            continue;
        }
        current.hash = mix([current.hash, op.number().into()]);
        if op.info().has_result {
            current.ids.push(id);
        }
        if !matches!(op, Op::Load | Op::AccessChain) {
            runs.push(std::mem::take(&mut current));
        }
    }
}

/// A function's name counts without the parameter types that glslang appends.
fn name_hash(module: &Module, id: Id) -> Option<u64> {
    let name = module.name(id).filter(|name| !name.is_empty())?;
    let before_parameters = name.bytes().take_while(|&byte| byte != b'(');
    Some(mix(before_parameters.map(u64::from)))
}

/// Operands that are not hashed yet count as zero.
fn content_hash(module: &Module, id: Id, hashes: &IdMap<u64>) -> u64 {
    let opcode_and_type = [module.op(id).number().into(), hashes[module.ty(id)]];
    let operands = module.args(id).map(|arg| match arg {
        Arg::Id(operand) => hashes[operand],
        Arg::Literal(word) => word.into(),
    });
    mix(opcode_and_type.into_iter().chain(operands))
}

/// A sum, so that the order of the decorations does not count.
fn decoration_hash(module: &Module, id: Id) -> u64 {
    let mut sum: u64 = 0;
    for found in module.decorations(id) {
        // The hash must not depend on the handles of ids, so only the target may be one.
        if module.ids(found.inst).count() == 1 {
            let head = [found.kind.0, found.member.unwrap_or(u32::MAX)];
            let words = head.iter().chain(found.parameters);
            sum = sum.wrapping_add(mix(words.map(|&word| word.into())));
        }
    }
    sum
}

/// A hash that is spelt out here, because those of libraries differ between hosts and releases.
fn mix(parts: impl IntoIterator<Item = u64>) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
    parts.into_iter().fold(0, |hash, part| {
        let product = (hash ^ part).wrapping_add(1).wrapping_mul(GOLDEN_RATIO);
        product ^ (product >> 29)
    })
}

/// A range of id numbers, handed out by hash.
struct Numbers {
    first: u32,
    range: u32,
    /// For each place in the range that is taken, a later one to try.
    taken: FxHashMap<u32, u32>,
    assigned: Vec<(Id, u32)>,
}

impl Numbers {
    /// A range for `count` ids, of which they fill half at most.
    fn new(first: u32, count: usize, least_range: usize) -> Self {
        let range = if count * 2 <= least_range {
            least_range
        } else {
            (count * 2).next_power_of_two()
        };
        Self {
            first,
            range: range as u32,
            taken: FxHashMap::with_capacity_and_hasher(count, Default::default()),
            assigned: Vec::with_capacity(count),
        }
    }

    fn end(&self) -> u32 {
        self.first + self.range
    }

    /// Gives `ids` the first free numbers from the place of `hash` on.
    fn assign(&mut self, hash: u64, ids: &[Id]) {
        // The high half of a product is the better mixed.
        let mut place = (hash >> 32) as u32 % self.range;
        for &id in ids {
            place = self.first_free_from(place);
            self.taken.insert(place, (place + 1) % self.range);
            self.assigned.push((id, self.first + place));
        }
    }

    fn first_free_from(&mut self, mut place: u32) -> u32 {
        while let Some(&next) = self.taken.get(&place) {
            // Each place is pointed past its next, which keeps long stretches of taken ones cheap.
            let beyond = self.taken.get(&next).copied().unwrap_or(next);
            self.taken.insert(place, beyond);
            place = beyond;
        }
        place
    }
}
