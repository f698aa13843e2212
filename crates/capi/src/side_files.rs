//! Debug side files: writing them, and finding source lines with them.

use std::ffi::{CString, c_char};
use std::ptr::null;

use spirvana::symbolize::{self, Address, Symbolizer};

use crate::boundary::{Buffer, Out, cleared, guard, module, required};
use crate::context::{MessageOut, conclude, listing_style};
use crate::optimizer::Optimizer;
use crate::status::{Failure, Status};

/// The values of `spirvana_address_kind_t`.
const ID: u32 = 0;
const INDEX: u32 = 1;
const INSTRUCTION: u32 = 2;
const OFFSET: u32 = 3;
const WORD: u32 = 4;

/// `spirvana_frame_t`.
#[repr(C)]
pub struct Frame {
    function: *const c_char,
    file: *const c_char,
    text: *const c_char,
    line: u32,
    column: u32,
}

/// `spirvana_symbol_t`, followed by the owners of what it points to.
#[repr(C)]
pub struct Symbol {
    id: u32,
    name: *const c_char,
    index: usize,
    word: usize,
    text: *const c_char,
    frames_start: *const Frame,
    frame_count: usize,
    frames: Vec<Frame>,
    strings: Vec<CString>,
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn spirvanaOptimizerSplitDebug(
    optimizer: Option<&Optimizer>,
    words: *const u32,
    count: usize,
    shipped: Out<Option<Box<Buffer<u32>>>>,
    side_file: Out<Option<Box<Buffer<u32>>>>,
    message: MessageOut,
) -> Status {
    let shipped = cleared(shipped);
    let side_file = cleared(side_file);
    let Some(optimizer) = optimizer else {
        return Status::InvalidPointer;
    };
    let mut warnings = Vec::new();
    let outcome = guard(|| {
        let shipped = required(shipped)?;
        let side_file = required(side_file)?;
        // SAFETY: the client gives `count` words at `words`.
        let words = unsafe { module(words, count) };
        let split = optimizer.passes.split_debug(words);
        let split = split.map_err(|error| Failure::in_module(error, words))?;
        *shipped = Some(Buffer::binary(split.words));
        *side_file = Some(Buffer::binary(split.side_file));
        warnings = split.warnings;
        Ok(())
    });
    optimizer.consumer.tell(&warnings);
    optimizer.consumer.conclude(outcome, message)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirvanaSymbolizerCreate(
    side_file: *const u32,
    side_file_count: usize,
    shipped: *const u32,
    shipped_count: usize,
    out: Out<Option<Box<Symbolizer>>>,
    message: MessageOut,
) -> Status {
    let outcome = guard(|| {
        let out = required(cleared(out))?;
        // SAFETY: the client gives `side_file_count` words at `side_file`.
        let symbolizer = Symbolizer::new(unsafe { module(side_file, side_file_count) })?;
        if !shipped.is_null() {
            // SAFETY: the client gives `shipped_count` words at `shipped`.
            let verdict = symbolizer.check(unsafe { module(shipped, shipped_count) });
            verdict.map_err(|error| Failure {
                status: Status::InvalidLookup,
                error,
            })?;
        }
        *out = Some(Box::new(symbolizer));
        Ok(())
    });
    conclude(None, outcome, message)
}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaSymbolize(
    symbolizer: Option<&Symbolizer>,
    kind: u32,
    number: u32,
    out: Out<Option<Box<Symbol>>>,
    message: MessageOut,
) -> Status {
    let outcome = guard(|| {
        let out = required(cleared(out))?;
        let address = match kind {
            ID => Address::Id(number),
            INDEX => Address::Index(number as usize),
            INSTRUCTION => Address::Instruction(number as usize),
            OFFSET => Address::Offset(number as usize),
            WORD => Address::Word(number as usize),
            _ => {
                return Err(Failure::new(
                    Status::InvalidValue,
                    "unknown kind of address",
                ));
            }
        };
        *out = Some(Symbol::new(required(symbolizer)?.symbolize(address)?));
        Ok(())
    });
    conclude(None, outcome, message)
}

impl Symbol {
    fn new(symbol: symbolize::Symbol) -> Box<Self> {
        let mut strings = Vec::new();
        let mut keep = |text: Option<&str>| {
            let Some(text) = text else {
                return null();
            };
            let string = CString::new(text).expect("the strings of a module end at a zero");
            strings.push_mut(string).as_ptr()
        };
        let mut frames = Vec::new();
        for frame in &symbol.frames {
            let source = frame.source.as_ref();
            frames.push(Frame {
                function: keep(frame.function.as_deref()),
                file: keep(source.map(|source| &*source.file)),
                text: keep(source.and_then(|source| source.text.as_deref())),
                line: source.map_or(0, |source| source.line),
                column: source.map_or(0, |source| source.column),
            });
        }
        Box::new(Self {
            id: symbol.id.unwrap_or(0),
            name: keep(symbol.name.as_deref()),
            index: symbol.index,
            word: symbol.word,
            text: keep(Some(&symbol.text)),
            frames_start: frames.as_ptr(),
            frame_count: frames.len(),
            frames,
            strings,
        })
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaSymbolDestroy(_: Option<Box<Symbol>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaSymbolizerDisassemble(
    symbolizer: Option<&Symbolizer>,
    options: u32,
    out: Out<Option<Box<Buffer<u8>>>>,
) -> Status {
    let outcome = guard(|| {
        let out = required(cleared(out))?;
        let text = required(symbolizer)?.disassemble(&listing_style(options));
        *out = Some(Buffer::text(text));
        Ok(())
    });
    conclude(None, outcome, None)
}

#[unsafe(no_mangle)]
pub extern "C" fn spirvanaSymbolizerDestroy(_: Option<Box<Symbolizer>>) {}
