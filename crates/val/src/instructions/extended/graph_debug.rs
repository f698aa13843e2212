//! NonSemantic.Graph.DebugInfo.

use spirvana_grammar::{ExtSet, GraphDebug};

use super::{STRING, WORD};
use crate::instructions::prelude::*;

const DEBUG_GRAPH: Spec = Defined(
    |_, def| def.op.is_ext_inst() && def.set() == Some(ExtSet::GraphDebug) && def.arg(1) == GraphDebug::DebugGraph.0,
    "a DebugGraph",
);

signatures! { GraphDebug;
    DebugGraph: [Defined(|_, def| def.op == Op::GraphARM, "an OpGraphARM"), STRING] -> VOID;
    DebugOperation: [DEBUG_GRAPH, STRING] -> VOID, then operation;
    DebugTensor: [ANY, STRING, WORD] -> VOID, then tensor;
}

fn operation(site: &Site) -> Check {
    let (m, graph) = (site.m, site.m.def(site.def(0).arg(2)));
    for place in 2..site.operands.len() {
        let def = site.def(place);
        let start = (0..def.index())
            .rev()
            .map(|index| m.binary.instruction(index))
            .find(|inst| matches!(inst.op, Op::GraphARM | Op::GraphEndARM));
        let name = m.name(def.id());
        ensure!(
            start == Some(graph),
            OPERAND_ORIGIN.about(def.id()),
            "{name} is not in the graph {}",
            m.name(graph.id())
        );
    }
    Ok(())
}

fn tensor(site: &Site) -> Check {
    let (ty, is_tensor) = (site.ty(0), |ty: Type| ty.op == Op::TypeTensorARM);
    if site.has(2) {
        let holds = ty.is_array() && is_tensor(ty.element()) || ty.is_struct() && ty.members().all(is_tensor);
        expect!(holds, OPERAND_TYPE, "with an Index, Tensor", ty, "a composite of tensors");
    } else {
        expect!(is_tensor(ty), OPERAND_TYPE, "without an Index, Tensor", ty, "a tensor");
    }
    Ok(())
}
