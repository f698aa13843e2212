//! Flattens arrays of arrays of resources, which Vulkan does not have. The elements keep their
//! row-major order.
//!
//! ```text
//! %t = OpVariable image[2][3]            %t = OpVariable image[6]
//! %p = OpAccessChain %t %i %j      =>    %p = OpAccessChain %t (%i * 3 + %j)
//! ```

use spirvana_ir::prelude::*;

/// How many resources one step in a dimension passes, as a constant. None stands for one.
type Stride = Option<Id>;

pub fn run(module: &mut Module, context: &mut Context) -> PassResult {
    let variables: Vec<NestedResource> = module
        .section(Section::Globals)
        .filter_map(|id| NestedResource::of(module, id))
        .collect();
    for nested in variables {
        if let Some(user) = nested.user_of_an_array(module) {
            let op = module.op(user);
            let message = format!(
                "an array of arrays of resources stays, since {op} takes it or a row as a whole"
            );
            context.warn(user, message);
            continue;
        }
        let strides = nested.flatten_type(module)?;
        flatten_uses(module, nested.variable, &strides);
    }
    Ok(())
}

/// A variable that holds an array of arrays of resources.
struct NestedResource {
    variable: Id,
    class: StorageClass,
    /// The outermost array.
    ty: Id,
    /// The type of one resource.
    element: Id,
}

impl NestedResource {
    fn of(module: &Module, variable: Id) -> Option<Self> {
        let class = Variable::of(module, variable)?.class;
        let ty = module.pointee(variable)?;
        let element = module.without_arrays(ty);
        let is_resource = match class {
            StorageClass::Uniform | StorageClass::StorageBuffer => true,
            StorageClass::UniformConstant => matches!(
                module.type_info(element),
                Type::Opaque | Type::SampledImage { .. }
            ),
            _ => false,
        };
        let is_nested = element != ty && module.part_type(ty, 0) != Some(element);
        (is_resource && is_nested).then_some(Self {
            variable,
            class,
            ty,
            element,
        })
    }

    /// An instruction that needs more than one of the resources, other than to index them.
    fn user_of_an_array(&self, module: &Module) -> Option<Id> {
        let is_row = |ty| ty != self.element && module.without_arrays(ty) == self.element;
        let mut pending = vec![self.variable];
        while let Some(pointer) = pending.pop() {
            for user in users_in_code(module, pointer) {
                if AccessChain::of(module, user).is_none() && module.op(user) != Op::CopyObject {
                    return Some(user);
                }
                if module.pointee(user).is_some_and(is_row) {
                    pending.push(user);
                }
            }
        }
        None
    }

    /// Retypes the variable, and gives the stride of each dimension, outermost first.
    fn flatten_type(&self, module: &mut Module) -> Result<Vec<Stride>, PassError> {
        let fail = |message| PassError::new(self.variable, message);
        // Only the outermost dimension may have no length.
        let mut lengths = Vec::new();
        let mut ty = self.ty;
        loop {
            match module.type_info(ty) {
                Type::Array { element, length } => {
                    lengths.push(Some(length));
                    ty = element;
                }
                Type::RuntimeArray { element } if lengths.is_empty() => {
                    lengths.push(None);
                    ty = element;
                }
                Type::RuntimeArray { .. } => return Err(fail("an inner dimension has no length")),
                _ => break,
            }
        }

        let mut strides = Vec::new();
        let mut size = None;
        for length in lengths.into_iter().rev() {
            strides.push(size);
            size =
                match length {
                    Some(length) => Some(product(module, size, length).ok_or_else(|| {
                        fail("the flattened array's length does not fit in 32 bits")
                    })?),
                    None => None,
                };
        }
        strides.reverse();

        let array = match size {
            Some(size) => module.array_type(self.element, size),
            None => module.intern(Op::TypeRuntimeArray, Id::NONE, &args![self.element]),
        };
        let pointer = module.pointer_type(self.class, array);
        module.set_type(self.variable, pointer);
        Ok(strides)
    }
}

/// Decorations and reflection may name an array too, and do not mind its type.
fn users_in_code(module: &Module, pointer: Id) -> Vec<Id> {
    let users = module.users(pointer);
    users.filter(|&user| !module.is_global(user)).collect()
}

/// `stride` times `length` as a 32-bit constant, which follows specialization.
fn product(module: &mut Module, stride: Stride, length: Id) -> Option<Id> {
    let length = match module.constant_bits(length) {
        Some(value) => module.u32_constant(value.try_into().ok()?),
        None if is_32_bits(module, length) => length,
        None => return None,
    };
    let Some(stride) = stride else {
        return Some(length);
    };
    if let Some(stride) = module.constant_u32(stride)
        && let Some(length) = module.constant_u32(length)
    {
        return Some(module.u32_constant(stride.checked_mul(length)?));
    }
    let uint = module.int_type(32, false);
    let operands = args![Op::IMul.number(), stride, length];
    Some(module.add(Section::Globals, Op::SpecConstantOp, uint, operands))
}

fn is_32_bits(module: &Module, value: Id) -> bool {
    module.scalar_width(module.ty(value)) == Some(32)
}

/// A pointer to the whole array or to one of its rows.
#[derive(Clone, Copy)]
struct Row {
    pointer: Id,
    /// How many dimensions are indexed.
    depth: usize,
    /// The flat index that their indices add up to.
    offset: Option<Id>,
    is_non_uniform: bool,
}

fn flatten_uses(module: &mut Module, variable: Id, strides: &[Stride]) {
    let mut pending = vec![Row {
        pointer: variable,
        depth: 0,
        offset: None,
        is_non_uniform: false,
    }];
    while let Some(row) = pending.pop() {
        for user in users_in_code(module, row.pointer) {
            // A copy has its operand where a chain has its base, and no indices.
            let indices = module.operands(user).after(AccessChain::INDICES).to_vec();
            let dimensions_left = strides.len() - row.depth;
            let (into_rows, into_resource) = indices.split_at(indices.len().min(dimensions_left));
            let next = row.descend(module, user, into_rows, strides);
            if next.depth < strides.len() {
                // It goes once its own users are done. Until then it must not keep the old types.
                module.set_type(user, module.ty(variable));
                pending.push(next);
                continue;
            }

            let offset = next.offset.expect("every dimension is indexed");
            let base = if row.depth == 0 {
                row.pointer
            } else {
                variable
            };
            let rest = into_resource.iter().copied().map(Arg::Id);
            module.set_args(user, args![base, offset].into_iter().chain(rest));
            if next.is_non_uniform {
                module.decorate(offset, Decoration::NonUniform, &[]);
                module.decorate(user, Decoration::NonUniform, &[]);
            }
        }
        if row.depth > 0 {
            module.remove(row.pointer);
        }
    }
}

impl Row {
    /// What `user` gives, which applies `indices` to this row.
    fn descend(self, module: &mut Module, user: Id, indices: &[Id], strides: &[Stride]) -> Self {
        let is_marked = |&id: &Id| module.has_decoration(id, Decoration::NonUniform);
        let is_non_uniform =
            self.is_non_uniform || is_marked(&user) || indices.iter().any(is_marked);

        let uint = module.int_type(32, false);
        let mut code = module.before(user);
        let mut offset = self.offset;
        for (&index, &stride) in indices.iter().zip(&strides[self.depth..]) {
            let mut term = index;
            if !is_32_bits(code.module, term) {
                term = code.op(Op::SConvert, uint, &[term]);
            }
            if let Some(stride) = stride {
                term = code.op(Op::IMul, uint, &[term, stride]);
            }
            if let Some(earlier) = offset {
                term = code.op(Op::IAdd, uint, &[earlier, term]);
            }
            offset = Some(term);
        }
        Self {
            pointer: user,
            depth: self.depth + indices.len(),
            offset,
            is_non_uniform,
        }
    }
}
