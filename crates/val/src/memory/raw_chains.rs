//! OpRawAccessChainNV, which reaches into a buffer by bytes.

use spirvana_grammar::RawAccessChainOperands;

use super::rules::*;
use crate::prelude::*;

pub(super) fn check(m: &Module, inst: Instruction) -> Check {
    let chain = views::RawAccessChainNV::read(inst.args());
    let result = m.result_type(inst);
    check_result(result)?;
    let base = m.type_of(chain.base);
    expect!(
        base.is_pointer(),
        POINTER_EXPECTED,
        "Base",
        base,
        "a pointer"
    );
    let Some(stride) = m.constant(chain.byte_stride) else {
        return fail!(
            RAW_ACCESS_CHAIN.about(chain.byte_stride),
            "Stride must be an integer OpConstant, found {}",
            m.name(chain.byte_stride)
        );
    };
    for (name, id) in [
        ("Index", chain.element_index),
        ("Offset", chain.byte_offset),
    ] {
        let ty = m.type_of(id);
        expect!(
            ty.is_int_of(32),
            RAW_ACCESS_CHAIN,
            name,
            ty,
            "a 32-bit integer scalar"
        );
    }
    check_robustness(chain.raw_access_chain_operands, stride, result)
}

fn check_result(result: Type) -> Check {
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
    expect!(
        !matches!(
            result.pointee().op,
            Op::TypeArray | Op::TypeMatrix | Op::TypeStruct
        ),
        RAW_ACCESS_CHAIN,
        "Result Type",
        result,
        "a pointer to no array, matrix or structure"
    );
    Ok(())
}

fn check_robustness(robustness: RawAccessChainOperands, stride: u64, result: Type) -> Check {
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
    let is_physical = result.storage == Some(StorageClass::PhysicalStorageBuffer);
    ensure!(
        !(is_physical && (per_element || per_component)),
        RAW_ACCESS_CHAIN,
        "PhysicalStorageBuffer storage has no bounds for {robustness} to check"
    );
    Ok(())
}
