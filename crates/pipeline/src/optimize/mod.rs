//! Trims and packs what passes between stages.
//!
//! ```text
//! out vec4 a = (u, v, 0, 1)   location 0
//! out vec2 b = (u, v)         location 1    =>    out vec2 a = (u, v)   location 0
//! out vec3 c, of which .xz    location 2          out vec2 c = c.xz     location 0, component 2
//! ```
//!
//! Each scalar of a varying is a *lane*, and is known to both stages by its *slot*: a location and
//! a component. A lane that the consumer never looks at goes. One that only ever gets one constant
//! becomes that constant, since reading what was not written is undefined. One that always gets
//! what another gets, and is interpolated alike, is read from that other. The lanes that are left
//! of a vector make a *piece*, which is one variable on either side.
//!
//! | File | Job |
//! |---|---|
//! | `ports` | Finds the lanes and accesses of each variable, and which variables must stay |
//! | `lanes` | Follows a lane through the code, to where it comes from or is used |
//! | `plan` | Decides what becomes of each lane |
//! | `packing` | Gives the pieces their locations |
//! | `rewrite` | Changes the modules |

mod lanes;
mod packing;
mod plan;
mod ports;
mod rewrite;

use spirvana_core::Result;
use spirvana_ir::prelude::*;

use self::plan::Plan;
use crate::Stage;
use crate::stamp::Stamp;

/// How often the pipeline is walked in each direction. A walk takes a change through every stage,
/// so only a constant that makes lanes dead, which makes others constant, needs one more.
const MOST_ROUNDS: usize = 16;

/// What may be changed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Every variable stays where it is. Only loads and stores go.
    pub preserve_interface: bool,
    /// An interpolated constant stays interpolated, since that may round it.
    pub strict_floats: bool,
    /// The results get no mark that they belong together.
    pub omit_marks: bool,
}

/// What was done to a module, and so how much there may be to gain from optimising it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// Loads and stores were replaced, and left copies and dead code behind.
    Accesses,
    /// Inputs became constants, or each other.
    Values,
}

/// Optimises what passes between `stages`, which must fit. `tidy` is called with the position of a
/// module that has changed. It is to remove dead code at least, or nothing more can be found.
///
/// # Errors
/// Those of `tidy`.
pub fn optimize(
    modules: &mut [Module],
    stages: &[Stage],
    options: Options,
    tidy: impl FnMut(usize, &mut Module, Change) -> Result<()>,
) -> Result<()> {
    let pairs = stages.windows(2).filter(|pair| pair[0].has_varyings());
    let mut links: Vec<Link> = pairs
        .map(|pair| Link {
            producer: &pair[0],
            consumer: &pair[1],
            stamp: None,
        })
        .collect();
    let mut work = Work {
        modules,
        options,
        tidy,
    };
    for _ in 0..MOST_ROUNDS {
        // What is not read spreads backward, and constants spread forward.
        let mut has_changed = false;
        for position in (0..links.len()).rev().chain(1..links.len()) {
            has_changed |= work.trim(&mut links[position])?;
        }
        if !has_changed {
            break;
        }
    }
    for link in &mut links {
        if !options.preserve_interface {
            work.pack(link)?;
        }
        if let Some(stamp) = link.stamp.filter(|_| !options.omit_marks) {
            let Link {
                producer, consumer, ..
            } = *link;
            stamp.write(
                &mut work.modules[producer.module],
                producer,
                StorageClass::Output,
            );
            stamp.write(
                &mut work.modules[consumer.module],
                consumer,
                StorageClass::Input,
            );
        }
    }
    Ok(())
}

/// Two neighbouring stages.
struct Link<'a> {
    producer: &'a Stage,
    consumer: &'a Stage,
    /// Stands for all that was done between them; none while that is nothing.
    stamp: Option<Stamp>,
}

struct Work<'a, Tidy> {
    modules: &'a mut [Module],
    options: Options,
    tidy: Tidy,
}

impl<Tidy: FnMut(usize, &mut Module, Change) -> Result<()>> Work<'_, Tidy> {
    /// Removes the lanes that need not pass, and says whether there were any.
    fn trim(&mut self, link: &mut Link) -> Result<bool> {
        match Plan::new(self.modules, link.producer, link.consumer, self.options) {
            Some(plan) if plan.drops_lanes() => self.apply(link, &plan),
            _ => Ok(false),
        }
    }

    /// Moves the pieces together. Stages that would gain nothing at all go on fitting their old
    /// partners.
    fn pack(&mut self, link: &mut Link) -> Result<()> {
        let Some(mut plan) = Plan::new(self.modules, link.producer, link.consumer, self.options)
        else {
            return Ok(());
        };
        let before = packing::location_count(&plan.pieces);
        plan.pieces = packing::pack(plan.pieces, &plan.reserved);
        if link.stamp.is_some() || packing::location_count(&plan.pieces) < before {
            self.apply(link, &plan)?;
        }
        Ok(())
    }

    /// Changes both stages as `plan` says, and says whether that changed any code.
    fn apply(&mut self, link: &mut Link, plan: &Plan) -> Result<bool> {
        let Link {
            producer, consumer, ..
        } = *link;
        let [writes, reads] = if self.options.preserve_interface {
            [
                rewrite::remove_unread_stores(&mut self.modules[producer.module], producer, plan),
                rewrite::replace_constant_loads(&mut self.modules[consumer.module], plan),
            ]
        } else {
            [
                rewrite::outputs(&mut self.modules[producer.module], producer, plan),
                rewrite::inputs(&mut self.modules[consumer.module], consumer, plan),
            ]
        };
        if writes || reads || !self.options.preserve_interface {
            // Results that are optimised together again fit neither of the earlier ones.
            let module = &self.modules[producer.module];
            let earlier = Stamp::read(module, producer, StorageClass::Output);
            let start = earlier.map(|(stamp, _)| stamp).unwrap_or_default();
            plan.describe(link.stamp.get_or_insert(start));
        }
        if writes {
            (self.tidy)(
                producer.module,
                &mut self.modules[producer.module],
                Change::Accesses,
            )?;
        }
        if reads {
            let change = if plan.substitutes() {
                Change::Values
            } else {
                Change::Accesses
            };
            (self.tidy)(consumer.module, &mut self.modules[consumer.module], change)?;
        }
        Ok(writes || reads)
    }
}
