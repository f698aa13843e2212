//! Values for specialization constants, which take the place of a module's defaults.
//!
//! No code is removed. Vulkan asks a pipeline layout for all that a shader uses statically,
//! whatever the values are.

use rustc_hash::FxHashMap;
use spirvana_core::{Error, Instruction, NumberType, Result, did_you_mean};
use spirvana_grammar::Op;
use spirvana_interface::Declarations;

use crate::constants::settable;
use crate::module::Module;

/// The bits of an instruction's first word that hold its length.
const WORD_COUNT_BITS: u32 = 0xFFFF_0000;

pub struct Settings<'a> {
    /// Each key with its value.
    pairs: &'a [(String, String)],
    /// The names of the constants of the modules so far.
    names: Vec<String>,
}

impl<'a> Settings<'a> {
    pub fn new(pairs: &'a [(String, String)]) -> Self {
        Self {
            pairs,
            names: Vec::new(),
        }
    }

    /// The words of `module` with the new defaults, unless it has no constant that is set.
    pub fn apply(&mut self, module: &Module) -> Result<Option<Vec<u32>>> {
        if self.pairs.is_empty() {
            return Ok(None);
        }
        let pairs = self.pairs_by_spec_id(module)?;
        let mut changed = None;
        for (constant, spec_id) in settable(module) {
            if let Some((key, value)) = pairs.get(&spec_id) {
                let words = changed.get_or_insert_with(|| module.binary.words().to_vec());
                let own_words = &mut words[constant.offset()..][..constant.words().len()];
                set_default(module, constant, own_words, value)
                    .map_err(|reason| refuse(key, &reason))?;
            }
        }
        Ok(changed)
    }

    /// A name stands for its `SpecId` within the module, so constants that share one are set
    /// together.
    fn pairs_by_spec_id(
        &mut self,
        module: &Module,
    ) -> Result<FxHashMap<u32, &'a (String, String)>> {
        let mut spec_ids = FxHashMap::default();
        for (constant, spec_id) in settable(module) {
            if let Some(name) = module.name(constant.id())? {
                self.names.push(name.clone());
                spec_ids.entry(name).or_insert(spec_id);
            }
        }
        let mut pairs = FxHashMap::default();
        for pair @ (key, _) in self.pairs {
            let spec_id = key.parse().ok().or_else(|| spec_ids.get(key).copied());
            if let Some(spec_id) = spec_id
                && pairs.insert(spec_id, pair).is_some()
            {
                return Err(refuse(key, "it is given twice"));
            }
        }
        Ok(pairs)
    }

    /// Fails if a key is a name that none of the modules had.
    pub fn check_all_found(mut self) -> Result<()> {
        self.names.sort_unstable();
        for (key, _) in self.pairs {
            if key.parse::<u32>().is_err() && self.names.binary_search(key).is_err() {
                return Err(Error::options(
                    format!("no module has a specialization constant `{key}`"),
                    did_you_mean(key, self.names.iter().map(String::as_str)),
                ));
            }
        }
        Ok(())
    }
}

/// Rewrites `words`, which are those of `constant`, so that its default is what `text` spells.
fn set_default(
    module: &Module,
    constant: Instruction,
    words: &mut [u32],
    text: &str,
) -> Result<(), String> {
    if constant.op != Op::SpecConstant {
        let op = match text {
            "true" => Op::SpecConstantTrue,
            "false" => Op::SpecConstantFalse,
            _ => return Err(format!("'{text}' is neither true nor false")),
        };
        words[0] = words[0] & WORD_COUNT_BITS | op.number();
        return Ok(());
    }
    let ty = constant.type_id();
    let number = NumberType::declared_by(module.op(ty), module.operands(ty));
    let number = number.ok_or("its type is not a number")?;
    let bits = number.parse(text.as_bytes());
    let bits = bits.map_err(|_| format!("'{text}' is not a value of its type"))?;
    let literal_start = words.len() - constant.args().len();
    for (word, new) in words[literal_start..].iter_mut().zip(number.words(bits)) {
        *word = new;
    }
    Ok(())
}

fn refuse(key: &str, reason: &str) -> Error {
    Error::options(format!("cannot set `{key}`: {reason}"), None)
}
