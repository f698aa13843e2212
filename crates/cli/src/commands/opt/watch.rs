//! What `--print-all`, `--time-report`, `--stats` and `--report` show of a run.

use std::io::Write;
use std::path::Path;

use spirvana::ir::Module;
use spirvana::opt::{Event, Size};
use spirvana::report::{Detail, PassRecord, Report};

use super::Request;
use crate::files;
use crate::stop::Outcome;

pub struct Watcher<'a> {
    request: &'a Request,
    input: &'a Path,
    report: Option<Report>,
}

impl<'a> Watcher<'a> {
    pub fn new(request: &'a Request, input: &'a Path) -> Self {
        let details = [
            (request.report.is_some(), Detail::Changes),
            (request.stats, Detail::Sizes),
            (request.time_report, Detail::Times),
        ];
        Self { request, input, report: details.into_iter().find(|detail| detail.0).map(|detail| Report::new(detail.1)) }
    }

    pub fn see(&mut self, event: Event, module: &Module) {
        if self.request.print_all {
            let _ = write!(std::io::stderr(), "{}", event.listing(module).unwrap_or_default());
        }
        self.report.iter_mut().for_each(|report| report.observe(event, module));
    }

    pub fn finish(&self) -> Outcome {
        let (Some(report), name) = (&self.report, files::display_name(self.input)) else { return Ok(()) };
        if self.request.stats || self.request.time_report {
            let rows: String = report.passes().iter().chain([&report.total()]).map(|record| self.row(record)).collect();
            let time = if self.request.time_report { "        ms" } else { "" };
            let sizes = if self.request.stats { "  instructions   change       bytes    change" } else { "" };
            let _ = write!(std::io::stderr(), "{name}\n{:<36}{time}{sizes}\n{rows}", "pass");
        }
        self.request.report.iter().try_for_each(|path| files::write(path, report.to_html(&name)))
    }

    fn row(&self, record: &PassRecord) -> String {
        let mut row = format!("{:<36}", record.name);
        if self.request.time_report {
            row += &format!("{:>10.3}", record.time.as_secs_f64() * 1e3);
        }
        if self.request.stats {
            let change = |old: usize, new: usize| {
                if old == new { String::new() } else { format!("{:+}", new as i64 - old as i64) }
            };
            let Size { instructions, bytes } = record.after;
            row += &format!("{instructions:>14}{:>9}", change(record.before.instructions, instructions));
            row += &format!("{bytes:>12}{:>10}", change(record.before.bytes, bytes));
        }
        format!("{}\n", row.trim_end())
    }
}
