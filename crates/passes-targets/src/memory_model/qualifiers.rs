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

/// The qualifiers of each struct's members that have any.
type Members = FxHashMap<(Id, u32), Qualified>;

impl Qualifiers {
    pub fn new(module: &Module) -> Self {
        let mut qualifiers = Self {
            known: IdMap::new(module),
            pending: Vec::new(),
        };
        let members = qualifiers.read_decorations(module);
        if !members.is_empty() {
            for id in module.everything() {
                qualifiers.add_selected_members(module, &members, id);
            }
        }
        qualifiers.propagate(module);
        qualifiers
    }

    /// The qualifiers of anything that an access through the pointer or image `value` touches.
    pub fn of_memory(&self, module: &Module, value: Id) -> Qualified {
        match module.pointee(value) {
            Some(ty) => self.known[value].or(self.known[ty]),
            None => self.known[value],
        }
    }

    fn add(&mut self, id: Id, qualified: Qualified) {
        let all = self.known[id].or(qualified);
        if all != self.known[id] {
            self.known[id] = all;
            self.pending.push(id);
        }
    }

    fn read_decorations(&mut self, module: &Module) -> Members {
        let mut members = Members::default();
        for id in module.everything() {
            for found in module.decorations(id) {
                let stated = Qualified {
                    is_coherent: found.kind == Decoration::Coherent,
                    is_volatile: found.kind == Decoration::Volatile,
                };
                if stated == Qualified::default() {
                    continue;
                }
                self.add(id, stated);
                if let Some(member) = found.member {
                    let known = members.entry((id, member)).or_default();
                    *known = known.or(stated);
                }
            }
        }
        members
    }

    /// If `id` is an access chain, gives it the qualifiers of the members that it passes through.
    fn add_selected_members(&mut self, module: &Module, members: &Members, id: Id) {
        let indices = match (AccessChain::of(module, id), PtrAccessChain::of(module, id)) {
            (Some(chain), _) => chain.indices,
            (_, Some(chain)) => chain.indices,
            _ => return,
        };
        let mut selected = module.pointee(module.arg(id, AccessChain::BASE));
        for index in indices.iter() {
            let Some(ty) = selected else { return };
            if let Some(member) = module.constant_u32(index)
                && let Some(&stated) = members.get(&(ty, member))
            {
                self.add(id, stated);
            }
            selected = module.indexed_type(ty, index);
        }
    }

    /// Passes each qualifier on to all that may lead to the same memory.
    fn propagate(&mut self, module: &Module) {
        let mut parameters = FunctionMap::<Vec<Id>>::new(module);
        for function in module.functions() {
            parameters[function].extend(module.parameters(function));
        }
        while let Some(id) = self.pending.pop() {
            for found in module.uses(id) {
                if let Some(heir) = heir_of(module, &parameters, found) {
                    self.add(heir, self.known[id]);
                }
            }
        }
    }
}

/// What takes on the qualifiers of an operand.
fn heir_of(
    module: &Module,
    parameters: &FunctionMap<Vec<Id>>,
    Use { user, position }: Use,
) -> Option<Id> {
    match module.op(user) {
        Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray => Some(user),
        Op::FunctionCall if position >= Call::ARGUMENTS => {
            let callee = Call::of(module, user)?.callee;
            parameters[callee].get(position - Call::ARGUMENTS).copied()
        }
        // The function's calls are its users, and so hear of it next.
        Op::ReturnValue => Some(module.definition(module.block(user).function())),
        // So are the loads of the variable that a pointer or image is stored in.
        Op::Store if position == Store::VALUE => {
            Some(module.pointer_root(module.arg(user, Store::POINTER)))
        }
        _ => refers_to_memory(module, module.ty(user)).then_some(user),
    }
}

fn refers_to_memory(module: &Module, ty: Id) -> bool {
    let op = module.op(module.without_arrays(ty));
    matches!(
        op,
        Op::TypePointer | Op::TypeUntypedPointerKHR | Op::TypeImage | Op::TypeSampledImage
    )
}
