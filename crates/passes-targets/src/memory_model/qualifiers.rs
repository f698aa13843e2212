//! Which pointers and images lead to `Coherent` or `Volatile` memory.

use rustc_hash::FxHashMap;
use spirvana_ir::prelude::*;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Qualified {
    pub is_coherent: bool,
    pub is_volatile: bool,
}

impl Qualified {
    fn or(self, other: Self) -> Self {
        Self {
            is_coherent: self.is_coherent | other.is_coherent,
            is_volatile: self.is_volatile | other.is_volatile,
        }
    }
}

pub struct Qualifiers {
    /// For a value, the qualifiers on the way to it. For a type, those of the members within it.
    known: IdMap<Qualified>,
    /// What has gained a qualifier that its users have not heard of.
    pending: Vec<Id>,
}

impl Qualifiers {
    pub fn new(module: &Module) -> Self {
        let mut this = Self {
            known: IdMap::new(module),
            pending: Vec::new(),
        };
        let mut members = FxHashMap::<(Id, u32), Qualified>::default();
        for id in module.everything() {
            for found in module.decorations(id) {
                let (is_coherent, is_volatile) = (
                    found.kind == Decoration::Coherent,
                    found.kind == Decoration::Volatile,
                );
                let stated = Qualified {
                    is_coherent,
                    is_volatile,
                };
                this.add(id, stated);
                if let Some(member) = found.member.filter(|_| is_coherent || is_volatile) {
                    let entry = members.entry((id, member)).or_default();
                    *entry = entry.or(stated);
                }
            }
        }
        for id in module.everything().filter(|_| !members.is_empty()) {
            let typed = AccessChain::of(module, id).map(|chain| (chain.base, chain.indices));
            let chain = typed.or_else(|| {
                PtrAccessChain::of(module, id).map(|chain| (chain.base, chain.indices))
            });
            let Some((base, indices)) = chain else {
                continue;
            };
            let mut ty = module.pointee(base).unwrap_or_default();
            for index in indices.iter() {
                let stated = module
                    .constant_u32(index)
                    .and_then(|member| members.get(&(ty, member)));
                this.add(id, stated.copied().unwrap_or_default());
                ty = module.indexed_type(ty, index).unwrap_or_default();
            }
        }
        this.propagate(module);
        this
    }

    /// The qualifiers of anything that an access through the pointer or image `value` touches.
    pub fn of_memory(&self, module: &Module, value: Id) -> Qualified {
        self.known[value].or(self.known[module.pointee(value).unwrap_or_default()])
    }

    fn add(&mut self, id: Id, qualified: Qualified) {
        let all = self.known[id].or(qualified);
        if all != self.known[id] {
            self.known[id] = all;
            self.pending.push(id);
        }
    }

    fn propagate(&mut self, module: &Module) {
        let mut parameters = FunctionMap::<Vec<Id>>::new(module);
        module
            .functions()
            .into_iter()
            .for_each(|function| parameters[function].extend(module.parameters(function)));
        while let Some(id) = self.pending.pop() {
            for Use { user, position } in module.uses(id) {
                let heir = match module.op(user) {
                    Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray => Some(user),
                    Op::FunctionCall if position >= Call::ARGUMENTS => Call::of(module, user)
                        .and_then(|call| {
                            parameters[call.callee]
                                .get(position - Call::ARGUMENTS)
                                .copied()
                        }),
                    Op::ReturnValue => Some(module.definition(module.block(user).function())),
                    Op::Store if position == Store::VALUE => {
                        Some(module.pointer_root(module.arg(user, Store::POINTER)))
                    }
                    _ => Some(user).filter(|_| refers_to_memory(module, module.ty(user))),
                };
                if let Some(heir) = heir {
                    self.add(heir, self.known[id]);
                }
            }
        }
    }
}

fn refers_to_memory(module: &Module, ty: Id) -> bool {
    let op = module.op(module.without_arrays(ty));
    matches!(
        op,
        Op::TypePointer | Op::TypeUntypedPointerKHR | Op::TypeImage | Op::TypeSampledImage
    )
}
