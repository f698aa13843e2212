//! Where a pointer comes from.

use spirvana_grammar::{Decoration, Op};

use crate::views::{AccessChain, PtrAccessChain};
use crate::{Id, Module, Type};

impl Module {
    /// The pointer that `pointer` is a copy of or points into.
    #[inline]
    pub fn pointer_base(&self, pointer: Id) -> Option<Id> {
        match self.op(pointer) {
            Op::CopyObject | Op::ImageTexelPointer | Op::RawAccessChainNV => Some(self.arg(pointer, 0)),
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

    /// Whether the memory at `pointer` has `decoration`: on its variable, on a member that leads to it, or on a member
    /// within it.
    pub fn memory_has(&self, mut pointer: Id, decoration: Decoration) -> bool {
        if self.pointee(pointer).is_some_and(|ty| self.any_member_has(ty, decoration)) {
            return true;
        }
        while !self.has_decoration(pointer, decoration) {
            let Some(base) = self.pointer_base(pointer) else { return false };
            let indices = AccessChain::of(self, pointer).map(|chain| chain.indices);
            let indices = indices.or_else(|| PtrAccessChain::of(self, pointer).map(|chain| chain.indices));
            let mut ty = self.pointee(base).unwrap_or_default();
            for index in indices.unwrap_or_default().iter() {
                let member = self.constant_u32(index).filter(|_| self.op(ty) == Op::TypeStruct);
                if member.is_some_and(|member| self.member_decoration(ty, member, decoration).is_some()) {
                    return true;
                }
                ty = self.indexed_type(ty, index).unwrap_or_default();
            }
            pointer = base;
        }
        true
    }

    fn any_member_has(&self, ty: Id, decoration: Decoration) -> bool {
        let mut pending = smallvec::SmallVec::<[Id; 8]>::from_slice(&[ty]);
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

    /// Whether decorations make every access through `pointer` volatile.
    #[inline]
    pub fn is_volatile_memory(&self, pointer: Id) -> bool {
        self.mentions_volatile && self.memory_has(pointer, Decoration::Volatile)
    }
}
