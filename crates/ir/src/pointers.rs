//! Where a pointer comes from, and what is done with it.

use smallvec::SmallVec;
use spirvana_grammar::{Capability, Class, Decoration, Op, StorageClass};

use crate::views::{AccessChain, CopyMemory, PtrAccessChain, Store, UntypedVariable, Variable};
use crate::{Effects, Id, Module, Type, Use};

/// What an instruction does with a pointer operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerUse {
    /// Its result is a copy of the pointer, or points into the same object.
    Derives,
    /// It at most reads the memory.
    Reads,
    /// It may write the memory and read it, and does not keep the address.
    Writes,
    /// The address goes where it cannot be followed.
    Escapes,
}

impl Module {
    /// The pointer that `pointer` is a copy of or points into.
    #[inline]
    pub fn pointer_base(&self, pointer: Id) -> Option<Id> {
        match self.op(pointer) {
            Op::CopyObject | Op::ImageTexelPointer | Op::RawAccessChainNV => {
                Some(self.arg(pointer, 0))
            }
            op if op.is_access_chain() => Some(self.arg(pointer, 0)),
            op if op.is_untyped_access_chain() => Some(self.arg(pointer, 1)),
            _ => None,
        }
    }

    /// The start of the access chains and copies that give `pointer`: a variable, a parameter, or any other value.
    #[inline]
    pub fn pointer_root(&self, mut pointer: Id) -> Id {
        while let Some(base) = self.pointer_base(pointer) {
            pointer = base;
        }
        pointer
    }

    /// The indices that lead from `root` to `pointer`, if only copies and plain access chains lie between.
    pub fn indices_from(&self, root: Id, mut pointer: Id) -> Option<SmallVec<[Id; 8]>> {
        let mut indices = SmallVec::<[Id; 8]>::new();
        while pointer != root {
            if self.op(pointer) != Op::CopyObject {
                indices.extend(AccessChain::of(self, pointer)?.indices.iter().rev());
            }
            pointer = self.pointer_base(pointer)?;
        }
        indices.reverse();
        Some(indices)
    }

    /// The start of the access chains that give `pointer`, if all their indices are constants within their bounds.
    pub fn whole_within_bounds(&self, mut pointer: Id) -> Option<Id> {
        while let Some(AccessChain { base, indices }) = AccessChain::of(self, pointer) {
            let part = |whole: Id, index: Id| {
                let index = self
                    .constant_u32(index)
                    .filter(|&index| Some(index.into()) < self.part_count(whole))?;
                self.part_type(whole, index)
            };
            indices.iter().try_fold(self.pointee(base)?, part)?;
            pointer = base;
        }
        Some(pointer)
    }

    /// Whether each index that leads to `pointer` is within its composite. That is a rule only for logical pointers: an
    /// address may step from one row of an array into the next.
    pub fn stays_in_bounds(&self, pointer: Id) -> bool {
        let is_address = self.has_capability(Capability::Addresses)
            || self.storage_class(pointer) == Some(StorageClass::PhysicalStorageBuffer);
        !is_address
            || self
                .whole_within_bounds(pointer)
                .is_some_and(|whole| self.pointer_base(whole).is_none())
    }

    /// Whether a load through `pointer` is harmless on any path. A buffer may be unbound or short where no path reads it.
    pub fn is_always_readable(&self, pointer: Id) -> bool {
        use StorageClass as Class;
        let class = self
            .whole_within_bounds(pointer)
            .and_then(|whole| Some(Variable::of(self, whole)?.class));
        matches!(
            class,
            Some(Class::Input | Class::PushConstant | Class::Function | Class::Private)
        )
    }

    /// The type of what is at `pointer`, which an untyped variable may state too.
    fn held_type(&self, pointer: Id) -> Option<Id> {
        self.pointee(pointer)
            .or_else(|| UntypedVariable::of(self, pointer)?.data_type)
    }

    /// How many of the first indices into `variable` choose a descriptor, rather than a place in memory.
    pub fn descriptor_levels(&self, variable: Id) -> usize {
        use StorageClass as Class;
        let is_bound = self.op(variable).is_variable()
            && matches!(
                self.storage_class(variable),
                Some(Class::Uniform | Class::UniformConstant | Class::StorageBuffer)
            );
        let element = |&ty: &Id| match self.type_info(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
            _ => None,
        };
        std::iter::successors(self.held_type(variable).filter(|_| is_bound), element)
            .skip(1)
            .count()
    }

    /// Whether no other invocation can reach the memory at `pointer`.
    #[inline]
    pub fn is_private_memory(&self, pointer: Id) -> bool {
        matches!(
            self.storage_class(pointer),
            Some(StorageClass::Function | StorageClass::Private)
        )
    }

    /// What an instruction does with its pointer operand `found`.
    #[inline]
    pub fn pointer_use(&self, Use { user, position }: Use) -> PointerUse {
        match self.op(user) {
            Op::Load => PointerUse::Reads,
            Op::Store if position == Store::POINTER => PointerUse::Writes,
            Op::CopyMemory | Op::CopyMemorySized if position == CopyMemory::TARGET => {
                PointerUse::Writes
            }
            Op::CopyMemory | Op::CopyMemorySized | Op::ArrayLength | Op::UntypedArrayLengthKHR => {
                PointerUse::Reads
            }
            // A texel is not in the variable that holds its image.
            Op::ImageTexelPointer => PointerUse::Reads,
            _ if self.pointer_base(user) == Some(self.arg(user, position)) => PointerUse::Derives,
            Op::LifetimeStart | Op::LifetimeStop => PointerUse::Writes,
            Op::CooperativeMatrixStoreKHR
            | Op::CooperativeMatrixStoreNV
            | Op::CooperativeVectorStoreNV => PointerUse::Writes,
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadNV
                if self.effects(user).is_removable() =>
            {
                PointerUse::Reads
            }
            // Without memory semantics, it makes no other invocation's writes visible.
            Op::AtomicLoad if self.constant_bits(self.arg(user, 2)) == Some(0) => PointerUse::Reads,
            op if op.info().class == Class::Atomic && position == 0 => PointerUse::Writes,
            Op::ExtInst if self.extended(user).is_some() && self.storage_class(user).is_none() => {
                if self.effects(user).intersects(Effects::WRITES) {
                    PointerUse::Writes
                } else {
                    PointerUse::Reads
                }
            }
            _ => PointerUse::Escapes,
        }
    }

    /// Each use of `pointer` and of the pointers derived from it. A pointer's own use comes before those of it.
    #[inline]
    pub fn pointer_uses(&self, pointer: Id) -> impl Iterator<Item = (Use, PointerUse)> {
        let (mut uses, mut derived) = (self.uses(pointer), SmallVec::<[Id; 8]>::new());
        std::iter::from_fn(move || {
            loop {
                if let Some(found) = uses.next() {
                    let kind = self.pointer_use(found);
                    if kind == PointerUse::Derives {
                        derived.push(found.user);
                    }
                    return Some((found, kind));
                }
                uses = self.uses(derived.pop()?);
            }
        })
    }

    /// Whether the memory at `pointer` has `decoration`: on its variable, on a member that leads to it, or on a member
    /// within it.
    pub fn memory_has(&self, mut pointer: Id, decoration: Decoration) -> bool {
        if !self.may_mention(decoration) {
            return false;
        }
        if self
            .held_type(pointer)
            .is_some_and(|ty| self.any_member_has(ty, decoration))
        {
            return true;
        }
        while !self.has_decoration(pointer, decoration) {
            let Some(base) = self.pointer_base(pointer) else {
                return false;
            };
            if self.op(pointer).is_untyped_access_chain()
                && self.any_member_has(self.arg(pointer, 0), decoration)
            {
                return true;
            }
            let indices = AccessChain::of(self, pointer).map(|chain| chain.indices);
            let indices =
                indices.or_else(|| PtrAccessChain::of(self, pointer).map(|chain| chain.indices));
            let mut ty = self.pointee(base).unwrap_or_default();
            for index in indices.unwrap_or_default().iter() {
                let member = self
                    .constant_u32(index)
                    .filter(|_| self.op(ty) == Op::TypeStruct);
                if member
                    .is_some_and(|member| self.member_decoration(ty, member, decoration).is_some())
                {
                    return true;
                }
                ty = self.indexed_type(ty, index).unwrap_or_default();
            }
            pointer = base;
        }
        true
    }

    fn any_member_has(&self, ty: Id, decoration: Decoration) -> bool {
        let mut pending = SmallVec::<[Id; 8]>::from_slice(&[ty]);
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(ty) = pending.pop() {
            let ty = self.without_arrays(ty);
            if let Type::Struct { members } = self.type_info(ty)
                && seen.insert(ty)
            {
                if self.decorations(ty).any(|found| found.kind == decoration) {
                    return true;
                }
                pending.extend(members.iter());
            }
        }
        false
    }

    /// Like [`Self::memory_has`], but also true if `pointer` is a parameter, a choice or a loaded pointer, which may
    /// lead into any variable.
    #[inline]
    pub fn memory_may_have(&self, pointer: Id, decoration: Decoration) -> bool {
        let is_untraced = || {
            self.storage_class(pointer) != Some(StorageClass::PhysicalStorageBuffer)
                && !self.op(self.pointer_root(pointer)).is_variable()
        };
        self.may_mention(decoration) && (is_untraced() || self.memory_has(pointer, decoration))
    }

    /// Whether decorations may make an access through `pointer` volatile.
    #[inline]
    pub fn is_volatile_memory(&self, pointer: Id) -> bool {
        self.memory_may_have(pointer, Decoration::Volatile)
    }
}
