//! Every id is defined, in time, as the kind of thing that its use needs.

use rustc_hash::FxHashSet;
use spirvana_core::IdMap;
use spirvana_grammar::{Class, ExtSet, OpenClDebug};

use super::features::Features;
use super::rules::*;
use crate::module::is_annotation;
use crate::prelude::*;

/// A use of a function's value outside the block that defines it, by the index of the instruction that uses it.
pub(crate) struct DistantUse {
    pub user: u32,
    pub id: u32,
}

/// What the walk over all operands leaves for later phases.
#[derive(Default)]
pub(crate) struct Mentions {
    /// But for those in phis.
    pub distant_uses: Vec<DistantUse>,
    pub features: Features,
}

pub(crate) fn check_ids(m: &Module) -> Mentions {
    let mut ids = Ids {
        m,
        homes: IdMap::new(m.binary.header.bound, m.binary.words().len()),
        forward_pointers: FxHashSet::default(),
        undefined: FxHashSet::default(),
        mentions: Mentions::default(),
    };
    for inst in m.instructions() {
        let block = m.block_of(inst).map_or(GLOBAL, |block| block as u32);
        m.report(inst, ids.instruction(inst, block));
        if inst.id() != 0 {
            *ids.homes.get_mut(inst.id()) = Home::of(inst, block);
        }
    }
    ids.mentions
}

const GLOBAL: u32 = u32::MAX;
const PARAMETER: u32 = u32::MAX - 1;

/// What is known of an id once its definition is passed.
#[derive(Clone, Copy, Default)]
struct Home {
    /// A position in [`Module::blocks`], `GLOBAL` or `PARAMETER`.
    block: u32,
    is_defined: bool,
    /// Whether any instruction may take it.
    is_value: bool,
}

impl Home {
    fn of(def: Instruction, block: u32) -> Self {
        let block = match def.op {
            Op::FunctionParameter => PARAMETER,
            Op::Label => GLOBAL,
            _ => block,
        };
        Self {
            block,
            is_defined: true,
            is_value: def.type_id() != 0 && def.op != Op::Function && !is_non_semantic(def),
        }
    }
}

struct Ids<'a> {
    m: &'a Module<'a>,
    homes: IdMap<Home>,
    forward_pointers: FxHashSet<u32>,
    /// Each is reported once.
    undefined: FxHashSet<u32>,
    mentions: Mentions,
}

impl<'a> Ids<'a> {
    #[inline]
    fn instruction(&mut self, inst: Instruction, block: u32) -> Check {
        let (m, ty) = (self.m, inst.type_id());
        let bound = m.binary.header.bound;
        ensure!(inst.id() < bound, ID_BOUND, "the id {} is not below the header's bound of {bound}", inst.id());
        if ty != 0 && matches!(m.type_of(inst.id()).op, Op::Nop | Op::TypeFunction) {
            return self.bad_result_type(inst);
        }

        self.mentions.features.note_opcode(inst);
        let (describes, mut refers_forward) = (describes(inst), false);
        for (position, (&word, &kind)) in inst.args().iter().zip(inst.arg_kinds()).enumerate() {
            if !kind.is_id() {
                self.mentions.features.note_operand(inst, kind, word);
                continue;
            }
            let mut home = self.homes.get(word);
            if !home.is_defined {
                let Some(def) = self.definition(word)? else { continue };
                let rule = || ID_FORWARD.about(word);
                ensure!(
                    self.may_refer_forward(inst, position, def),
                    rule(),
                    "{} is used before it is defined",
                    m.name(word)
                );
                (home, refers_forward) = (Home::of(def, GLOBAL), true);
            }
            if !home.is_value && !describes {
                operand_kind(m, inst, position, m.def(word))?;
            }
            if home.block != block && home.block != GLOBAL && block != GLOBAL && inst.op != Op::Phi {
                self.mentions.distant_uses.push(DistantUse { user: inst.index() as u32, id: word });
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
        Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL | Op::AsmTargetINTEL => true,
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
