//! An index of a module's decorations, entry points and calls.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvana_core::{Binary, Instruction};
use spirvana_eval::{Lane, Value};
use spirvana_grammar::{
    BuiltIn, Capability, CapabilitySet, Decoration, ExecutionMode, ExecutionModel, Op,
    StorageClass, views,
};
use spirvana_interface::{CallGraph, Constants, Declarations, Decorated, StaticUse};

pub struct Module<'m> {
    pub binary: &'m Binary<'m>,
    pub capabilities: CapabilitySet,
    pub entry_points: Vec<Instruction<'m>>,
    /// The constant that overrides the size of every workgroup.
    pub workgroup_size: Option<Instruction<'m>>,
    constants: Constants,
    decorations: FxHashMap<u32, Vec<Decorated>>,
    /// For each id, the decoration groups that it has, and the member that has each.
    groups: FxHashMap<u32, Vec<(u32, Option<u32>)>>,
    /// For each function of an entry point, its execution modes.
    modes: FxHashMap<u32, Vec<Instruction<'m>>>,
    variables: Vec<Instruction<'m>>,
    functions: Vec<Function>,
    /// The position of each global variable in `variables`, and of each function in `functions`.
    numbers: FxHashMap<u32, u32>,
}

#[derive(Default)]
struct Function {
    /// Ids, since a function may call one that comes later.
    callees: Vec<u32>,
    variables: Vec<u32>,
    /// The stages whose entry points reach it.
    stages: Vec<ExecutionModel>,
}

impl<'m> Module<'m> {
    pub fn new(binary: &'m Binary<'m>) -> Self {
        let mut module = Self {
            binary,
            capabilities: CapabilitySet::default(),
            entry_points: Vec::new(),
            workgroup_size: None,
            constants: Constants::default(),
            decorations: FxHashMap::default(),
            groups: FxHashMap::default(),
            modes: FxHashMap::default(),
            variables: Vec::new(),
            functions: Vec::new(),
            numbers: FxHashMap::default(),
        };
        for inst in binary.instructions() {
            if inst.op == Op::Function {
                let number = module.functions.len() as u32;
                module.numbers.insert(inst.id(), number);
                module.functions.push(Function::default());
            } else if module.functions.is_empty() {
                module.read_global(inst);
            } else {
                module.read_code(inst);
            }
        }
        let globals = binary
            .instructions()
            .take_while(|inst| inst.op != Op::Function);
        let operations = globals.filter(|inst| inst.op == Op::SpecConstantOp);
        module.constants = Constants::evaluate(&module, operations.map(|inst| inst.id()));
        module.spread_stages();
        module
    }

    fn read_global(&mut self, inst: Instruction<'m>) {
        let args = inst.args();
        match inst.op {
            Op::Capability => {
                let declared = views::Capability::read(args).capability;
                self.capabilities.insert(declared);
            }
            Op::EntryPoint => self.entry_points.push(inst),
            Op::ExecutionMode | Op::ExecutionModeId => {
                let function = views::ExecutionMode::read(args).function;
                self.modes.entry(function).or_default().push(inst);
            }
            Op::Decorate | Op::DecorateId => {
                let view = views::Decorate::read(args);
                self.decorate(view.target, None, view.decoration, view.parameters);
                if view.decoration == Decoration::BuiltIn
                    && view.parameters == [BuiltIn::WorkgroupSize.0]
                {
                    let target = self.binary.definition(view.target);
                    self.workgroup_size = target.filter(|it| !it.op.is_variable());
                }
            }
            Op::MemberDecorate | Op::MemberDecorateIdEXT => {
                let view = views::MemberDecorate::read(args);
                let member = Some(view.member);
                self.decorate(
                    view.structure_type,
                    member,
                    view.decoration,
                    view.parameters,
                );
            }
            Op::GroupDecorate => {
                let view = views::GroupDecorate::read(args);
                for &target in view.targets {
                    let groups = self.groups.entry(target).or_default();
                    groups.push((view.decoration_group, None));
                }
            }
            Op::GroupMemberDecorate => {
                let view = views::GroupDecorate::read(args);
                for &[target, member] in view.targets.as_chunks().0 {
                    let groups = self.groups.entry(target).or_default();
                    groups.push((view.decoration_group, Some(member)));
                }
            }
            Op::Variable | Op::UntypedVariableKHR => {
                self.numbers.insert(inst.id(), self.variables.len() as u32);
                self.variables.push(inst);
            }
            _ => {}
        }
    }

    fn decorate(&mut self, target: u32, member: Option<u32>, kind: Decoration, operands: &[u32]) {
        self.decorations.entry(target).or_default().push(Decorated {
            kind,
            member,
            value: operands.first().copied().unwrap_or(0),
        });
    }

    fn read_code(&mut self, inst: Instruction) {
        // Debug information mentions variables without using them.
        if inst.set().is_some_and(|set| set.is_non_semantic()) {
            return;
        }
        let current = self.functions.len() - 1;
        for id in inst.ids() {
            if let Some(variable) = self.variable_number(id) {
                self.functions[current].variables.push(variable);
            }
        }
        if inst.op == Op::FunctionCall {
            let callee = views::FunctionCall::read(inst.args()).callee;
            self.functions[current].callees.push(callee);
        }
    }

    /// Each function is visited once for each stage that reaches it.
    fn spread_stages(&mut self) {
        for position in 0..self.entry_points.len() {
            let entry = views::EntryPoint::read(self.entry_points[position].args());
            let mut pending = vec![entry.function];
            while let Some(id) = pending.pop() {
                let Some(number) = self.function_number(id) else {
                    continue;
                };
                let function = &mut self.functions[number as usize];
                if !function.stages.contains(&entry.model) {
                    function.stages.push(entry.model);
                    pending.extend(&function.callees);
                }
            }
        }
    }

    fn variable_number(&self, id: u32) -> Option<u32> {
        if !self.op(id).is_variable() {
            return None;
        }
        let &number = self.numbers.get(&id)?;
        // An invalid module may define one id as both a function and a variable.
        ((number as usize) < self.variables.len()).then_some(number)
    }

    fn function_number(&self, id: u32) -> Option<u32> {
        let &number = self.numbers.get(&id)?;
        (self.op(id) == Op::Function && (number as usize) < self.functions.len()).then_some(number)
    }

    /// The value of `id`, if it is a scalar or vector constant.
    pub fn value(&self, id: u32) -> Option<Value> {
        self.constants.value(self, id)
    }

    /// The lanes of `id` that are known. There are none unless it is a constant.
    pub fn lanes(&self, id: u32) -> Vec<Lane> {
        let value = self.value(id);
        value.iter().flat_map(Value::lanes).flatten().collect()
    }

    pub fn declares(&self, capability: Capability) -> bool {
        self.capabilities.contains(capability)
    }

    /// The stages whose entry points reach `function`.
    pub fn stages(&self, function: u32) -> &[ExecutionModel] {
        match self.function_number(function) {
            Some(number) => &self.functions[number as usize].stages,
            None => &[],
        }
    }

    /// The execution modes of the entry point `function`.
    pub fn modes(&self, function: u32) -> &[Instruction<'m>] {
        self.modes.get(&function).map_or(&[], Vec::as_slice)
    }

    /// The instruction that gives `function` the `mode`, and its parameters.
    pub fn mode(&self, function: u32, mode: ExecutionMode) -> Option<(Instruction<'m>, &'m [u32])> {
        self.modes(function).iter().find_map(|&inst| {
            let view = views::ExecutionMode::read(inst.args());
            (view.mode == mode).then_some((inst, view.parameters))
        })
    }

    /// The type of the value `id`, or of each of its lanes or elements.
    pub fn scalar_of(&self, id: u32) -> u32 {
        self.lane_type(self.result_type(id))
    }

    /// `ty`, or the type of each lane if it is a vector or a matrix of any kind.
    pub fn lane_type(&self, mut ty: u32) -> u32 {
        if self.op(ty) == Op::TypeMatrix {
            ty = views::TypeMatrix::read(self.operands(ty)).column_type;
        }
        match self.op(ty) {
            // Each of these starts with the type of its components.
            Op::TypeVector
            | Op::TypeVectorIdEXT
            | Op::TypeCooperativeMatrixKHR
            | Op::TypeCooperativeMatrixNV => {
                views::TypeVector::read(self.operands(ty)).component_type
            }
            _ => ty,
        }
    }

    /// The width of `ty`, if it is an IEEE float.
    pub fn float_width(&self, ty: u32) -> Option<u32> {
        let float = views::TypeFloat::read(self.operands(ty));
        let is_ieee = self.op(ty) == Op::TypeFloat && float.floating_point_encoding.is_none();
        is_ieee.then_some(float.width)
    }

    /// The width of `ty`, if it is an integer.
    pub fn integer_width(&self, ty: u32) -> Option<u32> {
        (self.op(ty) == Op::TypeInt).then(|| views::TypeInt::read(self.operands(ty)).width)
    }

    /// Where the value `pointer` points, whether or not its type says to what.
    pub fn storage_class(&self, pointer: u32) -> StorageClass {
        views::TypePointer::read(self.operands(self.result_type(pointer))).class
    }

    /// Calls `visit` with each entry point, the variables that it uses, and those that it lists.
    pub fn for_each_entry_point(
        &self,
        mut visit: impl FnMut(Instruction<'m>, &[Instruction<'m>], &[Instruction<'m>]),
    ) {
        let mut uses = StaticUse::new(self, self.callees_first());
        for &entry in &self.entry_points {
            let mut numbers = Vec::new();
            let function = views::EntryPoint::read(entry.args()).function;
            if let Some(root) = self.function_number(function) {
                uses.visit(root, |variable| numbers.push(variable));
            }
            let used = self.in_order(numbers);
            let listed = entry.ids().filter_map(|id| self.variable_number(id));
            visit(entry, &used, &self.in_order(listed.collect()));
        }
    }

    fn in_order(&self, mut variables: Vec<u32>) -> Vec<Instruction<'m>> {
        variables.sort_unstable();
        variables.dedup();
        let definition = |number: u32| self.variables[number as usize];
        variables.into_iter().map(definition).collect()
    }

    fn callees_first(&self) -> Vec<u32> {
        let mut order = Vec::new();
        let mut entered = FxHashSet::default();
        let all = 0..self.functions.len() as u32;
        // The flag says that the function's callees are done.
        let mut pending: Vec<(u32, bool)> = all.map(|function| (function, false)).collect();
        while let Some((function, is_ready)) = pending.pop() {
            if is_ready {
                order.push(function);
            } else if entered.insert(function) {
                pending.push((function, true));
                pending.extend((&self).callees(function).map(|callee| (callee, false)));
            }
        }
        order
    }
}

impl Declarations for Module<'_> {
    fn op(&self, id: u32) -> Op {
        self.binary.definition(id).map_or(Op::Nop, |inst| inst.op)
    }

    fn operands(&self, id: u32) -> &[u32] {
        self.binary.definition(id).map_or(&[], Instruction::args)
    }

    fn result_type(&self, id: u32) -> u32 {
        self.binary.definition(id).map_or(0, Instruction::type_id)
    }

    fn constant(&self, id: u32) -> Option<u64> {
        self.value(id)?.get(0)
    }

    fn decorations(&self, id: u32) -> impl Iterator<Item = Decorated> {
        let own = |id| self.decorations.get(&id).into_iter().flatten().copied();
        let groups = self.groups.get(&id).into_iter().flatten();
        let shared = groups
            .flat_map(move |&(group, member)| own(group).map(move |it| Decorated { member, ..it }));
        own(id).chain(shared)
    }
}

impl CallGraph for &Module<'_> {
    fn function_count(&self) -> usize {
        self.functions.len()
    }

    fn variable_count(&self) -> usize {
        self.variables.len()
    }

    fn callees(&self, function: u32) -> impl Iterator<Item = u32> {
        let callees = self.functions[function as usize].callees.iter();
        callees.filter_map(|&id| self.function_number(id))
    }

    fn variables(&self, function: u32) -> impl Iterator<Item = u32> {
        self.functions[function as usize].variables.iter().copied()
    }

    fn initializers(&self, variable: u32) -> impl Iterator<Item = u32> {
        let ids = self.variables[variable as usize].ids();
        ids.filter_map(|id| self.variable_number(id))
    }
}
