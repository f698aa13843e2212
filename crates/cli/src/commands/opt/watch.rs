//! What `--print-all`, `--time-report` and `--stats` print while the passes run.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;
use std::time::{Duration, Instant};

use spirvana::DisassembleOptions;
use spirvana::ir::Module;
use spirvana::opt::{Event, Size};

use super::Request;
use crate::files;

pub struct Watcher<'a> {
    request: &'a Request,
    input: &'a Path,
    started: Instant,
    total: Duration,
    /// Of the input, and after the last pass.
    sizes: Option<(Size, Size)>,
    rows: String,
}

impl<'a> Watcher<'a> {
    pub fn new(request: &'a Request, input: &'a Path) -> Self {
        Self { request, input, started: Instant::now(), total: Duration::ZERO, sizes: None, rows: String::new() }
    }

    pub fn see(&mut self, event: Event, module: &Module) {
        if self.request.print_all {
            match event {
                Event::Before(name) => print_module(module, &format!("before pass {name}")),
                Event::End => print_module(module, "after last pass"),
                Event::After(_) => {}
            }
        }
        if self.request.stats || self.request.time_report {
            self.tabulate(event, module);
        }
    }

    fn tabulate(&mut self, event: Event, module: &Module) {
        let elapsed = self.started.elapsed();
        let size = || Size::of(&module.snapshot().unwrap_or_default());
        let (first, previous) = *self.sizes.get_or_insert_with(|| [size(); 2].into());
        match event {
            Event::Before(_) => self.started = Instant::now(),
            Event::After(name) => {
                let now = if self.request.stats { size() } else { previous };
                self.add_row(name, elapsed, previous, now);
                (self.sizes, self.total) = (Some((first, now)), self.total + elapsed);
            }
            Event::End => {
                self.add_row("all passes", self.total, first, previous);
                let time = if self.request.time_report { "        ms" } else { "" };
                let sizes = if self.request.stats { "  instructions   change       bytes    change" } else { "" };
                let name = files::display_name(self.input);
                let _ = write!(std::io::stderr(), "{name:<36}{time}{sizes}\n{}", self.rows);
            }
        }
    }

    fn add_row(&mut self, name: &str, time: Duration, before: Size, after: Size) {
        let _ = write!(self.rows, "{name:<36}");
        if self.request.time_report {
            let _ = write!(self.rows, "{:>10.3}", time.as_secs_f64() * 1e3);
        }
        if self.request.stats {
            let change = |old: usize, new: usize| {
                if old == new { String::new() } else { format!("{:+}", new as i64 - old as i64) }
            };
            let _ =
                write!(self.rows, "{:>14}{:>9}", after.instructions, change(before.instructions, after.instructions));
            let _ = write!(self.rows, "{:>12}{:>10}", after.bytes, change(before.bytes, after.bytes));
        }
        self.rows.truncate(self.rows.trim_end().len());
        self.rows.push('\n');
    }
}

fn print_module(module: &Module, moment: &str) {
    let text = module.snapshot().map_err(|error| error.to_string()).and_then(|words| {
        spirvana::disassemble(&words, &DisassembleOptions::default()).map_err(|error| error.to_string())
    });
    let _ = writeln!(std::io::stderr(), "; IR {moment}\n{}", text.unwrap_or_else(|error| format!("; {error}")));
}
