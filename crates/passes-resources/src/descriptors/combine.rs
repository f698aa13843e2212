//! Makes the images at the given bindings combined image samplers.
//!
//! ```text
//! %i = OpLoad %image                        %c = OpLoad %image
//! %c = OpSampledImage %i %sampler     =>
//! %v = OpImageSample %c                     %v = OpImageSample %c
//! ```
//!
//! That holds for a sampler with the image's own binding, whose variable stays: Vulkan lets it read the same
//! descriptor. Every other use takes the image out with `OpImage`.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use spirvana_grammar::Dim;
use spirvana_ir::Action;
use spirvana_ir::prelude::*;

use super::{Slot, bound_variables, element_of, parse_pair, slot_of, with_element};
use crate::split::unsupported;
use crate::variable_indices::derivation;

/// The `Sampled` operand of an image type that is used without a sampler.
const STORAGE: u32 = 2;

pub fn parse(argument: &str) -> Result<Action, String> {
    let slots: Option<FxHashSet<Slot>> = argument.split_whitespace().map(parse_pair).collect();
    let slots = slots.filter(|slots| !slots.is_empty());
    let slots = slots.ok_or(
        "must have pairs of a descriptor set and a binding as its argument, as in \"0:1 2:3\"",
    )?;
    Ok(Arc::new(move |module, context| {
        run(module, context, &slots)
    }))
}

fn run(module: &mut Module, context: &mut Context, slots: &FxHashSet<Slot>) -> PassResult {
    let (mut without_image, mut pending) = (slots.clone(), Vec::new());
    for (variable, slot) in bound_variables(module).filter(|(_, slot)| slots.contains(slot)) {
        let image = ImageType::of(module, element_of(module, module.ty(variable)));
        let Some(ImageType { sampled, dim, .. }) = image else {
            continue;
        };
        without_image.remove(&slot);
        if sampled == STORAGE
            || dim == Dim::SubpassData
            || dim == Dim::Buffer && module.version() >= Version::V1_6
        {
            context.warn(
                variable,
                "the image stays as it is, since its kind cannot have a sampler",
            );
        } else {
            pending.push(variable);
        }
    }
    let mut without_image = Vec::from_iter(without_image);
    without_image.sort_unstable();
    for (set, binding) in without_image {
        context.remark(Id::NONE, || {
            format!("there is no separate image at binding {binding} of set {set}")
        });
    }

    // A parameter changes with the first argument that does, and then all calls must agree.
    let mut callees = Vec::new();
    while let Some(pointer) = pending.pop() {
        if !combine_type(module, pointer) {
            continue;
        }
        for Use { user, position } in module.uses(pointer).collect::<Vec<_>>() {
            let image = module.ty(user);
            if derivation(module, user, pointer).is_some() {
                pending.push(user);
            } else if let Some(Call { callee, .. }) = Call::of(module, user) {
                pending.extend(module.parameters(callee).nth(position - Call::ARGUMENTS));
                callees.push(callee);
            } else if module.op(user) == Op::Load && module.op(image) == Op::TypeImage {
                combine_type(module, user);
                convert_users(module, user, image);
            } else {
                return Err(unsupported(user, module.op(user)));
            }
        }
    }
    callees.sort_unstable();
    callees.dedup();
    callees
        .into_iter()
        .try_for_each(|callee| update_signature(module, callee))
}

/// Puts a combined image sampler in place of the image in the type of `id`, and says whether there was one.
fn combine_type(module: &mut Module, id: Id) -> bool {
    let image = element_of(module, module.ty(id));
    let is_image = module.op(image) == Op::TypeImage;
    if is_image {
        let combined = module.intern(Op::TypeSampledImage, Id::NONE, &args![image]);
        let ty = with_element(module, module.ty(id), combined);
        module.set_type(id, ty);
    }
    is_image
}

fn update_signature(module: &mut Module, function: Function) -> PassResult {
    let definition = module.definition(function);
    let types: Vec<Id> = module
        .parameters(function)
        .map(|parameter| module.ty(parameter))
        .collect();
    let element = |ty| element_of(module, ty);
    let disagrees = |call: Call| {
        call.arguments
            .iter()
            .zip(&types)
            .any(|(id, &ty)| element(module.ty(id)) != element(ty))
    };
    if let Some(call) = module
        .users(definition)
        .find(|&user| Call::of(module, user).is_some_and(disagrees))
    {
        return Err(PassError::new(
            call,
            "other calls pass a converted image here; inline the calls first",
        ));
    }
    let signature = module.function_type(module.ty(definition), &types);
    module.set_arg(definition, FunctionDefinition::SIGNATURE, signature);
    Ok(())
}

/// Fits the users of `load`, which gave an `image`, to its new type.
fn convert_users(module: &mut Module, load: Id, image: Id) {
    let mut extracted = None;
    for Use { user, position } in module.uses(load).collect::<Vec<_>>() {
        let has_own_sampler = SampledImage::of(module, user)
            .is_some_and(|pair| is_same_descriptor(module, load, pair.sampler));
        if has_own_sampler && module.ty(user) == module.ty(load) {
            module.replace(user, load);
        } else {
            let extracted =
                *extracted.get_or_insert_with(|| module.after(load).op(Op::Image, image, &[load]));
            module.keep_non_uniform(load, extracted);
            module.set_arg(user, position, extracted);
        }
    }
}

fn is_same_descriptor(module: &Module, image: Id, mut sampler: Id) -> bool {
    while let Some(copy) = CopyObject::of(module, sampler) {
        sampler = copy.value;
    }
    let source = |value| {
        let pointer = Load::of(module, value)?.pointer;
        let variable = module.pointer_root(pointer);
        let indices = module.indices_from(variable, pointer)?.into_iter();
        let indices: Vec<_> = indices
            .map(|index| module.constant_bits(index).ok_or(index))
            .collect();
        Some((slot_of(module, variable)?, indices))
    };
    source(image).is_some_and(|image| Some(image) == source(sampler))
}
