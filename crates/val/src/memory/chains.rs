//! Access chains, typed and untyped.

use super::rules::*;
use super::{descriptor_indexing, roots, storage};
use crate::prelude::*;

#[inline]
pub(crate) const fn is_chain(op: Op) -> bool {
    op.is_access_chain() || op.is_untyped_access_chain()
}

/// The operands of any of the eight access chains.
pub(crate) struct Chain<'a> {
    pub base: u32,
    /// The type that the first index selects from.
    pub base_type: Type<'a>,
    /// How many objects away from the base it starts, if it is a pointer access chain.
    pub element: Option<u32>,
    pub indexes: &'a [u32],
}

/// One index of an access chain.
pub(crate) struct Step<'a> {
    /// The type that it selects from.
    pub composite: Type<'a>,
    pub index: u32,
    /// Its value, if `composite` is a structure.
    pub member: Option<u32>,
}

impl<'a> Chain<'a> {
    #[inline(always)]
    pub fn new(m: &'a Module, inst: Instruction<'a>) -> Self {
        let typed = |base, element, indexes| Self {
            base,
            base_type: m.type_of(base).pointee(),
            element,
            indexes,
        };
        match inst.op {
            Op::AccessChain | Op::InBoundsAccessChain => {
                let chain = views::AccessChain::read(inst.args());
                typed(chain.base, None, chain.indices)
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let chain = views::PtrAccessChain::read(inst.args());
                typed(chain.base, Some(chain.element), chain.indices)
            }
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
                let chain = views::UntypedAccessChainKHR::read(inst.args());
                Self {
                    base: chain.base,
                    base_type: m.ty(chain.base_type),
                    element: None,
                    indexes: chain.indices,
                }
            }
            _ => {
                let chain = views::UntypedPtrAccessChainKHR::read(inst.args());
                Self {
                    base: chain.base,
                    base_type: m.ty(chain.base_type),
                    element: Some(chain.element),
                    indexes: chain.indices,
                }
            }
        }
    }

    /// Its indexes, up to the first that selects nothing.
    pub fn steps(&self, m: &'a Module) -> impl Iterator<Item = Step<'a>> {
        let mut reached = self.base_type;
        self.indexes.iter().map_while(move |&index| {
            let composite = reached;
            let member = if composite.is_struct() {
                Some(u32::try_from(m.constant(index)?).ok()?)
            } else {
                None
            };
            reached = composite.part(member.unwrap_or(0))?;
            Some(Step {
                composite,
                index,
                member,
            })
        })
    }
}

/// The part of `composite` that the value `index` selects.
#[inline(always)]
fn select<'a>(m: &Module, composite: Type<'a>, index: u32) -> Check<Type<'a>> {
    expect!(
        m.type_of(index).is_int(),
        ACCESS_CHAIN_INDEX,
        "an index",
        m.type_of(index),
        "an integer scalar"
    );
    if !composite.is_struct() {
        expect!(
            composite.part(0).is_some(),
            ACCESS_CHAIN_INDEX,
            format_args!("what {} indexes", m.name(index)),
            composite,
            "a composite"
        );
        return Ok(composite.element());
    }
    match m.signed_constant(index) {
        Some(member) if (0..composite.count.into()).contains(&member) => {
            Ok(composite.member(member as u32))
        }
        Some(member) => fail!(
            ACCESS_CHAIN_INDEX.about(composite.id),
            "an index into {composite} must be below its {} members, found {member}",
            composite.count
        ),
        None => fail!(
            ACCESS_CHAIN_INDEX.about(index),
            "an index into the structure {composite} must be an OpConstant, found {}",
            m.def(index).op.name()
        ),
    }
}

pub(super) fn check(m: &Module, inst: Instruction) -> Check {
    let chain = Chain::new(m, inst);
    let result = m.result_type(inst);
    let is_untyped = inst.op.is_untyped_access_chain();
    let storage = check_pointers(result, m.type_of(chain.base), is_untyped)?;
    if is_untyped {
        check_base_type(m, &chain)?;
    }
    let reached = check_indexes(m, &chain, storage)?;
    expect!(
        is_untyped || result.pointee() == reached,
        ACCESS_CHAIN_TYPE,
        "Result Type",
        result,
        "a pointer to {reached}, which the indexes reach"
    );
    if let Some(element) = chain.element {
        check_element(m, &chain, element, storage)?;
    }
    match storage {
        StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer
            if chain.base_type.is_array() && m.is_vulkan() =>
        {
            m.warn(inst, || descriptor_indexing::check(m, &chain, storage));
        }
        StorageClass::PhysicalStorageBuffer if chain.base_type.contains(Contains::MATRIX) => {
            m.warn(inst, || check_row_major_uses(m, inst, &chain));
        }
        _ => {}
    }
    Ok(())
}

/// Checks the types of the result and of the base, and gives their storage class.
#[inline(always)]
fn check_pointers(result: Type, base: Type, is_untyped: bool) -> Check<StorageClass> {
    let expected = if is_untyped {
        Op::TypeUntypedPointerKHR
    } else {
        Op::TypePointer
    };
    expect!(
        result.op == expected,
        ACCESS_CHAIN_TYPE,
        "Result Type",
        result,
        "an {}",
        expected.name()
    );
    let Some(storage) = base.storage.filter(|_| is_untyped || base.op == expected) else {
        return fail!(
            POINTER_EXPECTED.about(base.id),
            "Base must be a {}pointer, found {base}",
            if is_untyped { "" } else { "typed " }
        );
    };
    expect!(
        result.storage == base.storage,
        ACCESS_CHAIN_TYPE,
        "Result Type",
        result,
        "a pointer into {storage} storage, as Base is"
    );
    Ok(storage)
}

/// Checks the indexes, and gives the type that they reach.
#[inline(always)]
fn check_indexes<'a>(m: &Module, chain: &Chain<'a>, storage: StorageClass) -> Check<Type<'a>> {
    let limit = m.options.limits.access_chain_indexes;
    let count = chain.indexes.len();
    ensure!(
        count <= limit as usize,
        ACCESS_CHAIN_INDEX,
        "an access chain can have {limit} indexes at most, found {count}"
    );
    let must_be_positive = m.restricts_pointers(storage);
    let mut reached = chain.base_type;
    for &index in chain.indexes {
        if must_be_positive
            && !reached.is_struct()
            && m.type_of(index).signed
            && let Some(value) = m.signed_constant(index)
        {
            ensure!(
                value >= 0,
                ACCESS_CHAIN_INDEX,
                "an index from a logical pointer cannot be negative, found {value}"
            );
        }
        reached = select(m, reached, index)?;
    }
    Ok(reached)
}

fn check_base_type(m: &Module, chain: &Chain) -> Check {
    let ty = chain.base_type;
    expect!(
        ty.exists() && !ty.is_pointer(),
        ACCESS_CHAIN_TYPE,
        "Base Type",
        ty,
        "a type other than a pointer"
    );
    // An array of blocks is an array of descriptors. It cannot be seen as memory, nor memory as
    // one.
    let variable = roots::whole_variable(m, chain.base);
    let actual = variable.map_or(m.type_of(chain.base).pointee(), |variable| variable.data);
    ensure!(
        ty.is_block_array() == actual.is_block_array() || !actual.exists(),
        ACCESS_CHAIN_TYPE.about(chain.base),
        "Base Type must be an array of blocks exactly if Base points to one, found {ty} and \
         {actual}"
    );
    Ok(())
}

fn check_element(m: &Module, chain: &Chain, element: u32, storage: StorageClass) -> Check {
    let base = m.type_of(chain.base);
    expect!(
        m.type_of(element).is_int(),
        ACCESS_CHAIN_ELEMENT,
        "Element",
        m.type_of(element),
        "an integer scalar"
    );
    if chain.base_type.is_any_block()
        && let Some(step) = m.signed_constant(element)
    {
        ensure!(
            step == 0,
            ACCESS_CHAIN_ELEMENT,
            "Element must be 0 from a pointer to the block {}, found {step}",
            chain.base_type
        );
    }
    let has_stride = m.has_decoration(base.id, Decoration::ArrayStride)
        || m.has_decoration(base.id, Decoration::ArrayStrideIdEXT);
    ensure!(
        has_stride || !m.has(Capability::Shader) || !storage::has_explicit_layout(m, storage),
        ACCESS_CHAIN_ELEMENT.about(base.id),
        "stepping through {storage} storage needs an ArrayStride on {base}, the type of Base"
    );
    let (vuid, needed) = match storage {
        _ if !m.is_vulkan() => return Ok(()),
        StorageClass::PhysicalStorageBuffer => return Ok(()),
        StorageClass::Workgroup => ("Base-07651", Capability::VariablePointers),
        StorageClass::StorageBuffer => ("Base-07652", Capability::VariablePointersStorageBuffer),
        _ => {
            return fail!(
                ACCESS_CHAIN_ELEMENT.vuid("Base-07650"),
                "Base must point into Workgroup, StorageBuffer or PhysicalStorageBuffer storage, \
                 found {storage}"
            );
        }
    };
    ensure!(
        m.has(needed),
        ACCESS_CHAIN_ELEMENT.vuid(vuid),
        "stepping through {storage} storage needs the {needed} capability"
    );
    Ok(())
}

/// A member's RowMajor is no part of any type, so a pointer into that member is understood only
/// where the chain that made it can be seen. Compilers pass such pointers on all the same.
fn check_row_major_uses(m: &Module, inst: Instruction, chain: &Chain) -> Check {
    let is_row_major = |step: Step| {
        let Some(member) = step.member else {
            return false;
        };
        m.member_decoration(step.composite.id, member, Decoration::RowMajor)
            .is_some()
    };
    if !chain.steps(m).any(is_row_major) {
        return Ok(());
    }
    let mut pending = vec![inst];
    while let Some(derived) = pending.pop() {
        let pointer = derived.id();
        for user in m.uses(pointer) {
            let is_allowed = match user.op {
                Op::Load => true,
                Op::Store => views::Store::read(user.args()).value != pointer,
                op if is_chain(op) => {
                    // A pointer among the indexes is an error of that chain, and is not followed.
                    if user.ids().filter(|&id| m.type_of(id).is_pointer()).count() == 1 {
                        pending.push(user);
                    }
                    true
                }
                _ => m.block_of(user).is_none() || is_non_semantic(user),
            };
            ensure!(
                is_allowed,
                PHYSICAL_MATRIX_POINTER
                    .vuid("PhysicalStorageBuffer64-04709")
                    .at(user)
                    .about(pointer),
                "{} points into a row-major matrix, so it can only be loaded from or stored to",
                m.name(pointer)
            );
        }
    }
    Ok(())
}
