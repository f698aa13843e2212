//! The functions that the TypeScript package calls.
//!
//! A call has three steps: write each argument at the address that [`argument`] gives, call a
//! function that returns whether it succeeded, and copy the two parts of its [`Reply`] from
//! [`reply_address`].
//!
//! A panic cannot unwind here, so no cell stays borrowed while a tool runs.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use spirvana::{Result, Specializer};
use spirvana_bindings::{self as tools, Reply};

thread_local! {
    static ARGUMENTS: RefCell<Vec<Vec<u8>>> = RefCell::default();
    static REPLY: RefCell<Reply> = RefCell::default();
    static SPECIALIZERS: RefCell<BTreeMap<u32, Rc<Specializer>>> = RefCell::default();
}

/// Makes room for the next call's argument at `index`. Arguments come in order.
#[unsafe(no_mangle)]
pub extern "C" fn argument(index: usize, length: usize) -> *mut u8 {
    let room = vec![0; length];
    ARGUMENTS.with_borrow_mut(|arguments| {
        arguments.truncate(index);
        arguments.push_mut(room).as_mut_ptr()
    })
}

/// Takes a tool's name, its options and its inputs.
#[unsafe(no_mangle)]
pub extern "C" fn run() -> bool {
    answer(|arguments| tools::run(&text(arguments[0]), &text(arguments[1]), &arguments[2..]))
}

/// Takes options and a module, and keeps a specializer under `handle`.
#[unsafe(no_mangle)]
pub extern "C" fn create_specializer(handle: u32) -> bool {
    answer(|arguments| {
        let specializer = tools::specializer(&text(arguments[0]), arguments[1])?;
        let details = tools::constants(&specializer);
        SPECIALIZERS.with_borrow_mut(|all| all.insert(handle, Rc::new(specializer)));
        Ok(Reply {
            details,
            ..Reply::default()
        })
    })
}

/// Takes the values of constants.
#[unsafe(no_mangle)]
pub extern "C" fn specialize(handle: u32) -> bool {
    answer(|arguments| {
        let specializer = specializer(handle)?;
        Ok(Reply {
            output: tools::specialize(&specializer, &text(arguments[0]))?,
            details: String::new(),
        })
    })
}

/// Takes the request for many variants.
#[unsafe(no_mangle)]
pub extern "C" fn specialize_all(handle: u32) -> bool {
    answer(|arguments| tools::specialize_all(&*specializer(handle)?, &text(arguments[0])))
}

fn specializer(handle: u32) -> Result<Rc<Specializer>> {
    let specializer = SPECIALIZERS.with_borrow(|all| all.get(&handle).cloned());
    specializer.ok_or_else(|| spirvana::Error::options("the specializer was freed", None))
}

/// Drops the specializer under `handle`, if there is one.
#[unsafe(no_mangle)]
pub extern "C" fn free_specializer(handle: u32) {
    SPECIALIZERS.with_borrow_mut(|all| all.remove(&handle));
}

/// Where the last reply's output (0) or details (1) start.
#[unsafe(no_mangle)]
pub extern "C" fn reply_address(part: usize) -> *const u8 {
    REPLY.with_borrow(|reply| part_of(reply, part).as_ptr())
}

/// The size of that part in bytes.
#[unsafe(no_mangle)]
pub extern "C" fn reply_length(part: usize) -> usize {
    REPLY.with_borrow(|reply| part_of(reply, part).len())
}

fn part_of(reply: &Reply, part: usize) -> &[u8] {
    if part == 0 {
        reply.output.as_bytes()
    } else {
        reply.details.as_bytes()
    }
}

fn answer(work: impl FnOnce(&[&[u8]]) -> Result<Reply>) -> bool {
    let arguments = ARGUMENTS.take();
    let outcome = work(&arguments.iter().map(Vec::as_slice).collect::<Vec<_>>());
    let succeeded = outcome.is_ok();
    REPLY.set(outcome.unwrap_or_else(|error| Reply {
        details: tools::describe(&error),
        ..Reply::default()
    }));
    succeeded
}

fn text(argument: &[u8]) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(argument)
}
