//! Moves a module from the GLSL450 memory model to Vulkan's, which says on each access what GLSL says on variables.
//!
//! ```text
//! OpDecorate %buffer Coherent
//! %v = OpLoad %buffer              =>    %v = OpLoad %buffer MakePointerVisible|NonPrivatePointer QueueFamily
//! ```
//!
//! Workgroup memory is always coherent, and GLSL's Device scope is Vulkan's QueueFamily. A pointer that may come from
//! several variables takes the qualifiers of them all, which only adds ordering.

mod accesses;
mod qualifiers;

use spirvana_grammar::{
    AddressingModel, Class, ExecutionModel, Extension, Glsl, MemoryModel,
    MemorySemantics as Semantics, OperandKind, Scope,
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
    let Some((declaration, model)) = module
        .section(Section::MemoryModel)
        .find_map(|id| Some((id, ModuleModel::of(module, id)?)))
    else {
        return Ok(());
    };
    let is_for_vulkan = matches!(
        model.addressing,
        AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64
    );
    if model.memory != MemoryModel::GLSL450 || !is_for_vulkan {
        if model.memory != MemoryModel::Vulkan {
            context.warn(
                declaration,
                "only the GLSL450 memory model, without physical addressing, can be upgraded",
            );
        }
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
    let is_qualifier = |kind| matches!(kind, Decoration::Coherent | Decoration::Volatile);
    let mut cursor = Cursor::section(module, Section::Annotations);
    while let Some(id) = cursor.next(module) {
        if module
            .decorated(id)
            .is_some_and(|found| is_qualifier(found.kind))
        {
            module.remove(id);
        }
    }
    Ok(())
}

/// The functions of tessellation control shaders, if those use outputs, which their barriers order.
fn functions_sharing_outputs(module: &Module) -> FunctionMap<bool> {
    let is_reached = reached_by(module, &[ExecutionModel::TessellationControl]);
    let outputs = module
        .section(Section::Globals)
        .filter(|&id| module.storage_class(id) == Some(StorageClass::Output));
    let is_used = outputs
        .flat_map(|id| module.users(id))
        .any(|user| is_reached[module.block(user).function()]);
    if is_used {
        is_reached
    } else {
        FunctionMap::default()
    }
}

/// Splits `Modf` and `Frexp`, which cannot take memory operands, into their struct form and a store, and gives that.
fn expose_store(module: &mut Module, id: Id) -> Option<Id> {
    let struct_form = match module
        .extended(id)
        .map(|(set, number)| (set, Glsl(number)))?
    {
        (ExtSet::Glsl, Glsl::Modf) => Glsl::ModfStruct,
        (ExtSet::Glsl, Glsl::Frexp) => Glsl::FrexpStruct,
        _ => return None,
    };
    let operands = ExtInst::of(module, id)?.operands;
    let (value, pointer) = (operands.get(0)?, operands.get(1)?);
    let members = args![module.ty(id), module.pointee(pointer)?];
    let ty = module.intern(Op::TypeStruct, Id::NONE, &members);
    let pair = module
        .before(id)
        .extended(ExtSet::Glsl, struct_form.0, ty, &[value]);
    module.rewrite(id, Op::CompositeExtract, args![pair, 0]);
    let mut code = module.after(id);
    let second = code.extract(pair, &[1]);
    Some(code.store(pointer, second))
}

/// Upgrades the memory scope and semantics of an atomic or a barrier.
fn upgrade_synchronization(
    module: &mut Module,
    qualifiers: &Qualifiers,
    id: Id,
    shares_outputs: bool,
) {
    let op = module.op(id);
    let semantics = positions_of(op, OperandKind::IdMemorySemantics);
    // A barrier's first scope is that of its execution.
    let scope = positions_of(op, OperandKind::IdScope).last();
    let Some(scope) = scope.filter(|_| semantics.clone().next().is_some()) else {
        return;
    };
    let pointer = module
        .ids(id)
        .next()
        .filter(|_| op.info().class == Class::Atomic);
    let is_volatile =
        pointer.is_some_and(|pointer| qualifiers.of_memory(module, pointer).is_volatile);
    match module.constant_u32(module.arg(id, scope)).map(Scope) {
        Some(Scope::Device) => {
            let queue_family = module.u32_constant(Scope::QueueFamily.0);
            module.set_arg(id, scope, queue_family);
        }
        Some(_) => {}
        None => module.require_capability(Capability::VulkanMemoryModelDeviceScope),
    }
    for (nth, position) in semantics.enumerate() {
        // The second semantics of a compare-exchange are for when it only reads.
        let only_reads = op == Op::AtomicLoad || nth == 1;
        let constant = module.arg(id, position);
        let Some(old) = module.constant_u32(constant).map(Semantics) else {
            continue;
        };
        let mut new = old;
        if old.contains(Semantics::SequentiallyConsistent) {
            // Vulkan never gave more than this, and its own model refuses the name.
            new = old.without(ORDERINGS).with(match op {
                Op::AtomicStore => Semantics::Release,
                _ if only_reads => Semantics::Acquire,
                _ => Semantics::AcquireRelease,
            });
        }
        if is_volatile {
            new = new.with(Semantics::Volatile);
        }
        if op == Op::ControlBarrier && shares_outputs && old.intersects(ORDERINGS) {
            new = new.with(Semantics::OutputMemory);
        }
        if new != old {
            let constant = module.scalar_constant(module.ty(constant), new.0.into());
            module.set_arg(id, position, constant);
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
