//! Branches, calls, and the start and end of an invocation.

use spirvana_grammar::FunctionParameterAttribute;
use spirvana_ir::prelude::*;

use super::invocation::{Invocation, Mark, State};
use super::memory::Target;
use super::state::Machine;
use crate::checks::races::AccessKind;
use crate::data::cell::{Cell, Pointer, Space};
use crate::data::fault::{Fault, Result};
use crate::data::place::{Place, Region, SlotName};
use crate::program::code::{Needs, Step, claims_uniform};
use crate::program::ports::Port;
use crate::program::tables::check_cell_count;
use crate::program::variables::External;
use crate::world::feed::Pixel;
use crate::world::launch::QUAD;

/// The most cells that the invocations of a workgroup hold while they wait for each other.
const MAX_WORKGROUP_CELLS: usize = 1 << 25;
/// The local memory behind each argument of a kernel that points to some.
const LOCAL_ARGUMENT_BYTES: u64 = 1 << 16;

impl Machine<'_> {
    /// Gives `invocation` of `group` its inputs, and enters the entry point.
    pub(super) fn start(&mut self, invocation: &mut Invocation, group: [u32; 3]) -> Result {
        let stage = self.stage;
        let variables = &stage.variables;
        invocation.memory.clone_from(&variables.invocation_memory);
        invocation.is_helper = self.launch.is_helper(invocation.index);

        for port in variables.inputs.iter().filter(|port| port.is_used) {
            let bits = self.input(port, group, invocation.index);
            let memory = match port.at.space {
                Space::INVOCATION => &mut invocation.memory,
                _ => &mut self.workgroup_memory,
            };
            memory[port.at.address as usize] =
                Cell::new(bits.map(|bits| bits & port.scalar.mask()), port.variable);
        }
        self.charge_copy(invocation, invocation.memory.len());
        self.charge_lookups(invocation, variables.inputs.len() + variables.outputs.len());

        if self.arguments.is_empty() {
            self.find_arguments(invocation)?;
        }
        invocation.state = State::Running;
        self.enter(invocation, stage.main)?;
        invocation.memory[invocation.frame..][..self.arguments.len()]
            .copy_from_slice(&self.arguments);
        Ok(())
    }

    /// What the invocation `index` of `group` finds in `port`. `None` if that is undefined.
    fn input(&mut self, port: &Port, group: [u32; 3], index: u32) -> Option<u64> {
        let stage = self.stage;
        if let Some(bits) = self.launch.built_in(stage, group, index, port.slot) {
            return Some(bits);
        }
        // Each quad is of another primitive.
        let pixel = Pixel {
            seed: self.inputs.seed,
            primitive: index / QUAD,
            corner: index % QUAD,
        };
        let has_location = matches!(port.slot.name, SlotName::Location(_));
        match self.inputs.feed.as_ref().filter(|_| has_location) {
            Some(feed) if stage.is_fragment() => feed.interpolate(port, pixel),
            Some(feed) => feed.get(port.slot.element, port.slot),
            None if stage.is_fragment() => {
                Some(self.inputs.input(port, pixel.primitive, pixel.corner))
            }
            None if stage.has_own_inputs() => Some(self.inputs.input(port, index, 0)),
            None => Some(self.inputs.input(port, 0, 0)),
        }
    }

    /// Works out the values of a kernel's parameters, which a whole workgroup shares.
    fn find_arguments(&mut self, invocation: &mut Invocation) -> Result {
        let tables = self.tables;
        self.result.clear();
        for &External {
            variable, region, ..
        } in &self.stage.variables.externals
        {
            let Region::Argument(index) = region else {
                continue;
            };
            let ty = self.module.ty(variable);
            match self.module.type_info(ty) {
                Type::Pointer {
                    class: StorageClass::Workgroup,
                    ..
                } => {
                    let start = self.workgroup_bytes.allocate(LOCAL_ARGUMENT_BYTES)?;
                    self.result.push(Cell::Pointer(
                        tables.flat_pointer(Region::WorkgroupBytes, start),
                    ));
                }
                Type::Pointer { .. } => self
                    .result
                    .push(Cell::Pointer(tables.flat_pointer(region, 0))),
                Type::Opaque => self.result.push(Cell::Bits(index.into())),
                _ => {
                    let target = Target {
                        region,
                        at: Pointer::ORIGIN,
                        kind: AccessKind::empty(),
                        by: variable,
                    };
                    self.read(invocation, target, ty)
                        .map_err(|fault| fault.located(variable))?;
                }
            }
        }
        self.arguments.clone_from(&self.result);
        Ok(())
    }

    /// Executes the `OpVariable` `id` of a function.
    pub(super) fn declare(&mut self, invocation: &mut Invocation, id: Id) -> Result {
        let tables = self.tables;
        if let Some(initializer) = tables.initializer(id) {
            self.result
                .extend_from_slice(invocation.values(tables).get(initializer));
        }
        let pointer = if tables.types.is_flat {
            let ty = tables.variable_type(id)?;
            let pointer =
                tables.allocate(&mut invocation.stack, Region::Stack, ty, &self.result)?;
            self.result.clear();
            pointer
        } else {
            // Its memory follows its pointer in the frame, so both are set in one go.
            let address = invocation.frame + tables.homes[id].start as usize + 1;
            Pointer::new(Space::INVOCATION, address as u64)
        };
        self.result.insert(0, Cell::Pointer(pointer));
        Ok(())
    }

    pub(super) fn branch(&mut self, invocation: &mut Invocation, id: Id) -> Result {
        let module = self.module;
        let code = self.stage.code;
        let source = module.block(id);
        let target = self.choose_target(invocation, id)?;
        let target_code = code.blocks[code.block_number(module, target)];

        // Invocations that take different cases stay apart even where one case falls into another.
        if module.op(id) == Op::Switch
            && let Some(end) = code.blocks[code.block_number(module, source)].construct_end
        {
            invocation.path.push(Mark::Construct {
                start: invocation.position,
                end,
                turn: target_code.start,
            });
        }
        let is_left = |mark: &mut Mark| match *mark {
            Mark::Construct { start, end, .. } => !(start..end).contains(&target_code.start),
            Mark::Call { .. } => false,
        };
        while invocation.path.pop_if(is_left).is_some() {}
        if let Some(end) = target_code.construct_end.filter(|_| target_code.is_loop) {
            match invocation.path.last_mut() {
                Some(Mark::Construct { start, turn, .. }) if *start == target_code.start => {
                    *turn += 1
                }
                _ => invocation.path.push(Mark::Construct {
                    start: target_code.start,
                    end,
                    turn: 0,
                }),
            }
        }
        self.go_to(invocation, target);
        self.assign_phis(invocation, source, target);

        if invocation.polling.is_stuck() && self.launch.invocations > 1 {
            invocation.polling.note_progress();
            invocation.state = State::Yielded;
            self.trace.waits += 1;
        }
        Ok(())
    }

    fn choose_target(&self, invocation: &Invocation, id: Id) -> Result<Block> {
        let module = self.module;
        let values = invocation.values(self.tables);
        if let Some(branch) = BranchConditional::of(module, id) {
            let is_true = values.first(branch.condition).required("the condition")? != 0;
            return Ok(if is_true {
                branch.if_true
            } else {
                branch.if_false
            });
        }
        if let Some(switch) = Switch::of(module, id) {
            let selector = values.first(switch.selector).required("the selector")?;
            let case = Switch::cases(module, id).find(|&(value, _)| value == selector);
            return Ok(case.map_or(switch.default, |(_, target)| target));
        }
        Ok(module.block(module.arg(id, Branch::TARGET)))
    }

    /// The phis of a block read all their operands before any of them changes.
    fn assign_phis(&mut self, invocation: &mut Invocation, source: Block, target: Block) {
        let module = self.module;
        let values = invocation.values(self.tables);
        for phi in module.phis(target).filter_map(|id| Phi::of(module, id)) {
            let incoming = phi.incoming().find(|&(_, from)| from == source);
            let (value, _) = incoming.expect("a phi has a value for each predecessor");
            self.result.extend_from_slice(values.get(value));
        }
        let mut start = 0;
        for phi in module.phis(target) {
            let end = start + self.tables.homes[phi].cells as usize;
            invocation.set(self.tables, phi, &self.result[start..end]);
            start = end;
            if claims_uniform(module, phi) {
                self.check_uniform_claim(invocation, phi);
            }
        }
    }

    fn go_to(&mut self, invocation: &mut Invocation, block: Block) {
        let number = self.stage.code.block_number(self.module, block);
        invocation.position = self.stage.code.blocks[number].start;
        self.trace.visited[number] = true;
        self.trace.decide(number as u64);
    }

    pub(super) fn call(&mut self, invocation: &mut Invocation, step: Step) -> Result {
        let module = self.module;
        let Call { callee, arguments } = Call::of(module, step.id).expect("the step is a call");
        let mark = Mark::Call {
            position: invocation.position,
            frame: invocation.frame,
            stack_objects: invocation.stack.object_count(),
        };
        for (parameter, argument) in module.parameters(callee).zip(arguments.iter()) {
            if self.is_passed_by_value(parameter) {
                self.copy_argument(invocation, step, argument)?;
            } else {
                self.result
                    .extend_from_slice(invocation.values(self.tables).get(argument));
            }
        }
        invocation.path.push(mark);
        self.enter(invocation, callee)?;
        // The parameters come first in a frame.
        invocation.memory[invocation.frame..][..self.result.len()].copy_from_slice(&self.result);
        Ok(())
    }

    fn is_passed_by_value(&self, parameter: Id) -> bool {
        self.tables.types.is_flat
            && self.module.decorations(parameter).any(|found| {
                found.kind == Decoration::FuncParamAttr
                    && found.parameters == [FunctionParameterAttribute::ByVal.0]
            })
    }

    /// Appends a pointer to a copy of what `pointer` points to to `self.result`.
    fn copy_argument(&mut self, invocation: &mut Invocation, step: Step, pointer: Id) -> Result {
        let ty = self.tables.pointee(pointer)?;
        let start = self.result.len();
        self.load(invocation, step, pointer, ty)?;
        let copy = self.tables.allocate(
            &mut invocation.stack,
            Region::Stack,
            ty,
            &self.result[start..],
        )?;
        self.result.truncate(start);
        self.result.push(Cell::Pointer(copy));
        Ok(())
    }

    fn enter(&mut self, invocation: &mut Invocation, function: Function) -> Result {
        let frame_cells = self.stage.code.function(function).frame_cells as usize;
        invocation.frame = invocation.memory.len();
        let end = invocation.frame + frame_cells;
        let held = end + invocation.path.len();
        check_cell_count(held)?;
        if self.stage.needs.contains(Needs::COOPERATION)
            && held * self.launch.invocations as usize > MAX_WORKGROUP_CELLS
        {
            let what = format!("more than {MAX_WORKGROUP_CELLS} live scalars in a workgroup");
            return Err(Fault::too_large(what));
        }
        self.charge_copy(invocation, frame_cells);
        invocation.memory.resize(end, Cell::Unwritten);
        self.go_to(invocation, self.module.entry(function));
        Ok(())
    }

    /// Returns `self.result` to the caller, or ends the invocation if there is none.
    pub(super) fn leave(&mut self, invocation: &mut Invocation) {
        while let Some(mark) = invocation.path.pop() {
            if let Mark::Call {
                position,
                frame,
                stack_objects,
            } = mark
            {
                invocation.memory.truncate(invocation.frame);
                invocation.stack.truncate(stack_objects);
                invocation.frame = frame;
                let call = self.stage.code.steps[position];
                invocation.position = position;
                invocation.set(self.tables, call.id, &self.result);
                if claims_uniform(self.module, call.id) {
                    self.check_uniform_claim(invocation, call.id);
                }
                invocation.position += 1;
                return;
            }
        }
        self.finish(invocation);
    }

    pub(super) fn finish(&mut self, invocation: &mut Invocation) {
        let memory = std::mem::take(&mut invocation.memory);
        invocation.stack.truncate(0);
        invocation.state = State::Done;
        if !invocation.is_helper {
            self.observe_outputs(Space::INVOCATION, &memory, invocation.number);
        }
    }

    /// Observes the outputs that lie in `space`, whose cells are `memory`.
    pub(super) fn observe_outputs(&mut self, space: Space, memory: &[Cell], invocation: u32) {
        for port in self
            .stage
            .variables
            .outputs
            .iter()
            .filter(|port| port.at.space == space)
        {
            let cell = memory[port.at.address as usize];
            if cell != Cell::Unwritten {
                let place = Place::Output {
                    invocation,
                    slot: port.slot,
                };
                self.trace.observe(place, port.scalar, cell, port.variable);
            }
        }
    }
}
