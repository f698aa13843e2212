//! Reading inputs and writing outputs. The path `-` is standard input or output.

mod identity;
mod overwrite;

use std::borrow::Cow;
use std::fs;
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use spirvana::grammar::MAGIC;
use spirvana::{AssembleOptions, TargetEnv};
use spirvana_core::{escape_controls, text_from_bytes};

pub use self::identity::Identity;
use crate::stop::{Outcome, Stop};

pub fn standard_stream() -> PathBuf {
    "-".into()
}

pub fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn is_assembly(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("spvasm"))
}

/// What diagnostics call the input at `path`.
pub fn display_name(path: &Path) -> String {
    if is_standard_stream(path) {
        "<stdin>".into()
    } else {
        path.display().to_string()
    }
}

pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    let failure = |error| Stop::io(&format!("read {}", display_name(path)), &error);
    if !is_standard_stream(path) {
        return fs::read(path).map_err(failure);
    }
    let mut piped = Vec::new();
    io::stdin().read_to_end(&mut piped).map_err(failure)?;
    Ok(piped)
}

pub fn read_text(path: &Path) -> Outcome<String> {
    Ok(String::from_utf8_lossy(&text_from_bytes(&read(path)?)).into())
}

/// Reads a binary or a hex dump, or assembles a file named `*.spvasm`: for `env`, or if that is the
/// default, for the version that the text declares.
pub fn read_module(path: &Path, mut env: TargetEnv) -> Outcome<Vec<u32>> {
    if !is_assembly(path)
        && let Some(words) = read_plain_binary(path)
    {
        return Ok(words);
    }
    let bytes = read(path)?;
    if !is_assembly(path) {
        return spirvana::words_from_bytes(&bytes).map_err(Stop::in_file(path));
    }
    if env == TargetEnv::default() {
        env = spirvana::declared_env(&bytes).unwrap_or(env);
    }
    let options = AssembleOptions {
        env,
        preserve_numeric_ids: false,
    };
    spirvana::assemble(&bytes, &options).map_err(Stop::in_file(path))
}

/// The words of a regular file that is a binary in the host's byte order, read in place. Freeing a
/// large copy makes glibc keep later freed tables, which adds a seventh to the peak memory of `-O`.
/// Any fault is left for [`read`] to report.
fn read_plain_binary(path: &Path) -> Option<Vec<u32>> {
    if is_standard_stream(path) {
        return None;
    }
    // A pipe must not be opened twice.
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    let length = usize::try_from(metadata.len()).ok()?;
    let mut file = fs::File::open(path).ok()?;
    let mut magic = [0; size_of::<u32>()];
    file.read_exact(&mut magic).ok()?;
    if magic != MAGIC.to_ne_bytes() || !length.is_multiple_of(size_of::<u32>()) {
        return None;
    }
    let mut words = vec![0; length / size_of::<u32>()];
    let (first, rest) = words.split_first_mut()?;
    *first = MAGIC;
    file.read_exact(bytemuck::cast_slice_mut(rest)).ok()?;
    Some(words)
}

/// Fails if `output` is, under any name, one of `others`: the files of the run that it is not the
/// result of.
pub fn refuse_overwrite(
    output: &Path,
    others: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Outcome {
    for other in others {
        let other = other.as_ref();
        if Identity::of(output).is_some_and(|output| Some(output) == Identity::of(other)) {
            let problem = format!(
                "writing `{}` would overwrite `{}`, which this run also uses",
                output.display(),
                other.display()
            );
            return Err(Stop::usage(problem, "give the output another name"));
        }
    }
    Ok(())
}

pub fn write_module(path: &Path, words: &[u32]) -> Outcome {
    write(path, spirvana::words_as_bytes(words))
}

pub fn create_folder(path: &Path) -> Outcome {
    fs::create_dir_all(path)
        .map_err(|error| Stop::io(&format!("create {}", path.display()), &error))
}

/// Writes all of `contents`, or leaves the file as it was.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Outcome {
    if is_standard_stream(path) {
        return print(contents);
    }
    overwrite::write(path, contents.as_ref())
        .map_err(|error| Stop::io(&format!("write {}", path.display()), &error))
}

/// Writes to standard output. A reader that has had enough, such as `head`, ends the run quietly.
pub fn print(contents: impl AsRef<[u8]>) -> Outcome {
    print_colored(harmless_on(&io::stdout(), contents.as_ref()))
}

/// Like [`print`], for text that has colour codes and whose other control characters are already
/// escaped.
pub fn print_colored(contents: impl AsRef<[u8]>) -> Outcome {
    let mut stdout = io::stdout().lock();
    stdout
        .write_all(contents.as_ref())
        .and_then(|()| stdout.flush())
        .map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => Stop::Exit(0),
            _ => Stop::io("write to standard output", &error),
        })
}

/// `contents` as they are, or for a terminal with the characters that could steer it written as
/// escapes.
pub fn harmless_on<'a>(stream: &impl IsTerminal, contents: &'a [u8]) -> Cow<'a, [u8]> {
    if !stream.is_terminal() {
        return contents.into();
    }
    let text: String = String::from_utf8_lossy(contents)
        .lines()
        .map(|line| escape_controls(line) + "\n")
        .collect();
    text.into_bytes().into()
}
