//! Properties over modules drawn at random from the whole grammar.

use spirvana_core::{
    AssembleOptions, DisassembleOptions, assemble, disassemble, disassemble_to_bytes,
};
use spirvana_grammar::{Category, ExpectedOperands, ExtSet, Op, OperandKind};

use crate::words;

const IDS: usize = 60;
const SCALARS: &[(&str, u32)] = &[
    ("Float 16", 16),
    ("Float 32", 32),
    ("Float 64", 64),
    ("Int 32 1", 32),
    ("Int 64 0", 64),
];

struct Random(fastrand::Rng);

impl Random {
    fn word(&mut self) -> u32 {
        self.0.u32(..)
    }

    fn below(&mut self, limit: usize) -> usize {
        self.0.usize(..limit)
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    fn module(&mut self) -> String {
        let line = |(id, text): (usize, String)| {
            let is_defined = text.contains(&format!("%v{id} ="));
            if is_defined {
                text + "\n"
            } else {
                format!("{text}\n%v{id} = OpUndef %t0\n")
            }
        };
        (0..IDS)
            .map(|id| self.instruction(id))
            .enumerate()
            .map(line)
            .collect()
    }

    fn instruction(&mut self, id: usize) -> String {
        let mut expected = ExpectedOperands::default();
        let mut text = match *self.pick(Op::ALL) {
            _ if id.is_multiple_of(10) => {
                let &(ty, width) = self.pick(SCALARS);
                let bits = (0..width.div_ceil(32))
                    .map(|_| format!(" !{}", self.word() >> (32 - width.min(32))));
                return format!(
                    "%t{id} = OpType{ty} %v{id} = OpConstant %t{id}{}",
                    bits.collect::<String>()
                );
            }
            _ if id % 10 == 1 => {
                let sets: Vec<_> = ExtSet::ALL
                    .iter()
                    .filter(|set| set.is_named_in_text())
                    .collect();
                let set = self.pick(&sets);
                let row = self.pick(set.instructions());
                expected.reset(row.operands());
                format!(
                    "%s{id} = OpExtInstImport {:?} %v{id} = OpExtInst %t0 %s{id} {}",
                    set.import_name(),
                    row.name()
                )
            }
            Op::Constant | Op::SpecConstant | Op::SpecConstantOp | Op::Switch | Op::TypeFloat => {
                String::new()
            }
            op if op.is_ext_inst() || op == Op::ExtInstImport => String::new(),
            op => {
                let op = if id % 10 == 2 {
                    *self.pick(&[Op::Name, Op::Decorate, Op::ExecutionMode])
                } else {
                    op
                };
                expected.reset(op.info().operands());
                let result = if op.info().has_result {
                    format!("%v{id} = ")
                } else {
                    String::new()
                };
                format!(
                    "{result}{op}{}",
                    if op.info().has_type { " %t0" } else { "" }
                )
            }
        };
        while expected.missing().is_some() || expected.peek().is_some() && self.below(3) > 0 {
            let kind = expected.take().unwrap().kind;
            let operand = match kind.category() {
                Category::Id => format!("%v{}", self.below(IDS)),
                _ if kind == OperandKind::LiteralString => {
                    format!(
                        "\"{}\"",
                        self.pick(&["", "7", "float", "a;b\\\"\\\\", "é\n(,)"])
                    )
                }
                Category::Literal => (self.word() >> self.below(32)).to_string(),
                _ => {
                    let row = self.pick(kind.enumerants());
                    expected.insert(row.parameters());
                    row.name().to_owned()
                }
            };
            text = format!("{text} {operand}");
        }
        text
    }

    fn options(&mut self) -> DisassembleOptions {
        let [
            header,
            indent,
            friendly_names,
            nested_indent,
            offsets,
            comments,
        ] = [(); 6].map(|()| self.below(2) == 0);
        DisassembleOptions {
            header,
            indent,
            friendly_names,
            nested_indent,
            offsets,
            comments,
            ..Default::default()
        }
    }
}

#[test]
fn text_assembles_back_to_the_same_words() {
    for seed in 0..300 {
        let mut random = Random(fastrand::Rng::with_seed(seed));
        let module = words(&random.module());
        assert_eq!(
            words(&disassemble(&module, &random.options()).unwrap()),
            module,
            "seed {seed}"
        );
    }
}

#[test]
fn damaged_input_is_refused_with_a_message_or_read() {
    let mut refused = 0;
    for seed in 0..300 {
        let mut random = Random(fastrand::Rng::with_seed(seed));
        let text = random.module();
        let mut module = words(&text);
        let mut text = text.into_bytes();
        let word = random.below(module.len());
        let byte = random.below(text.len());
        module[word] ^= 1 << random.below(32);
        text[byte] = *random.pick(b"\"\\%=!|;(\0\xff");
        let options = DisassembleOptions {
            handle_unknown_opcodes: true,
            reorder_blocks: true,
            ..random.options()
        };
        let errors = [
            disassemble_to_bytes(&module, &options)
                .err()
                .map(Into::into),
            assemble(&text, &AssembleOptions::default()).err(),
        ];
        for error in errors.into_iter().flatten() {
            assert!(
                error.render("input", false).contains("input"),
                "seed {seed}"
            );
            refused += 1;
        }
    }
    assert!(refused > 200);
}
