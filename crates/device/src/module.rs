//! What the rules ask about a module: its capabilities, its values and types, and what each entry
//! point reaches.

use std::ops::Deref;

use smallvec::SmallVec;
use spirvana_core::Instruction;

use spirvana_eval::{Lane, Value};
use spirvana_grammar::{
    BuiltIn, Capability, CapabilitySet, Decoration, ExecutionMode, ExecutionModel, Op,
    StorageClass, views,
};
use spirvana_interface::{CallGraph, Declarations, Decorated, Index, List, StaticUse, Type};

pub struct Module<'m> {
    index: &'m Index<'m>,
    pub capabilities: CapabilitySet,
    /// The constant that overrides the size of every workgroup.
    pub workgroup_size: Option<Instruction<'m>>,
    /// Whether it has a type of number with less than 32 bits.
    pub has_narrow_numbers: bool,
    /// For each function, the stages whose entry points reach it.
    stages: Vec<SmallVec<[ExecutionModel; 2]>>,
}

impl<'m> Deref for Module<'m> {
    type Target = Index<'m>;

    #[inline]
    fn deref(&self) -> &Index<'m> {
        self.index
    }
}

/// Some of the global variables.
type Variables<'m> = SmallVec<[Instruction<'m>; 16]>;

impl<'m> Module<'m> {
    pub fn new(index: &'m Index<'m>) -> Self {
        let mut module = Self {
            index,
            capabilities: CapabilitySet::default(),
            workgroup_size: None,
            has_narrow_numbers: false,
            stages: vec![SmallVec::new(); index.functions.len()],
        };
        for inst in index.binary.instructions_in(0..index.code_start) {
            module.read_global(inst);
        }
        module.spread_stages();
        module
    }

    fn read_global(&mut self, inst: Instruction<'m>) {
        match inst.op {
            Op::Capability => {
                let declared = views::Capability::read(inst.args()).capability;
                self.capabilities.insert(declared);
            }
            Op::Decorate => {
                let view = views::Decorate::read(inst.args());
                if view.decoration == Decoration::BuiltIn
                    && view.parameters == [BuiltIn::WorkgroupSize.0]
                {
                    let target = self.index.binary.definition(view.target);
                    self.workgroup_size = target.filter(|it| !it.op.is_variable());
                }
            }
            Op::TypeInt | Op::TypeFloat => {
                let ty = Type::of(self, inst.id());
                self.has_narrow_numbers |= matches!(ty, Type::Scalar { size: ..4 });
            }
            _ => {}
        }
    }

    /// Each function is visited once for each stage that reaches it.
    fn spread_stages(&mut self) {
        let index = self.index;
        let mut pending = SmallVec::<[u32; 16]>::new();
        for entry in &index.entry_points {
            let entry = views::EntryPoint::read(entry.args());
            pending.extend(index.function_number(entry.function));
            while let Some(function) = pending.pop() {
                let stages = &mut self.stages[function as usize];
                if !stages.contains(&entry.model) {
                    stages.push(entry.model);
                    pending.extend(index.callees(function));
                }
            }
        }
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
            Some(number) => &self.stages[number as usize],
            None => &[],
        }
    }

    /// The instruction that gives `function` the `mode`, and its parameters.
    pub fn mode(&self, function: u32, mode: ExecutionMode) -> Option<(Instruction<'m>, &'m [u32])> {
        self.notes(function, List::Modes).find_map(|note| {
            let inst = self.index.binary.instruction(note.kind as usize);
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
        let function_of = |entry: &Instruction| entry.arg(views::EntryPoint::FUNCTION);
        let roots = self.entry_points.iter().map(function_of);
        let mut uses = StaticUse::new(self, self.callees_first(roots));
        for &entry in &self.entry_points {
            let mut numbers = SmallVec::new();
            if let Some(root) = self.function_number(function_of(&entry)) {
                uses.visit(root, |variable| numbers.push(variable));
            }
            let used = self.in_order(numbers);
            let listed = entry.ids().filter_map(|id| self.variable_number(id));
            visit(entry, &used, &self.in_order(listed.collect()));
        }
    }

    fn in_order(&self, mut variables: SmallVec<[u32; 16]>) -> Variables<'m> {
        variables.sort_unstable();
        variables.dedup();
        let definition = |&number: &u32| self.index.variables[number as usize];
        variables.iter().map(definition).collect()
    }
}

impl Declarations for Module<'_> {
    #[inline]
    fn op(&self, id: u32) -> Op {
        self.index.op(id)
    }

    #[inline]
    fn operands(&self, id: u32) -> &[u32] {
        self.index.operands(id)
    }

    #[inline]
    fn result_type(&self, id: u32) -> u32 {
        self.index.result_type(id)
    }

    fn constant(&self, id: u32) -> Option<u64> {
        self.index.constant(id)
    }

    #[inline]
    fn decorations(&self, id: u32) -> impl Iterator<Item = Decorated> {
        self.index.decorations(id)
    }

    #[inline]
    fn decoration(&self, id: u32, kind: Decoration) -> Option<u32> {
        self.index.decoration(id, kind)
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
        self.index.callees(function)
    }

    fn variables(&self, function: u32) -> impl Iterator<Item = u32> {
        let body = self.functions[function as usize].body.clone();
        // Debug information mentions variables without using them.
        let is_code = |inst: &Instruction| !inst.set().is_some_and(|set| set.is_non_semantic());
        let code = self.binary.instructions_in(body).filter(is_code);
        let ids = code.flat_map(Instruction::ids);
        ids.filter_map(|id| self.variable_number(id))
    }

    fn initializers(&self, variable: u32) -> impl Iterator<Item = u32> {
        let ids = self.variables[variable as usize].ids();
        ids.filter_map(|id| self.variable_number(id))
    }
}
