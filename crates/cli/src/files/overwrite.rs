//! Writing a file in place, completely or not at all.
//!
//! Renaming a temporary file over the output would be simpler. But a caller that holds the output
//! open would go on reading the old file, hard links would go stale, and a bind-mounted file cannot
//! be renamed over.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;

use crate::interrupt::Hold;

/// Makes `contents` the contents of the file at `path`. After an error the file is as it was, or
/// still absent.
pub fn write(path: &Path, contents: &[u8]) -> io::Result<()> {
    match File::options().write(true).open(path) {
        Ok(file) if is_regular(&file)? => overwrite(path, file, contents),
        Ok(mut device_or_pipe) => device_or_pipe.write_all(contents),
        Err(error) if error.kind() == ErrorKind::NotFound => create(path, contents),
        Err(error) => Err(error),
    }
}

/// Whether `file` is neither a device nor a pipe.
#[cfg(not(windows))]
fn is_regular(file: &File) -> io::Result<bool> {
    Ok(file.metadata()?.is_file())
}

/// Whether `file` is neither a device nor a pipe. A device such as `NUL` has no metadata to ask.
#[cfg(windows)]
fn is_regular(file: &File) -> io::Result<bool> {
    Ok(winapi_util::file::typ(file)?.is_disk())
}

fn create(path: &Path, contents: &[u8]) -> io::Result<()> {
    let _hold = Hold::new();
    let written = File::create(path)?.write_all(contents);
    if written.is_err() {
        // If `path` was a dangling link, the new file is its target, and the link stays.
        let _ = path.canonicalize().and_then(fs::remove_file);
    }
    written
}

fn overwrite(path: &Path, mut file: File, contents: &[u8]) -> io::Result<()> {
    let old_length = file.metadata()?.len();
    let (head, tail) = contents.split_at(old_length.min(contents.len() as u64) as usize);
    // This fails for a file that may be written but not read, which then has no way back.
    let old_head = read_start(path, head.len());

    let _hold = Hold::new();
    // Growing is what fails on a full disk, so it comes first, while the old bytes are whole.
    if let Err(error) = write_at(&mut file, old_length, tail) {
        let _ = file.set_len(old_length);
        return Err(error);
    }
    // Overwriting needs room too on a file system that copies on write.
    if let Err(error) = write_at(&mut file, 0, head) {
        let _ = file.set_len(old_length);
        let _ = old_head.and_then(|old| write_at(&mut file, 0, &old));
        return Err(error);
    }
    file.set_len(contents.len() as u64)
}

fn read_start(path: &Path, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    File::open(path)?.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn write_at(file: &mut File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}
