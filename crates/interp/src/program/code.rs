//! Functions as lists of steps, each of which knows what kind of work it is.
//!
//! Blocks are in structured order: a construct is one run of steps, and ends at its merge block.

use std::ops::Range;

use rustc_hash::FxHashMap;
use spirvana_grammar::{Class, Glsl, ImageOperands, MemoryAccess, OpenCl};
use spirvana_ir::prelude::*;

use super::tables::{Home, Tables, check_cell_count};
use crate::data::fault::{Fault, Result};

/// The functions that have been asked for so far.
pub(crate) struct Code {
    /// Without phis, merge instructions and debug information.
    pub steps: Vec<Step>,
    pub blocks: Vec<BlockCode>,
    /// For a label, its position in `blocks`.
    block_numbers: IdMap<u32>,
    functions: FxHashMap<Function, FunctionCode>,
}

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub id: Id,
    pub action: Action,
    pub traits: Traits,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Nothing,
    /// A function of its operands.
    Compute,
    AccessChain,
    Variable,
    Load,
    Store,
    CopyMemory,
    CopyMemorySized,
    ArrayLength,
    MatrixLoad,
    MatrixStore,
    Atomic,
    /// Reads an input somewhere else in its pixel.
    Interpolate,
    /// `Modf` or `Frexp`, which store a second result.
    Split(Glsl),
    OpenClMemory(OpenCl),
    Image,
    /// Sampling whose level of detail comes from derivatives.
    ImplicitSample,
    Branch,
    Call,
    /// A call to a function that another module defines.
    ImportedCall,
    Return,
    Unreachable,
    Discard,
    IsHelper,
    MemoryBarrier,
    ControlBarrier,
    Derivative,
    /// An operation over the values of a subgroup or workgroup.
    Group,
    MatrixMultiply,
    /// A call on the rest of the pipeline, such as tracing a ray.
    Effect,
    Print,
}

bitflags::bitflags! {
    /// What decorations and memory operands say of one step.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub(crate) struct Traits: u8 {
        const VOLATILE = 1;
        /// It, or one of its operands, is decorated NonUniform.
        const NON_UNIFORM = 2;
        /// It is decorated Uniform or UniformId.
        const CLAIMS_UNIFORM = 4;
    }

    /// What a function needs of the invocations beside it.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub(crate) struct Needs: u8 {
        /// It waits for them, so all must run.
        const COOPERATION = 1;
        /// It samples with an implicit level of detail, which is defined only in a whole quad.
        const QUAD = 2;
    }
}

#[derive(Clone, Copy)]
pub(crate) struct BlockCode {
    pub label: Id,
    /// The position of its first step.
    pub start: usize,
    /// If it is the header of a loop or switch, where that ends.
    pub construct_end: Option<usize>,
    pub is_loop: bool,
}

#[derive(Default)]
pub(crate) struct FunctionCode {
    /// The cells of its parameters, values and variables. A variable's memory follows its pointer.
    pub frame_cells: u32,
    pub steps: Range<usize>,
    pub reachable_blocks: usize,
    pub callees: Vec<Function>,
    /// The global values that it names, each once.
    pub globals: Vec<Id>,
    pub needs: Needs,
}

impl Code {
    pub fn new(module: &Module) -> Self {
        Self {
            steps: Vec::new(),
            blocks: Vec::new(),
            block_numbers: IdMap::new(module),
            functions: FxHashMap::default(),
        }
    }

    /// The position of `block` in [`Self::blocks`].
    #[inline]
    pub fn block_number(&self, module: &Module, block: Block) -> usize {
        self.block_numbers[module.label(block)] as usize
    }

    /// A function that has been added.
    pub fn function(&self, function: Function) -> &FunctionCode {
        &self.functions[&function]
    }

    /// Translates `function` unless it is known, and gives its values their homes.
    pub fn add(&mut self, tables: &mut Tables, function: Function) -> Result {
        if self.functions.contains_key(&function) {
            return Ok(());
        }
        let module = tables.module;
        if module.first_block(function).is_none() {
            let fault = Fault::unsupported("imported functions");
            return Err(fault.located(module.definition(function)));
        }
        let mut code = FunctionCode::default();
        code.steps.start = self.steps.len();
        for parameter in module.parameters(function) {
            add_to_frame(tables, parameter, &mut code.frame_cells)?;
        }

        let cfg = module.cfg(function);
        let order = cfg.structure(module).order();
        for &block in order {
            // A block that nothing reaches has no steps, but may mark the end of a construct.
            self.block_numbers[module.label(block)] = self.blocks.len() as u32;
            self.blocks.push(BlockCode {
                label: module.label(block),
                start: self.steps.len(),
                construct_end: None,
                is_loop: false,
            });
            if cfg.is_reachable(block) {
                code.reachable_blocks += 1;
                for id in module.insts(block) {
                    let added = self.add_instruction(tables, id, &mut code);
                    added.map_err(|fault| fault.located(id))?;
                }
            }
        }
        // In a kernel, merge instructions are hints that need not describe the control flow.
        if module.has_capability(Capability::Shader) {
            for &block in order {
                self.note_construct(module, block);
            }
        }

        code.steps.end = self.steps.len();
        code.globals.sort_unstable();
        code.globals.dedup();
        self.functions.insert(function, code);
        Ok(())
    }

    fn add_instruction(&mut self, tables: &mut Tables, id: Id, code: &mut FunctionCode) -> Result {
        let module = tables.module;
        add_to_frame(tables, id, &mut code.frame_cells)?;
        match Call::of(module, id) {
            Some(call) if module.first_block(call.callee).is_none() => {}
            Some(call) => code.callees.push(call.callee),
            None if module
                .ids(id)
                .any(|operand| module.op(operand) == Op::Function) =>
            {
                return Err(Fault::unsupported("functions as operands"));
            }
            None => {}
        }
        let is_global_value = |&operand: &Id| {
            let is_value =
                module.ty(operand).some().is_some() && module.op(operand) != Op::Function;
            is_value && module.is_global(operand)
        };
        code.globals.extend(module.ids(id).filter(is_global_value));
        if matches!(
            module.op(id),
            Op::Phi | Op::SelectionMerge | Op::LoopMerge | Op::Nop
        ) {
            return Ok(());
        }

        let action = Action::of(module, id);
        match action {
            Action::ControlBarrier
            | Action::Derivative
            | Action::Group
            | Action::MatrixMultiply => {
                code.needs |= Needs::COOPERATION;
            }
            // A whole subgroup shares the work, though none of it waits.
            Action::MatrixLoad | Action::MatrixStore => code.needs |= Needs::COOPERATION,
            Action::ImplicitSample => code.needs |= Needs::QUAD,
            _ => {}
        }
        let traits = Traits::of(module, id, action);
        self.steps.push(Step { id, action, traits });
        Ok(())
    }

    /// Records where the loop or switch that `header` starts ends, if it starts one.
    fn note_construct(&mut self, module: &Module, header: Block) {
        let Some(merge) = module.merge_block(header) else {
            return;
        };
        let is_loop = module.continue_target(header).is_some();
        if is_loop || module.op(module.terminator(header)) == Op::Switch {
            let end = self.blocks[self.block_number(module, merge)].start;
            let number = self.block_number(module, header);
            self.blocks[number].construct_end = Some(end);
            self.blocks[number].is_loop = is_loop;
        }
    }
}

/// Gives the result of `id`, if it has one, the next cells of a frame.
fn add_to_frame(tables: &mut Tables, id: Id, frame_cells: &mut u32) -> Result {
    let Some(ty) = tables.module.ty(id).some() else {
        return Ok(());
    };
    let cells = tables.types.checked_cells(ty)? as u32;
    tables.homes[id] = Home {
        start: *frame_cells,
        cells,
        is_global: false,
    };
    *frame_cells += cells;
    if tables.module.op(id).is_variable() {
        let contents = tables.types.checked_cells(tables.variable_type(id)?)?;
        // With flat addresses, variables are bytes outside the frame.
        if !tables.types.is_flat {
            *frame_cells += contents as u32;
        }
    }
    check_cell_count(*frame_cells as usize)
}

impl Action {
    fn of(module: &Module, id: Id) -> Self {
        let op = module.op(id);
        match op {
            Op::AssumeTrueKHR | Op::LifetimeStart | Op::LifetimeStop => Self::Nothing,
            Op::Load => Self::Load,
            Op::Store => Self::Store,
            Op::CopyMemory => Self::CopyMemory,
            Op::CopyMemorySized => Self::CopyMemorySized,
            Op::ArrayLength | Op::UntypedArrayLengthKHR => Self::ArrayLength,
            Op::CooperativeMatrixLoadKHR => Self::MatrixLoad,
            Op::CooperativeMatrixStoreKHR => Self::MatrixStore,
            Op::CooperativeMatrixMulAddKHR => Self::MatrixMultiply,
            Op::FunctionCall => match Call::of(module, id) {
                Some(call) if module.first_block(call.callee).is_none() => Self::ImportedCall,
                _ => Self::Call,
            },
            Op::Unreachable => Self::Unreachable,
            Op::Kill | Op::TerminateInvocation | Op::DemoteToHelperInvocation => Self::Discard,
            Op::IsHelperInvocationEXT => Self::IsHelper,
            Op::MemoryBarrier => Self::MemoryBarrier,
            Op::ControlBarrier => Self::ControlBarrier,
            Op::Image | Op::SampledImage => Self::Compute,
            Op::ImageTexelPointer => Self::Image,
            Op::ExtInst => Self::of_extended(module, id),
            Op::EmitVertex
            | Op::EndPrimitive
            | Op::EmitStreamVertex
            | Op::EndStreamPrimitive
            | Op::SetMeshOutputsEXT
            | Op::EmitMeshTasksEXT
            | Op::TraceRayKHR
            | Op::ExecuteCallableKHR
            | Op::ReportIntersectionKHR
            | Op::ConvertUToAccelerationStructureKHR
            | Op::IgnoreIntersectionKHR
            | Op::TerminateRayKHR
            | Op::IgnoreIntersectionNV
            | Op::TerminateRayNV
            | Op::BeginInvocationInterlockEXT
            | Op::EndInvocationInterlockEXT
            | Op::ReadClockKHR => Self::Effect,
            _ if op.is_ray_query() => Self::Effect,
            _ if op.is_variable() => Self::Variable,
            _ if op.is_access_chain() || op.is_untyped_access_chain() => Self::AccessChain,
            _ if op.is_branch() => Self::Branch,
            _ if op.is_return() => Self::Return,
            _ if op.is_derivative() => Self::Derivative,
            _ if op.takes_derivatives() => Self::ImplicitSample,
            _ => match op.info().class {
                Class::Atomic => Self::Atomic,
                Class::Image => Self::Image,
                Class::NonUniform | Class::Group => Self::Group,
                _ => Self::Compute,
            },
        }
    }

    fn of_extended(module: &Module, id: Id) -> Self {
        match module.extended(id) {
            Some((ExtSet::Glsl, number)) => match Glsl(number) {
                instruction @ (Glsl::Modf | Glsl::Frexp) => Self::Split(instruction),
                Glsl::InterpolateAtCentroid
                | Glsl::InterpolateAtSample
                | Glsl::InterpolateAtOffset => Self::Interpolate,
                _ => Self::Compute,
            },
            Some((ExtSet::OpenCl, number)) => match OpenCl(number) {
                OpenCl::prefetch => Self::Nothing,
                OpenCl::printf => Self::Print,
                OpenCl::modf => Self::Split(Glsl::Modf),
                OpenCl::frexp => Self::Split(Glsl::Frexp),
                instruction if module.ids(id).any(|id| module.storage_class(id).is_some()) => {
                    Self::OpenClMemory(instruction)
                }
                _ => Self::Compute,
            },
            Some((ExtSet::AmdVertexParameter, _)) => Self::Interpolate,
            Some((ExtSet::DebugPrintf, _)) => Self::Print,
            Some((set, _)) if set.is_non_semantic() => Self::Effect,
            _ => Self::Compute,
        }
    }
}

impl Traits {
    fn of(module: &Module, id: Id, action: Action) -> Self {
        let mut traits = Self::empty();
        if matches!(action, Action::Load | Action::Store | Action::CopyMemory) {
            let is_flagged = MemoryAccess(first_literal(module, id).unwrap_or(0))
                .contains(MemoryAccess::Volatile);
            let is_volatile_pointer = |operand: Id| {
                module.storage_class(operand).is_some() && module.is_volatile_memory(operand)
            };
            traits.set(
                Self::VOLATILE,
                is_flagged || module.ids(id).any(is_volatile_pointer),
            );
        }
        if module.may_mention(Decoration::NonUniform) {
            let mut involved = module.ids(id).chain([id]);
            let is_marked = involved.any(|id| module.has_decoration(id, Decoration::NonUniform));
            traits.set(Self::NON_UNIFORM, is_marked);
        }
        traits.set(Self::CLAIMS_UNIFORM, claims_uniform(module, id));
        traits
    }
}

/// Whether `id` is decorated Uniform or UniformId.
#[inline]
pub(crate) fn claims_uniform(module: &Module, id: Id) -> bool {
    module.may_be_decorated(id)
        && (module.has_decoration(id, Decoration::Uniform)
            || module.has_decoration(id, Decoration::UniformId))
}

/// The first operand of `id` that is no id, such as its mask of memory operands.
pub(crate) fn first_literal(module: &Module, id: Id) -> Option<u32> {
    module.args(id).find_map(|arg| match arg {
        Arg::Literal(word) => Some(word),
        Arg::Id(_) => None,
    })
}

/// The operands of the image instruction `id`, each with the bit of the mask that announces it.
/// Those before the mask have no bit.
pub(crate) fn image_operands(module: &Module, id: Id) -> Vec<(ImageOperands, Id)> {
    let mut ids = module.ids(id);
    let fixed_count = module
        .args(id)
        .take_while(|arg| matches!(arg, Arg::Id(_)))
        .count();
    let fixed = ids.by_ref().take(fixed_count);
    let mut operands: Vec<_> = fixed
        .map(|operand| (ImageOperands::None, operand))
        .collect();

    let mask = first_literal(module, id).unwrap_or(0);
    for bit in ImageOperands::KIND.bits(mask).flatten() {
        // An offset means the same whether it is a constant or not.
        let role = match ImageOperands(bit.value) {
            ImageOperands::ConstOffset => ImageOperands::Offset,
            ImageOperands::ConstOffsets => ImageOperands::Offsets,
            role => role,
        };
        let parameters = ids.by_ref().take(bit.parameters().len());
        operands.extend(parameters.map(|operand| (role, operand)));
    }
    operands
}
