//! Matches rules against an instruction, and builds the replacement of the first that applies.

use smallvec::SmallVec;
use spirvana_eval::{Lane, Operation, Scalar, Shape, Value};
use spirvana_ir::prelude::*;

use super::index::{Candidate, Index, candidates};
use super::term::{Bindings, Domain, Number, Term, VARIABLES, Variant};
use crate::values::{self, forget_wrapping, is_understood, shape, value};
use crate::{Folded, Folder, rewrite};

#[inline]
pub(crate) fn apply(
    folder: &Folder,
    index: &'static Index,
    module: &mut Module,
    id: Id,
) -> Option<Folded> {
    let (operation, operands) = values::operation(module, id);
    candidates(index, module, operation, operands)
        .find_map(|candidate| try_candidate(folder, module, id, candidate))
}

/// Tries each order of the operands of the nested operations, with a bit of `swaps` for each that has two orders.
fn try_candidate(
    folder: &Folder,
    module: &mut Module,
    root: Id,
    candidate: &Candidate,
) -> Option<Folded> {
    let (variant, rule) = (candidate.variant, candidate.variant.rule);

    let (mut swaps, mut orders) = (0, 1);
    while swaps < orders {
        let (choices, variables, nested, number) = Default::default();
        let mut found = Match {
            variant,
            root,
            swaps,
            choices,
            variables,
            nested,
            number,
        };
        if found.operands(module, &rule.pattern, root, candidate.is_swapped)
            && found.is_allowed(folder, module)
        {
            let constants = found.constants(module)?;
            if variant.guard_holds(&constants)
                && variant.constants_fold(&rule.replacement, &constants)
            {
                return found.replace(module);
            }
        }
        orders = orders.max(1 << found.choices);
        swaps += 1;
    }
    None
}

/// One attempt to match a rule.
struct Match {
    variant: Variant,
    root: Id,
    swaps: u32,
    /// How many bits of `swaps` were read.
    choices: u32,
    variables: [Id; VARIABLES],
    /// The matched instructions below the root.
    nested: SmallVec<[Id; 2]>,
    /// The constant that matched a number.
    number: Option<(Number, Id)>,
}

impl Match {
    fn operands(&mut self, module: &Module, pattern: &Term, id: Id, is_swapped: bool) -> bool {
        let (Term::Apply(_, terms), (_, operands)) = (pattern, values::operation(module, id))
        else {
            return false;
        };
        terms.iter().enumerate().all(|(position, term)| {
            let position = if is_swapped && position < 2 {
                1 - position
            } else {
                position
            };
            operands
                .get(position)
                .is_some_and(|operand| self.term(module, term, operand))
        })
    }

    fn term(&mut self, module: &Module, term: &Term, id: Id) -> bool {
        match *term {
            Term::Constant(_) | Term::Number(_) if !module.is_constant(id) => false,
            Term::Any(index) | Term::Constant(index) => {
                [Id::NONE, id].contains(&std::mem::replace(&mut self.variables[index], id))
            }
            Term::Number(number) => {
                self.number = Some((number, id));
                is_number(module, id, number)
            }
            Term::Apply(ref head, _) => {
                let operation = self.variant.operation(head);
                let commutes = operation.swapped() == Some(operation);
                let is_swapped = commutes && self.swaps >> self.choices & 1 == 1;
                self.choices += u32::from(commutes);
                self.nested.push(id);
                values::operation(module, id).0 == operation
                    && self.operands(module, term, id, is_swapped)
            }
            Term::Null => false,
        }
    }

    /// Whether the matched instructions permit the rule, and it makes the code no longer.
    fn is_allowed(&self, folder: &Folder, module: &Module) -> bool {
        let (root, rule) = (self.root, self.variant.rule);
        let mut matched = self.nested.iter().copied().chain([root]);
        let (computes, adds_instruction) = match &rule.replacement {
            Term::Apply(_, operands) if !rule.replacement.is_constant() => (
                true,
                operands
                    .iter()
                    .any(|term| matches!(term, Term::Apply(..)) && !term.is_constant()),
            ),
            _ => (false, false),
        };
        let is_relaxed = |id| module.has_decoration(id, Decoration::RelaxedPrecision);
        // Only here does the opcode not imply the domain. One condition cannot stand for a vector of truths either.
        let is_out_of_domain = self.variant.domain == Domain::Bool
            && Select::of(module, root)
                .is_some_and(|select| module.ty(select.condition) != module.ty(root));
        if is_out_of_domain
            || !matched.clone().all(|id| is_understood(module, id))
            || adds_instruction && !self.pays_for_an_instruction(module)
            || computes && is_relaxed(root) && !matched.clone().all(is_relaxed)
        {
            return false;
        }
        self.variant.domain != Domain::Float
            || matched.all(|id| {
                let freedoms = folder.floats.freedoms(module, id);
                // The root does the work of all afterwards, and must not do it more freely than one of them asked.
                let is_kept = !computes
                    || !module.may_be_decorated(id)
                        && !module.has_decoration(root, Decoration::FPFastMathMode)
                    || freedoms.contains(folder.floats.freedoms(module, root));
                freedoms.contains(rule.needs)
                    && is_kept
                    && !folder.floats.flushes_denormals(module, id)
            })
    }

    /// Gathering constants is worth an exchange of one instruction for another. Anything else must save one.
    fn pays_for_an_instruction(&self, module: &Module) -> bool {
        let freed = self
            .nested
            .iter()
            .filter(|&&id| module.users(id).all(|user| user == self.root))
            .count();
        freed > usize::from(self.variant.rule.pattern.first_constant().is_none())
    }

    fn replace(&self, module: &mut Module) -> Option<Folded> {
        let (root, ty) = (self.root, module.ty(self.root));
        match (&self.variant.rule.replacement, self.number) {
            (&Term::Any(index), _) if module.ty(self.variables[index]) == ty => {
                Some(Folded::Into(self.variables[index]))
            }
            // The operand has the other signedness.
            (&Term::Any(index), _) => {
                forget_wrapping(module, root);
                rewrite(module, root, Op::Bitcast, &[self.variables[index]], &[])
            }
            (Term::Null, _) => Some(Folded::Into(module.null(ty))),
            (&Term::Number(wanted), Some((number, id)))
                if wanted == number && module.ty(id) == ty =>
            {
                Some(Folded::Into(id))
            }
            (term, _) if term.is_constant() => self.constant(module, term, ty).map(Folded::Into),
            (term, _) => {
                let (op, args) = self.instruction(module, term)?;
                forget_wrapping(module, root);
                module.rewrite(root, op, args);
                Some(Folded::Rewritten)
            }
        }
    }

    /// The opcode and operands for `term`, after building what they need.
    fn instruction(&self, module: &mut Module, term: &Term) -> Option<(Op, SmallVec<[Arg; 5]>)> {
        let Term::Apply(head, terms) = term else {
            return None;
        };
        let (op, mut args) = match self.variant.operation(head) {
            Operation::Core(op) => (op, SmallVec::new()),
            Operation::Glsl(glsl) => (
                Op::ExtInst,
                args![module.import(ExtSet::Glsl), glsl.0][..].into(),
            ),
        };
        for term in *terms {
            args.push(self.operand(module, term)?.into());
        }
        Some((op, args))
    }

    fn operand(&self, module: &mut Module, term: &Term) -> Option<Id> {
        match term {
            &Term::Any(index) | &Term::Constant(index) => Some(self.variables[index]),
            _ if term.is_constant() => {
                let like = term
                    .first_constant()
                    .map_or(self.root, |index| self.variables[index]);
                self.constant(module, term, module.ty(like))
            }
            _ => {
                let ((op, args), ty) = (self.instruction(module, term)?, module.ty(self.root));
                let id = module.before(self.root).inst(op, ty, args);
                forget_wrapping(module, self.root);
                module.copy_decorations(self.root, id, |found| {
                    !matches!(found.kind, Decoration::Uniform | Decoration::UniformId)
                });
                Some(id)
            }
        }
    }

    fn constants<'a>(&'a self, module: &'a Module) -> Option<Constants<'a>> {
        Some(Constants {
            found: self,
            module,
            result: shape(module, module.ty(self.root))?,
        })
    }

    fn constant(&self, module: &mut Module, term: &Term, ty: Id) -> Option<Id> {
        let value = self.variant.compute(term, &self.constants(module)?)?;
        values::constant(module, ty, &value)
    }
}

/// Whether each lane of the constant `id` is `number`. Both zeros are 0.
fn is_number(module: &Module, id: Id, number: Number) -> bool {
    match (module.op(id), module.constant_bits(id)) {
        (Op::ConstantNull, _) => number == Number::Small(0),
        (Op::ConstantComposite | Op::ConstantCompositeReplicateEXT, _) => module
            .operands(id)
            .iter()
            .all(|lane| module.constant_bits(lane).is_some() && is_number(module, lane, number)),
        (_, Some(bits)) => values::scalar(module, module.ty(id)).is_some_and(|scalar| {
            bits == number.bits(scalar)
                || number == Number::Small(0)
                    && matches!(scalar, Scalar::Float(_))
                    && bits == scalar.sign_bit()
        }),
        _ => false,
    }
}

/// The constants of a match.
struct Constants<'a> {
    found: &'a Match,
    module: &'a Module,
    result: Shape,
}

impl Bindings for Constants<'_> {
    fn variable(&self, index: usize) -> Option<Value> {
        value(self.module, self.found.variables[index])
    }

    fn result(&self) -> Shape {
        self.result
    }

    fn admits(&self, operation: Operation, operands: &[Value], result: &Value) -> bool {
        is_safe_constant(operation, operands, result)
    }
}

/// Whether combining float constants stayed in range, where the steps that it replaces may well have.
pub(super) fn is_safe_constant(operation: Operation, operands: &[Value], result: &Value) -> bool {
    let Scalar::Float(format) = result.shape().scalar() else {
        return true;
    };
    let is_zero = |lane: Option<Lane>| lane.and_then(Lane::float) == Some(0.0);
    let can_underflow = matches!(operation, Operation::Core(Op::FMul | Op::FDiv));
    result.lanes().enumerate().all(|(index, lane)| {
        let underflows = can_underflow
            && is_zero(lane)
            && !operands.iter().any(|operand| is_zero(operand.lane(index)));
        !underflows
            && lane.is_some_and(|lane| {
                format.decode(lane.bits).is_finite() && !format.is_subnormal(lane.bits)
            })
    })
}
