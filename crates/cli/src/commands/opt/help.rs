//! The text of `spirvana opt --help`.

use std::fmt::Write;

use spirvana::opt::{RECIPES, SUBJECTS};

use crate::arguments::{ASSUMPTIONS, RELAXATIONS};

const USAGE: &str = "Optimise or legalise a module.

Usage: spirvana opt [OPTIONS] [<input>] -o <output>
       spirvana opt [OPTIONS] --out-dir <folder> <input>...
       spirvana opt [OPTIONS] --pipeline --out-dir <folder> (<stage>... | <manifest.json>)

The SPIR-V binary is read from <input>, or from standard input if that is `-` or left out.
A file named *.spvasm is assembled first. Passes run in the order given; the other options hold
wherever they stand.

Options:
  -o FILE                        Where to write; `-` is standard output
  --out-dir FOLDER               Optimise many files, and the *.spv in folders, keeping their paths
  --split-debug FILE             Strip the result, and keep its debug information in this side file;
                                 with --out-dir, it is a folder of them
  --pipeline                     Optimise the stages together; the results fit only each other
  --entry-point NAME             Choose among the entry points of one stage; may be repeated
  -j N, --jobs N                 How many at once [default: one for each core]
  --target-env ENV               What the module is for, such as vulkan1.3 [default: spv1.6]
  -Oconfig=FILE                  Take flags from FILE, in which # starts a comment
  --preserve-bindings            Keep every variable that has a binding
  --preserve-interface           Keep the variables that another stage or the host sees
  --preserve-spec-constants      Keep every specialization constant
  --max-id-bound N               The highest id bound allowed [default and least: 4194303]
  --loop-peeling-threshold N     How many instructions peeling may add to a loop [default: 1000]
  --skip-validation              Trust the input
  --validate-after-all           Validate after each pass
  --verify                       Execute the module before and after; name a pass that alters it
  --print-all                    Print the module before each pass, on standard error
  --time-report                  Print the time of each pass, on standard error
  --stats                        Print instructions and bytes after each pass, on standard error
  --report FILE.html             Write a page that sets the result beside the source, with costs
  --remarks                      Say what was left alone, and why
";

pub fn help() -> String {
    let mut help = format!("{USAGE}\n{ASSUMPTIONS}\n{RELAXATIONS}\nRecipes:\n");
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
