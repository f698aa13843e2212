//! `spirvana specialize`.

mod lists;
mod request;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;

use lexopt::Parser;
use spirvana::Specializer;
use spirvana::specialize::{BatchOptions, Variants};

use self::lists::Wanted;
pub use self::request::split_pair;
use self::request::{MOST_VARIANTS, Request};
use crate::side_files::Destination;
use crate::stop::{self, Outcome, Stop};
use crate::{arguments, batch, files};

pub fn help() -> String {
    format!(
        r#"Fix some specialization constants, and remove what that makes dead.
The others stay specializable.

Usage: spirvana specialize [OPTIONS] INPUT --set KEY=VALUE... -o OUTPUT
       spirvana specialize [OPTIONS] INPUT --set KEY=VALUE,VALUE... --out-dir FOLDER
       spirvana specialize [OPTIONS] INPUT --variants FILE.json --out-dir FOLDER

INPUT is the compiler's output. Any recipes and passes of `spirvana opt`, such as `-Oz` and
`--strip-debug`, run on each variant. With no recipe, an unoptimised INPUT gets `-O` first.

Options:
  --set KEY=VALUE,...     KEY is a SpecId or a name; each VALUE is a number, true or false.
                          Every combination of the values is made.
  --variants FILE.json    Make those in a list, each with every combination of `--set`:
                          {{"version": 1, "variants": [{{"name": "low", "values": {{"fog": false}}}}]}}
  -o FILE                 Where one variant goes
  --out-dir FOLDER        Where many go: NAME.0.spv and so on for the results that differ, and
                          NAME.index.json, which leads from the values to those files
  --split-debug PATH      Strip the results; PATH is the side file, or the folder of them
  --max-variants N        Refuse to make more than N [default: {MOST_VARIANTS}]
  -j N, --jobs N          How many at once [default: one for each core]
  --verify                Execute each variant beside the input with the same values
  --target-env ENV        What the module is for [default: spv1.6]
  -Oconfig=FILE           Take the flags of `spirvana opt` from FILE
  --preserve-bindings     Keep every variable that has a binding
  --preserve-interface    Keep the variables that another stage or the host sees
  --skip-validation       Trust the input

{}
{}"#,
        arguments::ASSUMPTIONS,
        arguments::RELAXATIONS
    )
}

pub fn run(parser: &mut Parser) -> Outcome {
    let request = Request::read(parser.raw_args()?.collect())?;
    let wanted = request.variants()?;
    match (&request.opt.output, &request.opt.output_folder) {
        (Some(output), None) if wanted.len() == 1 => one(&request, &wanted, output),
        (Some(_), None) => Err(Stop::usage(
            format!("there are {} variants, and `-o` takes one", wanted.len()),
            "use `--out-dir FOLDER`",
        )),
        (None, Some(folder)) => many(&request, &wanted, folder),
        (None, None) => Err(Stop::usage(
            "no output is named",
            "add `-o FILE`, or `--out-dir FOLDER` for many variants",
        )),
        (Some(_), Some(_)) => Err(Stop::usage(
            "both `-o` and `--out-dir` are given",
            "use one of them",
        )),
    }
}

/// Writes the only variant to `output`, which may be the input itself.
fn one(request: &Request, wanted: &[Wanted], output: &Path) -> Outcome {
    let input = request.input()?;
    let destination = Destination {
        module: output.to_owned(),
        side_file: request.opt.split_debug.clone(),
    };
    destination.refuse_overwrites(&input, &request.other_inputs())?;
    let words = files::read_module(&input, request.opt.optimizer.options.env)?;
    destination.refuse_second_split(&words)?;
    let variant = &make(request, &input, &words, wanted)?.modules[0];
    destination.write(&variant.words, variant.side_file.as_deref())
}

/// Nothing is written unless every variant can be made, so the folder never holds half a run.
fn many(request: &Request, wanted: &[Wanted], folder: &Path) -> Outcome {
    let started = Instant::now();
    let input = request.input()?;
    let words = files::read_module(&input, request.opt.optimizer.options.env)?;
    let variants = make(request, &input, &words, wanted)?;

    let mut read = request.other_inputs();
    read.push(input.clone());
    let index = folder.join(named_after(&input, "index.json"));
    files::refuse_overwrite(&index, &read)?;
    let mut names = Vec::new();
    let mut destinations = Vec::new();
    for number in 0..variants.modules.len() {
        let name = named_after(&input, &format!("{number}.spv"));
        let side_folder = request.opt.split_debug.as_deref();
        let destination = Destination::in_folders(folder, side_folder, &name);
        destination.refuse_overwrites(&input, &read)?;
        destinations.push(destination);
        names.push(name);
    }

    destinations[0].create_folders()?;
    for (destination, variant) in destinations.iter().zip(&variants.modules) {
        destination.write(&variant.words, variant.side_file.as_deref())?;
    }
    let files_of_variants = variants.module_of.iter().map(|&module| &*names[module]);
    files::write(&index, lists::index(wanted, files_of_variants))?;

    let word_count: usize = variants.modules.iter().map(|it| it.words.len()).sum();
    stop::inform(&format!(
        "{} variants in {} files, {} bytes; {:.2} s\n",
        wanted.len(),
        names.len(),
        word_count * size_of::<u32>(),
        started.elapsed().as_secs_f64(),
    ));
    Ok(())
}

fn make(request: &Request, input: &Path, words: &[u32], wanted: &[Wanted]) -> Outcome<Variants> {
    let specializer = Specializer::new(words, request.opt.optimizer.clone());
    let specializer = specializer.map_err(Stop::in_file(input))?;
    let values = Vec::from_iter(wanted.iter().map(|variant| variant.values.clone()));

    let progress = batch::progress_bar(wanted.len() as u64);
    let options = BatchOptions {
        jobs: request.opt.jobs,
        split_debug: request.opt.split_debug.is_some(),
        on_progress: Some(&|| progress.inc(1)),
    };
    let variants = specializer.specialize_all(&values, &options);
    progress.finish_and_clear();

    let variants = variants.map_err(Stop::in_file(input))?;
    stop::report(&files::display_name(input), &variants.warnings);
    Ok(variants)
}

/// The file name of `input`, with `ending` for its extension.
fn named_after(input: &Path, ending: &str) -> PathBuf {
    let mut name = match input.file_stem() {
        Some(stem) if !files::is_standard_stream(input) => stem.to_owned(),
        _ => OsString::from("variant"),
    };
    name.push(format!(".{ending}"));
    name.into()
}
