//! Mutations that give one operand its value by a detour.

use spirvana_ir::prelude::*;

use crate::Mutator;
use crate::region::{Region, is_plain_value};

/// `local = x; use(local)`
pub fn through_variable(mutator: &mut Mutator, region: &Region) -> bool {
    detour(mutator, region, is_plain_value, |mutator, user, value| {
        let module = &mut *mutator.module;
        let variable = module.add_local_variable(region.block.function(), module.ty(value), None);
        module.before(user).store(variable, value);
        module.before(user).load(variable)
    })
}

/// `local = {0, 0}; local[0] = x; use(local[0])`, where either index may be opaque.
pub fn through_array(mutator: &mut Mutator, region: &Region) -> bool {
    detour(mutator, region, is_plain_value, |mutator, user, value| {
        let written = mutator.zero(region.block);
        let read = mutator.zero(region.block);
        let module = &mut *mutator.module;
        let length = module.u32_constant(mutator.random.u32(1..4));
        // An array type that is there already may have a stride, which a local variable may not.
        let array = module.add(
            Section::Globals,
            Op::TypeArray,
            Id::NONE,
            args![module.ty(value), length],
        );
        let zeros = module.null(array);
        let variable = module.add_local_variable(region.block.function(), array, None);

        let mut code = module.before(user);
        code.store(variable, zeros);
        let target = code.access_chain(variable, &[written]);
        code.store(target, value);
        let source = code.access_chain(variable, &[read]);
        code.load(source)
    })
}

/// `local = {0, x}; use(local.second)`
pub fn through_struct(mutator: &mut Mutator, region: &Region) -> bool {
    detour(mutator, region, is_plain_value, |mutator, user, value| {
        let module = &mut *mutator.module;
        let ty = module.ty(value);
        let pair = module.add(Section::Globals, Op::TypeStruct, Id::NONE, args![ty, ty]);
        let zero = module.null(ty);
        let second = module.u32_constant(1);
        let variable = module.add_local_variable(region.block.function(), pair, None);

        let mut code = module.before(user);
        let whole = code.op(Op::CompositeConstruct, pair, &[zero, value]);
        code.store(variable, whole);
        let member = code.access_chain(variable, &[second]);
        code.load(member)
    })
}

/// `use(vec2(0, x).yx[0])`
pub fn through_vector(mutator: &mut Mutator, region: &Region) -> bool {
    let is_plain_scalar = |module: &Module, value| {
        is_plain_value(module, value) && module.is_scalar(module.ty(value))
    };
    detour(mutator, region, is_plain_scalar, |mutator, user, value| {
        let index = mutator.zero(region.block);
        let module = &mut *mutator.module;
        let ty = module.ty(value);
        let pair = module.vector_type(ty, 2);
        let zero = module.null(ty);

        let mut code = module.before(user);
        let whole = code.op(Op::CompositeConstruct, pair, &[zero, value]);
        let swapped = code.inst(Op::VectorShuffle, pair, args![whole, whole, 1, 0]);
        code.op(Op::VectorExtractDynamic, ty, &[swapped, index])
    })
}

/// Draws an operand in `region` whose value is suitable, and replaces it with what `copy` builds
/// from its user and its value.
fn detour(
    mutator: &mut Mutator,
    region: &Region,
    is_suitable: fn(&Module, Id) -> bool,
    copy: impl FnOnce(&mut Mutator, Id, Id) -> Id,
) -> bool {
    let module = &*mutator.module;
    let mut operands = Vec::new();
    for &user in &region.insts {
        for (position, arg) in module.args(user).enumerate() {
            // A global value may be where only a constant is allowed.
            if let Arg::Id(value) = arg
                && !module.is_global(value)
                && module.op(value) != Op::Function
                && is_suitable(module, value)
            {
                operands.push((Use { user, position }, value));
            }
        }
    }
    let Some((Use { user, position }, value)) = mutator.random.choice(operands) else {
        return false;
    };
    let same = copy(mutator, user, value);
    mutator.module.set_arg(user, position, same);
    true
}
