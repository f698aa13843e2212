//! Every id is defined, in time, as the kind of thing that its use needs.
//!
//! This is the one walk over all operands, so it also notes the few mentions that later rules care about.

use rustc_hash::FxHashSet;
use spirvana_core::IdMap;
use spirvana_core::graph::NONE;
use spirvana_grammar::{Class, ExtSet, OpenClDebug, OperandKind};

use super::features::Features;
use super::rules::*;
use crate::mentions::{DistantUse, Marks, Mentions, VariableUse};
use crate::module::is_annotation;
use crate::prelude::*;

/// Gives the capabilities and versions that the module lacks too, which are for a later phase to report.
#[inline(never)]
pub(crate) fn check_ids(m: &Module) -> (Mentions, Features) {
    let mut ids = Ids {
        m,
        homes: IdMap::new(m.binary.header.bound, m.binary.words().len()),
        global_variables: 0,
        forward_pointers: FxHashSet::default(),
        undefined: FxHashSet::default(),
        mentions: Mentions::new(m),
        features: Features::default(),
    };
    for inst in m.instructions() {
        let (block, ty) = (m.block_of(inst).map_or(NONE, |block| block as u32), m.type_of(inst.id()));
        ids.features.note_opcode(m, inst);
        let checked = ids.result(inst, ty).and_then(|()| ids.operands(inst, block));
        let taken = checked.unwrap_or_else(|failure| {
            m.report(inst, Err(failure));
            Marks::NONE
        });
        ids.mentions.marks[inst.index()] = taken | ids.define(inst, ty, block);
    }
    (ids.mentions, ids.features)
}

/// The place of a parameter, which is in no block and so is distant from all.
const PARAMETER: u32 = NONE - 1;

/// What is known of an id once its definition is passed.
#[derive(Clone, Copy, Default)]
struct Home {
    marks: Marks,
    /// If it is local, its block or `PARAMETER`. If it is a global variable, its position among those.
    place: u32,
}

struct Ids<'a> {
    m: &'a Module<'a>,
    homes: IdMap<Home>,
    /// How many are passed.
    global_variables: u32,
    forward_pointers: FxHashSet<u32>,
    /// Each is reported once.
    undefined: FxHashSet<u32>,
    mentions: Mentions,
    features: Features,
}

impl<'a> Ids<'a> {
    #[inline]
    fn result(&mut self, inst: Instruction, ty: Type) -> Check {
        let bound = self.m.binary.header.bound;
        ensure!(inst.id() < bound, ID_BOUND, "the id {} is not below the header's bound of {bound}", inst.id());
        if inst.type_id() != 0 && matches!(ty.op, Op::Nop | Op::TypeFunction) {
            return self.bad_result_type(inst);
        }
        match inst.op {
            Op::TypeForwardPointer => drop(self.forward_pointers.insert(inst.arg(0))),
            Op::ExtInstWithForwardRefsKHR => {
                let refers_forward = inst.ids().any(|id| !self.homes.get(id).marks.intersects(Marks::DEFINED));
                ensure!(is_non_semantic(inst), ID_FORWARD, "{} is only for non-semantic instructions", inst.op);
                ensure!(refers_forward, ID_FORWARD, "{} must refer forward: use OpExtInst", inst.op);
            }
            _ => {}
        }
        Ok(())
    }

    /// Gives the marks of all the operands together.
    #[inline]
    fn operands(&mut self, inst: Instruction, block: u32) -> Check<Marks> {
        let mut taken = Marks::NONE;
        for (position, (&word, &kind)) in inst.args().iter().zip(inst.arg_kinds()).enumerate() {
            if !kind.is_id() {
                // The text of a name or of a source is the last operand, and can be long.
                if kind == OperandKind::LiteralString && inst.op.info().class == Class::Debug {
                    break;
                }
                self.features.note_operand(self.m, inst, kind, word);
                continue;
            }
            let Home { marks, place } = self.homes.get(word);
            taken =
                taken | if marks.intersects(Marks::VALUE) { marks } else { self.other(inst, position, word, marks)? };
            if marks.intersects(Marks::LOCAL) {
                if place != block && block != NONE && inst.op != Op::Phi {
                    self.mentions.distant_uses.push(DistantUse { user: inst.index() as u32, id: word });
                }
            } else if marks.intersects(Marks::GLOBAL_VARIABLE) {
                self.mentions.variable_uses.push(VariableUse { user: inst.index() as u32, variable: place });
            }
        }
        Ok(taken)
    }

    /// Checks an operand that is no plain value, or is not defined yet.
    #[inline(never)]
    fn other(&mut self, inst: Instruction, position: usize, id: u32, marks: Marks) -> Check<Marks> {
        let m = self.m;
        let Some(def) = self.definition(id)? else { return Ok(Marks::NONE) };
        ensure!(
            marks.intersects(Marks::DEFINED) || self.may_refer_forward(inst, position, def),
            ID_FORWARD.about(id),
            "{} is used before it is defined",
            m.name(id)
        );
        if describes(inst) {
            Ok(Marks::NONE)
        } else if is_value(def) {
            Ok(Marks::of_type(m.result_type(def)))
        } else {
            operand_kind(m, inst, position, def).map(|()| Marks::NONE)
        }
    }

    /// Notes the result of `inst`, and gives the marks of its type.
    #[inline]
    fn define(&mut self, inst: Instruction, ty: Type, block: u32) -> Marks {
        if inst.id() == 0 {
            return Marks::NONE;
        }
        let (role, place) = match inst.op {
            Op::Label => (Marks::NONE, NONE),
            Op::FunctionParameter => (Marks::LOCAL, PARAMETER),
            Op::SampledImage => (Marks::LOCAL | Marks::SAMPLED_IMAGE, block),
            _ if block != NONE => (Marks::LOCAL, block),
            op if op.is_variable() => {
                self.global_variables += 1;
                (Marks::GLOBAL_VARIABLE, self.global_variables - 1)
            }
            _ => (Marks::NONE, NONE),
        };
        let (of_type, value) = (Marks::of_type(ty), if is_value(inst) { Marks::VALUE } else { Marks::NONE });
        *self.homes.get_mut(inst.id()) = Home { marks: Marks::DEFINED | value | role | of_type, place };
        of_type
    }

    #[cold]
    fn bad_result_type(&mut self, inst: Instruction) -> Check {
        let (m, ty) = (self.m, inst.type_id());
        let Some(def) = self.definition(ty)? else { return Ok(()) };
        ensure!(
            def.op.is_type() && def.op != Op::TypeFunction,
            ID_KIND.about(ty),
            "{} is not a type that a value can have",
            m.name(ty)
        );
        fail!(ID_FORWARD.about(ty), "{} is used before it is defined", m.name(ty))
    }

    /// None if `id` is known to be undefined.
    #[inline]
    fn definition(&mut self, id: u32) -> Check<Option<Instruction<'a>>> {
        let (m, def) = (self.m, self.m.binary.definition(id));
        ensure!(def.is_some() || !self.undefined.insert(id), ID_UNDEFINED, "{} is never defined", m.name(id));
        Ok(def)
    }

    fn may_refer_forward(&self, inst: Instruction, position: usize, def: Instruction) -> bool {
        match inst.op {
            Op::Name | Op::MemberName | Op::Phi | Op::TypeForwardPointer | Op::ExtInstWithForwardRefsKHR => true,
            Op::GroupDecorate | Op::GroupMemberDecorate => position > 0,
            Op::ExtInst => match (inst.set(), OpenClDebug(inst.arg(1))) {
                (Some(ExtSet::OpenClDebug | ExtSet::LegacyDebug), OpenClDebug::DebugFunction) => position == 11,
                (Some(ExtSet::OpenClDebug), OpenClDebug::DebugTypeComposite) => position >= 11,
                (Some(ExtSet::LegacyDebug), OpenClDebug::DebugTypeComposite) => position >= 10,
                _ => false,
            },
            Op::GraphEntryPointARM | Op::ConditionalExtensionINTEL => true,
            _ if matches!(def.op, Op::Label | Op::Function) => def != inst,
            op if is_annotation(op) || op.info().class == Class::ModeSetting => true,
            op => {
                op.is_type()
                    && def != inst
                    && self.m.ty(def.id()).is_pointer()
                    && self.forward_pointers.contains(&def.id())
            }
        }
    }
}

/// Whether any instruction may take the result of `def`.
#[inline]
fn is_value(def: Instruction) -> bool {
    def.type_id() != 0 && def.op != Op::Function && !is_non_semantic(def)
}

/// Whether `inst` is about other instructions, of any kind. Its own rules say which.
#[inline]
fn describes(inst: Instruction) -> bool {
    match inst.op {
        Op::Name | Op::MemberName | Op::Line | Op::Source => true,
        op if op.is_ext_inst() => inst.set().is_some_and(|set| set.is_debug_info() || set.is_non_semantic()),
        op => is_annotation(op),
    }
}

/// Checks an operand that is no plain value.
fn operand_kind(m: &Module, inst: Instruction, position: usize, def: Instruction) -> Check {
    let (op, id) = (inst.operation(), def.id());
    let fits = match def.op {
        Op::Label => {
            matches!(op, Op::Branch | Op::BranchConditional | Op::Switch | Op::SelectionMerge | Op::LoopMerge | Op::Phi)
        }
        Op::ExtInstImport => op.is_ext_inst() && position == 0,
        Op::ConstantStringAMDX | Op::SpecConstantStringAMDX => true,
        Op::Function => takes_function(op, position),
        Op::TypeFunction => {
            matches!(op, Op::Function | Op::AsmINTEL)
                || op == Op::TypePointer && m.has(Capability::FunctionPointersINTEL)
        }
        Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => true,
        Op::AsmTargetINTEL => op == Op::AsmINTEL,
        Op::String => op == Op::AliasDomainDeclINTEL || op == Op::AliasScopeDeclINTEL,
        _ => def.op.is_type() && takes_type(op),
    };
    if fits {
        return Ok(());
    }
    ensure!(!is_non_semantic(def), ID_NON_SEMANTIC.about(id), "{op} cannot use {}, which is non-semantic", m.name(id));
    fail!(ID_KIND.about(id), "{op} cannot take {}, the result of {}", m.name(id), def.op)
}

fn takes_function(op: Op, position: usize) -> bool {
    match op {
        Op::FunctionCall | Op::ExecutionMode | Op::ExecutionModeId => position == 0,
        Op::EntryPoint
        | Op::ConditionalEntryPointINTEL
        | Op::ConstantFunctionPointerINTEL
        | Op::CooperativeMatrixPerElementOpNV
        | Op::CooperativeMatrixReduceNV
        | Op::CooperativeMatrixLoadTensorNV
        | Op::TaskSequenceCreateALTERA => true,
        _ => op.info().operands().iter().any(|operand| operand.name() == "Invoke"),
    }
}

fn takes_type(op: Op) -> bool {
    let names_type = |name: &str| name.ends_with("Type") || name.ends_with("type");
    op.is_type()
        || matches!(
            op,
            Op::ExecutionModeId
                | Op::SizeOf
                | Op::UntypedArrayLengthKHR
                | Op::TypeForwardPointer
                | Op::TypeStructContinuedINTEL
        )
        || op.info().operands().iter().any(|operand| names_type(operand.name()))
}
