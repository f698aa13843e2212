//! `spirvana val`.

use std::path::{Path, PathBuf};

use lexopt::Arg::{Long, Short, Value};
use lexopt::{Parser, ValueExt};
use spirvana::device::Device;
use spirvana::val::{Limits, Options, Warnings};
use spirvana::{Diagnostic, TargetEnv};

use crate::arguments::{self, RELAXATIONS};
use crate::findings::{Findings, Format};
use crate::folders::Listing;
use crate::pipelines::{self, Listed};
use crate::stop::{self, Outcome, Stop};
use crate::{batch, files};

pub fn help() -> String {
    let limits = Limits::default();
    let errors = Options::default().max_errors;
    format!(
        "Check modules against the rules of SPIR-V and of a target environment.

Usage: spirvana val [OPTIONS] [FILE | FOLDER]...
       spirvana val [OPTIONS] --pipeline FILE...

FILE is a binary, a hex dump, or text named *.spvasm. FOLDER stands for the *.spv files in and
below it. Reads standard input if there is neither, or for `-`.

Options:
  --target-env ENV                    Whose rules apply, such as vulkan1.3 [default: spv1.6]
  --device FILE                       Also check that the device in this Vulkan Profiles file, as
                                      `vulkaninfo --json` writes it, can run the module. Repeat it
                                      for the files of the profiles that the first requires
  --profile NAME                      Which profile, if the file has several
  --format text|json|sarif            json and sarif go to standard output [default: text]
  --pipeline                          Also check that the modules fit, as one graphics pipeline
  --entry-point NAME                  Choose among the entry points of one stage; may be repeated
  --deny-warnings                     Make each warning an error
  --max-errors N                      How many errors to report for each module [default: {errors}]
  --raw-id                            Numbers for all ids in messages, not names
  -j N, --jobs N                      How many files to check at once [default: one for each core]

{RELAXATIONS}
The size and alignment in bytes of the descriptors in a descriptor heap:
  --buffer-descriptor-layout SIZE:ALIGN     Buffers and acceleration structures
  --image-descriptor-layout SIZE:ALIGN      Images, sampled or not
  --sampler-descriptor-layout SIZE:ALIGN    Samplers
  --tensor-descriptor-layout SIZE:ALIGN     Tensors

Limits:
  --max-struct-members N              [default: {}]
  --max-struct-depth N                [default: {}]
  --max-local-variables N             [default: {}]
  --max-global-variables N            [default: {}]
  --max-switch-branches N             [default: {}]
  --max-function-args N               [default: {}]
  --max-control-flow-nesting-depth N  [default: {}]
  --max-access-chain-indexes N        [default: {}]
  --max-id-bound N                    [default: {}]
",
        limits.struct_members,
        limits.struct_depth,
        limits.local_variables,
        limits.global_variables,
        limits.switch_branches,
        limits.function_args,
        limits.control_flow_nesting_depth,
        limits.access_chain_indexes,
        limits.id_bound,
    )
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut options = Options::default();
    let mut warnings = Warnings::Report;
    let mut format = Format::default();
    let mut jobs = None;
    let mut is_pipeline = false;
    let mut entry_points = Vec::new();
    let mut device_files = Vec::new();
    let mut profile = None;
    let mut paths = Vec::new();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("target-env") => options.target_env = arguments::target_env(parser)?,
            Long("device") => device_files.push(PathBuf::from(parser.value()?)),
            Long("profile") => profile = Some(parser.value()?.string()?),
            Long("format") => format = Format::parse(parser)?,
            Long("pipeline") => is_pipeline = true,
            Long("entry-point") => entry_points.push(parser.value()?.string()?),
            Long("deny-warnings") => warnings = Warnings::Deny,
            Long("max-errors") => options.max_errors = parser.value()?.parse()?,
            Long("raw-id") => options.friendly_names = false,
            Short('j') | Long("jobs") => jobs = Some(parser.value()?.parse()?),
            Long(name) if let Some(switch) = options.switch(name) => *switch = true,
            Long(name) if let Some(limit) = options.limit(name) => {
                *limit = parser.value()?.parse()?
            }
            Long(name) if let Some(layout) = options.descriptor_layout(name) => {
                *layout = Some(parser.value()?.parse()?)
            }
            Value(path) => paths.push(PathBuf::from(path)),
            other => return Err(other.into()),
        }
    }
    let device = read_device(&device_files, profile.as_deref())?;
    if paths.is_empty() {
        paths.push(arguments::input(None)?);
    }
    if is_pipeline && device.is_some() {
        let problem = "--device checks each module alone, so it does not go with --pipeline";
        return Err(Stop::usage(
            problem,
            "run the two checks one after the other",
        ));
    }
    if is_pipeline {
        let all = check_pipeline(&Listed::new(&paths, &entry_points), &options, warnings);
        return conclude(&all, format.print(&all));
    }
    if !entry_points.is_empty() {
        return Err(pipelines::entry_point_alone());
    }
    let Listing { inputs, obstacles } = Listing::of(&paths);
    if inputs.is_empty() && !obstacles.iter().any(Findings::has_error) {
        obstacles.iter().for_each(Findings::report);
        let problem = format!("there is no *.spv file in {}", paths[0].display());
        return Err(Stop::usage(problem, "name the files themselves"));
    }

    let check =
        |position: usize| check(&inputs[position].path, &options, warnings, device.as_ref());
    let mut all = batch::run(&inputs, jobs, check);
    let failed = all.iter().filter(|findings| findings.has_error()).count();
    all.extend(obstacles);
    let printed = format.print(&all);
    if failed > 0 && inputs.len() > 1 && format == Format::Text {
        stop::inform(&format!(
            "{failed} of {} modules failed validation\n",
            inputs.len()
        ));
    }
    conclude(&all, printed)
}

fn conclude(all: &[Findings], printed: Outcome) -> Outcome {
    match printed {
        // A reader that closes the pipe early does not make a module valid.
        Ok(()) | Err(Stop::Exit(_)) if all.iter().any(Findings::has_error) => Err(Stop::Exit(1)),
        other => other,
    }
}

fn read_device(paths: &[PathBuf], profile: Option<&str>) -> Outcome<Option<Device>> {
    let Some(first) = paths.first() else {
        return match profile {
            Some(_) => Err(Stop::usage("a profile needs its file", "add --device FILE")),
            None => Ok(None),
        };
    };
    let contents = paths.iter().map(|path| files::read(path));
    let contents = contents.collect::<Outcome<Vec<_>>>()?;
    let device = Device::from_profiles(&contents, profile).map_err(Stop::in_file(first))?;
    Ok(Some(device))
}

fn check_on_device(
    path: &Path,
    options: &Options,
    warnings: Warnings,
    device: &Device,
) -> Outcome<Vec<Diagnostic>> {
    let mut env = options.target_env;
    // Text that names no version is assembled for the device.
    if env == TargetEnv::default() && files::is_assembly(path) {
        env = spirvana::declared_env(&files::read(path)?).unwrap_or(device.target_env());
    }
    let words = files::read_module(path, env)?;
    Ok(spirvana::device::validate(
        &words, device, options, warnings,
    )?)
}

/// All that there is to say about the file at `path`, including that it cannot be read.
fn check(path: &Path, options: &Options, warnings: Warnings, device: Option<&Device>) -> Findings {
    let outcome = match device {
        Some(device) => check_on_device(path, options, warnings, device),
        None => files::read_module(path, options.target_env)
            .and_then(|words| Ok(spirvana::val::diagnose(&words, options, warnings)?)),
    };
    let diagnostics = match outcome {
        Ok(warnings) => warnings,
        Err(Stop::Error(_, error)) => error.diagnostics().to_vec(),
        Err(_) => unreachable!("reading and validating stop only with an error"),
    };
    Findings {
        file: files::display_name(path),
        diagnostics,
    }
}

/// The findings for each module of a pipeline. A fault between two stages goes with the module of
/// its first place, and one without a place with the first module.
fn check_pipeline(listed: &Listed, options: &Options, warnings: Warnings) -> Vec<Findings> {
    let outcome = listed
        .read(options.target_env)
        .and_then(|read| Ok(read.pipeline().validate(options, warnings)?));
    let (blamed, diagnostics) = match outcome {
        Ok(warnings) => (String::new(), warnings),
        Err(Stop::Error(file, error)) => (file, error.diagnostics().to_vec()),
        Err(_) => unreachable!("reading and validating stop only with an error"),
    };
    let empty = |path: &PathBuf| Findings {
        file: files::display_name(path),
        diagnostics: Vec::new(),
    };
    let mut all: Vec<Findings> = listed.paths.iter().map(empty).collect();
    for diagnostic in diagnostics {
        let quoted = diagnostic
            .places
            .first()
            .and_then(|place| place.file.as_ref());
        let file = quoted.unwrap_or(&blamed);
        let position = all.iter().position(|findings| findings.file == *file);
        all[position.unwrap_or(0)].diagnostics.push(diagnostic);
    }
    all
}
