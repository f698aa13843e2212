//! The size of a workgroup, and the memory that it shares.

use super::prelude::*;
use crate::Amount;

/// The rules and limits for x, y and z, and then for their product.
type SizeRules = [(&'static str, &'static str); 4];

const COMPUTE: SizeRules = [
    (runtime!("x-06429"), "maxComputeWorkGroupSize[0]"),
    (runtime!("y-06430"), "maxComputeWorkGroupSize[1]"),
    (runtime!("z-06431"), "maxComputeWorkGroupSize[2]"),
    (runtime!("x-06432"), "maxComputeWorkGroupInvocations"),
];
const TASK: SizeRules = [
    (runtime!("TaskEXT-07291"), "maxTaskWorkGroupSize[0]"),
    (runtime!("TaskEXT-07292"), "maxTaskWorkGroupSize[1]"),
    (runtime!("TaskEXT-07293"), "maxTaskWorkGroupSize[2]"),
    (runtime!("TaskEXT-07294"), "maxTaskWorkGroupInvocations"),
];
const MESH: SizeRules = [
    (runtime!("MeshEXT-07295"), "maxMeshWorkGroupSize[0]"),
    (runtime!("MeshEXT-07296"), "maxMeshWorkGroupSize[1]"),
    (runtime!("MeshEXT-07297"), "maxMeshWorkGroupSize[2]"),
    (runtime!("MeshEXT-07298"), "maxMeshWorkGroupInvocations"),
];

pub fn entry_point(needs: &mut Needs, entry: &EntryPoint) {
    let rules = match entry.model {
        Model::GLCompute => &COMPUTE,
        Model::TaskEXT => &TASK,
        Model::MeshEXT => &MESH,
        _ => return,
    };
    if let Some((inst, sizes)) = size(needs, entry) {
        needs.grid(rules, inst, "a workgroup", sizes);
        if let [Some(x), Some(y), Some(z)] = sizes {
            needs.workgroups.push([x, y, z]);
        }
    }
    memory(needs, entry);
}

/// The size of the workgroup in each dimension, and the instruction that sets it.
fn size<'m>(needs: &Needs<'m>, entry: &EntryPoint) -> Option<(Instruction<'m>, [Option<u64>; 3])> {
    let module = needs.module;
    if let Some(constant) = module.workgroup_size {
        let value = module.value(constant.id())?;
        return Some((constant, std::array::from_fn(|axis| value.get(axis))));
    }
    if let Some((inst, &[x, y, z])) = module.mode(entry.function, Mode::LocalSizeId) {
        return Some((inst, [x, y, z].map(|id| module.constant(id))));
    }
    let (inst, sizes) = module.mode(entry.function, Mode::LocalSize)?;
    let sizes: [u32; 3] = sizes.try_into().ok()?;
    Some((inst, sizes.map(|size| Some(size.into()))))
}

impl Needs<'_> {
    /// Bounds each of `sizes` that is known, and their product if all are.
    pub(super) fn grid(
        &mut self,
        rules: &SizeRules,
        inst: Instruction,
        what: &str,
        sizes: [Option<u64>; 3],
    ) {
        let multiply = |product: u64, size: &Option<u64>| Some(product.saturating_mul((*size)?));
        let product = sizes.iter().try_fold(1, multiply);
        for (&(vuid, limit), amount) in rules.iter().zip(sizes.into_iter().chain([product])) {
            if let Some(amount) = amount {
                self.limit(
                    vuid,
                    inst,
                    format_args!("{what} of this size"),
                    limit,
                    amount,
                );
            }
        }
    }

    /// The bytes of the payload that passes from a task shader to its mesh shaders.
    pub(super) fn payload_bytes(&mut self, entry: &EntryPoint) -> u64 {
        let payloads = self.stored_in(entry.used, StorageClass::TaskPayloadWorkgroupEXT);
        let sizes = payloads
            .iter()
            .map(|&(_, ty)| self.payload_sizes.size(self.module, ty));
        sizes.fold(0, u64::saturating_add)
    }
}

fn memory(needs: &mut Needs, entry: &EntryPoint) {
    let shared = needs
        .shared_memory
        .size(needs.module, entry.used.iter().map(|it| it.id()));
    let payload = needs.payload_bytes(entry);
    let both = shared.saturating_add(payload);
    let variables = needs.stored_in(entry.used, StorageClass::Workgroup);
    let inst = match variables.as_slice() {
        &[(only, _)] => only,
        _ => entry.inst,
    };
    let mut limit = |vuid, subject: &str, limit, bytes| {
        needs.limit(vuid, inst, subject, limit, bytes);
    };
    const SHARED: &str = "the shared memory";
    const BOTH: &str = "the payload with the shared memory";
    match entry.model {
        Model::TaskEXT => {
            let vuid = runtime!("maxTaskPayloadSize-08758");
            limit(vuid, "the payload", "maxTaskPayloadSize", payload);
            let vuid = runtime!("maxTaskSharedMemorySize-08759");
            limit(vuid, SHARED, "maxTaskSharedMemorySize", shared);
            let vuid = runtime!("maxTaskPayloadAndSharedMemorySize-08760");
            limit(vuid, BOTH, "maxTaskPayloadAndSharedMemorySize", both);
        }
        Model::MeshEXT => {
            let vuid = runtime!("maxMeshSharedMemorySize-08754");
            limit(vuid, SHARED, "maxMeshSharedMemorySize", shared);
            let vuid = runtime!("maxMeshPayloadAndSharedMemorySize-08755");
            limit(vuid, BOTH, "maxMeshPayloadAndSharedMemorySize", both);
        }
        _ => {
            let vuid = runtime!("Workgroup-06530");
            limit(vuid, SHARED, "maxComputeSharedMemorySize", shared);
            needs.compute_shared_memory = needs.compute_shared_memory.max(shared);
        }
    }
}

impl Needs<'_> {
    /// Notes that `inst` makes the device keep the shared memory that `property` gives for itself.
    pub(super) fn reserve(
        &mut self,
        vuid: &'static str,
        inst: Instruction,
        property: &'static str,
    ) {
        if self.compute_shared_memory > 0 {
            let amount = Amount::Reserved(self.compute_shared_memory, property);
            let condition = Condition::AtLeast("maxComputeSharedMemorySize", amount);
            let subject = format_args!("the shared memory with {property}");
            self.one(vuid, inst, subject, condition);
        }
    }
}
