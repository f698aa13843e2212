//! The text of a module's source files, by the line numbers that its debug information uses.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::sources::string;
use crate::{Binary, SourceFile};

/// How many times over a module's size in source text is read.
const MOST_REPEATS: usize = 8;

/// One source file.
#[derive(Clone, Debug, Default)]
pub struct SourceText {
    /// What the module calls it.
    pub name: String,
    text: String,
    /// Where each line is in `text`.
    lines: BTreeMap<u32, Range<usize>>,
}

impl SourceText {
    /// The line with this number, if the module embeds it.
    pub fn line(&self, number: u32) -> Option<&str> {
        let range = self.lines.get(&number)?;
        Some(&self.text[range.clone()])
    }

    /// The embedded lines with their numbers, in the order of those.
    pub fn lines(&self) -> impl Iterator<Item = (u32, &str)> {
        let lines = self.lines.iter();
        lines.map(|(&number, range)| (number, &self.text[range.clone()]))
    }

    fn set_line(&mut self, number: u32, line: &str) {
        let start = self.text.len();
        self.text.push_str(line);
        self.lines.insert(number, start..self.text.len());
    }
}

/// Gathers the files of a module, each once however many instructions mention it.
#[derive(Default)]
pub(crate) struct Files {
    pub all: Vec<SourceText>,
    /// The file that an `OpString` or a `DebugSource` stands for.
    by_id: FxHashMap<u32, usize>,
    /// The first file of each name.
    by_name: FxHashMap<String, usize>,
}

impl Files {
    pub fn new(binary: &Binary) -> Self {
        let mut files = Self::default();
        // Linked modules may have different files of one name, which only the text tells apart.
        let mut by_content = FxHashMap::default();
        let mut only_named = Vec::new();
        // Any number of records may refer to one long string. So that the cost stays linear, those
        // beyond a limit are known only by their names.
        let mut unread = size_of_val(binary.words()) * MOST_REPEATS;
        for source in SourceFile::all(binary) {
            let name = String::from_utf8_lossy(source.name.unwrap_or_default());
            let text = if unread == 0 {
                Vec::new()
            } else {
                source.text()
            };
            unread = unread.saturating_sub(text.len());
            if text.is_empty() {
                only_named.extend(source.name.map(|_| (source.id, name)));
                continue;
            }
            let file = *by_content
                .entry((name.clone(), text))
                .or_insert_with(|| files.add(&name));
            files.by_id.insert(source.id, file);
        }
        let mut embedded = Vec::from_iter(by_content);
        embedded.sort_unstable_by_key(|&(_, file)| file);
        for ((_, text), file) in &embedded {
            files.add_lines(*file, &String::from_utf8_lossy(text), embedded.len());
        }
        for (id, name) in only_named {
            let file = files.named(&name);
            files.by_id.entry(id).or_insert(file);
        }
        files
    }

    /// The file that the `OpString` or `DebugSource` with this id stands for.
    pub fn find(&mut self, binary: &Binary, id: u32) -> Option<usize> {
        if id == 0 {
            return None;
        }
        if let Some(&file) = self.by_id.get(&id) {
            return Some(file);
        }
        let file = self.named(&String::from_utf8_lossy(string(binary, id)?));
        self.by_id.insert(id, file);
        Some(file)
    }

    fn named(&mut self, name: &str) -> usize {
        match self.by_name.get(name) {
            Some(&file) => file,
            None => self.add(name),
        }
    }

    fn add(&mut self, name: &str) -> usize {
        let file = self.all.len();
        self.by_name.entry(name.to_owned()).or_insert(file);
        self.all.push(SourceText {
            name: name.to_owned(),
            ..SourceText::default()
        });
        file
    }

    /// Numbers the lines of `text`, which the file `host` embeds. Where two lines get one number
    /// the later counts, since compilers put a preamble and `#line 1` before the text.
    ///
    /// Preprocessed text also holds lines of other files. The first `embedded_count` files have
    /// text of their own, and take none of those.
    fn add_lines(&mut self, host: usize, text: &str, embedded_count: usize) {
        let mut file = host;
        let mut number = 1u32;
        for line in text.trim_start_matches('\u{FEFF}').lines() {
            let Some(directive) = LineDirective::parse(line) else {
                if file == host || file >= embedded_count {
                    self.all[file].set_line(number, line);
                }
                number = number.saturating_add(1);
                continue;
            };
            number = directive.number;
            match directive.file {
                Some(name) if name == self.all[host].name => file = host,
                Some(name) => file = self.named(&name),
                None => {}
            }
        }
    }
}

/// `#line 12` or `#line 12 "name"`.
struct LineDirective {
    /// That of the next line.
    number: u32,
    file: Option<String>,
}

impl LineDirective {
    fn parse(line: &str) -> Option<Self> {
        let directive = line.trim_start().strip_prefix('#')?;
        let operands = directive.trim_start().strip_prefix("line")?;
        let number = operands.split_whitespace().next()?.parse().ok()?;
        let quoted = operands.split('"').nth(1);
        Some(Self {
            number,
            // A preprocessor doubles the backslashes of a Windows path.
            file: quoted.map(|name| name.replace(r"\\", r"\")),
        })
    }
}
