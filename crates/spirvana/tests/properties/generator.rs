//! Writes seeded programs as a front end would. They always end, and have no undefined behaviour.
//!
//! Floats hold only small whole numbers. Their sums and products are then exact in any order, so
//! every rewrite that the float rules allow must give the same result.

use fastrand::Rng;

use crate::common::shaders::compute;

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
const FLOAT_ARITHMETIC: &[&str] = &["FAdd", "FSub", "FMul"];
const FLOAT_COMPARISONS: &[&str] = &[
    "FOrdEqual",
    "FUnordNotEqual",
    "FOrdLessThan",
    "FOrdGreaterThanEqual",
];

/// How deeply statements nest, and so how many loop counters a function needs.
const MAX_NESTING: usize = 3;
/// With operands below 8, no float expression this deep passes 2^24, where floats stop being exact.
const FLOAT_DEPTH: usize = 2;

const GLOBALS: &str = "%takes_pointer = OpTypeFunction %uint %local
    %array = OpTypeArray %uint %u4
    %local_array = OpTypePointer Function %array
    %digits = OpConstantComposite %array %u1 %u0 %u7 %u2
    %pair = OpTypeVector %float 2
    %private = OpTypePointer Private %uint
    %kept = OpVariable %private Private %u1";

/// A compute shader with one helper function.
pub fn program(seed: u64) -> String {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        text: String::new(),
        names: 0,
        loops: Vec::new(),
        is_in_main: false,
    };
    let helper = generator.helper();
    generator.is_in_main = true;
    let main = generator.main();
    compute(1, &format!("{GLOBALS}\n{helper}"), &main)
}

struct Generator {
    random: Rng,
    /// The function that is being written.
    text: String,
    /// How many names have been made.
    names: usize,
    /// The loops around the code that is being written.
    loops: Vec<Loop>,
    is_in_main: bool,
}

#[derive(Clone)]
struct Loop {
    counter: String,
    merge: String,
    continue_target: String,
}

impl Generator {
    fn helper(&mut self) -> String {
        self.line("%helper = OpFunction %uint None %takes_pointer");
        self.line("%helper_0 = OpFunctionParameter %local");
        self.line("%start = OpLabel");
        self.body();
        self.return_value();
        self.line("OpFunctionEnd");
        std::mem::take(&mut self.text)
    }

    fn main(&mut self) -> String {
        self.line("%main_0 = OpVariable %local Function %u3");
        self.body();
        // The variables end up in the buffer, past the elements that statements use.
        for (element, variable) in (5..).zip(["%main_0", "%main_1", "%kept"]) {
            let value = self.value(&format!("Load %uint {variable}"));
            let pointer = self.value(&format!("AccessChain %word %buffer %u0 %u{element}"));
            self.line(&format!("OpStore {pointer} {value}"));
        }
        std::mem::take(&mut self.text)
    }

    fn body(&mut self) {
        let scope = self.scope();
        self.line(&format!("{scope}_1 = OpVariable %local Function %u2"));
        self.line(&format!(
            "{scope}_array = OpVariable %local_array Function %digits"
        ));
        for depth in 0..MAX_NESTING {
            self.line(&format!("{scope}_i{depth} = OpVariable %local Function"));
        }
        for _ in 0..4 {
            self.statement(MAX_NESTING);
        }
    }

    fn return_value(&mut self) {
        let value = self.expression(1);
        self.line(&format!("OpReturnValue {value}"));
    }

    fn statement(&mut self, depth: usize) {
        let kinds = if depth == 0 { 3 } else { 7 };
        match self.random.usize(..kinds) {
            0..=2 => {
                let value = self.expression(3);
                let pointer = self.pointer(1);
                self.line(&format!("OpStore {pointer} {value}"));
            }
            3 | 4 => self.selection(depth - 1),
            _ => self.counted_loop(depth - 1),
        }
    }

    fn selection(&mut self, depth: usize) {
        let [first, second, merge] = self.names();
        let branch = match self.random.usize(..4) {
            0 => format!(
                "OpSwitch {} {merge} 1 {first} 2 {second}",
                self.expression(1)
            ),
            _ => format!("OpBranchConditional {} {first} {second}", self.condition(1)),
        };
        self.line(&format!("OpSelectionMerge {merge} None\n{branch}"));
        for label in [first, second] {
            self.line(&format!("{label} = OpLabel"));
            for _ in 0..self.random.usize(..3) {
                self.statement(depth);
            }
            match (self.random.usize(..12), self.loops.last().cloned()) {
                (0, _) if !self.is_in_main => self.return_value(),
                (1, Some(around)) => self.line(&format!("OpBranch {}", around.merge)),
                (2, Some(around)) => self.line(&format!("OpBranch {}", around.continue_target)),
                _ => self.line(&format!("OpBranch {merge}")),
            }
        }
        self.line(&format!("{merge} = OpLabel"));
    }

    fn counted_loop(&mut self, depth: usize) {
        let [header, test, body, next, merge] = self.names();
        let counter = format!("{}_i{}", self.scope(), self.loops.len());
        let control = self.pick(&["None", "Unroll"]);
        self.line(&format!("OpStore {counter} %u0\nOpBranch {header}"));
        self.line(&format!(
            "{header} = OpLabel\nOpLoopMerge {merge} {next} {control}\nOpBranch {test}"
        ));

        self.line(&format!("{test} = OpLabel"));
        let count = self.value(&format!("Load %uint {counter}"));
        let limit = self.index(1);
        let goes_on = self.value(&format!("ULessThan %bool {count} {limit}"));
        self.line(&format!("OpBranchConditional {goes_on} {body} {merge}"));

        self.line(&format!("{body} = OpLabel"));
        self.loops.push(Loop {
            counter: counter.clone(),
            merge: merge.clone(),
            continue_target: next.clone(),
        });
        self.statement(depth);
        self.statement(depth);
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
        if depth == 0 || self.random.usize(..3) != 0 {
            return format!("%u{}", self.random.usize(..4));
        }
        let value = self.expression(depth - 1);
        self.value(&format!("BitwiseAnd %uint {value} %u3"))
    }

    fn pointer(&mut self, depth: usize) -> String {
        let type_and_base = match self.random.usize(..6) {
            0 => return "%kept".into(),
            1 | 2 => return format!("{}_{}", self.scope(), self.random.usize(..2)),
            3 => format!("%local {}_array", self.scope()),
            _ => "%word %buffer %u0".into(),
        };
        let index = self.index(depth);
        self.value(&format!("AccessChain {type_and_base} {index}"))
    }

    fn condition(&mut self, depth: usize) -> String {
        let comparison = if self.random.usize(..4) == 0 {
            format!(
                "{} %bool {} {}",
                self.pick(FLOAT_COMPARISONS),
                self.float(1),
                self.float(0)
            )
        } else {
            format!(
                "{} %bool {} {}",
                self.pick(COMPARISONS),
                self.expression(depth),
                self.expression(0)
            )
        };
        self.value(&comparison)
    }

    /// An integer.
    fn expression(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        let kinds = if depth == 0 { 4 } else { 12 };
        let instruction = match self.random.usize(..kinds) {
            0 => return format!("%u{}", self.random.usize(..8)),
            1 if let Some(around) = self.loops.last() => format!("Load %uint {}", around.counter),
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
                self.random.usize(1..8)
            ),
            6 if self.is_in_main => format!(
                "FunctionCall %uint %helper %main_{}",
                self.random.usize(..2)
            ),
            7 => format!("ConvertFToS %uint {}", self.float(FLOAT_DEPTH)),
            _ => format!(
                "{} %uint {} {}",
                self.pick(ARITHMETIC),
                self.expression(inner),
                self.expression(inner)
            ),
        };
        self.value(&instruction)
    }

    /// A float that is a whole number.
    fn float(&mut self, depth: usize) -> String {
        let inner = depth.saturating_sub(1);
        let kinds = if depth == 0 { 2 } else { 9 };
        let instruction = match self.random.usize(..kinds) {
            0 => return format!("%f{}", self.random.usize(..8)),
            1 => {
                let integer = self.expression(0);
                let small = self.value(&format!("BitwiseAnd %uint {integer} %u7"));
                format!("ConvertUToF %float {small}")
            }
            2 => format!("FNegate %float {}", self.float(inner)),
            3 => format!("Dot %float {} {}", self.pair(inner), self.pair(inner)),
            4 => {
                let lanes = format!(
                    "{} %pair {} {}",
                    self.pick(FLOAT_ARITHMETIC),
                    self.pair(inner),
                    self.pair(inner)
                );
                format!(
                    "CompositeExtract %float {} {}",
                    self.value(&lanes),
                    self.random.usize(..2)
                )
            }
            _ => format!(
                "{} %float {} {}",
                self.pick(FLOAT_ARITHMETIC),
                self.float(inner),
                self.float(inner)
            ),
        };
        self.value(&instruction)
    }

    fn pair(&mut self, depth: usize) -> String {
        let first = self.float(depth);
        let second = self.float(depth);
        self.value(&format!("CompositeConstruct %pair {first} {second}"))
    }

    /// Writes an instruction, which is given without its `Op`, and returns the name of its result.
    fn value(&mut self, instruction: &str) -> String {
        let [name] = self.names();
        self.line(&format!("{name} = Op{instruction}"));
        name
    }

    fn line(&mut self, line: &str) {
        self.text.extend([line, "\n"]);
    }

    fn names<const COUNT: usize>(&mut self) -> [String; COUNT] {
        std::array::from_fn(|_| {
            self.names += 1;
            format!("%n{}", self.names)
        })
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        self.random.choice(choices).expect("there are choices")
    }

    /// What the names of the current function's variables start with.
    fn scope(&self) -> &'static str {
        if self.is_in_main { "%main" } else { "%helper" }
    }
}
