//! Conversions between numbers, pointers and handles.

use spirvana_grammar::{AddressingModel, FPEncoding};

use super::computable_result;
use super::prelude::*;

/// The place of what is converted.
const SOURCE: usize = FIRST;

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
        // SPV_INTEL_function_pointers lets a generic pointer point to code.
        StorageClass::CodeSectionINTEL,
    ],
    &ANY,
);
const GENERIC: Spec = Pointer(&[StorageClass::Generic], &ANY);
const CROSS_WORKGROUP: Spec = Pointer(&[StorageClass::CrossWorkgroup], &ANY);
const UNIFIED: Spec = Pointer(
    &[StorageClass::DeviceOnlyINTEL, StorageClass::HostOnlyINTEL],
    &ANY,
);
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
    ConvertPtrToU: [] -> UINTS, then |site| address(site, SOURCE, RESULT);
    ConvertUToPtr: [INTS] -> ANY, then |site| address(site, RESULT, SOURCE);
    PtrCastToGeneric: [SPECIFIC] -> GENERIC, then pointer_cast;
    GenericCastToPtr GenericCastToPtrExplicit: [GENERIC] -> SPECIFIC, then pointer_cast;
    PtrCastToCrossWorkgroupALTERA:
        [UNIFIED] -> CROSS_WORKGROUP, then pointer_cast, severity Warning;
    CrossWorkgroupCastToPtrALTERA:
        [CROSS_WORKGROUP] -> UNIFIED, then pointer_cast, severity Warning;
    Bitcast: [BITS] -> BITS, then bitcast;
    BitcastExtractEXT: [ANY, INT] -> ANY, then extracted_field;
    ConvertFToBF16INTEL: [FLOATS.bits(32).sized_as(RESULT)] -> INTS.bits(16);
    ConvertBF16ToFINTEL: [INTS.bits(16).sized_as(RESULT)] -> FLOATS.bits(32);
    RoundFToTF32INTEL: [SAME] -> FLOATS.bits(32);
    ConvertUToImageNV ConvertHandleToImageINTEL: [INTS] -> Declared(Op::TypeImage);
    ConvertUToSamplerNV ConvertHandleToSamplerINTEL: [INTS] -> Declared(Op::TypeSampler);
    ConvertUToSampledImageNV ConvertHandleToSampledImageINTEL:
        [INTS] -> Declared(Op::TypeSampledImage);
    ConvertImageToUNV: [Declared(Op::TypeImage)] -> INTS;
    ConvertSamplerToUNV: [Declared(Op::TypeSampler)] -> INTS;
    ConvertSampledImageToUNV: [Declared(Op::TypeSampledImage)] -> INTS;
    ConvertUToAccelerationStructureKHR: [WIDE_UINT] -> Declared(Op::TypeAccelerationStructureKHR);
}

fn is_microscaling(ty: Type) -> bool {
    matches!(
        ty.encoding,
        Some(
            FPEncoding::Float6E2M3EXT
                | FPEncoding::Float6E3M2EXT
                | FPEncoding::Float4E2M1EXT
                | FPEncoding::Float8UnsignedE8M0EXT
                | FPEncoding::MXInt8EXT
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

/// Without long vectors, a vector whose length is an id is a cooperative vector, and converts only
/// to another.
fn same_vector_kind(site: &Site) -> Check {
    let is_cooperative = |place| site.ty(place).op == Op::TypeVectorIdEXT;
    let holds =
        is_cooperative(SOURCE) == is_cooperative(RESULT) || site.m.has(Capability::LongVectorEXT);
    expect!(
        holds,
        CONVERSION_TYPES,
        site.name(SOURCE),
        site.ty(SOURCE),
        "a cooperative vector exactly if Result Type is one"
    );
    Ok(())
}

fn between_float_and_integer(site: &Site) -> Check {
    same_vector_kind(site)?;
    for place in [RESULT, SOURCE] {
        no_microscaling(site, place, "OpConvertFToU-12465")?;
    }
    computable_result(site)
}

fn integer_width(site: &Site) -> Check {
    same_vector_kind(site)?;
    let from = site.ty(SOURCE);
    expect!(
        from.width != site.result.width,
        CONVERSION_TYPES,
        site.name(SOURCE),
        from,
        "of another width than Result Type"
    );
    Ok(())
}

fn between_floats(site: &Site) -> Check {
    same_vector_kind(site)?;
    let differs = site.ty(SOURCE).component() != site.result.component();
    expect!(
        differs,
        CONVERSION_TYPES,
        site.name(SOURCE),
        site.ty(SOURCE),
        "of another component type than Result Type"
    );
    if site.m.is_vulkan() && is_microscaling(site.ty(SOURCE)) {
        // This is a special case of the next rule, so both are reported.
        site.m
            .report(site.inst, no_microscaling(site, RESULT, "OpFConvert-12467"));
    }
    no_microscaling(site, RESULT, "OpFConvert-12466")
}

/// A conversion between a pointer and an integer, or between vectors of them.
fn address(site: &Site, pointer_place: usize, integer_place: usize) -> Check {
    let m = site.m;
    let pointers = site.ty(pointer_place);
    let integer = site.ty(integer_place);
    let name = site.name(pointer_place);
    let pointer = pointers.component();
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
        expect!(
            !m.is_vulkan() || integer.width == 64,
            CONVERSION_TYPES.vuid("PhysicalStorageBuffer64-04710"),
            site.name(integer_place),
            integer,
            "64 bits wide"
        );
    }
    Ok(())
}

fn pointer_cast(site: &Site) -> Check {
    let from = site.ty(SOURCE);
    let to = site.result;
    if site.op == Op::GenericCastToPtrExplicit {
        let target = views::GenericCastToPtrExplicit::read(site.operands).storage;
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
        site.name(SOURCE),
        from,
        "a pointer to the pointee of {to}"
    );
    Ok(())
}

fn bitcast(site: &Site) -> Check {
    const LIKE_VECTOR: Spec = NUMBERS.any_encoding().sized_as(RESULT).wide_as(RESULT);
    const LIKE_MATRIX: Spec = NUMBERS.any_encoding().or_cooperative().sized_as(RESULT);
    same_vector_kind(site)?;
    let from = site.ty(SOURCE);
    let to = site.result;
    if from.is_pointer() != to.is_pointer() {
        let integer_place = if from.is_pointer() { RESULT } else { SOURCE };
        site.expect(integer_place, address_bits(site.m))?;
    } else if from.op == Op::TypeVectorIdEXT && !site.m.has(Capability::LongVectorEXT) {
        site.expect(SOURCE, &LIKE_VECTOR)?;
    } else if from.is_cooperative_matrix() || to.is_cooperative_matrix() {
        site.expect(SOURCE, &LIKE_MATRIX)?;
    } else if from.count != 0 && to.count != 0 {
        let bits = |ty: Type| u64::from(ty.count) * u64::from(ty.width);
        expect!(
            bits(from) == bits(to),
            CONVERSION_TYPES,
            "Operand",
            from,
            "{} bits in all, as Result Type is",
            bits(to)
        );
    }
    computable_result(site)
}

/// What a pointer can be cast to and from.
fn address_bits(m: &Module) -> &'static Spec {
    if m.version >= Version::V1_5 || m.has_extension(Extension::KHR_physical_storage_buffer) {
        &const { Either(&INT, &INT32.vector()) }
    } else {
        &INT
    }
}

fn extracted_field(site: &Site) -> Check {
    let base = site.ty(SOURCE);
    let result = site.result;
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
    site.expect(SOURCE, &FIELD.sized_as(RESULT))?;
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
