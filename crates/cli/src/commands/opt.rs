//! `spirvana opt`.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::time::Instant;

use lexopt::Parser;
use spirvana::ir::Module;
use spirvana::opt::{Event, RECIPES, Run, SUBJECTS};
use spirvana::{DisassembleOptions, Error, Optimizer};

use crate::files;
use crate::stop::{self, Outcome, Stop};

const USAGE: &str = "Optimises a module.

Usage: spirvana opt [options] [<input>] -o <output>

The SPIR-V binary is read from <input>, or from standard input if that is absent or `-`. A file named *.spvasm is
assembled first. Passes run in the order given; the other options hold wherever they stand.

Options:
  -o <output>                    Where the result goes; `-` is standard output
  --target-env=<env>             What the module is for, such as vulkan1.3 (default: spv1.6)
  -Oconfig=<file>                Take flags from <file>, in which # starts a comment line
  --preserve-bindings            Keep every variable that has a binding
  --preserve-interface           Keep every variable that an entry point lists
  --preserve-spec-constants      Keep every specialization constant
  --max-id-bound=<n>             The highest id bound allowed (default and least: 4194303)
  --loop-peeling-threshold=<n>   How many instructions peeling may add to a loop (default: 1000)
  --skip-validation              Trust the input
  --validate-after-all           Validate after each pass
  --print-all                    Print the module before each pass, on standard error
  --time-report                  Print the time of each pass, on standard error
  The switches of `spirvana val`, such as --scalar-block-layout, apply to validation here too.
";

pub fn help() -> String {
    let mut help = format!("{USAGE}\nRecipes:\n");
    for recipe in RECIPES {
        let _ = writeln!(help, "  {:<30} {}", recipe.flag, recipe.help);
    }
    for subject in SUBJECTS {
        let _ = writeln!(help, "\n{}:", subject.title);
        for pass in subject.passes {
            let argument = match pass.run {
                Run::Plain(_) => String::new(),
                Run::WithArgument { syntax, default: Some(_), .. } => format!("[={syntax}]"),
                Run::WithArgument { syntax, default: None, .. } => format!("={syntax}"),
            };
            let aliases: String = pass.aliases.iter().map(|alias| format!(", --{alias}")).collect();
            let _ = writeln!(help, "  --{}{argument}{aliases}\n      {}", pass.flag, pass.help);
        }
    }
    help
}

#[derive(Default)]
struct Request {
    optimizer: Optimizer,
    input: Option<PathBuf>,
    output: Option<PathBuf>,
    print_all: bool,
    time_report: bool,
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut request = Request::default();
    request.read(parser.raw_args()?.collect(), false)?;
    let missing_output =
        || Error::options("no output is named", "add `-o FILE`, or `-o -` for standard output".to_string());
    let output = request.output.take().ok_or_else(missing_output)?;
    let input = request.input.take().unwrap_or_else(files::standard_stream);

    let words = files::read_module(&input, request.optimizer.options.env)?;
    let mut started = Instant::now();
    let optimized = request.optimizer.run_observed(&words, |event, module| match event {
        Event::Before(name) => {
            request.print(module, format_args!("before pass {name}"));
            started = Instant::now();
        }
        Event::After(name) if request.time_report => {
            let _ = writeln!(std::io::stderr(), "{:>10.3} ms  {name}", started.elapsed().as_secs_f64() * 1e3);
        }
        Event::After(_) => {}
        Event::End => request.print(module, format_args!("after last pass")),
    });
    let optimized = optimized.map_err(Stop::in_file(&input))?;
    stop::report(&files::display_name(&input), &optimized.warnings);
    files::write_module(&output, &optimized.words)
}

impl Request {
    /// The flags of `spirv-opt` follow no common convention (`-Os` is one flag), so they are read whole.
    fn read(&mut self, mut arguments: VecDeque<OsString>, in_config: bool) -> Outcome {
        while let Some(argument) = arguments.pop_front() {
            match &*argument.to_string_lossy() {
                "-h" | "--help" => return Err(Stop::Help),
                "--version" => return Err(Stop::Version),
                "--print-all" => self.print_all = true,
                "--time-report" => self.time_report = true,
                "-o" => {
                    let path = arguments.pop_front().ok_or_else(|| Error::options("`-o` needs a file name", None))?;
                    set_once(&mut self.output, path, "output")?;
                }
                flag if let Some(path) = flag.strip_prefix("-Oconfig=") => {
                    if in_config {
                        return Err(Error::options("a configuration file cannot use -Oconfig", None).into());
                    }
                    self.read(config_flags(Path::new(path))?, true)?;
                }
                flag if flag.starts_with('-') && flag != "-" => {
                    let value =
                        arguments.pop_front_if(|next| Optimizer::takes_as_argument(flag, &next.to_string_lossy()));
                    let flag = value.map_or(flag.into(), |value| format!("{flag}={}", value.display()));
                    self.optimizer.add_flag(&flag)?;
                }
                _ => set_once(&mut self.input, argument.clone(), "input")?,
            }
        }
        Ok(())
    }

    fn print(&self, module: &Module, moment: std::fmt::Arguments) {
        if self.print_all {
            let text = module.snapshot().map_err(|error| error.to_string()).and_then(|words| {
                spirvana::disassemble(&words, &DisassembleOptions::default()).map_err(|error| error.to_string())
            });
            let _ = writeln!(std::io::stderr(), "; IR {moment}\n{}", text.unwrap_or_else(|error| format!("; {error}")));
        }
    }
}

fn set_once(place: &mut Option<PathBuf>, path: OsString, what: &str) -> Outcome {
    match place.replace(path.clone().into()) {
        Some(first) => {
            Err(Error::options(format!("more than one {what}: `{}` and `{}`", first.display(), path.display()), None)
                .into())
        }
        None => Ok(()),
    }
}

fn config_flags(path: &Path) -> Outcome<VecDeque<OsString>> {
    let bytes = files::read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim_start().starts_with('#'));
    Ok(lines.flat_map(str::split_whitespace).map(OsString::from).collect())
}
