//! Flattens arrays of arrays of resources, which Vulkan does not have. The elements keep their row-major order.
//!
//! ```text
//! %t = OpVariable image[2][3]            %t = OpVariable image[6]
//! %p = OpAccessChain %t %i %j      =>    %p = OpAccessChain %t (%i * 3 + %j)
//! ```

use spirvana_ir::prelude::*;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let variables: Vec<Id> = module
        .section(Section::Globals)
        .filter(|&id| is_nested_resource(module, id))
        .collect();
    for variable in variables {
        if let Some(user) = user_of_an_array(module, variable) {
            let op = module.op(user);
            context.warn(
                user,
                format!(
                    "an array of arrays of resources stays, since {op} takes it or a row as a whole"
                ),
            );
            continue;
        }
        let strides = flatten_type(module, variable)?;
        flatten_uses(module, variable, &strides);
    }
    Ok(())
}

fn is_nested_resource(module: &Module, id: Id) -> bool {
    let Some((Variable { class, .. }, ty)) = Variable::of(module, id).zip(module.pointee(id))
    else {
        return false;
    };
    let element = module.without_arrays(ty);
    let is_resource = match class {
        StorageClass::Uniform | StorageClass::StorageBuffer => true,
        StorageClass::UniformConstant => matches!(
            module.type_info(element),
            Type::Opaque | Type::SampledImage { .. }
        ),
        _ => false,
    };
    is_resource && element != ty && module.part_type(ty, 0) != Some(element)
}

/// An instruction that needs more than one of the resources of `variable`, other than to index them.
fn user_of_an_array(module: &Module, variable: Id) -> Option<Id> {
    let element = module.without_arrays(module.pointee(variable)?);
    let mut pending = vec![variable];
    while let Some(pointer) = pending.pop() {
        for user in users_in_code(module, pointer) {
            if AccessChain::of(module, user).is_none() && module.op(user) != Op::CopyObject {
                return Some(user);
            }
            let is_row = module
                .pointee(user)
                .is_some_and(|ty| ty != element && module.without_arrays(ty) == element);
            pending.extend(is_row.then_some(user));
        }
    }
    None
}

/// Decorations and reflection may name an array too, and do not mind its type.
fn users_in_code(module: &Module, pointer: Id) -> Vec<Id> {
    module
        .users(pointer)
        .filter(|&user| !module.is_global(user))
        .collect()
}

/// Retypes `variable`, and gives the stride of each dimension; none stands for one.
fn flatten_type(module: &mut Module, variable: Id) -> Result<Vec<Option<Id>>, PassError> {
    let (mut lengths, mut element) = (Vec::new(), module.pointee(variable).unwrap_or_default());
    loop {
        let (inner, length) = match module.type_info(element) {
            Type::Array { element, length } => (element, Some(length)),
            Type::RuntimeArray { element } if lengths.is_empty() => (element, None),
            Type::RuntimeArray { .. } => {
                return Err(PassError::new(variable, "an inner dimension has no length"));
            }
            _ => break,
        };
        lengths.push(length);
        element = inner;
    }
    let (mut strides, mut size) = (Vec::new(), None);
    for length in lengths.into_iter().rev() {
        strides.push(size);
        let too_long = || {
            PassError::new(
                variable,
                "the flattened array's length does not fit in 32 bits",
            )
        };
        size = length
            .map(|length| product(module, size, length).ok_or_else(too_long))
            .transpose()?;
    }
    let array = match size {
        Some(size) => module.array_type(element, size),
        None => module.intern(Op::TypeRuntimeArray, Id::NONE, &args![element]),
    };
    let class = module
        .storage_class(variable)
        .unwrap_or(StorageClass::UniformConstant);
    let pointer = module.pointer_type(class, array);
    module.set_type(variable, pointer);
    strides.reverse();
    Ok(strides)
}

/// `size` times `length` as a 32-bit constant, which follows specialization.
fn product(module: &mut Module, size: Option<Id>, length: Id) -> Option<Id> {
    let length = match module.constant_bits(length) {
        Some(value) => module.u32_constant(value.try_into().ok()?),
        None => Some(length).filter(|_| module.scalar_width(module.ty(length)) == Some(32))?,
    };
    let Some(size) = size else {
        return Some(length);
    };
    if let Some((size, length)) = module.constant_u32(size).zip(module.constant_u32(length)) {
        return Some(module.u32_constant(size.checked_mul(length)?));
    }
    let uint = module.int_type(32, false);
    Some(module.add(
        Section::Globals,
        Op::SpecConstantOp,
        uint,
        args![Op::IMul.number(), size, length],
    ))
}

/// A pointer to the whole array or to one of its rows.
#[derive(Clone, Copy)]
struct Row {
    pointer: Id,
    /// How many dimensions are indexed, and the flat index that they add up to.
    depth: usize,
    offset: Option<Id>,
    is_non_uniform: bool,
}

fn flatten_uses(module: &mut Module, variable: Id, strides: &[Option<Id>]) {
    let mut pending = vec![Row {
        pointer: variable,
        depth: 0,
        offset: None,
        is_non_uniform: false,
    }];
    while let Some(row) = pending.pop() {
        for user in users_in_code(module, row.pointer) {
            let indices = AccessChain::of(module, user)
                .map(|chain| chain.indices.to_vec())
                .unwrap_or_default();
            let (outer, inner) = indices.split_at(indices.len().min(strides.len() - row.depth));
            let next = descend(module, row, user, outer, strides);
            if next.depth < strides.len() {
                pending.push(next);
                module.set_type(user, module.ty(variable));
                continue;
            }
            let base = if row.depth == 0 {
                row.pointer
            } else {
                variable
            };
            module.set_args(
                user,
                [base]
                    .iter()
                    .chain(&next.offset)
                    .chain(inner)
                    .map(|&id| id.into()),
            );
            if next.is_non_uniform {
                next.offset
                    .into_iter()
                    .chain([user])
                    .for_each(|id| module.decorate(id, Decoration::NonUniform, &[]));
            }
        }
        if row.depth > 0 {
            module.remove(row.pointer);
        }
    }
}

/// Adds to `row` the `indices` that `user` applies to it.
fn descend(
    module: &mut Module,
    mut row: Row,
    user: Id,
    indices: &[Id],
    strides: &[Option<Id>],
) -> Row {
    let uint = module.int_type(32, false);
    row.is_non_uniform |= indices
        .iter()
        .chain([&user])
        .any(|&id| module.has_decoration(id, Decoration::NonUniform));
    let mut code = module.before(user);
    for (&index, stride) in indices.iter().zip(&strides[row.depth..]) {
        let is_32_bits = code.module.scalar_width(code.module.ty(index)) == Some(32);
        let index = if is_32_bits {
            index
        } else {
            code.op(Op::SConvert, uint, &[index])
        };
        let term = stride.map_or(index, |stride| code.op(Op::IMul, uint, &[index, stride]));
        row.offset = Some(
            row.offset
                .map_or(term, |offset| code.op(Op::IAdd, uint, &[offset, term])),
        );
    }
    Row {
        pointer: user,
        depth: row.depth + indices.len(),
        ..row
    }
}
