//! Memory semantics.

use spirvana_grammar::{MemoryModel, MemorySemantics as Bits, Scope};

use super::prelude::*;
use super::scope::control_word;

/// Semantics that follow their memory scope.
pub(super) const SEMANTICS: Spec = Checked(|site, place| semantics(site, place, false).map(drop));
/// The semantics of a comparison that fails, which follow those of one that succeeds.
pub(super) const UNEQUAL_SEMANTICS: Spec = Checked(unequal_semantics);

const ACQUIRES: Bits = Bits::Acquire.with(Bits::AcquireRelease);
const RELEASES: Bits = Bits::Release.with(Bits::AcquireRelease);
const ORDERS: Bits = ACQUIRES.with(RELEASES).with(Bits::SequentiallyConsistent);
const VULKAN_STORAGE: Bits = Bits::UniformMemory
    .with(Bits::WorkgroupMemory)
    .with(Bits::ImageMemory)
    .with(Bits::OutputMemory);
const VULKAN_MODEL_ONLY: Bits = Bits::OutputMemory
    .with(Bits::MakeAvailable)
    .with(Bits::MakeVisible)
    .with(Bits::Volatile);

/// Fails on the first row that holds. A row is a condition, the VUID, and what is wrong.
macro_rules! forbid {
    ($bits:expr; $($condition:expr, $vuid:literal, $message:literal;)*) => {
        $(ensure!(!$condition, MEMORY_SEMANTICS.vuid($vuid), "{}, found {}", $message, $bits);)*
    };
}

fn follows_vulkan(m: &Module) -> bool {
    m.is_vulkan() || m.memory_model == MemoryModel::Vulkan
}

fn semantics(site: &Site, place: usize, is_unequal: bool) -> Check<Option<Bits>> {
    let (m, op, vulkan) = (site.m, site.op, follows_vulkan(site.m));
    let Some(bits) = control_word(m, site.word(place), "memory semantics")?.map(Bits) else {
        return Ok(None);
    };
    for (limited, capability) in [
        (Bits::UniformMemory, Capability::Shader),
        (VULKAN_MODEL_ONLY, Capability::VulkanMemoryModel),
    ] {
        if bits.intersects(limited) {
            m.report(
                site.inst,
                site.require(capability, Bits(bits.0 & limited.0)),
            );
        }
    }
    let has = |others| bits.intersects(others);
    let is_barrier = !op.name().starts_with("OpAtomic");
    let for_invocation =
        !is_unequal && site.constant(place - 1) == Some(Scope::Invocation.0.into());
    forbid! { bits;
        (bits.0 & ORDERS.0).count_ones() > 1, "MemorySemantics-10865", "semantics can have only one memory order";
        vulkan && has(Bits::SequentiallyConsistent),
            "MemorySemantics-10866", "Vulkan has no sequentially consistent order";
        matches!(op, Op::AtomicStore | Op::AtomicFlagClear) && has(ACQUIRES),
            "MemorySemantics-10867", "a store cannot acquire";
        op == Op::AtomicLoad && has(RELEASES), "MemorySemantics-10868", "a load cannot release";
        vulkan && op == Op::MemoryBarrier && !has(ORDERS),
            "MemorySemantics-10869", "a memory barrier must acquire or release";
        vulkan && has(ORDERS) && !has(VULKAN_STORAGE),
            "MemorySemantics-10870", "a memory order needs UniformMemory, WorkgroupMemory, ImageMemory or OutputMemory";
        vulkan && !has(ORDERS) && has(VULKAN_STORAGE),
            "MemorySemantics-10871", "semantics that name a storage class must acquire or release";
        has(Bits::MakeAvailable) && !has(RELEASES), "MemorySemantics-10872", "MakeAvailable must release";
        has(Bits::MakeVisible) && !has(ACQUIRES), "MemorySemantics-10873", "MakeVisible must acquire";
        has(Bits::Volatile) && is_barrier, "MemorySemantics-13551", "a barrier cannot be volatile";
        vulkan && for_invocation && has(ORDERS), "None-04641", "semantics at the Invocation scope must be relaxed";
        vulkan && op == Op::ControlBarrierArriveEXT && has(ACQUIRES),
            "MemorySemantics-13556", "arriving at a barrier cannot acquire";
        vulkan && op == Op::ControlBarrierWaitEXT && has(RELEASES),
            "MemorySemantics-13557", "waiting at a barrier cannot release";
    }
    Ok(Some(bits))
}

fn unequal_semantics(site: &Site, place: usize) -> Check {
    let Some(bits) = semantics(site, place, true)? else {
        return Ok(());
    };
    forbid! { bits;
        bits.intersects(RELEASES), "UnequalMemorySemantics-10875", "a failed comparison cannot release";
    }
    let Some(equal) = site.constant(place - 1).map(|equal| Bits(equal as u32)) else {
        return Ok(());
    };
    let (added, vulkan) = (bits.without(equal), follows_vulkan(site.m));
    let is_stronger = added.contains(Bits::SequentiallyConsistent)
        || bits.contains(Bits::Acquire) && !equal.intersects(ORDERS);
    forbid! { format_args!("{bits} after {equal}");
        is_stronger, "UnequalMemorySemantics-10876", "Unequal cannot have a stronger order than Equal";
        vulkan && added.intersects(VULKAN_STORAGE),
            "UnequalMemorySemantics-10877", "Unequal cannot name a storage class that Equal does not";
        vulkan && added.contains(Bits::MakeVisible),
            "UnequalMemorySemantics-10878", "Unequal cannot have MakeVisible unless Equal does";
        Bits(bits.0 ^ equal.0).contains(Bits::Volatile),
            "UnequalMemorySemantics-10879", "Equal and Unequal must both be volatile, or neither";
    }
    Ok(())
}
