//! The text of `spirvana opt --help`.

use std::fmt::Write;

use spirvana::opt::{RECIPES, SUBJECTS};

const USAGE: &str = "Optimises a module.

Usage: spirvana opt [options] [<input>] -o <output>
       spirvana opt [options] --out-dir <folder> <input>...

The SPIR-V binary is read from <input>, or from standard input if that is absent or `-`. A file named *.spvasm is
assembled first. Passes run in the order given; the other options hold wherever they stand.

Options:
  -o <output>                    Where the result goes; `-` is standard output
  --out-dir=<folder>             Optimise many files, and the *.spv in folders, keeping their relative paths
  -j <n>                         How many at once (default: one for each core)
  --target-env=<env>             What the module is for, such as vulkan1.3 (default: spv1.6)
  -Oconfig=<file>                Take flags from <file>, in which # starts a comment line
  --preserve-bindings            Keep every variable that has a binding
  --preserve-interface           Keep every variable that an entry point lists
  --preserve-spec-constants      Keep every specialization constant
  --max-id-bound=<n>             The highest id bound allowed (default and least: 4194303)
  --loop-peeling-threshold=<n>   How many instructions peeling may add to a loop (default: 1000)
  --skip-validation              Trust the input
  --validate-after-all           Validate after each pass
  --verify                       Execute the module before and after; on a difference, name the pass and fail
  --print-all                    Print the module before each pass, on standard error
  --time-report                  Print the time of each pass, on standard error
  --stats                        Print instructions and bytes after each pass, on standard error
  --report=<file.html>           Write a page with the size, time and changes of each pass
  --remarks                      Say what was left alone, and why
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
            let _ = writeln!(help, "  {}\n      {}", pass.usage(), pass.help);
        }
    }
    help
}
