//! Preparing a module, and selecting one of its entry points.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvana_eval::Modes;
use spirvana_grammar::{BuiltIn, ExecutionMode, ExecutionModel};
use spirvana_ir::prelude::*;

use super::code::{Code, Needs};
use super::specialization::Specialization;
use super::stage::Stage;
use super::tables::{Home, MAX_ARGUMENTS, Tables, check_cell_count};
use super::types::scalar_of;
use super::variables::{External, Variables};
use crate::data::bytes::Arena;
use crate::data::cell::{Cell, Pointer};
use crate::data::fault::{Fault, FaultKind, Result};
use crate::data::place::Region;
use crate::data::seed;

const MAX_WORKGROUP_SIZE: u64 = 1024;

pub(crate) struct Program<'m> {
    tables: Tables<'m>,
    code: Code,
    statics: Arena,
    /// The Workgroup variables of kernels, whose addresses constants may hold.
    kernel_locals: Arena,
    /// The constant that is decorated as the WorkgroupSize, and so overrides the execution modes.
    workgroup_size: Option<Id>,
    /// Why each global has no value, if it has none. That matters only to those who use it.
    failures: FxHashMap<Id, Box<Fault>>,
}

impl<'m> Program<'m> {
    /// Lays out the types of a valid `module`, and computes its constants.
    pub fn new(module: &'m Module, specialization: &Specialization, subgroup_size: u32) -> Self {
        let mut program = Self {
            tables: Tables::new(module, subgroup_size),
            code: Code::new(module),
            statics: Arena::default(),
            kernel_locals: Arena::default(),
            workgroup_size: None,
            failures: FxHashMap::default(),
        };
        for id in module.section(Section::Globals) {
            if module.op(id).is_type() {
                program.add_type(id);
            } else if module.ty(id).some().is_some()
                && !module.is_debug(id)
                && let Err(fault) = program.add_global(id, specialization)
            {
                program.failures.insert(id, fault.located(id));
            }
        }
        program
    }

    fn add_type(&mut self, ty: Id) {
        let Tables {
            types,
            homes,
            constants,
            ..
        } = &mut self.tables;
        types.add(ty, |length: Id| {
            let home = homes[length];
            constants
                .get(home.start as usize)
                .filter(|_| home.is_global)?
                .bits()
        });
    }

    fn add_global(&mut self, id: Id, specialization: &Specialization) -> Result {
        let module = self.tables.module;
        if let Some(fault) = module
            .ids(id)
            .find_map(|operand| self.failures.get(&operand))
        {
            return Err(fault.clone());
        }
        if module
            .ids(id)
            .any(|operand| module.op(operand) == Op::Function)
        {
            return Err(Fault::unsupported("pointers to functions"));
        }
        let size = self.tables.types.checked_cells(module.ty(id))?;
        check_cell_count(self.tables.constants.len() + size)?;
        let cells = if module.op(id).is_variable() {
            vec![self.add_variable(id)?]
        } else {
            self.constant_cells(id, size, specialization)?
        };
        if cells.len() != size {
            return Err(Fault::unsupported("this constant"));
        }
        self.tables.homes[id] = Home {
            start: self.tables.constants.len() as u32,
            cells: size as u32,
            is_global: true,
        };
        self.tables.constants.extend(cells);

        let built_in = module.decoration_value(id, Decoration::BuiltIn);
        if built_in == Some(BuiltIn::WorkgroupSize.0) && module.op(id).is_constant() {
            self.workgroup_size = Some(id);
        }
        Ok(())
    }

    fn constant_cells(
        &self,
        id: Id,
        size: usize,
        specialization: &Specialization,
    ) -> Result<Vec<Cell>> {
        let module = self.tables.module;
        let op = module.op(id);
        let bits = match op {
            Op::ConstantNull => return Ok(vec![Cell::Bits(0); size]),
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse => module.constant_bits(id),
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                let key = module.decoration_value(id, Decoration::SpecId);
                let bits = match (
                    key.and_then(|key| specialization.get(&key)),
                    module.words(id),
                ) {
                    (Some(&given), _) => given,
                    (None, []) => u64::from(op == Op::SpecConstantTrue),
                    (None, &[low]) => low.into(),
                    (None, &[low, high, ..]) => u64::from(high) << 32 | u64::from(low),
                };
                scalar_of(module, id).map(|scalar| bits & scalar.mask())
            }
            // A kernel's handles are numbers, so that it can store them.
            Op::ConstantSampler => {
                let digest =
                    seed::digest(module.words(id).iter().fold(0, |all, word| all * 16 + word));
                Some(digest & self.tables.types.address.mask())
            }
            _ => {
                let mut cells = Vec::new();
                return match self.tables.globals().compute(id, &mut cells) {
                    Ok(()) => Ok(cells),
                    Err(fault) if fault.kind == FaultKind::UndefinedBehavior => {
                        Ok(vec![Cell::Undefined(id); size])
                    }
                    Err(fault) => Err(fault),
                };
            }
        };
        Ok(vec![Cell::new(bits, id)])
    }

    /// The pointer to `variable`. One that lives in cells has none until an entry point is
    /// selected.
    fn add_variable(&mut self, variable: Id) -> Result<Cell> {
        if let Some(external) = External::of(&self.tables, variable) {
            if let Ok(ty) = self.tables.variable_type(variable) {
                self.tables.types.check_supported(ty)?;
            }
            let space = self.tables.add_space(external.region, external.is_array);
            return Ok(Cell::Pointer(Pointer::new(space, 0)));
        }
        let tables = &self.tables;
        let (arena, region) = match tables.module.storage_class(variable) {
            _ if !tables.types.is_flat => return Ok(Cell::Unwritten),
            Some(StorageClass::Input) => return Ok(Cell::Unwritten),
            Some(StorageClass::Workgroup) => (&mut self.kernel_locals, Region::WorkgroupBytes),
            _ => (&mut self.statics, Region::Statics),
        };
        let ty = tables.variable_type(variable)?;
        tables.types.check_supported(ty)?;
        let contents = match tables.initializer(variable) {
            Some(initializer) => tables.globals().get(initializer),
            None => &[],
        };
        Ok(Cell::Pointer(tables.allocate(arena, region, ty, contents)?))
    }

    /// Makes the `OpEntryPoint` `entry_point` ready to run.
    pub fn select(&mut self, entry_point: Id) -> Result<Stage<'_>> {
        let module = self.tables.module;
        let found = EntryPoint::of(module, entry_point);
        let EntryPoint { model, function } = found.expect("it is an entry point");
        let functions = self.add_reachable(function)?;

        let mut used = Vec::new();
        let mut needs = Needs::empty();
        let mut block_count = 0;
        let mut step_count = 0;
        for &reached in &functions {
            let code = self.code.function(reached);
            used.extend_from_slice(&code.globals);
            needs |= code.needs;
            block_count += code.reachable_blocks;
            step_count += code.steps.len();
        }
        let mut variables = self.place_variables(entry_point, model, used)?;
        variables.externals.extend(self.arguments(function)?);

        self.tables.modes = Modes::default();
        let mut has_square_quads = false;
        for found in module.modes(function) {
            self.tables.modes = self
                .tables
                .modes
                .with_execution_mode(found.mode, found.parameters);
            has_square_quads |= found.mode == ExecutionMode::DerivativeGroupQuadsKHR;
        }
        Ok(Stage {
            module,
            workgroup_size: self.workgroup_size(model, function)?,
            tables: &self.tables,
            code: &self.code,
            statics: &self.statics,
            entry_point,
            model,
            main: function,
            variables,
            has_square_quads,
            needs,
            block_count,
            step_count,
        })
    }

    /// Translates `main` and the functions that it reaches, and lists them.
    fn add_reachable(&mut self, main: Function) -> Result<Vec<Function>> {
        let mut functions = vec![main];
        let mut seen = FxHashSet::from_iter([main]);
        let mut next = 0;
        while let Some(&function) = functions.get(next) {
            self.code.add(&mut self.tables, function)?;
            let callees = self.code.function(function).callees.iter();
            functions.extend(callees.filter(|&&callee| seen.insert(callee)));
            next += 1;
        }
        Ok(functions)
    }

    /// Places the variables among the `used` globals, and the entry point's inputs and outputs.
    fn place_variables(
        &mut self,
        entry_point: Id,
        model: ExecutionModel,
        mut used: Vec<Id>,
    ) -> Result<Variables> {
        let module = self.tables.module;
        if let Some(fault) = used.iter().find_map(|id| self.failures.get(id)) {
            return Err(fault.clone());
        }
        used.retain(|&id| module.op(id).is_variable());
        // A variable may start as a pointer to another, which comes before it in the module.
        let initializers: Vec<Id> = used
            .iter()
            .filter_map(|&id| self.tables.initializer(id))
            .collect();
        used.extend(
            initializers
                .into_iter()
                .filter(|&id| module.op(id).is_variable()),
        );
        used.sort_unstable();
        used.dedup();

        let mut variables = Variables::default();
        variables.workgroup_bytes.clone_from(&self.kernel_locals);
        let mut blocks = Vec::new();
        for &variable in &used {
            let class = module.storage_class(variable);
            if let Some(external) = External::of(&self.tables, variable) {
                variables.externals.push(external);
            } else if self.tables.types.is_flat && class != Some(StorageClass::Input) {
                // It has had its address since the module was prepared.
            } else if class == Some(StorageClass::Workgroup) && self.holds_block(variable) {
                blocks.push(variable);
            } else {
                let placed = variables.place(&self.tables, model, variable, true);
                self.set_pointer(variable, placed.map_err(|fault| fault.located(variable))?);
            }
        }
        if !blocks.is_empty() {
            let start = variables.place_blocks(&self.tables, &blocks)?;
            blocks
                .iter()
                .for_each(|&block| self.set_pointer(block, start));
        }

        let mut listed = FxHashSet::default();
        for variable in module.interface(entry_point).iter() {
            let class = module.storage_class(variable);
            let is_interface =
                class == Some(StorageClass::Input) || class.is_some_and(super::ports::is_output);
            let is_new = used.binary_search(&variable).is_err() && listed.insert(variable);
            if is_interface && is_new && !self.failures.contains_key(&variable) {
                // What no code uses need not be supported.
                let _ = variables.place(&self.tables, model, variable, false);
            }
        }
        Ok(variables)
    }

    fn holds_block(&self, variable: Id) -> bool {
        let ty = self.tables.variable_type(variable);
        ty.is_ok_and(|ty| self.tables.types.is_block(ty))
    }

    fn set_pointer(&mut self, variable: Id, pointer: Pointer) {
        let home = self.tables.homes[variable];
        self.tables.constants[home.start as usize] = Cell::Pointer(pointer);
    }

    /// The arguments of the kernel `main`. A shader has none.
    fn arguments(&self, main: Function) -> Result<Vec<External>> {
        let module = self.tables.module;
        let count = module.parameters(main).count();
        if count > MAX_ARGUMENTS || count != 0 && !self.tables.types.is_flat {
            let what = format!("kernels without addresses, or with over {MAX_ARGUMENTS} arguments");
            return Err(Fault::unsupported(what).located(module.definition(main)));
        }
        let arguments = module
            .parameters(main)
            .zip(0..)
            .map(|(parameter, index)| External {
                variable: parameter,
                region: Region::Argument(index),
                ty: match module.storage_class(parameter) {
                    Some(_) => module.pointee(parameter),
                    None => Some(module.ty(parameter)),
                },
                is_array: false,
            });
        Ok(arguments.collect())
    }

    fn workgroup_size(&self, model: ExecutionModel, main: Function) -> Result<Option<[u32; 3]>> {
        let module = self.tables.module;
        let globals = self.tables.globals();
        let number = |cell: Cell| cell.bits().map_or(0, |bits| bits as u32);
        let mut size = (model != ExecutionModel::Kernel).then_some([1; 3]);
        for found in module.modes(main) {
            match (found.mode, found.parameters) {
                (ExecutionMode::LocalSize, &[x, y, z]) => size = Some([x, y, z]),
                (ExecutionMode::LocalSizeId, &[x, y, z]) => {
                    size = Some([x, y, z].map(|word| number(globals.first(module.handle(word)))));
                }
                (ExecutionMode::OutputVertices, &[count])
                    if model == ExecutionModel::TessellationControl =>
                {
                    size = Some([count, 1, 1]);
                }
                _ => {}
            }
        }
        if let Some(&[x, y, z]) = self.workgroup_size.map(|constant| globals.get(constant)) {
            size = Some([x, y, z].map(number));
        }
        size.map(check_workgroup_size).transpose()
    }
}

/// Refuses a workgroup that is empty or too large.
pub(crate) fn check_workgroup_size(size: [u32; 3]) -> Result<[u32; 3]> {
    let count = size
        .iter()
        .fold(1, |count: u64, &side| count.saturating_mul(side.into()));
    if !(1..=MAX_WORKGROUP_SIZE).contains(&count) {
        return Err(Fault::unsupported(format!(
            "workgroups of {count} invocations"
        )));
    }
    Ok(size)
}
