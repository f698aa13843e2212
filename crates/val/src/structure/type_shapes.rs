//! Types are put together from the right parts. Every later rule relies on it.

use spirvana_eval::Encoding;
use spirvana_grammar::TensorClampMode;

use super::rules::*;
use crate::prelude::*;

/// The most dimensions that a tensor layout or a tensor view can have.
const MAX_DIMENSIONS: u64 = 5;

pub(crate) fn check_type(m: &Module, ty: Type) -> Check {
    let inst = ty.def();
    let args = inst.args();
    match ty.op {
        Op::TypeInt => integer(views::TypeInt::read(args)),
        Op::TypeFloat => float(ty),
        Op::TypeVector | Op::TypeVectorIdEXT => vector(m, ty),
        Op::TypeMatrix => matrix(m, views::TypeMatrix::read(args)),
        Op::TypeArray => {
            let array = views::TypeArray::read(args);
            concrete_part(m, array.element_type, TYPE_ARRAY)?;
            positive_constant(m, array.length, "Length", TYPE_ARRAY)
        }
        Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX => {
            let array = views::TypeRuntimeArray::read(args);
            concrete_part(m, array.element_type, TYPE_ARRAY)
        }
        Op::TypeStruct => inst
            .ids()
            .try_for_each(|id| concrete_part(m, id, TYPE_STRUCT)),
        Op::TypePointer => part(m, views::TypePointer::read(args).ty, TYPE_POINTER).map(drop),
        Op::TypeFunction => inst
            .ids()
            .try_for_each(|id| part(m, id, TYPE_FUNCTION).map(drop)),
        Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => cooperative_matrix(m, inst),
        Op::TypeTensorARM => tensor(m, views::TypeTensorARM::read(args)),
        Op::TypeTensorLayoutNV => tensor_layout(m, views::TypeTensorLayoutNV::read(args)),
        Op::TypeTensorViewNV => tensor_view(m, views::TypeTensorViewNV::read(args)),
        Op::TypeGraphARM => super::graphs::graph_type(m, inst),
        _ => Ok(()),
    }
}

fn integer(views::TypeInt { width, signedness }: views::TypeInt) -> Check {
    ensure!(width > 0, TYPE_NUMBER, "an integer needs at least one bit");
    ensure!(
        signedness <= 1,
        TYPE_NUMBER,
        "Signedness must be 0 or 1, found {signedness}"
    );
    Ok(())
}

fn matrix(m: &Module, matrix: views::TypeMatrix) -> Check {
    let column = part(m, matrix.column_type, TYPE_MATRIX)?;
    let is_float_vector = column.op == Op::TypeVector && column.scalar == Op::TypeFloat;
    expect!(
        is_float_vector,
        TYPE_MATRIX,
        "Column Type",
        column,
        "a float vector"
    );
    let count = matrix.column_count;
    ensure!(
        (2..=4).contains(&count),
        TYPE_MATRIX,
        "a matrix has 2, 3 or 4 columns, not {count}"
    );
    Ok(())
}

fn cooperative_matrix(m: &Module, inst: Instruction) -> Check {
    const RULE: Rule = TYPE_COOPERATIVE_MATRIX;
    let matrix = views::TypeCooperativeMatrixKHR::read(inst.args());
    let component = part(m, matrix.component_type, RULE)?;
    expect!(
        component.is_int() || component.is_float(),
        RULE,
        "Component Type",
        component,
        "an integer or a float"
    );
    integer_constant(m, matrix.scope, "Scope", RULE)?;
    integer_constant(m, matrix.rows, "Rows", RULE)?;
    integer_constant(m, matrix.columns, "Columns", RULE)?;
    if inst.op == Op::TypeCooperativeMatrixKHR {
        integer_constant(m, matrix.usage, "Use", RULE)?;
    }
    Ok(())
}

fn float(ty: Type) -> Check {
    let widths: &[u32] = match ty.encoding.and_then(Encoding::named) {
        Some(encoding) => &[encoding.width()],
        None => &[16, 32, 64],
    };
    let encoding = std::fmt::from_fn(move |f| match ty.encoding {
        Some(encoding) => write!(f, "the {encoding} encoding"),
        None => f.write_str("no encoding"),
    });
    ensure!(
        widths.contains(&ty.width),
        TYPE_NUMBER,
        "a float with {encoding} has {} bits, not {}",
        alternatives(widths),
        ty.width
    );
    Ok(())
}

fn vector(m: &Module, ty: Type) -> Check {
    let operands = views::TypeVector::read(ty.def().args());
    let component = part(m, operands.component_type, TYPE_VECTOR)?;
    let is_gathered =
        component.op == Op::TypePointer && m.has(Capability::MaskedGatherScatterINTEL);
    expect!(
        component.is_scalar() || is_gathered,
        TYPE_VECTOR,
        "Component Type",
        component,
        "a scalar"
    );
    if ty.op == Op::TypeVectorIdEXT {
        let is_allowed = !component.is_bool() || m.has(Capability::LongVectorEXT);
        expect!(
            is_allowed,
            TYPE_VECTOR,
            "Component Type",
            component,
            "an integer or a float"
        );
        let count = m.type_of(operands.component_count);
        expect!(
            count.is_int_of(32),
            TYPE_VECTOR,
            "Component Count",
            count,
            "a 32-bit integer"
        );
        return positive_constant(m, operands.component_count, "Component Count", TYPE_VECTOR);
    }
    let is_long = m.has(Capability::LongVectorEXT);
    match ty.count {
        2..=4 => Ok(()),
        1.. if is_long => Ok(()),
        8 | 16 if m.has(Capability::Vector16) => Ok(()),
        count @ (8 | 16) => {
            fail!(
                TYPE_VECTOR.vuid("None-12295"),
                "{count} components need the capability Vector16 or LongVectorEXT"
            )
        }
        count => fail!(
            TYPE_VECTOR.vuid("None-12295"),
            "a vector has 2, 3 or 4 components, not {count}"
        ),
    }
}

fn tensor(m: &Module, tensor: views::TypeTensorARM) -> Check {
    let element = part(m, tensor.element_type, TYPE_TENSOR)?;
    expect!(
        element.is_scalar(),
        TYPE_TENSOR,
        "Element Type",
        element,
        "a scalar"
    );
    let Some(rank) = tensor.rank else {
        return Ok(());
    };
    positive_constant(m, rank, "Rank", TYPE_TENSOR)?;

    let Some(shape) = tensor.shape else {
        return Ok(());
    };
    ensure!(
        m.def(shape).op.is_constant(),
        TYPE_TENSOR.about(shape),
        "Shape must be a constant"
    );
    let array = m.type_of(shape);
    let is_list = array.op == Op::TypeArray && array.element().is_int();
    let has_rank = array.count == 0
        || m.constant(rank)
            .is_none_or(|rank| rank == array.count.into());
    expect!(
        is_list && has_rank,
        TYPE_TENSOR,
        "Shape",
        array,
        "an array of Rank integers"
    );
    for size in m.def(shape).ids() {
        ensure!(
            m.constant(size) != Some(0),
            TYPE_TENSOR.about(shape),
            "each size in Shape must be at least 1"
        );
    }
    Ok(())
}

fn tensor_layout(m: &Module, layout: views::TypeTensorLayoutNV) -> Check {
    dimensions(m, layout.dim)?;
    if let Some(mode) = tensor_word(m, layout.clamp_mode, "ClampMode")? {
        ensure!(
            TensorClampMode(mode as u32).info().is_some(),
            TYPE_TENSOR,
            "ClampMode is not a TensorClampMode"
        );
    }
    Ok(())
}

fn tensor_view(m: &Module, view: views::TypeTensorViewNV) -> Check {
    let dimensions = dimensions(m, view.dim)?;
    let flag = m.type_of(view.has_dimensions);
    expect!(
        flag.is_bool(),
        TYPE_TENSOR,
        "HasDimensions",
        flag,
        "a Boolean"
    );

    let permutation = view.p;
    let count = permutation.len() as u64;
    ensure!(
        dimensions.is_none_or(|dimensions| dimensions == count),
        TYPE_TENSOR,
        "the permutation must have Dim values, not {count}"
    );
    let mut is_named = [false; MAX_DIMENSIONS as usize];
    for &id in permutation {
        let Some(dimension) = tensor_word(m, id, "a dimension of the permutation")? else {
            continue;
        };
        let is_new = dimension < count.min(MAX_DIMENSIONS) && !is_named[dimension as usize];
        ensure!(
            is_new,
            TYPE_TENSOR.about(id),
            "the permutation must name each of its {count} dimensions once"
        );
        is_named[dimension as usize] = true;
    }
    Ok(())
}

fn dimensions(m: &Module, id: u32) -> Check<Option<u64>> {
    let count = tensor_word(m, id, "Dim")?;
    ensure!(
        count.is_none_or(|count| (1..=MAX_DIMENSIONS).contains(&count)),
        TYPE_TENSOR,
        "Dim must be from 1 to {MAX_DIMENSIONS}"
    );
    Ok(count)
}

/// Checks that `id` is a 32-bit integer, and gives its value if that is known.
fn tensor_word(m: &Module, id: u32, name: &str) -> Check<Option<u64>> {
    let ty = m.type_of(id);
    expect!(ty.is_int_of(32), TYPE_TENSOR, name, ty, "a 32-bit integer");
    Ok(m.constant(id))
}

/// The type `id`, which another type is made of.
fn part<'a>(m: &'a Module, id: u32, rule: Rule) -> Check<Type<'a>> {
    ensure!(
        m.ty(id).exists(),
        rule.about(id),
        "{} is not a type",
        m.name(id)
    );
    Ok(m.ty(id))
}

fn concrete_part(m: &Module, id: u32, rule: Rule) -> Check {
    ensure!(
        !part(m, id, rule)?.is_void(),
        rule,
        "nothing can have the void type {}",
        m.name(id)
    );
    Ok(())
}

fn integer_constant(m: &Module, id: u32, name: &str, rule: Rule) -> Check {
    let is_constant = m.def(id).op.is_constant() && m.type_of(id).is_int();
    ensure!(
        is_constant,
        rule.about(id),
        "{name} must be an integer constant, found {}",
        m.name(id)
    );
    Ok(())
}

fn positive_constant(m: &Module, id: u32, name: &str, rule: Rule) -> Check {
    integer_constant(m, id, name, rule)?;
    if let Some(value) = m.signed_constant(id) {
        // An unsigned 64-bit value can read as negative.
        let is_huge = value < 0 && !m.type_of(id).signed;
        ensure!(
            value > 0 || is_huge,
            rule.about(id),
            "{name} must be at least 1, found {value}"
        );
    }
    Ok(())
}
