//! Profile-guided builds.
//!
//! A small shader is done before the processor has learnt the branches or cached the code that it
//! takes. So it pays for the compiler to know them, and to put that code together.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::Result;

/// Each training module is checked for one of these, so that both kinds of rules get their turn.
const ENVIRONMENTS: [&str; 2] = ["spv1.6", "vulkan1.3"];

/// What runs on the whole training set.
const RECIPES: [&str; 5] = ["-O", "-Os", "-O3", "-Oz", "--legalize-hlsl"];

/// The tools that take one module are run on every so many, since each run writes a profile.
const SAMPLING: usize = 8;

/// Builds the executable and the C library for this machine, trained on the modules in `shaders`,
/// or else on the cases of the passes.
pub fn run(shaders: Option<&Path>) -> Result<()> {
    if env::var_os("RUSTFLAGS").is_some() {
        return Err("RUSTFLAGS would replace the flags for the profile: unset it".into());
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let built = env::var_os("CARGO_TARGET_DIR").map_or(root.join("target"), PathBuf::from);
    let built = std::path::absolute(built)?.join("guided");
    let host = ask_rustc("--print=host-tuple")?;
    let results = built.join(&host).join("release");

    let build = |flag: &str, targets: &[&str]| -> Result<PathBuf> {
        let flags = format!("target.{host}.rustflags=[{}]", serde_json::json!(flag));
        succeed(
            Command::new(env!("CARGO"))
                .current_dir(&root)
                .args(["build", "--release", "--target", &host, "--config", &flags])
                .args(["--package=spirvana-cli", "--package=spirvana-capi"])
                .args(targets)
                .env("CARGO_TARGET_DIR", &built),
        )?;
        Ok(results.join(format!("spirvana{}", env::consts::EXE_SUFFIX)))
    };
    let flag = train(&built, shaders, |flag| build(flag, &["--bins"]))?;
    build(&flag, &[])?;
    println!("{}", results.display());
    Ok(())
}

/// Records a profile under the folder `built`, and gives the flag for rustc that uses it.
///
/// `build` makes the executable with one more flag for rustc, and gives its path. The profile suits
/// only a build with the same packages and settings.
pub fn train(
    built: &Path,
    shaders: Option<&Path>,
    build: impl FnOnce(&str) -> Result<PathBuf>,
) -> Result<String> {
    // This fails before minutes of building if the tool is missing.
    let mut merge = profdata()?;
    let counts = built.join("counts");
    let executable = build(&format!("-Cprofile-generate={}", counts.display()))?;
    if counts.exists() {
        fs::remove_dir_all(&counts)?;
    }
    let scratch = tempfile::tempdir()?;
    let modules = match shaders {
        Some(folder) => folder.to_owned(),
        None => assemble_cases(&executable, scratch.path())?,
    };
    exercise(&executable, &modules, scratch.path())?;

    let profile = built.join("spirvana.profdata");
    succeed(merge.arg("merge").arg("-o").arg(&profile).arg(&counts))?;
    Ok(format!("-Cprofile-use={}", profile.display()))
}

/// `llvm-profdata`, which has to be of rustc's own version of LLVM.
fn profdata() -> Result<Command> {
    let libraries = PathBuf::from(ask_rustc("--print=target-libdir")?);
    let of_rustup = libraries.with_file_name("bin").join("llvm-profdata");
    let program = env::var_os("LLVM_PROFDATA").map_or(of_rustup, PathBuf::from);
    if let Err(error) = Command::new(&program).arg("--version").output() {
        let advice = "run `rustup component add llvm-tools`, or name it in LLVM_PROFDATA";
        return Err(format!("cannot run {}: {error}; {advice}", program.display()).into());
    }
    Ok(Command::new(program))
}

/// Makes a module of each case of the passes, and gives their folder.
fn assemble_cases(executable: &Path, scratch: &Path) -> Result<PathBuf> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/spirvana/tests/passes");
    let modules = scratch.join("modules");
    for file in files_in(&tests, "spvasm")? {
        let stem = file.file_stem().expect("it has an extension").display();
        // With no pass, this assembles each case and leaves out those that are not valid.
        let mut assemble = Command::new(executable);
        assemble
            .args(["opt", "--jobs=1", "--out-dir"])
            .arg(&modules);
        for (number, case) in cases(&fs::read_to_string(&file)?).enumerate() {
            let name = format!("{stem}-{number}.spvasm");
            fs::write(scratch.join(&name), case)?;
            assemble.arg(name);
        }
        attempt(assemble.current_dir(scratch))?;
    }
    Ok(modules)
}

/// The text of each module in a file of cases: the preamble, and the case up to its expectation.
fn cases(contents: &str) -> impl Iterator<Item = String> {
    let mut parts = contents.split(";; case:");
    let preamble = parts.next().expect("a split has a first part");
    parts.map(move |part| {
        let (text, _) = part.split_once(";; expect:").unwrap_or((part, ""));
        // The semicolon makes a comment of the title.
        format!("{preamble};{text}")
    })
}

/// Has `executable` do its usual work on the folder `modules`.
fn exercise(executable: &Path, modules: &Path, scratch: &Path) -> Result<()> {
    let files = files_in(modules, "spv")?;
    if files.is_empty() {
        return Err(format!("{} has no *.spv to train on", modules.display()).into());
    }
    let tool = |name: &str| {
        let mut command = Command::new(executable);
        command.arg(name);
        command
    };
    for environment in ENVIRONMENTS {
        let common = ["--jobs=1", "--target-env", environment];
        attempt(tool("val").args(common).arg(modules))?;
        for recipe in RECIPES {
            let results = scratch.join("results");
            attempt(
                tool("opt")
                    .args(common)
                    .arg(recipe)
                    .arg("--out-dir")
                    .arg(results)
                    .arg(modules),
            )?;
        }
    }
    let text = scratch.join("module.spvasm");
    let binary = scratch.join("module.spv");
    for file in files.iter().step_by(SAMPLING) {
        attempt(tool("dis").arg(file).arg("-o").arg(&text))?;
        attempt(tool("as").arg(&text).arg("-o").arg(&binary))?;
        attempt(tool("opt").arg("-O").arg(file).arg("-o").arg(&binary))?;
        attempt(tool("reflect").arg(file))?;
    }
    // Code that no run reaches is compiled for size, so the rarer work gets a turn too.
    for file in files.iter().step_by(SAMPLING * SAMPLING) {
        attempt(
            tool("opt")
                .args(["-O", "--verify"])
                .arg(file)
                .arg("-o")
                .arg(&binary),
        )?;
        attempt(tool("lint").arg(file))?;
    }
    Ok(())
}

/// The files under `folder` that have `extension`, in the order of their names.
pub fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|found| found == extension) {
            files.push(path);
        }
    }
    Ok(files)
}

/// Runs `command` quietly. It may refuse its input, as some modules suit only one environment.
pub fn attempt(command: &mut Command) -> Result<()> {
    let status = command
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status()?;
    match status.code() {
        Some(0 | 1) => Ok(()),
        _ => Err(format!("{command:?} ended with {status}").into()),
    }
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status()?;
    if status.success() {
        Ok(())
    } else {
        Err(format!("{command:?} ended with {status}").into())
    }
}

fn ask_rustc(question: &str) -> Result<String> {
    let answer = Command::new("rustc").arg(question).output()?;
    Ok(String::from_utf8(answer.stdout)?.trim().to_owned())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_case_is_the_preamble_and_its_own_text() {
        let file = "A\n;; case: one\nB\n;; expect:\n; x\n;; case: two\nC\n";
        let cases: Vec<String> = super::cases(file).collect();
        assert_eq!(cases, ["A\n; one\nB\n", "A\n; two\nC\n"]);
    }
}
