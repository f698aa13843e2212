//! Drops the last elements or members of an input or output, where no access reaches them.
//!
//! ```text
//! %uv = OpVariable vec4[8] Input    =>    %uv = OpVariable vec4[2] Input
//! %p = OpAccessChain %uv 1                %p = OpAccessChain %uv 1
//! ```
//!
//! What stays keeps its locations. Arrays shrink only at the two ends of the pipeline: between
//! stages, a variable index on one side would leave the two with different lengths.

use spirvana_grammar::ExecutionModel;
use spirvana_grammar::views::TypeArray;
use spirvana_ir::prelude::*;

use super::{StageVariable, stage_variables};

/// Which variables may shrink.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// Only those that no other stage has to match.
    PipelineEnds,
    /// Also structs between stages. The user changes the other stage to match.
    BetweenStages,
}

pub fn run_on_vertex_inputs(module: &mut Module, context: &mut Context) -> PassResult {
    run(module, context, StorageClass::Input, Reach::PipelineEnds)
}

pub fn run_on_inputs(module: &mut Module, context: &mut Context) -> PassResult {
    run(module, context, StorageClass::Input, Reach::BetweenStages)
}

pub fn run_on_outputs(module: &mut Module, context: &mut Context) -> PassResult {
    run(module, context, StorageClass::Output, Reach::BetweenStages)
}

fn run(
    module: &mut Module,
    context: &mut Context,
    class: StorageClass,
    reach: Reach,
) -> PassResult {
    if context.options.preserve_interface {
        let reason = "no components are dropped, since the interface is to be preserved";
        context.remark(Id::NONE, || reason);
        return Ok(());
    }
    for variable in stage_variables(module, class) {
        let is_aggregate = matches!(module.op(variable.ty), Op::TypeStruct | Op::TypeArray);
        if !is_aggregate || module.has_decoration(variable.id, Decoration::BuiltIn) {
            continue;
        }
        let reason = if !is_within(module, &variable, class, reach) {
            "it must match another stage"
        } else if let Some(needed) = needed_parts(module, &variable)
            && let Some(count) = module.part_count(variable.ty)
        {
            if u64::from(needed) < count {
                shrink(module, &variable, class, needed);
            }
            continue;
        } else {
            "any of its parts may be used"
        };
        context.remark(variable.id, || {
            format!("the variable stays whole, since {reason}")
        });
    }
    Ok(())
}

fn is_within(module: &Module, variable: &StageVariable, class: StorageClass, reach: Reach) -> bool {
    let pipeline_end = match class {
        StorageClass::Input => ExecutionModel::Vertex,
        _ => ExecutionModel::Fragment,
    };
    let is_struct = module.op(variable.ty) == Op::TypeStruct;
    is_struct && reach == Reach::BetweenStages
        || variable.stages.iter().all(|&stage| stage == pipeline_end)
}

/// How many of the first parts all accesses stay within; at least one.
fn needed_parts(module: &Module, variable: &StageVariable) -> Option<u32> {
    let has_initializer = Variable::of(module, variable.id)?.initializer.is_some();
    if has_initializer || module.is_used_implicitly(variable.id) {
        return None;
    }
    let mut needed = 1;
    for user in module.users(variable.id) {
        let chain = AccessChain::of(module, user)?;
        let position = module.constant_u32(chain.indices.get(variable.vertex_levels())?)?;
        needed = position.checked_add(1)?.max(needed);
    }
    Some(needed)
}

/// Gives `variable` a type with only its first `count` parts.
fn shrink(module: &mut Module, variable: &StageVariable, class: StorageClass, count: u32) {
    let mut ty = match module.type_info(variable.ty) {
        Type::Array { element, .. } => {
            let length = module.u32_constant(count);
            module.array_type(element, length)
        }
        _ => first_members(module, variable.ty, count),
    };
    if let Some(array) = variable.vertices {
        let mut operands: Vec<Arg> = module.args(array).collect();
        operands[TypeArray::ELEMENT_TYPE] = ty.into();
        ty = module.intern(module.op(array), Id::NONE, &operands);
    }
    let pointer = module.pointer_type(class, ty);
    module.set_type(variable.id, pointer);
    module.hide_from_debugger(variable.id);
}

/// A new struct with the first `count` members of `old`, and their decorations and names.
fn first_members(module: &mut Module, old: Id, count: u32) -> Id {
    let members: Vec<Arg> = module.args(old).take(count as usize).collect();
    let new = module.add(Section::Globals, Op::TypeStruct, Id::NONE, members);

    // Both lists come latest first.
    let decorations: Vec<(Id, Option<u32>)> = module
        .decorations(old)
        .filter(|found| found.member.is_none_or(|member| member < count))
        .map(|found| (found.inst, found.member))
        .collect();
    for (inst, member) in decorations.into_iter().rev() {
        module.apply_decoration(inst, new, member);
    }

    let is_kept_name = |&id: &Id| {
        module.op(id) == Op::Name
            || MemberName::of(module, id).is_some_and(|name| name.member < count)
    };
    let users = module.weak_uses(old).map(|found| found.user);
    let names: Vec<Id> = users.filter(is_kept_name).collect();
    for name in names.into_iter().rev() {
        let mut operands: Vec<Arg> = module.args(name).collect();
        operands[Name::TARGET] = new.into();
        module.add(Section::Names, module.op(name), Id::NONE, operands);
    }
    new
}
