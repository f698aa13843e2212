//! Vulkan's run-time rules, as far as a module decides them. Each adds to one list of needs.
//!
//! `docs/device-rules.md` lists every rule. A test fails if a rule that is cited here has no case,
//! or is not in that list.

mod atomics;
mod cooperative;
mod declarations;
mod descriptors;
mod floats;
mod images;
mod instructions;
mod modes;
mod outputs;
mod rays;
mod stages;
mod subgroups;
mod workgroups;

use std::fmt::Display;

use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;
use spirvana_core::{Binary, Instruction};
use spirvana_grammar::{ExecutionModel, Op, StorageClass, views};
use spirvana_interface::{
    Declarations, Index, LayoutRules, Layouts, Locations, Measures, PackedSizes, WorkgroupMemory,
};
pub use stages::STAGES;

use crate::module::Module;
use crate::{Amount, Condition, Need};

/// What the files of rules have in common.
mod prelude {
    pub(super) use spirvana_core::Instruction;
    pub(super) use spirvana_grammar::{
        Capability, Decoration, ExecutionMode as Mode, ExecutionModel as Model, Op, StorageClass,
        views,
    };
    pub(super) use spirvana_interface::Declarations;

    pub(super) use super::{EntryPoint, Needs};
    pub(super) use crate::Condition::{self, Feature, Property};
}

/// Few modules have more.
const USUAL_NEEDS: usize = 14;

/// All that `binary` needs of a device. A need that several instructions have is listed once.
pub fn needs(binary: &Binary) -> Vec<Need> {
    collect(&Index::new(binary), Subjects::Worded)
}

/// Whether each [`Need::subject`] is filled in. Wording them costs more than finding them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subjects {
    Worded,
    Omitted,
}

pub fn collect(index: &Index, subjects: Subjects) -> Vec<Need> {
    let module = Module::new(index);
    let mut needs = Needs {
        module: &module,
        subjects,
        list: Vec::with_capacity(USUAL_NEEDS),
        seen: FxHashSet::with_capacity_and_hasher(USUAL_NEEDS, FxBuildHasher),
        stages: &[],
        locations: Locations::default(),
        layouts: Layouts::new(LayoutRules::Scalar),
        captured_sizes: PackedSizes::new(LayoutRules::Scalar),
        payload_sizes: PackedSizes::new(LayoutRules::Std430),
        shared_memory: WorkgroupMemory::default(),
        narrow_numbers: Measures::default(),
        mesh_bounds: outputs::MeshBounds::default(),
        compute_shared_memory: 0,
        workgroups: Vec::new(),
    };
    declarations::version(&mut needs);
    module.for_each_entry_point(|inst, used, listed| {
        let view = views::EntryPoint::read(inst.args());
        let entry = EntryPoint {
            inst,
            model: view.model,
            function: view.function,
            used,
            listed,
        };
        stages::entry_point(&mut needs, &entry);
        modes::entry_point(&mut needs, &entry);
        floats::entry_point(&mut needs, &entry);
        workgroups::entry_point(&mut needs, &entry);
        outputs::entry_point(&mut needs, &entry);
        descriptors::entry_point(&mut needs, &entry);
    });
    for inst in index.binary.instructions() {
        if inst.op == Op::Function {
            needs.stages = module.stages(inst.id());
        }
        instructions::instruction(&mut needs, inst);
    }
    needs.list
}

/// The list so far, and what the rules have measured.
struct Needs<'m> {
    module: &'m Module<'m>,
    subjects: Subjects,
    list: Vec<Need>,
    seen: FxHashSet<(&'static str, Condition, usize)>,
    /// The stages that reach the function which is being read.
    stages: &'m [ExecutionModel],
    locations: Locations,
    layouts: Layouts,
    /// Sizes in a transform feedback buffer.
    captured_sizes: PackedSizes,
    payload_sizes: PackedSizes,
    shared_memory: WorkgroupMemory,
    narrow_numbers: Measures<declarations::NarrowNumbers>,
    mesh_bounds: outputs::MeshBounds,
    /// The most that any compute shader of the module has.
    compute_shared_memory: u64,
    /// The size of the workgroup of each entry point, where it is known.
    workgroups: Vec<[u64; 3]>,
}

struct EntryPoint<'a> {
    inst: Instruction<'a>,
    model: ExecutionModel,
    function: u32,
    /// The global variables that it uses statically.
    used: &'a [Instruction<'a>],
    /// The variables in its interface list.
    listed: &'a [Instruction<'a>],
}

impl Needs<'_> {
    /// Notes that `subject`, at `inst`, needs any one of `any_of`.
    fn any_of(
        &mut self,
        vuid: &'static str,
        inst: Instruction,
        subject: impl Display,
        any_of: &[Condition],
    ) {
        // A rule asks for the same alternatives whenever the first and their number are the same.
        let is_new = match any_of.first() {
            Some(&first) => self.seen.insert((vuid, first, any_of.len())),
            None => true,
        };
        if is_new {
            self.list.push(Need {
                vuid,
                subject: self.word(subject),
                any_of: any_of.to_vec(),
                instruction: Some(inst.index()),
            });
        }
    }

    fn word(&self, subject: impl Display) -> String {
        match self.subjects {
            Subjects::Worded => subject.to_string(),
            Subjects::Omitted => String::new(),
        }
    }

    fn one(&mut self, vuid: &'static str, inst: Instruction, what: impl Display, it: Condition) {
        self.any_of(vuid, inst, what, &[it]);
    }

    /// Notes that `subject` takes `amount` of the limit called `limit`.
    fn limit(
        &mut self,
        vuid: &'static str,
        inst: Instruction,
        subject: impl Display,
        limit: &'static str,
        amount: u64,
    ) {
        if amount > 0 {
            let condition = Condition::AtLeast(limit, Amount::Fixed(amount));
            self.one(vuid, inst, subject, condition);
        }
    }

    /// Notes that `inst` runs on no device, because of `problem`.
    fn forbid(&mut self, vuid: &'static str, inst: Instruction, problem: impl Display) {
        self.any_of(vuid, inst, problem, &[]);
    }

    /// Those of `variables` that are in `storage`, each with the type that it holds.
    fn stored_in<'a>(
        &self,
        variables: &[Instruction<'a>],
        storage: StorageClass,
    ) -> SmallVec<[(Instruction<'a>, u32); 8]> {
        let with_type = |&variable: &Instruction<'a>| {
            let (class, ty) = self.module.variable(variable.id())?;
            (class == storage).then_some((variable, ty))
        };
        variables.iter().filter_map(with_type).collect()
    }
}
