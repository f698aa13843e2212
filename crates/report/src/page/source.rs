//! Each line of the source, with its cost before and after and the instructions that it became.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use spirvana_core::SourceText;
use spirvana_grammar::Op;

use super::{Run, anchor, bar, counted, grouped, instruction, link, put, text};
use crate::listing::Entry;
use crate::measure::cost_of;
use crate::origins::Origin;

/// How many instructions of a line are in sight before it is opened.
const OPEN_INSTRUCTIONS: usize = 3;
/// A line that is inlined or unrolled many times repeats itself, and is cut off here.
const MOST_INSTRUCTIONS: usize = 60;
/// glslang puts all variables on the first line of their function, and their remarks with them.
const MOST_REMARKS: usize = 8;
/// How many lines without code stay in sight on either side of one that has some.
const CONTEXT_LINES: usize = 2;
/// Fewer lines without code are not worth folding.
const FEWEST_FOLDED_LINES: usize = 4;
/// How many of the costliest lines are listed.
const COSTLIEST_LINES: usize = 8;
/// With fewer lines of code, the costliest are plain to see.
const FEWEST_LINES_TO_RANK: usize = 40;

const NO_LINES: &str = "<p class=note>This module has no line information. To see its source here, \
    compile it with <code>glslang -g</code>, <code>glslc -g</code>, <code>dxc -Zi</code> or \
    <code>slangc -g</code>.</p>";
const NO_TEXT: &str = "<p class=note>The module has the numbers of these lines, but not their \
    text. With glslang, <code>-g</code> and <code>-gVS</code> embed it.</p>";
const STRIPPED_EARLY: &str = "<p class=note>Some of the result has no line. What passes make after \
    debug information is stripped has none, so strip last to see it all.</p>";
const COLUMN_HEADINGS: &str = "<div class='line head'><span></span><span>Source</span>\
    <span class=before>Cost before</span><span class=after>after</span><span>Result</span></div>";

/// What the run made of one line.
#[derive(Default)]
struct Line<'a> {
    /// None if it had no code.
    cost_before: Option<u64>,
    cost_after: Option<u64>,
    result: Vec<&'a Entry>,
    /// How many loops are around the result.
    loop_depth: u32,
    /// As HTML.
    remarks: BTreeSet<String>,
}

/// The lines that have code or remarks, and what has no line.
struct Table<'a> {
    run: &'a Run<'a>,
    lines: BTreeMap<Origin, Line<'a>>,
    unplaced: Line<'a>,
    /// That of the costliest line of the result.
    highest_cost: u64,
}

pub fn render(run: &Run) -> String {
    let table = Table::new(run);
    if table.lines.is_empty() {
        return NO_LINES.into();
    }
    let mut html = String::new();
    if was_stripped_early(run)
        && table.unplaced.cost_after > table.unplaced.cost_before.max(Some(0))
    {
        html += STRIPPED_EARLY;
    }
    if table.lines.len() >= FEWEST_LINES_TO_RANK {
        table.put_costliest(&mut html);
    }
    for (index, file) in run.report.history.origins.files.iter().enumerate() {
        table.put_file(&mut html, index, file);
    }
    if table.unplaced.cost_after.is_some_and(|cost| cost > 0) {
        html += "<div class=panel><div class=line><span></span><em>On no line</em>";
        table.put_outcome(&mut html, &table.unplaced);
        html += "</div></div>";
    }
    html
}

/// Whether the count of instructions changed after a pass had stripped the module.
fn was_stripped_early(run: &Run) -> bool {
    let passes = run.report.passes.iter();
    let mut later = passes.skip_while(|pass| !pass.name.starts_with("strip-"));
    later.any(|pass| pass.before.instructions != pass.after.instructions)
}

impl<'a> Table<'a> {
    fn new(run: &'a Run) -> Self {
        let mut table = Self {
            run,
            lines: BTreeMap::new(),
            unplaced: Line::default(),
            highest_cost: 0,
        };
        for (&origin, &cost) in &run.before.measures.cost_by_line {
            table.line_mut(origin).cost_before = Some(cost);
        }
        for (&origin, &cost) in &run.after.measures.cost_by_line {
            table.line_mut(origin).cost_after = Some(cost);
            if origin.is_some() {
                table.highest_cost = table.highest_cost.max(cost);
            }
        }
        for (&origin, &depth) in &run.after.measures.loop_depths {
            table.line_mut(origin).loop_depth = depth;
        }
        let history = &run.report.history;
        for entry in history.listing.code() {
            // The whole result links to the line of every instruction, so each needs a row.
            let line = table.line_mut(history.origins.of(entry.id));
            if does_work(entry.op) {
                line.result.push(entry);
            }
        }
        for (&origin, remarks) in &run.remarks.by_line {
            table.line_mut(Some(origin)).remarks = remarks.clone();
        }
        table
    }

    fn line_mut(&mut self, origin: Option<Origin>) -> &mut Line<'a> {
        match origin {
            Some(origin) => self.lines.entry(origin).or_default(),
            None => &mut self.unplaced,
        }
    }

    fn put_costliest(&self, html: &mut String) {
        let run = self.run;
        let mut ranked = Vec::new();
        for (&origin, line) in &self.lines {
            let cost = line.cost_after.filter(|&cost| cost > 0);
            ranked.extend(cost.map(|cost| (origin, cost)));
        }
        ranked.sort_by_key(|&(_, cost)| Reverse(cost));

        *html += "<details class=panel open><summary>The costliest lines of the result</summary>\
            <div class=ranking>";
        for &(origin, cost) in ranked.iter().take(COSTLIEST_LINES) {
            let source = run.report.history.origins.text(origin).trim();
            let share = cost as f64 * 100.0 / run.after.measures.cost as f64;
            put!(html, "<div class=costly>{}", link(run.report, origin));
            let mark = loop_mark(self.lines[&origin].loop_depth);
            put!(
                html,
                "<code>{}</code><span>{mark} {share:.1}%</span>",
                text(source)
            );
            put!(
                html,
                "<div>{}</div></div>",
                bar("new", cost, self.highest_cost)
            );
        }
        *html += "</div></details>";
    }

    fn put_file(&self, html: &mut String, file: usize, source: &SourceText) {
        let origin = |line| Origin { file, line };
        let with_code = self.lines.range(origin(0)..=origin(u32::MAX));
        let origins = &self.run.report.history.origins;
        let mut texts = BTreeMap::from_iter(with_code.map(|(&at, _)| (at.line, origins.text(at))));
        if texts.is_empty() {
            return;
        }
        let extent = counted(texts.len(), "line with code", "lines with code");
        texts.extend(source.lines());

        put!(html, "<details class='panel file' open><summary>");
        put!(
            html,
            "{} <span>{extent}</span></summary>",
            text(&source.name)
        );
        if source.lines().next().is_none() {
            *html += NO_TEXT;
        }
        *html += COLUMN_HEADINGS;
        let rows: Vec<(Origin, &str)> = texts
            .into_iter()
            .map(|(line, source)| (origin(line), source))
            .collect();
        let has_result = |(origin, _): &(Origin, &str)| {
            let line = self.lines.get(origin);
            line.is_some_and(|line| !line.result.is_empty() || !line.remarks.is_empty())
        };
        for stretch in rows.chunk_by(|first, second| has_result(first) == has_result(second)) {
            let is_long = stretch.len() >= 2 * CONTEXT_LINES + FEWEST_FOLDED_LINES;
            if is_long && !has_result(&stretch[0]) {
                self.put_folded(html, stretch);
            } else {
                self.put_rows(html, stretch);
            }
        }
        *html += "</details>";
    }

    /// Writes lines without a result, with all but the first and last few out of sight.
    fn put_folded(&self, html: &mut String, rows: &[(Origin, &str)]) {
        let (first, rest) = rows.split_at(CONTEXT_LINES);
        let (folded, last) = rest.split_at(rest.len() - CONTEXT_LINES);
        self.put_rows(html, first);
        let extent = counted(folded.len(), "line", "lines");
        put!(html, "<details class=fold><summary>{extent} without code");
        let had_code = |(origin, _): &&(Origin, &str)| self.lines.contains_key(origin);
        let emptied = folded.iter().filter(had_code).count();
        if emptied > 0 {
            put!(html, ", of which {} had some", grouped(emptied as u64));
        }
        *html += "</summary>";
        self.put_rows(html, folded);
        *html += "</details>";
        self.put_rows(html, last);
    }

    fn put_rows(&self, html: &mut String, rows: &[(Origin, &str)]) {
        for &(origin, source) in rows {
            let number = origin.line;
            let source = text(source);
            let Some(line) = self.lines.get(&origin) else {
                put!(
                    html,
                    "<div class='line idle'><a>{number}</a><code>{source}</code></div>\n"
                );
                continue;
            };
            let anchor = anchor(origin);
            put!(
                html,
                "<div class=line id={anchor}><a href=#{anchor}>{number}</a>"
            );
            put!(html, "<div><code>{source}</code>");
            for remark in line.remarks.iter().take(MOST_REMARKS) {
                put!(html, "<p class=remark>{remark}</p>");
            }
            if line.remarks.len() > MOST_REMARKS {
                let rest = line.remarks.len() - MOST_REMARKS;
                put!(html, "<p class=remark>and {rest} more</p>");
            }
            *html += "</div>";
            self.put_outcome(html, line);
            *html += "</div>\n";
        }
    }

    /// Writes the cells to the right of the source.
    fn put_outcome(&self, html: &mut String, line: &Line) {
        let figure = |cost: Option<u64>| cost.filter(|&cost| cost > 0).map(grouped);
        let before = figure(line.cost_before).unwrap_or_default();
        let after = figure(line.cost_after).unwrap_or_default();
        let cost = line.cost_after.unwrap_or(0).min(self.highest_cost);
        put!(
            html,
            "<span class=before>{}{before}</span>",
            loop_mark(line.loop_depth)
        );
        put!(
            html,
            "<span class=after>{}{after}</span>",
            bar("heat", cost, self.highest_cost)
        );

        *html += "<div class=result>";
        if line.result.is_empty() && !before.is_empty() {
            *html += "<em>no code left on this line</em>";
        }
        // A fold takes a row itself, so it never hides just one.
        if line.result.len() > OPEN_INSTRUCTIONS + 1 {
            self.put_long_result(html, &line.result);
        } else {
            self.put_instructions(html, &line.result);
        }
        *html += "</div>";
    }

    /// Writes the costliest of `result`, and a fold that shows all of it in their place.
    fn put_long_result(&self, html: &mut String, result: &[&Entry]) {
        let cost = |&position: &usize| cost_of(&self.run.after.module, result[position].id);
        let mut positions = Vec::from_iter(0..result.len());
        positions.sort_by_key(|position| Reverse(cost(position)));
        positions.truncate(OPEN_INSTRUCTIONS);
        positions.sort_unstable();
        let costliest: Vec<&Entry> = positions.iter().map(|&position| result[position]).collect();

        *html += "<div class=preview>";
        self.put_instructions(html, &costliest);
        let count = grouped(result.len() as u64);
        put!(
            html,
            "</div><details><summary>all {count} instructions</summary>"
        );
        let (shown, rest) = result.split_at(result.len().min(MOST_INSTRUCTIONS));
        self.put_instructions(html, shown);
        if !rest.is_empty() {
            put!(html, "<p><em>and {} more</em>", grouped(rest.len() as u64));
        }
        *html += "</details>";
    }

    fn put_instructions(&self, html: &mut String, entries: &[&Entry]) {
        for entry in entries {
            put!(html, "<p>{}", instruction(self.run.report, entry));
        }
    }
}

/// The mark of code that is in `depth` loops, and so may run many times for what it costs once.
fn loop_mark(depth: u32) -> String {
    let loops = counted(depth as usize, "loop", "loops");
    match depth {
        0 => String::new(),
        1 => format!("<small title='In {loops}'>↻</small>"),
        _ => format!("<small title='In {loops}'>↻{depth}</small>"),
    }
}

/// Whether an instruction says anything about its line. What only frames functions and blocks is
/// shown with the whole result.
fn does_work(op: Op) -> bool {
    let is_frame = matches!(
        op,
        Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Label | Op::Branch
    );
    !is_frame && !op.is_merge()
}
