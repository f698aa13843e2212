//! Moves a module from the GLSL450 memory model to Vulkan's, which says on each access what GLSL
//! says on variables.
//!
//! ```text
//! OpDecorate %buffer Coherent
//! %v = OpLoad %buffer       =>    %v = OpLoad %buffer MakePointerVisible|NonPrivatePointer
//!                                                     QueueFamily
//! ```
//!
//! Workgroup memory is always coherent, and GLSL's Device scope is Vulkan's QueueFamily. A pointer
//! that may come from several variables takes the qualifiers of them all, which only adds ordering.

mod accesses;
mod qualifiers;

use spirvana_grammar::views::AtomicLoad;
use spirvana_grammar::{
    AddressingModel, ExecutionModel, Extension, Glsl, MemoryModel, MemorySemantics as Semantics,
    OperandKind, Scope,
};
use spirvana_ir::prelude::*;

use self::qualifiers::Qualifiers;
use crate::reach::reached_by;
use crate::version::require_1_3;

const ORDERINGS: Semantics = Semantics::Acquire
    .with(Semantics::Release)
    .with(Semantics::AcquireRelease)
    .with(Semantics::SequentiallyConsistent);

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let declaration = module.section(Section::MemoryModel).next();
    let (Some(declaration), Some(model)) = (declaration, module.model()) else {
        return Ok(());
    };
    if model.memory == MemoryModel::Vulkan {
        return Ok(());
    }
    let is_for_vulkan = matches!(
        model.addressing,
        AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64
    );
    if model.memory != MemoryModel::GLSL450 || !is_for_vulkan {
        let message = "only the GLSL450 memory model, without physical addressing, can be upgraded";
        context.warn(declaration, message);
        return Ok(());
    }
    module.set_arg(declaration, ModuleModel::MEMORY, MemoryModel::Vulkan.0);
    module.require_capability(Capability::VulkanMemoryModel);
    module.require_extension(Extension::KHR_vulkan_memory_model);
    require_1_3(module, context);

    let qualifiers = Qualifiers::new(module);
    let shares_outputs = functions_sharing_outputs(module);
    for function in module.bodies() {
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            let id = expose_store(module, id).unwrap_or(id);
            accesses::upgrade(module, &qualifiers, id);
            upgrade_synchronization(module, &qualifiers, id, shares_outputs[function]);
        }
    }
    remove_qualifiers(module);
    Ok(())
}

/// The functions of tessellation control shaders, if those use outputs, which their barriers order.
fn functions_sharing_outputs(module: &Module) -> FunctionMap<bool> {
    let is_reached = reached_by(module, &[ExecutionModel::TessellationControl]);
    let is_in_stage = |user| {
        module
            .function_of(user)
            .is_some_and(|home| is_reached[home])
    };
    let is_shared_output = |id| {
        module.storage_class(id) == Some(StorageClass::Output) && module.users(id).any(is_in_stage)
    };
    if module.section(Section::Globals).any(is_shared_output) {
        is_reached
    } else {
        FunctionMap::default()
    }
}

/// Splits `Modf` and `Frexp`, which cannot take memory operands, into their struct form and a
/// store. Returns the store.
fn expose_store(module: &mut Module, id: Id) -> Option<Id> {
    const RETURNED_MEMBER: u32 = 0;
    const STORED_MEMBER: u32 = 1;
    let (set, number) = module.extended(id)?;
    let struct_form = match (set, Glsl(number)) {
        (ExtSet::Glsl, Glsl::Modf) => Glsl::ModfStruct,
        (ExtSet::Glsl, Glsl::Frexp) => Glsl::FrexpStruct,
        _ => return None,
    };
    let [value, pointer] = ExtInst::of(module, id)?.operands.to_vec()[..] else {
        return None;
    };

    let members = args![module.ty(id), module.pointee(pointer)?];
    let pair_type = module.intern(Op::TypeStruct, Id::NONE, &members);
    let mut code = module.before(id);
    let pair = code.extended(ExtSet::Glsl, struct_form.0, pair_type, &[value]);
    module.rewrite(id, Op::CompositeExtract, args![pair, RETURNED_MEMBER]);
    let mut code = module.after(id);
    let stored = code.extract(pair, &[STORED_MEMBER]);
    Some(code.store(pointer, stored))
}

/// Upgrades the memory scope and semantics of `id`, if it is an atomic or a barrier.
fn upgrade_synchronization(
    module: &mut Module,
    qualifiers: &Qualifiers,
    id: Id,
    shares_outputs: bool,
) {
    let op = module.op(id);
    let semantics_positions = positions_of(op, OperandKind::IdMemorySemantics);
    if semantics_positions.clone().next().is_none() {
        return;
    }
    // A control barrier's first scope is that of its execution.
    let Some(scope_position) = positions_of(op, OperandKind::IdScope).last() else {
        return;
    };
    upgrade_scope(module, id, scope_position);

    let is_volatile = op.is_atomic() && {
        let pointer = module.arg(id, AtomicLoad::POINTER);
        qualifiers.of_memory(module, pointer).is_volatile
    };
    for (nth, position) in semantics_positions.enumerate() {
        let constant = module.arg(id, position);
        let Some(old) = module.constant_u32(constant).map(Semantics) else {
            continue;
        };
        let mut new = old;
        // Vulkan never gave more than acquire and release, and its own model refuses the name.
        if old.contains(Semantics::SequentiallyConsistent) {
            new = old.without(ORDERINGS).with(strongest_ordering(op, nth));
        }
        if is_volatile {
            new = new.with(Semantics::Volatile);
        }
        // A barrier without an ordering stays as it is: SPIR-V has it order these outputs anyway.
        if op == Op::ControlBarrier && shares_outputs && old.intersects(ORDERINGS) {
            new = new.with(Semantics::OutputMemory);
        }
        if new != old {
            let constant = module.scalar_constant(module.ty(constant), new.0.into());
            module.set_arg(id, position, constant);
        }
    }
}

fn upgrade_scope(module: &mut Module, id: Id, position: usize) {
    match module.constant_u32(module.arg(id, position)).map(Scope) {
        Some(Scope::Device) => {
            let queue_family = module.u32_constant(Scope::QueueFamily.0);
            module.set_arg(id, position, queue_family);
        }
        Some(_) => {}
        // It may be specialized to Device.
        None => module.require_capability(Capability::VulkanMemoryModelDeviceScope),
    }
}

/// The strongest ordering that the `nth` semantics of `op` may have.
fn strongest_ordering(op: Op, nth: usize) -> Semantics {
    // The second semantics of a compare-exchange are for when it only reads.
    let only_reads = op == Op::AtomicLoad || nth > 0;
    match op {
        Op::AtomicStore => Semantics::Release,
        _ if only_reads => Semantics::Acquire,
        _ => Semantics::AcquireRelease,
    }
}

/// Removes the decorations that the Vulkan memory model does not have.
fn remove_qualifiers(module: &mut Module) {
    let mut cursor = Cursor::section(module, Section::Annotations);
    while let Some(id) = cursor.next(module) {
        let kind = module.decorated(id).map(|found| found.kind);
        if matches!(kind, Some(Decoration::Coherent | Decoration::Volatile)) {
            module.remove(id);
        }
    }
}

/// Where the grammar puts the operands of `kind` in an instruction of `op`.
fn positions_of(op: Op, kind: OperandKind) -> impl Iterator<Item = usize> + Clone {
    let operands = op.info().operands().iter().enumerate();
    operands
        .filter(move |(_, operand)| operand.kind == kind)
        .map(|(position, _)| position)
}
