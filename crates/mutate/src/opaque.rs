//! A value that is known here, and that a compiler cannot know without running a loop.
//!
//! ```text
//! hash = seed;
//! [[dont_unroll]] for (i = 0; i < 3; i++) hash = hash * 31 + i;
//! zero = hash ^ expected;
//! ```
//!
//! It reads no memory, so it adds nothing to the interface and is the same in every invocation.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use spirvana_grammar::{LoopControl, ShaderDebug};
use spirvana_ir::prelude::*;

const ROUNDS: u32 = 3;
const MULTIPLIER: u32 = 31;

#[derive(Default)]
pub struct Opaque {
    zeros: FxHashMap<Function, Id>,
}

impl Opaque {
    /// Puts the loop at the start of `function`, unless it is there.
    pub fn prepare(&mut self, module: &mut Module, function: Function, random: &mut Rng) {
        self.zeros
            .entry(function)
            .or_insert_with(|| add_loop(module, function, random.u32(..)));
    }

    /// The value, which is zero in all blocks after the loop.
    pub fn zero(&self, function: Function) -> Id {
        self.zeros[&function]
    }
}

fn add_loop(module: &mut Module, function: Function, seed: u32) -> Id {
    let expected = (0..ROUNDS).fold(seed, |hash, round| {
        hash.wrapping_mul(MULTIPLIER).wrapping_add(round)
    });
    let numbers = [0, 1, ROUNDS, MULTIPLIER, seed, expected];
    let [zero, one, rounds, multiplier, seed, expected] =
        numbers.map(|number| module.u32_constant(number));
    let uint = module.ty(zero);
    let boolean = module.bool_type();

    let entry = module.entry(function);
    let rest = split_off_code(module, entry);
    let header = module.add_block_after(entry);
    module.at_end(entry).branch(header);

    let round = module.add_phi(header, uint, &[(zero, entry)]);
    let hash = module.add_phi(header, uint, &[(seed, entry)]);
    let exits = args![
        module.label(rest),
        module.label(header),
        LoopControl::DontUnroll.0
    ];
    let mut code = module.at_end(header);
    let scaled = code.op(Op::IMul, uint, &[hash, multiplier]);
    let next_hash = code.op(Op::IAdd, uint, &[scaled, round]);
    let difference = code.op(Op::BitwiseXor, uint, &[next_hash, expected]);
    let next_round = code.op(Op::IAdd, uint, &[round, one]);
    let goes_on = code.op(Op::ULessThan, boolean, &[next_round, rounds]);
    code.inst(Op::LoopMerge, Id::NONE, exits);
    code.branch_if(goes_on, header, rest);

    module.add_incoming(round, next_round, header);
    module.add_incoming(hash, next_hash, header);
    difference
}

/// Moves all that need not be in the `entry` block into a new one.
fn split_off_code(module: &mut Module, entry: Block) -> Block {
    let rest = module.split_before(module.body_start(entry));
    let must_be_in_entry =
        |&id: &Id| module.debug_kind(id) == Some(ShaderDebug::DebugFunctionDefinition);
    let definitions: Vec<Id> = module
        .insts_with_debug(rest)
        .filter(must_be_in_entry)
        .collect();
    for definition in definitions {
        module.move_to_end(definition, entry);
    }
    rest
}
