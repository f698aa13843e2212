//! From a place in a module that was shipped, back to its source.
//!
//! ```
//! # fn explain(side_file: &[u32], shipped: &[u32]) -> spirvana::Result<()> {
//! use spirvana::symbolize::{Address, Symbolizer};
//!
//! let symbolizer = Symbolizer::new(side_file)?;
//! symbolizer.check(shipped)?;
//! println!("{}", symbolizer.symbolize(Address::Id(57))?);
//! # Ok(())
//! # }
//! ```

mod listing;
pub(crate) mod side_file;
mod symbol;

use spirvana_core::{Binary, FriendlyNames, Instruction, SourceMap};
use spirvana_grammar::Op;
use spirvana_grammar::views::Name;

use self::side_file::Marker;
pub use self::symbol::{Frame, Symbol};
use crate::{Diagnostic, Error, ErrorKind, Result};

const BYTES_PER_WORD: usize = size_of::<u32>();

/// An instruction of the shipped module, in one of the ways that tools name one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Address {
    /// The id that it defines.
    Id(u32),
    /// How many instructions come before it: the validation layers' "Shader Instruction Index".
    Index(usize),
    /// Its number, from one, as `spirvana val` and `spirv-val` give it.
    Instruction(usize),
    /// How many bytes come before it, as Mesa's drivers and `dis --offsets` give it.
    Offset(usize),
    /// How many words come before it.
    Word(usize),
}

/// The debug information for one shipped module.
pub struct Symbolizer {
    shipped: Binary<'static>,
    /// For each instruction of `shipped`, its index in the side file.
    origins: Vec<usize>,
    sources: SourceMap,
    friendly_names: FriendlyNames,
    /// The `OpName` of each id that has one, in the order of the ids.
    names: Vec<(u32, String)>,
    is_side_file: bool,
}

impl Symbolizer {
    /// Reads a side file, which is all that it takes to know the shipped module. Any other module
    /// stands for itself, as one that was shipped with its debug information.
    ///
    /// # Errors
    /// [`ErrorKind::Binary`] if the words are no module, or are a side file that was changed after
    /// it was written or is of a later version.
    pub fn new(words: &[u32]) -> Result<Self> {
        let debug = Binary::parse(words)?;
        let marker = Marker::find(&debug)?;
        let (shipped, origins) = match &marker {
            Some(marker) => marker.shipped_module(&debug)?,
            None => (debug.words().to_vec(), (0..debug.len()).collect()),
        };
        let named = debug.instructions().filter(|inst| inst.op == Op::Name);
        let mut names: Vec<(u32, String)> = named
            .map(|inst| (inst.arg(Name::TARGET), inst.string(Name::TEXT).into()))
            .collect();
        names.sort_by_key(|&(id, _)| id);
        Ok(Self {
            shipped: Binary::parse(&shipped)?.into_owned(),
            origins,
            sources: SourceMap::new(&debug),
            friendly_names: FriendlyNames::new(&debug),
            names,
            is_side_file: marker.is_some(),
        })
    }

    /// Whether `words` are the side file of exactly the module `shipped`. For a search among many
    /// files, this costs less than reading each with [`Self::new`].
    pub fn is_side_file_of(words: &[u32], shipped: &[u32]) -> bool {
        let (Ok(debug), Ok(shipped)) = (Binary::parse(words), Binary::parse(shipped)) else {
            return false;
        };
        let Ok(Some(marker)) = Marker::find(&debug) else {
            return false;
        };
        let own = marker.shipped_module(&debug);
        own.is_ok_and(|(own, _)| own == shipped.words())
    }

    /// The module that addresses are in.
    pub fn shipped(&self) -> &[u32] {
        self.shipped.words()
    }

    /// How many instructions that has.
    pub fn instruction_count(&self) -> usize {
        self.shipped.len()
    }

    /// Whether any instruction has a line.
    pub fn has_lines(&self) -> bool {
        let mut origins = self.origins.iter();
        origins.any(|&origin| self.sources.position(origin).is_some())
    }

    /// Whether any id has a name.
    pub fn has_names(&self) -> bool {
        !self.names.is_empty()
    }

    /// Fails unless this describes `shipped`, word for word.
    ///
    /// # Errors
    /// [`ErrorKind::Binary`] if that is no module, and [`ErrorKind::Failed`] if it is another.
    pub fn check(&self, shipped: &[u32]) -> Result<()> {
        if Binary::parse(shipped)?.words() == self.shipped() {
            return Ok(());
        }
        let (problem, advice) = if self.is_side_file {
            (
                "the side file belongs to another module",
                "a side file fits only the module that was written with it, unchanged",
            )
        } else {
            ("this is no side file", "`opt --split-debug` writes one")
        };
        let diagnostic = Diagnostic::error("side-file", problem).with_help(advice.to_owned());
        Err(Error::new(ErrorKind::Failed, [diagnostic]))
    }

    /// What is known of the instruction at `address`.
    ///
    /// # Errors
    /// [`ErrorKind::Options`] if the shipped module has no instruction there.
    pub fn symbolize(&self, address: Address) -> Result<Symbol> {
        let inst = self.find(address)?;
        let id = Some(inst.id()).filter(|&id| id != 0);
        Ok(Symbol {
            id,
            name: id.and_then(|id| self.name(id)),
            index: inst.index(),
            word: inst.offset(),
            text: inst.to_text(Some(&self.friendly_names)),
            frames: self.frames(inst),
        })
    }

    fn name(&self, id: u32) -> Option<String> {
        let position = self.names.partition_point(|&(named, _)| named < id);
        let (named, name) = self.names.get(position)?;
        (*named == id && !name.is_empty()).then(|| name.clone())
    }

    fn frames(&self, inst: Instruction) -> Vec<Frame> {
        let mut frames = Vec::new();
        for frame in self.sources.frames(self.origins[inst.index()]) {
            frames.push(Frame {
                function: frame.function,
                source: frame.position.map(|it| self.sources.source_line(it)),
            });
        }
        frames
    }

    fn find(&self, address: Address) -> Result<Instruction<'_>> {
        match address {
            Address::Id(id) => self
                .shipped
                .definition(id)
                .ok_or_else(|| Error::options(format!("the shipped module has no id {id}"), None)),
            Address::Index(index) => self.numbered(index, 0),
            Address::Instruction(number) => self.numbered(number, 1),
            Address::Offset(bytes) => self.starting_at(bytes, "byte", BYTES_PER_WORD),
            Address::Word(words) => self.starting_at(words, "word", 1),
        }
    }

    /// The instruction with this `number`, where they count from `first`.
    fn numbered(&self, number: usize, first: usize) -> Result<Instruction<'_>> {
        let count = self.shipped.len();
        match number.checked_sub(first) {
            Some(index) if index < count => Ok(self.shipped.instruction(index)),
            _ => Err(Error::options(
                format!("the shipped module has no instruction {number}"),
                format!("it has {count}, which count from {first} here"),
            )),
        }
    }

    /// The instruction that starts at `offset`. To take any offset within an instruction would give
    /// a wrong line for a count of words that was mistaken for one of bytes.
    fn starting_at(&self, offset: usize, unit: &str, per_word: usize) -> Result<Instruction<'_>> {
        let start = |inst: Instruction| inst.offset() * per_word;
        let mut instructions = self.shipped.instructions();
        let around = instructions.rfind(|&inst| start(inst) <= offset);
        let length = self.shipped().len() * per_word;
        let advice = match around {
            Some(inst) if start(inst) == offset => return Ok(inst),
            Some(inst) if offset < length => format!(
                "that is inside the one at {unit} {}; does the number count something else?",
                start(inst)
            ),
            Some(_) => format!("the module has {length} {unit}s"),
            None => "that is in the header".into(),
        };
        let problem = format!("no instruction of the shipped module starts at {unit} {offset}");
        Err(Error::options(problem, advice))
    }
}
