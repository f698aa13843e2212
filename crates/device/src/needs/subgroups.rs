//! Group operations.

use spirvana_grammar::{OperandKind, Scope};

use super::prelude::*;

pub fn instruction(needs: &mut Needs, inst: Instruction) {
    let op = inst.op.name();
    // An operation without an execution scope is one of the subgroup.
    let is_subgroup = match inst.operands().next() {
        Some(first) if first.kind == OperandKind::IdScope => {
            needs.enumerant(first.words[0]) == Some(Scope::Subgroup)
        }
        _ => true,
    };
    if is_subgroup {
        needs.stages(runtime!("None-06343"), inst, "subgroupSupportedStages");
    }
    extended_types(needs, inst);

    let args = inst.args();
    match inst.op {
        Op::GroupNonUniformBroadcast => {
            let lane = views::GroupNonUniformBroadcast::read(args).invocation_id;
            dynamic_lane(
                needs,
                runtime!("subgroupBroadcastDynamicId-06277"),
                inst,
                lane,
            );
        }
        Op::GroupNonUniformQuadBroadcast => {
            let lane = views::GroupNonUniformQuadBroadcast::read(args).index;
            dynamic_lane(
                needs,
                runtime!("subgroupBroadcastDynamicId-06276"),
                inst,
                lane,
            );
            quad(needs, inst);
        }
        Op::GroupNonUniformQuadSwap
        | Op::GroupNonUniformQuadAllKHR
        | Op::GroupNonUniformQuadAnyKHR => quad(needs, inst),
        Op::GroupNonUniformRotateKHR
            if views::GroupNonUniformRotateKHR::read(args)
                .cluster_size
                .is_some() =>
        {
            let vuid = runtime!("shaderSubgroupRotateClustered-09566");
            let feature = Feature("shaderSubgroupRotateClustered");
            needs.one(
                vuid,
                inst,
                format_args!("{op} with a cluster size"),
                feature,
            );
        }
        _ => {}
    }
}

fn extended_types(needs: &mut Needs, inst: Instruction) {
    let module = needs.module;
    let args = inst.args();
    let ty = match inst.op {
        Op::GroupNonUniformAllEqual => {
            module.scalar_of(views::GroupNonUniformAllEqual::read(args).value)
        }
        Op::GroupNonUniformPartitionEXT => {
            module.scalar_of(views::GroupNonUniformPartitionEXT::read(args).value)
        }
        _ => module.lane_type(inst.type_id()),
    };
    let is_extended_integer = module.integer_width(ty).is_some_and(|width| width != 32);
    if is_extended_integer || module.float_width(ty) == Some(16) {
        let subject = format_args!("{} on this type", inst.op.name());
        let feature = Feature("shaderSubgroupExtendedTypes");
        needs.one(runtime!("None-06275"), inst, subject, feature);
    }
}

fn dynamic_lane(needs: &mut Needs, vuid: &'static str, inst: Instruction, lane: u32) {
    let op = needs.module.op(lane);
    if !op.is_constant() && !op.is_spec_constant() {
        let subject = "a broadcast from an invocation that is not a constant";
        needs.one(vuid, inst, subject, Feature("subgroupBroadcastDynamicId"));
    }
}

fn quad(needs: &mut Needs, inst: Instruction) {
    for &model in needs.stages {
        if !matches!(model, Model::Fragment | Model::GLCompute) {
            let subject = format_args!("a quad operation in a {model} shader");
            let property = Property("subgroupQuadOperationsInAllStages");
            needs.one(runtime!("None-06342"), inst, subject, property);
        }
    }
}
