//! NonSemantic.ClspvReflection.

use rustc_hash::FxHashSet;
use spirvana_grammar::{ClspvReflection, ExecutionModel};

use super::{STRING, WORD, is_call, since};
use crate::instructions::prelude::*;
use spirvana_grammar::views::clspv_reflection::Kernel;

const KERNEL: Spec = Checked(|site, place| sibling(site, place, ClspvReflection::Kernel));
const INFO: Spec = Checked(|site, place| sibling(site, place, ClspvReflection::ArgumentInfo));

signatures! { ClspvReflection;
    Kernel: [FUNCTION, STRING, WORD, WORD, STRING] -> VOID, then kernel_version;
    ArgumentInfo: [STRING, STRING] -> VOID, rest WORD;
    ArgumentStorageBuffer ArgumentUniform ArgumentSampledImage ArgumentStorageImage ArgumentSampler
    ArgumentPodPushConstant ArgumentWorkgroup: [KERNEL, WORD, WORD, WORD, INFO] -> VOID;
    ArgumentPodStorageBuffer ArgumentPodUniform:
        [KERNEL, WORD, WORD, WORD, WORD, WORD, INFO] -> VOID;
    SpecConstantWorkgroupSize SpecConstantGlobalOffset SpecConstantWorkDim PushConstantGlobalOffset
    PushConstantEnqueuedLocalSize PushConstantGlobalSize PushConstantRegionOffset
    PushConstantNumWorkgroups PushConstantRegionGroupOffset LiteralSampler: [] -> VOID, rest WORD;
    ConstantDataStorageBuffer ConstantDataUniform: [WORD, WORD, STRING] -> VOID;
    PropertyRequiredWorkgroupSize: [KERNEL] -> VOID, rest WORD;

    SpecConstantSubgroupMaxSize: [WORD] -> VOID, then |site| since(site, 2);
    ArgumentPointerPushConstant ImageArgumentInfoChannelOrderPushConstant
    ImageArgumentInfoChannelDataTypePushConstant:
        [KERNEL, WORD, WORD, WORD, INFO] -> VOID, then |site| since(site, 3);
    ArgumentPointerUniform ImageArgumentInfoChannelOrderUniform
    ImageArgumentInfoChannelDataTypeUniform:
        [KERNEL, WORD, WORD, WORD, WORD, WORD, INFO] -> VOID, then |site| since(site, 3);
    ProgramScopeVariablesStorageBuffer: [WORD, WORD, STRING] -> VOID, then |site| since(site, 3);
    ProgramScopeVariablePointerRelocation: [] -> VOID, rest WORD, then |site| since(site, 3);
    ArgumentStorageTexelBuffer ArgumentUniformTexelBuffer:
        [KERNEL, WORD, WORD, WORD, INFO] -> VOID, then |site| since(site, 4);
    ConstantDataPointerPushConstant ProgramScopeVariablePointerPushConstant:
        [WORD, WORD, STRING] -> VOID, then |site| since(site, 5);
    PrintfInfo: [WORD, STRING] -> VOID, rest WORD, then |site| since(site, 5);
    PrintfBufferStorageBuffer PrintfBufferPointerPushConstant:
        [] -> VOID, rest WORD, then |site| since(site, 5);
    NormalizedSamplerMaskPushConstant: [KERNEL] -> VOID, rest WORD, then |site| since(site, 6);
    WorkgroupVariableSize: [ANY, WORD] -> VOID, then |site| since(site, 7);
}

/// Checks that the operand at `place` is an `expected` of the same import.
fn sibling(site: &Site, place: usize, expected: ClspvReflection) -> Check {
    let def = site.def(place);
    let import = views::ExtInst::read(site.inst.args()).import;
    let call = views::ExtInst::read(def.args());
    ensure!(
        def.op.is_ext_inst() && call.import == import && call.number == expected.0,
        OPERAND_ORIGIN.about(def.id()),
        "{} must be the result of {expected} from the same import, found {}",
        site.name(place),
        site.m.name(def.id())
    );
    Ok(())
}

/// Version 5 added the optional operands.
fn kernel_version(site: &Site) -> Check {
    if site.has(extended_place(Kernel::NUM_ARGUMENTS)) {
        since(site, 5)?;
    }
    Ok(())
}

/// Each Kernel names a function that is an entry point of that name, and only of compute shaders.
pub(super) fn check_kernels(m: &Module) {
    let mut compute = FxHashSet::default();
    let mut others = FxHashSet::default();
    for entry in &m.entry_points {
        if entry.model == ExecutionModel::GLCompute {
            compute.insert((entry.id, entry.name()));
        } else {
            others.insert(entry.id);
        }
    }

    for inst in m.instructions() {
        if !is_call(inst, ClspvReflection::SET, ClspvReflection::Kernel.0) {
            continue;
        }
        let kernel = Kernel::read(inst.args());
        let string = m.def(kernel.name);
        if string.op != Op::String {
            // The signature reports it.
            continue;
        }
        let id = kernel.kernel;
        let name = string.string(views::String::STRING);
        if others.contains(&id) || !compute.contains(&(id, name.clone())) {
            let failure = fail!(
                OPERAND_ORIGIN.about(id),
                "Kernel must be a GLCompute entry point named {name:?}, found {}",
                m.name(id)
            );
            m.report(inst, failure);
        }
    }
}
