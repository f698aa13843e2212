//! Memory semantics.

use spirvana_grammar::{MemoryModel, MemorySemantics as Bits, Scope};

use super::prelude::*;
use super::scope::control_word;

/// Semantics that follow their memory scope.
pub(super) const SEMANTICS: Spec = Checked(scoped_semantics);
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

fn broken(vuid: &str) -> Citation {
    MEMORY_SEMANTICS.vuid(vuid)
}

fn follows_vulkan(m: &Module) -> bool {
    m.is_vulkan() || m.memory_model == MemoryModel::Vulkan
}

fn scoped_semantics(site: &Site, place: usize) -> Check {
    let Some(bits) = semantics(site, place)? else {
        return Ok(());
    };
    let scope_place = place - 1;
    let is_private = site.constant(scope_place) == Some(Scope::Invocation.0.into());
    if is_private && follows_vulkan(site.m) {
        ensure!(
            !bits.intersects(ORDERS),
            broken("None-04641"),
            "semantics at the Invocation scope must be relaxed, found {bits}"
        );
    }
    Ok(())
}

/// Checks the rules for all semantics, and gives their bits if they are constant.
fn semantics(site: &Site, place: usize) -> Check<Option<Bits>> {
    let m = site.m;
    let Some(bits) = control_word(m, site.word(place), "memory semantics")?.map(Bits) else {
        return Ok(None);
    };
    for (limited, capability) in [
        (Bits::UniformMemory, Capability::Shader),
        (VULKAN_MODEL_ONLY, Capability::VulkanMemoryModel),
    ] {
        let used = Bits(bits.0 & limited.0);
        if used.0 != 0 {
            m.report(site.inst, site.require(capability, used));
        }
    }
    memory_order(site, bits)?;
    if follows_vulkan(m) {
        vulkan_semantics(site.op, bits)?;
    }
    flags(site.op, bits)?;
    Ok(Some(bits))
}

fn memory_order(site: &Site, bits: Bits) -> Check {
    ensure!(
        (bits.0 & ORDERS.0).count_ones() <= 1,
        broken("MemorySemantics-10865"),
        "semantics can have only one memory order, found {bits}"
    );
    ensure!(
        !bits.contains(Bits::SequentiallyConsistent) || !follows_vulkan(site.m),
        broken("MemorySemantics-10866"),
        "Vulkan has no sequentially consistent order, found {bits}"
    );
    if matches!(site.op, Op::AtomicStore | Op::AtomicFlagClear) {
        ensure!(
            !bits.intersects(ACQUIRES),
            broken("MemorySemantics-10867"),
            "a store cannot acquire, found {bits}"
        );
    }
    if site.op == Op::AtomicLoad {
        ensure!(
            !bits.intersects(RELEASES),
            broken("MemorySemantics-10868"),
            "a load cannot release, found {bits}"
        );
    }
    Ok(())
}

fn vulkan_semantics(op: Op, bits: Bits) -> Check {
    let is_ordered = bits.intersects(ORDERS);
    let names_storage = bits.intersects(VULKAN_STORAGE);
    ensure!(
        is_ordered || op != Op::MemoryBarrier,
        broken("MemorySemantics-10869"),
        "a memory barrier must acquire or release, found {bits}"
    );
    ensure!(
        names_storage || !is_ordered,
        broken("MemorySemantics-10870"),
        "a memory order needs UniformMemory, WorkgroupMemory, ImageMemory or OutputMemory, found \
         {bits}"
    );
    ensure!(
        is_ordered || !names_storage,
        broken("MemorySemantics-10871"),
        "semantics that name a storage class must acquire or release, found {bits}"
    );
    ensure!(
        op != Op::ControlBarrierArriveEXT || !bits.intersects(ACQUIRES),
        broken("MemorySemantics-13556"),
        "arriving at a barrier cannot acquire, found {bits}"
    );
    ensure!(
        op != Op::ControlBarrierWaitEXT || !bits.intersects(RELEASES),
        broken("MemorySemantics-13557"),
        "waiting at a barrier cannot release, found {bits}"
    );
    Ok(())
}

/// The bits that the Vulkan memory model adds.
fn flags(op: Op, bits: Bits) -> Check {
    ensure!(
        !bits.contains(Bits::MakeAvailable) || bits.intersects(RELEASES),
        broken("MemorySemantics-10872"),
        "MakeAvailable must release, found {bits}"
    );
    ensure!(
        !bits.contains(Bits::MakeVisible) || bits.intersects(ACQUIRES),
        broken("MemorySemantics-10873"),
        "MakeVisible must acquire, found {bits}"
    );
    ensure!(
        !bits.contains(Bits::Volatile) || op.is_atomic(),
        broken("MemorySemantics-13551"),
        "a barrier cannot be volatile, found {bits}"
    );
    Ok(())
}

fn unequal_semantics(site: &Site, place: usize) -> Check {
    let Some(unequal) = semantics(site, place)? else {
        return Ok(());
    };
    ensure!(
        !unequal.intersects(RELEASES),
        broken("UnequalMemorySemantics-10875"),
        "a failed comparison cannot release, found {unequal}"
    );

    let Some(equal) = site.constant(views::AtomicCompareExchange::EQUAL) else {
        return Ok(());
    };
    let equal = Bits(equal as u32);
    let added = unequal.without(equal);
    let is_stronger = added.contains(Bits::SequentiallyConsistent)
        || (unequal.contains(Bits::Acquire) && !equal.intersects(ORDERS));
    ensure!(
        !is_stronger,
        broken("UnequalMemorySemantics-10876"),
        "Unequal cannot have a stronger order than Equal, found {unequal} after {equal}"
    );
    if follows_vulkan(site.m) {
        ensure!(
            !added.intersects(VULKAN_STORAGE),
            broken("UnequalMemorySemantics-10877"),
            "Unequal cannot name a storage class that Equal does not, found {unequal} after {equal}"
        );
        ensure!(
            !added.contains(Bits::MakeVisible),
            broken("UnequalMemorySemantics-10878"),
            "Unequal cannot have MakeVisible unless Equal does, found {unequal} after {equal}"
        );
    }
    ensure!(
        unequal.contains(Bits::Volatile) == equal.contains(Bits::Volatile),
        broken("UnequalMemorySemantics-10879"),
        "Equal and Unequal must both be volatile, or neither, found {unequal} after {equal}"
    );
    Ok(())
}
