//! The two passes through which a stage tells the stage before it what it reads.

use std::collections::BTreeSet;
use std::ffi::c_void;

use spirvana::ir::{Context, Module, PassResult};
use spirvana::opt::LiveInputs;

use crate::optimizer::Optimizer;

/// `spirvana_live_inputs_t`: two sets of the client's, which are read and written only when a pass
/// runs.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sets {
    pub locations: *mut c_void,
    pub built_ins: *mut c_void,
    pub insert: Option<extern "C" fn(*mut c_void, u32)>,
    pub copy: Option<extern "C" fn(*mut c_void, *mut u32, usize) -> usize>,
}

// SAFETY: the sets are used only on a thread that calls `spvOptimizerRun`, so the client decides
// which threads see them.
unsafe impl Send for Sets {}
// SAFETY: as for `Send`.
unsafe impl Sync for Sets {}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaOptimizerRegisterLiveInputAnalysis(
    optimizer: Option<&mut Optimizer>,
    sets: Option<&Sets>,
) -> bool {
    register(optimizer, sets, "analyze-live-input", |sets, module, _| {
        let live = LiveInputs::of(module)?;
        sets.extend(sets.locations, live.locations);
        sets.extend(sets.built_ins, live.built_ins);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaOptimizerRegisterDeadOutputStores(
    optimizer: Option<&mut Optimizer>,
    sets: Option<&Sets>,
) -> bool {
    register(
        optimizer,
        sets,
        "eliminate-dead-output-stores",
        |sets, module, context| {
            let live = LiveInputs {
                locations: sets.members(sets.locations),
                built_ins: sets.members(sets.built_ins),
            };
            live.eliminate_other_stores(module, context)
        },
    )
}

fn register(
    optimizer: Option<&mut Optimizer>,
    sets: Option<&Sets>,
    name: &str,
    pass: fn(&Sets, &mut Module, &mut Context) -> PassResult,
) -> bool {
    let (Some(optimizer), Some(&sets)) = (optimizer, sets.filter(|sets| sets.is_complete())) else {
        return false;
    };
    optimizer
        .passes
        .add_pass(name, move |module, context| pass(&sets, module, context));
    true
}

impl Sets {
    fn is_complete(&self) -> bool {
        !self.locations.is_null()
            && !self.built_ins.is_null()
            && self.insert.is_some()
            && self.copy.is_some()
    }

    fn extend(&self, set: *mut c_void, members: BTreeSet<u32>) {
        let insert = self.insert.expect("only complete sets are registered");
        for member in members {
            insert(set, member);
        }
    }

    fn members(&self, set: *mut c_void) -> BTreeSet<u32> {
        let copy = self.copy.expect("only complete sets are registered");
        let copy_into = |members: &mut [u32]| copy(set, members.as_mut_ptr(), members.len());
        // With no room to copy into, the call only counts.
        let mut members = vec![0; copy_into(&mut [])];
        copy_into(&mut members);
        members.into_iter().collect()
    }
}
