//! What a folder on the command line stands for.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::Value;

use crate::{Folder, VALID};

/// A valid module at each of `modules`, and each of `links` as a name and its target.
fn tree(modules: &[&str], links: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(&[("in.spvasm", VALID)]);
    for module in modules {
        fs::create_dir_all(folder.path(module).parent().unwrap()).unwrap();
        folder.run(&format!("as in.spvasm -o {module}"));
    }
    for (name, target) in links {
        symlink(target, folder.path(name)).unwrap();
    }
    folder
}

#[test]
fn each_folder_is_entered_once_and_by_its_own_path_if_it_has_one() {
    let links = [
        ("shaders/alias", "real"),
        ("shaders/more", "../elsewhere"),
        ("shaders/more-again", "../elsewhere"),
        ("elsewhere/back", "../shaders"),
    ];
    let folder = tree(&["shaders/real/a.spv", "elsewhere/b.spv"], &links);
    let report: Vec<Value> =
        serde_json::from_str(&folder.run("val --format json shaders")).unwrap();
    let files: Vec<&Value> = report.iter().map(|entry| &entry["file"]).collect();
    assert_eq!(files, ["shaders/more/b.spv", "shaders/real/a.spv"]);
}

#[test]
fn a_dangling_link_is_reported_and_stops_no_other_file() {
    for name in ["shaders/gone.spv", "shaders/gone"] {
        let folder = tree(&["shaders/z.spv"], &[(name, "nowhere")]);
        let message = format!("cannot follow the link {name}");
        assert!(folder.fail("val shaders").contains(&message));
        let errors = folder.fail("opt -O --out-dir out shaders");
        assert!(errors.contains(&message) && errors.contains("1 optimised, 1 failed"));
        assert!(folder.path("out/z.spv").exists());
    }
}

#[test]
fn a_dangling_link_to_another_kind_of_file_is_only_a_warning() {
    let folder = tree(&["shaders/a.spv"], &[("shaders/notes.txt", "nowhere")]);
    assert!(
        folder
            .run("val --format json shaders")
            .contains("\"warning\"")
    );
}

#[test]
fn an_unreadable_folder_stops_no_other() {
    let folder = tree(&["shaders/locked/a.spv", "shaders/z.spv"], &[]);
    let locked = folder.path("shaders/locked");
    fs::set_permissions(&locked, Permissions::from_mode(0o000)).unwrap();
    // The superuser can read it all the same.
    let is_readable = locked.read_dir().is_ok();
    let output = folder
        .command("opt --out-dir out shaders")
        .output()
        .unwrap();
    fs::set_permissions(&locked, Permissions::from_mode(0o700)).unwrap();

    let errors = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.success(), is_readable);
    assert_eq!(errors.contains("cannot list shaders/locked"), !is_readable);
    assert!(folder.path("out/z.spv").exists());
}

#[test]
fn an_output_that_is_a_hard_link_to_another_input_is_refused() {
    let folder = tree(&["shaders/a.spv", "shaders/b.spv"], &[]);
    fs::create_dir(folder.path("out")).unwrap();
    fs::hard_link(folder.path("shaders/b.spv"), folder.path("out/a.spv")).unwrap();
    assert!(
        folder
            .fail("opt -O --out-dir out shaders")
            .contains("both need `out/a.spv`")
    );
    assert!(!folder.path("out/b.spv").exists());
}
