//! What several passes need to know or change about the ways out of a function.

use rustc_hash::FxHashSet;
use spirvana_ir::Options;
use spirvana_ir::prelude::*;

/// The blocks of `function` that return.
pub fn returning_blocks(module: &Module, function: Function) -> impl Iterator<Item = Block> {
    module
        .blocks(function)
        .filter(|&block| module.op(module.terminator(block)).is_return())
}

/// Whether `function` has several returns, or one inside a construct.
pub fn returns_early(module: &Module, function: Function) -> bool {
    if module.count(function, Op::Return) + module.count(function, Op::ReturnValue) > 1 {
        return true;
    }
    // In a kernel, merge instructions are only hints.
    let has_constructs = module.has_capability(Capability::Shader)
        && module.may_contain(function, &[Op::SelectionMerge, Op::LoopMerge]);
    let is_nested = |block| {
        module.cfg(function).structure(module)[block]
            .header
            .is_some()
    };
    has_constructs && returning_blocks(module, function).any(is_nested)
}

/// Makes `terminator` a return of no particular value of type `ty`.
pub fn return_undefined(module: &mut Module, terminator: Id, ty: Id) {
    if module.op(ty) == Op::TypeVoid {
        module.rewrite(terminator, Op::Return, []);
    } else {
        let undef = module.undef(ty);
        module.rewrite(terminator, Op::ReturnValue, args![undef]);
    }
}

/// Makes the terminator of `block`, which has no successors, a branch to `target`.
pub fn leave_to(module: &mut Module, block: Block, target: Block) {
    module.jump(block, target);
    add_undefined_incoming(module, target, block);
}

/// Has the phis of `block` take no particular value from its new `predecessor`.
pub fn add_undefined_incoming(module: &mut Module, block: Block, predecessor: Block) {
    let mut cursor = Cursor::block(module, block);
    while let Some(phi) = cursor.next(module).filter(|&id| module.op(id) == Op::Phi) {
        let undef = module.undef(module.ty(phi));
        module.add_incoming(phi, undef, predecessor);
    }
}

/// Adds to `function` a variable for what `callee` returns.
pub fn add_result_variable(module: &mut Module, function: Function, callee: Function) -> Id {
    let definition = module.definition(callee);
    let ty = module.ty(definition);
    let variable = module.add_local_variable(function, ty, None);
    module.copy_decorations(definition, variable, |found| {
        found.kind == Decoration::RelaxedPrecision
    });
    // A variable that holds an address must say whether that is aliased.
    if let Type::Pointer {
        class: StorageClass::PhysicalStorageBuffer,
        ..
    } = module.type_info(module.without_arrays(ty))
    {
        module.decorate(variable, Decoration::AliasedPointer, &[]);
    }
    variable
}

/// Whether `ty` or a part of it is laid out explicitly. The type of a local variable may not be.
pub fn has_layout(module: &Module, ty: Id) -> bool {
    let is_aggregate = |ty: Id| matches!(module.op(ty), Op::TypeStruct | Op::TypeArray);
    if !is_aggregate(ty) {
        return false;
    }
    let mut seen = FxHashSet::default();
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        let mut kinds = module.decorations(ty).map(|found| found.kind);
        if kinds.any(|kind| matches!(kind, Decoration::Offset | Decoration::ArrayStride)) {
            return true;
        }
        let parts = module.ids(ty);
        pending.extend(parts.filter(|&part| is_aggregate(part) && seen.insert(part)));
    }
    false
}

/// Whether a local variable may hold a `ty`. It may not hold a logical pointer, nor in Vulkan an
/// image or a sampler.
pub fn suits_variable(module: &Module, options: &Options, ty: Id) -> bool {
    if has_layout(module, ty) {
        return false;
    }
    module.suits_phi(ty) || module.op(ty) != Op::TypePointer && !options.env.is_vulkan()
}
