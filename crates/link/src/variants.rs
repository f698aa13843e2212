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

/// Positions of inputs.
type Inputs = BTreeSet<usize>;

/// What has to be read before duplicates are merged and exports are dropped.
pub struct Plan<'a> {
    table: &'a Variants,
    /// The inputs that declare each capability and extension.
    declarers: BTreeMap<(Op, Vec<u32>), Inputs>,
    namesakes: BTreeMap<String, Vec<Id>>,
}

impl<'a> Plan<'a> {
    pub fn new(module: &Module, owners: &Owners, table: &'a Variants) -> Result<Self> {
        let rows = table.targets.iter().chain(&table.architectures);
        if let Some((name, _)) = rows
            .into_iter()
            .find(|(name, _)| !owners.names.contains(name))
        {
            return Err(Diagnostic::error(
                "variants",
                format!("the table of variants names {name:?}, which is not an input"),
            ));
        }
        let mut plan = Self {
            table,
            declarers: BTreeMap::new(),
            namesakes: BTreeMap::new(),
        };
        for id in module
            .section(Section::Capabilities)
            .chain(module.section(Section::Extensions))
        {
            plan.declarers
                .entry((module.op(id), module.words(id).to_vec()))
                .or_default()
                .insert(owners.of(module, id));
        }
        let exported: BTreeMap<Id, String> = symbols::all(module)
            .into_iter()
            .map(|symbol| (symbol.id, symbol.name))
            .collect();
        for id in module
            .bodies()
            .into_iter()
            .map(|function| module.definition(function))
        {
            if let Some(name) = exported
                .get(&id)
                .cloned()
                .or_else(|| Some(module.name(id)?.into()))
            {
                plan.namesakes.entry(name).or_default().push(id);
            }
        }
        plan.namesakes.retain(|_, ids| {
            ids.len() > 1 && owners.of(module, ids[0]) == 0 && owners.of(module, ids[1]) != 0
        });
        Ok(plan)
    }

    pub fn apply(&self, module: &mut Module, owners: &Owners) -> Result {
        let needed_by = needed_by(module, owners);
        let mut conditions = Conditions {
            boolean: module.bool_type(),
            known: BTreeMap::new(),
        };
        let selectors: Vec<Id> = (1..owners.names.len())
            .map(|input| self.condition(module, &conditions, owners, input))
            .collect();
        for (input, &selector) in (1..).zip(&selectors) {
            module.add_name(selector, &owners.names[input]);
            conditions.known.insert([input].into(), selector);
        }
        for (id, inputs) in needed_by
            .into_iter()
            .filter(|(id, inputs)| !inputs.contains(&0) && *id != conditions.boolean)
            .collect::<Vec<_>>()
        {
            let condition = conditions.any(module, &inputs);
            make_conditional(module, id, condition);
        }
        for (name, functions) in &self.namesakes {
            if functions.iter().any(|&id| {
                symbols::signature(module, id) != symbols::signature(module, functions[0])
            }) {
                return Err(Diagnostic::error(
                    "mismatch",
                    format!("the variants of {name:?} differ in type"),
                ));
            }
            dispatch(module, owners, &mut conditions, functions);
        }

        for id in module
            .section(Section::Capabilities)
            .chain(module.section(Section::Extensions))
            .collect::<Vec<_>>()
        {
            let inputs = self
                .declarers
                .get(&(module.op(id), module.words(id).to_vec()));
            if let Some(inputs) = inputs.filter(|inputs| !inputs.contains(&0)) {
                let condition = conditions.any(module, inputs);
                make_conditional(module, id, condition);
            }
        }
        // The conditional capabilities must follow the one that allows them.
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
            let first = module
                .section(Section::Capabilities)
                .next()
                .unwrap_or(declaration);
            module.move_before(declaration, first);
        }
        module.require_extension(Extension::INTEL_function_variants);
        if module.version() >= Version::V1_1 {
            module.add_string_inst(Section::Processes, Op::ModuleProcessed, REGISTRY);
        }
        Ok(())
    }

    /// The constant that is true on the devices of `input`.
    fn condition(
        &self,
        module: &mut Module,
        conditions: &Conditions,
        owners: &Owners,
        input: usize,
    ) -> Id {
        let query = |module: &mut Module, op, words: &[u32]| {
            module.add(
                Section::Globals,
                op,
                conditions.boolean,
                words.iter().map(|&word| word.into()),
            )
        };
        let is_own = |row: &&(String, Vec<u32>)| row.0 == owners.names[input];
        let mut families = BTreeMap::<_, Vec<Id>>::new();
        for (_, row) in self.table.architectures.iter().filter(is_own) {
            families.entry(row.get(..2)).or_default().push(query(
                module,
                Op::SpecConstantArchitectureINTEL,
                row,
            ));
        }
        let families: Vec<Id> = families
            .values()
            .filter_map(|bounds| conditions.join(module, Op::LogicalAnd, bounds))
            .collect();
        let targets: Vec<Id> = self
            .table
            .targets
            .iter()
            .filter(is_own)
            .map(|(_, row)| query(module, Op::SpecConstantTargetINTEL, row))
            .collect();
        let declared = self
            .declarers
            .iter()
            .filter(|((op, _), inputs)| *op == Op::Capability && inputs.contains(&input));
        let capabilities: Vec<u32> = declared.map(|((_, words), _)| words[0]).collect();

        let parts = [
            self.table
                .check_capabilities
                .then(|| query(module, Op::SpecConstantCapabilitiesINTEL, &capabilities)),
            conditions.join(module, Op::LogicalOr, &families),
            conditions.join(module, Op::LogicalOr, &targets),
        ];
        let parts: Vec<Id> = parts.into_iter().flatten().collect();
        conditions
            .join(module, Op::LogicalAnd, &parts)
            .unwrap_or_else(|| query(module, Op::SpecConstantTrue, &[]))
    }
}

/// For each global, function and entry point, the inputs that have it or refer to it.
fn needed_by(module: &Module, owners: &Owners) -> BTreeMap<Id, Inputs> {
    let definitions = module
        .functions()
        .into_iter()
        .map(|function| module.definition(function));
    let globals = module
        .section(Section::Globals)
        .filter(|&id| module.op(id).info().has_result);
    let subjects = globals
        .chain(definitions)
        .chain(module.section(Section::EntryPoints));
    let mut needed: BTreeMap<Id, Inputs> = subjects
        .map(|id| (id, [owners.of(module, id)].into()))
        .collect();
    let mut pending: Vec<(Id, usize)> = module
        .everything()
        .map(|id| (id, owners.of(module, id)))
        .collect();
    while let Some((user, input)) = pending.pop() {
        let contents = module
            .function_of(user)
            .filter(|_| module.op(user) == Op::Function)
            .into_iter()
            .flat_map(|f| module.body(f));
        for operand in module.strong_ids(user).chain([module.ty(user)]) {
            if needed
                .get_mut(&operand)
                .is_some_and(|inputs| inputs.insert(input))
            {
                pending.push((operand, input));
            }
        }
        pending.extend(
            contents
                .filter(|_| input != owners.of(module, user))
                .map(|id| (id, input)),
        );
    }
    needed
}

/// Has the base's calls to the first of `functions` choose among them all.
fn dispatch(module: &mut Module, owners: &Owners, conditions: &mut Conditions, functions: &[Id]) {
    let inputs: Vec<usize> = functions[1..]
        .iter()
        .map(|&id| owners.of(module, id))
        .collect();
    let any_variant = conditions.any(module, &inputs.iter().copied().collect());
    let fallback = module.add(
        Section::Globals,
        Op::SpecConstantOp,
        conditions.boolean,
        args![Op::LogicalNot.number(), any_variant],
    );
    let choices: Vec<Id> = [fallback]
        .into_iter()
        .chain(
            inputs
                .iter()
                .map(|&input| conditions.any(module, &[input].into())),
        )
        .collect();
    make_conditional(module, functions[0], fallback);

    for user in module.users(functions[0]).collect::<Vec<_>>() {
        if module.op(user) == Op::EntryPoint {
            make_conditional(module, user, fallback);
        } else if module.op(user) == Op::FunctionCall {
            let mut results = Vec::new();
            for (&callee, &condition) in functions.iter().zip(&choices) {
                let call = module.duplicate(user);
                module.set_arg(call, Call::CALLEE, callee);
                module.move_before(call, user);
                make_conditional(module, call, condition);
                results.extend(args![condition, call]);
            }
            match module.value_type(user) {
                Type::Void => module.remove(user),
                _ => module.rewrite(user, Op::ConditionalCopyObjectINTEL, results),
            }
        }
    }
}

fn make_conditional(module: &mut Module, id: Id, condition: Id) {
    let conditional = match module.op(id) {
        Op::Capability => Op::ConditionalCapabilityINTEL,
        Op::Extension => Op::ConditionalExtensionINTEL,
        Op::EntryPoint => Op::ConditionalEntryPointINTEL,
        _ => {
            module.add(
                Section::Annotations,
                Op::Decorate,
                Id::NONE,
                args![id, Decoration::ConditionalINTEL.0, condition],
            );
            return;
        }
    };
    module.rewrite(
        id,
        conditional,
        args![condition]
            .into_iter()
            .chain(module.args(id))
            .collect::<Vec<_>>(),
    );
}

struct Conditions {
    boolean: Id,
    known: BTreeMap<Inputs, Id>,
}

impl Conditions {
    /// The constant that is true where any of `inputs` is chosen.
    fn any(&mut self, module: &mut Module, inputs: &Inputs) -> Id {
        if !self.known.contains_key(inputs) {
            let each: Vec<Id> = inputs
                .iter()
                .map(|&input| self.known[&Inputs::from([input])])
                .collect();
            self.known.insert(
                inputs.clone(),
                self.join(module, Op::LogicalOr, &each).unwrap_or_default(),
            );
        }
        self.known[inputs]
    }

    fn join(&self, module: &mut Module, op: Op, parts: &[Id]) -> Option<Id> {
        parts.iter().copied().reduce(|a, b| {
            module.add(
                Section::Globals,
                Op::SpecConstantOp,
                self.boolean,
                args![op.number(), a, b],
            )
        })
    }
}
