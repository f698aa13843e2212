//! The pass table.

use spirvana_ir::Pass;

/// The passes on one subject.
#[derive(Clone, Copy, Debug)]
pub struct Subject {
    /// A heading for them.
    pub title: &'static str,
    /// Their rows.
    pub passes: &'static [Pass],
}

/// The pass table.
pub const SUBJECTS: &[Subject] = &[
    Subject {
        title: "Values and constants",
        passes: spirvana_passes_values::PASSES,
    },
    Subject {
        title: "Variables and memory",
        passes: spirvana_passes_memory::PASSES,
    },
    Subject {
        title: "Control flow, calls and dead code",
        passes: spirvana_passes_flow::PASSES,
    },
    Subject {
        title: "Loops",
        passes: spirvana_passes_loops::PASSES,
    },
    Subject {
        title: "Declarations and interfaces",
        passes: spirvana_passes_module::PASSES,
    },
    Subject {
        title: "Resources and stage interfaces",
        passes: spirvana_passes_resources::PASSES,
    },
    Subject {
        title: "Targets and precision",
        passes: spirvana_passes_targets::PASSES,
    },
];

/// Every row of the pass table.
pub fn passes() -> impl Iterator<Item = &'static Pass> + Clone {
    SUBJECTS.iter().flat_map(|subject| subject.passes)
}
