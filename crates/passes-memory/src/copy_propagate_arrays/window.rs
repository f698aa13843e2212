//! Whether memory that can change stays the same from a copy of it to the last read of that copy.

use spirvana_ir::analysis::{Aliases, Structure};
use spirvana_ir::prelude::*;

use super::original::Original;
use super::{LocalCopy, Order};
use crate::writes::{Writes, is_plain_access, may_change};

/// How many writes are told apart from one original.
const MOST_WRITES: usize = 64;

/// A point in a function's structured order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Point {
    block: u32,
    /// Zero is the start of the block.
    inst: u32,
}

impl LocalCopy {
    /// Whether nothing may write `original`, or make another invocation's write visible, between
    /// the first of its loads and any read of the copy. `writes` is filled if it is needed.
    pub(super) fn outlives_no_write(
        &self,
        module: &Module,
        aliases: &mut Aliases,
        original: &Original,
        order: &Order,
        writes: &mut Option<Writes>,
    ) -> bool {
        // Only in a shader does the structured order say what can run in between.
        let is_candidate = module.has_capability(Capability::Shader)
            && matches!(module.op(self.ty), Op::TypeArray | Op::TypeStruct)
            && changes_only_by_writes(module, original);
        if !is_candidate {
            return false;
        }
        let cfg = module.cfg(module.block(self.variable).function());
        let structure = cfg.structure(module);
        let point_of = |id: Id| Point {
            block: structure[module.block(id)].position,
            inst: order[id],
        };
        let load_points = original.loads.iter().map(|&load| point_of(load));
        let start = load_points.min().expect("an original has a load");

        let mut end = point_of(self.last_store());
        for read in &self.reads {
            end = end.max(point_of(read.user));
            let block = module.block(read.user);
            if let Some(merge) = end_of_loops_since(module, structure, start, block) {
                end = end.max(merge);
            }
        }

        let writes = writes.get_or_insert_with(|| Writes::new(module, structure.order()));
        let all = writes.all();
        let first = all.partition_point(|&write| point_of(write) < start);
        let count = all[first..].partition_point(|&write| point_of(write) < end);
        let between = &all[first..first + count];
        between.len() <= MOST_WRITES + self.stores.len()
            && !between
                .iter()
                .any(|&write| may_change(module, aliases, write, original.root))
    }
}

/// Whether all that can change `original` is among the function's writes.
fn changes_only_by_writes(module: &Module, original: &Original) -> bool {
    use StorageClass as Class;
    let is_ordinary_memory = matches!(
        module.storage_class(original.root),
        Some(
            Class::Function
                | Class::Private
                | Class::Workgroup
                | Class::StorageBuffer
                | Class::Uniform
        )
    );
    let is_plain = |&load: &Id| {
        Load::of(module, load).is_some_and(|it| is_plain_access(module, it.pointer, it.access))
    };
    is_ordinary_memory && original.loads.iter().all(is_plain)
}

/// The end of the outermost loop around `block` that begins after `start`. All of such a loop can
/// run between `start` and a later visit to `block`.
fn end_of_loops_since(
    module: &Module,
    structure: &Structure,
    start: Point,
    block: Block,
) -> Option<Point> {
    let is_header = module.continue_target(block).is_some();
    let mut next = is_header.then_some(block).or(structure[block].in_loop);
    let mut outermost = None;
    while let Some(header) = next
        && structure[header].position > start.block
    {
        outermost = Some(header);
        next = structure[header].in_loop;
    }
    let merge = module.merge_block(outermost?)?;
    Some(Point {
        block: structure[merge].position,
        inst: 0,
    })
}
