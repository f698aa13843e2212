//! The dataflow graphs of SPV_ARM_graph.

use spirvana_core::strings;

use super::rules::*;
use crate::prelude::*;

/// Takes the rest of the graph that `start` begins.
pub(super) fn layout<'a>(
    start: Instruction<'a>,
    rest: &mut impl Iterator<Item = Instruction<'a>>,
) -> Check {
    let mut previous = start.op;
    for inst in rest.filter(|&inst| !is_non_semantic(inst)) {
        let op = inst.op;
        let after_output = previous == Op::GraphSetOutputARM;
        let (fits, place) = match op {
            Op::GraphInputARM => (
                matches!(previous, Op::GraphARM | Op::GraphInputARM),
                "must be at the start of its graph",
            ),
            Op::ExtInst | Op::CompositeExtract => {
                (!after_output, "must come before the graph's outputs")
            }
            Op::GraphSetOutputARM => (true, ""),
            Op::GraphEndARM if after_output => return Ok(()),
            Op::GraphEndARM => (false, "must follow an OpGraphSetOutputARM"),
            _ => (false, "cannot be in a graph"),
        };
        ensure!(fits, GRAPH_LAYOUT.at(inst), "{op} {place}");
        previous = op;
    }
    fail!(GRAPH_LAYOUT.at(start), "the graph has no OpGraphEndARM")
}

pub(super) fn graph_type(m: &Module, inst: Instruction) -> Check {
    let operands = views::TypeGraphARM::read(inst.args());
    let inputs = operands.num_inputs as usize;
    let count = operands.in_out_types.len();
    ensure!(
        count > inputs,
        GRAPH_TYPE,
        "a graph with {inputs} inputs needs more than {count} types, as it has at least one output"
    );
    for ty in inst.ids().map(|id| m.ty(id)) {
        let tensor = ty.without_outer_array();
        expect!(
            tensor.op == Op::TypeTensorARM,
            GRAPH_TYPE,
            "an input or output",
            ty,
            "a tensor or an array of tensors"
        );
    }
    Ok(())
}

pub(super) fn graph(m: &Module, inst: Instruction) -> Check {
    let ty = m.result_type(inst);
    expect!(
        ty.op == Op::TypeGraphARM,
        GRAPH_TYPE,
        "Result Type",
        ty,
        "an OpTypeGraphARM"
    );
    let operands = views::TypeGraphARM::read(ty.def().args());
    let (inputs, outputs) = operands.in_out_types.split_at(operands.num_inputs as usize);

    let mut ports = Vec::new();
    let body = inst
        .following()
        .take_while(|inst| inst.op != Op::GraphEndARM);
    for inst in body {
        let result = match inst.op {
            Op::GraphInputARM => {
                let input = views::GraphInputARM::read(inst.args());
                let found = m.result_type(inst);
                port(
                    m,
                    inst,
                    inputs,
                    found,
                    input.input_index,
                    input.element_index,
                )
            }
            Op::GraphSetOutputARM => {
                let output = views::GraphSetOutputARM::read(inst.args());
                let found = m.type_of(output.value);
                port(
                    m,
                    inst,
                    outputs,
                    found,
                    output.output_index,
                    output.element_index,
                )
            }
            _ => continue,
        };
        match result {
            Ok(known) => ports.extend(known),
            Err(failure) => m.report(inst, Err(failure)),
        }
    }

    // The whole of a port sorts just before its elements.
    ports.sort_by_key(|port| (port.inst.op, port.index, port.element));
    for [first, second] in ports.array_windows() {
        let is_same = first.inst.op == second.inst.op && first.index == second.index;
        let overlaps = first.element.is_none() || first.element == second.element;
        ensure!(
            !(is_same && overlaps),
            GRAPH_PORT.at(second.inst),
            "another {} already names number {}",
            first.inst.op,
            first.index
        );
    }
    Ok(())
}

/// An input or an output of a graph, or one element of it, and the instruction that names it.
struct Port<'a> {
    inst: Instruction<'a>,
    index: u64,
    element: Option<u64>,
}

/// Checks that the indexes pick a value of the type `found` from `types`. Gives what they pick,
/// unless specialization decides that.
fn port<'a>(
    m: &Module,
    inst: Instruction<'a>,
    types: &[u32],
    found: Type,
    index_id: u32,
    element_ids: &[u32],
) -> Check<Option<Port<'a>>> {
    port_index(m, inst, index_id)?;
    for &id in element_ids {
        port_index(m, inst, id)?;
    }
    let Some(index) = m.constant(index_id) else {
        return Ok(None);
    };
    let Some(&whole) = types.get(index as usize) else {
        return fail!(
            GRAPH_PORT,
            "the graph has {} of these, so none is number {index}",
            types.len()
        );
    };

    let mut expected = m.ty(whole);
    let mut element = None;
    if let Some(&id) = element_ids.first() {
        expect!(
            expected.is_array(),
            GRAPH_PORT,
            "what ElementIndex picks from",
            expected,
            "an array"
        );
        element = m.constant(id);
        let length = expected.count;
        let is_inside = length == 0 || element.is_none_or(|element| element < length.into());
        ensure!(
            is_inside,
            GRAPH_PORT.about(expected.id),
            "ElementIndex must be below {length}"
        );
        expected = expected.element();
    }
    expect!(
        found == expected,
        GRAPH_PORT,
        "the value's type",
        found,
        "{expected}, as in the graph's type"
    );
    let is_known = element_ids.is_empty() || element.is_some();
    Ok(is_known.then_some(Port {
        inst,
        index,
        element,
    }))
}

fn port_index(m: &Module, inst: Instruction, id: u32) -> Check {
    let ty = m.type_of(id);
    expect!(
        ty.is_int_of(32),
        GRAPH_PORT,
        "an index",
        ty,
        "a 32-bit integer"
    );
    let vuid = match inst.op {
        Op::GraphInputARM => "OpGraphInputARM-09931",
        _ => "OpGraphSetOutputARM-09932",
    };
    ensure!(
        m.def(id).op.is_constant() || !m.is_vulkan(),
        GRAPH_PORT.vuid(vuid).about(id),
        "the index {} is not a constant",
        m.name(id)
    );
    Ok(())
}

pub(super) fn entry_point(m: &Module, inst: Instruction) -> Check {
    let graph_id = views::GraphEntryPointARM::read(inst.args()).graph;
    let graph = m.def(graph_id);
    ensure!(
        graph.op == Op::GraphARM,
        GRAPH_ENTRY_POINT.about(graph_id),
        "{} is not a graph",
        m.name(graph_id)
    );
    let ty = m.result_type(graph);
    let variables = inst.ids().skip(views::GraphEntryPointARM::GRAPH + 1);
    let expected = ty.def().ids().count();
    let found = variables.clone().count();
    ensure!(
        found == expected,
        GRAPH_ENTRY_POINT.about(ty.id),
        "the graph has {expected} inputs and outputs, but {found} variables are listed"
    );
    for (id, expected) in variables.zip(ty.def().ids().map(|id| m.ty(id))) {
        let pointer = m.type_of(id);
        let rule = move || GRAPH_ENTRY_POINT.about(id);
        let is_resource =
            m.def(id).op == Op::Variable && pointer.storage == Some(StorageClass::UniformConstant);
        ensure!(
            is_resource,
            rule(),
            "{} is not a UniformConstant variable",
            m.name(id)
        );
        expect!(
            pointer.pointee() == expected,
            rule(),
            format_args!("what {} holds", m.name(id)),
            pointer.pointee(),
            "{expected}"
        );
    }
    Ok(())
}

pub(super) fn check_module(m: &Module) {
    const NAME: usize = views::GraphEntryPointARM::NAME;
    let all = |op| m.instructions().filter(move |inst| inst.op == op);
    if all(Op::GraphEntryPointARM).next().is_none() {
        let failure = fail!(
            SECTION_REQUIRED,
            "the GraphARM capability needs an OpGraphEntryPointARM"
        );
        m.report_module(failure);
    }
    for_each_repeat(
        all(Op::GraphEntryPointARM),
        |inst| strings::bytes(&inst.args()[NAME..]),
        |inst, _| {
            let failure = fail!(
                GRAPH_ENTRY_POINT,
                "there is already a graph entry point called {:?}",
                inst.string(NAME)
            );
            m.report(inst, failure);
        },
    );

    let number = |inst: &Instruction| views::GraphConstantARM::read(inst.args()).graph_constant_id;
    for_each_repeat(all(Op::GraphConstantARM), number, |inst, first| {
        let failure = fail!(
            GRAPH_CONSTANT.about(first.id()),
            "there is already a graph constant number {}",
            number(&inst)
        );
        m.report(inst, failure);
    });
}
