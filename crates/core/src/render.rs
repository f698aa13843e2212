//! Diagnostics as text for a person.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{
    Annotation, AnnotationKind, Group, Level, Origin, Padding, Renderer, Snippet,
};

use crate::{Diagnostic, Location, Place, Severity, SourceLine};

/// How many bytes of a line are shown on either side of the start of its underline.
const CONTEXT: usize = 400;

impl Diagnostic {
    /// The diagnostic with its places quoted and underlined, for an input called `file`. No newline
    /// ends it.
    pub fn render(&self, file: &str, color: bool) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let file = escape_controls(file);
        let mut quotes = Vec::new();
        let mut kind = AnnotationKind::Primary;
        for place in &self.places {
            let own_file = place.file.as_deref().map(escape_controls);
            quotes.push(quote_place(place, own_file.as_ref().unwrap_or(&file), kind));
            quotes.extend(place.source.as_ref().map(quote_source));
            kind = AnnotationKind::Context;
        }
        if quotes.is_empty() && !file.is_empty() {
            quotes.push((file, None));
        }
        let vuid = self
            .vuid
            .iter()
            .map(|vuid| Level::NOTE.message(format!("Vulkan requires this in [{vuid}]")));
        let help = self
            .help
            .iter()
            .map(|help| Level::HELP.message(escape_controls(help)));

        // Each origin and each snippet gets a group of its own, or the renderer would print a
        // second origin for the snippet. The first group is empty, because the renderer draws a
        // rule under that one.
        let group = || Group::with_level(level.clone());
        let mut body = vec![group()];
        for (position, (origin, snippet)) in quotes.into_iter().enumerate() {
            let gap = (position > 0).then_some(Padding);
            body.push(group().elements(gap).element(Origin::path(origin)));
            body.extend(snippet.map(|snippet| group().element(snippet)));
        }
        if self.vuid.is_some() || !self.help.is_empty() {
            body.push(group().element(Padding).elements(vuid).elements(help));
        }
        let title = Group::with_title(
            level
                .clone()
                .primary_title(escape_controls(&self.message))
                .id(self.code),
        );
        let renderer = if color {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        let title = renderer.render(&[title]);
        let body = renderer.render(&body);
        format!("{title}\n{}", body.trim_start_matches('\n'))
            .trim_end()
            .to_owned()
    }
}

/// Where a line is, and the line itself if it is known.
type Quote = (String, Option<Snippet<'static, Annotation<'static>>>);

fn quote_place(place: &Place, file: &str, kind: AnnotationKind) -> Quote {
    let (origin, number) = match place.location {
        Location::Text { line, column, .. } => (format!("{file}:{line}:{column}"), line),
        Location::Instruction { index, offset } => (
            format!("{file}: instruction {} at word {offset}", index + 1),
            index + 1,
        ),
    };
    let (text, highlight) = excerpt(&place.text, &place.highlight);
    let label = Some(escape_controls(&place.label)).filter(|label| !label.is_empty());
    let snippet = Snippet::source(text)
        .line_start(number)
        .annotation(kind.span(highlight).label(label));
    (
        origin.trim_start_matches([':', ' ']).to_owned(),
        Some(snippet).filter(|_| !place.text.is_empty()),
    )
}

fn quote_source(source: &SourceLine) -> Quote {
    let column = if source.column == 0 {
        String::new()
    } else {
        format!(":{}", source.column)
    };
    let snippet = source.text.as_deref().map(str::trim_end).map(|text| {
        let indent = text.len() - text.trim_start().len();
        let (text, highlight) = excerpt(text, &(indent..text.len()));
        let annotation = AnnotationKind::Context
            .span(highlight)
            .label("compiled from this line");
        Snippet::source(text)
            .line_start(source.line as usize)
            .annotation(annotation)
    });
    (
        format!("{}:{}{column}", escape_controls(&source.file), source.line),
        snippet,
    )
}

/// The part of `text` near `highlight`, made safe to print, and where the highlight is in that.
fn excerpt(text: &str, highlight: &Range<usize>) -> (String, Range<usize>) {
    let start = highlight.start;
    let limit = start + CONTEXT;
    let end = highlight.end.clamp(start, limit);
    let part = |from, to| {
        escape_controls(&text[text.floor_char_boundary(from)..text.floor_char_boundary(to)])
    };
    let head = part(start.saturating_sub(CONTEXT), start);
    let marked = part(start, end);
    let tail = part(end, limit);
    (
        format!("{head}{marked}{tail}"),
        head.len()..head.len() + marked.len(),
    )
}

/// `text` with every character that could steer a terminal written as an escape.
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        // These change the direction of the text, and so can make it look like another.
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
        if let Some(file) = self.places.first().and_then(|place| place.file.as_ref()) {
            write!(f, "{}: ", escape_controls(file))?;
        }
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
