//! Makes identifiers of the names in a module, which may be any text.

use rustc_hash::FxHashMap;

use super::Language;

/// Longer names are cut, since the names of wrappers repeat them.
const LONGEST: usize = 100;

/// The keywords of C and C++, and what compilers and the included headers define.
const C_WORDS: &str = "\
    alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char class \
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit \
    continue contract_assert decltype default delete do double dynamic_cast else enum errno \
    explicit export extern false float for friend goto i386 if inline int linux long main mutable \
    namespace NDEBUG new noexcept not not_eq NULL nullptr offsetof operator or or_eq private \
    protected public register reinterpret_cast requires restrict return short signed sizeof static \
    static_assert static_cast std struct switch template this thread_local throw true try typedef \
    typeid typename typeof typeof_unqual union unix unreachable unsigned using virtual void \
    volatile while WIN32 WIN64 xor xor_eq";

/// The macros of `stdint.h` start with one of these and end with one of [`C_LIMIT_ENDINGS`].
const C_LIMIT_STARTS: [&str; 8] = [
    "INT",
    "UINT",
    "SIZE_",
    "RSIZE_",
    "PTRDIFF_",
    "SIG_ATOMIC_",
    "WCHAR_",
    "WINT_",
];
const C_LIMIT_ENDINGS: [&str; 4] = ["_MIN", "_MAX", "_WIDTH", "_C"];

/// The keywords of Rust, and the types that the written code names.
const RUST_WORDS: &str = "\
    abstract as async await become box break const continue core crate do dyn else enum extern f32 \
    f64 false final fn for gen i16 i32 i64 i8 if impl in let loop macro match mod move mut \
    override priv pub ref return Self self static struct super trait true try type typeof u16 u32 \
    u64 u8 unsafe unsized use usize virtual where while yield";

/// Identifiers that must differ from each other.
pub struct Scope {
    language: Language,
    /// Each that is taken, with the last number that was put after it to make another.
    taken: FxHashMap<String, u32>,
}

impl Scope {
    pub fn new(language: Language) -> Self {
        Self {
            language,
            taken: FxHashMap::default(),
        }
    }

    /// A new identifier that is as near to `name` as it can be. `fallback` stands in for a name
    /// that is missing, or that has no ASCII letter or digit.
    pub fn claim(&mut self, name: Option<&str>, fallback: &str) -> String {
        let mut stem = letters_of(name.unwrap_or(""));
        if stem.is_empty() {
            stem = letters_of(fallback);
        }
        let mut identifier = stem.clone();
        if self.is_reserved(&identifier) {
            identifier.push('_');
        }
        if let Some(&last_number) = self.taken.get(&identifier) {
            let mut number = last_number + 1;
            while self.taken.contains_key(&format!("{stem}_{number}")) {
                number += 1;
            }
            self.taken.insert(identifier, number);
            identifier = format!("{stem}_{number}");
        }
        self.taken.insert(identifier.clone(), 1);
        identifier
    }

    fn is_reserved(&self, word: &str) -> bool {
        let is_in = |words: &str| words.split(' ').any(|reserved| reserved == word);
        let is_limit = || {
            C_LIMIT_STARTS.iter().any(|start| word.starts_with(start))
                && C_LIMIT_ENDINGS.iter().any(|ending| word.ends_with(ending))
        };
        match self.language {
            Language::C => is_in(C_WORDS) || word.ends_with("_t") || is_limit(),
            Language::Rust => is_in(RUST_WORDS),
        }
    }
}

/// The runs of ASCII letters and digits in `name`, with one underscore between each two. C reserves
/// names that start with an underscore, and C++ those with two in a row.
fn letters_of(name: &str) -> String {
    let runs = name.split(|letter: char| !letter.is_ascii_alphanumeric());
    let runs: Vec<&str> = runs.filter(|run| !run.is_empty()).collect();
    let mut letters = runs.join("_");
    if letters.starts_with(|letter: char| letter.is_ascii_digit()) {
        letters.insert(0, 'n');
    }
    letters.truncate(LONGEST);
    letters.trim_end_matches('_').to_owned()
}
