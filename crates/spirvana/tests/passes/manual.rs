//! Keeps the tables of `docs/passes.md` equal to the pass table.

use std::fs;
use std::path::Path;

use libtest_mimic::Failed;
use spirvana::opt::{RECIPES, SUBJECTS};

const MARK: &str = "<!-- The rest is generated from the pass table: see CONTRIBUTING.md. -->\n";

pub fn check(records: bool) -> Result<(), Failed> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/passes.md");
    let page = fs::read_to_string(&path)?;
    let (hand_written, _) = page.split_once(MARK).ok_or("the page has lost its mark")?;
    let expected = format!("{hand_written}{MARK}{}", tables());
    if page == expected {
        return Ok(());
    }
    if !records {
        return Err("docs/passes.md is out of date: run this test with UPDATE_EXPECT=1".into());
    }
    Ok(fs::write(&path, expected)?)
}

fn tables() -> String {
    let mut text = String::from("\n## Recipes\n");
    for recipe in RECIPES {
        text += &format!("\n`{}`: {}.\n\n> {recipe}\n", recipe.flag, recipe.help);
    }
    for subject in SUBJECTS {
        text += &format!(
            "\n## {}\n\n| Flag | What it does |\n|---|---|\n",
            subject.title
        );
        for pass in subject.passes {
            let usage = pass.usage().replace('|', "\\|");
            let help = pass.help.replace('|', "\\|");
            text += &format!("| `{usage}` | {help} |\n");
        }
    }
    text
}
