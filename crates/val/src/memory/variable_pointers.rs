//! Where variable pointers may point.
//!
//! That depends on where they come from. So what is known about each pointer is spread along the
//! ways that its value takes: through selections, calls, and the variables that hold it.

use spirvana_core::graph::Graph;

use super::chains::{Chain, Step, is_chain};
use super::pointers::LengthQuery;
use super::rules::*;
use super::{Variable, logical, root_variable};
use crate::module::parameters;
use crate::prelude::*;

pub(super) fn check(m: &Module) {
    let is_restricted = m.restricts_pointers(StorageClass::StorageBuffer);
    if !is_restricted || !m.has(Capability::VariablePointersStorageBuffer) || m.has_failed() {
        return;
    }
    let flow = flow(m);
    // Each call may pass another buffer to a parameter, though no pointer is chosen between
    // buffers. The first round finds such parameters, and the second takes their buffer to be
    // unknown.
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

/// The ways that logical pointers take, between instructions by their indexes.
///
/// A function stands for what it returns. What a variable holds is a node of its own, at the
/// variable's index plus the length of the module.
fn flow(m: &Module) -> Graph {
    let mut edges = Vec::new();
    for inst in m.instructions() {
        for_each_edge(m, inst, |from, to| {
            if let (Some(from), Some(to)) = (from, to) {
                edges.push((from as u32, to as u32));
            }
        });
    }
    Graph::from_edges(2 * m.binary.len(), edges.iter().copied())
}

/// Calls `edge` with the nodes that `inst` moves pointers between. An end that is no logical
/// pointer, or is in no known variable, is `None`.
fn for_each_edge(
    m: &Module,
    inst: Instruction,
    mut edge: impl FnMut(Option<usize>, Option<usize>),
) {
    let value = |id| is_logical_pointer(m, m.type_of(id)).then(|| m.def(id).index());
    let held = |pointer| Some(m.binary.len() + root_variable(m, pointer)?.inst.index());
    let result = value(inst.id());
    match inst.op {
        Op::Store => {
            let store = views::Store::read(inst.args());
            if let stored @ Some(_) = value(store.value) {
                edge(stored, held(store.pointer));
            }
        }
        Op::CopyMemory => {
            let copy = views::CopyMemory::read(inst.args());
            edge(held(copy.source), held(copy.target));
        }
        Op::ReturnValue => {
            let returned = views::ReturnValue::read(inst.args()).value;
            let function = m
                .function_of(inst)
                .map(|function| m.functions[function].inst.index());
            edge(value(returned), function);
        }
        Op::FunctionCall => {
            let call = views::FunctionCall::read(inst.args());
            let callee = m.def(call.callee);
            for (&argument, parameter) in call.arguments.iter().zip(parameters(callee)) {
                edge(value(argument), Some(parameter.index()));
            }
            edge(Some(callee.index()), result);
        }
        _ if result.is_none() => {}
        Op::Load => edge(held(views::Load::read(inst.args()).pointer), result),
        Op::Variable | Op::UntypedVariableKHR => {
            let initializer = Variable::new(m, inst).initializer();
            edge(initializer.and_then(value), held(inst.id()));
        }
        // Its operand points to a descriptor, and its result into the buffer that that describes.
        Op::BufferPointerEXT => {}
        _ => inst.ids().for_each(|id| edge(value(id), result)),
    }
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
    } else if is_chain(inst.op) {
        let chain = Chain::new(m, inst);
        let reaches_matrix = |step: Step| {
            let part = step.composite.part(step.member.unwrap_or(0));
            part.is_some_and(|part| part.is_matrix())
        };
        known.is_inside_matrix = chain.base_type.is_matrix() || chain.steps(m).any(reaches_matrix);
    }
    known
}

/// What is known at each node of `flow`. A node changes five times at most.
fn spread(m: &Module, flow: &Graph, hides_buffer: impl Fn(usize) -> bool) -> Vec<Known> {
    let mut knowledge = vec![Known::default(); flow.len()];
    let mut pending = Vec::new();
    for inst in m.instructions() {
        if is_logical_pointer(m, m.result_type(inst)) {
            knowledge[inst.index()] = seed(m, inst);
            pending.push(inst.index() as u32);
        }
    }
    while let Some(from) = pending.pop() {
        for &to in flow.successors(from) {
            let mut arriving = knowledge[from as usize];
            let is_instruction = (to as usize) < m.binary.len();
            if is_instruction {
                let inst = m.binary.instruction(to as usize);
                if is_chain(inst.op) {
                    // The first index picks one block out of the array.
                    arriving.is_block_array &= Chain::new(m, inst).indexes.is_empty();
                } else if inst.op == Op::FunctionParameter && hides_buffer(inst.index()) {
                    arriving.buffer = Buffer::None;
                }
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
        Op::Load if is_variable(views::Load::read(inst.args()).pointer) => {
            matrix_rule(m.result_type(inst))?;
        }
        Op::Store => {
            let store = views::Store::read(inst.args());
            if is_variable(store.pointer) {
                matrix_rule(m.type_of(store.value))?;
            }
        }
        Op::ArrayLength | Op::UntypedArrayLengthKHR => {
            let pointer = LengthQuery::new(m, inst).pointer;
            ensure!(
                !is_variable(pointer),
                VARIABLE_POINTER.about(pointer),
                "the length of an array cannot be asked through a variable pointer"
            );
        }
        _ => {}
    }
    let known = knowledge[inst.index()];
    let ty = m.result_type(inst);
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
