//! The quick way through the instructions that make up nearly all of a real module.
//!
//! It reads the kinds of operands from one small row for each opcode, and has no errors of its own:
//! whatever it is not sure of is left to [`Parser::instruction`].

use spirvana_grammar::shortcuts::{Form, is_plain};
use spirvana_grammar::{Category, Op, OperandKind};

use super::{Parser, split_first_word};
use crate::binary::Record;
use crate::strings;

/// The words before the operands of an instruction that has a result type and a result.
const TYPED_PREFIX: usize = 3;

impl Parser<'_> {
    /// Parses the instruction at `offset` and returns its word count, if it is well formed and all
    /// its operands but the last are single words without parameters.
    #[inline(always)]
    pub(super) fn common_instruction(&mut self, offset: usize) -> Option<usize> {
        let (opcode, word_count) = split_first_word(self.words[offset]);
        let form = Form::of(opcode)?;
        let prefix = usize::from(form.prefix);
        let end = offset + word_count;
        let (head, args) = self.words.get(offset..end)?.split_at_checked(prefix)?;
        let start = offset + prefix;

        // Where the opcode has no result type or no result, these read some other word of `head`.
        let type_word = *head.get(prefix / 2)?;
        let id_word = *head.last()?;
        if type_word == 0 || id_word == 0 {
            return None;
        }
        let ty = if prefix == TYPED_PREFIX { type_word } else { 0 };
        let id = if prefix > 1 { id_word } else { 0 };

        let mut count = 0;
        let operands = args.iter().zip(&form.kinds);
        for ((&word, &kind), noted) in operands.zip(&mut self.kinds[start..end]) {
            if !is_plain(kind, word) {
                break;
            }
            *noted = kind;
            count += 1;
        }
        if count < args.len() {
            let kind = *form.kinds.get(count)?;
            self.last_operand(form.op, ty, kind, start + count, &args[count..])?;
            count += 1;
        }
        if !form.may_end_after(count) {
            return None;
        }

        let index = self.records.len() as u32;
        if id != 0 {
            let definition = self.definitions.get_mut(id);
            if *definition != 0 {
                return None;
            }
            *definition = index + 1;
        }
        self.records.push(Record {
            op: form.op,
            index,
            ty,
            id,
            start: start as u32,
            count: args.len() as u16,
            prefix: form.prefix,
            set: None,
        });
        Some(word_count)
    }

    /// Takes all of `words`, which are at `offset`, as one operand of `kind`: a name, the value of
    /// a constant of type `ty`, or an enumerant with one parameter, as most decorations are.
    #[inline(always)]
    fn last_operand(
        &mut self,
        op: Op,
        ty: u32,
        kind: OperandKind,
        offset: usize,
        words: &[u32],
    ) -> Option<()> {
        match (kind, words) {
            // The name of an import has to be looked up.
            (OperandKind::LiteralString, _) if op != Op::ExtInstImport => {
                (strings::word_count(words)? == words.len()).then_some(())?;
            }
            (OperandKind::LiteralContextDependentNumber, _) => {
                let ty = self.definition(ty)?;
                let is_number = matches!(ty.op, Op::TypeInt | Op::TypeFloat);
                (is_number && self.number_words(ty) == words.len()).then_some(())?;
            }
            (_, &[value, word]) if kind.category() == Category::ValueEnum => {
                let [parameter] = kind.enumerant(value)?.parameters() else {
                    return None;
                };
                is_plain(parameter.kind, word).then_some(())?;
                self.kinds[offset + 1] = parameter.kind;
            }
            _ => return None,
        }
        self.kinds[offset] = kind;
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parse::Leniency;

    /// Ids that are defined or not, enumerants with and without parameters, masks, and text.
    const WORDS: [u32; 12] = [0, 1, 2, 3, 5, 11, 30, 63, 64, 5300, 0x6100, 0x6161_6161];
    const TRIALS_PER_LENGTH: usize = 60;

    /// `%1` is a type of one word, and `%2` one of two.
    fn types() -> Vec<u32> {
        let first = |op: Op, word_count: u32| word_count << 16 | op.number();
        let int = [first(Op::TypeInt, 4), 1, 32, 0];
        let double = [first(Op::TypeFloat, 3), 2, 64];
        [&int[..], &double[..]].concat()
    }

    fn parser_after_types(words: &[u32]) -> Parser<'_> {
        let mut parser = Parser::new(words, 8, Leniency::default());
        let second = parser.instruction(0).unwrap();
        parser.instruction(second).unwrap();
        parser
    }

    /// Whether the last instruction of `words` is taken the quick way, after checking that this
    /// leaves no trace that the general way would not.
    fn agrees(words: &[u32], offset: usize) -> bool {
        let mut general = parser_after_types(words);
        let expected = general.instruction(offset).ok();
        let mut quick = parser_after_types(words);
        let taken = quick.common_instruction(offset);
        let found = taken.or_else(|| quick.instruction(offset).ok());
        assert_eq!(found, expected, "{words:?}");
        if found.is_some() {
            assert_eq!(quick.kinds, general.kinds, "{words:?}");
            assert_eq!(quick.records, general.records, "{words:?}");
            let id = general.records.last().unwrap().id;
            assert_eq!(quick.definitions.get(id), general.definitions.get(id));
        }
        taken.is_some()
    }

    #[test]
    fn the_quick_way_gives_what_the_general_way_gives() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut taken = Vec::new();
        for opcode in (0..).take_while(|&opcode| Form::of(opcode).is_some()) {
            for word_count in 0..16 {
                for _ in 0..TRIALS_PER_LENGTH {
                    let mut words = types();
                    let offset = words.len();
                    words.push(word_count << 16 | opcode);
                    words.extend((1..word_count).map(|_| random.choice(WORDS).unwrap()));
                    if agrees(&words, offset) {
                        taken.push(Op::from_number(opcode).unwrap());
                    }
                }
            }
        }
        for op in [Op::Load, Op::Name, Op::Constant, Op::Decorate, Op::Phi] {
            assert!(taken.contains(&op), "{op}");
        }
    }
}
