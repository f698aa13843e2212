//! The language that rules are written in.
//!
//! | Term | Stands for |
//! |---|---|
//! | `x`, `y`, `z` | Any value; the same one wherever the name repeats |
//! | `p` | Any Boolean |
//! | `a`, `b`, `c` | Any constant. A guard or a replacement computes with them. |
//! | `0`, `(-1)`, `true` | That number in every lane, of whatever type its neighbour has |
//! | `WIDTH`, `MIN` | The size in bits, and the lowest signed integer |
//! | `NULL` | In a replacement, `OpConstantNull` |
//! | `(x + y)`, `(-x)`, `(x == y)` | The operation of the rule's domain |
//! | `(UDiv x y)`, `(glsl FMix x y z)` | That operation |
//! | `([UDiv SDiv] x y)`, `({LESS} x y)` | Each in turn. The lists of one rule advance together. |

use smallvec::SmallVec;
use spirvana_eval::{Operation, Scalar, Shape, Value, evaluate};
use spirvana_grammar::{Class, FPFastMathMode, Glsl, Op};

/// How many variables there are.
pub(crate) const VARIABLES: usize = 7;

/// Where `pattern` matches and `guard` holds in every lane, `replacement` computes the same.
pub(crate) struct Rule {
    #[cfg(test)]
    pub(crate) name: &'static str,
    pub(crate) domains: &'static [Domain],
    pub(crate) pattern: Term,
    pub(crate) guard: Option<Term>,
    pub(crate) replacement: Term,
    /// The freedoms that every matched instruction must grant, if it works on floats.
    pub(crate) needs: FPFastMathMode,
}

/// The kind of scalar that a rule's variables hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Domain {
    Bool,
    Int,
    Float,
}

/// A pattern, a guard or a replacement. A variable is an index below [`VARIABLES`].
pub(crate) enum Term {
    Any(usize),
    Constant(usize),
    Number(Number),
    Null,
    Apply(Head, &'static [Term]),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Number {
    Small(i8),
    Width,
    Min,
}

/// The operation of a term, which may depend on the [`Variant`].
pub(crate) enum Head {
    ByDomain { int: Op, float: Op },
    Core(&'static [Op]),
    Glsl(&'static [Glsl]),
}

/// One reading of a rule: a domain, and a position in its lists of operations.
#[derive(Clone, Copy)]
pub(crate) struct Variant {
    pub(crate) rule: &'static Rule,
    pub(crate) domain: Domain,
    column: usize,
}

impl Rule {
    pub(crate) fn variants(&'static self) -> impl Iterator<Item = Variant> {
        let columns = self.pattern.columns();
        self.domains.iter().flat_map(move |&domain| {
            (0..columns).map(move |column| Variant {
                rule: self,
                domain,
                column,
            })
        })
    }
}

impl Term {
    /// Whether it can be computed as soon as the rule has matched.
    pub(crate) fn is_constant(&self) -> bool {
        match self {
            Self::Any(_) => false,
            Self::Apply(_, operands) => operands.iter().all(Self::is_constant),
            _ => true,
        }
    }

    /// The first variable in it that stands for a constant.
    pub(crate) fn first_constant(&self) -> Option<usize> {
        match self {
            &Self::Constant(index) => Some(index),
            Self::Apply(_, operands) => operands.iter().find_map(Self::first_constant),
            _ => None,
        }
    }

    /// The length of its longest list of operations.
    fn columns(&self) -> usize {
        let Self::Apply(head, operands) = self else {
            return 1;
        };
        let own = match head {
            Head::ByDomain { .. } => 1,
            Head::Core(list) => list.len(),
            Head::Glsl(list) => list.len(),
        };
        operands.iter().map(Self::columns).fold(own, usize::max)
    }
}

impl Head {
    /// Whether it is `operation` in some [`Variant`].
    #[inline]
    pub(crate) fn may_be(&self, operation: Operation) -> bool {
        match (self, operation) {
            (&Self::ByDomain { int, float }, Operation::Core(op)) => op == int || op == float,
            (Self::Core(list), Operation::Core(op)) => list.contains(&op),
            (Self::Glsl(list), Operation::Glsl(instruction)) => list.contains(&instruction),
            _ => false,
        }
    }
}

impl Number {
    fn value(self, shape: Shape) -> Value {
        Value::splat(shape, self.bits(shape.scalar()))
    }

    pub(crate) fn bits(self, scalar: Scalar) -> u64 {
        match (self, scalar) {
            (Self::Small(0), _) => 0,
            (Self::Small(1), Scalar::Float(format)) => format.one(),
            (Self::Small(number), Scalar::Float(format)) => format.encode(number.into()),
            (Self::Small(number), _) => number as u64 & scalar.mask(),
            (Self::Width, scalar) => scalar.width().into(),
            (Self::Min, scalar) => scalar.sign_bit(),
        }
    }
}

/// What gives a term its value.
pub(crate) trait Bindings {
    fn variable(&self, index: usize) -> Option<Value>;

    /// The shape of the matched instruction's result.
    fn result(&self) -> Shape;

    /// Whether computing may go on after `operation` gave `result`.
    fn admits(&self, operation: Operation, operands: &[Value], result: &Value) -> bool;
}

impl Variant {
    pub(crate) fn operation(self, head: &Head) -> Operation {
        match *head {
            Head::ByDomain { float, .. } if self.domain == Domain::Float => float.into(),
            Head::ByDomain { int, .. } => int.into(),
            Head::Core(list) => list[self.column % list.len()].into(),
            Head::Glsl(list) => list[self.column % list.len()].into(),
        }
    }

    /// Whether the rule's guard is true in every lane.
    pub(crate) fn guard_holds(self, bindings: &impl Bindings) -> bool {
        let is_true = |truth: Value| truth == Value::splat(truth.shape(), 1);
        self.rule
            .guard
            .as_ref()
            .is_none_or(|guard| self.compute(guard, bindings).is_some_and(is_true))
    }

    /// Whether each constant part of `term` can be computed.
    pub(crate) fn constants_fold(self, term: &Term, bindings: &impl Bindings) -> bool {
        match term {
            Term::Apply(..) if term.is_constant() => self.compute(term, bindings).is_some(),
            Term::Apply(_, operands) => operands
                .iter()
                .all(|operand| self.constants_fold(operand, bindings)),
            _ => true,
        }
    }

    /// The value of `term`, if it is defined.
    pub(crate) fn compute(self, term: &Term, bindings: &impl Bindings) -> Option<Value> {
        let (operation, terms) = match term {
            &Term::Any(index) | &Term::Constant(index) => return bindings.variable(index),
            Term::Number(number) => return Some(number.value(bindings.result())),
            Term::Null => return Some(Value::zero(bindings.result())),
            Term::Apply(head, terms) => (self.operation(head), terms),
        };
        let mut operands = SmallVec::<[Value; 3]>::new();
        for term in *terms {
            operands.push(self.compute(term, bindings)?);
        }
        // A number has no type of its own, and takes that of the last operand that has one.
        let neighbour = terms
            .iter()
            .rposition(|term| !matches!(term, Term::Number(_)));
        let shape = neighbour.map_or(bindings.result(), |index| operands[index].shape());
        for (operand, term) in operands.iter_mut().zip(*terms) {
            match term {
                Term::Number(Number::Width) => {
                    *operand = Value::splat(shape, bindings.result().scalar().width().into())
                }
                Term::Number(number) => *operand = number.value(shape),
                _ => {}
            }
        }
        let shape = match operation {
            Operation::Core(Op::Select) => operands[1].shape(),
            Operation::Core(op) if op.info().class == Class::RelationalAndLogical => {
                shape.with_scalar(Scalar::Bool)
            }
            _ => operands[0].shape(),
        };
        let result = evaluate(operation, shape, &operands).ok()?;
        (result.is_defined() && bindings.admits(operation, &operands, &result)).then_some(result)
    }
}

#[rustfmt::skip]
macro_rules! term {
    (x) => { Term::Any(0) };
    (y) => { Term::Any(1) };
    (z) => { Term::Any(2) };
    (p) => { Term::Any(3) };
    (a) => { Term::Constant(4) };
    (b) => { Term::Constant(5) };
    (c) => { Term::Constant(6) };
    (NULL) => { Term::Null };
    (WIDTH) => { Term::Number(Number::Width) };
    (MIN) => { Term::Number(Number::Min) };
    ((-1)) => { Term::Number(Number::Small(-1)) };
    ((-$x:tt)) => { term!(@ SNegate FNegate $x) };
    (($x:tt + $y:tt)) => { term!(@ IAdd FAdd $x $y) };
    (($x:tt - $y:tt)) => { term!(@ ISub FSub $x $y) };
    (($x:tt * $y:tt)) => { term!(@ IMul FMul $x $y) };
    (($x:tt / $y:tt)) => { term!(@ SDiv FDiv $x $y) };
    (($x:tt == $y:tt)) => { term!(@ IEqual FOrdEqual $x $y) };
    (($x:tt != $y:tt)) => { term!(@ INotEqual FOrdNotEqual $x $y) };
    (($x:tt & $y:tt)) => { term!((BitwiseAnd $x $y)) };
    (($x:tt | $y:tt)) => { term!((BitwiseOr $x $y)) };
    (($x:tt ^ $y:tt)) => { term!((BitwiseXor $x $y)) };
    (($x:tt << $y:tt)) => { term!((ShiftLeftLogical $x $y)) };
    (($x:tt >> $y:tt)) => { term!((ShiftRightLogical $x $y)) };
    (($x:tt && $y:tt)) => { term!((LogicalAnd $x $y)) };
    (($x:tt || $y:tt)) => { term!((LogicalOr $x $y)) };
    ((!$x:tt)) => { term!((LogicalNot $x)) };
    ((glsl $head:tt $($x:tt)+)) => {
        Term::Apply(Head::Glsl(term!(@list Glsl $head)), &[$(term!($x)),+])
    };
    (($head:tt $($x:tt)+)) => { Term::Apply(Head::Core(term!(@list Op $head)), &[$(term!($x)),+]) };
    (@list $set:ident [$($name:ident)+]) => { &[$($set::$name),+] };
    (@list $set:ident {$list:ident}) => { $list };
    (@list $set:ident $name:ident) => { &[$set::$name] };
    (@ $int:ident $float:ident $($x:tt)+) => {
        Term::Apply(Head::ByDomain { int: Op::$int, float: Op::$float }, &[$(term!($x)),+])
    };
    ($number:literal) => { Term::Number(Number::Small($number as i8)) };
}

/// Groups of `"name": pattern => replacement, if guard, needs Freedom Freedom;` under their
/// domains.
macro_rules! rules {
    ($(for $domains:tt {
        $($name:literal: $pattern:tt => $replacement:tt
            $(, if $guard:tt)? $(, needs $($freedom:ident)+)?;)*
    })*) => {
        &[$($(Rule {
            #[cfg(test)]
            name: $name,
            domains: rules!(@domains $domains),
            pattern: term!($pattern),
            guard: rules!(@guard $($guard)?),
            replacement: term!($replacement),
            needs: FPFastMathMode::None$($(.with(FPFastMathMode::$freedom))+)?,
        },)*)*]
    };
    (@domains [$($domain:ident)+]) => { &[$(Domain::$domain),+] };
    (@guard) => { None };
    (@guard $guard:tt) => { Some(term!($guard)) };
}
