//! Inputs and outputs, named by location or built-in, so that removing or splitting a variable renames nothing.

use spirvana_eval::Scalar;
use spirvana_grammar::{BuiltIn, ExecutionModel};
use spirvana_ir::prelude::*;

use crate::cell::{Pointer, Result};
use crate::program::Program;
use crate::types::Kind;

/// One scalar of the interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot {
    pub name: SlotName,
    /// The vertex or primitive of an arrayed variable, or the `Index` of a blended output.
    pub element: u32,
    pub component: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum SlotName {
    Location(u32),
    BuiltIn(BuiltIn),
    /// A payload, or what else is known only by its storage class.
    Class(StorageClass),
}

/// The cell that is connected to a slot.
#[derive(Clone, Copy)]
pub(crate) struct Port {
    pub slot: Slot,
    pub scalar: Scalar,
    pub at: Pointer,
    pub variable: Id,
}

pub(crate) fn is_input(module: &Module, variable: Id, model: ExecutionModel) -> bool {
    use StorageClass as S;
    match module.storage_class(variable) {
        Some(S::Input | S::IncomingRayPayloadKHR | S::IncomingCallableDataKHR) => true,
        Some(S::HitAttributeKHR) => model != ExecutionModel::IntersectionKHR,
        Some(S::TaskPayloadWorkgroupEXT) => model == ExecutionModel::MeshEXT,
        _ => false,
    }
}

pub(crate) fn is_output(module: &Module, variable: Id) -> bool {
    use StorageClass as S;
    matches!(
        module.storage_class(variable),
        Some(S::Output | S::IncomingRayPayloadKHR | S::IncomingCallableDataKHR)
    )
}

/// Whether the invocations of a workgroup or patch have one `variable` between them.
pub(crate) fn is_shared(module: &Module, variable: Id, model: ExecutionModel) -> bool {
    use ExecutionModel as M;
    match module.storage_class(variable) {
        Some(StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT) => true,
        Some(StorageClass::Output) => matches!(
            model,
            M::TessellationControl | M::MeshEXT | M::MeshNV | M::TaskNV
        ),
        _ => false,
    }
}

/// A port for each cell of the `variable` at `at`.
pub(crate) fn ports(program: &Program, variable: Id, at: Pointer) -> Result<Vec<Port>> {
    let (module, ty) = (program.module, program.pointee(variable)?);
    let class = module
        .storage_class(variable)
        .unwrap_or(StorageClass::Input);
    let element = module
        .decoration_value(variable, Decoration::Index)
        .unwrap_or(0);
    let mut start = Slot {
        name: SlotName::Class(class),
        element,
        component: 0,
    };
    if matches!(class, StorageClass::Input | StorageClass::Output) {
        start.name = SlotName::Location(0);
        start.place(|decoration| module.decoration_value(variable, decoration));
    }
    let is_arrayed =
        !matches!(start.name, SlotName::Class(_)) && module.is_per_vertex(variable, program.model);
    let mut slots = Vec::new();
    match program.types[ty].kind {
        _ if program.types[ty].cells == 0 => {}
        Kind::Sequence {
            element: part,
            count: Some(count),
            ..
        } if is_arrayed => {
            (0..count as u32).for_each(|element| {
                assign(program, part, &mut Slot { element, ..start }, &mut slots)
            });
        }
        _ => assign(program, ty, &mut start, &mut slots),
    }
    let cells = slots
        .into_iter()
        .zip(program.types.flattened(ty)?)
        .zip(at.address..);
    Ok(cells
        .map(|((slot, leaf), address)| Port {
            slot,
            scalar: leaf.scalar(),
            at: Pointer { address, ..at },
            variable,
        })
        .collect())
}

/// Gives out slots to the cells of `ty`, from `next` on.
fn assign(program: &Program, ty: Id, next: &mut Slot, slots: &mut Vec<Slot>) {
    let layout = &program.types[ty];
    match (
        &layout.kind,
        next.name,
        layout.shape.filter(|shape| shape.columns() == 1),
    ) {
        _ if layout.cells == 0 => {}
        (_, SlotName::Location(location), Some(shape)) => {
            let width = shape.scalar().width().div_ceil(32);
            let component = |lane: u32| next.component.saturating_add(lane * width);
            let name = |lane: u32| SlotName::Location(location.saturating_add(component(lane) / 4));
            let lanes = shape.lanes() as u32;
            slots.extend((0..lanes).map(|lane| Slot {
                name: name(lane),
                component: component(lane) % 4,
                ..*next
            }));
            next.name = SlotName::Location(location.saturating_add(component(lanes).div_ceil(4)));
        }
        (&Kind::Sequence { element, count, .. }, ..) => {
            (0..count.unwrap_or(0)).for_each(|_| assign(program, element, next, slots));
        }
        (Kind::Struct(members), ..) => {
            for (index, member) in (0..).zip(members) {
                if !matches!(next.name, SlotName::Class(_)) {
                    next.place(|kind| {
                        program
                            .module
                            .member_decoration(ty, index, kind)?
                            .parameters
                            .first()
                            .copied()
                    });
                }
                assign(program, member.ty, next, slots);
            }
        }
        _ => {
            slots.push(*next);
            next.component += 1;
        }
    }
}

impl Slot {
    /// Moves to where the decorations of a variable or member say.
    fn place(&mut self, decoration: impl Fn(Decoration) -> Option<u32>) {
        let built_in =
            decoration(Decoration::BuiltIn).map(|built_in| SlotName::BuiltIn(built_in.into()));
        self.name = built_in
            .or(decoration(Decoration::Location).map(SlotName::Location))
            .unwrap_or(self.name);
        self.component = decoration(Decoration::Component).unwrap_or(0);
    }
}

/// Which invocations run.
#[derive(Clone, Copy)]
pub(crate) struct Launch {
    pub group_count: [u32; 3],
    pub subgroup_size: u32,
    /// Of each workgroup, or of the quad.
    pub invocations: u32,
    /// The local index of the first.
    pub first: u32,
}

impl Launch {
    /// The value of a built-in that follows from where the invocation `index` of `group` stands.
    pub fn built_in(
        &self,
        program: &Program,
        group: [u32; 3],
        index: u32,
        slot: Slot,
    ) -> Option<u64> {
        let SlotName::BuiltIn(built_in) = slot.name else {
            return None;
        };
        let (size, axis) = (program.workgroup_size, slot.component.min(2) as usize);
        let local = [
            index % size[0],
            index / size[0] % size[1],
            index / size[0] / size[1],
        ];
        let lane = index % self.subgroup_size;
        let (all, below) = (u128::MAX >> (128 - self.subgroup_size), (1u128 << lane) - 1);
        let word = |mask: u128| ((mask & all) >> (32 * slot.component.min(3))) as u32;
        let value = match built_in {
            BuiltIn::NumWorkgroups => self.group_count[axis],
            BuiltIn::WorkgroupSize => size[axis],
            BuiltIn::WorkgroupId => group[axis],
            BuiltIn::LocalInvocationId => local[axis],
            BuiltIn::GlobalInvocationId => group[axis]
                .wrapping_mul(size[axis])
                .wrapping_add(local[axis]),
            BuiltIn::LocalInvocationIndex => index,
            BuiltIn::InvocationId if program.model == ExecutionModel::TessellationControl => index,
            BuiltIn::SubgroupSize => self.subgroup_size,
            BuiltIn::NumSubgroups => size.iter().product::<u32>().div_ceil(self.subgroup_size),
            BuiltIn::SubgroupId => index / self.subgroup_size,
            BuiltIn::SubgroupLocalInvocationId => lane,
            BuiltIn::SubgroupEqMask => word(1 << lane),
            BuiltIn::SubgroupLtMask => word(below),
            BuiltIn::SubgroupLeMask => word(below | 1 << lane),
            BuiltIn::SubgroupGtMask => word(!(below | 1 << lane)),
            BuiltIn::SubgroupGeMask => word(!below),
            BuiltIn::HelperInvocation => 0,
            _ => return None,
        };
        Some(value.into())
    }
}
