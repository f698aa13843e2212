//! Reading and making constants, and the index that finds a type or constant by its contents.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use smallvec::SmallVec;
use spirvana_grammar::{Capability, Extension, Op};

use crate::module::Flags;
use crate::{Arg, Cursor, Function, Id, Module, Section, Type, args};

/// One of each set of equal types, constants and undefs, with its hash. Duplicates stay in the
/// module.
pub(crate) type Index = HashTable<(Id, u64)>;

impl Module {
    /// Whether `id` is a constant that specialization cannot change.
    #[inline]
    pub fn is_constant(&self, id: Id) -> bool {
        use Op::*;
        matches!(
            self.op(id),
            Constant
                | ConstantTrue
                | ConstantFalse
                | ConstantNull
                | ConstantComposite
                | ConstantCompositeReplicateEXT
        )
    }

    /// The bits of a Boolean, integer or float constant, zero-extended from its width.
    #[inline]
    pub fn constant_bits(&self, id: Id) -> Option<u64> {
        match self.op(id) {
            Op::Constant => {
                let width = *self.words(self.ty(id)).first()?;
                (width <= 64).then(|| bits(self.words(id), width))
            }
            Op::ConstantTrue => Some(1),
            Op::ConstantFalse => Some(0),
            Op::ConstantNull => self.is_scalar(self.ty(id)).then_some(0),
            _ => None,
        }
    }

    /// The value of an integer constant, read as unsigned, if it fits.
    #[inline]
    pub fn constant_u32(&self, id: Id) -> Option<u32> {
        self.constant_bits(id)?.try_into().ok()
    }

    /// The value of an integer constant, read as signed.
    #[doc(hidden)]
    #[inline]
    pub fn constant_i64(&self, id: Id) -> Option<i64> {
        let bits = self.constant_bits(id)?;
        Some(sign_extend(bits, self.scalar_width(self.ty(id))?))
    }

    /// The value of a Boolean constant.
    #[inline]
    pub fn constant_bool(&self, id: Id) -> Option<bool> {
        self.constant_bits(id).map(|bits| bits != 0)
    }

    /// A part of a composite constant, null or undef. Like the constants below, it is found or else
    /// added.
    #[doc(hidden)]
    pub fn constant_part(&mut self, id: Id, index: u32) -> Option<Id> {
        let whole = self.ty(id);
        let ty = self.part_type(whole, index)?;
        let count = self
            .vector_length(whole)
            .map(u64::from)
            .or(self.part_count(whole));
        if count.is_some_and(|count| u64::from(index) >= count) {
            return None;
        }
        match self.op(id) {
            // The one constituent of a cooperative matrix fills all of it.
            Op::ConstantComposite if self.is_cooperative_matrix(whole) => self.operands(id).get(0),
            Op::ConstantComposite => self.operands(id).get(index as usize),
            Op::ConstantCompositeReplicateEXT => self.operands(id).get(0),
            Op::ConstantNull => Some(self.zero(ty)),
            Op::Undef => Some(self.undef(ty)),
            _ => None,
        }
    }

    /// The Boolean, integer or float constant with the low bits of `value`.
    pub fn scalar_constant(&mut self, ty: Id, value: u64) -> Id {
        let Some(width) = self.scalar_width(ty) else {
            let is_true = value & 1 == 1;
            let op = if is_true {
                Op::ConstantTrue
            } else {
                Op::ConstantFalse
            };
            return self.intern(op, ty, &[]);
        };
        // A literal fills its last word by the signedness of its type.
        let value = match self.type_info(ty) {
            Type::Int { signed: true, .. } => sign_extend(value, width) as u64,
            _ => truncate(value, width),
        };
        let words = args![value as u32, (value >> 32) as u32];
        let word_count = if width > 32 { 2 } else { 1 };
        self.intern(Op::Constant, ty, &words[..word_count])
    }

    /// A 32-bit unsigned constant.
    pub fn u32_constant(&mut self, value: u32) -> Id {
        let ty = self.int_type(32, false);
        self.scalar_constant(ty, value.into())
    }

    /// A Boolean constant.
    pub fn bool_constant(&mut self, value: bool) -> Id {
        let ty = self.bool_type();
        self.scalar_constant(ty, value.into())
    }

    /// A composite of constant `parts`.
    pub fn composite_constant(&mut self, ty: Id, parts: &[Id]) -> Id {
        let args: SmallVec<[Arg; 8]> = parts.iter().map(|&part| part.into()).collect();
        self.intern(Op::ConstantComposite, ty, &args)
    }

    /// A scalar or vector constant with `value` in every lane.
    pub fn splat_constant(&mut self, ty: Id, value: u64) -> Id {
        let scalar = self.scalar_constant(self.scalar_type(ty), value);
        if let Some(length) = self.vector_length(ty) {
            let lanes = SmallVec::<[Id; 8]>::from_elem(scalar, length as usize);
            self.composite_constant(ty, &lanes)
        } else if self.is_cooperative_matrix(ty) {
            self.composite_constant(ty, &[scalar])
        } else if self.is_vector(ty) {
            // Its length is not known before specialization.
            self.require_extension(Extension::EXT_replicated_composites);
            self.require_capability(Capability::ReplicatedCompositesEXT);
            self.intern(Op::ConstantCompositeReplicateEXT, ty, &args![scalar])
        } else {
            scalar
        }
    }

    fn is_cooperative_matrix(&self, ty: Id) -> bool {
        matches!(
            self.op(ty),
            Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV
        )
    }

    /// Zero or false for a scalar, and `OpConstantNull` for any other type.
    #[doc(hidden)]
    pub fn zero(&mut self, ty: Id) -> Id {
        if self.is_scalar(ty) {
            self.scalar_constant(ty, 0)
        } else {
            self.null(ty)
        }
    }

    /// An `OpConstantNull`.
    pub fn null(&mut self, ty: Id) -> Id {
        self.intern(Op::ConstantNull, ty, &[])
    }

    /// A global `OpUndef`.
    pub fn undef(&mut self, ty: Id) -> Id {
        self.intern(Op::Undef, ty, &[])
    }

    /// The type, constant or undef with these contents, found or else added. It never finds a
    /// specialization constant, nor an array or struct that has decorations.
    #[doc(hidden)]
    pub fn intern(&mut self, op: Op, ty: Id, args: &[Arg]) -> Id {
        let words = args.iter().map(|&arg| match arg {
            Arg::Id(Id(word)) | Arg::Literal(word) => word,
        });
        self.find(op, ty, words)
            .unwrap_or_else(|| self.add(Section::Globals, op, ty, args.iter().copied()))
    }

    /// The one that the index holds of all that equal `id`; `id` itself if the index holds none.
    #[doc(hidden)]
    pub fn canonical(&mut self, id: Id) -> Id {
        if !self.is_indexable(id) {
            return id;
        }
        let words: SmallVec<[u32; 8]> = self.words(id).into();
        let found = self.find(self.op(id), self.ty(id), words.iter().copied());
        found.unwrap_or(id)
    }

    /// Builds the index now rather than when it is first needed, so that clones of the module
    /// start with it.
    #[doc(hidden)]
    pub fn build_index(&mut self) {
        if self.index.is_none() {
            let constants = self.count(Function::default(), Op::Constant);
            self.index = Some(Index::with_capacity(constants * 2 + 32));
            let mut cursor = Cursor::section(self, Section::Globals);
            while let Some(id) = cursor.next(self) {
                self.index(id);
            }
        }
    }

    fn find(&mut self, op: Op, ty: Id, words: impl Iterator<Item = u32> + Clone) -> Option<Id> {
        self.build_index();
        self.look_up(hash(op, ty, words.clone()), op, ty, words)
    }

    #[inline]
    fn look_up(
        &self,
        hash: u64,
        op: Op,
        ty: Id,
        words: impl Iterator<Item = u32> + Clone,
    ) -> Option<Id> {
        let is_equal = |id| {
            self.op(id) == op
                && self.ty(id) == ty
                && self.words(id).iter().copied().eq(words.clone())
        };
        self.index
            .as_ref()?
            .find(hash, |&(id, _)| is_equal(id))
            .map(|&(id, _)| id)
    }

    /// Whether the next instruction has more of the operands of this struct or composite.
    #[doc(hidden)]
    #[inline]
    pub fn is_continued(&self, id: Id) -> bool {
        matches!(
            self.op(self.record(id).next),
            Op::TypeStructContinuedINTEL
                | Op::CompositeConstructContinuedINTEL
                | Op::ConstantCompositeContinuedINTEL
                | Op::SpecConstantCompositeContinuedINTEL
        )
    }

    /// Whether `id` is the same as any other instruction with its contents.
    fn is_indexable(&self, id: Id) -> bool {
        match self.op(id) {
            Op::TypeStruct | Op::ConstantComposite if self.is_continued(id) => false,
            Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray => {
                !self.has_flag(id, Flags::DECORATED)
            }
            op => self.is_constant(id) || op == Op::Undef || op.is_type(),
        }
    }

    /// Adds `id` to the index, unless that is not built yet or holds an equal instruction.
    pub(crate) fn index(&mut self, id: Id) {
        if self.index.is_none() || !self.is_indexable(id) {
            return;
        }
        let op = self.op(id);
        let ty = self.ty(id);
        let words = self.words(id).iter().copied();
        let hash = hash(op, ty, words.clone());
        if self.look_up(hash, op, ty, words).is_none()
            && let Some(index) = &mut self.index
        {
            index.insert_unique(hash, (id, hash), |entry| entry.1);
            self.record_mut(id).flags |= Flags::INDEXED;
        }
    }

    /// Takes `id` out of the index. It must still have the contents that it was added with.
    pub(crate) fn unindex(&mut self, id: Id) {
        let hash = hash(self.op(id), self.ty(id), self.words(id).iter().copied());
        if let Some(index) = &mut self.index
            && let Ok(entry) = index.find_entry(hash, |entry| entry.0 == id)
        {
            entry.remove();
        }
        self.record_mut(id).flags &= !Flags::INDEXED;
    }
}

#[inline]
fn hash(op: Op, ty: Id, words: impl Iterator<Item = u32>) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write_u64((op as u64) << 32 | u64::from(ty.0));
    words.for_each(|word| hasher.write_u32(word));
    hasher.finish()
}

/// The low `width` bits of a literal number.
#[inline]
pub(crate) fn bits(words: &[u32], width: u32) -> u64 {
    let word = |position: usize| words.get(position).map_or(0, |&word| u64::from(word));
    truncate(word(1) << 32 | word(0), width)
}

#[inline]
fn truncate(value: u64, width: u32) -> u64 {
    value & u64::MAX >> (64 - width.clamp(1, 64))
}

#[inline]
fn sign_extend(value: u64, width: u32) -> i64 {
    let spare = 64 - width.clamp(1, 64);
    (value << spare) as i64 >> spare
}
