//! Project chores, run as `cargo xtask TASK`.

mod bench;
#[cfg(feature = "dist")]
mod dist;
mod grammar;
mod guided;
mod hot_code;
mod install;
mod soak;
mod vulkan;

use std::path::Path;
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage:
  cargo xtask install PREFIX [DIR] [--target TRIPLE] [--libdir lib] [--no-programs] [--prefer-static]
      Install the C library and the programs that were built in DIR (target/release), the headers, and CMake and
      pkg-config files. On Linux it runs the tools that CC, OBJCOPY and AR name.
  cargo xtask dist [TARGET...]
      Build the executable for each TARGET (this machine), and pack it with a checksum into target/dist.
  cargo xtask guided [FOLDER]
      Build the executable and the C library with a profile of their work on the *.spv in FOLDER, or on the tests.
  cargo xtask hot-code EXECUTABLE FOLDER
      List the functions that a release build calls on the small *.spv in FOLDER, for the linker. It needs Valgrind.
  cargo xtask grammar DIR
      Regenerate the tables from Khronos's JSON grammars in DIR.
  cargo xtask vulkan FILE
      Regenerate the tables of what enables each capability and extension from Khronos's vk.xml.
  cargo xtask soak FOLDER [--mutants N] [--seed FIRST] [--max-bytes N] [--out FOLDER]
      Mutate the *.spv in FOLDER, optimise each mutant in five ways, validate and verify the results, and reduce what
      fails.
  cargo xtask bench FOLDER --peer DIR [--chart FILE.svg] [--every N] [TASK...]
      Time the *.spv in FOLDER beside the SPIRV-Tools programs in DIR. A task is val, dis, or flags of opt such as
      '--ccp --vector-dce'; the default is -O, -Os, val and dis.";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = match arguments.as_slice() {
        [task, rest @ ..] if task == "install" => install::run(rest),
        #[cfg(feature = "dist")]
        [task, targets @ ..] if task == "dist" => dist::run(targets),
        [task, folder] if task == "grammar" => grammar::run(Path::new(folder)),
        [task, shaders @ ..] if task == "guided" && shaders.len() < 2 => {
            guided::run(shaders.first().map(Path::new))
        }
        [task, executable, shaders] if task == "hot-code" => {
            hot_code::run(Path::new(executable), Path::new(shaders))
        }
        [task, file] if task == "vulkan" => vulkan::run(Path::new(file)),
        [task, folder, rest @ ..] if task == "bench" => bench::run(Path::new(folder), rest),
        [task, rest @ ..] if task == "soak" => soak::run(rest),
        _ => Err(USAGE.into()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
