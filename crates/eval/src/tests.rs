use spirvana_grammar::{Decoration, ExecutionMode, FPEncoding, FPRoundingMode, Glsl, Op};

use super::*;

/// Reads `i8 -1`, `f32 1.5 ?` or, for a matrix of two columns, `f32/2 1 2 3 4`. A `?` is an
/// undefined lane.
fn value(text: &str) -> Value {
    let words: Vec<&str> = text.split_whitespace().collect();
    let (name, columns) = words[0]
        .split_once('/')
        .map_or((words[0], 1), |(name, n)| (name, n.parse().unwrap()));
    let scalar = match name.split_at(1) {
        ("b", _) => Scalar::Bool,
        ("i", width) => Scalar::Int(width.parse().unwrap()),
        (_, width) => Scalar::Float(Format::new(width.parse().unwrap(), None).unwrap()),
    };
    Value::from_fn(
        Shape::matrix(scalar, (words.len() - 1) / columns, columns).unwrap(),
        |lane| match (words[lane + 1], scalar) {
            ("?", _) => None,
            (word, _) if word.starts_with("0x") => {
                Some(u64::from_str_radix(&word[2..], 16).unwrap())
            }
            (word, Scalar::Float(format)) => Some(format.encode(word.parse().unwrap())),
            (word, _) => Some(word.parse::<i64>().unwrap() as u64),
        },
    )
}

fn operation(name: &str) -> Operation {
    let glsl = || {
        (1..100)
            .map(Glsl)
            .find(|glsl| glsl.to_string() == name)
            .unwrap()
            .into()
    };
    Op::from_name(name).map_or_else(glsl, Operation::Core)
}

/// Each line is `operation operands = results`. A `!` after the result's shape stands for undefined
/// behavior.
fn check(lines: &str) {
    for line in lines.lines().map(str::trim) {
        let (name, rest) = line.split_once(' ').unwrap();
        let (operands, results) = rest.split_once('=').unwrap();
        let operands: Vec<Value> = operands.split(',').map(value).collect();
        match results
            .trim_end_matches('!')
            .split(',')
            .map(value)
            .collect::<Vec<_>>()[..]
        {
            [first, second] => {
                let shapes = [first.shape(), second.shape()];
                assert_eq!(
                    Modes::default().evaluate_pair(operation(name), shapes, &operands),
                    Ok([first, second]),
                    "{line}"
                );
            }
            [result] => {
                let expected = if line.ends_with('!') {
                    Err(Error::UndefinedBehavior)
                } else {
                    Ok(result)
                };
                assert_eq!(
                    evaluate(operation(name), result.shape(), &operands),
                    expected,
                    "{line}"
                );
            }
            _ => panic!("{line}"),
        }
    }
}

#[test]
fn integers() {
    check(
        "OpIAdd i8 200 1 ?, i8 100 1 1 = i8 44 2 ?
         OpIMul i16 300 0, i16 300 ? = i16 24464 0
         OpSNegate i8 -128 5 = i8 -128 -5
         OpSDiv i32 -7 7, i32 2 -2 = i32 -3 -3
         OpUDiv i8 -7, i8 2 = i8 124
         OpSRem i64 -7 7 -6, i64 3 -3 3 = i64 -1 1 0
         OpSMod i64 -7 7 -6, i64 3 -3 3 = i64 2 -2 0
         OpUMod i32 ?, i32 0 = i32 ? !
         OpSRem i64 0x8000000000000000, i64 -1 = i64 ? !
         OpShiftRightArithmetic i16 -8 -8, i8 2 16 = i16 -2 ?
         OpShiftRightLogical i16 -8, i64 2 = i16 0x3ffe
         OpBitReverse i16 0x0003 = i16 0xc000
         OpBitCount i64 -1 = i8 64
         OpBitFieldInsert i32 0xffff 0, i32 0x12 -1, i32 4, i32 8 = i32 0xf12f 0xff0
         OpBitFieldSExtract i32 0xf0 0x70, i32 4, i32 4 = i32 -1 7
         OpBitFieldSExtract i64 -1, i32 64, i32 0 = i64 0
         OpBitFieldUExtract i64 -1, i32 0, i32 64 = i64 -1
         OpBitFieldUExtract i32 1, i32 30, i32 3 = i32 ?
         OpSLessThan i8 -1, i8 0 = b 1
         OpULessThan i8 -1, i8 0 = b 0
         OpLogicalNot b 0 1 = b 1 0
         OpLogicalOr b ? ?, b 0 1 = b ? 1
         OpIAddCarry i64 -1, i64 2 = i64 1, i64 1
         OpISubBorrow i8 1, i8 2 = i8 -1, i8 1
         OpUMulExtended i32 -1, i32 -1 = i32 1, i32 -2
         OpSMulExtended i32 -1, i32 2 = i32 -2, i32 -1
         OpSDot i32 0x01ff0203, i32 0x01010101 = i32 5
         OpSUDotAccSat i8 -1 1, i8 -1 0, i16 -32700 = i16 -32768
         SAbs i8 -128 -3 = i8 -128 3
         FindILsb i32 0 12 = i32 -1 2
         FindSMsb i32 -1 -5 5 = i32 -1 2 2
         SClamp i32 -9 0, i32 -2 3, i32 5 1 = i32 -2 ?",
    );
}

#[test]
fn floats() {
    check(
        "OpFAdd f16 2048 2048 65504, f16 1 3 16 = f16 2048 2052 inf
         OpFDiv f32 1 -1 0, f32 0 0 0 = f32 inf -inf 0x7fc00000
         OpFNegate f32 0 0x7f800001 = f32 -0 0xff800001
         OpFRem f32 -5.5 1, f32 2 0 = f32 -1.5 ?
         OpFMod f64 -5.5 5.5, f64 2 -2 = f64 0.5 -0.5
         OpFOrdNotEqual f32 NaN 1 0, f32 1 2 -0 = b 0 1 0
         OpFUnordLessThan f32 NaN 1 2, f32 1 2 2 = b 1 1 0
         OpIsNormal f16 0x0001 0x0400 0 = b 0 1 0
         Fma f32 0x3f800001, f32 0x3f7ffffe, f32 -1 = f32 0xa8800000
         Fma f32 0x3f800800, f32 0x3f800800, f32 0x00000001 = f32 0x3f801001
         RoundEven f32 2.5 3.5 -0.2 = f32 2 4 -0
         Fract f32 -0.25 = f32 0.75
         FSign f32 -3 0 7 = f32 -1 0 1
         Pow f32 2 -2 0, f32 10 2 0 = f32 1024 ? ?
         Sin f32 1 = f32 0.84147096
         FMin f32 0 NaN, f32 -0 1 = f32 -0 ?
         NMax f32 -0 NaN, f32 0 1 = f32 0 1
         FClamp f32 5 5, f32 0 2, f32 1 1 = f32 1 ?
         FMix f32 1, f32 5, f32 0.25 = f32 2
         Step f32 1 1, f32 0 1 = f32 0 1
         SmoothStep f32 0 1, f32 2 1, f32 1 1 = f32 0.5 ?
         Ldexp f32 1.5 1, i32 4 128 = f32 24 ?
         ModfStruct f32 -2.5 = f32 -0.5, f32 -2
         FrexpStruct f16 12 inf = f16 0.75 ?, i32 4 ?",
    );
}

#[test]
fn conversions() {
    check(
        "OpSConvert i8 -2 = i64 -2
         OpUConvert i8 -2 = i64 254
         OpSatConvertSToU i32 -4 300 = i8 0 255
         OpConvertFToS f32 -128.9 127.9 = i8 -128 127
         OpConvertFToS f32 128 = i8 ? !
         OpConvertFToU f32 -0.5 = i32 0
         OpConvertFToU f32 NaN = i32 ? !
         OpConvertUToF i64 0x8000008000000001 = f32 0x5f000001
         OpConvertSToF i32 -2049 70000 = f16 -2048 inf
         OpFConvert f64 1.00048828125000022 = f16 0x3c01
         OpQuantizeToF16 f32 2049 -1e16 -1e-16 = f32 2048 -inf -0
         OpBitcast i16 1 2 ? 4 = i32 0x20001 ?
         OpBitcast f64 1 = i32 0 0x3ff00000
         PackHalf2x16 f32 1 -2 = i32 0xc0003c00
         UnpackHalf2x16 i32 0xc0003c00 = f32 1 -2
         PackSnorm4x8 f32 -2 0 0.5 1 = i32 0x7f400081
         UnpackSnorm2x16 i32 0x7fff8000 = f32 -1 1
         UnpackUnorm4x8 i32 0xff003300 = f32 0 0.2 0 1",
    );
}

#[test]
fn vectors_and_matrices() {
    check(
        "OpSelect b 1 0 ?, i8 1 ? 3, i8 ? 5 6 = i8 1 5 ?
         OpAny b ? 1 = b 1
         OpAll b ? 1 = b ?
         OpCompositeConstruct i8 1 2, i8 3 = i8 1 2 3
         OpVectorExtractDynamic i8 1 2, i32 2 = i8 ? !
         OpVectorInsertDynamic i8 1 2, i8 9, i32 1 = i8 1 9
         OpDot f32 1 2 3, f32 4 5 6 = f32 32
         OpMatrixTimesScalar f32/2 1 2 3 4, f32 2 = f32/2 2 4 6 8
         OpTranspose f32/2 1 2 3 4 5 6 = f32/3 1 4 2 5 3 6
         OpMatrixTimesVector f32/2 1 2 ? 4 5 6, f32 1 10 = f32 41 52 ?
         OpVectorTimesMatrix f32 1 10 100, f32/2 1 2 3 4 5 6 = f32 321 654
         OpMatrixTimesMatrix f32/2 1 2 3 4, f32/3 1 0 0 1 1 1 = f32/3 1 2 3 4 4 6
         OpOuterProduct f32 1 2, f32 3 4 5 = f32/3 3 6 4 8 5 10
         Determinant f32/3 2 0 1 1 3 2 1 1 4 = f32 18
         MatrixInverse f32/2 1 3 2 4 = f32/2 -2 1.5 1 -0.5
         MatrixInverse f32/2 1 2 2 4 = f32/2 ? ? ? ?
         Distance f32 4 6, f32 1 2 = f32 5
         Normalize f32 3 4 = f32 0.6 0.8
         Cross f32 1 2 3, f32 4 5 6 = f32 -3 6 -3
         FaceForward f32 1 2, f32 1 0, f32 1 0 = f32 -1 -2
         Reflect f32 1 -1, f32 0 1 = f32 1 1
         Refract f32 1 0, f32 0 1, f32 2 = f32 0 0",
    );
    assert_eq!(
        value("i8 1 2").shuffle(&value("i8 3 4 5"), &[4, u32::MAX, 0]),
        Some(value("i8 5 ? 1"))
    );
}

#[test]
fn narrow_formats_round_every_midpoint_to_even() {
    for format in [Format::Half, Format::BFloat16, Format::E4M3, Format::E5M2] {
        for bits in (0..).take_while(|bits| format.decode(bits + 1).is_finite()) {
            let middle = f64::midpoint(format.decode(bits), format.decode(bits + 1));
            let around = [
                format.decode(bits),
                middle.next_down(),
                middle,
                middle.next_up(),
            ];
            assert_eq!(
                around.map(|x| format.encode(x)),
                [bits, bits, bits + (bits & 1), bits + 1],
                "{format:?}"
            );
        }
    }
}

#[test]
fn wide_formats_agree_with_the_host() {
    for bits in (0..50_000u64).map(|seed| seed.wrapping_mul(0x9e37_79b9_7f4a_7c15)) {
        let (double, single) = (f64::from_bits(bits), f32::from_bits(bits as u32));
        if !double.is_nan() && !single.is_nan() {
            assert_eq!(
                (Format::Double.decode(bits), Format::Double.encode(double)),
                (double, bits)
            );
            assert_eq!(Format::Single.decode(bits), f64::from(single));
            assert_eq!(
                Format::Single.encode(double),
                (double as f32).to_bits().into()
            );
        }
    }
}

#[test]
fn conversions_round_in_each_direction() {
    for (rounding, expected) in [
        (FPRoundingMode::RTE, "f16 2048 -2052 inf"),
        (FPRoundingMode::RTZ, "f16 2048 -2050 65504"),
        (FPRoundingMode::RTP, "f16 2050 -2050 inf"),
        (FPRoundingMode::RTN, "f16 2048 -2052 65504"),
    ] {
        let expected = value(expected);
        assert_eq!(
            Modes::default()
                .with_decoration(Decoration::FPRoundingMode, &[rounding.0])
                .evaluate(
                    Op::FConvert,
                    expected.shape(),
                    &[value("f32 2049 -2051 1e9")]
                ),
            Ok(expected)
        );
    }
}

#[test]
fn operands_that_do_not_fit_never_give_a_value_of_another_shape() {
    let values = [
        "b 1",
        "i64 0x8000000000000000",
        "i8 -1 0 3",
        "f16 1 ?",
        "f64/2 1 2 3 4",
    ]
    .map(value);
    let core = Op::ALL.iter().take(200).map(|&op| Operation::Core(op));
    for operation in core.chain((0..90).map(|number| Glsl(number).into())) {
        for choice in 0..values.len().pow(3) {
            let [x, y, result] = [1, 5, 25].map(|place| values[choice / place % 5]);
            for count in 0..=4 {
                let answer = evaluate(operation, result.shape(), &[x, y, x, y][..count]);
                assert!(
                    answer
                        .ok()
                        .is_none_or(|value| value.shape() == result.shape())
                );
            }
        }
    }
    assert_eq!(
        evaluate(Op::DPdx, values[3].shape(), &[values[3]]),
        Err(Error::Unsupported)
    );
}

#[test]
fn swapped_operations_agree() {
    let core = Op::ALL.iter().map(|&op| Operation::Core(op));
    for operation in core.chain((0..90).map(|number| Glsl(number).into())) {
        let Some(swapped) = operation.swapped() else {
            continue;
        };
        let mut answers = 0;
        for [x, y] in
            [["i8 1 -1 3", "i8 2 2 3"], ["f32 1 -0 3", "f32 2 0 -4"]].map(|pair| pair.map(value))
        {
            for shape in [
                x.shape(),
                x.shape().with_scalar(Scalar::Bool),
                x.shape().scalar().into(),
            ] {
                for count in [2, 3] {
                    let answer = evaluate(operation, shape, &[x, y, x][..count]);
                    assert_eq!(
                        answer,
                        evaluate(swapped, shape, &[y, x, x][..count]),
                        "{operation:?}"
                    );
                    answers += usize::from(answer.is_ok());
                }
            }
        }
        assert!(answers > 0, "{operation:?}");
    }
}

/// The modes of an entry point that has `mode` for each of `widths`.
fn declaring(mode: ExecutionMode, widths: &[u32]) -> Modes {
    let add = |modes: Modes, &width| modes.with_execution_mode(mode, &[width]);
    widths.iter().fold(Modes::default(), add)
}

/// Each line is `operation operands = result`. A `-` after the result stands for no answer.
fn check_with(lines: &str, compute: impl Fn(Operation, Shape, &[Value]) -> Option<Value>) {
    for line in lines.lines().map(str::trim) {
        let (name, rest) = line.split_once(' ').unwrap();
        let (operands, result) = rest.split_once('=').unwrap();
        let operands: Vec<Value> = operands.split(',').map(value).collect();
        let wanted = value(result.trim_end_matches(" -"));
        let found = compute(operation(name), wanted.shape(), &operands);
        assert_eq!(found, (!result.ends_with(" -")).then_some(wanted), "{line}");
    }
}

fn check_under(modes: Modes, lines: &str) {
    check_with(lines, |operation, shape, operands| {
        modes.evaluate(operation, shape, operands).ok()
    });
}

#[test]
fn rounding_toward_zero() {
    check_under(
        declaring(ExecutionMode::RoundingModeRTZ, &[16, 32, 64]),
        "OpFAdd f32 1 -1, f32 -1e-30 1e-30 = f32 0x3f7fffff 0xbf7fffff
        OpFSub f64 1, f64 1e-300 = f64 0x3fefffffffffffff
        OpFMul f32 3e38 inf, f32 2 2 = f32 0x7f7fffff inf
        OpFMul f64 1e308 0x3, f64 2 0.5 = f64 0x7fefffffffffffff 0x1
        OpFDiv f32 1 1 1, f32 3 -3 0 = f32 0x3eaaaaaa 0xbeaaaaaa inf
        OpFDiv f64 1 1, f64 10 -10 = f64 0x3fb9999999999999 0xbfb9999999999999
        OpDot f32 1 1, f32 1 -1e-30 = f32 0x3f7fffff
        OpConvertUToF i32 0xffffffff = f32 0x4f7fffff
        OpFConvert f32 2051 = f16 2050
        PackHalf2x16 f32 2051 0 = i32 0x6801",
    );
}

#[test]
fn flushing_denormals() {
    check_under(
        declaring(ExecutionMode::DenormFlushToZero, &[32]),
        "OpFMul f32 1e-20 -1e-20, f32 1e-20 1e-20 = f32 0 -0
        OpFMul f32 1e-40, f32 1e30 = f32 0
        OpFNegate f32 1e-40 = f32 -0
        OpFAdd f16 0x1, f16 0x1 = f16 0x2
        OpBitcast i32 1 = f32 0x1
        UnpackHalf2x16 i32 0x3c000001 = f32 0 1
        PackHalf2x16 f32 1e-6 0 = i32 0",
    );
}

#[test]
fn saturated_conversions() {
    let saturating = Modes::default().with_decoration(Decoration::SaturatedConversion, &[]);
    check_under(
        saturating,
        "OpSConvert i32 150 -150 5 = i8 127 -128 5
        OpUConvert i32 300 200 = i8 255 200
        OpConvertFToS f32 1e9 -inf NaN = i8 127 -128 0
        OpConvertFToU f32 -3 2.7 = i8 0 2",
    );
    let kind = Decoration::SaturatedToLargestFloat8NormalConversionEXT;
    let byte = Scalar::Float(Format::E4M3);
    let modes = Modes::default().with_decoration(kind, &[]);
    let converted = modes.evaluate(Op::FConvert, byte.into(), &[value("f32 inf")]);
    assert_eq!(converted.unwrap().lane(0).unwrap().float(), Some(448.0));
}

#[test]
fn exact_results_are_those_of_every_device() {
    check_with(
        "OpFAdd f32 1.5, f32 2 = f32 3.5
        OpFAdd f32 1, f32 1e-30 = f32 1 -
        OpFMul f64 1e-200, f64 1e-200 = f64 0 -
        OpFAdd f32 1e-40, f32 1e-40 = f32 2e-40 -
        OpFSub f32 inf, f32 inf = f32 NaN -
        OpFDiv f32 6, f32 3 = f32 2 -
        Sin f32 0 = f32 0 -
        OpFOrdLessThan f32 0.1, f32 0.2 = b 1
        OpFOrdLessThan f32 0, f32 1e-40 = b 1 -
        OpConvertSToF i32 16777217 = f32 16777216 -
        OpBitcast i32 1 = f32 0x1
        OpSDiv i32 7, i32 2 = i32 3",
        |operation, shape, operands| Modes::default().evaluate_if_exact(operation, shape, operands),
    );
}

#[test]
fn shared_results_hold_with_and_without_the_modes() {
    let modes = declaring(ExecutionMode::RoundingModeRTZ, &[16])
        .with_execution_mode(ExecutionMode::DenormFlushToZero, &[32]);
    check_with(
        "OpFAdd f16 1, f16 2 = f16 3
        OpFAdd f16 2048, f16 3 = f16 2052 -
        OpFConvert f32 2051 = f16 2052 -
        OpFConvert f16 2050 = f32 2050
        OpFAdd f32 1, f32 1e-30 = f32 1
        OpFMul f32 1e-20, f32 1e-20 = f32 0 -
        UnpackHalf2x16 i32 1 = f32 0 0 -
        PackHalf2x16 f32 2051 0 = i32 0 -",
        |operation, shape, operands| modes.evaluate_if_shared(operation, shape, operands),
    );
}

#[test]
fn one_operand_settles_just_what_every_other_operand_gives() {
    let scalar = Scalar::Int(3);
    let core = (0..256).filter_map(Op::from_number);
    let extremes = [Glsl::UMin, Glsl::UMax, Glsl::SMin, Glsl::SMax];
    let mut settled = 0;
    for operation in core
        .map(Operation::Core)
        .chain(extremes.map(Operation::Glsl))
    {
        // These two take only Booleans.
        if matches!(operation, Operation::Core(Op::LogicalAnd | Op::LogicalOr)) {
            continue;
        }
        for (position, bits) in (0..2).flat_map(|position| (0..8).map(move |bits| (position, bits)))
        {
            let Some(result) = operation.settled_by(position, Lane { scalar, bits }) else {
                continue;
            };
            assert!(operation.may_be_settled(), "{operation:?}");
            settled += 1;
            for other in 0..8 {
                let mut operands = [Value::scalar(scalar, other); 2];
                operands[position] = Value::scalar(scalar, bits);
                let found = evaluate(operation, scalar.into(), &operands).ok();
                let found = found.and_then(|value| value.get(0));
                assert!(
                    found.is_none_or(|found| found == result),
                    "{operation:?} {operands:?}"
                );
            }
        }
    }
    assert_eq!(settled, 42);
    check("OpFOrdLessThan f32 ?, f32 NaN = b 0\nOpFUnordEqual f32 NaN, f32 ? = b 1");
}

#[test]
fn an_encoding_has_one_width() {
    let bfloat = Some(FPEncoding::BFloat16KHR);
    assert_eq!(
        Encoding::find(bfloat, 16),
        Some(Encoding::Binary(Layout::BFLOAT16))
    );
    assert_eq!(Encoding::find(bfloat, 32), None);
    assert_eq!(Encoding::find(None, 8), None);
    assert_eq!(
        Encoding::named(FPEncoding::Float6E2M3EXT).map(Encoding::width),
        Some(6)
    );
    assert_eq!(Format::new(8, Some(FPEncoding::MXInt8EXT)), None);
}
