//! Matches rules against an instruction, and builds the replacement of the first that applies.

use smallvec::SmallVec;
use spirvana_eval::{Lane, Operation, Scalar, Shape, Value};
use spirvana_ir::prelude::*;

use super::index::{Candidate, candidates};
use super::term::{Bindings, Domain, Number, Term, VARIABLES, Variant};
use crate::values::{self, forget_wrapping, is_understood, shape, value};
use crate::{Folded, Folder, rewrite};

#[inline]
pub(crate) fn apply(folder: &Folder, module: &mut Module, id: Id) -> Option<Folded> {
    let (operation, operands) = values::operation(module, id);
    candidates(module, operation, operands)
        .find_map(|candidate| try_candidate(folder, module, id, candidate))
}

/// Tries each order of the operands of the nested operations that commute.
fn try_candidate(
    folder: &Folder,
    module: &mut Module,
    root: Id,
    candidate: &Candidate,
) -> Option<Folded> {
    let variant = candidate.variant;
    let rule = variant.rule;
    let mut swaps = 0;
    // How many orders there are shows only as attempts get deep enough into the pattern.
    let mut orders = 1;
    while swaps < orders {
        let mut found = Match {
            variant,
            root,
            swaps,
            choices: 0,
            variables: [None; VARIABLES],
            nested: SmallVec::new(),
            number: None,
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
    /// A bit for each nested operation that commutes, set if its operands are read in reverse.
    swaps: u32,
    /// How many bits of `swaps` were read.
    choices: u32,
    variables: [Option<Id>; VARIABLES],
    /// The matched instructions below the root.
    nested: SmallVec<[Id; 2]>,
    /// The constant that matched a number.
    number: Option<(Number, Id)>,
}

impl Match {
    /// Whether the operands of `id` match those of `pattern`.
    fn operands(&mut self, module: &Module, pattern: &Term, id: Id, is_swapped: bool) -> bool {
        let Term::Apply(_, terms) = pattern else {
            unreachable!("only an operation has operands");
        };
        let (_, operands) = values::operation(module, id);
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

    /// Whether `id` matches `term`. A variable is bound to the first value that it meets.
    fn term(&mut self, module: &Module, term: &Term, id: Id) -> bool {
        match *term {
            Term::Constant(_) | Term::Number(_) if !module.is_constant(id) => false,
            Term::Any(index) | Term::Constant(index) => {
                *self.variables[index].get_or_insert(id) == id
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

    fn variable(&self, index: usize) -> Id {
        self.variables[index].expect("a rule uses only the variables of its pattern")
    }

    /// Whether the matched instructions permit the rule, and it makes the code no longer.
    fn is_allowed(&self, folder: &Folder, module: &Module) -> bool {
        let root = self.root;
        let replacement = &self.variant.rule.replacement;
        let matched = || self.nested.iter().copied().chain([root]);
        if !matched().all(|id| is_understood(module, id)) || !self.is_in_domain(module) {
            return false;
        }
        let adds_instruction = match replacement {
            Term::Apply(_, operands) => operands.iter().any(is_instruction),
            _ => false,
        };
        if adds_instruction && !self.pays_for_an_instruction(module) {
            return false;
        }

        // A test of the value before a sum that stays saves nothing, and keeps both alive. If the
        // sum steps a loop's counter, drivers also no longer see how often the loop runs.
        let is_test = matches!(module.op(root), Op::IEqual | Op::INotEqual);
        let stays = |&id: &Id| module.only_use(id).is_none();
        if is_test && self.nested.iter().any(stays) {
            return false;
        }

        // If the root takes over the work of the others, it must not do that work more freely.
        let takes_over = is_instruction(replacement);
        let is_relaxed = |id| module.has_decoration(id, Decoration::RelaxedPrecision);
        if takes_over && is_relaxed(root) && !matched().all(is_relaxed) {
            return false;
        }
        if self.variant.domain != Domain::Float {
            return true;
        }
        let mut needs = self.variant.rule.needs;
        if takes_over && matched().any(|id| module.may_be_decorated(id)) {
            needs = needs.with(folder.floats.freedoms(module, root));
        }
        matched().all(|id| folder.allows(module, id, needs))
    }

    /// Whether the root works on the kind of scalar that the rule is for. Only a selection's opcode
    /// does not tell.
    fn is_in_domain(&self, module: &Module) -> bool {
        let Some(Select { condition, .. }) = Select::of(module, self.root) else {
            return true;
        };
        // These rules put the condition in place of the result, so the two need one type.
        self.variant.domain != Domain::Bool || module.ty(condition) == module.ty(self.root)
    }

    /// Whether enough matched instructions become unused to make up for a new one. Gathering
    /// constants is worth an exchange of one instruction for another. Anything else must save one.
    fn pays_for_an_instruction(&self, module: &Module) -> bool {
        let is_freed = |&&id: &&Id| module.users(id).all(|user| user == self.root);
        let freed = self.nested.iter().filter(is_freed).count();
        let gathers_constants = self.variant.rule.pattern.first_constant().is_some();
        freed >= if gathers_constants { 1 } else { 2 }
    }

    fn replace(&self, module: &mut Module) -> Option<Folded> {
        let root = self.root;
        let ty = module.ty(root);
        match (&self.variant.rule.replacement, self.number) {
            (&Term::Any(index), _) => {
                let operand = self.variable(index);
                if module.ty(operand) == ty {
                    return Some(Folded::Into(operand));
                }
                // The operand has the other signedness.
                forget_wrapping(module, root);
                rewrite(module, root, Op::Bitcast, &[operand], &[])
            }
            (Term::Null, _) => Some(Folded::Into(module.null(ty))),
            // The matched constant serves as the result.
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

    /// The value for `term`: a variable, a new constant, or a new instruction before the root.
    fn operand(&self, module: &mut Module, term: &Term) -> Option<Id> {
        match term {
            &Term::Any(index) | &Term::Constant(index) => Some(self.variable(index)),
            _ if term.is_constant() => {
                let like = term
                    .first_constant()
                    .map_or(self.root, |index| self.variable(index));
                self.constant(module, term, module.ty(like))
            }
            _ => {
                let (op, args) = self.instruction(module, term)?;
                let ty = module.ty(self.root);
                let id = module.before(self.root).inst(op, ty, args);
                forget_wrapping(module, self.root);
                // The root may be uniform although this part of it is not.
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

/// Whether `term` stands for an instruction that is left to run.
fn is_instruction(term: &Term) -> bool {
    matches!(term, Term::Apply(..)) && !term.is_constant()
}

/// Whether each lane of the constant `id` is `number`. Both zeros are 0.
fn is_number(module: &Module, id: Id, number: Number) -> bool {
    let is_zero_wanted = number == Number::Small(0);
    let is_scalar_match = |id| {
        let Some(bits) = module.constant_bits(id) else {
            return false;
        };
        values::scalar(module, module.ty(id)).is_some_and(|scalar| {
            let is_minus_zero = matches!(scalar, Scalar::Float(_)) && bits == scalar.sign_bit();
            bits == number.bits(scalar) || is_zero_wanted && is_minus_zero
        })
    };
    match module.op(id) {
        Op::ConstantNull => is_zero_wanted,
        Op::ConstantComposite | Op::ConstantCompositeReplicateEXT => {
            module.operands(id).iter().all(is_scalar_match)
        }
        _ => is_scalar_match(id),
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
        value(self.module, self.found.variables[index]?)
    }

    fn result(&self) -> Shape {
        self.result
    }

    fn admits(&self, operation: Operation, operands: &[Value], result: &Value) -> bool {
        is_safe_constant(operation, operands, result)
    }
}

/// Whether combining float constants gave a normal number, or a zero that is no underflow. Applied
/// one after the other, as the program had them, they may well have stayed in range.
pub(crate) fn is_safe_constant(operation: Operation, operands: &[Value], result: &Value) -> bool {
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
