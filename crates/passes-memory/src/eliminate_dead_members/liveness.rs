//! Which members have to stay.

use spirvana_ir::prelude::*;

use super::paths::{Operation, members_on_path};

pub struct Liveness {
    /// The struct and position of each member that is read or pointed to, sorted.
    members: Vec<(Id, u32)>,
    /// The types that keep all their members, at every depth.
    whole_types: IdSet,
    /// The instructions that name members by position.
    pub positional: Vec<Id>,
}

impl Liveness {
    /// None if the declarations alone show that every struct stays whole.
    pub fn of(module: &Module) -> Option<Self> {
        let mut liveness = Self {
            members: Vec::new(),
            whole_types: IdSet::new(module),
            positional: Vec::new(),
        };
        let globals = module.section(Section::Globals);
        for id in globals.clone().chain(module.section(Section::Trailing)) {
            liveness.note(module, id);
        }
        let mut structs = globals.filter(|&id| module.op(id) == Op::TypeStruct);
        if structs.all(|structure| liveness.is_whole(structure)) {
            return None;
        }

        for function in module.functions() {
            liveness.note(module, module.definition(function));
            for id in module.body(function) {
                liveness.note(module, id);
            }
        }
        liveness.members.sort_unstable();
        liveness.members.dedup();
        Some(liveness)
    }

    pub fn is_whole(&self, ty: Id) -> bool {
        self.whole_types.contains(ty)
    }

    /// The members of `structure` that are read or pointed to, rising.
    pub fn live_members(&self, structure: Id) -> impl Iterator<Item = u32> {
        let start = self.members.partition_point(|&(ty, _)| ty < structure);
        let own = self.members[start..]
            .iter()
            .take_while(move |&&(ty, _)| ty == structure);
        own.map(|&(_, member)| member)
    }

    fn note(&mut self, module: &Module, id: Id) {
        let operation = Operation::of(module, id);
        let is_linked = || module.has_decoration(id, Decoration::LinkageAttributes);
        match operation.op {
            Op::TypePointer if is_seen_elsewhere(module, id) => self.keep_whole(module, id),
            Op::TypeStruct if has_fixed_layout(module, id) => self.keep_whole(module, id),
            Op::Variable if is_linked() => self.keep_whole(module, module.ty(id)),
            Op::Function if is_linked() => {
                self.keep_whole(module, module.arg(id, FunctionDefinition::SIGNATURE));
            }
            Op::Variable | Op::Function | Op::Undef | Op::ConstantNull => {}
            // Only what is done with the loaded value counts.
            Op::Load if module.pointee(module.arg(id, Load::POINTER)) == Some(module.ty(id)) => {}
            // These give members values, and read none.
            op if operation.lists_parts() || op == Op::CompositeInsert => {
                if matches!(module.op(module.ty(id)), Op::TypeStruct | Op::TypeArray) {
                    self.positional.push(id);
                }
            }
            op if op.is_access_chain() || matches!(op, Op::CompositeExtract | Op::ArrayLength) => {
                self.note_path(module, id);
            }
            op if op.is_type() || module.is_debug(id) => {}
            _ => self.note_unknown(module, id),
        }
    }

    fn note_path(&mut self, module: &Module, id: Id) {
        let count_before = self.members.len();
        for step in members_on_path(module, id) {
            self.members.push((step.structure, step.member));
        }
        if self.members.len() != count_before {
            self.positional.push(id);
        }
    }

    /// Keeps all of every type that `id` takes, gives or names.
    fn note_unknown(&mut self, module: &Module, id: Id) {
        // These only pass a pointer on, and what is done with it is seen there.
        let passes_pointers = matches!(
            module.op(id),
            Op::FunctionCall | Op::ReturnValue | Op::Phi | Op::Select | Op::CopyObject
        );
        for operand in module.ids(id).chain([id]) {
            if module.op(operand).is_type() {
                self.keep_whole(module, operand);
            } else if !passes_pointers || module.storage_class(operand).is_none() {
                self.keep_whole(module, module.ty(operand));
            }
        }
    }

    /// Keeps all members of `ty` and of the types that it is made of.
    #[inline]
    fn keep_whole(&mut self, module: &Module, ty: Id) {
        if !self.whole_types.insert(ty) {
            return;
        }
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop() {
            for part in module.ids(ty) {
                if module.op(part).is_type() && self.whole_types.insert(part) {
                    pending.push(part);
                }
            }
        }
    }
}

/// Whether something beyond this module's code may depend on what `pointer_type` points to.
fn is_seen_elsewhere(module: &Module, pointer_type: Id) -> bool {
    use StorageClass as Class;
    let is_address = module.suits_phi(pointer_type);
    let is_own_or_read_only = matches!(
        module.type_info(pointer_type),
        Type::Pointer {
            class: Class::Function
                | Class::Private
                | Class::Workgroup
                | Class::Uniform
                | Class::PushConstant,
            ..
        }
    );
    is_address || !is_own_or_read_only
}

/// Whether `structure` is a storage buffer, or is laid out by the order of its members.
fn has_fixed_layout(module: &Module, structure: Id) -> bool {
    module.decorations(structure).any(|found| {
        matches!(
            found.kind,
            Decoration::BufferBlock
                | Decoration::GLSLShared
                | Decoration::GLSLPacked
                | Decoration::CPacked
        )
    })
}
