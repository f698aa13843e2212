//! `spirvana symbolize`.

use std::path::PathBuf;

use lexopt::Arg::{Long, Value};
use lexopt::{Parser, ValueExt};
use serde_json::json;
use spirvana::symbolize::{Address, Symbol};

use crate::files;
use crate::side_files::Found;
use crate::stop::{Outcome, Stop};

pub fn help() -> String {
    "Find the source line of an instruction in a module that was shipped without its source.

Usage: spirvana symbolize [OPTIONS] SIDE_FILE [SHIPPED]
       spirvana symbolize [OPTIONS] FOLDER SHIPPED

`opt --split-debug` writes side files. One that does not belong to the module SHIPPED is refused,
and in a FOLDER the one that does is found by its content. With SHIPPED and no instruction, the side
file's path is printed. A module that has its debug information is its own side file.

Instructions of the shipped module, in decimal or hex; each option may be repeated:
  --id N             The one that defines %N
  --index N          Counted from 0, as the validation layers' \"Shader Instruction Index\"
  --instruction N    Counted from 1, as in the messages of `val` and spirv-val
  --offset N         N bytes into the module, as in Mesa's messages and `dis --offsets`
  --word N           N words into the module
  --all              Every one

Options:
  --format FORMAT    text or json [default: text]
"
    .into()
}

#[derive(Default)]
struct Request {
    paths: Vec<PathBuf>,
    addresses: Vec<Address>,
    wants_all: bool,
    wants_json: bool,
}

pub fn run(parser: &mut Parser) -> Outcome {
    let mut request = Request::read(parser)?;
    let found = request.side_file()?;
    let symbolizer = &found.symbolizer;
    if !symbolizer.has_lines() && !symbolizer.has_names() {
        return Err(Stop::usage(
            format!("`{}` has no lines or names", found.path.display()),
            "name the side file first; `opt --split-debug` makes one of a module compiled with -g",
        ));
    }
    if request.wants_all {
        let indexes = 0..symbolizer.instruction_count();
        request.addresses.extend(indexes.map(Address::Index));
    }
    let mut symbols = Vec::new();
    for &address in &request.addresses {
        let symbol = symbolizer.symbolize(address);
        symbols.push(symbol.map_err(Stop::in_file(&found.path))?);
    }

    let side_file = files::display_name(&found.path);
    if request.wants_json {
        let symbols = Vec::from_iter(symbols.iter().map(Symbol::to_json));
        let document = json!({ "side_file": side_file, "symbols": symbols });
        files::print(format!("{document:#}\n"))
    } else if symbols.is_empty() {
        files::print(format!("{side_file}\n"))
    } else {
        let text = String::from_iter(symbols.iter().map(|symbol| format!("{symbol}\n")));
        files::print(text)
    }
}

impl Request {
    fn read(parser: &mut Parser) -> Outcome<Self> {
        let mut request = Self::default();
        while let Some(argument) = parser.next()? {
            let addresses = &mut request.addresses;
            match argument {
                Long("id") => addresses.push(Address::Id(number(parser)?)),
                Long("index") => addresses.push(Address::Index(number(parser)? as usize)),
                Long("instruction") => {
                    addresses.push(Address::Instruction(number(parser)? as usize));
                }
                Long("offset") => addresses.push(Address::Offset(number(parser)? as usize)),
                Long("word") => addresses.push(Address::Word(number(parser)? as usize)),
                Long("all") => request.wants_all = true,
                Long("format") => request.wants_json = is_json(&parser.value()?.string()?)?,
                Value(path) if request.paths.len() < 2 => request.paths.push(path.into()),
                other => return Err(other.into()),
            }
        }
        Ok(request)
    }

    fn side_file(&self) -> Outcome<Found> {
        match &self.paths[..] {
            [] => Err(Stop::Misuse("no side file is named".into())),
            [folder] if folder.is_dir() => Err(Stop::usage(
                "the side file in a folder is found by its shipped module",
                "name that module after the folder",
            )),
            [_] if self.addresses.is_empty() && !self.wants_all => Err(Stop::usage(
                "no instruction is named",
                "add `--id`, `--index`, `--instruction`, `--offset`, `--word` or `--all`",
            )),
            [side_file] => Found::read(side_file),
            [shipped, folder] if folder.is_dir() => Found::for_module(shipped, folder),
            [place, shipped, ..] => Found::for_module(shipped, place),
        }
    }
}

/// An option's value, in the forms that messages have: `57`, `%57` or `0x39`.
fn number(parser: &mut Parser) -> Outcome<u32> {
    let text = parser.value()?.string()?;
    let digits = text.strip_prefix('%').unwrap_or(&text);
    let parsed = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(hex) => u32::from_str_radix(hex, 16),
        None => digits.parse(),
    };
    parsed.map_err(|_| Stop::Misuse(format!("`{text}` is no unsigned 32-bit number")))
}

fn is_json(format: &str) -> Outcome<bool> {
    match format {
        "text" => Ok(false),
        "json" => Ok(true),
        _ => Err(Stop::usage(
            format!("`{format}` is not a format"),
            "the formats are text and json",
        )),
    }
}
