//! Finding the modules in folders.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::{fs, io};

use spirvana::{Diagnostic, Severity};

use crate::files;
use crate::findings::Findings;

/// A file to work on.
pub struct Input {
    pub path: PathBuf,
    /// The folder on the command line that it was found in.
    pub folder: Option<PathBuf>,
    /// In bytes; zero if it cannot be told.
    pub size: u64,
}

/// What the paths on a command line stand for.
#[derive(Default)]
pub struct Listing {
    pub inputs: Vec<Input>,
    /// The folders that cannot be read and the links that lead nowhere. They stop no other input.
    pub obstacles: Vec<Findings>,
}

impl Listing {
    /// The files among `paths`, and the `*.spv` files in and below the folders among them, in order
    /// of their names.
    pub fn of(paths: &[PathBuf]) -> Self {
        let mut listing = Self::default();
        for path in paths {
            if path.is_dir() {
                listing.add_tree(path);
            } else {
                listing.add_file(path.clone(), None);
            }
        }
        listing
    }

    fn add_file(&mut self, path: PathBuf, folder: Option<&Path>) {
        let size = path.metadata().map_or(0, |metadata| metadata.len());
        let folder = folder.map(Path::to_owned);
        self.inputs.push(Input { path, folder, size });
    }

    /// Adds the modules below `root`, entering each folder once however many links lead to it.
    fn add_tree(&mut self, root: &Path) {
        let first = self.inputs.len();
        let mut entered = HashSet::new();
        let mut pending = VecDeque::from([root.to_owned()]);
        while let Some(folder) = pending.pop_front() {
            let entries = match folder.canonicalize().map(|real| entered.insert(real)) {
                Ok(true) => sorted_entries(&folder),
                Ok(false) => continue,
                Err(error) => Err(error),
            };
            let entries = entries.unwrap_or_else(|error| {
                self.add_obstacle(&folder, Severity::Error, "list", &error);
                Vec::new()
            });
            for path in entries {
                match path.metadata() {
                    // Links wait until last, so that a folder with a path of its own is found by
                    // that.
                    Ok(found) if found.is_dir() && path.is_symlink() => pending.push_back(path),
                    Ok(found) if found.is_dir() => pending.push_front(path),
                    Ok(found) if found.is_file() && is_module(&path) => {
                        self.add_file(path, Some(root))
                    }
                    Ok(_) => {}
                    Err(error) => self.add_unreachable(&path, &error),
                }
            }
        }
        self.inputs[first..].sort_by(|one, other| one.path.cmp(&other.path));
    }

    /// Notes an entry of which not even the kind can be told.
    fn add_unreachable(&mut self, path: &Path, error: &io::Error) {
        // Without an extension it may be a folder of modules. With another, no module is missed.
        let may_hide_modules = path.extension().is_none() || is_module(path);
        let severity = if may_hide_modules {
            Severity::Error
        } else {
            Severity::Warning
        };
        let action = if path.is_symlink() {
            "follow the link"
        } else {
            "read"
        };
        self.add_obstacle(path, severity, action, error);
    }

    fn add_obstacle(&mut self, path: &Path, severity: Severity, action: &str, error: &io::Error) {
        let file = files::display_name(path);
        let message = format!("cannot {action} {file}: {error}");
        let diagnostics = vec![Diagnostic::new(severity, "io", message)];
        self.obstacles.push(Findings { file, diagnostics });
    }
}

fn sorted_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        paths.push(entry?.path());
    }
    paths.sort();
    Ok(paths)
}

fn is_module(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("spv"))
}
