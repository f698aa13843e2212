//! `spirvana objdump`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lexopt::Arg::{Long, Short, Value};
use lexopt::Parser;
use spirvana::objdump::{Source, provenance};
use spirvana::{Error, TargetEnv, escape_controls};

use crate::files;
use crate::stop::{Outcome, Stop};

pub fn help() -> String {
    "Show what a module records of where it came from.

Usage: spirvana objdump (--source | --entrypoint | --compiler-cmd) [OPTIONS] FILE

Options:
  --source           Print the embedded source files
  --entrypoint       Print the name of each entry point
  --compiler-cmd     Print the compiler's arguments
  --list             With --source, print only the files' names
  --outdir FOLDER    With --source, write the files below FOLDER
  -f, --force        Overwrite files that are there
"
    .into()
}

pub fn run(parser: &mut Parser) -> Outcome {
    let [mut source, mut entry_points, mut commands, mut list, mut force] = [false; 5];
    let (mut input, mut folder) = (None, files::standard_stream());
    while let Some(argument) = parser.next()? {
        match argument {
            Long("source") => source = true,
            Long("entrypoint") => entry_points = true,
            Long("compiler-cmd") => commands = true,
            Long("list") => list = true,
            Long("outdir") => folder = parser.value()?.into(),
            Short('f') | Long("force") => force = true,
            Value(path) if input.is_none() => input = Some(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    let input =
        input.ok_or_else(|| Error::options("no input is named", "add a file, or `-` for standard input".to_owned()))?;
    let found = provenance(&files::read_module(&input, TargetEnv::default())?).map_err(Stop::in_file(&input))?;

    let names = found.sources.iter().map(|source| &source.name).filter(|_| source && list);
    let lines = found.entry_points.iter().filter(|_| entry_points).chain(found.commands.iter().filter(|_| commands));
    files::print(lines.chain(names).map(|line| format!("{}\n", escape_controls(line))).collect::<String>())?;
    let embedded: Vec<&Source> = found.sources.iter().filter(|file| source && !list && !file.text.is_empty()).collect();
    if !files::is_standard_stream(&folder) {
        return extract(&embedded, &folder, force);
    }
    embedded.iter().try_for_each(|file| {
        files::print([escape_controls(&file.name).as_bytes(), b":\n", &file.text, b"\n\n"].concat())
    })
}

/// Writes all of the files, or none if one is in the way.
fn extract(sources: &[&Source], folder: &Path, force: bool) -> Outcome {
    let paths: Vec<PathBuf> = sources.iter().map(|source| folder.join(source.relative_path())).collect();
    let mut taken = HashSet::new();
    for path in &paths {
        let refuse = |problem: &str, advice: &str| {
            Err(Error::options(format!("`{}` {problem}", path.display()), advice.to_owned()).into())
        };
        if !taken.insert(path) {
            return refuse("is the place of two sources", "print them with `--outdir -`");
        } else if path.ancestors().take_while(|&part| part != folder).any(Path::is_symlink) {
            return refuse("leads through a symbolic link", "extract into a new folder");
        } else if !force && path.exists() {
            return refuse("exists", "add `--force` to overwrite it");
        }
    }
    for (source, path) in sources.iter().zip(&paths) {
        files::create_folder(path.parent().unwrap_or(folder))?;
        files::write(path, &source.text)?;
        files::print(format!("Exporting \"{}\"\n", path.display()))?;
    }
    Ok(())
}
