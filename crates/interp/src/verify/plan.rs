//! What each trial is like: which invocations run, and how the host has set up their buffers.

use spirvana_grammar::{ExecutionModel, FunctionParameterAttribute};
use spirvana_ir::prelude::*;

use super::options::Options;
use crate::data::place::{Region, show};
use crate::data::seed;
use crate::program::Stage;
use crate::program::code::Needs;
use crate::program::variables::External;
use crate::world::inputs::Inputs;
use crate::world::launch::{Launch, QUAD};

pub(super) const SUBGROUP_SIZE: u32 = 32;

bitflags::bitflags! {
    /// How a trial differs from one invocation on separate, endless buffers.
    #[derive(Clone, Copy)]
    struct Twist: u8 {
        /// A few invocations run. A second may overwrite the evidence, so not all trials have them.
        const FEW = 1;
        const MANY = 2;
        const STEEP = 4;
        const REVERSED = 8;
        const ALIASED = 16;
        const ROBUST = 32;
        const TWO_WORKGROUPS = 64;
    }
}

/// Trials go round this list. Large shaders get only the first few, so those are the most varied.
const TWISTS: [Twist; 8] = [
    Twist::empty(),
    Twist::MANY.union(Twist::STEEP).union(Twist::REVERSED),
    Twist::FEW.union(Twist::ALIASED),
    Twist::FEW.union(Twist::ROBUST),
    Twist::empty(),
    Twist::MANY,
    Twist::FEW.union(Twist::STEEP).union(Twist::TWO_WORKGROUPS),
    Twist::empty(),
];

pub(super) struct Plan {
    pub launch: Launch,
    /// The workgroups to run.
    pub groups: Vec<[u32; 3]>,
}

impl Plan {
    /// Plans the trial of `inputs`, and sets their buffers up for it.
    pub fn new(stages: &[Stage; 2], inputs: &mut Inputs, options: &Options) -> Self {
        let [before, after] = stages;
        let twist = TWISTS[inputs.numbers.trial % TWISTS.len()];
        inputs.is_steep = twist.contains(Twist::STEEP);
        if twist.contains(Twist::ALIASED) {
            inputs.aliases = choose_aliases(before, inputs, options);
        }
        if twist.contains(Twist::ROBUST) && !options.assume_in_bounds {
            shorten_buffers(before, inputs);
        }

        let cooperates = (before.needs | after.needs).contains(Needs::COOPERATION);
        let chosen_size = if cooperates { SUBGROUP_SIZE } else { 8 };
        let workgroup_size = before.workgroup_size.unwrap_or([chosen_size, 1, 1]);
        let whole: u32 = workgroup_size.iter().product();
        let invocations = invocation_count(before, twist, cooperates, whole);

        // Most shaders have work for the first invocations. Some trials look at the others.
        let mut random = inputs.stream("launch");
        let is_elsewhere = random.u8(..4) == 0;
        let mut choose = |end: u32| if is_elsewhere { random.u32(..end) } else { 0 };
        let group = [choose(3), choose(2), choose(2)];
        let first = choose(whole.saturating_sub(invocations) + 1);
        let mut group_count = group.map(|index| index + 1 + choose(2));
        let mut groups = vec![group];
        if twist.contains(Twist::TWO_WORKGROUPS) && before.is_dispatched() {
            groups.push([group_count[0], group[1], group[2]]);
            group_count[0] += 1;
        }
        let launch = Launch {
            group_count,
            workgroup_size,
            subgroup_size: SUBGROUP_SIZE,
            invocations,
            first,
            is_reversed: twist.contains(Twist::REVERSED),
            has_helpers: false,
        };
        Self { launch, groups }
    }
}

/// How many invocations run, where a `whole` workgroup or patch has so many.
fn invocation_count(stage: &Stage, twist: Twist, cooperates: bool, whole: u32) -> u32 {
    let by_twist = |one: u32, few: u32, many: u32| match twist {
        _ if twist.contains(Twist::MANY) => many,
        _ if twist.contains(Twist::FEW) => few,
        _ => one,
    };
    let shares_outputs = !matches!(
        stage.model,
        ExecutionModel::GLCompute | ExecutionModel::Kernel
    ) && !stage.variables.workgroup_memory.is_empty();
    if stage.is_fragment() {
        by_twist(if cooperates { QUAD } else { 1 }, QUAD, 2 * QUAD)
    } else if stage.has_own_inputs() {
        by_twist(1, 2, 4)
    } else if cooperates || shares_outputs {
        whole
    } else {
        by_twist(1, 2, 8).min(whole)
    }
}

/// Some of the buffers that the host may bind to the same memory.
fn choose_aliases(stage: &Stage, inputs: &Inputs, options: &Options) -> Vec<Region> {
    let externals = &stage.variables.externals;
    let mut regions: Vec<Region> = externals.iter().map(|external| external.region).collect();
    regions.sort_unstable();
    regions.dedup();
    for external in externals
        .iter()
        .filter(|external| !may_alias(stage.module, external, options))
    {
        regions.retain(|&region| region != external.region);
    }
    if regions.len() < 2 {
        return Vec::new();
    }
    // The first trial of this kind has them all as one. A pair leaves more sizes and indices sound.
    if inputs.numbers.trial >= TWISTS.len() {
        regions.sort_by_key(|region| seed::digest((inputs.seed, region)));
        regions.truncate(2);
    }
    regions
}

fn may_alias(module: &Module, external: &External, options: &Options) -> bool {
    let variable = external.variable;
    let is_writable_kind = matches!(external.region, Region::Storage(_))
        || module.storage_class(variable) == Some(StorageClass::CrossWorkgroup);
    let of_members = external
        .ty
        .into_iter()
        .flat_map(|ty| module.decorations(ty));
    let mut is_aliased = false;
    for found in module.decorations(variable).chain(of_members) {
        match (found.kind, found.parameters) {
            (Decoration::Restrict, _) => return false,
            (Decoration::FuncParamAttr, &[attribute])
                if attribute == FunctionParameterAttribute::NoAlias.0 =>
            {
                return false;
            }
            (Decoration::Aliased, _) => is_aliased = true,
            _ => {}
        }
    }
    is_writable_kind && (is_aliased || !options.assume_no_aliasing)
}

/// Ends each runtime array after a few elements, under robust access.
fn shorten_buffers(stage: &Stage, inputs: &mut Inputs) {
    let types = &stage.tables.types;
    for external in &stage.variables.externals {
        let Some(ty) = external.ty.filter(|_| external.region.is_bound_buffer()) else {
            continue;
        };
        let length = seed::pick(&mut inputs.stream(external.region), &[0, 1, 1, 2, 4]);
        let stride = types.trailing_array(ty).map_or(0, |array| array.stride);
        let size = inputs.sizes.entry(external.region).or_default();
        *size = (*size).max(types[ty].size.saturating_add(length * stride));
        inputs.is_robust = true;
    }
}

/// How the buffers of a trial were set up, and all that it read.
pub(super) fn describe(inputs: &Inputs) -> Vec<String> {
    let mut lines = Vec::new();
    if !inputs.aliases.is_empty() {
        let names: Vec<String> = inputs.aliases.iter().map(Region::to_string).collect();
        lines.push(format!("{} bound to the same memory", names.join(" and ")));
    }
    let mut sizes: Vec<_> = inputs.sizes.iter().collect();
    sizes.sort_unstable();
    for (region, size) in sizes {
        lines.push(format!("robust access to {region}, which has {size} bytes"));
    }
    for &(place, scalar, bits) in &inputs.log {
        lines.push(format!("{place} = {}", show(scalar, Some(bits))));
    }
    lines
}
