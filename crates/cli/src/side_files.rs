//! Writing debug side files, and finding the one for a shipped module.

use std::fs;
use std::path::{Path, PathBuf};

use spirvana::symbolize::Symbolizer;
use spirvana::{Diagnostic, Error, ErrorKind, TargetEnv};

use crate::findings::Findings;
use crate::folders::Listing;
use crate::stop::{self, Outcome, Stop};
use crate::{batch, files};

/// Where a module goes, and where its side file does if it has one.
pub struct Destination {
    pub module: PathBuf,
    pub side_file: Option<PathBuf>,
}

impl Destination {
    /// The place for the file `name` in the folder of modules and in that of side files.
    pub fn in_folders(modules: &Path, side_files: Option<&Path>, name: &Path) -> Self {
        Self {
            module: modules.join(name),
            side_file: side_files.map(|folder| folder.join(name)),
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        std::iter::once(&self.module).chain(&self.side_file)
    }

    /// Fails if writing would lose one of `others`, the module, or for the side file `input`.
    pub fn refuse_overwrites(&self, input: &Path, others: &[PathBuf]) -> Outcome {
        for path in self.paths() {
            files::refuse_overwrite(path, others)?;
        }
        let Some(side_file) = &self.side_file else {
            return Ok(());
        };
        if self.paths().all(|path| files::is_standard_stream(path)) {
            let problem = "the module and its side file both go to standard output";
            return Err(Stop::usage(problem, "name a file for one of them"));
        }
        files::refuse_overwrite(side_file, [input, &self.module])
    }

    /// Fails if `input` was shipped with the side file that is there now. A second run in place
    /// would otherwise replace the only copy of the debug information with an empty one.
    pub fn refuse_second_split(&self, input: &[u32]) -> Outcome {
        let Some(path) = self.side_file.as_ref().filter(|path| path.is_file()) else {
            return Ok(());
        };
        let Some(words) = read_quietly(path) else {
            return Ok(());
        };
        let has_more = |old: Symbolizer| old.has_lines() || old.has_names();
        if Symbolizer::is_side_file_of(&words, input) && Symbolizer::new(&words).is_ok_and(has_more)
        {
            return Err(Stop::usage(
                format!("`{}` is already the input's side file", path.display()),
                "the input is stripped; split the compiler's output",
            ));
        }
        Ok(())
    }

    pub fn create_folders(&self) -> Outcome {
        let mut folders = self.paths().filter_map(|path| path.parent());
        folders.try_for_each(files::create_folder)
    }

    /// Writes both files or neither, so that those of an earlier run stay a pair.
    pub fn write(&self, module: &[u32], side_file: Option<&[u32]>) -> Outcome {
        let (Some(path), Some(side_file)) = (&self.side_file, side_file) else {
            return files::write_module(&self.module, module);
        };
        let is_new = !path.exists() && !files::is_standard_stream(path);
        let earlier = path.is_file().then(|| fs::read(path).ok()).flatten();
        files::write_module(path, side_file)?;
        files::write_module(&self.module, module).inspect_err(|_| {
            // The first failure is the one to report.
            if let Some(earlier) = earlier {
                let _ = files::write(path, earlier);
            } else if is_new {
                let _ = fs::remove_file(path);
            }
        })
    }
}

/// The debug information for a shipped module.
pub struct Found {
    pub path: PathBuf,
    pub symbolizer: Symbolizer,
}

impl Found {
    /// That in the file at `path`.
    pub fn read(path: &Path) -> Outcome<Self> {
        let words = files::read_module(path, TargetEnv::default())?;
        Ok(Self {
            path: path.to_owned(),
            symbolizer: Symbolizer::new(&words).map_err(Stop::in_file(path))?,
        })
    }

    /// The side file of the module at `shipped`, which is the file `place` or is in that folder.
    pub fn for_module(shipped: &Path, place: &Path) -> Outcome<Self> {
        let words = files::read_module(shipped, TargetEnv::default())?;
        // A damaged module is to be blamed itself, and not the side files that fail to match it.
        spirvana_core::Binary::parse(&words)
            .map_err(|error| Stop::in_file(shipped)(error.into()))?;
        let found = if place.is_dir() {
            Self::read(&search(place, shipped, &words)?)?
        } else {
            Self::read(place)?
        };
        let verdict = found.symbolizer.check(&words);
        verdict.map_err(Stop::in_file(&found.path))?;
        Ok(found)
    }
}

/// The side file in `folder` for the module `words`, which came from `shipped`.
fn search(folder: &Path, shipped: &Path, words: &[u32]) -> Outcome<PathBuf> {
    let Listing { inputs, obstacles } = Listing::of(&[folder.to_owned()]);
    obstacles.iter().for_each(Findings::report);
    let verdicts = batch::run(&inputs, None, |position| {
        let candidate = read_quietly(&inputs[position].path);
        candidate.is_some_and(|candidate| Symbolizer::is_side_file_of(&candidate, words))
    });
    let mut matches = Vec::new();
    for (input, is_match) in inputs.iter().zip(verdicts) {
        if is_match {
            matches.push(&input.path);
        }
    }

    // Different sources can give the same code. Then only the name can tell which is meant.
    matches.sort_by_key(|path| path.file_name() != shipped.file_name());
    let Some((&chosen, others)) = matches.split_first() else {
        let problem = format!("no side file in `{}` belongs to it", folder.display());
        let advice = format!("{} *.spv files were tried", inputs.len());
        let diagnostic = Diagnostic::error("side-file", problem).with_help(advice);
        let error = Error::new(ErrorKind::Failed, [diagnostic]);
        return Err(Stop::in_file(shipped)(error));
    };
    let chosen_words = read_quietly(chosen);
    if let Some(rival) = others.iter().find(|it| read_quietly(it) != chosen_words) {
        let problem = format!("`{}` is the side file of the same code", rival.display());
        let advice = format!("`{}` is used; name a file to choose", chosen.display());
        let warning = Diagnostic::warning("side-file", problem).with_help(advice);
        stop::report(&files::display_name(shipped), &[warning]);
    }
    Ok(chosen.clone())
}

/// The words of a file that may be anything.
fn read_quietly(path: &Path) -> Option<Vec<u32>> {
    spirvana::words_from_bytes(&fs::read(path).ok()?).ok()
}
