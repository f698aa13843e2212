//! What `--print-all`, `--time-report`, `--stats` and `--report` show of a run.

use std::borrow::Cow;
use std::path::Path;

use spirvana::ir::Module;
use spirvana::opt::Event;
use spirvana::report::{Detail, PassRecord, Report};
use spirvana::{Diagnostic, Optimizer};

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
        let detail = if request.report.is_some() {
            Some(Detail::Changes)
        } else if request.stats {
            Some(Detail::Sizes)
        } else if request.time_report {
            Some(Detail::Times)
        } else {
            None
        };
        Self {
            request,
            input,
            report: detail.map(Report::new),
        }
    }

    /// The optimiser to run. The page shows remarks even if they are not to be printed.
    pub fn optimizer(&self) -> Cow<'a, Optimizer> {
        let mut optimizer = Cow::Borrowed(&self.request.optimizer);
        if self.request.report.is_some() {
            optimizer.to_mut().remarks = true;
        }
        optimizer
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

    /// Prints the table and writes the page, as far as they are asked for. Takes out of
    /// `warnings` the remarks that only the page wanted.
    pub fn finish(mut self, warnings: &mut Vec<Diagnostic>) -> Outcome {
        let Some(mut report) = self.report.take() else {
            return Ok(());
        };
        report.add_remarks(warnings);
        if !self.request.optimizer.remarks {
            warnings.retain(|warning| warning.code != "remark");
        }
        let name = files::display_name(self.input);
        if self.request.stats || self.request.time_report {
            stop::inform(&format!("{name}\n{}", self.table(&report)));
        }
        if let Some(path) = &self.request.report {
            files::write(path, report.to_html(&name))?;
        }
        Ok(())
    }

    fn table(&self, report: &Report) -> String {
        let mut table = format!("{:<36}", "pass");
        if self.request.time_report {
            table += "        ms";
        }
        if self.request.stats {
            table += "  instructions   change       bytes    change";
        }
        table += "\n";
        for record in report.passes() {
            table += &self.row(record);
        }
        table + &self.row(&report.total())
    }

    fn row(&self, record: &PassRecord) -> String {
        let mut row = format!("{:<36}", record.name);
        if self.request.time_report {
            row += &format!("{:>10.3}", record.time.as_secs_f64() * 1e3);
        }
        if self.request.stats {
            let PassRecord { before, after, .. } = record;
            let instruction_change = change(before.instructions, after.instructions);
            let byte_change = change(before.bytes, after.bytes);
            row += &format!("{:>14}{instruction_change:>9}", after.instructions);
            row += &format!("{:>12}{byte_change:>10}", after.bytes);
        }
        format!("{}\n", row.trim_end())
    }
}

/// The signed difference, or nothing if there is none.
fn change(old: usize, new: usize) -> String {
    match new as i64 - old as i64 {
        0 => String::new(),
        difference => format!("{difference:+}"),
    }
}
