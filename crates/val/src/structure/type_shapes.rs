//! Types are put together from the right parts. Every later rule relies on it.

use super::rules::*;
use crate::prelude::*;

pub(crate) fn check_type(m: &Module, ty: Type) -> Check {
    let inst = ty.def();
    match ty.op {
        Op::TypeInt => {
            ensure!(
                ty.width > 0,
                TYPE_NUMBER,
                "an integer needs at least one bit"
            );
            ensure!(
                inst.arg(1) <= 1,
                TYPE_NUMBER,
                "Signedness must be 0 or 1, found {}",
                inst.arg(1)
            );
        }
        Op::TypeFloat => float(ty)?,
        Op::TypeVector | Op::TypeVectorIdEXT => vector(m, ty)?,
        Op::TypeMatrix => {
            let column = part(m, inst.arg(0), TYPE_MATRIX)?;
            expect!(
                column.op == Op::TypeVector && column.scalar == Op::TypeFloat,
                TYPE_MATRIX,
                "Column Type",
                column,
                "a float vector"
            );
            ensure!(
                (2..=4).contains(&ty.count),
                TYPE_MATRIX,
                "a matrix has 2, 3 or 4 columns, not {}",
                ty.count
            );
        }
        Op::TypeArray => {
            concrete_part(m, inst.arg(0), TYPE_ARRAY)?;
            positive_constant(m, inst.arg(1), "Length", TYPE_ARRAY)?;
        }
        Op::TypeRuntimeArray | Op::TypeNodePayloadArrayAMDX => {
            concrete_part(m, inst.arg(0), TYPE_ARRAY)?
        }
        Op::TypeStruct => inst
            .ids()
            .try_for_each(|member| concrete_part(m, member, TYPE_STRUCT))?,
        Op::TypePointer => drop(part(m, inst.arg(1), TYPE_POINTER)?),
        Op::TypeFunction => inst
            .ids()
            .try_for_each(|id| part(m, id, TYPE_FUNCTION).map(drop))?,
        Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => {
            let rule = TYPE_COOPERATIVE_MATRIX;
            let component = part(m, inst.arg(0), rule)?;
            expect!(
                component.is_int() || component.is_float(),
                rule,
                "Component Type",
                component,
                "an integer or a float"
            );
            for (id, name) in inst.ids().skip(1).zip(["Scope", "Rows", "Columns", "Use"]) {
                integer_constant(m, id, name, rule)?;
            }
        }
        Op::TypeTensorARM => tensor(m, inst)?,
        Op::TypeTensorLayoutNV | Op::TypeTensorViewNV => tensor_addressing(m, inst)?,
        Op::TypeGraphARM => super::graphs::graph_type(m, inst)?,
        _ => {}
    }
    Ok(())
}

fn float(ty: Type) -> Check {
    use spirvana_grammar::FPEncoding as E;
    let widths: &[u32] = match ty.encoding {
        None => &[16, 32, 64],
        Some(E::BFloat16KHR) => &[16],
        Some(E::Float6E2M3EXT | E::Float6E3M2EXT) => &[6],
        Some(E::Float4E2M1EXT) => &[4],
        Some(_) => &[8],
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
    let inst = ty.def();
    let component = part(m, inst.arg(0), TYPE_VECTOR)?;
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
        let count = m.arg_type(inst, 1);
        expect!(
            count.is_int_of(32),
            TYPE_VECTOR,
            "Component Count",
            count,
            "a 32-bit integer"
        );
        return positive_constant(m, inst.arg(1), "Component Count", TYPE_VECTOR);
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

fn tensor(m: &Module, inst: Instruction) -> Check {
    let element = part(m, inst.arg(0), TYPE_TENSOR)?;
    expect!(
        element.is_scalar(),
        TYPE_TENSOR,
        "Element Type",
        element,
        "a scalar"
    );
    let &[_, rank, ref shape @ ..] = inst.args() else {
        return Ok(());
    };
    positive_constant(m, rank, "Rank", TYPE_TENSOR)?;
    let &[shape] = shape else { return Ok(()) };
    ensure!(
        m.def(shape).op.is_constant(),
        TYPE_TENSOR.about(shape),
        "Shape must be a constant"
    );
    let array = m.type_of(shape);
    let has_rank = array.count == 0
        || m.constant(rank)
            .is_none_or(|rank| rank == array.count.into());
    let is_list = array.op == Op::TypeArray && array.element().is_int();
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

fn tensor_addressing(m: &Module, inst: Instruction) -> Check {
    let int32 = |id, name| -> Check<Option<u64>> {
        expect!(
            m.type_of(id).is_int_of(32),
            TYPE_TENSOR,
            name,
            m.type_of(id),
            "a 32-bit integer"
        );
        Ok(m.constant(id))
    };
    let dimensions = int32(inst.arg(0), "Dim")?;
    ensure!(
        dimensions.is_none_or(|count| (1..=5).contains(&count)),
        TYPE_TENSOR,
        "Dim must be from 1 to 5"
    );
    if inst.op == Op::TypeTensorLayoutNV {
        let is_mode = |mode| {
            spirvana_grammar::TensorClampMode(mode as u32)
                .info()
                .is_some()
        };
        ensure!(
            int32(inst.arg(1), "ClampMode")?.is_none_or(is_mode),
            TYPE_TENSOR,
            "ClampMode is not a TensorClampMode"
        );
        return Ok(());
    }
    expect!(
        m.arg_type(inst, 1).is_bool(),
        TYPE_TENSOR,
        "HasDimensions",
        m.arg_type(inst, 1),
        "a Boolean"
    );
    let order = &inst.args()[2..];
    let count = order.len() as u64;
    ensure!(
        dimensions.is_none_or(|dimensions| dimensions == count),
        TYPE_TENSOR,
        "the permutation must have Dim values, not {count}"
    );
    let mut seen = 0;
    for &id in order {
        if let Some(dimension) = int32(id, "a dimension of the permutation")? {
            let is_new = dimension < count.min(5) && seen & 1 << dimension == 0;
            ensure!(
                is_new,
                TYPE_TENSOR.about(id),
                "the permutation must name each of its {count} dimensions once"
            );
            seen |= 1 << dimension;
        }
    }
    Ok(())
}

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
        ensure!(
            value > 0 || value < 0 && !m.type_of(id).signed,
            rule.about(id),
            "{name} must be at least 1, found {value}"
        );
    }
    Ok(())
}
