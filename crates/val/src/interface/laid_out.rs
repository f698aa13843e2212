//! Which types need an explicit layout, and under which rules.
//!
//! Types are declared from the inside out. One pass backward hands each demand on to the parts of a
//! type, and one pass forward meets them. So a type is looked at once for each set of rules,
//! however often it is used.

use spirvana_interface::LayoutRules;

use super::layout::LayoutChecker;
use super::rules::*;
use crate::memory::{Chain, Variable, root_variable};
use crate::prelude::*;

bitflags::bitflags! {
    /// What is asked of a type.
    #[derive(Clone, Copy)]
    struct Demands: u8 {
        /// It has all its offsets and strides.
        const EXPLICIT = 1;
        /// It is in a descriptor heap, where even an array of descriptors has a stride.
        const IN_HEAP = 1 << 1;
        const FOLLOWS_STD140 = 1 << 2;
        const FOLLOWS_STD430 = 1 << 3;
        const FOLLOWS_SCALAR = 1 << 4;
        /// It follows those rules at the very start of a buffer. Its parts do not inherit this.
        const STARTS_STD140 = 1 << 5;
        const STARTS_STD430 = 1 << 6;
    }
}

/// Each set of rules, the demand to follow it, and the demand to start a buffer under it. Nothing
/// straddles in the scalar layout, so where a buffer starts does not matter there.
const RULE_SETS: [(LayoutRules, Demands, Demands); 3] = [
    (
        LayoutRules::Std140,
        Demands::FOLLOWS_STD140,
        Demands::STARTS_STD140,
    ),
    (
        LayoutRules::Std430,
        Demands::FOLLOWS_STD430,
        Demands::STARTS_STD430,
    ),
    (
        LayoutRules::Scalar,
        Demands::FOLLOWS_SCALAR,
        Demands::empty(),
    ),
];

/// The demands on each type, by its position. It is empty until there is one.
#[derive(Default)]
struct Table(SmallVec<[Demands; 128]>);

impl Table {
    fn add(&mut self, m: &Module, ty: Type, demands: Demands) {
        if is_aggregate(ty) && !demands.is_empty() {
            self.0.resize(m.types().len(), Demands::empty());
            self.0[ty.position()] |= demands;
        }
    }
}

fn is_aggregate(ty: Type) -> bool {
    ty.is_struct() || ty.is_array()
}

pub(super) fn check(m: &Module) {
    if m.options.skip_block_layout {
        return;
    }
    let mut buffers = Table::default();
    let mut shader_records = Table::default();
    for &inst in &m.global_variables {
        let variable = Variable::new(m, inst);
        if let Some(block) = laid_out_block(m, variable) {
            let table = match variable.storage {
                StorageClass::ShaderRecordBufferKHR => &mut shader_records,
                _ => &mut buffers,
            };
            let mut demands = demands_on_root(m, variable.storage, block);
            if !m.is_vulkan() {
                // The rules for alignment are Vulkan's. SPIR-V itself asks only for the
                // decorations.
                demands &= Demands::EXPLICIT;
            }
            table.add(m, block, demands);
        }
    }
    add_accessed_types(m, &mut buffers);
    meet(m, buffers, |inst, result| m.report(inst, result));
    // Compilers pack shader records in ways that the options do not announce.
    if m.wants_warnings() {
        meet(m, shader_records, |inst, result| m.warn(inst, || result));
    }
}

/// The block that `variable` holds, or holds an array of.
fn laid_out_block<'a>(m: &Module, variable: Variable<'a>) -> Option<Type<'a>> {
    let resource = variable.data.without_outer_array();
    match variable.storage {
        StorageClass::Workgroup => {
            let is_explicit = m.has(Capability::WorkgroupMemoryExplicitLayoutKHR);
            (is_explicit && variable.data.is_block()).then_some(variable.data)
        }
        StorageClass::Uniform => resource.is_any_block().then_some(resource),
        StorageClass::UniformConstant => None,
        _ => resource.is_block().then_some(resource),
    }
}

/// Adds the types that physical and untyped pointers reach memory as.
fn add_accessed_types(m: &Module, table: &mut Table) {
    let has_untyped = m.is_vulkan() && m.has(Capability::UntypedPointersKHR);
    if !has_untyped && !m.has(Capability::PhysicalStorageBufferAddresses) {
        return;
    }
    let mut add = |storage, ty: Type| {
        let root = if ty.is_block_array() {
            ty.element()
        } else {
            ty
        };
        table.add(m, root, demands_on_root(m, storage, root));
    };
    for inst in m.instructions() {
        let result = m.result_type(inst);
        let physical = StorageClass::PhysicalStorageBuffer;
        if result.op == Op::TypePointer && result.storage == Some(physical) {
            add(physical, result.pointee());
        } else if has_untyped && let Some((pointer, ty)) = untyped_access(m, inst) {
            let is_heap = || root_variable(m, pointer).is_some_and(Variable::is_heap);
            match m.type_of(pointer).storage {
                Some(StorageClass::UniformConstant) if !is_heap() => {}
                Some(storage) => add(storage, ty),
                None => {}
            }
        }
    }
}

/// The pointer that `inst` goes through and the type that it sees there, if `inst` names that type.
fn untyped_access<'a>(m: &'a Module, inst: Instruction<'a>) -> Option<(u32, Type<'a>)> {
    let is_untyped = |pointer| m.type_of(pointer).op == Op::TypeUntypedPointerKHR;
    match inst.op {
        Op::Load => {
            let pointer = views::Load::read(inst.args()).pointer;
            is_untyped(pointer).then(|| (pointer, m.result_type(inst)))
        }
        Op::Store => {
            let store = views::Store::read(inst.args());
            is_untyped(store.pointer).then(|| (store.pointer, m.type_of(store.value)))
        }
        Op::UntypedArrayLengthKHR => {
            let length = views::UntypedArrayLengthKHR::read(inst.args());
            Some((length.pointer, m.ty(length.structure)))
        }
        op if op.is_untyped_access_chain() => {
            let chain = Chain::new(m, inst);
            Some((chain.base, chain.base_type))
        }
        _ => None,
    }
}

/// What is asked of a `ty` that starts a buffer in `storage`. UniformConstant stands for a heap.
fn demands_on_root(m: &Module, storage: StorageClass, ty: Type) -> Demands {
    let options = &m.options;
    let is_scalar = match storage {
        StorageClass::Workgroup if m.has(Capability::WorkgroupMemoryExplicitLayoutKHR) => {
            options.workgroup_scalar_block_layout
        }
        StorageClass::Uniform
        | StorageClass::UniformConstant
        | StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer
        | StorageClass::ShaderRecordBufferKHR
        | StorageClass::PushConstant => options.scalar_block_layout,
        _ => return Demands::empty(),
    };
    let is_uniform_block = storage == StorageClass::Uniform && !ty.is_buffer_block();
    let mut demands = if is_scalar {
        Demands::FOLLOWS_SCALAR
    } else if is_uniform_block && !options.uniform_buffer_standard_layout {
        Demands::FOLLOWS_STD140 | Demands::STARTS_STD140
    } else {
        Demands::FOLLOWS_STD430 | Demands::STARTS_STD430
    };
    demands.set(Demands::IN_HEAP, storage == StorageClass::UniformConstant);
    demands | Demands::EXPLICIT
}

/// Checks the types in `table` and all their parts.
fn meet(m: &Module, mut table: Table, report: impl Fn(Instruction, Check)) {
    if table.0.is_empty() {
        return;
    }
    for (position, ty) in m.types().enumerate().rev() {
        let inherited = table.0[position] - Demands::STARTS_STD140 - Demands::STARTS_STD430;
        if !inherited.is_empty() {
            for part in ty.members().chain([ty.element()]) {
                table.add(m, part, inherited);
            }
        }
    }

    let mut checkers = RULE_SETS.map(|(rules, ..)| LayoutChecker::new(m, rules));
    for (ty, &demands) in m.types().zip(&table.0) {
        if demands.is_empty() {
            continue;
        }
        let presence = if ty.is_struct() {
            check_member_decorations(ty)
        } else {
            check_has_stride(m, ty, demands)
        };
        if presence.is_err() {
            report(ty.def(), presence);
            continue;
        }
        for (checker, (_, follows, starts)) in checkers.iter_mut().zip(RULE_SETS) {
            if demands.intersects(follows) {
                report(ty.def(), checker.check(ty, demands.intersects(starts)));
            }
        }
    }
}

fn check_member_decorations(ty: Type) -> Check {
    for (index, member, decorations) in ty.decorated_members() {
        let has = |kind| decorations.iter().any(|decorated| decorated.kind == kind);
        let has_matrix = member.without_arrays().is_matrix();
        let missing = if !has(Decoration::Offset) && !has(Decoration::OffsetIdEXT) {
            "an Offset"
        } else if has_matrix && !has(Decoration::MatrixStride) {
            "a MatrixStride"
        } else if has_matrix && !has(Decoration::RowMajor) && !has(Decoration::ColMajor) {
            "RowMajor or ColMajor"
        } else {
            continue;
        };
        return fail!(
            LAYOUT_MISSING.about(member.id),
            "member {index} of {ty} needs {missing}, as it is laid out explicitly"
        );
    }
    Ok(())
}

fn check_has_stride(m: &Module, array: Type, demands: Demands) -> Check {
    // Outside a heap, each descriptor of an array is bound on its own.
    let is_bound = array.contains(Contains::DESCRIPTOR) && !demands.contains(Demands::IN_HEAP);
    ensure!(
        m.has_decoration(array.id, Decoration::ArrayStride)
            || m.has_decoration(array.id, Decoration::ArrayStrideIdEXT)
            || is_bound
            || array.is_block_array(),
        LAYOUT_MISSING,
        "{array} needs an ArrayStride, as it is laid out explicitly"
    );
    Ok(())
}
