//! Reads the files of `tests/passes`, whose format `tests/passes/main.rs` describes.

use std::fs;
use std::path::{Path, PathBuf};

const CASE_MARK: &str = ";; case:";
const EXPECT_MARK: &str = ";; expect:\n";

pub struct CaseFile {
    pub path: PathBuf,
    /// What the modules of all its cases start with.
    pub preamble: String,
    pub cases: Vec<Case>,
}

#[derive(Clone)]
pub struct Case {
    /// The file's name without its extension, `::`, and the case's title.
    pub name: String,
    /// Its own text, from its title to the expectation.
    pub text: String,
    /// The whole module.
    pub assembly: String,
    pub flags: Vec<String>,
    /// What was recorded.
    pub expected: String,
}

/// The assembly files of a folder, which is given from this crate's.
pub fn assembly_files(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    let entries = fs::read_dir(folder).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "spvasm")
    });
    paths.sort();
    paths
}

impl CaseFile {
    pub fn all() -> Vec<Self> {
        assembly_files("tests/passes")
            .into_iter()
            .map(Self::read)
            .collect()
    }

    fn read(path: PathBuf) -> Self {
        let contents = fs::read_to_string(&path).unwrap();
        let stem = path.file_stem().unwrap().display().to_string();
        let mut parts = contents.split(CASE_MARK);
        let preamble = parts.next().unwrap().to_string();
        let cases = parts
            .map(|part| Case::parse(&stem, &preamble, part))
            .collect();
        Self {
            path,
            preamble,
            cases,
        }
    }

    /// Writes the file again, with what its cases now expect.
    pub fn write(&self) {
        let mut contents = self.preamble.clone();
        for Case { text, expected, .. } in &self.cases {
            contents += &format!("{CASE_MARK}{text}{EXPECT_MARK}{}\n\n", expected.trim());
        }
        fs::write(&self.path, format!("{}\n", contents.trim_end())).unwrap();
    }
}

impl Case {
    fn parse(file: &str, preamble: &str, part: &str) -> Self {
        let (text, expected) = part.split_once(EXPECT_MARK).unwrap_or((part, ""));
        let title = text.lines().next().unwrap().trim();
        let name = format!("{file}::{title}");
        let flags = directive(text, "flags").unwrap_or_else(|| panic!("{name} has no flags"));
        Self {
            name,
            text: text.to_string(),
            // The semicolon makes a comment of the title.
            assembly: format!("{preamble};{text}"),
            flags: shlex::split(flags).expect("quotes are closed"),
            expected: expected.to_string(),
        }
    }

    /// Why the passes may change what the module does, if they may. The preamble can say so for all its cases.
    pub fn reason_to_differ(&self) -> Option<&str> {
        directive(&self.assembly, "differs")
    }
}

/// The rest of the line that starts with `;; NAME:`.
fn directive<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let mark = format!(";; {name}:");
    text.lines().find_map(|line| line.strip_prefix(&mark))
}
