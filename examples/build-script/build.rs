//! Assembles, validates and optimises each shader when the crate is built. A faulty one stops the
//! build.

use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use spirvana::{AssembleOptions, Optimizer, TargetEnv};

const ENV: TargetEnv = TargetEnv::Vulkan1_2;

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=shaders");
    let folder = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo did not set OUT_DIR")?);
    for entry in fs::read_dir("shaders")? {
        let entry = entry?;
        let output = folder.join(entry.file_name()).with_extension("spv");
        match compile(&fs::read(entry.path())?) {
            Ok(words) => fs::write(output, spirvana::words_as_bytes(&words))?,
            Err(error) => {
                eprintln!("{}", error.render(&entry.path().to_string_lossy(), false));
                return Ok(ExitCode::FAILURE);
            }
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn compile(text: &[u8]) -> spirvana::Result<Vec<u32>> {
    let options = AssembleOptions {
        env: ENV,
        ..Default::default()
    };
    let words = spirvana::assemble(text, &options)?;
    let optimized = Optimizer::new(ENV)
        .add_flags(["-O", "--strip-debug"])?
        .run(&words)?;
    for warning in &optimized.warnings {
        println!("cargo::warning={warning}");
    }
    Ok(optimized.words)
}
