//! Splits each variable and parameter that is a combined image sampler, or an array of them, into an image and a
//! sampler. Both keep its decorations, and Vulkan lets both read the one descriptor at its binding.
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
    if !module
        .section(Section::Globals)
        .any(|id| module.op(id) == Op::TypeSampledImage)
    {
        return Ok(());
    }
    let mut separator = Separator::default();
    let mut replacements = Replacements::default();
    for id in module.section(Section::Globals).collect::<Vec<_>>() {
        if module.op(id) == Op::TypeFunction {
            split_signature(module, id);
        } else if module.op(id) == Op::Variable && is_combined(module, module.ty(id)) {
            replacements.insert(id, separator.split(module, id, None).into());
        }
    }
    for function in module.functions() {
        for parameter in module.parameters(function).collect::<Vec<_>>() {
            if is_combined(module, module.ty(parameter)) {
                separator.split(module, parameter, None);
            }
        }
    }
    let mut done = 0;
    while let Some(&whole) = separator.wholes.get(done) {
        separator.split_users(module, whole)?;
        done += 1;
    }
    for function in module.bodies() {
        for call in module
            .body(function)
            .filter(|&id| module.op(id) == Op::FunctionCall)
            .collect::<Vec<_>>()
        {
            separator.split_arguments(module, call)?;
        }
    }
    replacements.apply(module);
    separator.finish(module);
    remove_unused_types(module);
    Ok(())
}

fn is_combined(module: &Module, ty: Id) -> bool {
    module.op(element_of(module, ty)) == Op::TypeSampledImage
}

fn split_type(module: &mut Module, ty: Id) -> Halves {
    let Type::SampledImage { image } = module.type_info(element_of(module, ty)) else {
        return [ty; 2];
    };
    let sampler = module.intern(Op::TypeSampler, Id::NONE, &[]);
    [image, sampler].map(|element| with_element(module, ty, element))
}

fn split_signature(module: &mut Module, signature: Id) {
    let mut types = Vec::new();
    for ty in module.operands(signature).to_vec() {
        let is_parameter = !types.is_empty();
        if is_parameter && is_combined(module, ty) {
            types.extend(split_type(module, ty))
        } else {
            types.push(ty)
        }
    }
    if types.len() > module.words(signature).len() {
        module.set_args(signature, types.into_iter().map(Arg::from));
        let existing = module.canonical(signature);
        if existing != signature {
            module.replace(signature, existing);
        }
    }
}

#[derive(Default)]
struct Separator {
    halves: FxHashMap<Id, Halves>,
    /// The keys of `halves`, each after the one that it comes from.
    wholes: Vec<Id>,
}

impl Separator {
    /// Puts two copies of `whole` before it, which take `sources` as their first operand.
    fn split(&mut self, module: &mut Module, whole: Id, sources: Option<Halves>) -> Halves {
        let types = split_type(module, module.ty(whole));
        let halves = [(0, "image"), (1, "sampler")].map(|(half, suffix)| {
            let copy = module.duplicate(whole);
            module.set_type(copy, types[half]);
            sources.inspect(|sources| module.set_arg(copy, 0, sources[half]));
            module.move_before(copy, whole);
            if let Some(name) = module.name(whole).filter(|_| sources.is_none()) {
                module.add_name(copy, &format!("{name}_{suffix}"));
            }
            copy
        });
        self.record(whole, halves);
        halves
    }

    fn record(&mut self, whole: Id, halves: Halves) {
        self.halves.insert(whole, halves);
        self.wholes.push(whole);
    }

    fn split_users(&mut self, module: &mut Module, whole: Id) -> PassResult {
        let (halves, is_single) = (
            self.halves[&whole],
            module.op(module.ty(whole)) == Op::TypeSampledImage,
        );
        for user in module.users(whole).collect::<Vec<_>>() {
            match module.op(user) {
                Op::FunctionCall => {}
                Op::CopyObject if is_single && !module.is_used(user) => {}
                Op::CopyObject => {
                    halves
                        .iter()
                        .for_each(|&half| module.keep_non_uniform(user, half));
                    self.record(user, halves);
                }
                Op::Load | Op::AccessChain | Op::InBoundsAccessChain | Op::CompositeExtract
                    if is_combined(module, module.ty(user)) =>
                {
                    self.split(module, user, Some(halves));
                }
                op if !is_single || PASSES_ON.contains(&op) => return Err(unsupported(user, op)),
                _ => {}
            }
        }
        Ok(())
    }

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
                return Err(PassError::new(
                    call,
                    "an argument has no sampler of its own to pass; inline the call first",
                ));
            }
        }
        if operands.len() > module.words(call).len() {
            module.set_args(call, operands.into_iter().map(Arg::from));
        }
        Ok(())
    }

    /// Removes what was split, and joins the halves again for the instructions that sample.
    fn finish(self, module: &mut Module) {
        let mut functions = Vec::new();
        for &whole in self.wholes.iter().rev() {
            let (ty, halves) = (module.ty(whole), self.halves[&whole].map(Arg::from));
            let Some(function) = module.function_of(whole) else {
                continue;
            };
            let is_joined = module.op(ty) == Op::TypeSampledImage
                && (module.is_used(whole) || module.op(whole) == Op::Load);
            if !is_joined {
                module.remove(whole);
                continue;
            }
            functions.push(function);
            if module.op(whole) == Op::FunctionParameter {
                let joined =
                    module
                        .at_start(module.entry(function))
                        .inst(Op::SampledImage, ty, halves);
                module.replace(whole, joined);
            } else {
                module.rewrite(whole, Op::SampledImage, halves);
                module.remove_decorations(whole, |found| found.kind != Decoration::NonUniform);
            }
        }
        functions.sort_unstable();
        functions.dedup();
        functions
            .into_iter()
            .for_each(|function| module.localize_sampled_images(function));
    }
}

/// Removes the pointers to and arrays of combined image samplers that nothing needs.
fn remove_unused_types(module: &mut Module) {
    let is_wrapper = |module: &Module, ty| wrapped(module, ty).is_some() && is_combined(module, ty);
    let mut pending: Vec<Id> = module
        .section(Section::Globals)
        .filter(|&ty| is_wrapper(module, ty))
        .collect();
    let result_types = module.everything().map(|id| module.ty(id));
    let in_use: FxHashSet<Id> = result_types.filter(|&ty| is_wrapper(module, ty)).collect();
    while let Some(ty) = pending.pop() {
        if !in_use.contains(&ty) && !module.is_used(ty) && !module.is_removed(ty) {
            pending.extend(wrapped(module, ty).filter(|&inner| is_wrapper(module, inner)));
            module.remove(ty);
        }
    }
}
