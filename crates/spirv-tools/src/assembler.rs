//! The assembler and the disassembler.

use crate::binary::Binary;
use crate::{Error, TargetEnv};

/// How text becomes a module.
#[derive(Clone, Copy, Debug, Default)]
pub struct AssemblerOptions {
    /// Give `%7` the id 7.
    pub preserve_numeric_ids: bool,
}

/// How a module becomes text.
#[derive(Clone, Copy, Debug)]
pub struct DisassembleOptions {
    /// Write the text to standard output, and do not return it.
    pub print: bool,
    /// Colour the text with ANSI codes.
    pub color: bool,
    /// Line up the opcodes. On by default.
    pub indent: bool,
    /// End each line with the instruction's offset in bytes.
    pub show_byte_offset: bool,
    /// Leave out the header.
    pub no_header: bool,
    /// Name ids after `OpName`, built-ins, types and constants. On by default.
    pub use_friendly_names: bool,
    /// Add headings, and repeat each id's decorations beside its definition. On by default.
    pub comment: bool,
}

impl Default for DisassembleOptions {
    fn default() -> Self {
        Self {
            print: false,
            color: false,
            indent: true,
            show_byte_offset: false,
            no_header: false,
            use_friendly_names: true,
            comment: true,
        }
    }
}

/// Turns text into modules and back.
pub trait Assembler: Default {
    /// One for `target_env`.
    fn with_env(target_env: TargetEnv) -> Self;

    /// The module that `text` describes. It is not validated.
    ///
    /// # Errors
    /// The first mistake in the text.
    fn assemble(&self, text: &str, options: AssemblerOptions) -> Result<Binary, Error>;

    /// The text of a module, or `None` if it was printed.
    ///
    /// # Errors
    /// If the words do not follow the grammar.
    fn disassemble(
        &self,
        binary: impl AsRef<[u32]>,
        options: DisassembleOptions,
    ) -> Result<Option<String>, Error>;
}

/// An assembler for `target_env`, or for the default one.
pub fn create(target_env: Option<TargetEnv>) -> impl Assembler {
    compiled::CompiledAssembler::with_env(target_env.unwrap_or_default())
}

/// The assembler.
pub mod compiled {
    use std::io::{self, IsTerminal};

    use spirvana::status::Status;

    use super::{Assembler, AssemblerOptions, Binary, DisassembleOptions, Error, TargetEnv};

    /// What [`create`](super::create) gives.
    #[derive(Clone, Copy, Debug, Default)]
    pub struct CompiledAssembler(TargetEnv);

    impl Assembler for CompiledAssembler {
        fn with_env(target_env: TargetEnv) -> Self {
            Self(target_env)
        }

        fn assemble(&self, text: &str, options: AssemblerOptions) -> Result<Binary, Error> {
            let convert = |error| Error::new(Status::of(&error), &error);
            let options = spirvana::AssembleOptions {
                env: self.0.supported().map_err(convert)?,
                preserve_numeric_ids: options.preserve_numeric_ids,
            };
            let words = spirvana::assemble(text, &options).map_err(convert)?;
            Ok(Binary::OwnedU32(words))
        }

        fn disassemble(
            &self,
            binary: impl AsRef<[u32]>,
            options: DisassembleOptions,
        ) -> Result<Option<String>, Error> {
            let words = binary.as_ref();
            let convert = |error| Error::in_module(&error, words);
            self.0.supported().map_err(convert)?;
            let style = spirvana::DisassembleOptions {
                header: !options.no_header,
                indent: options.indent,
                friendly_names: options.use_friendly_names,
                offsets: options.show_byte_offset,
                comments: options.comment,
                color: options.color,
                escape_controls: options.print && io::stdout().is_terminal(),
                ..Default::default()
            };
            let text = spirvana::disassemble(words, &style).map_err(convert)?;
            if options.print {
                print!("{text}");
                return Ok(None);
            }
            Ok(Some(text))
        }
    }
}

/// The assembler under the name that it has with the feature `use-installed-tools`.
pub mod tool {
    pub use super::compiled::CompiledAssembler as ToolAssembler;
}
