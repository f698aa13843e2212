//! An estimate of how many registers each invocation needs at each point of the code.
//!
//! A GPU gives a shader the registers of its worst point for its whole run, and the more it needs,
//! the fewer invocations run at once. So a pass may lengthen the life of a value for nothing, as
//! long as the peak does not rise.

mod profile;

use std::ops::Range;

use smallvec::SmallVec;
use spirvana_grammar::{Op, StorageClass};

use self::profile::Profile;
use super::{Divergence, Moment, Timeline};
use crate::{Function, Id, IdMap, Module, Section, Type, Use};

const REGISTER_BITS: u32 = 32;
/// The most registers that one value counts for.
const MOST_REGISTERS: u32 = 64;
/// A value with more uses is never found to end sooner, so that a move takes constant time.
const MOST_USES: usize = 32;

/// When each value is held in registers, and in how many.
pub struct Pressure {
    /// When each instruction runs, with the moves that were recorded.
    pub timeline: Timeline,
    lives: IdMap<Life>,
    profile: Profile,
}

#[derive(Clone, Copy, Default)]
struct Life {
    registers: u32,
    /// When it is last needed.
    end: Moment,
}

impl Pressure {
    /// Estimates every function by itself. Variables count for nothing, so first promote them.
    pub fn new(module: &Module) -> Self {
        let mut pressure = Self {
            timeline: Timeline::new(module),
            lives: IdMap::new(module),
            profile: Profile::new(&[]),
        };
        let divergence = Divergence::new(module);
        let sizes = type_sizes(module);
        // At first each count is the change from the moment before.
        let mut counts = vec![0; pressure.timeline.end() as usize];
        for function in module.bodies() {
            for &block in module.cfg(function).reverse_postorder() {
                for id in module.insts(block) {
                    if pressure.is_held_elsewhere(module, &divergence, id) {
                        continue;
                    }
                    let registers = sizes[module.ty(id)];
                    let end = pressure.last_need(module, id, module.uses(id));
                    pressure.lives[id] = Life { registers, end };
                    counts[pressure.timeline.moment(id) as usize] += registers as i32;
                    counts[end as usize] -= registers as i32;
                }
            }
        }
        for moment in 1..counts.len() {
            counts[moment] += counts[moment - 1];
        }
        pressure.profile = Profile::new(&counts);
        pressure
    }

    /// Whether `id` takes none of an invocation's own registers. GPUs keep uniform integers and
    /// what they load from uniform addresses once for a whole subgroup, but compute floats in each
    /// invocation.
    fn is_held_elsewhere(&self, module: &Module, divergence: &Divergence, id: Id) -> bool {
        if module.ty(id) == Id::NONE || module.op(id).is_variable() {
            return true;
        }
        if module.only_rearranges(id) {
            return module.ids(id).all(|part| self.registers(part) == 0);
        }
        let is_integer = module.op(module.scalar_type(module.ty(id))) == Op::TypeInt;
        divergence.is_uniform(id) && (is_integer || module.op(id) == Op::Load)
    }

    /// How many registers `value` takes.
    #[inline]
    pub fn registers(&self, value: Id) -> u32 {
        self.lives[value].registers
    }

    /// Whether `value` is still needed at `moment` or later.
    #[inline]
    pub fn is_needed_from(&self, value: Id, moment: Moment) -> bool {
        self.lives[value].end >= moment
    }

    /// The most registers that `function` needs at once.
    pub fn peak(&self, function: Function) -> u32 {
        self.highest(self.timeline.span(function))
    }

    /// The most registers that are needed at any of `moments`.
    pub fn highest(&self, moments: Range<Moment>) -> u32 {
        let highest = self.profile.highest(moments);
        u32::try_from(highest).expect("no life is taken away twice")
    }

    /// Records that the instructions `moved` run at `moment`, and says that it did, unless more
    /// than `budget` registers would then be needed somewhere `within`. The caller moves them.
    pub fn try_move(
        &mut self,
        module: &Module,
        moved: &[Id],
        moment: Moment,
        within: Range<Moment>,
        budget: u32,
    ) -> bool {
        let old_moments: SmallVec<[Moment; 8]> =
            moved.iter().map(|&id| self.timeline.moment(id)).collect();
        let old_lives = self.record_move(module, moved, moment);
        if self.highest(within) <= budget {
            return true;
        }
        for &(value, _) in &old_lives {
            self.count(value, -1);
        }
        for (&id, old) in moved.iter().zip(old_moments) {
            self.timeline.set_moment(id, old);
        }
        for (value, old) in old_lives {
            self.lives[value] = old;
            self.count(value, 1);
        }
        false
    }

    /// Records that `moved` run at `moment`. Returns the values that this bears on, each with its
    /// life before.
    fn record_move(
        &mut self,
        module: &Module,
        moved: &[Id],
        moment: Moment,
    ) -> SmallVec<[(Id, Life); 8]> {
        let involved = moved.iter().flat_map(|&id| module.ids(id).chain([id]));
        let mut values: SmallVec<[Id; 8]> = involved.filter(|&id| self.registers(id) > 0).collect();
        values.sort_unstable();
        values.dedup();
        let old_lives = values.iter().map(|&id| (id, self.lives[id])).collect();

        for &value in &values {
            self.count(value, -1);
        }
        for &id in moved {
            self.timeline.set_moment(id, moment);
        }
        for &value in &values {
            self.lives[value].end = if module.uses(value).nth(MOST_USES).is_none() {
                self.last_need(module, value, module.uses(value))
            } else {
                self.lives[value].end.max(moment)
            };
            self.count(value, 1);
        }
        old_lives
    }

    /// Adds the life of `value` to the profile, or with a `sign` of -1 takes it away.
    fn count(&mut self, value: Id, sign: i32) {
        let Life { registers, end } = self.lives[value];
        let start = self.timeline.moment(value);
        self.profile.add(start..end, sign * registers as i32);
    }

    /// When `uses` last need `value`. A loop needs what comes from outside it until its end.
    fn last_need(&self, module: &Module, value: Id, uses: impl Iterator<Item = Use>) -> Moment {
        let defined = self.timeline.moment(value);
        let need = |found| {
            let used = self.moment_of_use(module, found);
            let outermost = self.timeline.loops_entered(defined, used).last();
            outermost.map_or(used, |moments| moments.end - 1)
        };
        uses.map(need).fold(defined, Moment::max)
    }

    /// When the operand `found` is read. A phi reads it at the end of the block that it comes from.
    #[inline]
    fn moment_of_use(&self, module: &Module, found: Use) -> Moment {
        let reader = match module.block_of_use(found) {
            Some(from) if module.op(found.user) == Op::Phi => module.exit_start(from),
            _ => found.user,
        };
        self.timeline.moment(reader)
    }
}

/// How many registers a value of each type takes. Booleans and resources take none.
fn type_sizes(module: &Module) -> IdMap<u32> {
    let mut sizes = IdMap::<u32>::new(module);
    for ty in module.section(Section::Globals) {
        let size = match module.type_info(ty) {
            Type::Int { width, .. } | Type::Float { width, .. } => width.div_ceil(REGISTER_BITS),
            // A logical pointer comes to an offset, and an address has 64 bits.
            Type::Pointer { class, .. } if class == StorageClass::PhysicalStorageBuffer => 2,
            Type::Pointer { .. } => 1,
            Type::Struct { members } => members.iter().map(|member| sizes[member]).sum(),
            Type::Vector { component, count } => sizes[component].saturating_mul(count),
            Type::Matrix { column, count } => sizes[column].saturating_mul(count),
            Type::Array { element, length } => {
                sizes[element].saturating_mul(module.constant_u32(length).unwrap_or(1))
            }
            _ => 0,
        };
        sizes[ty] = size.min(MOST_REGISTERS);
    }
    sizes
}
