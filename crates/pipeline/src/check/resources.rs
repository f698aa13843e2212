//! The stages of a pipeline share one layout, so they must agree on each descriptor and on the
//! push constants. Only what a stage uses counts.

use std::collections::BTreeMap;
use std::ops::Range;

use spirvana_core::{Diagnostic, Severity};
use spirvana_interface::{Descriptor, DescriptorType, LayoutRules, Layouts, array_stride};
use spirvana_ir::prelude::*;

use super::Side;
use super::describe::{describe, may_be_equivalent};

/// A descriptor or a block of push constants, as one stage declares it.
#[derive(Clone, Copy)]
struct Resource<'a> {
    side: Side<'a>,
    variable: Id,
    /// The type of one descriptor, or of the block.
    ty: Id,
    /// Push constants have none.
    kind: Option<DescriptorType>,
}

/// A member of a block that a stage uses.
struct UsedMember {
    position: u32,
    bytes: Range<u64>,
    /// Its type and its strides.
    shape: String,
}

pub fn check(sides: &[Side]) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    // For each set and binding, or none for the push constants, what each stage has there.
    let mut users: BTreeMap<Option<(u32, u32)>, Vec<Vec<Resource>>> = BTreeMap::new();
    for &side in sides {
        for (binding, aliases) in resources(side) {
            let earlier = users.entry(binding).or_default();
            let place = match binding {
                Some((set, binding)) => format!("set {set}, binding {binding}"),
                None => "the push constants".into(),
            };
            let mut faults = earlier
                .iter()
                .filter_map(|others| compare(&place, others, &aliases));
            found.extend(faults.next());
            earlier.push(aliases);
        }
    }
    found
}

/// What `side` uses, by set and binding.
fn resources(side: Side<'_>) -> BTreeMap<Option<(u32, u32)>, Vec<Resource<'_>>> {
    let module = side.module;
    let mut resources = BTreeMap::<_, Vec<_>>::new();
    let static_use = module.static_use().into_iter();
    let own = static_use.filter(|(entry_point, _)| *entry_point == side.stage.entry_point);
    for variable in own.flat_map(|(_, variables)| variables) {
        if let Some(descriptor) = Descriptor::of(module, variable.word())
            && let Some(binding) = descriptor.set.zip(descriptor.binding)
        {
            resources.entry(Some(binding)).or_default().push(Resource {
                side,
                variable,
                ty: module.handle(descriptor.ty),
                kind: Some(descriptor.kind),
            });
        } else if module.storage_class(variable) == Some(StorageClass::PushConstant)
            && let Some(ty) = module.held_type(variable)
        {
            resources.entry(None).or_default().push(Resource {
                side,
                variable,
                ty,
                kind: None,
            });
        }
    }
    resources
}

/// Compares what two stages have at one `place`. Each has at least one variable there.
fn compare(place: &str, earlier: &[Resource], later: &[Resource]) -> Option<Diagnostic> {
    // A stage that declares several views of one binding means to read it in several ways.
    let (&[first], &[second]) = (earlier, later) else {
        return None;
    };
    if let (Some(first_kind), Some(second_kind)) = (first.kind, second.kind)
        && first_kind.shared_with(second_kind).is_none()
    {
        let message = format!(
            "{place} is a {} in the {} stage, but a {} in the {} stage",
            first_kind.name(),
            first.side.stage.title,
            second_kind.name(),
            second.side.stage.title,
        );
        let mut diagnostic = Diagnostic::error("pipeline-descriptor", message);
        second
            .side
            .quote(&mut diagnostic, second.variable, second_kind.name());
        first
            .side
            .quote(&mut diagnostic, first.variable, first_kind.name());
        return Some(diagnostic);
    }
    compare_members(place, first, second)
}

/// The first bytes that both stages use, but as different things.
fn compare_members(place: &str, first: Resource, second: Resource) -> Option<Diagnostic> {
    let others = used_members(second);
    let mut others = others.iter().peekable();
    for member in used_members(first) {
        while others
            .next_if(|other| other.bytes.end <= member.bytes.start)
            .is_some()
        {}
        let other = *others.peek()?;
        let is_same = member.bytes.start == other.bytes.start
            && may_be_equivalent(&member.shape, &other.shape);
        if is_same || member.bytes.end <= other.bytes.start {
            continue;
        }
        let message = format!(
            "the {} stage and the {} stage disagree on byte {} of {place}",
            first.side.stage.title,
            second.side.stage.title,
            member.bytes.start.max(other.bytes.start),
        );
        // Reading a buffer in two ways is allowed, and sometimes meant.
        let (severity, code) = match first.kind {
            Some(_) => (Severity::Warning, "pipeline-buffer-layout"),
            None => (Severity::Error, "pipeline-push-constants"),
        };
        let mut diagnostic = Diagnostic::new(severity, code, message);
        second.quote(&mut diagnostic, other);
        first.quote(&mut diagnostic, &member);
        return Some(diagnostic);
    }
    None
}

impl Resource<'_> {
    fn quote(self, diagnostic: &mut Diagnostic, member: &UsedMember) {
        let name = self
            .side
            .name(self.variable, self.ty, Some(member.position));
        let label = format!("{name} is {}, at byte {}", member.shape, member.bytes.start);
        self.side.quote(diagnostic, self.variable, label);
    }
}

/// The members of a block that its stage may use, in the order of their offsets.
fn used_members(resource: Resource) -> Vec<UsedMember> {
    let module = resource.side.module;
    let layout = Layouts::new(LayoutRules::Scalar).structure(module, resource.ty.word());
    let mut is_used = vec![false; layout.members.len()];
    let levels = module.descriptor_levels(resource.variable);
    for user in module.users(resource.variable) {
        let index = AccessChain::of(module, user).and_then(|chain| chain.indices.get(levels));
        let position = index.and_then(|index| module.constant_u32(index));
        match position.and_then(|position| is_used.get_mut(position as usize)) {
            Some(is_used) => *is_used = true,
            None => is_used.fill(true),
        }
    }

    let mut used = Vec::new();
    for (position, (member, extent)) in (0..).zip(layout.members) {
        let Some(offset) = member.offset.filter(|_| is_used[position as usize]) else {
            continue;
        };
        let mut shape = describe(module, module.handle(member.ty));
        if let Some(stride) = array_stride(module, member.ty) {
            shape += &format!(" with stride {stride}");
        }
        if let Some(stride) = member.matrices.stride {
            let vectors = if member.matrices.is_row_major {
                "rows"
            } else {
                "columns"
            };
            shape += &format!(" with {vectors} {stride} bytes apart");
        }
        used.push(UsedMember {
            position,
            bytes: offset..offset.saturating_add(extent.size.max(1)),
            shape,
        });
    }
    used.sort_by_key(|member| member.bytes.start);
    used
}
