//! Makes the images at the given bindings combined image samplers.
//!
//! ```text
//! %i = OpLoad %image                        %c = OpLoad %image
//! %c = OpSampledImage %i %sampler     =>
//! %v = OpImageSample %c                     %v = OpImageSample %c
//! ```
//!
//! That holds for a sampler with the image's own binding, whose variable stays: Vulkan lets it read
//! the same descriptor. Every other use takes the image out with `OpImage`.

use std::collections::BTreeSet;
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
    const FORM: &str =
        "must have pairs of a descriptor set and a binding as its argument, as in \"0:1 2:3\"";
    let slots: Option<FxHashSet<Slot>> = argument.split_whitespace().map(parse_pair).collect();
    let slots = slots.filter(|slots| !slots.is_empty()).ok_or(FORM)?;
    Ok(Arc::new(move |module, context| {
        run(module, context, &slots)
    }))
}

fn run(module: &mut Module, context: &mut Context, slots: &FxHashSet<Slot>) -> PassResult {
    let mut pending = images_at(module, context, slots);
    // A parameter changes with the first argument that does, and then all calls must agree.
    let mut callees = Vec::new();
    while let Some(pointer) = pending.pop() {
        if !combine_type(module, pointer) {
            continue;
        }
        let uses: Vec<Use> = module.uses(pointer).collect();
        for Use { user, position } in uses {
            let old_type = module.ty(user);
            if derivation(module, user, pointer).is_some() {
                pending.push(user);
            } else if let Some(Call { callee, .. }) = Call::of(module, user) {
                pending.extend(module.parameters(callee).nth(position - Call::ARGUMENTS));
                callees.push(callee);
            } else if module.op(user) == Op::Load && module.op(old_type) == Op::TypeImage {
                combine_type(module, user);
                convert_users(module, user, old_type);
            } else {
                return Err(unsupported(user, module.op(user)));
            }
        }
    }
    callees.sort_unstable();
    callees.dedup();
    for callee in callees {
        update_signature(module, callee)?;
    }
    Ok(())
}

/// The variables at `slots` that hold images which can have a sampler.
fn images_at(module: &Module, context: &mut Context, slots: &FxHashSet<Slot>) -> Vec<Id> {
    let mut without_image: BTreeSet<Slot> = slots.iter().copied().collect();
    let mut variables = Vec::new();
    for (variable, slot) in bound_variables(module).filter(|(_, slot)| slots.contains(slot)) {
        let Some(image) = ImageType::of(module, element_of(module, module.ty(variable))) else {
            continue;
        };
        without_image.remove(&slot);
        if can_have_a_sampler(module, image) {
            variables.push(variable);
        } else {
            let message = "the image stays as it is, since its kind cannot have a sampler";
            context.warn(variable, message);
        }
    }
    for (set, binding) in without_image {
        context.remark(Id::NONE, || {
            format!("there is no separate image at binding {binding} of set {set}")
        });
    }
    variables
}

fn can_have_a_sampler(module: &Module, image: ImageType) -> bool {
    match image.dim {
        Dim::SubpassData => false,
        Dim::Buffer if module.version() >= Version::V1_6 => false,
        _ => image.sampled != STORAGE,
    }
}

/// Puts a combined image sampler in place of the image in the type of `id`, and says whether there
/// was one.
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

/// Gives `function` the signature that its parameters now make, if all its calls fit that.
fn update_signature(module: &mut Module, function: Function) -> PassResult {
    let definition = module.definition(function);
    let parameters = module.parameters(function);
    let types: Vec<Id> = parameters.map(|parameter| module.ty(parameter)).collect();
    for user in module.users(definition) {
        let Some(call) = Call::of(module, user) else {
            continue;
        };
        for (argument, &ty) in call.arguments.iter().zip(&types) {
            if element_of(module, module.ty(argument)) != element_of(module, ty) {
                let message = "other calls pass a converted image here; inline the calls first";
                return Err(PassError::new(user, message));
            }
        }
    }
    let signature = module.function_type(module.ty(definition), &types);
    module.set_arg(definition, FunctionDefinition::SIGNATURE, signature);
    Ok(())
}

/// Fits the users of `load`, which gave an `image_type`, to its new type.
fn convert_users(module: &mut Module, load: Id, image_type: Id) {
    // The users that need the image alone share one `OpImage`.
    let mut image = None;
    let uses: Vec<Use> = module.uses(load).collect();
    for Use { user, position } in uses {
        let adds_own_sampler = SampledImage::of(module, user)
            .is_some_and(|pair| is_same_descriptor(module, load, pair.sampler));
        if adds_own_sampler && module.ty(user) == module.ty(load) {
            module.replace(user, load);
        } else {
            let image =
                *image.get_or_insert_with(|| module.after(load).op(Op::Image, image_type, &[load]));
            module.keep_non_uniform(load, image);
            module.set_arg(user, position, image);
        }
    }
}

fn is_same_descriptor(module: &Module, image: Id, mut sampler: Id) -> bool {
    while let Some(copy) = CopyObject::of(module, sampler) {
        sampler = copy.value;
    }
    let descriptor = descriptor_of(module, image);
    descriptor.is_some() && descriptor == descriptor_of(module, sampler)
}

/// An index into an array of descriptors. Constants of different types are equal if their values
/// are.
#[derive(PartialEq)]
enum Index {
    Constant(u64),
    Computed(Id),
}

/// The slot and the array element that `handle` is loaded from.
fn descriptor_of(module: &Module, handle: Id) -> Option<(Slot, Vec<Index>)> {
    let pointer = Load::of(module, handle)?.pointer;
    let variable = module.pointer_root(pointer);
    let classify = |index| match module.constant_bits(index) {
        Some(value) => Index::Constant(value),
        None => Index::Computed(index),
    };
    let indices = module.indices_from(variable, pointer)?;
    let element = indices.into_iter().map(classify).collect();
    Some((slot_of(module, variable)?, element))
}
