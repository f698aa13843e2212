//! The assembler and the disassembler.

pub use spirvana_core::{AssembleOptions, DisassembleOptions, declared_env, disassemble_prefix};

use crate::{Error, ErrorKind, Result};

/// The module that assembly text describes. It is not validated.
///
/// ```
/// let words = spirvana::assemble("OpCapability Shader", &Default::default())?;
/// assert_eq!(words[5..], [0x0002_0011, 1]);
/// # Ok::<(), spirvana::Error>(())
/// ```
///
/// # Errors
/// [`ErrorKind::Text`], with the place of the first mistake.
pub fn assemble(text: impl AsRef<[u8]>, options: &AssembleOptions) -> Result<Vec<u32>> {
    spirvana_core::assemble(text.as_ref(), options)
        .map_err(|diagnostic| Error::new(ErrorKind::Text, [diagnostic]))
}

/// The assembly text of a module in either byte order. Bytes of a string that are not UTF-8 become
/// U+FFFD.
///
/// # Errors
/// [`ErrorKind::Binary`] if the words do not follow the grammar.
pub fn disassemble(words: &[u32], options: &DisassembleOptions) -> Result<String> {
    Ok(spirvana_core::disassemble(words, options)?)
}

/// Like [`disassemble`], but strings keep their exact bytes.
///
/// # Errors
/// [`ErrorKind::Binary`] if the words do not follow the grammar.
pub fn disassemble_to_bytes(words: &[u32], options: &DisassembleOptions) -> Result<Vec<u8>> {
    Ok(spirvana_core::disassemble_to_bytes(words, options)?)
}
