//! Access chains: typed, untyped and raw.

use spirvana_core::IdMap;
use spirvana_grammar::RawAccessChainOperands;

use super::rules::*;
use super::{Variable, storage};
use crate::prelude::*;

#[inline]
pub(super) const fn is_chain(op: Op) -> bool {
    op.is_access_chain() || op.is_untyped_access_chain()
}

/// The operands of any of the eight access chains.
pub(super) struct Chain<'a> {
    pub base: u32,
    /// The type that the first index selects from.
    pub base_type: Type<'a>,
    pub element: Option<u32>,
    pub indexes: &'a [u32],
}

impl<'a> Chain<'a> {
    #[inline(always)]
    pub fn new(m: &'a Module, inst: Instruction<'a>) -> Self {
        let is_untyped = inst.op.is_untyped_access_chain();
        let args = &inst.args()[usize::from(is_untyped)..];
        let has_element = matches!(
            inst.op,
            Op::PtrAccessChain
                | Op::InBoundsPtrAccessChain
                | Op::UntypedPtrAccessChainKHR
                | Op::UntypedInBoundsPtrAccessChainKHR
        );
        Self {
            base: args[0],
            base_type: if is_untyped {
                m.ty(inst.arg(0))
            } else {
                m.type_of(args[0]).pointee()
            },
            element: has_element.then(|| args[1]),
            indexes: &args[1 + usize::from(has_element)..],
        }
    }
}

/// The part of `composite` that the value `index` selects.
#[inline(always)]
pub(super) fn select<'a>(m: &Module, composite: Type<'a>, index: u32) -> Check<Type<'a>> {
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

/// For each pointer that is derived from a variable by access chains and copies alone, that variable.
pub(crate) struct Roots(IdMap<Root>);

#[derive(Clone, Copy, Default)]
struct Root {
    variable: u32,
    /// Whether no access chain is on the way.
    is_copy: bool,
}

impl Roots {
    fn new(m: &Module) -> Self {
        let mut roots = IdMap::<Root>::new(m.binary.header.bound, m.binary.words().len());
        for inst in m.instructions() {
            *roots.get_mut(inst.id()) = match inst.op {
                Op::CopyObject => roots.get(inst.arg(0)),
                op if op.is_variable() => Root {
                    variable: inst.id(),
                    is_copy: true,
                },
                op if is_chain(op) || op == Op::RawAccessChainNV => Root {
                    is_copy: false,
                    ..roots.get(inst.arg(usize::from(op.is_untyped_access_chain())))
                },
                _ => continue,
            };
        }
        Self(roots)
    }
}

fn root(m: &Module, pointer: u32) -> Root {
    m.roots.get_or_init(|| Roots::new(m)).0.get(pointer)
}

/// The variable that `pointer` is derived from by access chains and copies alone.
pub(super) fn root_variable<'a>(m: &'a Module, pointer: u32) -> Option<Variable<'a>> {
    Variable::named(m, root(m, pointer).variable)
}

pub(super) fn check(m: &Module, inst: Instruction) -> Check {
    let (chain, result) = (Chain::new(m, inst), m.result_type(inst));
    let base = m.type_of(chain.base);
    let is_untyped = inst.op.is_untyped_access_chain();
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
    if is_untyped {
        check_base_type(m, &chain)?;
    }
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
        if must_be_positive && !reached.is_struct() && m.type_of(index).signed {
            let value = m.signed_constant(index).unwrap_or(0);
            ensure!(
                value >= 0,
                ACCESS_CHAIN_INDEX,
                "an index from a logical pointer cannot be negative, found {value}"
            );
        }
        reached = select(m, reached, index)?;
    }
    expect!(
        is_untyped || result.pointee() == reached,
        ACCESS_CHAIN_TYPE,
        "Result Type",
        result,
        "a pointer to {reached}, which the indexes reach"
    );
    chain
        .element
        .map_or(Ok(()), |element| check_element(m, &chain, element, storage))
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
    // An array of blocks is an array of descriptors, and cannot be reinterpreted as memory, nor memory as one.
    let variable = root_variable(m, chain.base).filter(|_| root(m, chain.base).is_copy);
    let actual = variable.map_or(m.type_of(chain.base).pointee(), |variable| variable.data);
    ensure!(
        ty.is_block_array() == actual.is_block_array() || !actual.exists(),
        ACCESS_CHAIN_TYPE.about(chain.base),
        "Base Type must be an array of blocks exactly if Base points to one, found {ty} and {actual}"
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
    if let Some(step) = m
        .signed_constant(element)
        .filter(|&step| step != 0 && chain.base_type.is_any_block())
    {
        return fail!(
            ACCESS_CHAIN_ELEMENT,
            "Element must be 0 from a pointer to the block {}, found {step}",
            chain.base_type
        );
    }
    let has_stride = [Decoration::ArrayStride, Decoration::ArrayStrideIdEXT]
        .iter()
        .any(|&kind| m.has_decoration(base.id, kind));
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
                "Base must point into Workgroup, StorageBuffer or PhysicalStorageBuffer storage, found {storage}"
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

pub(super) fn check_raw(m: &Module, inst: Instruction) -> Check {
    let result = m.result_type(inst);
    let is_buffer = matches!(
        result.storage,
        Some(
            StorageClass::StorageBuffer
                | StorageClass::PhysicalStorageBuffer
                | StorageClass::Uniform
        )
    );
    expect!(
        result.op == Op::TypePointer && is_buffer,
        RAW_ACCESS_CHAIN,
        "Result Type",
        result,
        "a typed pointer into a buffer"
    );
    let is_aggregate = matches!(
        result.pointee().op,
        Op::TypeArray | Op::TypeMatrix | Op::TypeStruct
    );
    expect!(
        !is_aggregate,
        RAW_ACCESS_CHAIN,
        "Result Type",
        result,
        "a pointer to no array, matrix or structure"
    );
    expect!(
        m.arg_type(inst, 0).is_pointer(),
        POINTER_EXPECTED,
        "Base",
        m.arg_type(inst, 0),
        "a pointer"
    );
    let Some(stride) = m.constant(inst.arg(1)) else {
        return fail!(
            RAW_ACCESS_CHAIN.about(inst.arg(1)),
            "Stride must be an integer OpConstant, found {}",
            m.name(inst.arg(1))
        );
    };
    for (name, ty) in [
        ("Index", m.arg_type(inst, 2)),
        ("Offset", m.arg_type(inst, 3)),
    ] {
        expect!(
            ty.is_int_of(32),
            RAW_ACCESS_CHAIN,
            name,
            ty,
            "a 32-bit integer scalar"
        );
    }
    let robustness = RawAccessChainOperands(inst.arg(4));
    let per_element = robustness.contains(RawAccessChainOperands::RobustnessPerElementNV);
    let per_component = robustness.contains(RawAccessChainOperands::RobustnessPerComponentNV);
    ensure!(
        !(per_element && per_component),
        RAW_ACCESS_CHAIN,
        "robustness is per element or per component, found both"
    );
    ensure!(
        !per_element || stride != 0,
        RAW_ACCESS_CHAIN,
        "robustness per element needs a Stride other than 0"
    );
    ensure!(
        !(per_element || per_component)
            || result.storage != Some(StorageClass::PhysicalStorageBuffer),
        RAW_ACCESS_CHAIN,
        "PhysicalStorageBuffer storage has no bounds for {robustness} to check"
    );
    Ok(())
}
