//! Where variable pointers may point. That depends on where they come from, so what is known about each pointer is
//! spread along the ways that its value takes: through selections, calls, and the variables that hold it.

use spirvana_core::graph::Graph;

use super::chains::{self, Chain};
use super::rules::*;
use super::{Variable, logical};
use crate::module::parameters;
use crate::prelude::*;

pub(super) fn check(m: &Module) {
    let is_restricted = m.restricts_pointers(StorageClass::StorageBuffer);
    if !is_restricted || !m.has(Capability::VariablePointersStorageBuffer) || m.has_failed() {
        return;
    }
    let flow = flow(m);
    // Each call may pass another buffer to a parameter without any pointer being chosen between buffers, so what
    // such a parameter points into counts as unknown.
    let merged = spread(m, &flow, |_| false);
    let knowledge = spread(m, &flow, |parameter| {
        merged[parameter].buffer == Buffer::Several
    });
    for inst in m.instructions() {
        m.report_own(inst, check_instruction(m, inst, &knowledge));
    }
}

/// What may be true of a pointer.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Known {
    is_variable: bool,
    is_inside_matrix: bool,
    is_block_array: bool,
    buffer: Buffer,
}

/// The storage buffers that a pointer may point into.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Buffer {
    #[default]
    None,
    One(u32),
    Several,
}

impl Known {
    fn or(self, other: Self) -> Self {
        Self {
            is_variable: self.is_variable || other.is_variable,
            is_inside_matrix: self.is_inside_matrix || other.is_inside_matrix,
            is_block_array: self.is_block_array || other.is_block_array,
            buffer: match (self.buffer, other.buffer) {
                (Buffer::None, buffer) | (buffer, Buffer::None) => buffer,
                (a, b) if a == b => a,
                _ => Buffer::Several,
            },
        }
    }
}

fn is_logical_pointer(m: &Module, ty: Type) -> bool {
    ty.storage.is_some_and(|storage| m.is_logical(storage))
}

/// The ways that logical pointers take, between instructions by their indexes. A function stands for what it returns.
/// What a variable holds is a node of its own, at the variable's index plus the length of the module.
fn flow(m: &Module) -> Graph {
    let node = |id| m.def(id).index();
    let held = |pointer| {
        chains::root_variable(m, pointer).map(|variable| m.binary.len() + variable.inst.index())
    };
    let carries = |id: &u32| is_logical_pointer(m, m.type_of(*id));
    let mut edges = Vec::new();
    let mut add = |from: Option<usize>, to: Option<usize>| {
        edges.extend(from.zip(to).map(|(a, b)| (a as u32, b as u32)))
    };
    for inst in m.instructions() {
        let own = Some(inst.index());
        match inst.op {
            Op::Store if carries(&inst.arg(1)) => add(Some(node(inst.arg(1))), held(inst.arg(0))),
            Op::CopyMemory => add(held(inst.arg(1)), held(inst.arg(0))),
            Op::ReturnValue if carries(&inst.arg(0)) => {
                add(
                    Some(node(inst.arg(0))),
                    m.function_of(inst)
                        .map(|function| m.functions[function].inst.index()),
                );
            }
            Op::FunctionCall => {
                let Some(callee) = m.function_named(inst.arg(0)) else {
                    continue;
                };
                let parameters = parameters(m.functions[callee].inst);
                for (argument, parameter) in inst.args()[1..]
                    .iter()
                    .zip(parameters)
                    .filter(|(id, _)| carries(id))
                {
                    add(Some(node(*argument)), Some(parameter.index()));
                }
                add(Some(node(inst.arg(0))), own);
            }
            _ if !carries(&inst.id()) => {}
            Op::Load => add(held(inst.arg(0)), own),
            Op::Variable | Op::UntypedVariableKHR => {
                add(
                    Variable::new(m, inst)
                        .initializer()
                        .filter(carries)
                        .map(node),
                    held(inst.id()),
                );
            }
            Op::BufferPointerEXT => {}
            _ => inst
                .ids()
                .filter(carries)
                .for_each(|id| add(Some(node(id)), own)),
        }
    }
    Graph::from_edges(2 * m.binary.len(), edges.iter().copied())
}

/// What `inst` alone says about the pointer that it gives.
fn seed(m: &Module, inst: Instruction) -> Known {
    let mut known = Known {
        is_variable: logical::makes_variable_pointer(inst.op),
        ..Known::default()
    };
    if let Some(variable) = Variable::named(m, inst.id()) {
        known.is_block_array = variable.data.is_block_array();
        if variable.storage == StorageClass::StorageBuffer {
            known.buffer = Buffer::One(variable.id);
        }
    } else if chains::is_chain(inst.op) {
        let Chain {
            base_type: mut ty,
            indexes,
            ..
        } = Chain::new(m, inst);
        for &index in indexes {
            known.is_inside_matrix |= ty.is_matrix();
            ty = chains::select(m, ty, index).unwrap_or(ty);
        }
        known.is_inside_matrix |= ty.is_matrix();
    }
    known
}

/// What is known at each node of `flow`. A node changes five times at most.
fn spread(m: &Module, flow: &Graph, hides_buffer: impl Fn(usize) -> bool) -> Vec<Known> {
    let mut knowledge = vec![Known::default(); flow.len()];
    let mut pending = Vec::new();
    for inst in m
        .instructions()
        .filter(|&inst| is_logical_pointer(m, m.result_type(inst)))
    {
        knowledge[inst.index()] = seed(m, inst);
        pending.push(inst.index() as u32);
    }
    while let Some(from) = pending.pop() {
        for &to in flow.successors(from) {
            let mut arriving = knowledge[from as usize];
            match ((to as usize) < m.binary.len()).then(|| m.binary.instruction(to as usize)) {
                Some(inst) if chains::is_chain(inst.op) => {
                    arriving.is_block_array &= Chain::new(m, inst).indexes.is_empty()
                }
                Some(inst) if inst.op == Op::FunctionParameter && hides_buffer(inst.index()) => {
                    arriving.buffer = Buffer::None
                }
                _ => {}
            }
            let joined = knowledge[to as usize].or(arriving);
            if joined != knowledge[to as usize] {
                knowledge[to as usize] = joined;
                pending.push(to);
            }
        }
    }
    knowledge
}

fn check_instruction(m: &Module, inst: Instruction, knowledge: &[Known]) -> Check {
    let is_variable = |id| knowledge[m.def(id).index()].is_variable;
    let matrix_rule = |ty: Type| {
        ensure!(
            !ty.contains(Contains::MATRIX),
            VARIABLE_POINTER.about(ty.id),
            "a variable pointer cannot point to a matrix or to anything that holds one, found {ty}"
        );
        Ok(())
    };
    match inst.op {
        Op::Load if is_variable(inst.arg(0)) => matrix_rule(m.result_type(inst))?,
        Op::Store if is_variable(inst.arg(0)) => matrix_rule(m.arg_type(inst, 1))?,
        Op::ArrayLength | Op::UntypedArrayLengthKHR => {
            let pointer = inst.arg(usize::from(inst.op != Op::ArrayLength));
            ensure!(
                !is_variable(pointer),
                VARIABLE_POINTER.about(pointer),
                "the length of an array cannot be asked through a variable pointer"
            );
        }
        _ => {}
    }
    let (known, ty) = (knowledge[inst.index()], m.result_type(inst));
    if !known.is_variable || !is_logical_pointer(m, ty) {
        return Ok(());
    }
    matrix_rule(ty.pointee())?;
    ensure!(
        !known.is_inside_matrix,
        VARIABLE_POINTER,
        "a variable pointer cannot point to a matrix, or to a column or a component of one"
    );
    ensure!(
        !known.is_block_array && !ty.pointee().is_block_array(),
        VARIABLE_POINTER,
        "a variable pointer cannot point to an array of blocks"
    );
    ensure!(
        known.buffer != Buffer::Several
            || m.has(Capability::VariablePointers)
            || !matches!(inst.op, Op::Select | Op::Phi),
        VARIABLE_POINTER,
        "choosing between pointers into different buffers needs the VariablePointers capability"
    );
    Ok(())
}
