//! Takes apart arrays and structs of descriptors. A part's binding is the whole's, plus one for
//! each descriptor before it.
//!
//! ```text
//! %t = OpVariable image[3], Binding 4        %t2 = OpVariable image, Binding 6
//! %p = OpAccessChain %t 2              =>
//! %i = OpLoad %p                             %i = OpLoad %t2
//! ```
//!
//! A variable index first becomes a switch. Only the parts that are used or listed by an entry
//! point get variables.

use rustc_hash::{FxHashMap, FxHashSet};
use spirvana_interface::Measures;
use spirvana_ir::prelude::*;

use super::{Slot, bound_variables};
use crate::split::{MAX_PARTS, Policy, Whole, advance, split_variables};
use crate::variable_indices::VariableIndices;

/// The decorations that number a variable, and so grow from one part to the next.
const NUMBERINGS: [Decoration; 3] = [
    Decoration::InputAttachmentIndex,
    Decoration::Location,
    Decoration::Binding,
];

/// Which composites are taken apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kinds {
    Arrays,
    /// Structs, and the arrays that hold them.
    Structs,
    Both,
}

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    flatten(module, context, Kinds::Both)
}

pub fn run_on_arrays(module: &mut Module, context: &mut Context) -> PassResult {
    flatten(module, context, Kinds::Arrays)
}

pub fn run_on_structs(module: &mut Module, context: &mut Context) -> PassResult {
    flatten(module, context, Kinds::Structs)
}

/// Only makes the indices constant.
pub fn run_on_indices(module: &mut Module, context: &mut Context) -> PassResult {
    let mut roots: Vec<Id> = bound_variables(module)
        .map(|(variable, _)| variable)
        .collect();
    // In a kernel, this storage class holds plain constants.
    if module.has_capability(Capability::Shader) {
        let points_to_descriptors =
            |&id: &Id| module.storage_class(id) == Some(StorageClass::UniformConstant);
        for function in module.bodies() {
            roots.extend(module.parameters(function).filter(points_to_descriptors));
        }
    }

    let mut indices = VariableIndices::default();
    for root in roots {
        remark_on_unknown_length(module, context, root);
        indices.find(module, root, false, |ty| holds_descriptors(module, ty));
    }
    context.warnings.extend(indices.replace(module));
    Ok(())
}

fn flatten(module: &mut Module, context: &mut Context, kinds: Kinds) -> PassResult {
    let mut policy = Descriptors {
        kinds,
        preserves_bindings: context.options.preserve_bindings,
        counts: Measures::default(),
        origins: FxHashMap::default(),
    };
    let mut wholes = Vec::new();
    for (variable, _) in bound_variables(module) {
        // OpenGL's counters lie one after another in one binding.
        if module.storage_class(variable) == Some(StorageClass::AtomicCounter) {
            continue;
        }
        match module.pointee(variable) {
            Some(ty) if policy.splits(module, ty) => wholes.push(Whole {
                variable,
                ty,
                vertices: None,
            }),
            _ if kinds == Kinds::Structs => {}
            _ => remark_on_unknown_length(module, context, variable),
        }
    }

    let old_slots: FxHashMap<Id, Slot> = bound_variables(module).collect();
    split_variables(module, wholes, &mut policy)?;
    policy.warn_of_new_conflicts(module, context, &old_slots);
    Ok(())
}

fn remark_on_unknown_length(module: &Module, context: &mut Context, variable: Id) {
    if let Some(ty) = module.pointee(variable)
        && module.without_arrays(ty) != ty
        && module.part_count(ty).is_none()
    {
        let reason = "the array is left alone, since its length is not known";
        context.remark(variable, || reason);
    }
}

/// Whether `ty`, in a bound variable, is an array or a struct of descriptors. A struct with a
/// layout is the contents of one buffer.
fn holds_descriptors(module: &Module, ty: Id) -> bool {
    let is_layout = |kind| {
        matches!(
            kind,
            Decoration::Block | Decoration::BufferBlock | Decoration::Offset
        )
    };
    match module.op(ty) {
        Op::TypeArray => true,
        Op::TypeStruct => !module.decorations(ty).any(|found| is_layout(found.kind)),
        _ => false,
    }
}

struct Descriptors {
    kinds: Kinds,
    preserves_bindings: bool,
    counts: Measures<u64>,
    /// The variable of the input that each new one is a part of.
    origins: FxHashMap<Id, Id>,
}

impl Descriptors {
    fn origin(&self, variable: Id) -> Id {
        self.origins.get(&variable).copied().unwrap_or(variable)
    }

    /// How many bindings `ty` takes when flattened.
    fn binding_count(&mut self, module: &Module, ty: Id) -> u64 {
        self.counts.measure(module, ty.word(), |word, known| {
            let ty = module.handle(word);
            if !holds_descriptors(module, ty) {
                return 1;
            }
            match (module.type_info(ty), module.part_count(ty)) {
                (Type::Struct { members }, _) => {
                    let counts = members.iter().map(|member| known.get(member.word()));
                    counts.fold(0, u64::saturating_add)
                }
                (Type::Array { element, .. }, Some(length)) => {
                    known.get(element.word()).saturating_mul(length)
                }
                // An array of unknown length stays whole.
                _ => 1,
            }
        })
    }

    /// How many bindings the parts of `whole` before the one at `index` take.
    fn bindings_before(&mut self, module: &Module, whole: Whole, index: u32) -> u64 {
        let Type::Struct { members } = module.type_info(whole.ty) else {
            let each = self.binding_count(module, whole.part_type(module, index));
            return each.saturating_mul(index.into());
        };
        let earlier = members.iter().take(index as usize);
        let counts = earlier.map(|member| self.binding_count(module, member));
        counts.fold(0, u64::saturating_add)
    }

    /// Warns where parts of variables from different `old_slots` now have the same one. Variables
    /// that shared a binding before are meant to.
    fn warn_of_new_conflicts(
        &self,
        module: &Module,
        context: &mut Context,
        old_slots: &FxHashMap<Id, Slot>,
    ) {
        // For each slot, the old slot of the first variable that is there now.
        let mut first_claims = FxHashMap::<Slot, Slot>::default();
        let mut reported = FxHashSet::default();
        for (variable, slot) in bound_variables(module) {
            let origin = self.origin(variable);
            let old_slot = old_slots[&origin];
            let first_claim = *first_claims.entry(slot).or_insert(old_slot);
            if first_claim != old_slot && reported.insert(origin) {
                let (set, binding) = slot;
                let message = format!(
                    "a part now shares binding {binding} of set {set} with another variable"
                );
                context.warn(origin, message);
            }
        }
    }
}

impl Policy for Descriptors {
    fn splits(&mut self, module: &Module, ty: Id) -> bool {
        let is_array = module.op(ty) == Op::TypeArray;
        let leads_to_struct = holds_descriptors(module, module.without_arrays(ty));
        let is_wanted = match self.kinds {
            Kinds::Arrays => is_array,
            Kinds::Structs => leads_to_struct,
            Kinds::Both => true,
        };
        is_wanted && holds_descriptors(module, ty) && module.part_count(ty).is_some()
    }

    fn keeps_unused(&mut self, module: &Module, whole: Whole) -> Result<bool, PassError> {
        let origin = self.origin(whole.variable);
        let ty = module.pointee(origin).expect("only typed variables split");
        let is_small = self.binding_count(module, ty) <= MAX_PARTS;
        if self.preserves_bindings && !is_small {
            let message = format!("it has over {MAX_PARTS} bindings to preserve");
            return Err(PassError::new(origin, message));
        }
        let is_listed = module.entry_points_listing(origin).next().is_some();
        Ok(self.preserves_bindings || is_small && is_listed)
    }

    fn place(&mut self, module: &mut Module, whole: Whole, part: Id, index: u32) -> PassResult {
        self.origins.insert(part, self.origin(whole.variable));

        // A member's decorations become the variable's, except those that only members can have.
        let is_matrix_layout = |kind| {
            matches!(
                kind,
                Decoration::RowMajor | Decoration::ColMajor | Decoration::MatrixStride
            )
        };
        let inherited: Vec<Id> = module
            .decorations(whole.ty)
            .filter(|found| found.member == Some(index) && !is_matrix_layout(found.kind))
            .map(|found| found.inst)
            .collect();
        for inst in inherited {
            module.apply_decoration(inst, part, None);
        }

        let distance = self.bindings_before(module, whole, index);
        for kind in NUMBERINGS {
            advance(module, part, kind, distance)?;
        }
        Ok(())
    }
}
