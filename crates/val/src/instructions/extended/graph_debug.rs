//! NonSemantic.Graph.DebugInfo.

use spirvana_grammar::GraphDebug;

use super::{STRING, WORD, is_call};
use crate::instructions::prelude::*;
use spirvana_grammar::views::graph_debug::{DebugGraph, DebugOperation, DebugTensor};

const DEBUG_GRAPH: Spec = Defined(
    |_, def| is_call(def, GraphDebug::SET, GraphDebug::DebugGraph.0),
    "a DebugGraph",
);

signatures! { GraphDebug;
    DebugGraph: [Defined(|_, def| def.op == Op::GraphARM, "an OpGraphARM"), STRING] -> VOID;
    DebugOperation: [DEBUG_GRAPH, STRING] -> VOID;
    DebugTensor: [ANY, STRING, WORD] -> VOID, then tensor;
}

/// The instructions of an operation are in its graph.
pub(super) fn check_operations(m: &Module) {
    let is_bound = |inst: &Instruction| matches!(inst.op, Op::GraphARM | Op::GraphEndARM);
    let bounds: Vec<_> = m.instructions().filter(is_bound).collect();
    for inst in m.instructions() {
        if is_call(inst, GraphDebug::SET, GraphDebug::DebugOperation.0) {
            m.report(inst, operation(m, inst, &bounds));
        }
    }
}

/// `bounds` are the starts and ends of all graphs, in order.
fn operation(m: &Module, inst: Instruction, bounds: &[Instruction]) -> Check {
    let operation = DebugOperation::read(inst.args());
    let graph = DebugGraph::read(m.def(operation.debug_graph).args()).graph;
    for &id in operation.instructions {
        let earlier = bounds.partition_point(|bound| bound.index() < m.def(id).index());
        let is_inside = bounds[..earlier]
            .last()
            .is_some_and(|bound| bound.id() == graph);
        ensure!(
            is_inside,
            OPERAND_ORIGIN.about(id),
            "{} is not in the graph {}",
            m.name(id),
            m.name(graph)
        );
    }
    Ok(())
}

fn tensor(site: &Site) -> Check {
    let operands = DebugTensor::read(site.inst.args());
    let ty = site.m.type_of(operands.tensor);
    let is_tensor = |ty: Type| ty.op == Op::TypeTensorARM;
    if operands.index.is_none() {
        expect!(
            is_tensor(ty),
            OPERAND_TYPE,
            "without an Index, Tensor",
            ty,
            "a tensor"
        );
        return Ok(());
    }
    let is_array = ty.is_array() && is_tensor(ty.element());
    let is_structure = ty.is_struct() && ty.members().all(is_tensor);
    expect!(
        is_array || is_structure,
        OPERAND_TYPE,
        "with an Index, Tensor",
        ty,
        "a composite of tensors"
    );
    Ok(())
}
