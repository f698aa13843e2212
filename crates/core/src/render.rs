//! Diagnostics as text for a person.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Location, Place, Severity, SourceLine};

/// How many bytes of a line are shown on either side of the start of its underline.
const CONTEXT: usize = 400;

impl Diagnostic {
    /// The diagnostic with its places quoted and underlined, for an input called `file`. No newline ends it.
    pub fn render(&self, file: &str, color: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let file = escape_controls(file);
        let mut group = Group::with_title(level.primary_title(escape_controls(&self.message)).id(self.code));
        if self.places.is_empty() && !file.is_empty() {
            group = group.element(Origin::path(&file));
        }
        for (position, place) in self.places.iter().enumerate() {
            let kind = if position == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            group = quote_place(group, place, &file, kind);
            if let Some(source) = &place.source {
                group = quote_source(group, source);
            }
        }
        let vuid = self.vuid.iter().map(|vuid| Level::NOTE.message(format!("Vulkan requires this in [{vuid}]")));
        let help = self.help.iter().map(|help| Level::HELP.message(escape_controls(help)));
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group.elements(vuid).elements(help)])
    }
}

fn quote_place<'a>(group: Group<'a>, place: &Place, file: &str, kind: AnnotationKind) -> Group<'a> {
    let (text, highlight) = excerpt(&place.text, &place.highlight);
    let label = Some(escape_controls(&place.label)).filter(|label| !label.is_empty());
    let (origin, number) = match place.location {
        Location::Text { line, column, .. } => (format!("{file}:{line}:{column}"), line),
        Location::Instruction { index, offset } => {
            (format!("{file}: instruction {} at word {offset}", index + 1), index + 1)
        }
    };
    let group = group.element(Origin::path(origin.trim_start_matches([':', ' ']).to_owned()));
    if text.is_empty() { group } else { group.element(line(text, number, kind.span(highlight).label(label))) }
}

fn quote_source<'a>(group: Group<'a>, source: &SourceLine) -> Group<'a> {
    let column = if source.column == 0 { String::new() } else { format!(":{}", source.column) };
    let group = group.element(Origin::path(format!("{}:{}{column}", escape_controls(&source.file), source.line)));
    let Some(text) = source.text.as_deref().map(str::trim_end) else { return group };
    let (text, highlight) = excerpt(text, &(text.len() - text.trim_start().len()..text.len()));
    let annotation = AnnotationKind::Context.span(highlight).label("compiled from this line");
    group.element(line(text, source.line as usize, annotation))
}

fn line(text: String, number: usize, annotation: Annotation<'_>) -> Snippet<'_, Annotation<'_>> {
    Snippet::source(text).line_start(number).annotation(annotation)
}

/// The part of `text` near `highlight`, made safe to print, and where the highlight is in that.
fn excerpt(text: &str, highlight: &Range<usize>) -> (String, Range<usize>) {
    let (start, limit) = (highlight.start, highlight.start + CONTEXT);
    let cuts = [start.saturating_sub(CONTEXT), start, highlight.end.clamp(start, limit), limit];
    let cuts = cuts.map(|cut| text.floor_char_boundary(cut));
    let [head, marked, tail] = [0, 1, 2].map(|part| escape_controls(&text[cuts[part]..cuts[part + 1]]));
    (format!("{head}{marked}{tail}"), head.len()..head.len() + marked.len())
}

/// `text` with every character that could steer a terminal written as an escape.
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        if reorders || character.is_control() && character != '\t' {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.places.first().map(|place| place.location) {
            Some(Location::Text { line, column, .. }) => write!(f, "{line}:{column}: ")?,
            Some(Location::Instruction { index, .. }) => write!(f, "instruction {}: ", index + 1)?,
            None => {}
        }
        if let Some(vuid) = &self.vuid {
            write!(f, "[{vuid}] ")?;
        }
        f.write_str(&escape_controls(&self.message))
    }
}
