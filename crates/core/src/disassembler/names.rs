//! Readable names for ids, from `OpName`, built-ins, types and constants.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use spirvana_grammar::views::{Decorate, Name};
use spirvana_grammar::{BuiltIn, Decoration, FPEncoding, Op, OperandKind};

use crate::number::write_decimal;
use crate::{Binary, IdMap, Instruction, NumberKind, NumberType, strings};

/// What stands before a name in an operand.
const LEAD: &[u8] = b" %";

/// Operands up to this long are copied as one block.
const BLOCK: usize = 32;

/// An id whose name would have more bytes than this keeps its number. That also stops the names of
/// deeply nested types from growing quadratically.
const LONGEST_NAME: usize = 256;

/// A [`Span`] counts in 32 bits. Past this many bytes of names, types and constants keep their
/// numbers.
const MOST_BYTES: usize = 1 << 30;

/// A name for every id of a module, unique within it, as SPIRV-Tools chooses them. Most are just
/// the id's number.
#[derive(Default)]
pub struct FriendlyNames {
    /// The name of each id that is defined or named, each after a [`LEAD`].
    text: Vec<u8>,
    spans: IdMap<Span>,
}

/// Where a name is in [`FriendlyNames::text`]. It is empty for an id that has none.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    length: u32,
}

impl Span {
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

impl FriendlyNames {
    /// Walks the whole module: build it once, and only when something is to be printed.
    pub fn new(binary: &Binary<'_>) -> Self {
        let word_count = binary.words().len();
        let mut namer = Namer {
            names: Self::with_room_for(binary),
            taken: HashTable::with_capacity((word_count / 16).clamp(28, 1024)),
            name: Vec::with_capacity(128),
            has_numerals: false,
        };
        for instruction in binary.instructions() {
            namer.visit(instruction);
        }
        namer.names
    }

    /// Names each id by its number, which is then formatted once rather than at each use.
    pub(super) fn numbers(binary: &Binary<'_>) -> Self {
        let mut names = Self::with_room_for(binary);
        for instruction in binary.instructions() {
            if instruction.id() != 0 {
                names.keep_number(instruction.id());
            }
        }
        names
    }

    fn with_room_for(binary: &Binary<'_>) -> Self {
        let word_count = binary.words().len();
        Self {
            text: Vec::with_capacity(word_count * 4),
            spans: IdMap::new(binary.header.bound, word_count),
        }
    }

    #[inline]
    fn keep_number(&mut self, id: u32) {
        *self.spans.get_mut(id) = store(&mut self.text, |text| write_decimal(id.into(), text));
    }

    /// The name of `id`, without `%`.
    pub fn name(&self, id: u32) -> Cow<'_, str> {
        match self.stored(id) {
            [] => id.to_string().into(),
            name => String::from_utf8_lossy(name),
        }
    }

    /// Empty for an id that is neither defined nor named.
    #[inline]
    pub(super) fn stored(&self, id: u32) -> &[u8] {
        &self.text[self.spans.get(id).range()]
    }

    pub(super) fn write(&self, id: u32, out: &mut Vec<u8>) {
        match self.stored(id) {
            [] => write_decimal(id.into(), out),
            name => out.extend_from_slice(name),
        }
    }

    /// Appends a space, `%` and the name.
    #[inline(always)]
    pub(super) fn write_operand(&self, id: u32, out: &mut Vec<u8>) {
        let span = self.spans.get(id);
        // For an id without a name this wraps past the end of the text, and the slow path is taken.
        let start = (span.start as usize).wrapping_sub(LEAD.len());
        let length = span.length as usize + LEAD.len();
        let block = self
            .text
            .get(start..)
            .and_then(<[u8]>::first_chunk::<BLOCK>);
        if let Some(block) = block
            && length <= BLOCK
        {
            // A copy of fixed size needs no call, so it is faster to copy too much and cut it off.
            let end = out.len() + length;
            out.extend_from_slice(block);
            out.truncate(end);
        } else {
            out.extend_from_slice(LEAD);
            self.write(id, out);
        }
    }
}

/// Adds the name that `write` appends to `text`.
#[inline]
fn store(text: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) -> Span {
    text.extend_from_slice(LEAD);
    let start = text.len();
    write(text);
    Span {
        start: start as u32,
        length: (text.len() - start) as u32,
    }
}

/// Chooses the names in one walk over the module.
struct Namer {
    names: FriendlyNames,
    /// Each name in use, with the next suffix to try when it is asked for again.
    taken: HashTable<(Span, u32)>,
    /// The name being put together.
    name: Vec<u8>,
    /// Whether any name could be mistaken for the number of an id.
    has_numerals: bool,
}

impl Namer {
    #[inline]
    fn visit(&mut self, instruction: Instruction<'_>) {
        let id = instruction.id();
        if id == 0 {
            return self.annotation(instruction);
        }
        if self.is_named(id) {
            return;
        }
        self.name.clear();
        if self.names.text.len() < MOST_BYTES {
            self.describe(instruction);
        }
        match (self.name.is_empty(), self.has_numerals) {
            (true, false) => self.names.keep_number(id),
            (true, true) => self.push_number(id).claim(id),
            (false, _) => self.claim(id),
        }
    }

    /// Takes the name that an `OpName` or a built-in gives to an id, unless that has one already.
    #[inline]
    fn annotation(&mut self, instruction: Instruction<'_>) {
        self.name.clear();
        let target = match instruction.op {
            Op::Name => {
                let name = Name::read(instruction.args());
                self.push_string(name.text);
                name.target
            }
            Op::Decorate => {
                let decorate = Decorate::read(instruction.args());
                if let (Decoration::BuiltIn, &[built_in]) =
                    (decorate.decoration, decorate.parameters)
                {
                    self.built_in(BuiltIn(built_in));
                }
                decorate.target
            }
            _ => return,
        };
        if !self.name.is_empty() && !self.is_named(target) {
            self.claim(target);
        }
    }

    #[inline]
    fn is_named(&self, id: u32) -> bool {
        self.names.spans.get(id).length != 0
    }

    /// Gives `id` the name that was put together, with a suffix if that is taken.
    fn claim(&mut self, id: u32) {
        if self.name.len() > LONGEST_NAME {
            self.name.clear();
            self.push_number(id);
        }
        for byte in &mut self.name {
            *byte = if strings::is_name_byte(*byte) {
                *byte
            } else {
                b'_'
            };
        }
        if self.name[0].is_ascii_digit() {
            self.reserve_numeral();
        }
        let stem = self.name.len();
        let span = loop {
            if let Some(span) = self.insert() {
                break span;
            }
            let suffix = self.next_suffix(stem);
            self.name.truncate(stem);
            self.name.push(b'_');
            self.push_number(suffix);
        };
        *self.names.spans.get_mut(id) = span;
    }

    /// If the name is the number that another id goes by, marks it as taken. Such numbers are left
    /// out of `taken` until now because most modules have no name that could collide with one.
    fn reserve_numeral(&mut self) {
        let number = str::from_utf8(&self.name)
            .ok()
            .and_then(|name| name.parse().ok());
        let Some(id) = number.filter(|_| self.name[0] != b'0') else {
            return;
        };
        self.has_numerals = true;
        if self.names.stored(id) == self.name {
            self.insert();
        }
    }

    /// Stores the name, unless it is taken.
    fn insert(&mut self) -> Option<Span> {
        let name = &self.name[..];
        let text = &mut self.names.text;
        let rehash = |(span, _): &(Span, u32)| FxBuildHasher.hash_one(&text[span.range()]);
        let entry = self.taken.entry(
            FxBuildHasher.hash_one(name),
            |(span, _)| text[span.range()] == *name,
            rehash,
        );
        let hashbrown::hash_table::Entry::Vacant(entry) = entry else {
            return None;
        };
        let span = store(text, |text| text.extend_from_slice(name));
        entry.insert((span, 0));
        Some(span)
    }

    /// The next suffix to try after the first `stem` bytes of the name, which are a name that is
    /// taken.
    fn next_suffix(&mut self, stem: usize) -> u32 {
        let stem = &self.name[..stem];
        let is_stem = |(span, _): &(Span, u32)| self.names.text[span.range()] == *stem;
        let entry = self.taken.find_mut(FxBuildHasher.hash_one(stem), is_stem);
        let (_, next) = entry.expect("a suffix is needed only for a name that is taken");
        *next += 1;
        *next - 1
    }

    /// Puts together the name of a type or a constant.
    #[inline]
    fn describe(&mut self, instruction: Instruction<'_>) {
        match (instruction.op, instruction.args()) {
            (Op::TypeVoid, _) => self.push("void"),
            (Op::TypeBool, _) => self.push("bool"),
            (Op::ConstantTrue, _) => self.push("true"),
            (Op::ConstantFalse, _) => self.push("false"),
            (op @ (Op::TypeInt | Op::TypeFloat), args) => {
                let Some(ty) = NumberType::declared_by(op, args) else {
                    return;
                };
                self.number_type(ty)
            }
            (Op::TypeVector, &[part, count]) => self.push("v").push_number(count).push_id(part),
            (Op::TypeMatrix, &[part, count]) => self.push("mat").push_number(count).push_id(part),
            (Op::TypeArray, &[part, length]) => {
                self.push("_arr_").push_id(part).push("_").push_id(length)
            }
            (Op::TypeRuntimeArray, &[part]) => self.push("_runtimearr_").push_id(part),
            (Op::TypeNodePayloadArrayAMDX, &[part]) => self.push("_payloadarr_").push_id(part),
            (Op::TypeStruct, _) => self.push("_struct_").push_number(instruction.id()),
            (Op::TypeOpaque, name) => self.push("Opaque_").push_string(name),
            (Op::TypePointer, &[class, pointee]) => self
                .push("_ptr_")
                .push_value(OperandKind::StorageClass, class)
                .push("_")
                .push_id(pointee),
            (Op::TypeUntypedPointerKHR, &[class]) => self
                .push("_ptr_")
                .push_value(OperandKind::StorageClass, class),
            (Op::TypePipe, &[access]) => self
                .push("Pipe")
                .push_value(OperandKind::AccessQualifier, access),
            (
                op @ (Op::TypeEvent
                | Op::TypeDeviceEvent
                | Op::TypeReserveId
                | Op::TypeQueue
                | Op::TypePipeStorage
                | Op::TypeNamedBarrier),
                _,
            ) => self.push(&op.name()["OpType".len()..]),
            (Op::Constant, value) => {
                self.push_id(instruction.type_id()).push("_");
                if let Some(ty) =
                    instruction.number_type(OperandKind::LiteralContextDependentNumber)
                {
                    ty.write(value, &mut self.name);
                }
                self.name
                    .iter_mut()
                    .filter(|byte| **byte == b'-')
                    .for_each(|minus| *minus = b'n');
                self
            }
            _ => self,
        };
    }

    fn number_type(&mut self, NumberType { kind, width }: NumberType) -> &mut Self {
        if kind == NumberKind::Unsigned {
            self.push("u");
        }
        match (kind, width) {
            (NumberKind::Float(Some(FPEncoding::BFloat16KHR)), _) => self.push("bfloat16"),
            (NumberKind::Float(Some(FPEncoding::Float8E4M3EXT)), _) => self.push("fp8e4m3"),
            (NumberKind::Float(Some(FPEncoding::Float8E5M2EXT)), _) => self.push("fp8e5m2"),
            (NumberKind::Float(Some(FPEncoding::Float6E2M3EXT)), _) => self.push("fp6e2m3"),
            (NumberKind::Float(Some(FPEncoding::Float6E3M2EXT)), _) => self.push("fp6e3m2"),
            (NumberKind::Float(Some(FPEncoding::Float4E2M1EXT)), _) => self.push("fp4e2m1"),
            (NumberKind::Float(Some(FPEncoding::Float8UnsignedE8M0EXT)), _) => self.push("fp8e8m0"),
            (NumberKind::Float(Some(FPEncoding::MXInt8EXT)), _) => self.push("mxint8"),
            (NumberKind::Float(_), 16) => self.push("half"),
            (NumberKind::Float(_), 32) => self.push("float"),
            (NumberKind::Float(_), 64) => self.push("double"),
            (NumberKind::Float(_), _) => self.push("fp").push_number(width),
            (_, 8) => self.push("char"),
            (_, 16) => self.push("short"),
            (_, 32) => self.push("int"),
            (_, 64) => self.push("long"),
            (NumberKind::Signed, _) => self.push("i").push_number(width),
            (NumberKind::Unsigned, _) => self.push_number(width),
        }
    }

    /// GLSL's names for the built-ins of shaders in SPIR-V 1.0, and the grammar's for those of
    /// kernels.
    fn built_in(&mut self, built_in: BuiltIn) {
        let name = built_in.info().map_or("", |row| row.name());
        let is_between = |first, last| (first..=last).contains(&built_in);
        if is_between(BuiltIn::Position, BuiltIn::LocalInvocationIndex)
            || matches!(
                built_in,
                BuiltIn::VertexIndex | BuiltIn::InstanceIndex | BuiltIn::BaseInstance
            )
        {
            self.push("gl_").push(name);
            // GLSL writes `ID` and `WorkGroup`.
            for end in 1..=self.name.len() {
                if let [.., b'I', last @ b'd'] | [.., b'k', last @ b'g'] = &mut self.name[..end] {
                    last.make_ascii_uppercase();
                }
            }
        } else if is_between(BuiltIn::WorkDim, BuiltIn::SubgroupLocalInvocationId) {
            self.push(name);
        } else if is_between(BuiltIn::SubgroupEqMask, BuiltIn::SubgroupLtMask) {
            self.push(name).push("KHR");
        }
    }

    fn push(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.name.extend_from_slice(text.as_ref());
        self
    }

    fn push_string(&mut self, words: &[u32]) -> &mut Self {
        let string = strings::bytes(words);
        self.push(if string.is_empty() { b"_" } else { string })
    }

    fn push_number(&mut self, number: u32) -> &mut Self {
        write_decimal(number.into(), &mut self.name);
        self
    }

    fn push_id(&mut self, id: u32) -> &mut Self {
        self.names.write(id, &mut self.name);
        self
    }

    fn push_value(&mut self, kind: OperandKind, value: u32) -> &mut Self {
        self.push(kind.enumerant(value).map_or("", |row| row.name()))
    }
}
