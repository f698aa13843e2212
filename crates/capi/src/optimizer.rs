//! The optimiser.

use std::borrow::Cow;
use std::ffi::{c_char, c_void};
use std::time::Instant;

use spirvana::opt::{self, Event, Interface};

use crate::boundary::{Buffer, Out, array, cleared, guard, module, required, string};
use crate::environment::environment;
use crate::messages::{Callback, Consumer, PlainCallback};
use crate::options::OptimizerOptions;
use crate::status::{Failure, Status};

/// `spv_optimizer_t`.
#[derive(Default)]
pub struct Optimizer {
    pub passes: opt::Optimizer,
    pub consumer: Consumer,
    print_all: Option<Sink>,
    time_report: Option<Sink>,
}

/// `spirvana_text_fn`.
type OnText = extern "C" fn(*mut c_void, *const u8, usize);

/// A client's callback for text, with its data.
#[derive(Clone, Copy)]
struct Sink(OnText, *mut c_void);

impl Sink {
    fn write(self, text: &str) {
        self.0(self.1, text.as_ptr(), text.len());
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOptimizerCreate(env: u32) -> Option<Box<Optimizer>> {
    Some(Box::new(Optimizer {
        passes: opt::Optimizer::new(environment(env)?),
        ..Optimizer::default()
    }))
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOptimizerDestroy(_: Option<Box<Optimizer>>) {}

setters! { it: Optimizer;
    spvOptimizerSetMessageConsumer(callback: Option<PlainCallback>) =>
        it.consumer = callback.map_or(Consumer::Nobody, Consumer::Plain),
    spvOptimizerRegisterLegalizationPasses() => it.add_recipe("--legalize-hlsl"),
    spvOptimizerRegisterPerformancePasses() => it.add_recipe("-O"),
    spvOptimizerRegisterSizePasses() => it.add_recipe("-Os"),
    spirvanaOptimizerSetConsumer(callback: Option<Callback>, data: *mut c_void) =>
        it.consumer = Consumer::with_data(callback, data),
    spirvanaOptimizerSetTargetEnv(env: u32) =>
        it.passes.options.env = environment(env).unwrap_or(it.passes.options.env),
    spirvanaOptimizerSetValidateAfterAll(on: bool) => it.passes.validate_after_all = on,
    spirvanaOptimizerSetPrintAll(callback: Option<OnText>, data: *mut c_void) =>
        it.print_all = callback.map(|callback| Sink(callback, data)),
    spirvanaOptimizerSetTimeReport(callback: Option<OnText>, data: *mut c_void) =>
        it.time_report = callback.map(|callback| Sink(callback, data)),
}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaOptimizerListPasses(
    optimizer: Option<&Optimizer>,
    callback: Option<OnText>,
    data: *mut c_void,
) {
    if let (Some(optimizer), Some(callback)) = (optimizer, callback) {
        optimizer
            .passes
            .pass_names()
            .for_each(|name| Sink(callback, data).write(name));
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spvOptimizerRegisterPassFromFlag(
    optimizer: Option<&mut Optimizer>,
    flag: *const c_char,
) -> bool {
    // SAFETY: `flag` is an array of one string, for which the client vouches.
    unsafe { spvOptimizerRegisterPassesFromFlags(optimizer, &flag, 1) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spvOptimizerRegisterPassesFromFlags(
    optimizer: Option<&mut Optimizer>,
    flags: *const *const c_char,
    count: usize,
) -> bool {
    // SAFETY: the client's pointers are passed on under the same conditions.
    unsafe { spirvanaOptimizerRegisterPasses(optimizer, flags, count, false, false) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(
    optimizer: Option<&mut Optimizer>,
    flags: *const *const c_char,
    count: usize,
) -> bool {
    // SAFETY: the client's pointers are passed on under the same conditions.
    unsafe { spirvanaOptimizerRegisterPasses(optimizer, flags, count, true, false) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spirvanaOptimizerRegisterPasses(
    optimizer: Option<&mut Optimizer>,
    flags: *const *const c_char,
    count: usize,
    preserve_interface: bool,
    remove_outputs: bool,
) -> bool {
    let Some(optimizer) = optimizer else {
        return false;
    };
    let outcome = guard(|| {
        // SAFETY: the client gives `count` pointers at `flags`.
        let pointers = required(unsafe { array(flags, count) })?;
        let mut flags = Vec::new();
        for &flag in pointers {
            // SAFETY: each is a string, or null.
            flags.push(required(unsafe { string(flag) })?);
        }
        match (preserve_interface, remove_outputs) {
            (true, _) => optimizer.passes.add_flags_for(Interface::Preserved, flags),
            (false, true) => optimizer
                .passes
                .add_flags_for(Interface::WithoutUnusedOutputs, flags),
            (false, false) => optimizer.passes.add_flags(flags),
        }?;
        Ok(())
    });
    optimizer.consumer.conclude(outcome, None) == Status::Success
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spvOptimizerRun(
    optimizer: Option<&Optimizer>,
    words: *const u32,
    count: usize,
    out: Out<Option<Box<Buffer<u32>>>>,
    options: Option<&OptimizerOptions>,
) -> Status {
    let out = cleared(out);
    let mut warnings = Vec::new();
    let Some(optimizer) = optimizer else {
        return Status::InvalidPointer;
    };
    let outcome = guard(|| {
        let out = required(out)?;
        // SAFETY: the client gives `count` words at `words`.
        let words = unsafe { module(words, count) };
        let optimized = optimizer.run(words, required(options)?);
        // SPIRV-Tools has this one code for whatever stops its optimiser.
        let optimized = optimized.map_err(|error| Failure {
            status: Status::Internal,
            error,
        })?;
        *out = Some(Buffer::binary(optimized.words));
        warnings = optimized.warnings;
        Ok(())
    });
    optimizer.consumer.tell(&warnings);
    optimizer.consumer.conclude(outcome, None)
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spirvanaOptimizerWriteReport(
    optimizer: Option<&Optimizer>,
    words: *const u32,
    count: usize,
    title: *const c_char,
    out: Out<Option<Box<Buffer<u8>>>>,
    options: Option<&OptimizerOptions>,
) -> Status {
    let out = cleared(out);
    let Some(optimizer) = optimizer else {
        return Status::InvalidPointer;
    };
    let outcome = guard(|| {
        let out = required(out)?;
        // SAFETY: the client gives `count` words at `words`.
        let words = unsafe { module(words, count) };
        // SAFETY: it is a string, or null.
        let title = required(unsafe { string(title) })?;
        let passes = optimizer.passes_under(required(options)?);
        let page = spirvana::report::page(&passes, words, &title)?;
        *out = Some(Buffer::text(page.into_bytes()));
        Ok(())
    });
    optimizer.consumer.conclude(outcome, None)
}

impl Optimizer {
    fn add_recipe(&mut self, flag: &str) {
        let outcome = guard(|| Ok(self.passes.add_flag(flag).map(drop)?));
        self.consumer.conclude(outcome, None);
    }

    fn passes_under(&self, options: &OptimizerOptions) -> Cow<'_, opt::Optimizer> {
        let mut passes = Cow::Borrowed(&self.passes);
        if *options != OptimizerOptions::default() {
            options.apply_to(passes.to_mut());
        }
        passes
    }

    fn run(&self, words: &[u32], options: &OptimizerOptions) -> spirvana::Result<opt::Optimized> {
        let passes = self.passes_under(options);
        let mut started = None;
        passes.run_observed(words, |event, module| {
            if let Some(sink) = self.print_all
                && let Some(listing) = event.listing(module)
            {
                sink.write(&listing);
            }
            match (self.time_report, event, started) {
                (Some(_), Event::Before(_), _) => started = Some(Instant::now()),
                (Some(sink), Event::After(name), Some(started)) => {
                    sink.write(&format!(
                        "{name:<36}{:>10.3} ms\n",
                        started.elapsed().as_secs_f64() * 1e3
                    ));
                }
                _ => {}
            }
        })
    }
}
