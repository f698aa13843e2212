//! `spirvana opt`.

use std::fs;

use crate::Folder;

const SHADER: &str = include_str!("../../../../examples/tint.spvasm");

/// A folder with the shader as text, and as `in/a.spv` and `in/deep/b.spv`.
fn shaders() -> Folder {
    let folder = Folder::with(&[("tint.spvasm", SHADER)]);
    fs::create_dir_all(folder.path("in/deep")).unwrap();
    folder.run("as tint.spvasm -o in/a.spv");
    folder.run("as tint.spvasm -o in/deep/b.spv");
    folder
}

fn messages(folder: &Folder, arguments: &str) -> String {
    String::from_utf8(folder.command(arguments).output().unwrap().stderr).unwrap()
}

#[test]
fn with_no_pass_the_module_comes_back_word_for_word() {
    let folder = shaders();
    assert_eq!(
        folder.pipe("opt -o -", &folder.read("in/a.spv")).stdout,
        folder.read("in/a.spv")
    );
}

#[test]
fn a_configuration_file_stands_for_its_flags() {
    let folder = shaders();
    fs::write(
        folder.path("flags.cfg"),
        "\u{feff}# don't keep names\r\n--strip-debug\r\n  --max-id-bound 5000000 --compact-ids\r\n",
    )
    .unwrap();
    folder.run("opt -Oconfig=flags.cfg in/a.spv -o configured.spv");
    folder.run("opt --strip-debug --compact-ids in/a.spv -o direct.spv");
    assert_eq!(folder.read("configured.spv"), folder.read("direct.spv"));
    assert_ne!(folder.read("direct.spv"), folder.read("in/a.spv"));
}

#[test]
fn mistakes_say_what_to_do_and_leave_the_output_alone() {
    let folder = Folder::with(&[("out.spv", "old"), ("bad.spv", "junk")]);
    assert!(
        folder
            .fail("opt --strip-debgu absent.spv -o out.spv")
            .contains("did you mean `--strip-debug`")
    );
    assert!(folder.fail("opt bad.spv").contains("add `-o FILE`"));
    assert!(
        folder
            .fail("opt bad.spv bad.spv -o out.spv")
            .contains("--out-dir")
    );
    assert!(folder.fail("opt -O bad.spv -o out.spv").contains("bad.spv"));
    assert_eq!(folder.read("out.spv"), b"old");
}

#[test]
fn reports_name_each_pass_and_do_not_change_the_result() {
    let folder = shaders();
    let printed = messages(
        &folder,
        "opt --print-all --stats --time-report --strip-debug --compact-ids in/a.spv -o loud.spv",
    );
    assert!(
        printed.contains("; IR before pass strip-debug\n")
            && printed.contains("; IR before pass compact-ids\n")
    );
    let row = printed
        .lines()
        .find(|line| line.starts_with("all passes"))
        .unwrap();
    assert!(
        row.contains(&format!(" {} ", folder.read("loud.spv").len())),
        "{row}"
    );
    folder.run("opt --strip-debug --compact-ids in/a.spv -o quiet.spv");
    assert_eq!(folder.read("loud.spv"), folder.read("quiet.spv"));
}

#[test]
fn many_modules_keep_their_paths_and_a_bad_one_stops_no_other() {
    let folder = shaders();
    fs::write(folder.path("in/bad.spv"), "junk").unwrap();
    folder.run("opt -O in/a.spv -o alone.spv");
    for jobs in [1, 3] {
        let summary = folder.fail(&format!(
            "opt -O -j{jobs} --out-dir out{jobs} in tint.spvasm"
        ));
        assert!(
            summary.contains("bad.spv") && summary.contains("3 optimised, 1 failed"),
            "{summary}"
        );
        for name in ["a.spv", "deep/b.spv", "tint.spv"] {
            assert_eq!(
                folder.read(&format!("out{jobs}/{name}")),
                folder.read("alone.spv")
            );
        }
    }
}

#[test]
fn two_inputs_never_share_an_output() {
    let folder = shaders();
    folder.run("as tint.spvasm -o in/deep/a.spv");
    assert!(
        folder
            .fail("opt -O --out-dir out in in/deep")
            .contains("both need")
    );
    assert!(!folder.path("out").exists());
}

#[test]
fn an_output_folder_inside_the_input_is_not_read_again() {
    let folder = shaders();
    for _ in 0..2 {
        assert!(messages(&folder, "opt -O --out-dir in/out in").starts_with("2 optimised"));
    }
}
