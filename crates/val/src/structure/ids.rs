//! Every id is defined, in time, as the kind of thing that its use needs.
//!
//! This is the one walk over all operands, so it also notes the few mentions that later rules care
//! about.

use rustc_hash::FxHashSet;
use spirvana_core::graph::NONE;
use spirvana_grammar::views::opencl_debug::{DebugFunction, DebugTypeComposite};
use spirvana_grammar::{Class, ExtSet, OpenClDebug, OperandKind};

use super::features::Features;
use super::rules::*;
use crate::mentions::{DistantUse, Home, Marks, Mentions, Place, VariableUse};
use crate::prelude::*;

#[derive(Default)]
pub(crate) struct Ids {
    pub mentions: Mentions,
    /// The capabilities and versions that the module lacks, which are for a later phase to report.
    pub features: Features,
    forward_pointers: FxHashSet<u32>,
    /// The undefined ids that have been reported, so that each is reported once.
    undefined: FxHashSet<u32>,
}

impl Ids {
    /// Takes the next instruction, which is in `block` or in `NONE`. `m` has indexed only those
    /// before it.
    #[inline(always)]
    pub(super) fn read(&mut self, m: &mut Module, inst: Instruction, block: u32) {
        self.features.note_opcode(m, inst);
        let ty = m.result_type(inst);
        let of_type = Marks::of_type(ty);
        let mut marks = of_type;
        let result = self
            .result(m, inst, ty)
            .and_then(|()| self.operands(m, inst, block, &mut marks));
        m.report(inst, result);
        m.places.push(Place { block, marks });
        if inst.id() != 0 {
            m.define(inst, home(m, inst, of_type, block));
        }
    }

    #[inline(always)]
    fn result(&mut self, m: &Module, inst: Instruction, ty: Type) -> Check {
        let bound = m.binary.header.bound;
        ensure!(
            inst.id() < bound,
            ID_BOUND,
            "the id {} is not below the header's bound of {bound}",
            inst.id()
        );
        if inst.type_id() != 0 && matches!(ty.op, Op::Nop | Op::TypeFunction) {
            return self.bad_result_type(m, inst);
        }
        match inst.op {
            Op::TypeForwardPointer => {
                let pointer = views::TypeForwardPointer::read(inst.args()).pointer_type;
                self.forward_pointers.insert(pointer);
            }
            Op::ExtInstWithForwardRefsKHR => {
                let refers_forward = inst
                    .ids()
                    .any(|id| !m.home(id).marks.intersects(Marks::DEFINED));
                ensure!(
                    is_non_semantic(inst),
                    ID_FORWARD,
                    "{} is only for non-semantic instructions",
                    inst.op
                );
                ensure!(
                    refers_forward,
                    ID_FORWARD,
                    "{} must refer forward: use OpExtInst",
                    inst.op
                );
            }
            _ => {}
        }
        Ok(())
    }

    /// Adds the marks of all the operands to `taken`.
    #[inline(always)]
    fn operands(&mut self, m: &Module, inst: Instruction, block: u32, taken: &mut Marks) -> Check {
        for (operand, (&word, &kind)) in inst.args().iter().zip(inst.arg_kinds()).enumerate() {
            if !kind.is_id() {
                // The text of a name or of a source is the last operand, and can be long.
                if kind == OperandKind::LiteralString && inst.op.info().class == Class::Debug {
                    break;
                }
                self.features.note_operand(m, inst, kind, word);
                continue;
            }
            let Home { marks, position } = m.home(word);
            if marks.intersects(Marks::VALUE) {
                *taken |= marks;
            } else if !is_usual_mention(m, inst, word, marks) {
                *taken |= self.other(m, inst, operand, word)?;
            }

            if marks.intersects(Marks::LOCAL) {
                if position != block && block != NONE && inst.op != Op::Phi {
                    self.mentions.distant_uses.push(DistantUse {
                        user: inst.index() as u32,
                        id: word,
                    });
                }
            } else if marks.intersects(Marks::GLOBAL_VARIABLE) {
                self.mentions.variable_uses.push(VariableUse {
                    user: inst.index() as u32,
                    variable: position,
                });
            }
        }
        Ok(())
    }

    /// Checks an operand that is no plain value, or is not defined yet.
    #[inline(never)]
    fn other(&mut self, m: &Module, inst: Instruction, position: usize, id: u32) -> Check<Marks> {
        let Some(def) = self.definition(m, id)? else {
            return Ok(Marks::empty());
        };
        ensure!(
            m.home(id).marks.intersects(Marks::DEFINED)
                || self.may_refer_forward(inst, position, def),
            ID_FORWARD.about(id),
            "{} is used before it is defined",
            m.name(id)
        );
        if describes(inst) {
            Ok(Marks::empty())
        } else if is_value(def) {
            Ok(Marks::of_type(m.result_type(def)))
        } else {
            operand_kind(m, inst, position, def).map(|()| Marks::empty())
        }
    }

    #[cold]
    fn bad_result_type(&mut self, m: &Module, inst: Instruction) -> Check {
        let ty = inst.type_id();
        let Some(def) = self.definition(m, ty)? else {
            return Ok(());
        };
        ensure!(
            def.op.is_type() && def.op != Op::TypeFunction,
            ID_KIND.about(ty),
            "{} is not a type that a value can have",
            m.name(ty)
        );
        fail!(
            ID_FORWARD.about(ty),
            "{} is used before it is defined",
            m.name(ty)
        )
    }

    /// Fails the first time that it meets an undefined `id`, and gives `None` after that.
    #[inline]
    fn definition<'a>(&mut self, m: &Module<'a>, id: u32) -> Check<Option<Instruction<'a>>> {
        let def = m.binary.definition(id);
        ensure!(
            def.is_some() || !self.undefined.insert(id),
            ID_UNDEFINED,
            "{} is never defined",
            m.name(id)
        );
        Ok(def)
    }

    /// Whether the operand at `position` of `inst` may be the result of the later instruction
    /// `def`.
    fn may_refer_forward(&self, inst: Instruction, position: usize, def: Instruction) -> bool {
        match inst.op {
            Op::Name
            | Op::MemberName
            | Op::Phi
            | Op::TypeForwardPointer
            | Op::ExtInstWithForwardRefsKHR => true,
            Op::GroupDecorate | Op::GroupMemberDecorate => {
                position != views::GroupDecorate::DECORATION_GROUP
            }
            Op::ExtInst => debug_operand_may_refer_forward(inst, position),
            Op::GraphEntryPointARM | Op::ConditionalExtensionINTEL => true,
            _ if matches!(def.op, Op::Label | Op::Function) => def != inst,
            op if op.is_annotation() || op.info().class == Class::ModeSetting => true,
            op => {
                op.is_type()
                    && def != inst
                    && matches!(def.op, Op::TypePointer | Op::TypeUntypedPointerKHR)
                    && self.forward_pointers.contains(&def.id())
            }
        }
    }
}

/// Whether `inst` names or decorates an `id` that exists, or makes a type from the earlier type
/// `id`. Most operands that are no values are one of these, and [`Ids::other`] passes them all.
#[inline(always)]
fn is_usual_mention(m: &Module, inst: Instruction, id: u32, marks: Marks) -> bool {
    match inst.op {
        Op::Name | Op::MemberName | Op::Decorate | Op::MemberDecorate => {
            m.binary.definition_index(id).is_some()
        }
        op => marks.intersects(Marks::DATA_TYPE) && op.is_type(),
    }
}

/// The two sets for OpenCL describe functions and members before those are declared.
fn debug_operand_may_refer_forward(inst: Instruction, position: usize) -> bool {
    let first_member = match inst.set() {
        Some(ExtSet::OpenClDebug) => DebugTypeComposite::MEMBERS,
        // The older set has no Linkage Name.
        Some(ExtSet::LegacyDebug) => DebugTypeComposite::MEMBERS - 1,
        _ => return false,
    };
    match OpenClDebug(views::ExtInst::read(inst.args()).number) {
        OpenClDebug::DebugFunction => position == DebugFunction::FUNCTION,
        OpenClDebug::DebugTypeComposite => position >= first_member,
        _ => false,
    }
}

/// What later operands need to know of the result of `def`.
#[inline(always)]
fn home(m: &Module, def: Instruction, of_type: Marks, block: u32) -> Home {
    let (role, position) = match def.op {
        Op::Label => (Marks::empty(), NONE),
        Op::FunctionParameter => (Marks::LOCAL, Home::PARAMETER),
        Op::SampledImage => (Marks::LOCAL | Marks::SAMPLED_IMAGE, block),
        _ if block != NONE => (Marks::LOCAL, block),
        op if op.is_variable() => (Marks::GLOBAL_VARIABLE, m.global_variables.len() as u32),
        op if op.is_type() && op != Op::TypeFunction => (Marks::DATA_TYPE, NONE),
        _ => (Marks::empty(), NONE),
    };
    let value = if is_value(def) {
        Marks::VALUE
    } else {
        Marks::empty()
    };
    Home {
        marks: Marks::DEFINED | value | role | of_type,
        position,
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
        op if op.is_ext_inst() => inst
            .set()
            .is_some_and(|set| set.is_debug_info() || set.is_non_semantic()),
        op => op.is_annotation(),
    }
}

/// Checks an operand that is no plain value.
fn operand_kind(m: &Module, inst: Instruction, position: usize, def: Instruction) -> Check {
    let op = inst.operation();
    let id = def.id();
    let fits = match def.op {
        Op::Label => {
            matches!(
                op,
                Op::Branch
                    | Op::BranchConditional
                    | Op::Switch
                    | Op::SelectionMerge
                    | Op::LoopMerge
                    | Op::Phi
            )
        }
        Op::ExtInstImport => op.is_ext_inst() && position == views::ExtInst::IMPORT,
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
    ensure!(
        !is_non_semantic(def),
        ID_NON_SEMANTIC.about(id),
        "{op} cannot use {}, which is non-semantic",
        m.name(id)
    );
    fail!(
        ID_KIND.about(id),
        "{op} cannot take {}, the result of {}",
        m.name(id),
        def.op
    )
}

fn takes_function(op: Op, position: usize) -> bool {
    match op {
        Op::FunctionCall => position == views::FunctionCall::CALLEE,
        Op::ExecutionMode | Op::ExecutionModeId => position == views::ExecutionMode::FUNCTION,
        Op::EntryPoint
        | Op::ConditionalEntryPointINTEL
        | Op::ConstantFunctionPointerINTEL
        | Op::CooperativeMatrixPerElementOpEXT
        | Op::CooperativeMatrixReduceEXT
        | Op::CooperativeMatrixLoadTensorNV
        | Op::TaskSequenceCreateALTERA
        | Op::EnqueueKernel
        | Op::GetKernelNDrangeSubGroupCount
        | Op::GetKernelNDrangeMaxSubGroupSize
        | Op::GetKernelWorkGroupSize
        | Op::GetKernelPreferredWorkGroupSizeMultiple
        | Op::GetKernelLocalSizeForSubgroupCount
        | Op::GetKernelMaxNumSubgroups => true,
        _ => false,
    }
}

/// Whether a type is among the operands of `op`. Its own rules say where.
fn takes_type(op: Op) -> bool {
    op.is_type()
        || matches!(
            op,
            Op::ExecutionModeId
                | Op::SizeOf
                | Op::UntypedArrayLengthKHR
                | Op::TypeForwardPointer
                | Op::TypeStructContinuedINTEL
                | Op::Function
                | Op::UntypedVariableKHR
                | Op::UntypedAccessChainKHR
                | Op::UntypedInBoundsAccessChainKHR
                | Op::UntypedPtrAccessChainKHR
                | Op::UntypedInBoundsPtrAccessChainKHR
                | Op::CooperativeMatrixLengthKHR
                | Op::IsNodePayloadValidAMDX
                | Op::AbortKHR
                | Op::UntypedImageTexelPointerEXT
                | Op::ConstantSizeOfEXT
                | Op::CooperativeMatrixLengthNV
                | Op::AsmINTEL
                | Op::UntypedVariableLengthArrayINTEL
        )
}
