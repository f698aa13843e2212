//! Replaces each load of a local variable with the value that was stored last, through phis where
//! paths meet.
//!
//! ```text
//! if (c) x = 1; else x = 2;        if (c) x = 1; else x = 2;
//! use(load x)                 =>   use(phi(1, 2))
//! ```
//!
//! Only variables that are loaded and stored as a whole, and whose address goes nowhere else, are
//! promoted: nothing else can change them. The stores are left for dead-code elimination.

use spirvana_ir::SsaBuilder;
use spirvana_ir::prelude::*;

use crate::locals::{
    Accesses, VariableTable, describe_by_values, functions_with_locals, inherit, initializer,
    whole_variable,
};

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let mut rewriter = Rewriter::default();
    for function in functions_with_locals(module) {
        rewriter.choose_variables(module, context, function);
        if rewriter.variables.iter().any(|(_, local)| local.is_loaded) {
            rewriter.forward_within_blocks(module, function);
            rewriter.forward_across_blocks(module, context, function);
        }
        if module.has_debug_info() {
            rewriter.describe(module);
        }
    }
    Ok(())
}

/// The lists are those of one function. They are kept for the next, to save allocations.
#[derive(Default)]
struct Rewriter {
    variables: VariableTable<Local>,
    /// For each variable and block that has stores, the last.
    writes: Vec<Access>,
    /// The loads that see what came into their block, as they are written.
    reads: Vec<Access>,
    /// The value of each of `reads`, unless its variable stays in memory.
    values: IdMap<Option<Id>>,
    phis: Vec<Access>,
}

/// A variable that is to be promoted.
struct Local {
    is_loaded: bool,
    /// It turned out to need a phi that its type does not allow.
    stays_in_memory: bool,
    /// The block of the latest store in the walk, and the value after it.
    latest: Option<(Block, Id)>,
    /// The position in `writes` of the latest store.
    latest_write: Option<usize>,
}

/// A load, store or phi of a variable.
#[derive(Clone, Copy)]
struct Access {
    /// The variable's position in the table.
    variable: u32,
    id: Id,
}

impl Rewriter {
    fn choose_variables(&mut self, module: &Module, context: &mut Context, function: Function) {
        self.variables.clear();
        self.writes.clear();
        self.reads.clear();
        self.phis.clear();
        for variable in module.local_variables(function) {
            let reason = match Accesses::of(module, variable) {
                Some(accesses) if accesses.is_whole() => {
                    let local = Local {
                        is_loaded: accesses.whole_loads != 0,
                        stays_in_memory: false,
                        latest: initial_write(module, function, variable),
                        latest_write: None,
                    };
                    self.variables.insert(variable, local);
                    continue;
                }
                Some(_) => "it is accessed in parts",
                None => "it is volatile, or its address is passed on",
            };
            remark_on(context, variable, reason);
        }
    }

    /// Replaces the loads that follow a store in their block, and lists the other accesses.
    fn forward_within_blocks(&mut self, module: &mut Module, function: Function) {
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            if !matches!(module.op(id), Op::Load | Op::Store) {
                continue;
            }
            let whole = whole_variable(module, module.arg(id, Load::POINTER));
            let Some(variable) = self.variables.position(whole) else {
                continue;
            };
            let (_, local) = self.variables.at(variable);
            let block = module.block(id);
            let access = Access { variable, id };

            if let Some(store) = Store::of(module, id) {
                local.latest = Some((block, store.value));
                match local.latest_write {
                    Some(write) if module.block(self.writes[write].id) == block => {
                        self.writes[write] = access;
                    }
                    _ => {
                        local.latest_write = Some(self.writes.len());
                        self.writes.push(access);
                    }
                }
            } else if let Some((stored_in, value)) = local.latest
                && stored_in == block
            {
                module.replace(id, value);
            } else {
                self.reads.push(access);
            }
        }
    }

    /// Finds the value at the start of the block of each of `reads`, one variable at a time.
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
        let mut reads_by_variable = self.reads.clone();
        reads_by_variable.sort_by_key(|read| read.variable);
        self.writes.sort_by_key(|write| write.variable);

        for reads in reads_by_variable.chunk_by(|one, next| one.variable == next.variable) {
            let position = reads[0].variable;
            let ty = module.ty(reads[0].id);
            let (variable, local) = self.variables.at(position);

            let stored = accesses_of(&self.writes, position)
                .map(|store| (module.block(store), module.arg(store, Store::VALUE)));
            let initial = initial_write(module, function, variable);
            let mut read_blocks = reads.iter().map(|read| module.block(read.id));
            ssa.define(ty, initial.into_iter().chain(stored), read_blocks.clone());

            if !allows_phi(module, context, ty)
                && read_blocks.any(|block| ssa.join_before(block).is_some())
            {
                remark_on(context, variable, "its type cannot go through a phi");
                local.stays_in_memory = true;
                continue;
            }
            for read in reads {
                self.values[read.id] = Some(ssa.value_at_start(module, module.block(read.id)));
            }
            for &phi in ssa.phis() {
                inherit(module, variable, phi, Decoration::RelaxedPrecision);
                self.phis.push(Access {
                    variable: position,
                    id: phi,
                });
            }
        }
        self.replace_reads(module);
        ssa.finish(module);
    }

    /// A value may be another of the loads. That one is written earlier and is already replaced, so
    /// no use moves twice.
    fn replace_reads(&mut self, module: &mut Module) {
        for &Access { id: load, .. } in &self.reads {
            let Some(mut value) = self.values[load] else {
                continue;
            };
            while module.is_removed(value) {
                value = self.values[value].expect("only replaced loads are removed");
            }
            // In an unreachable cycle, a load may be its own value.
            if value != load {
                self.values[load] = Some(value);
                module.replace(load, value);
            }
        }
    }

    /// Has the debugger follow the stored values and the phis, since the variables will go.
    fn describe(&mut self, module: &mut Module) {
        let mut declares = Vec::new();
        for (variable, local) in self.variables.iter() {
            declares.push((!local.stays_in_memory).then(|| describe_by_values(module, variable)));
        }

        self.phis.retain(|phi| !module.is_removed(phi.id));
        self.phis.sort_by_key(|phi| module.block(phi.id));
        // Each record goes after the one before, which saves finding the end of the phis again.
        let mut last_record = None;
        for &Access { variable, id: phi } in self.phis.iter().rev() {
            for &declare in declares[variable as usize].iter().flatten() {
                let anchor = match last_record {
                    Some(record) if module.block(record) == module.block(phi) => record,
                    _ => phi,
                };
                last_record = Some(module.add_debug_value(declare, phi, &[], anchor));
            }
        }
    }
}

/// The initializer of `variable`, as a write in the entry block.
fn initial_write(module: &Module, function: Function, variable: Id) -> Option<(Block, Id)> {
    initializer(module, variable).map(|value| (module.entry(function), value))
}

/// The accesses of one variable, from a list that is sorted by variable.
fn accesses_of(sorted: &[Access], variable: u32) -> impl Iterator<Item = Id> + Clone {
    let start = sorted.partition_point(|access| access.variable < variable);
    let own = sorted[start..]
        .iter()
        .take_while(move |access| access.variable == variable);
    own.map(|access| access.id)
}

fn remark_on(context: &mut Context, variable: Id, reason: &str) {
    context.remark(variable, || {
        format!("the variable stays in memory: {reason}")
    });
}

/// Whether a phi of `ty` may be made.
fn allows_phi(module: &Module, context: &Context, ty: Id) -> bool {
    // A variable that holds a logical pointer needs variable pointers, which allow the phi too.
    if module.suits_phi(ty) || matches!(module.type_info(ty), Type::Pointer { .. }) {
        return true;
    }
    // A phi of images or samplers is invalid in a shader, but it can still fold away, so a module
    // that needs legalizing gets one. Vulkan forbids storing them, so there every module with such
    // a variable needs it.
    let needs_legalizing = context.is_legalizing() || context.options.env.is_vulkan();
    let is_kernel = !module.has_capability(Capability::Shader);
    needs_legalizing || is_kernel && module.op(ty) != Op::TypeSampledImage
}
