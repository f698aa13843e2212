//! A row for each pass that changed the module, which opens to show how. The others are folded into
//! one.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use spirvana_diff::Change;

use super::{bar, counted, grouped, put, text};
use crate::history::Excerpt;
use crate::names::Renaming;
use crate::{HAS_CLOCK, PassRecord, Report};

const COLUMN_HEADINGS: &str = "<div class='pass head'><span>Pass</span><span>Change</span>\
    <span>Instructions</span><span></span><span>ms</span></div>";

pub fn render(report: &Report) -> String {
    if report.passes.is_empty() {
        return "<p class=note>No pass ran.</p>".into();
    }
    let is_idle = |pass: &&PassRecord| pass.changes.hunks.is_empty() && pass.before == pass.after;
    let (idle, active): (Vec<_>, Vec<_>) = report.passes.iter().partition(is_idle);
    let total = report.total();
    let sizes = active.iter().map(|pass| pass.after.instructions);
    let most_instructions = sizes.fold(total.before.instructions, usize::max);

    let mut html = format!("<div class=panel>{COLUMN_HEADINGS}");
    for pass in active {
        put!(html, "<details class=active><summary class=pass>");
        put_cells(&mut html, pass, most_instructions);
        html += "</summary>";
        put_changes(&mut html, &pass.changes, &report.history.renaming);
        html += "</details>\n";
    }
    if !idle.is_empty() {
        put_idle(&mut html, &idle);
    }
    html += "<div class='pass total'>";
    put_cells(&mut html, &total, most_instructions);
    html + "</div></div>"
}

fn put_cells(html: &mut String, pass: &PassRecord, most_instructions: usize) {
    let before = pass.before.instructions as u64;
    let after = pass.after.instructions as u64;
    put!(html, "<span>{}</span>", text(&pass.name));
    let difference = grouped(before.abs_diff(after));
    if after < before {
        put!(html, "<span class=fell>−{difference}</span>");
    } else if after > before {
        put!(html, "<span class=rose>+{difference}</span>");
    } else {
        put!(html, "<span></span>");
    }
    put!(html, "<span>{}</span>", grouped(after));
    put!(
        html,
        "<span>{}</span>",
        bar("new", after, most_instructions as u64)
    );
    put!(html, "<span>{}</span>", milliseconds(pass.time));
}

fn put_changes(html: &mut String, changes: &Excerpt, renaming: &Renaming) {
    if changes.hunks.is_empty() {
        *html += "<p class=note>It changed only constants, names or debug information.</p>";
        return;
    }
    *html += "<div class=changes>";
    for hunk in &changes.hunks {
        *html += "<pre>";
        for (change, line) in hunk {
            let line = text(&renaming.apply(line));
            match change {
                Change::Kept => put!(html, "<span>  {line}</span>"),
                Change::Removed => put!(html, "<del>- {line}</del>"),
                Change::Added => put!(html, "<ins>+ {line}</ins>"),
            }
        }
        *html += "</pre>";
    }
    if changes.left_out > 0 {
        let rest = counted(changes.left_out, "more line", "more lines");
        put!(
            html,
            "<p class=note>And {rest}. <code>--print-all</code> shows everything.</p>"
        );
    }
    *html += "</div>";
}

fn put_idle(html: &mut String, idle: &[&PassRecord]) {
    let mut runs = BTreeMap::<&str, usize>::new();
    for pass in idle {
        *runs.entry(&pass.name).or_default() += 1;
    }
    put!(
        html,
        "<details class=idle><summary class=pass><span>{} changed nothing</span>\
         <span></span><span></span><span></span><span>{}</span></summary><ul>",
        counted(idle.len(), "run of a pass", "runs of passes"),
        milliseconds(idle.iter().map(|pass| pass.time).sum()),
    );
    for (name, count) in runs {
        put!(html, "<li>{}", text(name));
        if count > 1 {
            put!(html, " ×{count}");
        }
    }
    *html += "</ul></details>";
}

fn milliseconds(time: Duration) -> String {
    if !HAS_CLOCK {
        return "–".into();
    }
    format!("{:.2}", time.as_secs_f64() * 1e3)
}
