//! Numbers ids by content, so that what similar modules have in common is the same bytes in each.
//!
//! A global or variable takes a number from the hash of its name, or else of its definition. Code is cut into runs:
//! an instruction with the loads and access chains before it. The ids of a run take the first free numbers from the hash
//! of its opcodes on. So the numbers do not depend on those of the input, and an edit moves only those of like runs.

use rustc_hash::FxHashMap;
use spirvana_ir::prelude::*;

/// Globals stay below this in all but huge modules, and code below 65,536: the high bytes of each id are zero.
const LEAST_GLOBAL_RANGE: usize = 1 << 13;
const LEAST_CODE_RANGE: usize = 3 << 14;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let mut hashes = IdMap::<u64>::new(module);
    let sections = [
        Section::Imports,
        Section::Sources,
        Section::Annotations,
        Section::Globals,
    ];
    let declarations = sections
        .into_iter()
        .flat_map(|section| module.section(section));
    let functions = module.functions();
    let definitions = functions
        .iter()
        .map(|&function| module.definition(function));
    let globals: Vec<Id> = declarations
        .chain(definitions)
        .filter(|&id| module.op(id).info().has_result)
        .collect();

    let mut numbers = Numbers::new(1, globals.len(), LEAST_GLOBAL_RANGE);
    for &id in &globals {
        hashes[id] = name_hash(module, id)
            .unwrap_or_else(|| content_hash(module, id, &hashes) ^ decoration_hash(module, id));
        numbers.assign(hashes[id], &[id]);
    }

    let runs: Vec<_> = functions
        .iter()
        .flat_map(|&function| runs_of(module, function))
        .collect();
    let count = runs.iter().map(|(_, ids)| ids.len()).sum();
    let mut code_numbers = Numbers::new(numbers.end(), count, LEAST_CODE_RANGE);
    runs.iter()
        .for_each(|(hash, ids)| code_numbers.assign(*hash, ids));

    module.renumber(numbers.assigned.into_iter().chain(code_numbers.assigned));
    Ok(())
}

/// The hash and the ids of each run. A named variable is a run by itself.
fn runs_of(module: &Module, function: Function) -> Vec<(u64, Vec<Id>)> {
    let with_label = |block| {
        [module.label(block)]
            .into_iter()
            .chain(module.insts_with_debug(block))
    };
    let (mut runs, mut hash, mut ids) = (Vec::new(), 0, Vec::new());
    for id in module
        .parameters(function)
        .chain(module.blocks(function).flat_map(with_label))
    {
        let op = module.op(id);
        if let Some(name) = op.is_variable().then(|| name_hash(module, id)).flatten() {
            runs.push((name, vec![id]));
            continue;
        }
        hash = mix([hash, op.number().into()]);
        ids.extend(op.info().has_result.then_some(id));
        if !matches!(op, Op::Load | Op::AccessChain) {
            runs.push((std::mem::take(&mut hash), std::mem::take(&mut ids)));
        }
    }
    runs
}

/// A function's name counts without the parameter types that glslang appends.
fn name_hash(module: &Module, id: Id) -> Option<u64> {
    let name = module.name(id).filter(|name| !name.is_empty())?;
    Some(mix(name
        .bytes()
        .take_while(|&byte| byte != b'(')
        .map(u64::from)))
}

/// Operands that are not hashed yet count as zero.
fn content_hash(module: &Module, id: Id, hashes: &IdMap<u64>) -> u64 {
    let operands = module.args(id).map(|arg| match arg {
        Arg::Id(operand) => hashes[operand],
        Arg::Literal(word) => word.into(),
    });
    mix([module.op(id).number().into(), hashes[module.ty(id)]]
        .into_iter()
        .chain(operands))
}

fn decoration_hash(module: &Module, id: Id) -> u64 {
    let with_literals = module
        .decorations(id)
        .filter(|found| module.ids(found.inst).count() == 1);
    let decorations = with_literals.map(|found| {
        mix([found.kind.0, found.member.unwrap_or(u32::MAX)]
            .iter()
            .chain(found.parameters)
            .map(|&word| word.into()))
    });
    decorations.fold(0, u64::wrapping_add)
}

fn mix(parts: impl IntoIterator<Item = u64>) -> u64 {
    // Spelt out, because library hashers differ between hosts and releases.
    parts.into_iter().fold(0, |hash, part| {
        let product = (hash ^ part)
            .wrapping_add(1)
            .wrapping_mul(0x9E37_79B9_7F4A_7C15);
        product ^ product >> 29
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
    fn new(first: u32, count: usize, least_range: usize) -> Self {
        let range = if count * 2 <= least_range {
            least_range
        } else {
            (count * 2).next_power_of_two()
        };
        let taken = FxHashMap::with_capacity_and_hasher(count, Default::default());
        Self {
            first,
            range: range as u32,
            taken,
            assigned: Vec::with_capacity(count),
        }
    }

    fn end(&self) -> u32 {
        self.first + self.range
    }

    /// Gives `ids` the first free numbers from the place of `hash` on.
    fn assign(&mut self, hash: u64, ids: &[Id]) {
        let mut at = (hash >> 32) as u32 % self.range;
        for &id in ids {
            while let Some(&next) = self.taken.get(&at) {
                // Halving the path keeps long runs of taken numbers cheap.
                let beyond = self.taken.get(&next).copied().unwrap_or(next);
                self.taken
                    .insert(std::mem::replace(&mut at, beyond), beyond);
            }
            self.taken.insert(at, (at + 1) % self.range);
            self.assigned.push((id, self.first + at));
        }
    }
}
