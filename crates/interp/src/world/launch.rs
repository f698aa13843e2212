//! Which invocations run, and the built-ins that follow from where each stands.

use spirvana_grammar::{BuiltIn, ExecutionModel};

use crate::data::place::{Slot, SlotName};
use crate::program::Stage;

/// The invocations of a quad.
pub(crate) const QUAD: u32 = 4;

#[derive(Clone, Copy)]
pub(crate) struct Launch {
    pub group_count: [u32; 3],
    pub workgroup_size: [u32; 3],
    pub subgroup_size: u32,
    /// How many run in each workgroup. In stages without workgroups, how many run together.
    pub invocations: u32,
    /// The index of the first of them.
    pub first: u32,
    /// Whether they take their turns from last to first.
    pub is_reversed: bool,
    /// Whether all but the first are helpers, which only complete its quad.
    pub has_helpers: bool,
}

impl Launch {
    /// The value of `slot` for the invocation `index` of `group`, if that follows from its place.
    pub fn built_in(&self, stage: &Stage, group: [u32; 3], index: u32, slot: Slot) -> Option<u64> {
        let SlotName::BuiltIn(built_in) = slot.name else {
            return None;
        };
        let size = self.workgroup_size.map(u64::from);
        let local = self.local_id(stage, index).map(u64::from);
        let global = |axis: usize| u64::from(group[axis]) * size[axis] + local[axis];
        let extent = |axis: usize| u64::from(self.group_count[axis]) * size[axis];
        let axis = slot.component.min(2) as usize;

        let lane = index % self.subgroup_size;
        let own_bit = 1u128 << lane;
        let lower_bits = own_bit - 1;
        let mask_word = |mask: u128| {
            let within_subgroup = mask & u128::MAX >> (u128::BITS - self.subgroup_size);
            u64::from((within_subgroup >> (u32::BITS * slot.component.min(3))) as u32)
        };

        Some(match built_in {
            BuiltIn::NumWorkgroups => self.group_count[axis].into(),
            BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => size[axis],
            BuiltIn::WorkgroupId => group[axis].into(),
            BuiltIn::LocalInvocationId => local[axis],
            BuiltIn::LocalInvocationIndex => (local[2] * size[1] + local[1]) * size[0] + local[0],
            BuiltIn::GlobalInvocationId => global(axis),
            BuiltIn::GlobalLinearId => (global(2) * extent(1) + global(1)) * extent(0) + global(0),
            BuiltIn::GlobalSize => extent(axis),
            BuiltIn::GlobalOffset => 0,
            BuiltIn::WorkDim => (1..3)
                .rfind(|&axis| extent(axis) > 1)
                .map_or(1, |axis| axis as u64 + 1),
            BuiltIn::InvocationId if stage.model == ExecutionModel::TessellationControl => {
                index.into()
            }
            BuiltIn::SubgroupSize | BuiltIn::SubgroupMaxSize => self.subgroup_size.into(),
            BuiltIn::NumSubgroups | BuiltIn::NumEnqueuedSubgroups => size
                .iter()
                .product::<u64>()
                .div_ceil(self.subgroup_size.into()),
            BuiltIn::SubgroupId => (index / self.subgroup_size).into(),
            BuiltIn::SubgroupLocalInvocationId => lane.into(),
            BuiltIn::SubgroupEqMask => mask_word(own_bit),
            BuiltIn::SubgroupLtMask => mask_word(lower_bits),
            BuiltIn::SubgroupLeMask => mask_word(lower_bits | own_bit),
            BuiltIn::SubgroupGtMask => mask_word(!(lower_bits | own_bit)),
            BuiltIn::SubgroupGeMask => mask_word(!lower_bits),
            BuiltIn::HelperInvocation => self.is_helper(index).into(),
            _ => return None,
        })
    }

    pub fn is_helper(&self, index: u32) -> bool {
        self.has_helpers && index != self.first
    }

    /// Where the invocation `index` stands in its workgroup. A quad is always a run of four.
    fn local_id(&self, stage: &Stage, index: u32) -> [u32; 3] {
        let [width, height, _] = self.workgroup_size;
        let layer = index / (width * height);
        let in_layer = index % (width * height);
        if !stage.has_square_quads || width < 2 {
            return [in_layer % width, in_layer / width, layer];
        }
        let quad = in_layer / QUAD;
        let corner = in_layer % QUAD;
        let quads_in_row = width / 2;
        [
            quad % quads_in_row * 2 + corner % 2,
            quad / quads_in_row * 2 + corner / 2,
            layer,
        ]
    }
}
