//! Replaces each load of a local variable with the value that was stored last, through phis where paths meet.
//!
//! ```text
//! if (c) x = 1; else x = 2;        if (c) x = 1; else x = 2;
//! use(load x)                 =>   use(phi(1, 2))
//! ```
//!
//! Only variables that are loaded and stored as a whole, and whose address goes nowhere else, are promoted: nothing
//! else can change them. The stores are left for dead-code elimination.

use spirvana_ir::SsaBuilder;
use spirvana_ir::prelude::*;

use crate::locals::{
    Accesses, describe_by_values, functions_with_locals, inherit, initializer, whole_variable,
};

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut rewriter = Rewriter::default();
    for function in functions_with_locals(module) {
        rewriter.choose_variables(module, context, function);
        if rewriter.variables.iter().any(|variable| variable.is_loaded) {
            rewriter.forward_within_blocks(module, function);
            rewriter.forward_across_blocks(module, context, function);
        }
        rewriter.describe(module);
    }
    Ok(())
}

#[derive(Default)]
struct Rewriter {
    variables: Vec<Promoted>,
    /// The position of each in `variables`.
    numbers: IdMap<Option<u32>>,
    /// For each variable and block that has stores, the last.
    writes: Vec<Access>,
    /// The loads that see what came into their block, as they are written.
    reads: Vec<Access>,
    /// The value of each of `reads`.
    values: IdMap<Id>,
    phis: Vec<Access>,
}

struct Promoted {
    id: Id,
    is_loaded: bool,
    /// The block of the latest access in the walk, and the value after it.
    latest: Option<(Block, Id)>,
    /// The position in `writes` of the latest store.
    write: Option<usize>,
}

#[derive(Clone, Copy)]
struct Access {
    variable: u32,
    id: Id,
}

impl Rewriter {
    fn choose_variables(&mut self, module: &Module, context: &mut Context, function: Function) {
        self.variables.clear();
        for id in module.local_variables(function) {
            match Accesses::of(module, id) {
                Some(accesses) if accesses.is_whole() => {
                    self.numbers[id] = Some(self.variables.len() as u32);
                    let latest =
                        initializer(module, id).map(|value| (module.entry(function), value));
                    self.variables.push(Promoted {
                        id,
                        is_loaded: accesses.whole_loads != 0,
                        latest,
                        write: None,
                    });
                }
                Some(_) => context.remark(
                    id,
                    || "the variable stays in memory: it is accessed in parts",
                ),
                None => context.remark(
                    id,
                    || "the variable stays in memory: it is volatile, or its address is passed on",
                ),
            }
        }
    }

    fn forward_within_blocks(&mut self, module: &mut Module, function: Function) {
        self.writes.clear();
        self.reads.clear();
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            if !matches!(module.op(id), Op::Load | Op::Store) {
                continue;
            }
            let Some(number) = self.numbers[whole_variable(module, module.arg(id, Load::POINTER))]
            else {
                continue;
            };
            let Some(variable) = self.variables.get_mut(number as usize) else {
                continue;
            };
            let (block, access) = (
                module.block(id),
                Access {
                    variable: number,
                    id,
                },
            );
            if let Some(store) = Store::of(module, id) {
                variable.latest = Some((block, store.value));
                match variable
                    .write
                    .filter(|&write| module.block(self.writes[write].id) == block)
                {
                    Some(write) => self.writes[write] = access,
                    None => {
                        variable.write = Some(self.writes.len());
                        self.writes.push(access);
                    }
                }
            } else if let Some((_, value)) = variable.latest.filter(|&(latest, _)| latest == block)
            {
                module.replace(id, value);
            } else {
                self.reads.push(access);
            }
        }
    }

    fn forward_across_blocks(
        &mut self,
        module: &mut Module,
        context: &mut Context,
        function: Function,
    ) {
        if self.reads.is_empty() {
            return;
        }
        let mut ssa = SsaBuilder::new(module, function);
        let mut reads = self.reads.clone();
        reads.sort_by_key(|read| read.variable);
        self.writes.sort_by_key(|write| write.variable);
        let mut later_writes = &self.writes[..];
        for reads in reads.chunk_by(|a, b| a.variable == b.variable) {
            let (number, ty) = (reads[0].variable, module.ty(reads[0].id));
            let variable = &mut self.variables[number as usize];
            later_writes =
                &later_writes[later_writes.partition_point(|write| write.variable < number)..];
            let stores = later_writes
                .iter()
                .take_while(|write| write.variable == number);
            let stored =
                stores.map(|store| (module.block(store.id), module.arg(store.id, Store::VALUE)));
            let initial =
                initializer(module, variable.id).map(|value| (module.entry(function), value));
            let blocks = reads.iter().map(|read| module.block(read.id));
            ssa.define(ty, initial.into_iter().chain(stored), blocks.clone());

            if !allows_phi(module, context, ty)
                && blocks
                    .into_iter()
                    .any(|block| ssa.join_before(block).is_some())
            {
                context.remark(
                    variable.id,
                    || "the variable stays in memory: its type cannot go through a phi",
                );
                self.numbers[variable.id] = None;
                continue;
            }
            for read in reads {
                self.values[read.id] = ssa.value_at_start(module, module.block(read.id));
            }
            for &phi in ssa.phis() {
                inherit(module, variable.id, phi, Decoration::RelaxedPrecision);
                self.phis.push(Access {
                    variable: number,
                    id: phi,
                });
            }
        }
        self.replace_reads(module);
        ssa.finish(module);
    }

    /// A value may be another of the loads. That one is written earlier, so no use moves twice.
    fn replace_reads(&mut self, module: &mut Module) {
        for &Access { id: load, .. } in &self.reads {
            let mut value = self.values[load];
            while module.is_removed(value) {
                value = self.values[value];
            }
            if value != Id::NONE && value != load {
                self.values[load] = value;
                module.replace(load, value);
            }
        }
    }

    fn describe(&mut self, module: &mut Module) {
        if module.has_debug_info() {
            let describe = |variable: &Promoted| {
                self.numbers[variable.id].map(|_| describe_by_values(module, variable.id))
            };
            let declares: Vec<_> = self.variables.iter().map(describe).collect();
            self.phis.retain(|phi| !module.is_removed(phi.id));
            self.phis.sort_by_key(|phi| module.block(phi.id));
            let mut anchor = Id::NONE;
            for &Access { variable, id: phi } in self.phis.iter().rev() {
                for &declare in declares[variable as usize].iter().flatten() {
                    let after = if module.block_of(anchor) == module.block_of(phi) {
                        anchor
                    } else {
                        phi
                    };
                    anchor = module.add_debug_value(declare, phi, &[], after);
                }
            }
        }
        self.phis.clear();
    }
}

/// A variable that holds a logical pointer needs variable pointers, which allow the phi too. A phi of images or
/// samplers is invalid in a shader, and is made only for a module that needs legalizing, because it can still fold
/// away. Vulkan forbids storing them, so there every module with such a variable does.
fn allows_phi(module: &Module, context: &Context, ty: Id) -> bool {
    module.suits_phi(ty)
        || matches!(module.type_info(ty), Type::Pointer { .. })
        || context.options.env.is_vulkan()
        || !module.has_capability(Capability::Shader) && module.op(ty) != Op::TypeSampledImage
        || context.options.legalizes
}
