//! What holds for any module and any order of passes, tried on the modules of the cases and the examples.

mod bad_input;
#[path = "../common/mod.rs"]
mod common;
mod generated;

use std::collections::HashMap;
use std::sync::LazyLock;

use spirvana::opt::{RECIPES, passes};
use spirvana::{AssembleOptions, DisassembleOptions, Optimizer, TargetEnv};

use crate::common::cases::{CaseFile, assembly_files};

const STRIP: [&str; 2] = ["--strip-debug", "--strip-nonsemantic"];

pub struct Sample {
    pub name: String,
    pub env: TargetEnv,
    pub words: Vec<u32>,
    /// Those of its case, which are sure to find work in it.
    flags: Vec<String>,
}

/// The valid modules.
pub static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let mut samples = Vec::new();
    for case in CaseFile::all().into_iter().flat_map(|file| file.cases) {
        let env = Optimizer::default()
            .add_flags(&case.flags)
            .unwrap()
            .options
            .env;
        samples.push(Sample {
            name: case.name,
            env,
            words: assemble(&case.assembly, env),
            flags: case.flags,
        });
    }
    for path in assembly_files("../../examples") {
        let env = TargetEnv::default();
        let words = assemble(&std::fs::read_to_string(&path).unwrap(), env);
        samples.push(Sample {
            name: path.display().to_string(),
            env,
            words,
            flags: vec!["-O".into()],
        });
    }
    samples.retain(|sample| Optimizer::new(sample.env).run(&sample.words).is_ok());
    assert!(samples.len() > 100);
    samples
});

/// The flag of every recipe, and of every pass that takes no argument or a number.
static FLAGS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let is_accepted = |flag: &String| Optimizer::default().add_flag(flag).is_ok();
    let forms = passes().map(|pass| [format!("--{}", pass.flag), format!("--{}=2", pass.flag)]);
    let passes = forms.filter_map(|forms| forms.into_iter().find(is_accepted));
    RECIPES
        .iter()
        .map(|recipe| recipe.flag.to_owned())
        .chain(passes)
        .collect()
});

/// A seeded source of choices. `SEED=n` gives others.
pub struct Chance(u64);

impl Chance {
    pub fn new() -> Self {
        Self(std::env::var("SEED").map_or(0, |seed| seed.parse().unwrap()))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    fn flags(&mut self, count: usize) -> Vec<String> {
        (0..count)
            .map(|_| FLAGS[self.below(FLAGS.len())].clone())
            .collect()
    }
}

#[test]
fn output_is_the_same_from_run_to_run() {
    let mut chance = Chance::new();
    for sample in SAMPLES.iter() {
        let mut optimizer = Optimizer::new(sample.env);
        optimizer
            .add_flag("--remarks")
            .unwrap()
            .add_flags([sample.flags.clone(), chance.flags(8)].concat())
            .unwrap();
        // Another thread has other addresses, and other keys for its hash tables.
        let elsewhere = std::thread::scope(|scope| {
            scope.spawn(|| optimizer.run(&sample.words)).join().unwrap()
        });
        assert_eq!(optimizer.run(&sample.words), elsewhere, "{}", sample.name);
    }
}

#[test]
fn passes_in_any_order_leave_a_valid_module() {
    let (mut chance, mut failures) = (Chance::new(), Vec::new());
    for sample in SAMPLES.iter().flat_map(|sample| [sample; 2]) {
        let (mut optimizer, flags) = (Optimizer::new(sample.env), chance.flags(8));
        optimizer.add_flags(&flags).unwrap().validate_after_all = true;
        // A pass may say that it does not apply to this kind of module.
        if let Err(error) = optimizer.run(&sample.words)
            && !error.diagnostics()[0].message.contains(" failed: ")
        {
            failures.push(format!("{}\n{}\n{error}", sample.name, flags.join(" ")));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn debug_information_does_not_change_the_code() {
    let (mut chance, mut failures) = (Chance::new(), Vec::new());
    for sample in SAMPLES.iter() {
        let run = |words: &[u32], flags: &[String], last: &[&str]| {
            Optimizer::new(sample.env)
                .add_flags(flags)?
                .add_flags(last)?
                .run(words)
                .map(|output| output.words)
        };
        let with_debug = with_debug_information(sample);
        let stripped = run(&with_debug, &[], &STRIP)
            .unwrap_or_else(|error| panic!("{}: {error}", sample.name));
        for flags in [
            sample.flags.clone(),
            vec![RECIPES[chance.below(RECIPES.len())].flag.into()],
        ] {
            let [expected, actual] = [&stripped, &with_debug]
                .map(|words| run(words, &flags, &STRIP).map(|words| code(&words)).ok());
            // A pass that finds its subject by name fails without debug information.
            if expected.is_some() && expected != actual {
                let [expected, actual] = [expected, actual].map(Option::unwrap_or_default);
                failures.push(format!(
                    "{}\n{}\nwithout:\n{expected}\nwith:\n{actual}",
                    sample.name,
                    flags.join(" ")
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

fn assemble(text: &str, env: TargetEnv) -> Vec<u32> {
    spirvana::assemble(
        text,
        &AssembleOptions {
            env,
            ..Default::default()
        },
    )
    .unwrap()
}

fn disassemble(words: &[u32], friendly_names: bool) -> String {
    let options = DisassembleOptions {
        header: false,
        indent: false,
        friendly_names,
        ..Default::default()
    };
    spirvana::disassemble(words, &options).unwrap()
}

/// The functions, with ids numbered as they come. Types and constants are named after what they are.
fn code(words: &[u32]) -> String {
    let (text, mut numbers) = (disassemble(words, true), HashMap::new());
    let lines = text
        .split_inclusive('\n')
        .skip_while(|line| !line.contains("= OpFunction "));
    let tokens = lines
        .flat_map(|line| line.split_inclusive([' ', '\n']))
        .map(|token| {
            let (word, next) = (token.trim_end(), numbers.len());
            let is_numbered = word.starts_with('%')
                && (word[1..].parse::<u32>().is_ok() || word.contains("_struct_"));
            if is_numbered {
                token.replace(word, &format!("%{}", numbers.entry(word).or_insert(next)))
            } else {
                token.into()
            }
        });
    tokens.collect()
}

/// Gives each instruction a line, and describes each local variable and value. A module that has its own stays.
fn with_debug_information(sample: &Sample) -> Vec<u32> {
    let text = disassemble(&sample.words, false);
    let Some(start) = text
        .lines()
        .position(|line| line.contains("= OpFunction "))
        .filter(|_| !text.contains("Debug"))
    else {
        return sample.words.clone();
    };
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let code = lines.split_off(start);
    let mut type_of = |name: &str, definition: &str| {
        let found = lines
            .iter()
            .find_map(|line| Some(line.strip_suffix(definition)?.to_owned()));
        found.unwrap_or_else(|| {
            lines.push(format!("{name}{definition}"));
            name.into()
        })
    };
    let (void, uint) = (
        type_of("%void", " = OpTypeVoid"),
        type_of("%uint", " = OpTypeInt 32 0"),
    );
    let debug = format!("OpExtInst {void} %debug");
    lines.push(format!(
        "%three = OpConstant {uint} 3
        %source = {debug} DebugSource %file
        %unit = {debug} DebugCompilationUnit %three %three %source %three
        %type = {debug} DebugTypeBasic %file %three %three %three
        %empty = {debug} DebugExpression
        %local = {debug} DebugLocalVariable %file %type %source %three %three %unit %three"
    ));
    let mut insert_after = |ops: &[&str], line: &str| {
        let last = lines
            .iter()
            .rposition(|line| ops.iter().any(|op| line.starts_with(op)))
            .unwrap();
        lines.insert(last + 1, line.into());
    };
    insert_after(
        &["OpMemoryModel", "OpEntryPoint", "OpExecutionMode"],
        "%file = OpString \"file\"",
    );
    insert_after(
        &["OpCapability", "OpExtension"],
        "OpExtension \"SPV_KHR_non_semantic_info\"\n%debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"",
    );

    // Descriptions wait until the variables and phis of their block are over.
    let (mut waiting, mut follows_merge) = (Vec::new(), false);
    for (number, line) in code.into_iter().enumerate() {
        let tokens: Vec<&str> = line.split(' ').collect();
        let op = tokens[if line.starts_with('%') { 2 } else { 0 }];
        if !follows_merge
            && !op.starts_with("OpFunctionE")
            && !op.starts_with("OpFunctionP")
            && op != "OpLabel"
        {
            if !matches!(op, "OpVariable" | "OpUntypedVariableKHR" | "OpPhi") {
                lines.append(&mut waiting);
            }
            lines.push(format!("OpLine %file {} 0", number + 1));
        }
        if tokens
            .get(3)
            .is_some_and(|&ty| line.starts_with('%') && ty != void)
            && !op.starts_with("OpFunction")
        {
            let kind = if op == "OpVariable" {
                "DebugDeclare"
            } else {
                "DebugValue"
            };
            waiting.push(format!(
                "%about{number} = {debug} {kind} %local {} %empty",
                tokens[0]
            ));
        }
        follows_merge = op.ends_with("Merge");
        lines.push(line);
    }
    assemble(&lines.join("\n"), sample.env)
}

#[test]
fn legalizing_leaves_a_valid_module_where_it_cannot_decide_between_images() {
    let text = r#"OpCapability Shader OpCapability Sampled1D OpMemoryModel Logical GLSL450
        OpEntryPoint Fragment %main "main" %out OpExecutionMode %main OriginUpperLeft
        %void = OpTypeVoid %action = OpTypeFunction %void %bool = OpTypeBool %maybe = OpSpecConstantTrue %bool
        %int = OpTypeInt 32 1 %zero = OpConstant %int 0 %float = OpTypeFloat 32 %vec4 = OpTypeVector %float 4
        %output = OpTypePointer Output %vec4 %out = OpVariable %output Output
        %image = OpTypeImage %float 1D 0 0 0 1 Unknown %local = OpTypePointer Function %image
        %bound = OpTypePointer UniformConstant %image
        %left = OpVariable %bound UniformConstant %right = OpVariable %bound UniformConstant
        %main = OpFunction %void None %action %entry = OpLabel %chosen = OpVariable %local Function
        %a = OpLoad %image %left OpStore %chosen %a OpSelectionMerge %join None OpBranchConditional %maybe %then %join
        %then = OpLabel %b = OpLoad %image %right OpStore %chosen %b OpBranch %join
        %join = OpLabel %used = OpLoad %image %chosen %texel = OpImageFetch %vec4 %used %zero OpStore %out %texel
        OpReturn OpFunctionEnd"#;
    let words = common::shaders::module(text);
    let legalized = Optimizer::default()
        .add_flags(["--legalize-hlsl"])
        .unwrap()
        .run(&words)
        .unwrap();
    spirvana::validate(&legalized.words, &Default::default()).unwrap();
}
