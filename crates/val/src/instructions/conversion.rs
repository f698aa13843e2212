//! Conversions between numbers, pointers and handles.

use spirvana_grammar::{AddressingModel, FPEncoding};

use super::computable_result;
use super::prelude::*;

const TO_FLOAT: Spec = FLOATS.any_encoding().or_cooperative();
const FROM_FLOAT: Spec = TO_FLOAT.sized_as(RESULT);
const FROM_INT: Spec = INTS.or_cooperative().sized_as(RESULT);
const BITS: Spec = Either(&NUMBERS.any_encoding().or_cooperative(), &POINTER);
const FIELD: Spec = NUMBERS.any_encoding();
const SPECIFIC: Spec = Pointer(
    &[
        StorageClass::Workgroup,
        StorageClass::CrossWorkgroup,
        StorageClass::Function,
    ],
    &ANY,
);
const GENERIC: Spec = Pointer(&[StorageClass::Generic], &ANY);
pub(super) const WIDE_UINT: Spec = Either(&UINT.bits(64), &UINT32.vector_of(2));

signatures! { Op;
    ConvertFToU: [FROM_FLOAT] -> UINTS.or_cooperative(), then between_float_and_integer;
    ConvertFToS: [FROM_FLOAT] -> INTS.or_cooperative(), then between_float_and_integer;
    ConvertSToF ConvertUToF: [FROM_INT] -> TO_FLOAT, then between_float_and_integer;
    UConvert: [FROM_INT] -> UINTS.or_cooperative(), then integer_width;
    SConvert: [FROM_INT] -> INTS.or_cooperative(), then integer_width;
    FConvert: [FROM_FLOAT] -> TO_FLOAT, then between_floats;
    QuantizeToF16: [SAME] -> FLOATS.bits(32);
    SatConvertSToU SatConvertUToS: [INTS.sized_as(RESULT)] -> INTS;
    ConvertPtrToU: [] -> UINTS, then |site| address(site, 0, RESULT);
    ConvertUToPtr: [INTS] -> ANY, then |site| address(site, RESULT, 0);
    PtrCastToGeneric: [SPECIFIC] -> GENERIC, then pointer_cast;
    GenericCastToPtr GenericCastToPtrExplicit: [GENERIC] -> SPECIFIC, then pointer_cast;
    Bitcast: [BITS] -> BITS, then bitcast;
    BitcastExtractEXT: [ANY, INT] -> ANY, then extracted_field;
    ConvertFToBF16INTEL: [FLOATS.bits(32).sized_as(RESULT)] -> INTS.bits(16);
    ConvertBF16ToFINTEL: [INTS.bits(16).sized_as(RESULT)] -> FLOATS.bits(32);
    RoundFToTF32INTEL: [SAME] -> FLOATS.bits(32);
    ConvertUToImageNV ConvertHandleToImageINTEL: [INTS] -> Declared(Op::TypeImage);
    ConvertUToSamplerNV ConvertHandleToSamplerINTEL: [INTS] -> Declared(Op::TypeSampler);
    ConvertUToSampledImageNV ConvertHandleToSampledImageINTEL: [INTS] -> Declared(Op::TypeSampledImage);
    ConvertImageToUNV: [Declared(Op::TypeImage)] -> INTS;
    ConvertSamplerToUNV: [Declared(Op::TypeSampler)] -> INTS;
    ConvertSampledImageToUNV: [Declared(Op::TypeSampledImage)] -> INTS;
    ConvertUToAccelerationStructureKHR: [WIDE_UINT] -> Declared(Op::TypeAccelerationStructureKHR);
}

fn is_microscaling(ty: Type) -> bool {
    use FPEncoding as E;
    matches!(
        ty.encoding,
        Some(
            E::Float6E2M3EXT
                | E::Float6E3M2EXT
                | E::Float4E2M1EXT
                | E::Float8UnsignedE8M0EXT
                | E::MXInt8EXT
        )
    )
}

fn no_microscaling(site: &Site, place: usize, vuid: &str) -> Check {
    let ty = site.ty(place);
    let holds = !site.m.is_vulkan() || !is_microscaling(ty);
    expect!(
        holds,
        CONVERSION_TYPES.vuid(vuid),
        site.name(place),
        ty,
        "of no microscaling encoding in Vulkan"
    );
    Ok(())
}

/// Without long vectors, a vector whose length is an id is a cooperative vector, and converts only to another.
fn same_vector_kind(site: &Site) -> Check {
    let [from, to] = [0, RESULT].map(|place| site.ty(place).op == Op::TypeVectorIdEXT);
    let holds = from == to || site.m.has(Capability::LongVectorEXT);
    expect!(
        holds,
        CONVERSION_TYPES,
        site.name(0),
        site.ty(0),
        "a cooperative vector exactly if Result Type is one"
    );
    Ok(())
}

fn between_float_and_integer(site: &Site) -> Check {
    same_vector_kind(site)?;
    [RESULT, 0]
        .into_iter()
        .try_for_each(|place| no_microscaling(site, place, "OpConvertFToU-12465"))?;
    computable_result(site)
}

fn integer_width(site: &Site) -> Check {
    same_vector_kind(site)?;
    let from = site.ty(0);
    expect!(
        from.width != site.result.width,
        CONVERSION_TYPES,
        site.name(0),
        from,
        "of another width than Result Type"
    );
    Ok(())
}

fn between_floats(site: &Site) -> Check {
    same_vector_kind(site)?;
    let differs = site.ty(0).component() != site.result.component();
    expect!(
        differs,
        CONVERSION_TYPES,
        site.name(0),
        site.ty(0),
        "of another component type than Result Type"
    );
    no_microscaling(site, RESULT, "OpFConvert-12466")
}

/// A conversion between a pointer and an integer, or between vectors of them.
fn address(site: &Site, pointer_place: usize, integer_place: usize) -> Check {
    let (m, pointers, integer) = (site.m, site.ty(pointer_place), site.ty(integer_place));
    let (name, pointer) = (site.name(pointer_place), pointers.component());
    let same_count =
        pointers.is_vector() == integer.is_vector() && may_equal(pointers.count, integer.count);
    expect!(
        pointer.is_pointer() && same_count,
        CONVERSION_TYPES,
        name,
        pointers,
        "a pointer for each integer of {integer}"
    );
    ensure!(
        m.addressing_model != AddressingModel::Logical,
        CONVERSION_TYPES,
        "a logical pointer has no address"
    );
    if m.addressing_model == AddressingModel::PhysicalStorageBuffer64 {
        let is_physical = pointer.storage == Some(StorageClass::PhysicalStorageBuffer);
        expect!(
            is_physical,
            CONVERSION_TYPES,
            name,
            pointers,
            "a pointer into PhysicalStorageBuffer"
        );
        let rule = move || CONVERSION_TYPES.vuid("PhysicalStorageBuffer64-04710");
        expect!(
            !m.is_vulkan() || integer.width == 64,
            rule(),
            site.name(integer_place),
            integer,
            "64 bits wide"
        );
    }
    Ok(())
}

fn pointer_cast(site: &Site) -> Check {
    let (from, to) = (site.ty(0), site.result);
    if site.has(1) {
        let target = StorageClass(site.word(1));
        expect!(
            to.storage == Some(target),
            RESULT_TYPE,
            "Result Type",
            to,
            "a pointer into {target}"
        );
    }
    expect!(
        from.pointee() == to.pointee(),
        CONVERSION_TYPES,
        site.name(0),
        from,
        "a pointer to the pointee of {to}"
    );
    Ok(())
}

fn bitcast(site: &Site) -> Check {
    same_vector_kind(site)?;
    let (m, from, to) = (site.m, site.ty(0), site.result);
    if from.is_pointer() != to.is_pointer() {
        let takes_vectors =
            m.version >= Version::V1_5 || m.has_extension(Extension::KHR_physical_storage_buffer);
        let integer = if takes_vectors {
            &const { Either(&INT, &INT32.vector()) }
        } else {
            &INT
        };
        site.expect(if from.is_pointer() { RESULT } else { 0 }, integer)?;
    } else if from.op == Op::TypeVectorIdEXT && !m.has(Capability::LongVectorEXT) {
        site.expect(
            0,
            &const { NUMBERS.any_encoding().sized_as(RESULT).wide_as(RESULT) },
        )?;
    } else if from.is_cooperative_matrix() || to.is_cooperative_matrix() {
        site.expect(
            0,
            &const { NUMBERS.any_encoding().or_cooperative().sized_as(RESULT) },
        )?;
    } else if from.count != 0 && to.count != 0 {
        let [from_bits, to_bits] = [from, to].map(|ty| u64::from(ty.count) * u64::from(ty.width));
        expect!(
            from_bits == to_bits,
            CONVERSION_TYPES,
            "Operand",
            from,
            "{to_bits} bits in all, as Result Type is"
        );
    }
    computable_result(site)
}

fn extracted_field(site: &Site) -> Check {
    let (base, result) = (site.ty(0), site.result);
    if site.m.is_vulkan() {
        let is_narrow = is_microscaling(result) && result.width < 8;
        expect!(
            is_narrow,
            RESULT_TYPE.vuid("Result-12468"),
            "Result Type",
            result,
            "of 4-bit or 6-bit floats"
        );
        expect!(
            base.scalar == Op::TypeInt,
            OPERAND_TYPE.vuid("Base-12469"),
            "Base",
            base,
            "of integers"
        );
    }
    site.expect(RESULT, &FIELD)?;
    site.expect(0, &FIELD.sized_as(RESULT))?;
    expect!(
        base.width > result.width,
        CONVERSION_TYPES,
        "Base",
        base,
        "wider than {} bits",
        result.width
    );
    Ok(())
}
