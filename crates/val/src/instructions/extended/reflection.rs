//! NonSemantic.ClspvReflection.

use rustc_hash::FxHashSet;
use spirvana_grammar::{ClspvReflection, ExecutionModel};

use super::{STRING, WORD, is_call, since};
use crate::instructions::prelude::*;

const KERNEL: Spec = Checked(|site, place| sibling(site, place, ClspvReflection::Kernel));
const INFO: Spec = Checked(|site, place| sibling(site, place, ClspvReflection::ArgumentInfo));

signatures! { ClspvReflection;
    Kernel: [FUNCTION, STRING, WORD, WORD, STRING] -> VOID, then |site| since(site, if site.has(2) { 5 } else { 1 });
    ArgumentInfo: [STRING, STRING] -> VOID, rest WORD;
    ArgumentStorageBuffer ArgumentUniform ArgumentSampledImage ArgumentStorageImage ArgumentSampler
    ArgumentPodPushConstant ArgumentWorkgroup: [KERNEL, WORD, WORD, WORD, INFO] -> VOID;
    ArgumentPodStorageBuffer ArgumentPodUniform: [KERNEL, WORD, WORD, WORD, WORD, WORD, INFO] -> VOID;
    SpecConstantWorkgroupSize SpecConstantGlobalOffset SpecConstantWorkDim PushConstantGlobalOffset
    PushConstantEnqueuedLocalSize PushConstantGlobalSize PushConstantRegionOffset PushConstantNumWorkgroups
    PushConstantRegionGroupOffset LiteralSampler: [] -> VOID, rest WORD;
    ConstantDataStorageBuffer ConstantDataUniform: [WORD, WORD, STRING] -> VOID;
    PropertyRequiredWorkgroupSize: [KERNEL] -> VOID, rest WORD;

    SpecConstantSubgroupMaxSize: [WORD] -> VOID, then |site| since(site, 2);
    ArgumentPointerPushConstant ImageArgumentInfoChannelOrderPushConstant ImageArgumentInfoChannelDataTypePushConstant:
        [KERNEL, WORD, WORD, WORD, INFO] -> VOID, then |site| since(site, 3);
    ArgumentPointerUniform ImageArgumentInfoChannelOrderUniform ImageArgumentInfoChannelDataTypeUniform:
        [KERNEL, WORD, WORD, WORD, WORD, WORD, INFO] -> VOID, then |site| since(site, 3);
    ProgramScopeVariablesStorageBuffer: [WORD, WORD, STRING] -> VOID, then |site| since(site, 3);
    ProgramScopeVariablePointerRelocation: [] -> VOID, rest WORD, then |site| since(site, 3);
    ArgumentStorageTexelBuffer ArgumentUniformTexelBuffer:
        [KERNEL, WORD, WORD, WORD, INFO] -> VOID, then |site| since(site, 4);
    ConstantDataPointerPushConstant ProgramScopeVariablePointerPushConstant:
        [WORD, WORD, STRING] -> VOID, then |site| since(site, 5);
    PrintfInfo: [WORD, STRING] -> VOID, rest WORD, then |site| since(site, 5);
    PrintfBufferStorageBuffer PrintfBufferPointerPushConstant: [] -> VOID, rest WORD, then |site| since(site, 5);
    NormalizedSamplerMaskPushConstant: [KERNEL] -> VOID, rest WORD, then |site| since(site, 6);
    WorkgroupVariableSize: [ANY, WORD] -> VOID, then |site| since(site, 7);
}

/// Checks that the operand at `place` is an `expected` of the same import.
fn sibling(site: &Site, place: usize, expected: ClspvReflection) -> Check {
    let def = site.def(place);
    ensure!(
        def.op.is_ext_inst() && def.args().starts_with(&[site.inst.arg(0), expected.0]),
        OPERAND_ORIGIN.about(def.id()),
        "{} must be the result of {expected} from the same import, found {}",
        site.name(place),
        site.m.name(def.id())
    );
    Ok(())
}

pub(super) fn check_kernels(m: &Module) {
    let (compute, others): (Vec<_>, Vec<_>) = m
        .entry_points
        .iter()
        .partition(|entry| entry.model == ExecutionModel::GLCompute);
    let compute: FxHashSet<_> = compute
        .iter()
        .map(|entry| (entry.id, entry.name()))
        .collect();
    let others: FxHashSet<_> = others.iter().map(|entry| entry.id).collect();
    for kernel in m
        .instructions()
        .filter(|&inst| is_call(inst, ClspvReflection::SET, ClspvReflection::Kernel.0))
    {
        let (id, name) = (kernel.arg(2), m.def(kernel.arg(3)));
        if name.op == Op::String
            && (others.contains(&id) || !compute.contains(&(id, name.string(0))))
        {
            let (rule, name) = (OPERAND_ORIGIN.about(id), name.string(0));
            m.report(
                kernel,
                fail!(
                    rule,
                    "Kernel must be a GLCompute entry point named {name:?}, found {}",
                    m.name(id)
                ),
            );
        }
    }
}
