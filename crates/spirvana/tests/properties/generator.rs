//! Looks for miscompiles: seeded programs are executed before and after random orders of passes.
//!
//! `PROGRAMS=5000` looks for longer.

use spirvana::Optimizer;

use crate::common::shaders::{compute, module};

const OPENINGS: &[&str] = &[
    "",
    "-O",
    "-Os",
    "-O3",
    "--ssa-rewrite",
    "--merge-return --inline-entry-points-exhaustive --private-to-local --scalar-replacement --ssa-rewrite",
];
const PASSES: &str = "ccp cfg-cleanup code-sink combine-access-chains convert-local-access-chains copy-propagate-arrays
    eliminate-dead-branches eliminate-dead-code-aggressive eliminate-dead-inserts eliminate-local-single-block
    eliminate-local-single-store if-conversion inline-entry-points-exhaustive loop-fission=4 loop-fusion=60
    loop-invariant-code-motion loop-peeling loop-unroll loop-unroll-aggressive loop-unroll-partial=2 loop-unswitch
    merge-blocks merge-return flatten-branches simplify-exits inline-for-size pass-by-value
    private-to-local reduce-load-size redundancy-elimination scalar-replacement simplify-instructions ssa-rewrite
    strength-reduction vector-dce";
const ARITHMETIC: &[&str] = &[
    "IAdd",
    "ISub",
    "IMul",
    "BitwiseAnd",
    "BitwiseOr",
    "BitwiseXor",
];
const BY_CONSTANT: &[&str] = &["UDiv", "SMod", "ShiftLeftLogical", "ShiftRightArithmetic"];
const COMPARISONS: &[&str] = &[
    "IEqual",
    "INotEqual",
    "ULessThan",
    "SGreaterThan",
    "SLessThanEqual",
];

#[test]
fn random_pass_orders_keep_what_generated_programs_do() {
    let count = std::env::var("PROGRAMS").map_or(24, |count| count.parse().unwrap());
    let options = spirvana::verify::Options {
        trials: Some(6),
        ..Default::default()
    };
    for seed in 0..count {
        let mut generator = Generator {
            state: seed,
            ..Generator::default()
        };
        let text = generator.program();
        let before = module(&text);
        for _ in 0..3 {
            let passes: Vec<&str> = PASSES.split_whitespace().collect();
            let mut flags: Vec<String> = generator
                .pick(OPENINGS)
                .split_whitespace()
                .map(String::from)
                .collect();
            flags.extend((0..8).map(|_| format!("--{}", generator.pick(&passes))));
            let after = Optimizer::default().add_flags(&flags).unwrap().run(&before);
            let report =
                after.and_then(|after| spirvana::verify::verify(&before, &after.words, &options));
            let verdict = report.as_ref().map(|report| report.verdict());
            assert_eq!(
                verdict,
                Ok(spirvana::verify::Verdict::Same),
                "{text}\nseed {seed}: {}\n{report:?}",
                flags.join(" ")
            );
        }
    }
}

/// Writes programs as a front end would, that always end and have no undefined behaviour.
#[derive(Default)]
struct Generator {
    state: u64,
    text: String,
    names: usize,
    /// The counter, merge block and continue target of each loop around the code being written.
    loops: Vec<[String; 3]>,
    in_main: bool,
}

impl Generator {
    fn below(&mut self, end: usize) -> usize {
        self.state = self
            .state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) as usize % end
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%n{}", self.names)
    }

    fn line(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
    }

    fn value(&mut self, instruction: &str) -> String {
        let name = self.name();
        self.line(&format!("{name} = Op{instruction}"));
        name
    }

    /// What the names of the current function's variables start with.
    fn scope(&self) -> &'static str {
        if self.in_main { "%main" } else { "%helper" }
    }

    fn program(&mut self) -> String {
        self.line(
            "%helper = OpFunction %uint None %takes_pointer\n%helper_0 = OpFunctionParameter %local\n%start = OpLabel",
        );
        self.body();
        self.leave();
        let helper = std::mem::take(&mut self.text) + "OpFunctionEnd";
        self.in_main = true;
        self.line("%main_0 = OpVariable %local Function %u3");
        self.body();
        for index in 0..3 {
            let value = self.value(&format!(
                "Load %uint {}",
                ["%main_0", "%main_1", "%kept"][index]
            ));
            let pointer = self.value(&format!("AccessChain %word %buffer %u0 %u{}", index + 5));
            self.line(&format!("OpStore {pointer} {value}"));
        }
        let globals = "%takes_pointer = OpTypeFunction %uint %local
            %array = OpTypeArray %uint %u4
            %local_array = OpTypePointer Function %array
            %digits = OpConstantComposite %array %u1 %u0 %u7 %u2
            %private = OpTypePointer Private %uint
            %kept = OpVariable %private Private %u1";
        compute(1, &format!("{globals}\n{helper}"), &self.text)
    }

    fn body(&mut self) {
        let scope = self.scope();
        self.line(&format!(
            "{scope}_1 = OpVariable %local Function %u2\n{scope}_array = OpVariable %local_array Function %digits"
        ));
        (0..3)
            .for_each(|depth| self.line(&format!("{scope}_i{depth} = OpVariable %local Function")));
        (0..4).for_each(|_| self.statement(3));
    }

    fn leave(&mut self) {
        let line = if self.in_main {
            "OpReturn".into()
        } else {
            format!("OpReturnValue {}", self.expression(1))
        };
        self.line(&line);
    }

    fn statement(&mut self, depth: usize) {
        match if depth == 0 { 0 } else { self.below(7) } {
            0..=2 => {
                let (value, pointer) = (self.expression(3), self.pointer(1));
                self.line(&format!("OpStore {pointer} {value}"));
            }
            3 | 4 => self.selection(depth - 1),
            _ => self.counted_loop(depth - 1),
        }
    }

    fn selection(&mut self, depth: usize) {
        let [first, second, merge] = [(); 3].map(|()| self.name());
        let branch = match self.below(4) {
            0 => format!(
                "OpSwitch {} {merge} 1 {first} 2 {second}",
                self.expression(1)
            ),
            _ => format!("OpBranchConditional {} {first} {second}", self.condition(1)),
        };
        self.line(&format!("OpSelectionMerge {merge} None\n{branch}"));
        for label in [first, second] {
            self.line(&format!("{label} = OpLabel"));
            (0..self.below(3)).for_each(|_| self.statement(depth));
            match (self.below(12), self.loops.last().cloned()) {
                (0, _) if !self.in_main => self.leave(),
                (exit @ (1 | 2), Some(names)) => self.line(&format!("OpBranch {}", names[exit])),
                _ => self.line(&format!("OpBranch {merge}")),
            }
        }
        self.line(&format!("{merge} = OpLabel"));
    }

    fn counted_loop(&mut self, depth: usize) {
        let [header, test, body, next, merge] = [(); 5].map(|()| self.name());
        let (counter, control) = (
            format!("{}_i{}", self.scope(), self.loops.len()),
            self.pick(&["None", "Unroll"]),
        );
        self.line(&format!(
            "OpStore {counter} %u0\nOpBranch {header}\n{header} = OpLabel"
        ));
        self.line(&format!(
            "OpLoopMerge {merge} {next} {control}\nOpBranch {test}\n{test} = OpLabel"
        ));
        let (count, limit) = (self.value(&format!("Load %uint {counter}")), self.index(1));
        let goes_on = self.value(&format!("ULessThan %bool {count} {limit}"));
        self.line(&format!(
            "OpBranchConditional {goes_on} {body} {merge}\n{body} = OpLabel"
        ));
        self.loops
            .push([counter.clone(), merge.clone(), next.clone()]);
        (0..2).for_each(|_| self.statement(depth));
        self.loops.pop();
        self.line(&format!("OpBranch {next}\n{next} = OpLabel"));
        let count = self.value(&format!("Load %uint {counter}"));
        let count = self.value(&format!("IAdd %uint {count} %u1"));
        self.line(&format!(
            "OpStore {counter} {count}\nOpBranch {header}\n{merge} = OpLabel"
        ));
    }

    /// A value below 4.
    fn index(&mut self, depth: usize) -> String {
        if depth == 0 || self.below(3) != 0 {
            return format!("%u{}", self.below(4));
        }
        let value = self.expression(depth - 1);
        self.value(&format!("BitwiseAnd %uint {value} %u3"))
    }

    fn pointer(&mut self, depth: usize) -> String {
        let base = match self.below(6) {
            0 => return "%kept".into(),
            1 | 2 => return format!("{}_{}", self.scope(), self.below(2)),
            3 => format!("%local {}_array", self.scope()),
            _ => "%word %buffer %u0".into(),
        };
        let index = self.index(depth);
        self.value(&format!("AccessChain {base} {index}"))
    }

    fn condition(&mut self, depth: usize) -> String {
        let (op, left, right) = (
            self.pick(COMPARISONS),
            self.expression(depth),
            self.expression(0),
        );
        self.value(&format!("{op} %bool {left} {right}"))
    }

    fn expression(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        let instruction = match self.below(if depth == 0 { 4 } else { 11 }) {
            0 => return format!("%u{}", self.below(8)),
            1 if let Some([counter, ..]) = self.loops.last() => format!("Load %uint {counter}"),
            1..=3 => format!("Load %uint {}", self.pointer(depth)),
            4 => format!(
                "Select %uint {} {} {}",
                self.condition(inner),
                self.expression(inner),
                self.expression(0)
            ),
            5 => format!(
                "{} %uint {} %u{}",
                self.pick(BY_CONSTANT),
                self.expression(inner),
                1 + self.below(7)
            ),
            6 if self.in_main => format!("FunctionCall %uint %helper %main_{}", self.below(2)),
            _ => format!(
                "{} %uint {} {}",
                self.pick(ARITHMETIC),
                self.expression(inner),
                self.expression(inner)
            ),
        };
        self.value(&instruction)
    }
}
