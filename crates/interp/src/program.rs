//! One entry point made ready to run: specialized, with a home for every value and its blocks in structured order.

use rustc_hash::FxHashMap;
use spirvana_grammar::{BuiltIn, Class, ExecutionMode, ExecutionModel};
use spirvana_ir::analysis::CallGraph;
use spirvana_ir::prelude::*;

use crate::cell::{Cell, Fault, Pointer, Region, Result};
use crate::compute::Values;
use crate::interface::{self, Port};
use crate::types::{MAX_CELLS, Types, scalar_of};

const MAX_WORKGROUP_SIZE: u64 = 1024;

/// Values of specialization constants by `SpecId`.
pub(crate) type Specialization = FxHashMap<u32, u64>;

pub(crate) struct Program<'m> {
    pub module: &'m Module,
    pub model: ExecutionModel,
    pub main: Function,
    pub types: Types<'m>,
    pub homes: IdMap<Home>,
    pub constants: Vec<Cell>,
    pub regions: Vec<Region>,
    /// The global variables of an invocation and of a workgroup, as they start.
    pub invocation_memory: Vec<Cell>,
    pub workgroup_memory: Vec<Cell>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    /// The instructions to execute, without phis, merges and debug information.
    pub code: Vec<Id>,
    /// The labels of the blocks in `code`.
    pub labels: Vec<Id>,
    pub workgroup_size: [u32; 3],
    /// Whether invocations wait for each other, so that all must run.
    pub cooperates: bool,
}

/// For a global, its cells in `constants`; for a local, in its frame. For a label, `start` is its position in `code`.
/// For a function, `cells` is the size of its frame. A local variable's memory follows its pointer.
#[derive(Clone, Copy, Default)]
pub(crate) struct Home {
    pub start: u32,
    pub cells: u32,
    pub is_global: bool,
}

impl<'m> Program<'m> {
    pub fn new(
        module: &'m Module,
        entry_point: Id,
        specialization: &Specialization,
    ) -> Result<Self> {
        let Some(EntryPoint { model, function }) = EntryPoint::of(module, entry_point) else {
            return Err(Fault::unsupported("this entry point"));
        };
        if model == ExecutionModel::Kernel {
            return Err(Fault::unsupported("OpenCL kernels").located(entry_point));
        }
        let mut program = Self {
            module,
            model,
            main: function,
            types: Types::new(module),
            homes: IdMap::new(module),
            constants: Vec::new(),
            regions: Region::FIXED.into(),
            invocation_memory: Vec::new(),
            workgroup_memory: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            code: Vec::new(),
            labels: Vec::new(),
            workgroup_size: [1; 3],
            cooperates: false,
        };
        let functions = CallGraph::new(module).reachable_from(function);
        let mut used = IdSet::new(module);
        let operands = functions
            .iter()
            .flat_map(|&function| module.body(function))
            .flat_map(|id| module.ids(id));
        for id in operands.chain(
            module
                .interface(entry_point)
                .iter()
                .filter(|&id| interface::is_output(module, id)),
        ) {
            used.insert(id);
        }
        for id in module
            .section(Section::Globals)
            .filter(|&id| !module.is_debug(id))
        {
            // What the entry point does not use need not be supported.
            match program.add_global(id, used.contains(id), specialization) {
                Err(fault) if used.contains(id) => return Err(fault.located(id)),
                _ => {}
            }
        }
        functions
            .into_iter()
            .try_for_each(|function| program.add_function(function))?;
        program.find_workgroup_size()?;
        Ok(program)
    }

    /// The cells that a whole workgroup starts with. Inlining can make these many without more being executed.
    pub fn cells_at_launch(&self) -> u64 {
        let frame = self.homes[self.module.definition(self.main)].cells;
        u64::from(frame) * u64::from(self.workgroup_size.iter().product::<u32>())
    }

    /// The values of the globals, and of the locals in `frame`.
    #[inline]
    pub fn values<'a>(&'a self, frame: &'a [Cell]) -> Values<'a> {
        Values {
            program: self,
            frame,
        }
    }

    #[inline]
    pub fn region(&self, pointer: Pointer) -> Region {
        self.regions[pointer.region as usize]
    }

    /// The type that the value `pointer` points to.
    #[inline]
    pub fn pointee(&self, pointer: Id) -> Result<Id> {
        self.module
            .pointee(pointer)
            .ok_or_else(|| Fault::unsupported("untyped pointers"))
    }

    fn add_global(&mut self, id: Id, is_used: bool, specialization: &Specialization) -> Result {
        use Op::*;
        let module = self.module;
        let op = module.op(id);
        if op.is_type() {
            let (homes, constants) = (&self.homes, &self.constants);
            let constant = |id: Id| {
                homes[id]
                    .is_global
                    .then(|| constants.get(homes[id].start as usize)?.bits())?
            };
            self.types.add(id, constant);
            return Ok(());
        }
        if module.ty(id) == Id::NONE || op == Variable && !is_used {
            return Ok(());
        }
        let size = self.types.checked_cells(module.ty(id))?;
        if module
            .ids(id)
            .any(|operand| module.ty(operand) != Id::NONE && !self.homes[operand].is_global)
        {
            return Err(Fault::unsupported("an operand of this constant"));
        }
        within_limit(self.constants.len() + size)?;
        let mut cells = Vec::new();
        match op {
            Variable => cells.push(Cell::Pointer(self.add_variable(id)?)),
            Constant | ConstantTrue | ConstantFalse => {
                cells.push(Cell::new(module.constant_bits(id), id))
            }
            SpecConstant | SpecConstantTrue | SpecConstantFalse => {
                let given = module
                    .decoration_value(id, Decoration::SpecId)
                    .and_then(|key| specialization.get(&key));
                let literal = module
                    .words(id)
                    .iter()
                    .rev()
                    .fold(0, |bits, &word| bits << 32 | u64::from(word));
                let bits = given
                    .copied()
                    .unwrap_or(literal | u64::from(op == SpecConstantTrue));
                cells.push(Cell::new(
                    scalar_of(module, id).map(|scalar| bits & scalar.mask()),
                    id,
                ));
            }
            ConstantNull => cells.resize(size, Cell::Bits(0)),
            _ => match self.values(&[]).compute(id, &mut cells) {
                Err(fault) if fault.kind == crate::FaultKind::UndefinedBehavior => {
                    cells = vec![Cell::Undefined(id); size]
                }
                result => result?,
            },
        }
        self.homes[id] = Home {
            start: reserve(&mut self.constants, &cells)?,
            cells: size as u32,
            is_global: true,
        };
        Ok(())
    }

    fn add_variable(&mut self, id: Id) -> Result<Pointer> {
        let (module, ty) = (self.module, self.pointee(id)?);
        if let Some(region) = external_region(module, id) {
            self.regions.push(region);
            return Ok(Pointer::new(self.regions.len() as u32 - 1, 0));
        }
        let class = module.storage_class(id);
        if class == Some(StorageClass::Workgroup) && module.has_decoration(id, Decoration::Aliased)
        {
            return Err(Fault::unsupported("aliased blocks of workgroup memory"));
        }
        let cells = match module.operands(id).get(Variable::INITIALIZER) {
            Some(initializer) => self.values(&[]).get(initializer).to_vec(),
            None => vec![Cell::UNWRITTEN; self.types.checked_cells(ty)?],
        };
        let pointer = if interface::is_shared(module, id, self.model) {
            Pointer::new(
                Region::WORKGROUP,
                reserve(&mut self.workgroup_memory, &cells)?.into(),
            )
        } else {
            Pointer::new(
                Region::INVOCATION,
                reserve(&mut self.invocation_memory, &cells)?.into(),
            )
        };
        if interface::is_input(module, id, self.model) {
            self.inputs.extend(interface::ports(self, id, pointer)?);
        }
        if interface::is_output(module, id) {
            self.outputs.extend(interface::ports(self, id, pointer)?);
        }
        Ok(pointer)
    }

    fn add_function(&mut self, function: Function) -> Result {
        let module = self.module;
        if module.first_block(function).is_none() {
            return Err(
                Fault::unsupported("imported functions").located(module.definition(function))
            );
        }
        let mut frame = 0;
        module
            .parameters(function)
            .try_for_each(|id| self.add_local(id, &mut frame))?;
        let cfg = module.cfg(function);
        for &block in cfg
            .structure(module)
            .order()
            .iter()
            .filter(|&&block| cfg.is_reachable(block))
        {
            self.homes[module.label(block)].start = self.code.len() as u32;
            self.labels.push(module.label(block));
            for id in module.insts(block) {
                self.add_local(id, &mut frame)
                    .map_err(|fault| fault.located(id))?;
                self.cooperates |= is_collective(module.op(id));
                if !matches!(
                    module.op(id),
                    Op::Phi | Op::SelectionMerge | Op::LoopMerge | Op::Nop
                ) {
                    self.code.push(id);
                }
            }
        }
        self.homes[module.definition(function)].cells = frame;
        Ok(())
    }

    fn add_local(&mut self, id: Id, frame: &mut u32) -> Result {
        let Some(ty) = self.module.ty(id).some() else {
            return Ok(());
        };
        let cells = self.types.checked_cells(ty)? as u32;
        self.homes[id] = Home {
            start: *frame,
            cells,
            is_global: false,
        };
        *frame += cells;
        if self.module.op(id) == Op::Variable {
            *frame += self.types.checked_cells(self.pointee(id)?)? as u32;
        }
        within_limit(*frame as usize)
    }

    fn find_workgroup_size(&mut self) -> Result {
        let module = self.module;
        let mut size = [1; 3];
        let constant = |cell: &Cell| cell.bits().unwrap_or(0) as u32;
        for id in module.users(module.definition(self.main)) {
            match Mode::of(module, id).map(|found| (found.mode, found.parameters)) {
                Some((ExecutionMode::LocalSize, &[x, y, z])) => size = [x, y, z],
                Some((ExecutionMode::OutputVertices, &[count]))
                    if self.model == ExecutionModel::TessellationControl =>
                {
                    size[0] = count;
                }
                Some((ExecutionMode::LocalSizeId, _)) => {
                    let ids = module.operands(id).after(Mode::PARAMETERS).iter();
                    size.iter_mut()
                        .zip(ids)
                        .for_each(|(size, id)| *size = constant(&self.values(&[]).first(id)));
                }
                _ => {}
            }
        }
        let is_override = |&id: &Id| {
            module.op(id) != Op::Variable
                && module.decoration_value(id, Decoration::BuiltIn)
                    == Some(BuiltIn::WorkgroupSize.0)
        };
        if let Some(id) = module.section(Section::Globals).find(is_override) {
            size.iter_mut()
                .zip(self.values(&[]).get(id))
                .for_each(|(size, cell)| *size = constant(cell));
        }
        let count = size
            .iter()
            .fold(1u64, |count, &size| count.saturating_mul(size.into()));
        if !(1..=MAX_WORKGROUP_SIZE).contains(&count) {
            return Err(Fault::unsupported(format_args!(
                "workgroups of {count} invocations"
            )));
        }
        self.workgroup_size = size;
        Ok(())
    }
}

/// Whether an invocation waits at `op` for others.
#[inline]
pub(crate) fn is_collective(op: Op) -> bool {
    op == Op::ControlBarrier || matches!(op.info().class, Class::Derivative | Class::NonUniform)
}

/// The region of a variable whose contents the host provides.
pub(crate) fn external_region(module: &Module, variable: Id) -> Option<Region> {
    let value = |decoration| module.decoration_value(variable, decoration);
    let binding = match value(Decoration::Binding) {
        Some(binding) => (value(Decoration::DescriptorSet).unwrap_or(0), binding),
        None => (
            u32::MAX,
            value(Decoration::Location).or(module.number(variable))?,
        ),
    };
    let block = module.without_arrays(module.pointee(variable)?);
    Some(match module.storage_class(variable)? {
        StorageClass::Uniform if !module.has_decoration(block, Decoration::BufferBlock) => {
            Region::Uniform(binding)
        }
        StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::AtomicCounter => {
            Region::Storage(binding)
        }
        StorageClass::UniformConstant => Region::Descriptor(binding),
        StorageClass::PushConstant => Region::PushConstants,
        StorageClass::ShaderRecordBufferKHR => Region::ShaderRecord,
        _ => return None,
    })
}

/// Appends `cells` to `memory`, and gives where they start.
fn reserve(memory: &mut Vec<Cell>, cells: &[Cell]) -> Result<u32> {
    within_limit(memory.len() + cells.len())?;
    memory.extend(cells);
    Ok((memory.len() - cells.len()) as u32)
}

pub(crate) fn within_limit(cells: usize) -> Result {
    if cells <= MAX_CELLS {
        Ok(())
    } else {
        Err(Fault::unsupported(format_args!(
            "more than {MAX_CELLS} live scalars"
        )))
    }
}
