//! What `--print-all`, `--time-report`, `--stats` and `--report` show of a run.

use std::path::Path;

use spirvana::ir::Module;
use spirvana::opt::{Event, Size};
use spirvana::report::{Detail, PassRecord, Report};

use super::Request;
use crate::files;
use crate::stop::{self, Outcome};

pub struct Watcher<'a> {
    request: &'a Request,
    input: &'a Path,
    report: Option<Report>,
}

impl<'a> Watcher<'a> {
    pub fn new(request: &'a Request, input: &'a Path) -> Self {
        let detail = match request {
            Request {
                report: Some(_), ..
            } => Some(Detail::Changes),
            Request { stats: true, .. } => Some(Detail::Sizes),
            Request {
                time_report: true, ..
            } => Some(Detail::Times),
            _ => None,
        };
        Self {
            request,
            input,
            report: detail.map(Report::new),
        }
    }

    pub fn see(&mut self, event: Event, module: &Module) {
        if self.request.print_all
            && let Some(listing) = event.listing(module)
        {
            stop::inform(&listing);
        }
        if let Some(report) = &mut self.report {
            report.observe(event, module);
        }
    }

    pub fn finish(&self) -> Outcome {
        let Some(report) = &self.report else {
            return Ok(());
        };
        let name = files::display_name(self.input);
        if self.request.stats || self.request.time_report {
            let rows: String = report
                .passes()
                .iter()
                .chain([&report.total()])
                .map(|record| self.row(record))
                .collect();
            let time = if self.request.time_report {
                "        ms"
            } else {
                ""
            };
            let sizes = if self.request.stats {
                "  instructions   change       bytes    change"
            } else {
                ""
            };
            stop::inform(&format!("{name}\n{:<36}{time}{sizes}\n{rows}", "pass"));
        }
        self.request
            .report
            .as_ref()
            .map_or(Ok(()), |path| files::write(path, report.to_html(&name)))
    }

    fn row(&self, record: &PassRecord) -> String {
        let mut row = format!("{:<36}", record.name);
        if self.request.time_report {
            row += &format!("{:>10.3}", record.time.as_secs_f64() * 1e3);
        }
        if self.request.stats {
            let change = |old: usize, new: usize| {
                if old == new {
                    String::new()
                } else {
                    format!("{:+}", new as i64 - old as i64)
                }
            };
            let Size {
                instructions,
                bytes,
            } = record.after;
            row += &format!(
                "{instructions:>14}{:>9}",
                change(record.before.instructions, instructions)
            );
            row += &format!("{bytes:>12}{:>10}", change(record.before.bytes, bytes));
        }
        format!("{}\n", row.trim_end())
    }
}
