//! Links cargo's archive into libraries that can share a process with SPIRV-Tools.
//!
//! ELF binds `spvContextCreate` to the first library in the process that exports it. If that is
//! ours, SPIRV-Tools' own code gets a context of ours, and crashes. Our headers therefore call
//! `spirvana_spvContextCreate`. But code that was compiled with other headers, and `dlsym`, still
//! ask for the plain name, so each library offers it only to those who mean ours:
//!
//! - In the archive, the plain names are hidden symbols in a member of their own, which a linker
//!   takes only if they are missing.
//! - The library that programs load has them in a version that is not the default. Only a reference
//!   that asks for that version can bind to it.
//! - The library that linkers and `dlopen` read has them as the default. It has the SONAME of the
//!   previous one, so a program that is linked with it loads that one, and asks for the version.
//!
//! Cargo can make none of these, since rustc decides alone what a library exports.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::platform::Platform;
use super::{checkout, packages};
use crate::Result;

/// Where the library for linkers is, below the folder of libraries. `ldconfig` lists
/// `libspirvana.so` for the loader only if that is a symbolic link.
pub const FOR_LINKING: &str = "spirvana/libspirvana.so";

/// The plain names must not be in the first version, which glibc gives to references without one.
const VERSION_SCRIPT: &str = "SPIRVANA_0 { global: spirvana*; };
SPIRVANA_SPV_0 { global: spv*; } SPIRVANA_0;
";

const MERGE_SECTIONS: &str = "SECTIONS {
  .text 0 : { *(.text .text.*) }
  .rodata 0 : { *(.rodata .rodata..* .rodata._*) }
  .data.rel.ro 0 : { *(.data.rel.ro .data.rel.ro.*) }
  .gcc_except_table 0 : { *(.gcc_except_table .gcc_except_table.*) }
}
";

pub struct Libraries {
    pub archive: PathBuf,
    pub for_running: PathBuf,
    pub for_linking: PathBuf,
}

pub fn soname() -> String {
    format!("libspirvana.so.{}", packages::value("soversion"))
}

/// Makes the libraries in the folder `scratch`.
pub fn relink(cargo_archive: &Path, scratch: &Path) -> Result<Libraries> {
    let object = one_object(cargo_archive, scratch)?;
    let header = fs::read_to_string(checkout().join("include/spirv-tools/libspirv.h"))?;
    let functions = functions_of(&header);
    let compile_plain_names = |name: &str, exposure| -> Result<PathBuf> {
        let source = scratch.join(format!("{name}.c"));
        let object = source.with_extension("o");
        fs::write(&source, plain_names(&functions, exposure))?;
        run(compiler()?
            .args(["-c", "-O2", "-fPIC", "-I"])
            .arg(checkout().join("include"))
            .arg(&source)
            .arg("-o")
            .arg(&object))?;
        Ok(object)
    };

    let archive = scratch.join("libspirvana.a");
    run(tool("AR", "ar")?
        .arg("crs")
        .args([&archive, &object])
        .arg(compile_plain_names("plain_names", Exposure::Hidden)?))?;

    let script = scratch.join("versions");
    fs::write(&script, VERSION_SCRIPT)?;
    let link_shared = |name: &str, exposure| -> Result<PathBuf> {
        let library = scratch.join(name);
        run(compiler()?
            .args(["-shared", "-Wl,-Bsymbolic,--gc-sections,--as-needed"])
            // The standard library brings megabytes of it, which cargo drops from a release too.
            .arg("-Wl,--strip-debug")
            .arg(format!("-Wl,-z,relro,-z,now,-soname,{}", soname()))
            .args(["-Xlinker", "--version-script", "-Xlinker"])
            .args([&script, &object])
            .arg(compile_plain_names(name, exposure)?)
            .args(packages::system_libraries(Platform::Elf))
            .arg("-o")
            .arg(&library))?;
        Ok(library)
    };
    Ok(Libraries {
        archive,
        for_running: link_shared("for_running", Exposure::ByVersionOnly)?,
        for_linking: link_shared("for_linking", Exposure::Public)?,
    })
}

/// Joins the members of cargo's archive into an object whose only global symbols are `spirvana*`.
/// That also lets a program link other Rust code beside it.
fn one_object(cargo_archive: &Path, scratch: &Path) -> Result<PathBuf> {
    let object = scratch.join("spirvana.o");
    let mut linker = compiler()?;
    // A section for each function lets a client drop what it does not call. But a debug build has
    // 250,000, and GNU's tools for AArch64 take time that is quadratic in their number.
    if cargo_archive.ends_with("debug/libspirvana.a") {
        let script = scratch.join("sections");
        fs::write(&script, MERGE_SECTIONS)?;
        linker.arg("-T").arg(script);
    }
    run(linker
        .args(["-r", "-nostdlib", "-Wl,--whole-archive"])
        .arg(cargo_archive)
        .args(["-Wl,--no-whole-archive", "-o"])
        .arg(&object))?;
    run(tool("OBJCOPY", "objcopy")?
        .args(["--wildcard", "--keep-global-symbol=spirvana*"])
        // A linker would drop a group that other Rust code has too, with our local symbols in it.
        .arg("--remove-section=.group")
        .args(["--remove-section=.llvmbc", "--remove-section=.llvmcmd"])
        .arg(&object))?;
    Ok(object)
}

/// Who can bind to a plain name.
#[derive(Clone, Copy)]
enum Exposure {
    Hidden,
    ByVersionOnly,
    Public,
}

/// C source that defines each plain name as a call of the prefixed one.
fn plain_names(functions: &[Function], exposure: Exposure) -> String {
    let mut source = String::from("#include <spirv-tools/libspirv.h>\n");
    for function in functions {
        let name = function.name;
        let (visibility, symbol) = match exposure {
            Exposure::Hidden => ("hidden", name.to_owned()),
            Exposure::ByVersionOnly => ("default", format!("\\\"{name}@SPIRVANA_SPV_0\\\"")),
            Exposure::Public => ("default", name.to_owned()),
        };
        let signature = format!("{} plain_{name}({})", function.result, function.parameters);
        let keyword = if function.result == "void" {
            ""
        } else {
            "return"
        };
        let arguments = function.arguments().join(", ");
        source += &format!(
            "{signature} __asm__(\"{symbol}\") __attribute__((visibility(\"{visibility}\")));\n\
             {signature} {{ {keyword} {name}({arguments}); }}\n"
        );
    }
    source
}

/// The parts of a C function's declaration.
#[derive(Debug, PartialEq, Eq)]
struct Function<'a> {
    result: &'a str,
    name: &'a str,
    parameters: &'a str,
}

impl<'a> Function<'a> {
    /// The declaration that `text` starts with, if it is that of an `spv*` function.
    fn at_start_of(text: &'a str) -> Option<Self> {
        let first_line = text.lines().next()?;
        let (head, _) = first_line.split_once('(')?;
        let (result, name) = head.rsplit_once(' ')?;
        let is_declaration = result.starts_with(char::is_alphabetic)
            && name.strip_prefix("spv")?.starts_with(char::is_uppercase);
        let (parameters, _) = text[head.len() + 1..].split_once(')')?;
        is_declaration.then_some(Self {
            result,
            name,
            parameters,
        })
    }

    /// The names of the parameters.
    fn arguments(&self) -> Vec<&'a str> {
        let parameters = self.parameters.split(',');
        let names = parameters.filter_map(|parameter| parameter.split_whitespace().last());
        names.filter(|&name| name != "void").collect()
    }
}

fn functions_of(header: &str) -> Vec<Function<'_>> {
    let line_ends = header.match_indices('\n');
    line_ends
        .filter_map(|(end, _)| Function::at_start_of(&header[end + 1..]))
        .collect()
}

fn compiler() -> Result<Command> {
    let mut compiler = tool("CC", "cc")?;
    compiler.args(words_of("CFLAGS", "")?);
    Ok(compiler)
}

/// The command in an environment variable, as for `make`.
fn tool(variable: &str, default: &str) -> Result<Command> {
    let words = words_of(variable, default)?;
    let Some((program, arguments)) = words.split_first() else {
        return Err(format!("{variable} names no program").into());
    };
    let mut command = Command::new(program);
    command.args(arguments);
    Ok(command)
}

fn words_of(variable: &str, default: &str) -> Result<Vec<String>> {
    let text = env::var(variable).unwrap_or_else(|_| default.into());
    shlex::split(&text).ok_or_else(|| format!("{variable} has an open quotation mark").into())
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().map_err(|error| {
        let program = command.get_program().display();
        format!("cannot run `{program}`: {error}; CC, OBJCOPY and AR name the tools to use")
    })?;
    if !status.success() {
        return Err(format!("{command:?} failed with {status}").into());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = include_str!("../../../include/spirv-tools/libspirv.h");
    const SYMBOLS: &str = include_str!("../../../include/spirv-tools/spirvana_symbols.h");

    #[test]
    fn declarations_are_told_from_comments_and_types() {
        let header = "\n/* See spvOne(). */\n * or spvOne(x)\n\
                      typedef void (*spv_fn)(int a);\n\
                      const char* spvOne(void);\n\
                      void spvTwo(const char** flags,\n            size_t count);\n";
        let functions = functions_of(header);
        assert_eq!(functions.len(), 2);
        assert_eq!(functions[0].result, "const char*");
        assert!(functions[0].arguments().is_empty());
        assert_eq!(functions[1].name, "spvTwo");
        assert_eq!(functions[1].arguments(), ["flags", "count"]);
    }

    #[test]
    fn the_headers_prefix_every_function() {
        let mut declared: Vec<_> = functions_of(HEADER).iter().map(|it| it.name).collect();
        declared.sort_unstable();
        let prefixed: Vec<_> = SYMBOLS
            .lines()
            .filter_map(|line| line.strip_prefix("SPIRVANA_PREFIX(")?.strip_suffix(')'))
            .collect();
        assert_eq!(declared.len(), 71);
        assert_eq!(declared, prefixed);
    }
}
