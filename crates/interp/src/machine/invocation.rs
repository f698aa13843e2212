//! One invocation: its memory, and how far it has come.

use spirvana_ir::Id;

use crate::data::bytes::Arena;
use crate::data::cell::Cell;
use crate::data::place::Region;
use crate::data::seed;
use crate::program::tables::{Tables, Values};

#[derive(Default)]
pub(crate) struct Invocation {
    /// Counted over the whole run.
    pub number: u32,
    /// Its place in its workgroup, which decides its subgroup and quad.
    pub index: u32,
    pub state: State,
    /// The global variables, then a frame for each call.
    pub memory: Vec<Cell>,
    /// The Function variables of a kernel.
    pub stack: Arena,
    /// Where the frame of the current call starts.
    pub frame: usize,
    /// The step that it executes next.
    pub position: usize,
    /// The calls, loops and switches that it is in, from the outside in.
    pub path: Vec<Mark>,
    pub is_helper: bool,
    /// How many effects it has had whose order matters.
    pub events: u32,
    pub work: u64,
    pub polling: Polling,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum State {
    #[default]
    New,
    Running,
    /// It seems to wait for another invocation's write, and lets the others run first.
    Yielded,
    WaitsForSubgroup,
    WaitsForWorkgroup,
    Done,
}

#[derive(Clone, Copy)]
pub(crate) enum Mark {
    /// A call at `position`, and what the caller had then.
    Call {
        position: usize,
        frame: usize,
        stack_objects: usize,
    },
    /// The steps of a loop or switch. `turn` is the iteration, or where the chosen case starts.
    Construct {
        start: usize,
        end: usize,
        turn: usize,
    },
}

/// Notices an invocation that reads one address of shared memory over and over.
#[derive(Default)]
pub(crate) struct Polling {
    last_read: Option<(Region, u64)>,
    repeats: u32,
}

impl Polling {
    /// So many reads are rare in a loop that makes progress on its own.
    const PATIENCE: u32 = 256;

    pub fn note_read(&mut self, region: Region, address: u64) {
        let previous = self.last_read.replace((region, address));
        self.repeats = if previous == self.last_read {
            self.repeats + 1
        } else {
            0
        };
    }

    pub fn note_progress(&mut self) {
        self.repeats = 0;
    }

    #[inline]
    pub fn is_stuck(&self) -> bool {
        self.repeats >= Self::PATIENCE
    }
}

impl Invocation {
    #[inline]
    pub fn values<'a>(&'a self, tables: &'a Tables) -> Values<'a> {
        tables.values(&self.memory[self.frame..])
    }

    /// Gives the local value `id` its `cells`.
    #[inline]
    pub fn set(&mut self, tables: &Tables, id: Id, cells: &[Cell]) {
        let start = self.frame + tables.homes[id].start as usize;
        self.memory[start..start + cells.len()].copy_from_slice(cells);
    }

    /// Goes on after the instruction that it waited at.
    pub fn resume(&mut self) {
        self.state = State::Running;
        self.position += 1;
    }

    /// Code is in structured order, so invocations are converged where this is equal, and the one
    /// with the least is furthest behind.
    pub fn progress(&self) -> impl Iterator<Item = (usize, usize)> {
        let marks = self.path.iter().map(|mark| match *mark {
            Mark::Call { position, .. } => (position, 0),
            Mark::Construct { start, turn, .. } => (start, turn),
        });
        marks.chain([(self.position, 0)])
    }

    pub fn is_converged_with(&self, other: &Self) -> bool {
        self.progress().eq(other.progress())
    }

    /// A number that stands for this execution of the current instruction.
    pub fn dynamic_instance(&self) -> u64 {
        self.progress()
            .fold(0, |digest, mark| seed::digest((digest, mark)))
    }
}
