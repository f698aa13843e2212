//! Telling whether two paths lead to one file.

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

/// Whether the system's usual file system takes `a.spv` and `A.spv` for one name.
const NAMES_IGNORE_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// Equal for all names of one file, through symbolic and hard links alike.
#[derive(PartialEq, Eq, Hash)]
pub enum Identity {
    /// A file that exists, by its device and its number there.
    Inode(u64, u64),
    /// Any other, by its path with every link resolved.
    Path(PathBuf),
}

impl Identity {
    /// That of the file at `path`, which need not exist yet. Streams and devices have none, since a
    /// write takes nothing from them.
    pub fn of(path: &Path) -> Option<Self> {
        if super::is_standard_stream(path) {
            return None;
        }
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_file() => Some(Self::existing(path, &metadata)),
            Ok(_) => None,
            Err(_) => Some(Self::named(path)),
        }
    }

    #[cfg(unix)]
    fn existing(_: &Path, metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self::Inode(metadata.dev(), metadata.ino())
    }

    #[cfg(windows)]
    fn existing(path: &Path, _: &Metadata) -> Self {
        match fs::File::open(path).and_then(winapi_util::file::information) {
            Ok(file) => Self::Inode(file.volume_serial_number(), file.file_index()),
            // Only an open file tells its number, and this one may not be read.
            Err(_) => Self::named(path),
        }
    }

    fn named(path: &Path) -> Self {
        let path = resolved(path);
        if NAMES_IGNORE_CASE {
            Self::Path(path.to_string_lossy().to_lowercase().into())
        } else {
            Self::Path(path)
        }
    }
}

/// `path` from the root, with links resolved in as much of it as exists.
fn resolved(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    for existing in path.ancestors() {
        if let (Ok(start), Ok(rest)) = (existing.canonicalize(), path.strip_prefix(existing)) {
            return start.join(rest);
        }
    }
    path
}
