//! `--repair-negative-indices`: gives an unsigned type to each negative constant that indexes from
//! a logical pointer, where it is not valid.
//!
//! ```text
//! OpAccessChain %pointer %array %int_n1    =>    OpAccessChain %pointer %array %uint_4294967295
//! ```
//!
//! Code that never runs, such as `a[i - 1]` under `i > 0`, gets such an index when `i` turns out to
//! be zero. The bits stay, and an index is read as signed whatever its type.

use spirvana_grammar::views::{UntypedAccessChainKHR, UntypedPtrAccessChainKHR};
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    if module.has_capability(Capability::Addresses) {
        return Ok(());
    }
    let negative_indices: Vec<Use> = module
        .section(Section::Globals)
        .filter(|&id| is_negative(module, id))
        .flat_map(|constant| module.uses(constant))
        .filter(|&found| is_logical_index(module, found))
        .collect();
    for Use { user, position } in negative_indices {
        let index = module.arg(user, position);
        let width = module.scalar_width(module.ty(index));
        let unsigned_type = module.int_type(width.expect("an index is an integer"), false);
        let bits = module.constant_bits(index).expect("it is a constant");
        let unsigned = module.scalar_constant(unsigned_type, bits);
        module.set_arg(user, position, unsigned);
    }
    Ok(())
}

fn is_negative(module: &Module, id: Id) -> bool {
    module.op(id) == Op::Constant
        && matches!(module.value_type(id), Type::Int { signed: true, .. })
        && module.constant_i64(id).is_some_and(i64::is_negative)
}

fn is_logical_index(module: &Module, Use { user, position }: Use) -> bool {
    let first_index = match module.op(user) {
        Op::AccessChain | Op::InBoundsAccessChain => AccessChain::INDICES,
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => PtrAccessChain::INDICES,
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
            UntypedAccessChainKHR::INDICES
        }
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
            UntypedPtrAccessChainKHR::INDICES
        }
        _ => return false,
    };
    position >= first_index
        && module.storage_class(user) != Some(StorageClass::PhysicalStorageBuffer)
}
