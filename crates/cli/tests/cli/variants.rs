//! `spirvana specialize` with many variants, passes, and unoptimised input.

use std::fs;

use serde_json::{Value, json};

use crate::Folder;

/// As a compiler leaves it: `fog` reaches its branch through a call and a variable. `lights`
/// counts only in fog, and `TILE_K` not at all.
const UBER: &str = r#"OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %out
    %file = OpString "uber.vert"
    OpName %fog "fog"
    OpName %lights "lights"
    OpName %tile_k "TILE_K"
    OpName %tile_m "TILE_M"
    OpDecorate %fog SpecId 0
    OpDecorate %lights SpecId 1
    OpDecorate %tile_k SpecId 2
    OpDecorate %tile_m SpecId 3
    OpDecorate %out Location 0
    %void = OpTypeVoid
    %bool = OpTypeBool
    %int = OpTypeInt 32 1
    %procedure = OpTypeFunction %void
    %predicate = OpTypeFunction %bool
    %output = OpTypePointer Output %int
    %local = OpTypePointer Function %bool
    %fog = OpSpecConstantFalse %bool
    %lights = OpSpecConstant %int 1
    %tile_k = OpSpecConstant %int 1
    %tile_m = OpSpecConstant %int 1
    %out = OpVariable %output Output
    %main = OpFunction %void None %procedure
    %entry = OpLabel
    %flag = OpVariable %local Function
    %answer = OpFunctionCall %bool %has_fog
    OpStore %flag %answer
    OpStore %out %tile_m
    %foggy = OpLoad %bool %flag
    OpSelectionMerge %end None
    OpBranchConditional %foggy %then %end
    %then = OpLabel
    OpLine %file 7 0
    %sum = OpIAdd %int %lights %tile_m
    OpStore %out %sum
    OpBranch %end
    %end = OpLabel
    OpReturn
    OpFunctionEnd
    %has_fog = OpFunction %bool None %predicate
    %body = OpLabel
    OpReturnValue %fog
    OpFunctionEnd"#;

const GRID: &str = "specialize uber.spvasm --set fog=false,true --set lights=1,2,4";

fn uber() -> Folder {
    Folder::with(&[("uber.spvasm", UBER)])
}

fn index(folder: &Folder, name: &str) -> Vec<Value> {
    let text = folder.read(&format!("{name}/uber.index.json"));
    let index: Value = serde_json::from_slice(&text).unwrap();
    assert_eq!(index["version"], 1);
    index["variants"].as_array().unwrap().clone()
}

#[test]
fn every_combination_is_made_and_equal_ones_share_a_file() {
    let folder = uber();
    let flags = "-Oz --strip-debug --verify";
    folder.run(&format!("{GRID} {flags} --out-dir out"));
    let variants = index(&folder, "out");
    let files = Vec::from_iter(variants.iter().map(|it| it["file"].as_str().unwrap()));
    let expected = [0, 0, 0, 1, 2, 3].map(|number| format!("uber.{number}.spv"));
    assert_eq!(files, expected);
    assert_eq!(variants[4]["values"], json!({"fog": true, "lights": 2}));
    assert_eq!(folder.path("out").read_dir().unwrap().count(), 5);

    for (variant, file) in variants.iter().zip(files) {
        let values = &variant["values"];
        folder.run(&format!(
            "specialize uber.spvasm --set fog={} lights={} {flags} -oone.spv",
            values["fog"], values["lights"]
        ));
        assert_eq!(folder.read("one.spv"), folder.read(&format!("out/{file}")));
    }
    let text = folder.run("dis out/uber.3.spv");
    assert!(
        text.contains("%int_4") && !text.contains("OpName"),
        "{text}"
    );
}

#[test]
fn the_results_do_not_depend_on_the_number_of_threads() {
    let folder = uber();
    for jobs in [1, 5] {
        folder.run(&format!("{GRID} -j{jobs} --out-dir j{jobs}"));
    }
    for entry in folder.path("j1").read_dir().unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let [one, many] = ["j1", "j5"].map(|out| folder.read(&format!("{out}/{name}")));
        assert_eq!(one, many, "{name}");
    }
}

#[test]
fn an_unoptimised_module_loses_its_branch_whatever_the_passes() {
    let folder = uber();
    for flags in [
        "",
        "--strip-debug",
        "-O",
        "-Os",
        "-O3",
        "--relax-float-ops -Oz",
    ] {
        folder.run(&format!(
            "specialize uber.spvasm --set fog=true lights=40 3=2 {flags} -o out.spv"
        ));
        let text = folder.run("dis out.spv");
        let is_folded = text.contains("%int_42") && !text.contains("OpBranch");
        assert!(is_folded, "{flags}: {text}");
    }
}

#[test]
fn an_unused_constant_can_be_set_and_is_not_mistaken_for_its_sibling() {
    let folder = uber();
    folder.run("specialize uber.spvasm --set TILE_K=1,2 -O --out-dir out");
    assert_eq!(index(&folder, "out")[1]["file"], "uber.0.spv");
    // It outlives a first round of specializing too.
    folder.run("specialize uber.spvasm --set fog=true -Oz -o half.spv");
    folder.run("specialize half.spv --set TILE_K=2 -o whole.spv");

    folder.run("opt -O uber.spvasm -o optimised.spv");
    let errors = folder.fail("specialize optimised.spv --set TILE_K=2 -o whole.spv");
    assert!(!errors.contains("did you mean"), "{errors}");
    assert!(errors.contains("optimising removes unused constants"));
    assert!(errors.contains("it has fog (0), lights (1), TILE_M (3)"));
}

#[test]
fn a_list_names_the_variants_to_make() {
    let folder = uber();
    let list = r#"{"version": 1, "variants": [
        {"name": "low", "values": {"fog": false}},
        {"values": {"0": true, "lights": "0x10"}}]}"#;
    // As an editor on Windows may save it.
    let text = format!("\u{FEFF}{}", list.replace('\n', "\r\n"));
    let saved = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    fs::write(folder.path("list.json"), saved).unwrap();
    folder.run("specialize uber.spvasm --variants list.json --set TILE_M=1,2 --out-dir out");
    let variants = index(&folder, "out");
    assert_eq!(variants.len(), 4);
    let low = json!({"name": "low", "values": {"fog": false, "TILE_M": 2}, "file": "uber.1.spv"});
    assert_eq!(variants[1], low);
    assert_eq!(variants[3]["values"]["lights"], "0x10");
    assert!(folder.run("dis out/uber.3.spv").contains("%int_18"));
}

#[test]
fn a_bad_list_is_refused_with_the_reason() {
    let folder = uber();
    let with = |variants: &str| format!(r#"{{"version": 1, "variants": [{variants}]}}"#);
    let named = r#"{"name": "a", "values": {}}"#;
    for (list, message) in [
        ("{".into(), "line 1"),
        ("[]".into(), "the list has no `version`"),
        (r#"{"version": 2}"#.into(), "version 2, not 1"),
        (with(""), "has no variants"),
        (with(r#"{"fog": true}"#), "variants[0]: `fog` is none of"),
        (with(r#"{"values": {"fog": null}}"#), "`fog` must be"),
        (
            with(r#"{"values": {"fog": 1.5}}"#),
            "neither true nor false",
        ),
        (with(r#"{"values": {"fog": true, "0": true}}"#), "twice"),
        (with(&[named; 2].join(",")), "called `a` too"),
    ] {
        fs::write(folder.path("list.json"), &list).unwrap();
        let errors = folder.fail("specialize uber.spvasm --variants list.json --out-dir out");
        assert!(errors.contains(message), "{list}: {errors}");
    }
    assert!(!folder.path("out").exists());
}

#[test]
fn a_wrong_request_writes_nothing() {
    let list = r#"{"version": 1, "variants": [{"values": {}}]}"#;
    let folder = Folder::with(&[("uber.spvasm", UBER), ("uber.index.json", list)]);
    let switches = |count| String::from_iter((10..10 + count).map(|id| format!(" {id}=0,1")));
    for (arguments, message) in [
        (
            format!("{} --out-dir out", switches(11)),
            "12288 variants, and the limit is 10000",
        ),
        (format!("{} --out-dir out", switches(70)), "that makes over"),
        ("--max-variants 5 --out-dir out".into(), "the limit is 5"),
        ("-o out".into(), "there are 6 variants"),
        ("TILE_M=1,x --out-dir out".into(), "'x' is not a value"),
        ("TILE_M=1, --out-dir out".into(), "'' is not a value"),
        ("--stats --out-dir out".into(), "does not take `--stats`"),
        (
            "--variant a --out-dir out".into(),
            "did you mean `--variants`",
        ),
        ("--out-dir out --split-debug out".into(), "would overwrite"),
        (
            "--variants uber.index.json --out-dir .".into(),
            "would overwrite",
        ),
    ] {
        let errors = folder.fail(&format!("{GRID} {arguments}"));
        assert!(errors.contains(message), "{arguments}: {errors}");
    }
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 2);
}

#[test]
fn the_first_variant_that_fails_is_named_and_stops_the_run() {
    let sized = UBER
        .replace(
            "Vertex %main \"main\" %out",
            "GLCompute %main \"main\" %out
            OpExecutionModeId %main LocalSizeId %lights %tile_m %tile_m",
        )
        .replace("OpDecorate %out Location 0", "")
        .replace(" Output", " Workgroup");
    let folder = Folder::with(&[("uber.spvasm", &sized)]);
    let errors = folder.fail(&format!("{GRID},0 --out-dir out"));
    assert!(
        errors.contains("cannot set `lights` (SpecId 1) to 0"),
        "{errors}"
    );
    assert!(errors.contains("in the variant `fog=false lights=0`"));
    assert!(!folder.path("out").exists());
}

#[test]
fn each_variant_can_have_a_side_file() {
    let folder = uber();
    let flags = "--strip-debug -Oz --canonicalize-ids";
    folder.run(&format!("{GRID} {flags} --out-dir plain"));
    folder.run(&format!(
        "{GRID} {flags} --out-dir out --split-debug symbols"
    ));
    assert_eq!(index(&folder, "out"), index(&folder, "plain"));
    assert_eq!(
        folder.read("out/uber.2.spv"),
        folder.read("plain/uber.2.spv")
    );
    let symbols = folder.run("symbolize symbols out/uber.2.spv --all");
    assert!(symbols.contains("at uber.vert:7"), "{symbols}");
}

#[test]
fn verifying_names_the_pass_that_spoils_a_variant() {
    let words = spirvana::assemble(UBER, &Default::default()).unwrap();
    let mut optimizer = spirvana::Optimizer::default();
    optimizer.add_flag("--verify").unwrap();
    optimizer.add_pass("drop-last-store", |module, _| {
        let main = module.bodies()[0];
        let is_store = |&id: &_| module.op(id) == spirvana::grammar::Op::Store;
        let last = module.body(main).filter(is_store).last().unwrap();
        module.remove(last);
        Ok(())
    });
    let specializer = spirvana::Specializer::new(&words, optimizer).unwrap();
    let error = specializer.specialize(&[("fog", "true")]).unwrap_err();
    assert!(
        error.to_string().contains("drop-last-store changes"),
        "{error}"
    );
}
