//! Checks every variant of every rule against `eval`.

use std::cell::Cell;

use spirvana_eval::{Format, Operation, Scalar, Shape, Value};
use spirvana_grammar::FPFastMathMode as Freedoms;

use super::matcher::is_safe_constant;
use super::table::RULES;
use super::term::{Bindings, Domain, Term, VARIABLES, Variant};

/// The rules whose pattern never has a defined value.
const CHOOSE_FOR_UNDEFINED: [&str; 1] = ["divide-by-zero"];

/// The freedoms under which the laws of real numbers apply.
const REGROUPING: Freedoms = Freedoms::AllowReassoc.with(Freedoms::AllowTransform);

struct Trial {
    values: [Option<Value>; VARIABLES],
    result: Shape,
    needs: Freedoms,
    /// Whether the constants of the replacement are being computed.
    folding: Cell<bool>,
}

impl Trial {
    /// Whether the rule's freedoms leave `value` defined.
    fn is_allowed(&self, value: &Value) -> bool {
        value
            .lane(0)
            .and_then(|lane| lane.float())
            .is_none_or(|number| {
                !(number.is_nan() && self.needs.contains(Freedoms::NotNaN)
                    || number.is_infinite() && self.needs.contains(Freedoms::NotInf))
            })
    }

    fn agree(&self, before: Value, after: Value) -> bool {
        let [Some(x), Some(y)] = [before, after].map(|value| value.lane(0)?.float()) else {
            return before == after;
        };
        let rounds_differently = self.needs.intersects(REGROUPING.with(Freedoms::AllowRecip));
        before == after
            || x.is_nan() && y.is_nan()
            || x == y && self.needs.contains(Freedoms::NSZ)
            || x != y && rounds_differently && (x - y).abs() <= x.abs().max(1.0) / 128.0
    }
}

impl Bindings for Trial {
    fn variable(&self, index: usize) -> Option<Value> {
        self.values[index]
    }

    fn result(&self) -> Shape {
        self.result
    }

    fn admits(&self, operation: Operation, operands: &[Value], result: &Value) -> bool {
        if self.folding.get() {
            return is_safe_constant(operation, operands, result);
        }
        operands
            .iter()
            .chain([result])
            .all(|value| self.is_allowed(value))
    }
}

fn collect_variables(term: &Term, found: &mut Vec<usize>) {
    match term {
        &Term::Any(index) | &Term::Constant(index) if !found.contains(&index) => found.push(index),
        Term::Apply(_, operands) => operands
            .iter()
            .for_each(|term| collect_variables(term, found)),
        _ => {}
    }
}

/// The values to try, by type. Integers get every value at the greatest width up to 8 that keeps
/// the run short.
fn samples(variant: Variant, variables: usize) -> Vec<(Scalar, Vec<u64>)> {
    match variant.domain {
        Domain::Bool => vec![(Scalar::Bool, vec![0, 1])],
        Domain::Int => {
            let width = (12 / variables).min(8) as u8;
            let edges = [8, 16, 32, 64].map(Scalar::Int).map(|int| {
                (
                    int,
                    vec![
                        0,
                        1,
                        6,
                        u64::from(int.width()),
                        int.sign_bit() - 1,
                        int.sign_bit(),
                        int.mask(),
                    ],
                )
            });
            edges
                .into_iter()
                .chain([(Scalar::Int(width), (0..1 << width).collect())])
                .collect()
        }
        Domain::Float => {
            let mut numbers = vec![1.0, -1.0, 0.3, -7.0];
            // Reassociation holds for real numbers, and promises nothing where a step overflows
            // or divides by zero.
            let reassociates = variant.rule.needs.intersects(REGROUPING);
            if !reassociates {
                numbers.extend([
                    0.0,
                    -0.0,
                    f64::INFINITY,
                    f64::NEG_INFINITY,
                    f64::NAN,
                    1e-40,
                    3e38,
                ]);
            }
            let bits = |format: Format| {
                numbers
                    .iter()
                    .map(|&number| format.encode(number))
                    .collect()
            };
            [Format::Half, Format::Single, Format::Double]
                .map(|format| (Scalar::Float(format), bits(format)))
                .into()
        }
    }
}

/// Returns how many trials compared two values.
fn check(variant: Variant) -> usize {
    let rule = variant.rule;
    let mut variables = Vec::new();
    collect_variables(&rule.pattern, &mut variables);
    let mut compared = 0;
    for (scalar, samples) in samples(variant, variables.len()) {
        for mut choice in 0..samples.len().pow(variables.len() as u32) {
            let mut trial = Trial {
                values: [None; _],
                result: scalar.into(),
                needs: rule.needs,
                folding: Cell::new(false),
            };
            for &variable in &variables {
                let scalar = if matches!(term!(p), Term::Any(p) if p == variable) {
                    Scalar::Bool
                } else {
                    scalar
                };
                trial.values[variable] =
                    Some(Value::scalar(scalar, samples[choice % samples.len()]));
                choice /= samples.len();
            }
            let Some(before) = variant.compute(&rule.pattern, &trial) else {
                continue;
            };
            trial.result = before.shape();
            trial.folding.set(true);
            if variant.guard_holds(&trial) && variant.constants_fold(&rule.replacement, &trial) {
                trial.folding.set(false);
                let after = variant.compute(&rule.replacement, &trial);
                let agree = after.is_some_and(|after| trial.agree(before, after));
                assert!(
                    agree,
                    "{} on {:?}: {before:?} became {after:?}",
                    rule.name, trial.values
                );
                compared += 1;
            }
        }
    }
    compared
}

#[test]
fn every_rule_agrees_with_eval() {
    for variant in RULES.iter().flat_map(|rule| rule.variants()) {
        let name = variant.rule.name;
        assert_eq!(
            check(variant) == 0,
            CHOOSE_FOR_UNDEFINED.contains(&name),
            "{name}"
        );
    }
}
