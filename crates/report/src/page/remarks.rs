//! What the passes had to say: a list of each message with its places, and the messages of each
//! line.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use rustc_hash::FxHashMap;
use spirvana_core::{Diagnostic, Location, Severity};
use spirvana_ir::prelude::*;

use super::{Run, counted, link, put, text};
use crate::Report;
use crate::origins::Origin;

/// How many places are listed for one message.
const MOST_PLACES: usize = 24;
/// A longer list starts folded, so that the source is in sight.
const MOST_OPEN_MESSAGES: usize = 6;

#[derive(Default)]
pub struct Remarks<'a> {
    /// The remarks of each line, as HTML.
    pub by_line: BTreeMap<Origin, BTreeSet<String>>,
    /// With warnings first.
    by_message: BTreeMap<Message<'a>, BTreeSet<Subject>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Message<'a> {
    is_only_note: bool,
    text: &'a str,
}

/// What a remark is about.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Subject {
    origin: Option<Origin>,
    /// As HTML.
    name: Option<String>,
}

impl<'a> Remarks<'a> {
    /// `input` is the module before the run.
    pub fn new(report: &'a Report, input: &Module) -> Self {
        let finder = Finder::new(report, input);
        let mut remarks = Self::default();
        for remark in &report.remarks {
            let subject = finder.subject(remark);
            if let Some(origin) = subject.origin {
                let message = text(&remark.message);
                let html = match &subject.name {
                    Some(name) => format!("{name}: {message}"),
                    None => message,
                };
                remarks.by_line.entry(origin).or_default().insert(html);
            }
            let message = Message {
                is_only_note: remark.severity == Severity::Note,
                text: &remark.message,
            };
            remarks
                .by_message
                .entry(message)
                .or_default()
                .insert(subject);
        }
        remarks
    }
}

/// Finds in the report what a diagnostic quotes from the input.
struct Finder<'a> {
    report: &'a Report,
    input: &'a Module,
    files: FxHashMap<&'a str, usize>,
    /// By their indexes in the input.
    instructions: FxHashMap<usize, Id>,
}

impl<'a> Finder<'a> {
    fn new(report: &'a Report, input: &'a Module) -> Self {
        let mut files = FxHashMap::default();
        for (index, file) in report.history.origins.files.iter().enumerate() {
            files.entry(file.name.as_str()).or_insert(index);
        }
        let with_index = |id| Some((input.input_index(id)?, id));
        Self {
            report,
            input,
            files,
            instructions: input.everything().filter_map(with_index).collect(),
        }
    }

    fn subject(&self, remark: &Diagnostic) -> Subject {
        let Some(place) = remark.places.first() else {
            return Subject::default();
        };
        let source = place.source.as_ref().filter(|source| source.line != 0);
        let origin = source.and_then(|source| {
            Some(Origin {
                file: *self.files.get(source.file.as_str())?,
                line: source.line,
            })
        });
        let named = self.named(place.location, origin.is_some());
        let name = named.map(|id| text(&self.report.history.final_name(id)));
        Subject {
            origin,
            name: name.map(|name| format!("<code>%{name}</code>")),
        }
    }

    /// The id whose name tells a reader which instruction is at `location`. A line may hold many
    /// variables and calls, but is enough for anything else.
    fn named(&self, location: Location, has_line: bool) -> Option<Id> {
        let Location::Instruction { index, .. } = location else {
            return None;
        };
        let input = self.input;
        let id = *self.instructions.get(&index)?;
        if let Some(call) = Call::of(input, id) {
            Some(input.definition(call.callee))
        } else if has_line && !input.op(id).is_variable() || input.is_debug(id) {
            None
        } else if input.op(id).info().has_result {
            Some(id)
        } else {
            input.block_of(id).map(|block| input.label(block))
        }
    }
}

pub fn render(run: &Run) -> String {
    let messages = &run.remarks.by_message;
    if messages.is_empty() {
        return String::new();
    }
    let has_warning = messages.keys().any(|message| !message.is_only_note);
    let is_open = has_warning || messages.len() <= MOST_OPEN_MESSAGES;
    let mut html = format!(
        "<details class=panel{}><summary>What the passes left alone, and why <span>{}</span>\
         </summary><ul class=remarks>",
        if is_open { " open" } else { "" },
        counted(messages.len(), "remark", "remarks"),
    );
    for (message, places) in messages {
        let label = if message.is_only_note {
            ""
        } else {
            "<strong class=rose>warning:</strong> "
        };
        put!(html, "<li>{label}{}", text(message.text));
        for Subject { origin, name } in places.iter().take(MOST_PLACES) {
            let link = origin.map(|origin| link(run.report, origin));
            let parts: Vec<&str> = name.iter().chain(&link).map(String::as_str).collect();
            put!(html, " <span>{}</span>", parts.join(" "));
        }
        if places.len() > MOST_PLACES {
            put!(html, " and {} more", places.len() - MOST_PLACES);
        }
    }
    html + "</ul></details>"
}
