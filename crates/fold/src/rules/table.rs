//! Every rule. The first that applies wins.
//!
//! A row also stands for its commuted forms, and one for `x < y` also for `y > x`. A zero in a
//! pattern matches both zeros. A replacement of two instructions is made only where that leaves a
//! matched one unused. Integer results that one constant settles, as in `x & 0`, need no row:
//! `eval` knows them.
//!
//! `AllowReassoc` grants only the regrouping of a sum or of a product. Distributing, cancelling a
//! factor and splitting a divisor are other laws of real numbers, and need `AllowTransform`.

use spirvana_grammar::Op::*;
use spirvana_grammar::{FPFastMathMode, Glsl, Op};

use super::term::{Domain, Head, Number, Rule, Term};

const DIVISIONS: &[Op] = &[UDiv, SDiv, UMod, SMod, SRem];
const SHIFTS: &[Op] = &[ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic];
const BITWISE: &[Op] = &[BitwiseAnd, BitwiseOr, BitwiseXor];
const INT_LESS: &[Op] = &[ULessThan, ULessThanEqual, SLessThan, SLessThanEqual];
const INT_NOT_LESS: &[Op] = &[
    UGreaterThanEqual,
    UGreaterThan,
    SGreaterThanEqual,
    SGreaterThan,
];
const INT_CLAMP: &[Glsl] = &[Glsl::UClamp, Glsl::UClamp, Glsl::SClamp, Glsl::SClamp];
const LESS: &[Op] = &[
    FOrdLessThan,
    FOrdLessThanEqual,
    FUnordLessThan,
    FUnordLessThanEqual,
];
const NOT_LESS: &[Op] = &[
    FUnordGreaterThanEqual,
    FUnordGreaterThan,
    FOrdGreaterThanEqual,
    FOrdGreaterThan,
];
const EQUAL: &[Op] = &[FOrdEqual, FOrdNotEqual, FUnordEqual, FUnordNotEqual];
const NOT_EQUAL: &[Op] = &[FUnordNotEqual, FUnordEqual, FOrdNotEqual, FOrdEqual];

pub(crate) static RULES: &[Rule] = rules! {
    for [Int Float] {
        "add-zero": (x + 0) => x, needs NSZ;
        "subtract-zero": (x - 0) => x, needs NSZ;
        "subtract-from-zero": (0 - x) => (-x), needs NSZ;
        "subtract-self": (x - x) => NULL, needs NotNaN NotInf;
        "multiply-by-zero": (x * 0) => 0, needs NotNaN NotInf NSZ;
        "multiply-by-one": (x * 1) => x;
        "multiply-by-minus-one": (x * (-1)) => (-x);
        "divide-by-one": (x / 1) => x;
        "divide-zero": (0 / x) => 0, needs NotNaN NSZ;
        "divide-by-self": (x / x) => 1, needs NotNaN NotInf;

        "negate-twice": (-(-x)) => x;
        "negate-product": (-(x * a)) => (x * (-a));
        "negate-sum": (-(x + a)) => ((-a) - x), needs NSZ;
        "negate-difference": (-(x - y)) => (y - x), needs NSZ;
        "add-negation": (x + (-y)) => (x - y);
        "subtract-negation": (x - (-y)) => (x + y);
        "subtract-from-negation": ((-x) - a) => ((-a) - x);
        "multiply-negation": ((-x) * a) => (x * (-a));
        "multiply-negations": ((-x) * (-y)) => (x * y);

        "add-what-was-subtracted": ((x - y) + y) => x, needs AllowReassoc NSZ;
        "subtract-own-remainder": (x - (x - y)) => y, needs AllowReassoc NSZ NotNaN NotInf;
        "add-to-sum": ((x + a) + b) => (x + (a + b)), needs AllowReassoc NSZ;
        "add-to-difference": ((x - a) + b) => (x + (b - a)), needs AllowReassoc NSZ;
        "add-to-remainder": ((a - x) + b) => ((a + b) - x), needs AllowReassoc NSZ;
        "subtract-from-sum": ((x + a) - b) => (x + (a - b)), needs AllowReassoc NSZ;
        "subtract-from-difference": ((x - a) - b) => (x - (a + b)), needs AllowReassoc NSZ;
        "subtract-from-remainder": ((a - x) - b) => ((a - b) - x), needs AllowReassoc NSZ;
        "subtract-sum": (a - (x + b)) => ((a - b) - x), needs AllowReassoc NSZ;
        "subtract-difference": (a - (x - b)) => ((a + b) - x), needs AllowReassoc NSZ;
        "subtract-remainder": (a - (b - x)) => (x + (a - b)), needs AllowReassoc NSZ;
        "multiply-product": ((x * a) * b) => (x * (a * b)), needs AllowReassoc;

        "sum-plus-sum": ((x + a) + (y + b)) => ((a + b) + (x + y)), needs AllowReassoc NSZ;
        "sum-plus-difference": ((x + a) + (y - b)) => ((a - b) + (x + y)), needs AllowReassoc NSZ;
        "sum-plus-remainder": ((x + a) + (b - y)) => ((a + b) + (x - y)), needs AllowReassoc NSZ;
        "difference-plus-difference": ((x - a) + (y - b)) => (((-a) - b) + (x + y)),
            needs AllowReassoc NSZ;
        "difference-plus-remainder": ((x - a) + (b - y)) => ((b - a) + (x - y)),
            needs AllowReassoc NSZ;
        "remainder-plus-remainder": ((a - x) + (b - y)) => ((a + b) - (x + y)),
            needs AllowReassoc NSZ;
        "sum-minus-sum": ((x + a) - (y + b)) => ((a - b) + (x - y)), needs AllowReassoc NSZ;
        "sum-minus-difference": ((x + a) - (y - b)) => ((a + b) + (x - y)), needs AllowReassoc NSZ;
        "sum-minus-remainder": ((x + a) - (b - y)) => ((a - b) + (x + y)), needs AllowReassoc NSZ;
        "difference-minus-sum": ((x - a) - (y + b)) => (((-a) - b) + (x - y)),
            needs AllowReassoc NSZ;
        "difference-minus-difference": ((x - a) - (y - b)) => ((b - a) + (x - y)),
            needs AllowReassoc NSZ;
        "difference-minus-remainder": ((x - a) - (b - y)) => (((-a) - b) + (x + y)),
            needs AllowReassoc NSZ;
        "remainder-minus-sum": ((a - x) - (y + b)) => ((a - b) - (x + y)), needs AllowReassoc NSZ;
        "remainder-minus-difference": ((a - x) - (y - b)) => ((a + b) - (x + y)),
            needs AllowReassoc NSZ;
        "remainder-minus-remainder": ((a - x) - (b - y)) => ((a - b) + (y - x)),
            needs AllowReassoc NSZ;
        "product-times-product": ((x * a) * (y * b)) => ((a * b) * (x * y)), needs AllowReassoc;
        "factor-sum": ((x * y) + (x * z)) => (x * (y + z)), needs AllowTransform NSZ;
        "factor-difference": ((x * y) - (x * z)) => (x * (y - z)), needs AllowTransform NSZ;

        "select-on-negation": (Select (!p) x y) => (Select p y x);
        "select-twice": (Select p (Select p x y) z) => (Select p x z);
        "select-twice-otherwise": (Select p x (Select p y z)) => (Select p x z);
    }

    for [Float] {
        "remainder-of-zero": ([FMod FRem] 0 x) => 0, needs NotNaN NSZ;
        "divide-negation-by-self": ((-x) / x) => (-1), needs NotNaN NotInf;
        "divide-by-own-negation": (x / (-x)) => (-1), needs NotNaN NotInf;
        "negate-quotient": (-(x / a)) => (x / (-a));
        "negate-reciprocal": (-(a / x)) => ((-a) / x);
        "divide-negation": ((-x) / a) => (x / (-a));
        "divide-by-negation": (a / (-x)) => ((-a) / x);
        "divide-negations": ((-x) / (-y)) => (x / y);
        "divide-by-constant": (x / a) => (x * (1 / a)), needs AllowRecip;

        "multiply-by-divisor": ((x / y) * y) => x, needs AllowTransform AllowRecip NotNaN NotInf;
        "divide-by-factor": ((x * y) / y) => x, needs AllowTransform AllowRecip NotNaN NotInf;
        "multiply-reciprocal": ((a / x) * b) => ((a * b) / x), needs AllowReassoc AllowRecip;
        "divide-by-product": (a / (x * b)) => ((a / b) / x), needs AllowTransform AllowRecip;
        "divide-by-reciprocal": (a / (b / x)) => ((a / b) * x), needs AllowTransform AllowRecip;
        "product-times-reciprocal": ((x * a) * (b / y)) => ((a * b) * (x / y)),
            needs AllowReassoc AllowRecip;
        "reciprocal-times-reciprocal": ((a / x) * (b / y)) => ((a * b) / (x * y)),
            needs AllowTransform AllowRecip;
        "product-by-product": ((x * a) / (y * b)) => ((a * (1 / b)) * (x / y)),
            needs AllowTransform AllowRecip;
        "product-by-reciprocal": ((x * a) / (b / y)) => ((a * (1 / b)) * (x * y)),
            needs AllowTransform AllowRecip;
        "reciprocal-by-product": ((a / x) / (y * b)) => ((a * (1 / b)) / (x * y)),
            needs AllowTransform AllowRecip;
        "reciprocal-by-reciprocal": ((a / x) / (b / y)) => ((a * (1 / b)) * (y / x)),
            needs AllowTransform AllowRecip;

        "scale-zero": (VectorTimesScalar 0 x) => 0, needs NotNaN NotInf NSZ;
        "scale-by-zero": (VectorTimesScalar x 0) => NULL, needs NotNaN NotInf NSZ;
        "scale-by-one": ([VectorTimesScalar MatrixTimesScalar] x 1) => x;
        "scale-negations": (VectorTimesScalar (-x) (-y)) => (VectorTimesScalar x y);
        "dot-with-zero": (Dot x 0) => 0, needs NotNaN NotInf NSZ;

        "mix-none": (glsl FMix x y 0) => x, needs NotNaN NotInf NSZ;
        "mix-all": (glsl FMix x y 1) => y, needs NotNaN NotInf NSZ;
        "absolute-twice": (glsl FAbs (glsl FAbs x)) => (glsl FAbs x);
        "absolute-of-negation": (glsl FAbs (-x)) => (glsl FAbs x);
        "absolute-squared": ((glsl FAbs x) * (glsl FAbs x)) => (x * x);
        "unit-clamp-twice": (glsl FClamp (glsl FClamp x 0 1) 0 1) => (glsl FClamp x 0 1),
            needs NotNaN NSZ;
        "clamp-from-below": (glsl [FClamp NClamp] a b x) => b, if (FOrdLessThan a b), needs NSZ;
        "clamp-from-above": (glsl [FClamp NClamp] a x b) => b, if (FOrdLessThan b a);
        "clamp-is-less": ({LESS} (glsl FClamp x y a) b) => true, if ({LESS} a b), needs NotNaN;
        "clamp-is-not-less": ({LESS} (glsl FClamp x a y) b) => false,
            if ({NOT_LESS} a b), needs NotNaN;
        "less-than-clamp": ({LESS} b (glsl FClamp x a y)) => true, if ({LESS} b a), needs NotNaN;
        "not-less-than-clamp": ({LESS} b (glsl FClamp x y a)) => false,
            if ({NOT_LESS} b a), needs NotNaN;
        "not-float-less": (!({LESS} x y)) => ({NOT_LESS} x y);
        "not-float-greater": (!({NOT_LESS} x y)) => ({LESS} x y);
        "not-float-equal": (!({EQUAL} x y)) => ({NOT_EQUAL} x y);
    }

    for [Int] {
        // The specification defines no result for these three, so any will do.
        "divide-by-zero": ({DIVISIONS} x 0) => 0;
        "shift-out": ([ShiftLeftLogical ShiftRightLogical] x a) => 0,
            if (UGreaterThanEqual a WIDTH);
        "shift-out-sign": (ShiftRightArithmetic a b) => (ShiftRightArithmetic a (WIDTH - 1)),
            if (ULessThanEqual WIDTH b);

        "unsigned-divide-by-one": (UDiv x 1) => x;
        "unsigned-divide-by-self": (UDiv x x) => 1;
        "negate-signed-quotient": (-(x / a)) => (x / (-a)), if ((a != MIN) && (a != 1));
        "negate-signed-reciprocal": (-(a / x)) => ((-a) / x), if (a != MIN);
        "subtract-what-was-added": ((x + y) - y) => x;

        "shift-by-zero": ({SHIFTS} x 0) => x;
        "no-bits": ([BitwiseOr BitwiseXor] x 0) => x;
        "and-all-bits": (x & (-1)) => x;
        "same-bits": ([BitwiseAnd BitwiseOr] x x) => x;
        "xor-self": (x ^ x) => 0;
        "invert-twice": (Not (Not x)) => x;
        "combine-bits": ({BITWISE} ({BITWISE} x a) b) => ({BITWISE} x ({BITWISE} a b));
        "gather-bits": ({BITWISE} ({BITWISE} x a) ({BITWISE} y b))
            => ({BITWISE} ({BITWISE} a b) ({BITWISE} x y));
        "mask-set-bits": ((x | a) & b) => b, if ((a & b) == b);
        "mask-other-bits": (([BitwiseOr BitwiseXor] x a) & b) => (x & b), if ((a & b) == 0);
        "mask-below-addend": (([IAdd ISub] x a) & b) => (x & b), if (ULessThan b (a & (-a)));
        "mask-below-shift": ((x << a) & b) => NULL, if ((b >> a) == 0);
        "mask-above-shift": ((x >> a) & b) => NULL, if ((b << a) == 0);

        "differs-from-self": ([INotEqual ULessThan SLessThan] x x) => false;
        "equals-self": ([IEqual ULessThanEqual SLessThanEqual] x x) => true;
        "difference-is-zero": ([IEqual INotEqual] (x - y) 0) => ([IEqual INotEqual] x y);
        "compare-sum": ([IEqual INotEqual] (x + a) b) => ([IEqual INotEqual] x (b - a));
        "not-less": (!({INT_LESS} x y)) => ({INT_NOT_LESS} x y);
        "not-greater": (!({INT_NOT_LESS} x y)) => ({INT_LESS} x y);
        "not-equal": (!([IEqual INotEqual] x y)) => ([INotEqual IEqual] x y);
        "integer-clamp-from-below": (glsl [UClamp SClamp] a b x) => b,
            if ([ULessThanEqual SLessThanEqual] a b);
        "integer-clamp-from-above": (glsl [UClamp SClamp] a x b) => b,
            if ([ULessThanEqual SLessThanEqual] b a);
        "integer-clamp-is-less": ({INT_LESS} (glsl {INT_CLAMP} x y a) b) => true,
            if ({INT_LESS} a b);
        "extreme-of-self": (glsl [UMin UMax SMin SMax] x x) => x;
    }

    for [Bool] {
        "true-is-neutral": ([LogicalAnd LogicalEqual] x true) => x;
        "false-is-neutral": ([LogicalOr LogicalNotEqual] x false) => x;
        "equal-to-false": (LogicalEqual x false) => (!x);
        "unequal-to-true": (LogicalNotEqual x true) => (!x);
        "same-truth": ([LogicalAnd LogicalOr] x x) => x;
        "not-twice": (!(!x)) => x;
        "not-same-truth": (!([LogicalEqual LogicalNotEqual] x y))
            => ([LogicalNotEqual LogicalEqual] x y);
        "select-truth": (Select p true false) => p;
        "select-falsehood": (Select p false true) => (!p);
        "select-truths-on-negation": (Select (!p) x y) => (Select p y x);
    }
};
