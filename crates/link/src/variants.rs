//! Function variants (SPV_INTEL_function_variants).
//!
//! The first input is the base. Each other input gets a condition from its rows of the table, and what only it has
//! becomes conditional on that. A call to a function that has namesakes in other inputs calls each under its
//! condition, and the base's where none holds.

use std::collections::{BTreeMap, BTreeSet};

use spirvana_core::Diagnostic;
use spirvana_grammar::Extension;
use spirvana_ir::prelude::*;

use crate::{Owners, Result, Variants, symbols};

const REGISTRY: &str = "SPV_INTEL_function_variants registry version 0";

/// The position of the input that serves where no variant does.
const BASE: usize = 0;

/// Positions of inputs.
type Inputs = BTreeSet<usize>;

/// What has to be read before duplicates are merged and exports are dropped.
pub struct Plan<'a> {
    table: &'a Variants,
    /// The inputs that declare each capability and extension.
    declarers: BTreeMap<(Op, Vec<u32>), Inputs>,
    /// The functions of each name that the base and a variant both define, the base's first.
    namesakes: BTreeMap<String, Vec<Id>>,
}

impl<'a> Plan<'a> {
    pub fn new(module: &Module, owners: &Owners, table: &'a Variants) -> Result<Self> {
        for (name, _) in table.targets.iter().chain(&table.architectures) {
            if !owners.names.contains(name) {
                let message =
                    format!("the table of variants names {name:?}, which is not an input");
                return Err(Diagnostic::error("variants", message));
            }
        }
        let mut declarers = BTreeMap::<_, Inputs>::new();
        for id in capabilities_and_extensions(module) {
            declarers
                .entry(declaration_key(module, id))
                .or_default()
                .insert(owners.of(module, id));
        }
        Ok(Self {
            table,
            declarers,
            namesakes: namesakes(module, owners),
        })
    }

    pub fn apply(&self, module: &mut Module, owners: &Owners) -> Result {
        let needed_by = needed_by(module, owners);
        let mut conditions = Conditions {
            boolean: module.bool_type(),
            known: BTreeMap::new(),
        };
        for (input, name) in owners.names.iter().enumerate().skip(1) {
            let selector = self.selector(module, &conditions, input, name);
            module.add_name(selector, name);
            conditions.known.insert([input].into(), selector);
        }

        for (id, inputs) in needed_by {
            // The conditions themselves need the Boolean type, on any device.
            if !inputs.contains(&BASE) && id != conditions.boolean {
                let condition = conditions.any(module, &inputs);
                make_conditional(module, id, condition);
            }
        }
        for (name, functions) in &self.namesakes {
            let base_type = symbols::signature(module, functions[0]);
            if functions
                .iter()
                .any(|&id| symbols::signature(module, id) != base_type)
            {
                let message = format!("the variants of {name:?} differ in type");
                return Err(Diagnostic::error("mismatch", message));
            }
            dispatch(module, owners, &mut conditions, functions);
        }
        for id in capabilities_and_extensions(module) {
            let declarers = self.declarers.get(&declaration_key(module, id));
            if let Some(inputs) = declarers.filter(|inputs| !inputs.contains(&BASE)) {
                let condition = conditions.any(module, inputs);
                make_conditional(module, id, condition);
            }
        }
        declare_extension(module);
        Ok(())
    }

    /// The constant that is true on the devices of `input`, which is called `name`.
    fn selector(
        &self,
        module: &mut Module,
        conditions: &Conditions,
        input: usize,
        name: &str,
    ) -> Id {
        let is_own = |(owner, _): &&(String, Vec<u32>)| owner == name;

        // The rows of one category and family are bounds on the architecture, which must all hold.
        let mut bounds_by_family = BTreeMap::<_, Vec<Id>>::new();
        for (_, row) in self.table.architectures.iter().filter(is_own) {
            let bound = conditions.query(module, Op::SpecConstantArchitectureINTEL, row);
            bounds_by_family
                .entry(row.get(..2))
                .or_default()
                .push(bound);
        }
        let mut families = Vec::new();
        for bounds in bounds_by_family.values() {
            families.extend(conditions.join(module, Op::LogicalAnd, bounds));
        }
        let mut targets = Vec::new();
        for (_, row) in self.table.targets.iter().filter(is_own) {
            targets.push(conditions.query(module, Op::SpecConstantTargetINTEL, row));
        }

        let mut parts = Vec::new();
        if self.table.check_capabilities {
            let capabilities = self.capabilities_of(input);
            parts.push(conditions.query(module, Op::SpecConstantCapabilitiesINTEL, &capabilities));
        }
        parts.extend(conditions.join(module, Op::LogicalOr, &families));
        parts.extend(conditions.join(module, Op::LogicalOr, &targets));
        let all_parts = conditions.join(module, Op::LogicalAnd, &parts);
        all_parts.unwrap_or_else(|| conditions.query(module, Op::SpecConstantTrue, &[]))
    }

    fn capabilities_of(&self, input: usize) -> Vec<u32> {
        let mut capabilities = Vec::new();
        for ((op, words), inputs) in &self.declarers {
            if *op == Op::Capability && inputs.contains(&input) {
                capabilities.extend_from_slice(words);
            }
        }
        capabilities
    }
}

fn capabilities_and_extensions(module: &Module) -> Vec<Id> {
    let capabilities = module.section(Section::Capabilities);
    capabilities
        .chain(module.section(Section::Extensions))
        .collect()
}

fn declaration_key(module: &Module, id: Id) -> (Op, Vec<u32>) {
    (module.op(id), module.words(id).to_vec())
}

/// See [`Plan::namesakes`]. A function is known by its linkage name, or else by its debug name.
fn namesakes(module: &Module, owners: &Owners) -> BTreeMap<String, Vec<Id>> {
    let symbols = symbols::all(module).into_iter();
    let mut linkage_names: BTreeMap<Id, String> =
        symbols.map(|symbol| (symbol.id, symbol.name)).collect();

    let mut by_name = BTreeMap::<String, Vec<Id>>::new();
    for function in module.bodies() {
        let id = module.definition(function);
        let debug_name = || module.name(id).map(String::from);
        if let Some(name) = linkage_names.remove(&id).or_else(debug_name) {
            by_name.entry(name).or_default().push(id);
        }
    }
    let is_in_base = |id| owners.of(module, id) == BASE;
    by_name.retain(
        |_, ids| matches!(ids[..], [first, second, ..] if is_in_base(first) && !is_in_base(second)),
    );
    by_name
}

/// For each global, function and entry point, the inputs that have it or refer to it.
fn needed_by(module: &Module, owners: &Owners) -> BTreeMap<Id, Inputs> {
    let globals = module
        .section(Section::Globals)
        .filter(|&id| module.op(id).info().has_result);
    let functions = module
        .functions()
        .into_iter()
        .map(|function| module.definition(function));
    let subjects = globals
        .chain(functions)
        .chain(module.section(Section::EntryPoints));
    let mut needed: BTreeMap<Id, Inputs> = subjects
        .map(|id| (id, [owners.of(module, id)].into()))
        .collect();

    // Each entry is an instruction, and an input that needs it and so needs its operands too.
    let mut pending: Vec<(Id, usize)> = module
        .everything()
        .map(|id| (id, owners.of(module, id)))
        .collect();
    while let Some((user, input)) = pending.pop() {
        for operand in module.strong_ids(user).chain([module.ty(user)]) {
            let is_news = needed
                .get_mut(&operand)
                .is_some_and(|inputs| inputs.insert(input));
            if is_news {
                pending.push((operand, input));
            }
        }
        // An input that calls another's function needs all that its code needs.
        if module.op(user) == Op::Function && input != owners.of(module, user) {
            let function = module
                .function_of(user)
                .expect("an OpFunction defines a function");
            pending.extend(module.body(function).map(|id| (id, input)));
        }
    }
    needed
}

/// Has each call to the first of `functions`, the base's, choose among them all.
fn dispatch(module: &mut Module, owners: &Owners, conditions: &mut Conditions, functions: &[Id]) {
    let (&base, variants) = functions.split_first().expect("namesakes are several");
    let inputs: Inputs = variants.iter().map(|&id| owners.of(module, id)).collect();
    let any_variant = conditions.any(module, &inputs);
    let no_variant = conditions.operation(module, Op::LogicalNot, &[any_variant]);
    make_conditional(module, base, no_variant);

    let mut choices = vec![(base, no_variant)];
    for &variant in variants {
        let input = owners.of(module, variant);
        choices.push((variant, conditions.any(module, &[input].into())));
    }
    for user in module.users(base).collect::<Vec<_>>() {
        match module.op(user) {
            Op::EntryPoint => make_conditional(module, user, no_variant),
            Op::FunctionCall => call_each(module, user, &choices),
            _ => {}
        }
    }
}

/// Replaces `original` with a call to each of the functions in `choices`, under its condition.
fn call_each(module: &mut Module, original: Id, choices: &[(Id, Id)]) {
    let mut results = Vec::new();
    for &(callee, condition) in choices {
        let call = module.duplicate(original);
        module.set_arg(call, Call::CALLEE, callee);
        module.move_before(call, original);
        make_conditional(module, call, condition);
        results.extend(args![condition, call]);
    }
    match module.value_type(original) {
        Type::Void => module.remove(original),
        _ => module.rewrite(original, Op::ConditionalCopyObjectINTEL, results),
    }
}

/// What has no result cannot be decorated, so it has a conditional opcode instead.
fn make_conditional(module: &mut Module, id: Id, condition: Id) {
    let conditional_op = match module.op(id) {
        Op::Capability => Op::ConditionalCapabilityINTEL,
        Op::Extension => Op::ConditionalExtensionINTEL,
        Op::EntryPoint => Op::ConditionalEntryPointINTEL,
        _ => {
            let operands = args![id, Decoration::ConditionalINTEL.0, condition];
            module.add(Section::Annotations, Op::Decorate, Id::NONE, operands);
            return;
        }
    };
    let mut operands = vec![Arg::from(condition)];
    operands.extend(module.args(id));
    module.rewrite(id, conditional_op, operands);
}

fn declare_extension(module: &mut Module) {
    // These go first, because the conditional capabilities must follow the one that allows them.
    for capability in [
        Capability::FunctionVariantsINTEL,
        Capability::SpecConditionalINTEL,
    ] {
        let declaration = module.add(
            Section::Capabilities,
            Op::Capability,
            Id::NONE,
            args![capability.0],
        );
        let first = module.section(Section::Capabilities).next();
        module.move_before(declaration, first.expect("one was just added"));
    }
    module.require_extension(Extension::INTEL_function_variants);
    if module.version() >= Version::V1_1 {
        module.add_string_inst(Section::Processes, Op::ModuleProcessed, REGISTRY);
    }
}

/// Makes the Boolean specialization constants that choose variants.
struct Conditions {
    boolean: Id,
    /// What [`Self::any`] has given. Each single variant is there from the start.
    known: BTreeMap<Inputs, Id>,
}

impl Conditions {
    /// The constant that is true where any of `inputs` is chosen.
    fn any(&mut self, module: &mut Module, inputs: &Inputs) -> Id {
        if let Some(&condition) = self.known.get(inputs) {
            return condition;
        }
        let each: Vec<Id> = inputs
            .iter()
            .map(|&input| self.known[&Inputs::from([input])])
            .collect();
        let condition = self
            .join(module, Op::LogicalOr, &each)
            .expect("whatever exists is needed by some input");
        self.known.insert(inputs.clone(), condition);
        condition
    }

    /// `parts` joined by `op`, or none if there are none.
    fn join(&self, module: &mut Module, op: Op, parts: &[Id]) -> Option<Id> {
        parts
            .iter()
            .copied()
            .reduce(|joined, part| self.operation(module, op, &[joined, part]))
    }

    fn operation(&self, module: &mut Module, op: Op, operands: &[Id]) -> Id {
        let mut args = vec![Arg::from(op.number())];
        args.extend(operands.iter().copied().map(Arg::from));
        module.add(Section::Globals, Op::SpecConstantOp, self.boolean, args)
    }

    /// A constant that asks the device something.
    fn query(&self, module: &mut Module, op: Op, literals: &[u32]) -> Id {
        let args = literals.iter().copied().map(Arg::from);
        module.add(Section::Globals, op, self.boolean, args)
    }
}
