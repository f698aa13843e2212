//! Removes the members of struct types that nothing reads or points to.
//!
//! ```text
//! struct { a @0, b @4, c @8 }           struct { c @8 }
//! x = load u[2]                   =>    x = load u[0]
//! ```
//!
//! The members that stay keep their offsets. A type keeps all its members if another stage or module may see it, if
//! its layout is implied by their order, or if an instruction that this pass does not understand handles it.

use smallvec::SmallVec;
use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, _: &mut Context) -> PassResult {
    if !module.has_capability(Capability::Shader) {
        return Ok(());
    }
    let mut liveness = Liveness {
        members: Vec::new(),
        is_whole: IdSet::new(module),
        positional: Vec::new(),
    };
    module
        .section(Section::Globals)
        .chain(module.section(Section::Trailing))
        .for_each(|id| liveness.note(module, id));
    if module
        .section(Section::Globals)
        .all(|id| module.op(id) != Op::TypeStruct || liveness.is_whole.contains(id))
    {
        return Ok(());
    }
    for function in module.functions() {
        liveness.note(module, module.definition(function));
        module
            .body(function)
            .for_each(|id| liveness.note(module, id));
    }
    let renumbering = Renumbering::new(module, &mut liveness);
    if renumbering.types.is_empty() {
        return Ok(());
    }
    // Paths are read against the old types, so the types change last.
    for id in liveness.positional {
        renumbering.update(module, id);
    }
    renumbering.drop_debug_records(module);
    for &ty in &renumbering.types {
        renumbering.update_annotations(module, ty);
        renumbering.drop_dead_operands(module, ty, ty);
    }
    Ok(())
}

struct Liveness {
    members: Vec<(Id, u32)>,
    /// The types that keep all their members, at every depth.
    is_whole: IdSet,
    /// The instructions that name members by position.
    positional: Vec<Id>,
}

impl Liveness {
    fn note(&mut self, module: &Module, id: Id) {
        match operation(module, id).0 {
            Op::TypePointer | Op::Variable | Op::TypeStruct if is_fixed(module, id) => {
                self.keep_whole(module, module.ty(id).some().unwrap_or(id));
            }
            Op::Function if module.has_decoration(id, Decoration::LinkageAttributes) => {
                module
                    .ids(module.arg(id, FunctionDefinition::SIGNATURE))
                    .for_each(|ty| self.keep_whole(module, ty));
            }
            Op::Load if module.pointee(module.arg(id, Load::POINTER)) == Some(module.ty(id)) => {}
            Op::Variable | Op::Function | Op::Undef | Op::ConstantNull => {}
            Op::CompositeConstruct
            | Op::ConstantComposite
            | Op::SpecConstantComposite
            | Op::CompositeInsert => {
                if matches!(module.op(module.ty(id)), Op::TypeStruct | Op::TypeArray) {
                    self.positional.push(id);
                }
            }
            op if op.is_access_chain() || matches!(op, Op::CompositeExtract | Op::ArrayLength) => {
                let before = self.members.len();
                self.members
                    .extend(members_on_path(module, id).map(|step| (step.ty, step.member)));
                self.positional
                    .extend((self.members.len() != before).then_some(id));
            }
            op if op.is_type() || module.is_debug(id) => {}
            op => {
                // These only pass a pointer on, and what is done with it is seen there.
                let passes_pointers = matches!(
                    op,
                    Op::FunctionCall | Op::ReturnValue | Op::Phi | Op::Select | Op::CopyObject
                );
                for value in module.ids(id).chain([id]) {
                    if !passes_pointers || module.storage_class(value).is_none() {
                        self.keep_whole(
                            module,
                            if module.op(value).is_type() {
                                value
                            } else {
                                module.ty(value)
                            },
                        );
                    }
                }
            }
        }
    }

    #[inline]
    fn keep_whole(&mut self, module: &Module, ty: Id) {
        if self.is_whole.insert(ty) {
            let mut pending = vec![ty];
            while let Some(ty) = pending.pop() {
                pending.extend(
                    module
                        .ids(ty)
                        .filter(|&part| module.op(part).is_type() && self.is_whole.insert(part)),
                );
            }
        }
    }
}

/// Whether something beyond this module's code depends on the members of what a pointer type, variable or struct holds.
fn is_fixed(module: &Module, id: Id) -> bool {
    use StorageClass as Class;
    match module.type_info(id) {
        Type::Pointer { class, .. } => {
            module.suits_phi(id)
                || !matches!(
                    class,
                    Class::Function
                        | Class::Private
                        | Class::Workgroup
                        | Class::Uniform
                        | Class::PushConstant
                )
        }
        Type::Struct { .. } => module.decorations(id).any(|found| {
            matches!(
                found.kind,
                Decoration::BufferBlock
                    | Decoration::GLSLShared
                    | Decoration::GLSLPacked
                    | Decoration::CPacked
            )
        }),
        _ => module.has_decoration(id, Decoration::LinkageAttributes),
    }
}

/// What `id` computes, and the position of that operation's first operand.
fn operation(module: &Module, id: Id) -> (Op, usize) {
    match module.op(id) {
        Op::SpecConstantOp => match Op::from_number(module.words(id)[0]) {
            Some(inner @ (Op::CompositeExtract | Op::CompositeInsert)) => (inner, 1),
            _ => (Op::SpecConstantOp, 0),
        },
        op => (op, 0),
    }
}

/// An operand that selects a struct's member.
struct Step {
    position: usize,
    ty: Id,
    member: u32,
}

fn members_on_path(module: &Module, id: Id) -> impl Iterator<Item = Step> {
    let (op, first) = operation(module, id);
    let (base, start) = match op {
        Op::CompositeInsert => (Insert::COMPOSITE, Insert::INDICES),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
            (PtrAccessChain::BASE, PtrAccessChain::INDICES)
        }
        _ => (AccessChain::BASE, AccessChain::INDICES),
    };
    let base = module.arg(id, first + base);
    let mut current = module.pointee(base).unwrap_or(module.ty(base));
    module
        .args(id)
        .enumerate()
        .skip(first + start)
        .filter_map(move |(position, index)| {
            let member = match index {
                Arg::Literal(member) => member,
                Arg::Id(index) => module.constant_u32(index).unwrap_or(0),
            };
            let ty = current;
            current = module.part_type(ty, member).unwrap_or_default();
            (module.op(ty) == Op::TypeStruct).then_some(Step {
                position,
                ty,
                member,
            })
        })
}

struct Renumbering {
    /// The types that lose members.
    types: Vec<Id>,
    /// The members of those types that stay, sorted.
    kept: Vec<(Id, u32)>,
    shrinks: IdSet,
}

impl Renumbering {
    fn new(module: &Module, liveness: &mut Liveness) -> Self {
        let mut kept = std::mem::take(&mut liveness.members);
        kept.retain(|&(ty, _)| !liveness.is_whole.contains(ty));
        kept.sort_unstable();
        kept.dedup();
        let mut renumbering = Self {
            types: Vec::new(),
            kept,
            shrinks: IdSet::default(),
        };
        for ty in module
            .section(Section::Globals)
            .filter(|&ty| module.op(ty) == Op::TypeStruct)
        {
            if !liveness.is_whole.contains(ty)
                && renumbering.kept_of(ty).len() < module.words(ty).len()
            {
                renumbering.types.push(ty);
                renumbering.shrinks.insert(ty);
            }
        }
        renumbering
    }

    fn kept_of(&self, ty: Id) -> &[(Id, u32)] {
        let rest = &self.kept[self.kept.partition_point(|member| member.0 < ty)..];
        &rest[..rest.partition_point(|member| member.0 == ty)]
    }

    fn new_position(&self, ty: Id, member: u32) -> Option<u32> {
        match self.shrinks.contains(ty) {
            true => self
                .kept_of(ty)
                .binary_search(&(ty, member))
                .ok()
                .map(|position| position as u32),
            false => Some(member),
        }
    }

    fn update(&self, module: &mut Module, id: Id) {
        let (op, first) = operation(module, id);
        if matches!(
            op,
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite
        ) {
            return self.drop_dead_operands(module, id, module.ty(id));
        }
        for Step {
            position,
            ty,
            member,
        } in members_on_path(module, id).collect::<SmallVec<[Step; 4]>>()
        {
            match self.new_position(ty, member) {
                // Only an insert can name a dead member.
                None => return module.replace(id, module.arg(id, first + Insert::COMPOSITE)),
                Some(new) if new == member => {}
                Some(new) => {
                    let index = if op.is_access_chain() {
                        module.u32_constant(new).into()
                    } else {
                        Arg::Literal(new)
                    };
                    module.set_arg(id, position, index);
                }
            }
        }
    }

    /// `id` has one operand for each member of `ty`.
    fn drop_dead_operands(&self, module: &mut Module, id: Id, ty: Id) {
        if self.shrinks.contains(ty) {
            let kept = self
                .kept_of(ty)
                .iter()
                .filter_map(|&(_, member)| module.operands(id).get(member as usize));
            module.set_args(id, kept.map(Arg::Id).collect::<Vec<_>>());
        }
    }

    fn update_annotations(&self, module: &mut Module, ty: Id) {
        let names_a_member = |found: &Use| {
            matches!(
                module.op(found.user),
                Op::MemberName | Op::GroupMemberDecorate
            ) || module
                .decorated(found.user)
                .is_some_and(|decorated| decorated.member.is_some())
        };
        let mut uses: Vec<Use> = module.weak_uses(ty).filter(names_a_member).collect();
        // Removing a pair from a group moves the last one.
        uses.sort_by_key(|found| std::cmp::Reverse(found.position));
        for Use { user, position } in uses {
            match self.new_position(ty, module.words(user)[position + 1]) {
                Some(new) => module.set_arg(user, position + 1, new),
                None if module.op(user) == Op::GroupMemberDecorate
                    && module.words(user).len() > 3 =>
                {
                    module.swap_remove_args(user, position, 2);
                }
                None => module.remove(user),
            }
        }
    }

    /// A debugger would read a local value that has lost members by the source type's layout.
    fn drop_debug_records(&self, module: &mut Module) {
        if !module.has_debug_info() {
            return;
        }
        let mut affected = self.shrinks.clone();
        for ty in module
            .section(Section::Globals)
            .filter(|&id| module.op(id).is_type())
        {
            if module.ids(ty).any(|part| affected.contains(part)) {
                affected.insert(ty);
            }
        }
        let records = module
            .everything()
            .filter(|&id| module.is_debug(id) && !module.is_global(id));
        let describes_affected = |&record: &Id| {
            module
                .ids(record)
                .any(|id| module.op(id) != Op::Function && affected.contains(module.ty(id)))
        };
        records
            .filter(describes_affected)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|record| module.remove(record));
    }
}
