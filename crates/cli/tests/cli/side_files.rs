//! `opt --split-debug`, `symbolize` and `dis --source`.

use std::fs;

use serde_json::{Value, json};

use crate::{Folder, VALID};

const LIT: &str = include_str!("../../../../examples/lit.spvasm");

/// A folder in which `lit.spvasm` has been split into `ship.spv` and `side.spv`.
fn split() -> Folder {
    let folder = Folder::with(&[("lit.spvasm", LIT)]);
    folder.run("opt -O --canonicalize-ids lit.spvasm -o ship.spv --split-debug side.spv");
    folder
}

fn symbols(folder: &Folder, arguments: &str) -> Vec<Value> {
    let text = folder.run(&format!("symbolize --format json {arguments}"));
    let document: Value = serde_json::from_str(&text).unwrap();
    document["symbols"].as_array().unwrap().clone()
}

/// What is known of the one multiplication.
fn product(folder: &Folder, files: &str) -> Value {
    let mut all = symbols(folder, &format!("{files} --all")).into_iter();
    all.find(|symbol| symbol["text"].as_str().unwrap().contains("OpFMul"))
        .unwrap()
}

#[test]
fn the_shipped_module_is_that_of_a_plain_stripped_build() {
    let folder = Folder::with(&[("lit.spvasm", LIT)]);
    let early = "--strip-debug --strip-nonsemantic -Oz --canonicalize-ids";
    for (flags, plain) in [
        ("", "--strip-debug"),
        ("-O", "-O --strip-debug"),
        ("-Oz --compact-ids", "-Oz --strip-debug --compact-ids"),
        (
            "-O --strip-nonsemantic",
            "-O --strip-debug --strip-nonsemantic",
        ),
        ("--compact-ids --strip-debug", "--compact-ids --strip-debug"),
        (early, early),
    ] {
        folder.run(&format!("opt {plain} lit.spvasm -o plain.spv"));
        folder.run(&format!(
            "opt {flags} --verify lit.spvasm -o ship.spv --split-debug side.spv"
        ));
        assert_eq!(folder.read("ship.spv"), folder.read("plain.spv"), "{flags}");
        folder.run("val --target-env vulkan1.3 ship.spv side.spv");
        let source = &product(&folder, "side.spv ship.spv")["frames"][0]["source"];
        assert_eq!(source["text"], "    return x * x;", "{flags}");
    }
}

#[test]
fn every_kind_of_address_leads_to_the_line_and_the_inlined_call() {
    let folder = split();
    // The shipped module's own listing tells where the instruction is.
    let listing = folder.run("dis --raw-id --no-header --no-indent --offsets ship.spv");
    let mut lines = listing.lines().enumerate();
    let (index, line) = lines.find(|(_, line)| line.contains("OpFMul")).unwrap();
    let id = line.split(' ').next().unwrap();
    let offset = line.rsplit(' ').next().unwrap();
    let word = usize::from_str_radix(&offset[2..], 16).unwrap() / 4;

    let by_id = folder.run(&format!("symbolize side.spv --id {id}"));
    let places = "
  at shade.glsl:2 in shade
      return x * x;
  inlined at lit.frag:4 in main
      color = shade(light);
";
    assert!(
        by_id.contains("OpFMul") && by_id.ends_with(places),
        "{by_id}"
    );
    for address in [
        format!("--index {index}"),
        format!("--instruction {}", index + 1),
        format!("--offset {offset}"),
        format!("--word {word}"),
    ] {
        assert_eq!(folder.run(&format!("symbolize side.spv {address}")), by_id);
    }

    let symbol = &symbols(&folder, &format!("side.spv --id {id}"))[0];
    assert_eq!(
        (&symbol["index"], &symbol["word"]),
        (&json!(index), &json!(word))
    );
    let call = json!({
        "function": "main",
        "source": {"file": "lit.frag", "line": 4, "column": 0, "text": "        color = shade(light);"},
    });
    assert_eq!(symbol["frames"][1], call);
}

#[test]
fn a_module_with_its_debug_information_needs_no_side_file() {
    let folder = split();
    assert_eq!(product(&folder, "lit.spvasm")["name"], "square");
    let listing = folder.run("dis --source --no-indent lit.spvasm");
    assert!(listing.contains("; shade.glsl:2 | return x * x;\n%square = OpFMul"));
}

#[test]
fn a_wrong_request_is_refused_with_the_reason() {
    let folder = split();
    folder.run("opt -O lit.spvasm -o other.spv --split-debug other.side.spv");
    folder.run("opt --compact-ids side.spv -o renumbered.spv");
    let later = folder
        .run("dis side.spv")
        .replace("side file 1", "side file 2");
    fs::write(folder.path("later.spvasm"), later).unwrap();
    for (arguments, message) in [
        ("symbolize side.spv other.spv", "belongs to another module"),
        ("dis other.spv --side-file side.spv", "belongs to another"),
        ("symbolize lit.spvasm ship.spv", "this is no side file"),
        ("symbolize renumbered.spv --index 0", "was changed after"),
        ("symbolize later.spvasm --index 0", "has version 2, not 1"),
        ("symbolize ship.spv --index 0", "has no lines or names"),
        ("symbolize side.spv", "no instruction is named"),
        ("symbolize . --index 0", "found by its shipped module"),
        ("symbolize side.spv --id 4000000", "has no id 4000000"),
        ("symbolize side.spv --id x", "`x` is no unsigned"),
        ("symbolize side.spv --instruction 0", "count from 1"),
        (
            "symbolize side.spv --offset 24",
            "inside the one at byte 20",
        ),
        ("symbolize side.spv --word 2", "in the header"),
        ("symbolize side.spv --word 9999", "the module has"),
    ] {
        let errors = folder.fail(arguments);
        assert!(errors.contains(message), "{arguments}: {errors}");
    }
}

#[test]
fn the_side_file_in_a_folder_is_found_by_content() {
    let folder = Folder::with(&[]);
    fs::create_dir_all(folder.path("in/deep")).unwrap();
    for (name, text) in [
        ("product", LIT.to_owned()),
        ("deep/sum", LIT.replace("OpFMul", "OpFAdd")),
        ("twin", LIT.replace("shade.glsl", "twin.glsl")),
    ] {
        fs::write(folder.path("text.spvasm"), text).unwrap();
        folder.run(&format!("as text.spvasm -o in/{name}.spv"));
    }
    // The second run must not take the side files of the first for inputs.
    for _ in 0..2 {
        folder.run("opt -O --out-dir out --split-debug in/debug in");
    }
    assert!(!folder.path("out/debug").exists());
    fs::write(folder.path("in/debug/junk.spv"), "junk").unwrap();

    fs::copy(folder.path("out/deep/sum.spv"), folder.path("crash.bin")).unwrap();
    let found = folder.run("symbolize in/debug crash.bin");
    assert_eq!(found.replace('\\', "/"), "in/debug/deep/sum.spv\n");
    let errors = folder.fail("symbolize in/debug/deep out/product.spv");
    assert!(errors.contains("no side file in"), "{errors}");

    // Two sources gave the same code, so the name decides, and the other is mentioned.
    assert_eq!(folder.read("out/twin.spv"), folder.read("out/product.spv"));
    let output = folder.command("symbolize in/debug out/twin.spv").output();
    let output = output.unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains("twin.spv"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("product.spv"));
}

#[test]
fn a_listing_has_the_source_and_assembles_to_the_shipped_module() {
    let folder = split();
    let listing = folder.run("dis --no-indent --side-file . ship.spv");
    let expected = "; shade.glsl:2, inlined at lit.frag:4 | return x * x;\n";
    assert!(listing.contains(expected), "{listing}");
    assert!(listing.contains("\nOpStore %color ") && !listing.contains("DebugLine"));

    let hostile = LIT.replace("shade.glsl", "a\nOpNop\x1b");
    fs::write(folder.path("lit.spvasm"), hostile).unwrap();
    folder.run("opt -O lit.spvasm -o ship.spv --split-debug side.spv");
    folder.run("dis --raw-id --side-file side.spv ship.spv -o listing.spvasm");
    folder.run("as --preserve-numeric-ids listing.spvasm -o again.spv");
    let header_bytes = 20;
    assert_eq!(
        folder.read("again.spv")[header_bytes..],
        folder.read("ship.spv")[header_bytes..]
    );
    assert!(!folder.run("symbolize side.spv --all").contains('\x1b'));
}

#[test]
fn no_input_or_earlier_side_file_is_lost() {
    let folder = split();
    let side_file = folder.read("side.spv");
    for (arguments, message) in [
        ("lit.spvasm -o a.spv --split-debug lit.spvasm", "overwrite"),
        ("lit.spvasm -o a.spv --split-debug a.spv", "overwrite"),
        ("lit.spvasm -o - --split-debug -", "standard output"),
        ("lit.spvasm --out-dir a --split-debug a", "overwrite"),
        ("ship.spv -o ship.spv --split-debug side.spv", "already"),
        (
            "lit.spvasm -o no/a.spv --split-debug side.spv",
            "cannot write",
        ),
        ("lit.spvasm -o no/a.spv --split-debug a.spv", "cannot write"),
        (
            "lit.spvasm --pipeline --out-dir a --split-debug b",
            "--pipeline",
        ),
    ] {
        let errors = folder.fail(&format!("opt {arguments}"));
        assert!(errors.contains(message), "{arguments}: {errors}");
    }
    assert_eq!(folder.read("side.spv"), side_file);
    assert_eq!(folder.read("lit.spvasm"), LIT.as_bytes());
    assert!(!folder.path("a.spv").exists());
}

#[test]
fn a_side_file_can_be_split_again() {
    let folder = split();
    folder.run("opt --compact-ids side.spv -o second.spv --split-debug second.side.spv");
    let symbol = product(&folder, "second.side.spv second.spv");
    assert_eq!(symbol["frames"][0]["function"], "shade");
}

#[test]
fn a_module_without_lines_is_split_with_a_warning() {
    let folder = Folder::with(&[("in.spvasm", VALID)]);
    let arguments = "opt in.spvasm -o ship.spv --split-debug side.spv";
    let output = folder.command(arguments).output().unwrap();
    assert!(output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("no source lines"));
}

#[test]
fn a_pass_that_depends_on_names_moves_the_stripping_last() {
    let words = spirvana::assemble(LIT, &Default::default()).unwrap();
    let mut optimizer = spirvana::Optimizer::default();
    optimizer.add_flag("--strip-debug").unwrap();
    optimizer.add_pass("drop-named-stores", |module, _| {
        let bodies = module.bodies().into_iter();
        let code = Vec::from_iter(bodies.flat_map(|function| module.body(function)));
        for id in code {
            let is_store = module.op(id) == spirvana::grammar::Op::Store;
            if is_store && module.ids(id).any(|operand| module.name(operand).is_some()) {
                module.remove(id);
            }
        }
        Ok(())
    });
    let split = optimizer.split_debug(&words).unwrap();
    assert!(split.warnings[0].message.contains("stripped last"));
    let symbolizer = spirvana::symbolize::Symbolizer::new(&split.side_file).unwrap();
    assert!(symbolizer.has_lines());
    symbolizer.check(&split.words).unwrap();
}
