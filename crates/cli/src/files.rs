//! Reading inputs and writing outputs. The path `-` is standard input or output.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use spirvana::{AssembleOptions, TargetEnv, escape_controls};

use crate::stop::{Outcome, Stop};

/// As many as Linux follows.
const LINK_LIMIT: usize = 40;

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
    let mut piped = Vec::new();
    let bytes = if is_standard_stream(path) {
        io::stdin().read_to_end(&mut piped).map(|_| piped)
    } else {
        fs::read(path)
    };
    bytes.map_err(|error| Stop::io(&format!("read {}", display_name(path)), &error))
}

pub fn read_text(path: &Path) -> Outcome<String> {
    Ok(String::from_utf8_lossy(&spirvana::text_from_bytes(&read(path)?)).into())
}

/// Reads a binary or a hex dump, or assembles a file named `*.spvasm`: for `env`, or if that is the default, for the
/// version that the text declares.
pub fn read_module(path: &Path, env: TargetEnv) -> Outcome<Vec<u32>> {
    let bytes = read(path)?;
    let words = if is_assembly(path) {
        let env = spirvana::declared_env(&bytes)
            .filter(|_| env == TargetEnv::default())
            .unwrap_or(env);
        spirvana::assemble(
            &bytes,
            &AssembleOptions {
                env,
                preserve_numeric_ids: false,
            },
        )
    } else {
        spirvana::words_from_bytes(&bytes)
    };
    words.map_err(Stop::in_file(path))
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
    replace(path, contents.as_ref())
        .map_err(|error| Stop::io(&format!("write {}", path.display()), &error))
}

/// Writes to standard output. A reader that has had enough, such as `head`, ends the run quietly.
pub fn print(contents: impl AsRef<[u8]>) -> Outcome {
    print_colored(harmless_on(&io::stdout(), contents.as_ref()))
}

/// Like [`print`], for text that has colour codes and whose other control characters are already escaped.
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

/// `contents` as they are, or for a terminal with the characters that could steer it written as escapes.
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

fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    // Opening proves that an existing file may be written, which renaming over it would not ask.
    let permissions = match File::options().write(true).open(path) {
        Ok(mut file) => match file.metadata() {
            Ok(metadata) if metadata.is_file() => Some(metadata.permissions()),
            _device_or_pipe => return file.write_all(contents),
        },
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    // A name for an open descriptor, such as `/dev/stdout`, would stay with the old file.
    if links(path).any(|link| link.starts_with("/proc") || link.starts_with("/dev/fd")) {
        return fs::write(path, contents);
    }
    let target = links(path).last().unwrap_or_default();
    let folder = target.parent().unwrap_or(&target);
    let mut temporary = match tempfile::Builder::new()
        .prefix(".spirvana")
        .make_in(folder, |path| File::create_new(path))
    {
        // A writable file in a read-only folder can only be overwritten.
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            return fs::write(path, contents);
        }
        created => created?,
    };
    if let Some(permissions) = permissions {
        temporary.as_file().set_permissions(permissions)?;
    }
    temporary.as_file_mut().write_all(contents)?;
    temporary.persist(&target)?;
    Ok(())
}

/// `path`, and each that its symbolic links lead through. The last need not exist.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let step = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), step).take(LINK_LIMIT)
}
