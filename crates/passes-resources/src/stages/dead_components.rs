//! Drops the last elements or members of an input or output, where no access reaches them.
//!
//! ```text
//! %uv = OpVariable vec4[8] Input    =>    %uv = OpVariable vec4[2] Input
//! %p = OpAccessChain %uv 1                %p = OpAccessChain %uv 1
//! ```
//!
//! What stays keeps its locations. Arrays shrink only at the two ends of the pipeline: between stages, a variable index
//! on one side would leave the two with different lengths.

use spirvana_grammar::ExecutionModel;
use spirvana_ir::prelude::*;

use super::{StageVariable, stage_variables};

pub fn run_on_vertex_inputs(module: &mut Module, context: &mut Context) -> PassResult {
    run(module, context, StorageClass::Input, false)
}

pub fn run_on_inputs(module: &mut Module, context: &mut Context) -> PassResult {
    run(module, context, StorageClass::Input, true)
}

pub fn run_on_outputs(module: &mut Module, context: &mut Context) -> PassResult {
    run(module, context, StorageClass::Output, true)
}

fn run(
    module: &mut Module,
    context: &mut Context,
    class: StorageClass,
    between_stages: bool,
) -> PassResult {
    if context.options.preserve_interface {
        context.remark(
            Id::NONE,
            || "no components are dropped, since the interface is to be preserved",
        );
        return Ok(());
    }
    let end = if class == StorageClass::Input {
        ExecutionModel::Vertex
    } else {
        ExecutionModel::Fragment
    };
    for variable in stage_variables(module, class) {
        let is_struct = module.op(variable.ty) == Op::TypeStruct;
        if !is_struct && module.op(variable.ty) != Op::TypeArray
            || module.has_decoration(variable.id, Decoration::BuiltIn)
        {
            continue;
        }
        if !(is_struct && between_stages || variable.stages.iter().all(|&stage| stage == end)) {
            context.remark(
                variable.id,
                || "the variable stays whole, since it must match another stage",
            );
            continue;
        }
        match needed_parts(module, &variable).zip(module.part_count(variable.ty)) {
            Some((needed, count)) if u64::from(needed) < count => {
                shrink(module, &variable, class, needed)
            }
            Some(_) => {}
            None => context.remark(
                variable.id,
                || "the variable stays whole, since any of its parts may be used",
            ),
        }
    }
    Ok(())
}

/// How many of the first parts all accesses stay within; at least one.
fn needed_parts(module: &Module, variable: &StageVariable) -> Option<u32> {
    if Variable::of(module, variable.id)?.initializer.is_some()
        || module.is_used_implicitly(variable.id)
    {
        return None;
    }
    module.users(variable.id).try_fold(1, |needed, user| {
        let index = AccessChain::of(module, user)?
            .indices
            .get(variable.vertices.iter().len())?;
        Some(module.constant_u32(index)?.checked_add(1)?.max(needed))
    })
}

fn shrink(module: &mut Module, variable: &StageVariable, class: StorageClass, count: u32) {
    let mut ty = match module.type_info(variable.ty) {
        Type::Array { element, .. } => {
            let length = module.u32_constant(count);
            module.array_type(element, length)
        }
        _ => first_members(module, variable.ty, count),
    };
    if let Some(array) = variable.vertices {
        let args: Vec<Arg> = args![ty]
            .into_iter()
            .chain(module.args(array).skip(1))
            .collect();
        ty = module.intern(module.op(array), Id::NONE, &args);
    }
    let pointer = module.pointer_type(class, ty);
    module.set_type(variable.id, pointer);
}

/// A new struct with the first `count` members of `old`, and their decorations and names.
fn first_members(module: &mut Module, old: Id, count: u32) -> Id {
    let members: Vec<Arg> = module.args(old).take(count as usize).collect();
    let new = module.add(Section::Globals, Op::TypeStruct, Id::NONE, members);
    let kept = module
        .decorations(old)
        .filter(|found| found.member.is_none_or(|member| member < count));
    for (inst, member) in kept
        .map(|found| (found.inst, found.member))
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
    {
        module.apply_decoration(inst, new, member);
    }
    let is_kept = |&id: &Id| {
        module.op(id) == Op::Name
            || MemberName::of(module, id).is_some_and(|name| name.member < count)
    };
    for name in module
        .weak_uses(old)
        .map(|found| found.user)
        .filter(is_kept)
        .collect::<Vec<_>>()
        .into_iter()
        .rev()
    {
        let args: Vec<Arg> = args![new]
            .into_iter()
            .chain(module.args(name).skip(1))
            .collect();
        module.add(Section::Names, module.op(name), Id::NONE, args);
    }
    new
}
