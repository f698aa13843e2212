//! The functions that cooperative matrix instructions call for each element.

use spirvana_grammar::{Class, OperandKind, TensorAddressingOperands as Mask};

use super::ELEMENT;
use crate::instructions::prelude::*;
use crate::instructions::tensor::{VIEW, rank};

/// Checks that the function `id` returns `returned` and that its parameters start with `leading`.
/// Gives the types of its further parameters. `role` is its name in messages.
fn callback<'a>(
    site: &Site<'a>,
    id: u32,
    role: &str,
    returned: &Spec,
    leading: &[Spec],
) -> Check<&'a [u32]> {
    let m = site.m;
    let function = m.def(id);
    ensure!(
        function.op == Op::Function,
        OPERAND_ORIGIN.about(id),
        "{role} must be an OpFunction, found {}",
        m.name(id)
    );
    let result = m.result_type(function);
    expect!(
        returned.accepts_type(site, result),
        COOPERATIVE_FUNCTION.about(id),
        format_args!("the result of {role}"),
        result,
        "{}",
        returned.describe(site)
    );

    let mut parameters = m.parameter_types(function).iter();
    for (spec, number) in leading.iter().zip(1..) {
        // A parameter that is missing has no type.
        let ty = m.ty(parameters.next().copied().unwrap_or(0));
        expect!(
            spec.accepts_type(site, ty),
            COOPERATIVE_FUNCTION.about(id),
            format_args!("parameter {number} of {role}"),
            ty,
            "{}",
            spec.describe(site)
        );
    }
    Ok(parameters.as_slice())
}

pub(super) fn combiner(site: &Site) -> Check {
    let id = views::CooperativeMatrixReduceEXT::read(site.operands).combine_func;
    let further = callback(site, id, "CombineFunc", &COMPONENT, &[COMPONENT; 2])?;
    ensure!(
        further.is_empty(),
        COOPERATIVE_FUNCTION.about(id),
        "CombineFunc must have 2 parameters, found {}",
        further.len() + 2
    );
    Ok(())
}

/// The function takes a row, a column and an element, and then the instruction's optional operands.
pub(super) fn per_element(site: &Site) -> Check {
    let m = site.m;
    let call = views::CooperativeMatrixPerElementOpEXT::read(site.operands);
    let further = callback(
        site,
        call.func,
        "Func",
        &COMPONENT,
        &[INT32, INT32, COMPONENT],
    )?;
    ensure!(
        further.len() == call.operands.len(),
        COOPERATIVE_FUNCTION.about(call.func),
        "Func takes {} optional operands, found {}",
        further.len(),
        call.operands.len()
    );
    for (&operand, &parameter) in call.operands.iter().zip(further) {
        let mut passed = m.type_of(operand);
        // Of a matrix, the function gets the element in the same position.
        if passed.is_cooperative_matrix() {
            expect!(
                passed == site.result,
                OPERAND_TYPE,
                m.name(operand),
                passed,
                "of the type of Matrix ({})",
                site.result
            );
            passed = passed.element();
        }
        let parameter = m.ty(parameter);
        expect!(
            parameter == passed,
            COOPERATIVE_FUNCTION.about(call.func),
            format_args!("the parameter of Func for {}", m.name(operand)),
            parameter,
            "{passed}"
        );
    }
    Ok(())
}

/// The mask that ends a load or store through a tensor layout, and the ids that follow it.
pub(super) fn tensor_addressing(site: &Site) -> Check {
    const SEVERAL: Spec = ELEMENT
        .vector_of(2)
        .count(4)
        .count(8)
        .count(0)
        .made_as(RESULT);
    // The mask has no fixed place, since the memory operands before it vary in length.
    let mut kinds = site.inst.arg_kinds().iter();
    let Some(mut place) = kinds.position(|&kind| kind == OperandKind::TensorAddressingOperands)
    else {
        return Ok(());
    };
    let mask = Mask(site.word(place));
    if mask.contains(Mask::TensorView) {
        place += 1;
        site.expect(place, &VIEW)?;
    }

    let layout = site.ty(views::CooperativeMatrixLoadTensorNV::TENSOR_LAYOUT);
    let coordinates = Array(rank(site.m, layout), &INT32);
    let block = Pointer(&[StorageClass::PhysicalStorageBuffer], &ANY);
    let parameters = [block, coordinates, coordinates];
    for (bit, role, returned) in [
        (Mask::DecodeFunc, "DecodeFunc", COMPONENT),
        (Mask::DecodeVectorFunc, "DecodeVectorFunc", SEVERAL),
    ] {
        if !mask.contains(bit) {
            continue;
        }
        place += 1;
        ensure!(
            site.result.exists(),
            OPERAND_VALUE,
            "a store cannot have {role}"
        );
        ensure!(
            mask.contains(Mask::DecodeFunc),
            OPERAND_VALUE,
            "{role} needs DecodeFunc too"
        );
        callback(site, site.word(place), role, &returned, &parameters)?;
    }
    Ok(())
}

/// One invocation alone runs the function of a reduction or a per-element operation, so neither it
/// nor its callees can have a tangled instruction.
pub(in crate::instructions) fn check_untangled(m: &Module) {
    if !m.has(Capability::CooperativeMatrixReductionsEXT)
        && !m.has(Capability::CooperativeMatrixPerElementOperationsEXT)
    {
        return;
    }
    let mut visited = vec![false; m.functions.len()];
    for caller in m.instructions() {
        let id = match caller.op {
            Op::CooperativeMatrixReduceEXT => {
                caller.arg(views::CooperativeMatrixReduceEXT::COMBINE_FUNC)
            }
            Op::CooperativeMatrixPerElementOpEXT => {
                caller.arg(views::CooperativeMatrixPerElementOpEXT::FUNC)
            }
            _ => continue,
        };
        let Some(root) = m.function_named(id) else {
            continue;
        };
        m.calls.walk(root, |function| {
            if std::mem::replace(&mut visited[function], true) {
                return false;
            }
            let mut body = m.functions[function].instructions();
            if let Some(tangled) = body.find(|inst| is_tangled(inst.op)) {
                let failure = fail!(
                    COOPERATIVE_FUNCTION.about(caller.id()),
                    "{} needs other invocations, but {} calls it for single elements",
                    tangled.op,
                    caller.op
                );
                m.report(tangled, failure);
            }
            true
        });
    }
}

/// Whether several invocations must execute it together.
fn is_tangled(op: Op) -> bool {
    op.takes_derivatives()
        || matches!(op.info().class, Class::Group | Class::NonUniform)
        || matches!(
            op,
            Op::ControlBarrier
                | Op::CooperativeMatrixLoadKHR
                | Op::CooperativeMatrixStoreKHR
                | Op::CooperativeMatrixMulAddKHR
                | Op::CooperativeMatrixReduceEXT
                | Op::CooperativeMatrixConvertUseEXT
                | Op::CooperativeMatrixPerElementOpEXT
        )
}
