//! Splits each variable and parameter that is a combined image sampler, or an array of them, into
//! an image and a sampler. Both keep its decorations, and Vulkan lets both read the one descriptor
//! at its binding.
//!
//! ```text
//! %c = OpLoad %combined    =>    %i = OpLoad %image
//!                                %s = OpLoad %sampler
//!                                %c = OpSampledImage %i %s
//! ```

use rustc_hash::{FxHashMap, FxHashSet};
use spirvana_ir::prelude::*;

use super::{element_of, with_element, wrapped};
use crate::split::{Replacements, unsupported};

/// An image and its sampler, or the same pointers to or arrays of them.
type Halves = [Id; 2];

/// These may take a loaded image sampler, but not the result of `OpSampledImage`.
const PASSES_ON: [Op; 6] = [
    Op::Phi,
    Op::Select,
    Op::Store,
    Op::ReturnValue,
    Op::CompositeConstruct,
    Op::CompositeInsert,
];

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    let globals: Vec<Id> = module.section(Section::Globals).collect();
    if !globals
        .iter()
        .any(|&id| module.op(id) == Op::TypeSampledImage)
    {
        return Ok(());
    }

    // First the variables and parameters, then all that comes from them, and last the calls.
    let mut separator = Separator::default();
    let mut replacements = Replacements::default();
    for id in globals {
        if module.op(id) == Op::TypeFunction {
            split_signature(module, id);
        } else if module.op(id) == Op::Variable && is_combined(module, module.ty(id)) {
            replacements.insert(id, separator.split_root(module, id).into());
        }
    }
    for function in module.functions() {
        let parameters: Vec<Id> = module.parameters(function).collect();
        for parameter in parameters {
            if is_combined(module, module.ty(parameter)) {
                separator.split_root(module, parameter);
            }
        }
    }
    // The list grows as users are split.
    let mut done = 0;
    while let Some(&whole) = separator.wholes.get(done) {
        separator.split_users(module, whole)?;
        done += 1;
    }
    for function in module.bodies() {
        let mut cursor = Cursor::function(module, function);
        while let Some(id) = cursor.next(module) {
            if module.op(id) == Op::FunctionCall {
                separator.split_arguments(module, id)?;
            }
        }
    }

    replacements.apply(module);
    separator.finish(module);
    remove_unused_types(module);
    Ok(())
}

/// Whether `ty` is a combined image sampler, or an array of them, or a pointer to either.
fn is_combined(module: &Module, ty: Id) -> bool {
    module.op(element_of(module, ty)) == Op::TypeSampledImage
}

/// The types of the halves of a `ty` that [is combined](is_combined).
fn split_type(module: &mut Module, ty: Id) -> Halves {
    let Type::SampledImage { image } = module.type_info(element_of(module, ty)) else {
        unreachable!("only combined image samplers are split");
    };
    let sampler = module.intern(Op::TypeSampler, Id::NONE, &[]);
    [image, sampler].map(|element| with_element(module, ty, element))
}

fn split_signature(module: &mut Module, signature: Id) {
    let old_types = module.operands(signature).to_vec();
    let (&result, parameters) = old_types.split_first().expect("a signature has a result");
    let mut types = vec![result];
    for &ty in parameters {
        if is_combined(module, ty) {
            types.extend(split_type(module, ty));
        } else {
            types.push(ty);
        }
    }
    if types.len() == old_types.len() {
        return;
    }
    module.set_args(signature, types.into_iter().map(Arg::from));
    // A module may declare each function type only once.
    let existing = module.canonical(signature);
    if existing != signature {
        module.replace(signature, existing);
    }
}

#[derive(Default)]
struct Separator {
    halves: FxHashMap<Id, Halves>,
    /// The keys of `halves`, each after the one that it comes from.
    wholes: Vec<Id>,
}

impl Separator {
    /// Splits a variable or a parameter, and names its halves after it.
    fn split_root(&mut self, module: &mut Module, whole: Id) -> Halves {
        let halves = self.split(module, whole);
        if let Some(name) = module.name(whole).map(String::from) {
            let [image, sampler] = halves;
            module.add_name(image, &format!("{name}_image"));
            module.add_name(sampler, &format!("{name}_sampler"));
        }
        halves
    }

    /// Puts two copies of `whole` before it, each with the type of its half.
    fn split(&mut self, module: &mut Module, whole: Id) -> Halves {
        let halves = split_type(module, module.ty(whole)).map(|ty| {
            let half = module.duplicate(whole);
            module.set_type(half, ty);
            module.move_before(half, whole);
            half
        });
        self.record(whole, halves);
        halves
    }

    fn record(&mut self, whole: Id, halves: Halves) {
        self.halves.insert(whole, halves);
        self.wholes.push(whole);
    }

    fn split_users(&mut self, module: &mut Module, whole: Id) -> PassResult {
        let halves = self.halves[&whole];
        // One loaded image sampler can be joined again. A pointer or an array cannot.
        let can_be_joined = module.op(module.ty(whole)) == Op::TypeSampledImage;
        let uses: Vec<Use> = module.uses(whole).collect();
        for Use { user, position } in uses {
            match module.op(user) {
                Op::FunctionCall => {}
                Op::CopyObject if can_be_joined && !module.is_used(user) => {}
                Op::CopyObject => {
                    for half in halves {
                        module.keep_non_uniform(user, half);
                    }
                    self.record(user, halves);
                }
                Op::Load | Op::AccessChain | Op::InBoundsAccessChain | Op::CompositeExtract
                    if is_combined(module, module.ty(user)) =>
                {
                    for (user_half, half) in self.split(module, user).into_iter().zip(halves) {
                        module.set_arg(user_half, position, half);
                    }
                }
                op if !can_be_joined || PASSES_ON.contains(&op) => {
                    return Err(unsupported(user, op));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Passes two arguments in place of each combined one.
    fn split_arguments(&self, module: &mut Module, call: Id) -> PassResult {
        let mut operands = vec![module.arg(call, Call::CALLEE)];
        for argument in module.operands(call).after(Call::ARGUMENTS).to_vec() {
            if !is_combined(module, module.ty(argument)) {
                operands.push(argument);
            } else if let Some(halves) = self.halves.get(&argument) {
                operands.extend(halves);
            } else if let Some(SampledImage { image, sampler }) = SampledImage::of(module, argument)
            {
                operands.extend([image, sampler]);
            } else if module.op(argument) == Op::Undef {
                operands.extend(split_type(module, module.ty(argument)).map(|ty| module.undef(ty)));
            } else {
                let message =
                    "an argument has no sampler of its own to pass; inline the call first";
                return Err(PassError::new(call, message));
            }
        }
        if operands.len() > module.words(call).len() {
            module.set_args(call, operands.into_iter().map(Arg::from));
        }
        Ok(())
    }

    /// Removes what was split, and joins the halves again for the instructions that sample.
    fn finish(self, module: &mut Module) {
        let mut changed_functions = Vec::new();
        // Users go first, so that what they leave unused can go too.
        for &whole in self.wholes.iter().rev() {
            let Some(function) = module.function_of(whole) else {
                continue;
            };
            let is_needed = module.is_used(whole) || module.op(whole) == Op::Load;
            if is_needed && module.op(module.ty(whole)) == Op::TypeSampledImage {
                join(module, function, whole, self.halves[&whole]);
                changed_functions.push(function);
            } else {
                module.remove(whole);
            }
        }
        // Unlike what it replaces, an `OpSampledImage` may be used only in its own block.
        changed_functions.sort_unstable();
        changed_functions.dedup();
        for function in changed_functions {
            module.localize_handles(function);
        }
    }
}

/// Replaces `whole` with an `OpSampledImage` of its halves.
fn join(module: &mut Module, function: Function, whole: Id, halves: Halves) {
    let ty = module.ty(whole);
    let mut code = if module.op(whole) == Op::FunctionParameter {
        module.at_start(module.entry(function))
    } else {
        module.before(whole)
    };
    let joined = code.op(Op::SampledImage, ty, &halves);
    module.replace(whole, joined);
}

/// Removes the pointers to and arrays of combined image samplers that nothing needs.
fn remove_unused_types(module: &mut Module) {
    let is_wrapper = |module: &Module, ty| wrapped(module, ty).is_some() && is_combined(module, ty);
    // A result type is in no use list.
    let result_types = module.everything().map(|id| module.ty(id));
    let in_use: FxHashSet<Id> = result_types.filter(|&ty| is_wrapper(module, ty)).collect();

    let globals = module.section(Section::Globals);
    let mut pending: Vec<Id> = globals.filter(|&ty| is_wrapper(module, ty)).collect();
    while let Some(ty) = pending.pop() {
        if !in_use.contains(&ty) && !module.is_used(ty) && !module.is_removed(ty) {
            pending.extend(wrapped(module, ty).filter(|&inner| is_wrapper(module, inner)));
            module.remove(ty);
        }
    }
}
