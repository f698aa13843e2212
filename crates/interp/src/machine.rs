//! Running invocations: each on its own until it ends or must wait for others.

use spirvana_eval::Scalar;
use spirvana_grammar::{Class, ExecutionModel, Glsl, Scope};
use spirvana_ir::prelude::*;

use crate::cell::{Cell, Fault, FaultKind, Pointer, Region, Result};
use crate::compute::Values;
use crate::inputs::Inputs;
use crate::interface::Launch;
use crate::liberties::Liberties;
use crate::program::{Program, is_collective, within_limit};
use crate::trace::{Place, Texel, Trace};

/// Copying this many cells takes about as long as an instruction.
pub(crate) const CELLS_PER_INSTRUCTION: usize = 64;
/// The most cells that the invocations of a workgroup hold while they wait for each other.
const MAX_WORKGROUP_CELLS: usize = 1 << 25;
/// The most results to keep, beyond one for each byte of the given buffers.
const MAX_RESULTS: usize = 1 << 22;

/// The most work to do, in instructions.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub each: u64,
    pub total: u64,
}

pub(crate) struct Machine<'a, 'i> {
    pub program: &'a Program<'a>,
    pub inputs: &'a mut Inputs<'i>,
    pub launch: Launch,
    pub trace: Trace,
    pub liberties: Option<Liberties<'a>>,
    pub workgroup_memory: Vec<Cell>,
    /// What the results of `OpImageTexelPointer` stand for.
    pub texel_pointers: Vec<Texel>,
    /// The result of the current instruction.
    pub result: Vec<Cell>,
    limits: Limits,
    max_results: usize,
    launched: u32,
}

#[derive(Default)]
pub(crate) struct Invocation {
    pub number: u32,
    /// Its local index, or its corner of the quad.
    pub index: u32,
    /// The global variables, then a frame for each call.
    pub memory: Vec<Cell>,
    pub is_helper: bool,
    pub events: u32,
    frame: usize,
    /// In the program's code.
    position: usize,
    /// The calls and loops that it is in.
    path: Vec<Mark>,
    work: u64,
    state: State,
}

#[derive(Clone, Copy)]
enum Mark {
    Call {
        position: usize,
        frame: usize,
    },
    Loop {
        position: usize,
        merge: Block,
        iteration: usize,
    },
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    New,
    Running,
    WaitsForSubgroup,
    WaitsForWorkgroup,
    Done,
}

impl Invocation {
    #[inline]
    pub fn values<'a>(&'a self, program: &'a Program) -> Values<'a> {
        program.values(&self.memory[self.frame..])
    }

    #[inline]
    pub fn set(&mut self, program: &Program, id: Id, cells: &[Cell]) {
        self.memory[self.frame + program.homes[id].start as usize..][..cells.len()]
            .copy_from_slice(cells);
    }

    /// Code is in structured order, so invocations are converged where this is equal, and the least is furthest behind.
    fn progress(&self) -> impl Iterator<Item = (usize, usize)> {
        let marks = self.path.iter().map(|mark| match *mark {
            Mark::Call { position, .. } => (position, 0),
            Mark::Loop {
                position,
                iteration,
                ..
            } => (position, iteration),
        });
        marks.chain([(self.position, 0)])
    }
}

impl<'a, 'i> Machine<'a, 'i> {
    pub fn new(
        program: &'a Program,
        inputs: &'a mut Inputs<'i>,
        launch: Launch,
        limits: Limits,
    ) -> Self {
        let trace = Trace {
            visited: IdSet::new(program.module),
            ..Trace::default()
        };
        let (liberties, workgroup_memory, texel_pointers, result, launched) = Default::default();
        let max_results = MAX_RESULTS + inputs.sizes.values().sum::<u64>() as usize;
        Self {
            program,
            inputs,
            launch,
            trace,
            liberties,
            workgroup_memory,
            texel_pointers,
            result,
            limits,
            max_results,
            launched,
        }
    }

    /// Runs one workgroup, quad or vertex to its end.
    pub fn run_group(&mut self, group: [u32; 3]) -> Result {
        let Launch {
            invocations,
            first,
            subgroup_size,
            ..
        } = self.launch;
        self.workgroup_memory
            .clone_from(&self.program.workgroup_memory);
        self.trace.work += (self.workgroup_memory.len() / CELLS_PER_INSTRUCTION) as u64;
        let new = |nth: u32| Invocation {
            number: self.launched + nth,
            index: first + nth,
            ..Invocation::default()
        };
        let mut all: Vec<Invocation> = (0..invocations).map(new).collect();
        if self
            .liberties
            .is_some_and(|liberties| liberties.reverses_order)
        {
            all.reverse();
        }
        while all.iter().any(|invocation| invocation.state != State::Done) {
            for subgroup in
                all.chunk_by_mut(|a, b| a.index / subgroup_size == b.index / subgroup_size)
            {
                self.run_subgroup(subgroup, group)?;
            }
            for invocation in all
                .iter_mut()
                .filter(|invocation| invocation.state == State::WaitsForWorkgroup)
            {
                (invocation.state, invocation.position) = (State::Running, invocation.position + 1);
            }
        }
        self.observe_outputs(Region::WORKGROUP, None, self.launched);
        self.launched += invocations;
        Ok(())
    }

    /// Runs until each invocation has ended or reached a barrier of the workgroup.
    fn run_subgroup(&mut self, subgroup: &mut [Invocation], group: [u32; 3]) -> Result {
        loop {
            for invocation in subgroup.iter_mut() {
                if invocation.state == State::New {
                    self.start(invocation, group)?;
                }
                while invocation.state == State::Running {
                    let id = self.program.code[invocation.position];
                    self.step(invocation, id)
                        .map_err(|fault| fault.located(id))?;
                }
            }
            let mut active: Vec<&mut Invocation> = subgroup
                .iter_mut()
                .filter(|invocation| invocation.state == State::WaitsForSubgroup)
                .collect();
            let Some(last) = active.iter().min_by(|a, b| a.progress().cmp(b.progress())) else {
                return Ok(());
            };
            let (id, progress): (Id, Vec<_>) =
                (self.program.code[last.position], last.progress().collect());
            active.retain(|invocation| invocation.progress().eq(progress.iter().copied()));
            active.sort_by_key(|invocation| invocation.index);
            self.collective(&mut active, id)
                .map_err(|fault| fault.located(id))?;
            for invocation in active {
                (invocation.state, invocation.position) = (State::Running, invocation.position + 1);
            }
        }
    }

    fn start(&mut self, invocation: &mut Invocation, group: [u32; 3]) -> Result {
        let program = self.program;
        invocation.memory.clone_from(&program.invocation_memory);
        let corner = if program.model == ExecutionModel::Fragment {
            invocation.index
        } else {
            0
        };
        for port in &program.inputs {
            let is_flat = corner == 0
                || program
                    .module
                    .has_decoration(port.variable, Decoration::Flat);
            let bits = self
                .launch
                .built_in(program, group, invocation.index, port.slot);
            let cell = Cell::new(
                bits.or_else(|| self.inputs.input(port, corner, is_flat)),
                Id::NONE,
            );
            self.cells(invocation, port.at, 1)?[0] = cell;
        }
        self.charge_copy(invocation, invocation.memory.len());
        self.charge_lookups(invocation, program.inputs.len() + program.outputs.len());
        invocation.state = State::Running;
        self.enter(invocation, program.main)
    }

    #[inline]
    fn step(&mut self, invocation: &mut Invocation, id: Id) -> Result {
        use Op::*;
        let (program, module) = (self.program, self.program.module);
        self.trace.instructions += 1;
        // Until it is cleared, the result is that of the instruction before.
        self.charge_copy(
            invocation,
            CELLS_PER_INSTRUCTION + self.result.len() + module.words(id).len(),
        );
        self.check_limits(invocation)?;
        let (op, values) = (module.op(id), invocation.values(program));
        let operand = |position: usize| module.arg(id, position);
        self.result.clear();
        match op {
            Load => self.load(invocation, id, operand(self::Load::POINTER))?,
            Store => {
                self.result.extend(values.get(operand(self::Store::VALUE)));
                self.store(invocation, id, operand(self::Store::POINTER))?;
            }
            CopyMemory => {
                self.load(invocation, id, operand(self::CopyMemory::SOURCE))?;
                self.store(invocation, id, operand(self::CopyMemory::TARGET))?;
            }
            Variable => {
                let address = invocation.frame + program.homes[id].start as usize + 1;
                self.result.push(Cell::Pointer(Pointer::new(
                    Region::INVOCATION,
                    address as u64,
                )));
                self.result.extend(
                    module
                        .ids(id)
                        .flat_map(|initializer| values.get(initializer)),
                );
            }
            ArrayLength => self.array_length(values, id)?,
            Branch | BranchConditional | Switch => return self.branch(invocation, id),
            FunctionCall => return self.call(invocation, id),
            Return | ReturnValue => {
                self.result
                    .extend(module.ids(id).flat_map(|value| values.get(value)));
                self.leave(invocation);
                return Ok(());
            }
            Unreachable => return Err(Fault::undefined("OpUnreachable is reached")),
            Kill | TerminateInvocation | DemoteToHelperInvocation => {
                self.trace.observe(
                    Place::Discarded {
                        invocation: invocation.number,
                    },
                    Scalar::Bool,
                    Cell::Bits(1),
                    id,
                );
                invocation.is_helper = true;
            }
            IsHelperInvocationEXT => self.result.push(Cell::Bits(invocation.is_helper.into())),
            MemoryBarrier | AssumeTrueKHR | LifetimeStart | LifetimeStop => {}
            ExtInst
                if let Some((ExtSet::Glsl, number)) = module.extended(id)
                    && takes_pointer(Glsl(number)) =>
            {
                self.through_pointer(invocation, id, Glsl(number))?;
            }
            _ if is_collective(op) => {
                let is_wide = op == ControlBarrier
                    && values.first(operand(0)) != Cell::Bits(Scope::Subgroup.0.into());
                invocation.state = if is_wide {
                    State::WaitsForWorkgroup
                } else {
                    State::WaitsForSubgroup
                };
                self.trace.waits += 1;
                return Ok(());
            }
            _ if op.info().class == Class::Atomic => self.atomic(invocation, id)?,
            _ if op == ImageTexelPointer
                || op.info().class == Class::Image && !matches!(op, Image | SampledImage) =>
            {
                self.image(invocation, id)?;
            }
            _ if crate::effects::is_recorded(module, id) => self.record_effect(invocation, id)?,
            _ => {
                values.compute(id, &mut self.result)?;
                if let Some(liberties) = self.liberties {
                    liberties.take(values, id, &mut self.result);
                }
                if matches!(op, ConvertFToS | ConvertFToU) {
                    self.result
                        .iter()
                        .for_each(|cell| self.trace.decide(cell.bits().unwrap_or(u64::MAX)));
                }
            }
        }
        invocation.set(program, id, &self.result);
        invocation.position += 1;
        if op.is_terminator() {
            self.finish(invocation);
        }
        Ok(())
    }

    fn branch(&mut self, invocation: &mut Invocation, id: Id) -> Result {
        let (program, module) = (self.program, self.program.module);
        let values = invocation.values(program);
        let target = if let Some(branch) = BranchConditional::of(module, id) {
            if values.first(branch.condition).required("the condition")? != 0 {
                branch.if_true
            } else {
                branch.if_false
            }
        } else if let Some(switch) = Switch::of(module, id) {
            let selector = values.first(switch.selector).required("the selector")?;
            Switch::cases(module, id)
                .find(|case| case.0 == selector)
                .map_or(switch.default, |case| case.1)
        } else {
            module.block(module.arg(id, Branch::TARGET))
        };

        // Phis read all their operands before any of them changes.
        let source = module.block(id);
        for phi in module.phis(target).filter_map(|phi| Phi::of(module, phi)) {
            self.result.extend(
                phi.incoming()
                    .find(|pair| pair.1 == source)
                    .iter()
                    .flat_map(|pair| values.get(pair.0)),
            );
        }
        let mut cells = &self.result[..];
        for phi in module.phis(target) {
            invocation.set(
                program,
                phi,
                cells
                    .split_off(..program.homes[phi].cells as usize)
                    .unwrap_or_default(),
            );
        }

        self.go_to(invocation, target);
        invocation
            .path
            .pop_if(|mark| matches!(*mark, Mark::Loop { merge, .. } if merge == target));
        if let Some(LoopMerge { merge, .. }) = module
            .merge_inst(target)
            .and_then(|merge| LoopMerge::of(module, merge))
        {
            match invocation.path.last_mut() {
                Some(Mark::Loop {
                    position,
                    iteration,
                    ..
                }) if *position == invocation.position => *iteration += 1,
                _ => invocation.path.push(Mark::Loop {
                    position: invocation.position,
                    merge,
                    iteration: 0,
                }),
            }
        }
        Ok(())
    }

    /// Counts the work of copying `cells`.
    #[inline]
    pub fn charge_copy(&mut self, invocation: &mut Invocation, cells: usize) {
        let work = (cells / CELLS_PER_INSTRUCTION) as u64;
        (self.trace.work, invocation.work) = (self.trace.work + work, invocation.work + work);
    }

    /// Counts the work of looking up `cells` one by one. The first few come with their instruction.
    #[inline]
    pub fn charge_lookups(&mut self, invocation: &mut Invocation, cells: usize) {
        self.charge_copy(
            invocation,
            cells.saturating_sub(CELLS_PER_INSTRUCTION) * CELLS_PER_INSTRUCTION,
        );
    }

    #[inline]
    fn check_limits(&self, invocation: &Invocation) -> Result {
        let message = if invocation.work > self.limits.each || self.trace.work > self.limits.total {
            format!(
                "it is still running after {} instructions",
                self.trace.instructions
            )
        } else if self.trace.observations.len() + self.texel_pointers.len() > self.max_results {
            format!("it has written more than {} values", self.max_results)
        } else {
            return Ok(());
        };
        Err(Fault::new(FaultKind::Limit, message))
    }

    fn go_to(&mut self, invocation: &mut Invocation, block: Block) {
        let label = self.program.module.label(block);
        invocation.position = self.program.homes[label].start as usize;
        self.trace.visited.insert(label);
        self.trace.decide(invocation.position as u64);
    }

    fn call(&mut self, invocation: &mut Invocation, id: Id) -> Result {
        let (program, module) = (self.program, self.program.module);
        let Some(Call { callee, arguments }) = Call::of(module, id) else {
            return Ok(());
        };
        self.result.extend(
            arguments
                .iter()
                .flat_map(|argument| invocation.values(program).get(argument)),
        );
        invocation.path.push(Mark::Call {
            position: invocation.position,
            frame: invocation.frame,
        });
        self.enter(invocation, callee)?;
        invocation.memory[invocation.frame..][..self.result.len()].copy_from_slice(&self.result);
        Ok(())
    }

    fn enter(&mut self, invocation: &mut Invocation, function: Function) -> Result {
        let module = self.program.module;
        invocation.frame = invocation.memory.len();
        let end = invocation.frame + self.program.homes[module.definition(function)].cells as usize;
        within_limit(end + invocation.path.len())?;
        let waiting = if self.program.cooperates {
            self.launch.invocations as usize
        } else {
            1
        };
        if (end + invocation.path.len()) * waiting > MAX_WORKGROUP_CELLS {
            return Err(Fault::unsupported(format_args!(
                "more than {MAX_WORKGROUP_CELLS} live scalars in a workgroup"
            )));
        }
        self.charge_copy(invocation, end - invocation.frame);
        invocation.memory.resize(end, Cell::UNWRITTEN);
        self.go_to(invocation, module.entry(function));
        Ok(())
    }

    fn leave(&mut self, invocation: &mut Invocation) {
        while let Some(mark) = invocation.path.pop() {
            if let Mark::Call { position, frame } = mark {
                invocation.memory.truncate(invocation.frame);
                (invocation.frame, invocation.position) = (frame, position + 1);
                return invocation.set(self.program, self.program.code[position], &self.result);
            }
        }
        self.finish(invocation);
    }

    fn finish(&mut self, invocation: &mut Invocation) {
        let memory = std::mem::take(&mut invocation.memory);
        if !invocation.is_helper {
            self.observe_outputs(Region::INVOCATION, Some(&memory), invocation.number);
        }
        invocation.state = State::Done;
    }

    /// Observes the outputs in `memory`, or else in the workgroup's.
    fn observe_outputs(&mut self, region: u32, memory: Option<&[Cell]>, invocation: u32) {
        for port in self
            .program
            .outputs
            .iter()
            .filter(|port| port.at.region == region)
        {
            let cell = memory.unwrap_or(&self.workgroup_memory)[port.at.address as usize];
            if cell != Cell::UNWRITTEN {
                self.trace.observe(
                    Place::Output {
                        invocation,
                        slot: port.slot,
                    },
                    port.scalar,
                    cell,
                    port.variable,
                );
            }
        }
    }
}

fn takes_pointer(instruction: Glsl) -> bool {
    matches!(instruction, Glsl::Modf | Glsl::Frexp)
        || (Glsl::InterpolateAtCentroid..=Glsl::InterpolateAtOffset).contains(&instruction)
}
