//! Every id is defined, in time, as the kind of thing that its use needs.

use rustc_hash::FxHashSet;
use spirvana_grammar::{Class, ExtSet, OpenClDebug};

use super::rules::*;
use crate::module::is_annotation;
use crate::prelude::*;

/// A use of a function's value outside the block that defines it, by the indexes of the two instructions.
pub(crate) struct DistantUse {
    pub user: u32,
    pub definition: u32,
}

/// Returns the uses that are left to check for dominance, but for those in phis.
pub(crate) fn check_ids(m: &Module) -> Vec<DistantUse> {
    let first_local = m.functions.first().map_or(usize::MAX, |function| function.inst.index());
    let mut ids = Ids {
        m,
        first_local,
        forward_pointers: FxHashSet::default(),
        undefined: FxHashSet::default(),
        distant: Vec::new(),
    };
    for inst in m.instructions() {
        m.report(inst, ids.instruction(inst));
    }
    ids.distant
}

struct Ids<'a> {
    m: &'a Module<'a>,
    first_local: usize,
    forward_pointers: FxHashSet<u32>,
    /// Each is reported once.
    undefined: FxHashSet<u32>,
    distant: Vec<DistantUse>,
}

impl<'a> Ids<'a> {
    #[inline]
    fn instruction(&mut self, inst: Instruction) -> Check {
        let (m, ty) = (self.m, inst.type_id());
        let bound = m.binary.header.bound;
        ensure!(inst.id() < bound, ID_BOUND, "the id {} is not below the header's bound of {bound}", inst.id());
        if ty != 0 && !m.type_of(inst.id()).exists() {
            let Some(def) = self.definition(ty)? else { return Ok(()) };
            ensure!(def.op.is_type(), ID_KIND.about(ty), "the result type {} is not a type", m.name(ty));
            return fail!(ID_FORWARD.about(ty), "{} is used before it is defined", m.name(ty));
        }
        if ty != 0 && m.type_of(inst.id()).op == Op::TypeFunction {
            return fail!(ID_KIND.about(ty), "the result type {} is a function type, which no value has", m.name(ty));
        }

        let block = m.block_of(inst);
        let mut refers_forward = false;
        for (position, (&id, kind)) in inst.args().iter().zip(inst.arg_kinds()).enumerate() {
            if !kind.is_id() {
                continue;
            }
            let Some(def) = self.definition(id)? else { continue };
            if def.index() >= inst.index() {
                refers_forward = true;
                ensure!(
                    self.may_refer_forward(inst, position, def),
                    ID_FORWARD.about(id),
                    "{} is used before it is defined",
                    m.name(id)
                );
            }
            if def.type_id() == 0 || matches!(def.op, Op::Function | Op::ExtInst | Op::ExtInstWithForwardRefsKHR) {
                operand_kind(m, inst, position, def)?;
            }
            let is_distant = def.index() > self.first_local && block.is_some() && m.block_of(def) != block;
            if is_distant && inst.op != Op::Phi && !matches!(def.op, Op::Label | Op::Function) {
                self.distant.push(DistantUse { user: inst.index() as u32, definition: def.index() as u32 });
            }
        }

        match inst.op {
            Op::TypeForwardPointer => drop(self.forward_pointers.insert(inst.arg(0))),
            Op::ExtInstWithForwardRefsKHR => {
                ensure!(is_non_semantic(inst), ID_FORWARD, "{} is only for non-semantic instructions", inst.op);
                ensure!(refers_forward, ID_FORWARD, "{} must refer forward: use OpExtInst", inst.op);
            }
            _ => {}
        }
        Ok(())
    }

    /// None if `id` is known to be undefined.
    #[inline]
    fn definition(&mut self, id: u32) -> Check<Option<Instruction<'a>>> {
        let def = self.m.binary.definition(id);
        ensure!(def.is_some() || !self.undefined.insert(id), ID_UNDEFINED, "{} is never defined", self.m.name(id));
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

pub(super) fn is_non_semantic(inst: Instruction) -> bool {
    inst.op.is_ext_inst() && inst.set().is_some_and(ExtSet::is_non_semantic)
}

/// Checks an operand that is no plain value.
fn operand_kind(m: &Module, inst: Instruction, position: usize, def: Instruction) -> Check {
    let (op, id) = (inst.operation().op, def.id());
    let fits = match def.op {
        Op::Label => {
            matches!(op, Op::Branch | Op::BranchConditional | Op::Switch | Op::SelectionMerge | Op::LoopMerge | Op::Phi)
        }
        Op::ExtInstImport => op.is_ext_inst() && position == 0,
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => !is_non_semantic(def),
        Op::Function => takes_function(op, position),
        Op::TypeFunction => {
            matches!(op, Op::Function | Op::AsmINTEL)
                || op == Op::TypePointer && m.has(Capability::FunctionPointersINTEL)
        }
        Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL | Op::AsmTargetINTEL => true,
        Op::String => op == Op::AliasDomainDeclINTEL || op == Op::AliasScopeDeclINTEL,
        _ => def.op.is_type() && takes_type(op),
    };
    // These describe other instructions, and their own rules say which.
    let describes = || {
        op.info().class == Class::Debug
            || is_annotation(op)
            || op.is_ext_inst() && inst.set().is_some_and(|set| set.is_debug_info() || set.is_non_semantic())
    };
    if fits || describes() {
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
        || matches!(op, Op::ExecutionModeId | Op::SizeOf | Op::TypeForwardPointer | Op::TypeStructContinuedINTEL)
        || op.info().operands().iter().any(|operand| names_type(operand.name()))
}
