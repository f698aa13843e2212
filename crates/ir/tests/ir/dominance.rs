//! Dominators, the SSA builder and the company of invocations, each beside a plain algorithm.

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use spirvana_ir::SsaBuilder;
use spirvana_ir::prelude::*;

use crate::{SEEDS, block_named, named, shader};

/// A function whose blocks branch anywhere but to the entry, with no structure.
fn tangled_function(rng: &mut Rng) -> (Module, Function) {
    let count = rng.usize(2..12);
    let mut body = String::new();
    for block in 0..count {
        let first = rng.usize(1..count);
        let second = rng.usize(1..count);
        let terminator = match rng.usize(0..6) {
            0 => "OpReturn".to_string(),
            1 | 2 => format!("OpBranch %b{first}"),
            _ => format!("OpBranchConditional %flag %b{first} %b{second}"),
        };
        body += &format!("%b{block} = OpLabel; {terminator}\n");
    }
    let module = shader("", "", &body);
    let function = module.bodies()[0];
    (module, function)
}

/// The blocks that a path from the entry comes to without passing `avoided`.
fn reached_without(module: &Module, function: Function, avoided: Option<Block>) -> HashSet<Block> {
    let mut reached = HashSet::new();
    let mut pending = vec![module.entry(function)];
    while let Some(block) = pending.pop() {
        if Some(block) != avoided && reached.insert(block) {
            pending.extend(module.successors(block));
        }
    }
    reached
}

#[test]
fn a_block_dominates_those_that_cannot_be_reached_without_it() {
    for seed in 0..SEEDS {
        let (module, function) = tangled_function(&mut Rng::with_seed(seed));
        let cfg = module.cfg(function);
        let reachable = reached_without(&module, function, None);
        for above in module.blocks(function) {
            assert_eq!(cfg.is_reachable(above), reachable.contains(&above));
            let bypassing = reached_without(&module, function, Some(above));
            let expected: HashSet<Block> = reachable.difference(&bypassing).copied().collect();
            for below in module.blocks(function) {
                let found = cfg.dominates(above, below);
                assert_eq!(found, expected.contains(&below), "seed {seed}");
            }
            if reachable.contains(&above) {
                let found: HashSet<Block> = cfg.dominated(above).collect();
                assert_eq!(found, expected, "seed {seed}");
            }
        }
    }
}

#[test]
fn on_any_path_the_ssa_builder_gives_what_was_last_written() {
    for seed in 0..SEEDS {
        let mut rng = Rng::with_seed(seed);
        let (mut module, function) = tangled_function(&mut rng);
        let blocks = module.cfg(function).reverse_postorder().to_vec();
        let uint = named(&module, "uint");
        let mut ssa = SsaBuilder::new(&module, function);

        // Several variables share the builder. Each block reads each, and some then write it.
        let mut variables = Vec::new();
        for _ in 0..3 {
            let mut writes = HashMap::new();
            for &block in &blocks {
                if rng.usize(0..3) == 0 {
                    writes.insert(block, module.u32_constant(rng.u32(..)));
                }
            }
            let written = blocks.iter().filter_map(|it| Some((*it, *writes.get(it)?)));
            ssa.define(uint, written, blocks.iter().copied());
            let mut reads = HashMap::new();
            for &block in &blocks {
                let value = ssa.value_at_start(&mut module, block);
                let read = module.before_exit(block).op(Op::CopyObject, uint, &[value]);
                reads.insert(block, read);
            }
            variables.push((writes, reads));
        }
        ssa.finish(&mut module);

        for (writes, reads) in &variables {
            follow_random_path(&module, function, writes, reads, &mut rng);
        }
    }
}

/// Runs the phis along a path, and compares each read with a variable that is really written.
fn follow_random_path(
    module: &Module,
    function: Function,
    writes: &HashMap<Block, Id>,
    reads: &HashMap<Block, Id>,
    rng: &mut Rng,
) {
    let mut variable = None;
    let mut phi_values = HashMap::<Id, Id>::new();
    let mut block = module.entry(function);
    for _ in 0..50 {
        let resolve = |value| *phi_values.get(&value).unwrap_or(&value);
        if let Some(expected) = variable {
            let read = module.arg(reads[&block], CopyObject::VALUE);
            assert_eq!(resolve(read), expected);
        }
        variable = writes.get(&block).copied().or(variable);
        let Some(next) = rng.choice(module.successors(block).collect::<Vec<_>>()) else {
            return;
        };
        let chosen = |phi| (phi, resolve(module.incoming(phi, block).unwrap()));
        let updates: Vec<(Id, Id)> = module.phis(next).map(chosen).collect();
        phi_values.extend(updates);
        block = next;
    }
}

/// Writes random structured code, and remembers the loops and divergent switches around each block.
struct Nest {
    rng: Rng,
    text: String,
    labels: usize,
    open: Vec<usize>,
    around: Vec<(usize, Vec<usize>)>,
}

impl Nest {
    fn new_label(&mut self) -> usize {
        self.labels += 1;
        self.labels
    }

    fn start(&mut self, label: usize) {
        self.text += &format!("%b{label} = OpLabel\n");
        self.around.push((label, self.open.clone()));
    }

    fn end(&mut self, terminator: String) {
        self.text += &terminator;
        self.text += "\n";
    }

    /// Adds constructs to the open block, and leaves one open.
    fn statements(&mut self, depth: usize) {
        for _ in 0..self.rng.usize(0..=depth.min(2)) {
            let inner = self.new_label();
            let merge = self.new_label();
            let outer_count = self.open.len();
            let selection = format!("OpSelectionMerge %b{merge} None");
            let mut exit = format!("OpBranch %b{merge}");
            match self.rng.usize(0..4) {
                0 => self.end(format!(
                    "{selection}; OpBranchConditional %flag %b{inner} %b{merge}"
                )),
                1 => self.end(format!("{selection}; OpSwitch %zero %b{inner}")),
                2 => {
                    self.end(format!("{selection}; OpSwitch %key %b{inner} 1 %b{inner}"));
                    self.open.push(merge);
                }
                _ => {
                    let header = self.new_label();
                    self.end(format!("OpBranch %b{header}"));
                    self.open.push(merge);
                    self.start(header);
                    self.end(format!(
                        "OpLoopMerge %b{merge} %b{inner} None; OpBranch %b{inner}"
                    ));
                    exit = format!("OpBranchConditional %flag %b{header} %b{merge}");
                }
            }
            self.start(inner);
            self.statements(depth - 1);
            self.end(exit);
            self.open.truncate(outer_count);
            self.start(merge);
        }
    }
}

#[test]
fn invocations_keep_company_until_a_loop_or_divergent_switch_ends() {
    let mut verdicts = HashSet::new();
    for seed in 0..SEEDS {
        let mut nest = Nest {
            rng: Rng::with_seed(seed),
            text: String::new(),
            labels: 0,
            open: Vec::new(),
            around: Vec::new(),
        };
        nest.start(0);
        nest.text += "%key = OpIAdd %uint %n %one\n";
        nest.statements(3);
        nest.end("OpReturn".into());

        let module = shader("", "", &nest.text);
        let cfg = module.cfg(module.bodies()[0]);
        let block = |label: &usize| block_named(&module, &format!("b{label}"));
        let blocks: Vec<_> = nest.around.iter().map(|it| (block(&it.0), &it.1)).collect();
        for &(earlier, around_earlier) in &blocks {
            for &(later, around_later) in &blocks {
                if cfg.dominates(earlier, later) {
                    let expected = around_later.starts_with(around_earlier);
                    let found = module.keeps_company(earlier, later);
                    assert_eq!(found, expected, "seed {seed}");
                    verdicts.insert(found);
                }
            }
        }
    }
    assert_eq!(verdicts.len(), 2);
}
