//! Where a pointer comes from, and what is done with it.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirvana_grammar::views as operands;
use spirvana_grammar::{Capability, Class, Decoration, Glsl, MemoryAccess, Op, StorageClass};

use crate::views::{
    AccessChain, CopyMemory, ExtInst, Load, PtrAccessChain, Store, UntypedVariable, Variable,
};
use crate::{Effects, Id, Module, Type, Use};

/// How many copies and access chains are followed back from a pointer. Compilers stay far below it.
///
/// Following a chain of any length from each of its links would take quadratic time. A pointer that
/// lies further from its variable has an unknown origin, and the variable's address escapes.
const MAX_DERIVATIONS: usize = 64;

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

/// Where a pointer comes from.
impl Module {
    /// The pointer that `pointer` is a copy of or points into.
    #[doc(hidden)]
    #[inline]
    pub fn pointer_base(&self, pointer: Id) -> Option<Id> {
        let position = match self.op(pointer) {
            Op::CopyObject => operands::CopyObject::VALUE,
            Op::ImageTexelPointer => operands::ImageTexelPointer::IMAGE,
            Op::RawAccessChainNV => operands::RawAccessChainNV::BASE,
            op if op.is_access_chain() => AccessChain::BASE,
            op if op.is_untyped_access_chain() => operands::UntypedAccessChainKHR::BASE,
            _ => return None,
        };
        Some(self.arg(pointer, position))
    }

    /// `pointer`, its base, the base of that, and so on up to [`Self::pointer_root`].
    #[doc(hidden)]
    #[inline]
    pub fn pointer_ancestry(&self, pointer: Id) -> impl Iterator<Item = Id> + Clone {
        std::iter::successors(Some(pointer), |&derived| self.pointer_base(derived))
            .take(MAX_DERIVATIONS + 1)
    }

    /// The start of the access chains and copies that give `pointer`: a variable, a parameter, or
    /// any other value. In a very long chain it is a link, whose origin counts as unknown.
    #[inline]
    pub fn pointer_root(&self, mut pointer: Id) -> Id {
        for _ in 0..MAX_DERIVATIONS {
            match self.pointer_base(pointer) {
                Some(base) => pointer = base,
                None => break,
            }
        }
        pointer
    }

    /// The indices that lead from `root` to `pointer`, if only copies and plain access chains lie
    /// between.
    #[doc(hidden)]
    pub fn indices_from(&self, root: Id, pointer: Id) -> Option<SmallVec<[Id; 8]>> {
        let mut indices = SmallVec::<[Id; 8]>::new();
        for link in self.pointer_ancestry(pointer) {
            if link == root {
                indices.reverse();
                return Some(indices);
            }
            if self.op(link) != Op::CopyObject {
                indices.extend(AccessChain::of(self, link)?.indices.iter().rev());
            }
        }
        None
    }

    /// The type of what is at `pointer`, which an untyped variable may state too.
    #[doc(hidden)]
    pub fn held_type(&self, pointer: Id) -> Option<Id> {
        self.pointee(pointer)
            .or_else(|| UntypedVariable::of(self, pointer)?.data_type)
    }

    /// How many of the first indices into `variable` choose a descriptor, rather than a place in
    /// memory.
    #[doc(hidden)]
    pub fn descriptor_levels(&self, variable: Id) -> usize {
        use StorageClass as Class;
        let is_bound = self.op(variable).is_variable()
            && matches!(
                self.storage_class(variable),
                Some(Class::Uniform | Class::UniformConstant | Class::StorageBuffer)
            );
        let Some(mut ty) = self.held_type(variable).filter(|_| is_bound) else {
            return 0;
        };
        let mut levels = 0;
        while let Type::Array { element, .. } | Type::RuntimeArray { element } = self.type_info(ty)
        {
            ty = element;
            levels += 1;
        }
        levels
    }
}

/// Whether a pointer is within bounds.
impl Module {
    /// The start of the access chains that give `pointer`, if all their indices are constants
    /// within their bounds.
    #[doc(hidden)]
    pub fn whole_within_bounds(&self, pointer: Id) -> Option<Id> {
        for link in self.pointer_ancestry(pointer) {
            let Some(AccessChain { base, indices }) = AccessChain::of(self, link) else {
                return Some(link);
            };
            let mut ty = self.pointee(base)?;
            for index in indices.iter() {
                let position = self.constant_u32(index)?;
                if u64::from(position) >= self.part_count(ty)? {
                    return None;
                }
                ty = self.part_type(ty, position)?;
            }
        }
        None
    }

    /// Whether each index that leads to `pointer` selects from its own composite. That is a rule
    /// only for logical pointers: an address may step from one row of an array into the next.
    #[doc(hidden)]
    pub fn stays_in_bounds(&self, pointer: Id) -> bool {
        let is_address = self.has_capability(Capability::Addresses)
            || self.storage_class(pointer) == Some(StorageClass::PhysicalStorageBuffer);
        !is_address
            || self
                .whole_within_bounds(pointer)
                .is_some_and(|whole| self.pointer_base(whole).is_none())
    }

    /// Whether a load through `pointer` is harmless on any path. A buffer may be unbound or short
    /// where no path reads it.
    #[doc(hidden)]
    pub fn is_always_readable(&self, pointer: Id) -> bool {
        use StorageClass as Class;
        let variable = self
            .whole_within_bounds(pointer)
            .and_then(|whole| Variable::of(self, whole));
        variable.is_some_and(|variable| {
            matches!(
                variable.class,
                Class::Input | Class::PushConstant | Class::Function | Class::Private
            )
        })
    }

    /// Whether an access through `pointer` may be out of bounds and still be defined: with robust
    /// buffer access, such a store is dropped and such a load gives zero.
    ///
    /// That holds only for bound buffers. One is taken to be as large as the part of its block that
    /// has a fixed size.
    #[doc(hidden)]
    pub fn may_rely_on_robustness(&self, pointer: Id) -> bool {
        let is_in_buffer = matches!(
            self.storage_class(pointer),
            Some(StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::Image)
        );
        is_in_buffer && self.is_within_its_block(pointer) != Some(true)
    }

    fn is_within_its_block(&self, pointer: Id) -> Option<bool> {
        let root = self.pointer_root(pointer);
        let mut ty = Variable::of(self, root).and(self.pointee(root))?;
        let descriptor_levels = self.descriptor_levels(root);
        for (level, &index) in self.indices_from(root, pointer)?.iter().enumerate() {
            // Robust access does not cover the choice of a descriptor.
            if level >= descriptor_levels && self.highest_index(index)? >= self.part_count(ty)? {
                return Some(false);
            }
            ty = self.indexed_type(ty, index)?;
        }
        Some(true)
    }

    /// A bound on `index`, if it is a constant or is limited by one in the usual ways.
    fn highest_index(&self, index: Id) -> Option<u64> {
        let constant = |id: Id| u64::try_from(self.constant_i64(id)?).ok();
        match self.op(index) {
            Op::BitwiseAnd => self.ids(index).filter_map(constant).min(),
            Op::UMod => constant(self.ids(index).next_back()?)?.checked_sub(1),
            Op::ExtInst => {
                let minimum = (spirvana_grammar::ExtSet::Glsl, Glsl::UMin.0);
                let operands = ExtInst::of(self, index)?.operands;
                let lowest = operands.iter().filter_map(constant).min();
                lowest.filter(|_| self.extended(index) == Some(minimum))
            }
            _ => constant(index),
        }
    }
}

/// What is done with a pointer.
impl Module {
    /// What an instruction does with its pointer operand.
    #[doc(hidden)]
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
            _ if self.pointer_base(user) == Some(self.arg(user, position)) => {
                let leads_back = self.pointer_base(self.pointer_root(user)).is_none();
                if leads_back {
                    PointerUse::Derives
                } else {
                    PointerUse::Escapes
                }
            }
            Op::LifetimeStart
            | Op::LifetimeStop
            | Op::CooperativeMatrixStoreKHR
            | Op::CooperativeMatrixStoreNV
            | Op::CooperativeVectorStoreNV => PointerUse::Writes,
            Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixLoadNV
                if self.effects(user).is_removable() =>
            {
                PointerUse::Reads
            }
            Op::AtomicLoad if self.is_relaxed_atomic_load(user) => PointerUse::Reads,
            op if op.info().class == Class::Atomic && position == operands::AtomicLoad::POINTER => {
                PointerUse::Writes
            }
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

    /// Without memory semantics, an atomic load makes no other invocation's writes visible.
    fn is_relaxed_atomic_load(&self, load: Id) -> bool {
        self.constant_bits(self.arg(load, operands::AtomicLoad::SEMANTICS)) == Some(0)
    }

    /// Each use of `pointer` and of the pointers derived from it. The use that derives a pointer
    /// comes before the uses of that pointer.
    #[inline]
    pub fn pointer_uses(&self, pointer: Id) -> impl Iterator<Item = (Use, PointerUse)> {
        let mut uses = self.uses(pointer);
        let mut derived = SmallVec::<[Id; 8]>::new();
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
}

/// Who else can see the memory at a pointer.
impl Module {
    /// Whether no other invocation can reach the memory at `pointer`.
    #[doc(hidden)]
    #[inline]
    pub fn is_private_memory(&self, pointer: Id) -> bool {
        matches!(
            self.storage_class(pointer),
            Some(StorageClass::Function | StorageClass::Private)
        )
    }

    /// Whether `id` reads memory in which it can see, without a barrier, what another invocation
    /// writes. A loop may be waiting for such a write, so every iteration has to read again.
    #[doc(hidden)]
    pub fn polls(&self, id: Id) -> bool {
        if let Some(Load { pointer, access }) = Load::of(self, id) {
            return access.contains(MemoryAccess::NonPrivatePointer) || self.can_be_polled(pointer);
        }
        match self.op(id) {
            Op::CopyMemory | Op::CopyMemorySized => {
                self.can_be_polled(self.arg(id, CopyMemory::SOURCE))
            }
            Op::ImageRead | Op::ImageSparseRead => {
                let image = Load::of(self, self.arg(id, operands::ImageRead::IMAGE));
                self.has_capability(Capability::VulkanMemoryModel)
                    || image.is_none_or(|image| self.can_be_polled(image.pointer))
            }
            _ => false,
        }
    }

    /// Whether a plain load through `pointer` [polls](Self::polls). GLSL makes shared variables
    /// coherent without saying so.
    #[doc(hidden)]
    pub fn can_be_polled(&self, pointer: Id) -> bool {
        match self.storage_class(pointer) {
            Some(StorageClass::Function | StorageClass::Private) => false,
            Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT) => true,
            _ => self.memory_may_have(pointer, Decoration::Coherent),
        }
    }

    /// Whether decorations may make an access through `pointer` volatile.
    #[doc(hidden)]
    #[inline]
    pub fn is_volatile_memory(&self, pointer: Id) -> bool {
        self.memory_may_have(pointer, Decoration::Volatile)
    }

    /// Like [`Self::memory_has`], but also true if `pointer` is a parameter, a choice or a loaded
    /// pointer, which may lead into any variable.
    #[doc(hidden)]
    #[inline]
    pub fn memory_may_have(&self, pointer: Id, decoration: Decoration) -> bool {
        self.may_mention(decoration)
            && (self.hides_decorations(pointer) || self.memory_has(pointer, decoration))
    }

    fn hides_decorations(&self, pointer: Id) -> bool {
        let root = self.pointer_root(pointer);
        if self.storage_class(pointer) == Some(StorageClass::PhysicalStorageBuffer) {
            // It has no variable, so its access chains say all that there is to say.
            self.pointer_base(root).is_some()
        } else {
            !self.op(root).is_variable()
        }
    }

    /// Whether the memory at `pointer` has `decoration`: on its variable, on a member that leads to
    /// it, or on a member within it.
    #[doc(hidden)]
    pub fn memory_has(&self, pointer: Id, decoration: Decoration) -> bool {
        if !self.may_mention(decoration) {
            return false;
        }
        let is_within = self
            .held_type(pointer)
            .is_some_and(|ty| self.any_member_has(ty, decoration));
        is_within
            || self.pointer_ancestry(pointer).any(|link| {
                self.has_decoration(link, decoration) || self.passes_member_with(link, decoration)
            })
    }

    /// Whether the access chain `chain` selects a member that has `decoration`.
    fn passes_member_with(&self, chain: Id, decoration: Decoration) -> bool {
        if self.op(chain).is_untyped_access_chain() {
            let base_type = self.arg(chain, operands::UntypedAccessChainKHR::BASE_TYPE);
            return self.any_member_has(base_type, decoration);
        }
        let plain = AccessChain::of(self, chain).map(|view| (view.base, view.indices));
        let stepping = || PtrAccessChain::of(self, chain).map(|view| (view.base, view.indices));
        let Some((base, indices)) = plain.or_else(stepping) else {
            return false;
        };
        let mut selected = self.pointee(base);
        for index in indices.iter() {
            let Some(ty) = selected else { break };
            if self.op(ty) == Op::TypeStruct
                && let Some(member) = self.constant_u32(index)
                && self.member_decoration(ty, member, decoration).is_some()
            {
                return true;
            }
            selected = self.indexed_type(ty, index);
        }
        false
    }

    /// Whether a member of `ty`, at any depth, has `decoration`.
    fn any_member_has(&self, ty: Id, decoration: Decoration) -> bool {
        let mut pending = SmallVec::<[Id; 8]>::from_slice(&[ty]);
        let mut seen = FxHashSet::default();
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
}
