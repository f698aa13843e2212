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
        let (op, after_output) = (inst.op, previous == Op::GraphSetOutputARM);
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
    let (inputs, count) = (inst.arg(0) as usize, inst.args().len() - 1);
    ensure!(
        count > inputs,
        GRAPH_TYPE,
        "a graph with {inputs} inputs needs more than {count} types, as it has at least one output"
    );
    for ty in inst.ids().map(|id| m.ty(id)) {
        let tensor = if ty.is_array() { ty.element() } else { ty };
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
    let (inputs, outputs) = ty.def().args()[1..].split_at(ty.def().arg(0) as usize);
    let mut named = Vec::new();
    for inst in inst
        .following()
        .take_while(|inst| inst.op != Op::GraphEndARM)
    {
        let result = match inst.op {
            Op::GraphInputARM => port(m, inst, inputs, m.result_type(inst), inst.args()),
            Op::GraphSetOutputARM => port(m, inst, outputs, m.arg_type(inst, 0), &inst.args()[1..]),
            _ => continue,
        };
        m.report(
            inst,
            result.map(|port| named.extend(port.map(|(index, element)| (inst, index, element)))),
        );
    }
    // The whole of a port sorts just before its elements.
    named.sort_by_key(|&(inst, index, element)| (inst.op, index, element));
    for &[
        (first, index, element),
        (second, other_index, other_element),
    ] in named.array_windows()
    {
        let overlaps = (first.op, index) == (second.op, other_index)
            && (element.is_none() || element == other_element);
        ensure!(
            !overlaps,
            GRAPH_PORT.at(second),
            "another {} already names number {index}",
            first.op
        );
    }
    Ok(())
}

/// Checks that `indexes` pick a value of the type `found` from `types`, and gives their values if they are known.
fn port(
    m: &Module,
    inst: Instruction,
    types: &[u32],
    found: Type,
    indexes: &[u32],
) -> Check<Option<(u64, Option<u64>)>> {
    let vuid = if inst.op == Op::GraphInputARM {
        "OpGraphInputARM-09931"
    } else {
        "OpGraphSetOutputARM-09932"
    };
    for &id in indexes {
        expect!(
            m.type_of(id).is_int_of(32),
            GRAPH_PORT,
            "an index",
            m.type_of(id),
            "a 32-bit integer"
        );
        ensure!(
            m.def(id).op.is_constant() || !m.is_vulkan(),
            GRAPH_PORT.vuid(vuid).about(id),
            "the index {} is not a constant",
            m.name(id)
        );
    }
    let Some(index) = m.constant(indexes[0]) else {
        return Ok(None);
    };
    let Some(mut expected) = types.get(index as usize).map(|&id| m.ty(id)) else {
        return fail!(
            GRAPH_PORT,
            "the graph has {} of these, so none is number {index}",
            types.len()
        );
    };
    let element = indexes.get(1).map(|&id| m.constant(id));
    if let Some(element) = element {
        expect!(
            expected.is_array(),
            GRAPH_PORT,
            "what ElementIndex picks from",
            expected,
            "an array"
        );
        let is_inside =
            expected.count == 0 || element.is_none_or(|element| element < expected.count.into());
        ensure!(
            is_inside,
            GRAPH_PORT.about(expected.id),
            "ElementIndex must be below {}",
            expected.count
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
    Ok((element != Some(None)).then_some((index, element.flatten())))
}

pub(super) fn entry_point(m: &Module, inst: Instruction) -> Check {
    let graph = m.def(inst.arg(0));
    ensure!(
        graph.op == Op::GraphARM,
        GRAPH_ENTRY_POINT.about(inst.arg(0)),
        "{} is not a graph",
        m.name(inst.arg(0))
    );
    let (ty, variables) = (m.result_type(graph), inst.ids().skip(1));
    let (expected, found) = (ty.def().ids().count(), variables.clone().count());
    ensure!(
        found == expected,
        GRAPH_ENTRY_POINT.about(ty.id),
        "the graph has {expected} inputs and outputs, but {found} variables are listed"
    );
    for (id, expected) in variables.zip(ty.def().ids().map(|id| m.ty(id))) {
        let (pointer, rule) = (m.type_of(id), move || GRAPH_ENTRY_POINT.about(id));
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
    let all = |op| m.instructions().filter(move |inst| inst.op == op);
    if all(Op::GraphEntryPointARM).next().is_none() {
        m.report_module(fail!(
            SECTION_REQUIRED,
            "the GraphARM capability needs an OpGraphEntryPointARM"
        ));
    }
    for_each_repeat(
        all(Op::GraphEntryPointARM),
        |inst| strings::bytes(&inst.args()[1..]),
        |inst, _| {
            m.report(
                inst,
                fail!(
                    GRAPH_ENTRY_POINT,
                    "there is already a graph entry point called {:?}",
                    inst.string(1)
                ),
            );
        },
    );
    for_each_repeat(
        all(Op::GraphConstantARM),
        |inst| inst.arg(0),
        |inst, first| {
            m.report(
                inst,
                fail!(
                    GRAPH_CONSTANT.about(first.id()),
                    "there is already a graph constant number {}",
                    inst.arg(0)
                ),
            );
        },
    );
}
