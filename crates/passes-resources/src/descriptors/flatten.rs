//! Takes apart arrays and structs of descriptors. A part's binding is the whole's, plus one for each descriptor before it.
//!
//! ```text
//! %t = OpVariable image[3], Binding 4        %t2 = OpVariable image, Binding 6
//! %p = OpAccessChain %t 2              =>
//! %i = OpLoad %p                             %i = OpLoad %t2
//! ```
//!
//! A variable index first becomes a switch. Only the parts that are used or listed by an entry point get variables.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvana_ir::prelude::*;

use super::{Slot, bound_variables};
use crate::measure::{Measures, measure, sum_of_parts};
use crate::split::{MAX_PARTS, Policy, Whole, advance, split_variables};
use crate::variable_indices::VariableIndices;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    Descriptors {
        splits_arrays: true,
        splits_structs: true,
        ..Default::default()
    }
    .run(module, context)
}

pub fn run_on_arrays(module: &mut Module, context: &mut Context) -> PassResult {
    Descriptors {
        splits_arrays: true,
        ..Default::default()
    }
    .run(module, context)
}

pub fn run_on_structs(module: &mut Module, context: &mut Context) -> PassResult {
    Descriptors {
        splits_structs: true,
        ..Default::default()
    }
    .run(module, context)
}

/// Only makes the indices constant.
pub fn run_on_indices(module: &mut Module, context: &mut Context) -> PassResult {
    let (mut indices, mut counts) = (VariableIndices::default(), Measures::default());
    let parameters = module
        .bodies()
        .into_iter()
        .flat_map(|function| module.parameters(function));
    let parameters =
        parameters.filter(|&id| module.storage_class(id) == Some(StorageClass::UniformConstant));
    let parameters = parameters.filter(|_| module.has_capability(Capability::Shader));
    for variable in bound_variables(module)
        .map(|(variable, _)| variable)
        .chain(parameters)
    {
        remark_on_unknown_length(module, context, variable);
        indices.find(module, variable, false, |ty| {
            descriptor_count(module, &mut counts, ty).is_some()
        });
    }
    context.warnings.extend(indices.replace(module));
    Ok(())
}

fn remark_on_unknown_length(module: &Module, context: &mut Context, variable: Id) {
    if module
        .pointee(variable)
        .is_some_and(|ty| module.without_arrays(ty) != ty && module.part_count(ty).is_none())
    {
        context.remark(
            variable,
            || "the array is left alone, since its length is not known",
        );
    }
}

/// How many bindings `ty` takes when flattened, if it is an array or a struct of descriptors.
fn descriptor_count(module: &Module, counts: &mut Measures<u64>, ty: Id) -> Option<u64> {
    let holds_descriptors = |ty| match module.op(ty) {
        Op::TypeArray => true,
        Op::TypeStruct => !module.decorations(ty).any(|found| {
            matches!(
                found.kind,
                Decoration::Block | Decoration::BufferBlock | Decoration::Offset
            )
        }),
        _ => false,
    };
    let rule = |ty, known: &_| {
        sum_of_parts(module, ty, known)
            .filter(|_| holds_descriptors(ty))
            .unwrap_or(1)
    };
    let count = measure(module, counts, ty, rule);
    holds_descriptors(ty).then_some(count)
}

#[derive(Default)]
struct Descriptors {
    splits_arrays: bool,
    splits_structs: bool,
    preserves_bindings: bool,
    counts: Measures<u64>,
    /// The variable of the input that each new one is a part of.
    origins: FxHashMap<Id, Id>,
}

impl Descriptors {
    fn run(mut self, module: &mut Module, context: &mut Context) -> PassResult {
        self.preserves_bindings = context.options.preserve_bindings;
        let (mut wholes, mut old_slots) = (Vec::new(), FxHashMap::default());
        for (variable, slot) in bound_variables(module) {
            old_slots.insert(variable, slot);
            match module.pointee(variable) {
                // OpenGL's counters lie one after another in one binding.
                _ if module.storage_class(variable) == Some(StorageClass::AtomicCounter) => {}
                Some(ty) if self.splits(module, ty) => wholes.push(Whole {
                    variable,
                    ty,
                    vertices: None,
                }),
                _ if self.splits_arrays => remark_on_unknown_length(module, context, variable),
                _ => {}
            }
        }
        split_variables(module, wholes, &mut self)?;

        // Variables that shared a binding before are meant to.
        let (mut old_slot_at, mut reported) =
            (FxHashMap::<Slot, Slot>::default(), FxHashSet::default());
        for (variable, slot @ (set, binding)) in bound_variables(module) {
            let origin = self.origin(variable);
            if *old_slot_at.entry(slot).or_insert(old_slots[&origin]) != old_slots[&origin]
                && reported.insert(origin)
            {
                context.warn(
                    origin,
                    format!(
                        "a part now shares binding {binding} of set {set} with another variable"
                    ),
                );
            }
        }
        Ok(())
    }

    fn origin(&self, variable: Id) -> Id {
        self.origins.get(&variable).copied().unwrap_or(variable)
    }

    fn count(&mut self, module: &Module, ty: Id) -> u64 {
        descriptor_count(module, &mut self.counts, ty).unwrap_or(1)
    }
}

impl Policy for Descriptors {
    fn splits(&mut self, module: &Module, ty: Id) -> bool {
        let mut is_composite = |ty| descriptor_count(module, &mut self.counts, ty).is_some();
        module.part_count(ty).is_some()
            && is_composite(ty)
            && (self.splits_arrays && module.op(ty) == Op::TypeArray
                || self.splits_structs && is_composite(module.without_arrays(ty)))
    }

    fn keeps_unused(&mut self, module: &Module, whole: Whole) -> Result<bool, PassError> {
        let origin = self.origin(whole.variable);
        let is_small = self.count(module, module.pointee(origin).unwrap_or_default()) <= MAX_PARTS;
        if self.preserves_bindings && !is_small {
            return Err(PassError::new(
                origin,
                format!("it has over {MAX_PARTS} bindings to preserve"),
            ));
        }
        Ok(self.preserves_bindings
            || is_small && module.entry_points_listing(origin).next().is_some())
    }

    fn place(&mut self, module: &mut Module, whole: Whole, part: Id, index: u32) -> PassResult {
        self.origins.insert(part, self.origin(whole.variable));
        let before = match module.type_info(whole.ty) {
            Type::Struct { members } => {
                members.iter().take(index as usize).fold(0, |sum, member| {
                    self.count(module, member).saturating_add(sum)
                })
            }
            _ => self
                .count(module, module.part_type(whole.ty, 0).unwrap_or_default())
                .saturating_mul(index.into()),
        };
        let of_member = module
            .decorations(whole.ty)
            .filter(|found| found.member == Some(index));
        let of_member = of_member.filter(|found| {
            !matches!(
                found.kind,
                Decoration::RowMajor | Decoration::ColMajor | Decoration::MatrixStride
            )
        });
        for inst in of_member.map(|found| found.inst).collect::<Vec<_>>() {
            module.apply_decoration(inst, part, None);
        }
        let numberings = [
            Decoration::InputAttachmentIndex,
            Decoration::Location,
            Decoration::Binding,
        ];
        numberings
            .into_iter()
            .try_for_each(|kind| advance(module, part, kind, before))
    }
}
