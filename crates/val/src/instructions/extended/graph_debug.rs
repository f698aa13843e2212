//! NonSemantic.Graph.DebugInfo.

use spirvana_grammar::GraphDebug;

use super::{STRING, WORD, is_call};
use crate::instructions::prelude::*;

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
    let bounds: Vec<_> = m
        .instructions()
        .filter(|inst| matches!(inst.op, Op::GraphARM | Op::GraphEndARM))
        .collect();
    for operation in m
        .instructions()
        .filter(|&inst| is_call(inst, GraphDebug::SET, GraphDebug::DebugOperation.0))
    {
        let graph = m.def(operation.arg(2)).arg(2);
        let is_outside = |&id: &u32| {
            let before =
                &bounds[..bounds.partition_point(|bound| bound.index() < m.def(id).index())];
            before.last().is_none_or(|bound| bound.id() != graph)
        };
        if let Some(id) = operation.ids().skip(3).find(is_outside) {
            m.report(
                operation,
                fail!(
                    OPERAND_ORIGIN.about(id),
                    "{} is not in the graph {}",
                    m.name(id),
                    m.name(graph)
                ),
            );
        }
    }
}

fn tensor(site: &Site) -> Check {
    let (ty, is_tensor) = (site.ty(0), |ty: Type| ty.op == Op::TypeTensorARM);
    if site.has(2) {
        let holds = ty.is_array() && is_tensor(ty.element())
            || ty.is_struct() && ty.members().all(is_tensor);
        expect!(
            holds,
            OPERAND_TYPE,
            "with an Index, Tensor",
            ty,
            "a composite of tensors"
        );
    } else {
        expect!(
            is_tensor(ty),
            OPERAND_TYPE,
            "without an Index, Tensor",
            ty,
            "a tensor"
        );
    }
    Ok(())
}
