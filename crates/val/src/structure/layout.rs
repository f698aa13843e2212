//! The header, the order of a module's sections, and how functions and blocks are put together.

use spirvana_core::graph::NONE;
use spirvana_grammar::{ExtSet, ShaderDebug};

use super::ids::Ids;
use super::rules::*;
use crate::module::is_annotation;
use crate::prelude::*;

/// Fills the index of `m` on the way, and gives each instruction to `ids`. Stops at the first fault: after it,
/// nothing is known to stand anywhere.
pub(crate) fn read_layout(m: &mut Module, ids: &mut Ids) -> Check {
    header(m)?;
    sections(m, ids)?;
    m.link();
    Ok(())
}

fn header(m: &Module) -> Check {
    let (env, bound, limit) = (m.env, m.binary.header.bound, m.options.limits.id_bound);
    ensure!(
        m.version <= env.version(),
        MODULE_VERSION,
        "the module is SPIR-V {}, but {env} takes at most {}",
        m.version,
        env.version()
    );
    ensure!(bound <= limit, UNIVERSAL_LIMIT, "the id bound is {bound}, above the limit of {limit}");
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    HandleWidth,
    EntryPoints,
    Modes,
    Sources,
    Names,
    Processes,
    Annotations,
    Globals,
    FunctionDeclarations,
    FunctionDefinitions,
    Graphs,
}

impl Section {
    /// The section that `op` stands in if it is outside all functions and graphs.
    #[inline(always)]
    fn of(op: Op) -> Option<Self> {
        Some(match op {
            Op::Capability | Op::ConditionalCapabilityINTEL => Self::Capabilities,
            Op::Extension | Op::ConditionalExtensionINTEL => Self::Extensions,
            Op::ExtInstImport => Self::Imports,
            Op::MemoryModel => Self::MemoryModel,
            Op::SamplerImageAddressingModeNV => Self::HandleWidth,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => Self::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Self::Modes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Self::Sources,
            Op::Name | Op::MemberName => Self::Names,
            Op::ModuleProcessed => Self::Processes,
            Op::GraphARM | Op::GraphEntryPointARM => Self::Graphs,
            Op::TypeForwardPointer
            | Op::TypeStructContinuedINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL
            | Op::ConstantStringAMDX
            | Op::SpecConstantStringAMDX
            | Op::AsmTargetINTEL
            | Op::AsmINTEL => Self::Globals,
            _ if is_annotation(op) => Self::Annotations,
            _ if op.is_constant() || op.is_type() => Self::Globals,
            _ => return None,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Capabilities => "the capabilities",
            Self::Extensions => "the extensions",
            Self::Imports => "the imports of extended sets",
            Self::MemoryModel => "the memory model",
            Self::HandleWidth => "the width of bindless handles",
            Self::EntryPoints => "the entry points",
            Self::Modes => "the execution modes",
            Self::Sources => "the strings and sources",
            Self::Names => "the names",
            Self::Processes => "the OpModuleProcessed instructions",
            Self::Annotations => "the decorations",
            Self::Globals => "the types, constants and global variables",
            Self::FunctionDeclarations => "the function declarations",
            Self::FunctionDefinitions => "the function definitions",
            Self::Graphs => "the graphs",
        }
    }
}

fn sections(m: &mut Module, ids: &mut Ids) -> Check {
    let (mut current, mut seen) = (Section::Capabilities, 0u32);
    let (mut rest, mut annotations) = (m.instructions(), 0..0);
    while let Some(inst) = rest.next() {
        let (op, rule) = (inst.op, move || SECTION_ORDER.at(inst));
        ids.read(m, inst, NONE);
        let section = match op {
            Op::Function => function(m, ids, inst, &mut rest)?,
            Op::Line | Op::NoLine => current.max(Section::Globals),
            Op::Variable | Op::UntypedVariableKHR | Op::Undef | Op::PoisonKHR | Op::ConditionalCopyObjectINTEL => {
                Section::Globals
            }
            Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => current,
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => match placement(inst) {
                Placement::Global => Section::Globals,
                Placement::Anywhere => current.max(Section::Globals),
                Placement::Function | Placement::Block => {
                    return fail!(rule(), "this extended instruction must be in a function");
                }
            },
            _ if let Some(section) = Section::of(op) => section,
            _ => return fail!(rule(), "{op} must be in a function or a graph"),
        };
        ensure!(section >= current, rule(), "{op} belongs with {}, before {}", section.name(), current.name());
        let is_single = matches!(op, Op::MemoryModel | Op::SamplerImageAddressingModeNV);
        ensure!(!is_single || section > current, SECTION_REQUIRED.at(inst), "a module has only one {op}");
        match section {
            Section::Annotations if current < section => annotations = inst.index()..inst.index() + 1,
            Section::Annotations => annotations.end = inst.index() + 1,
            // What is known of a type depends on its decorations.
            _ if !annotations.is_empty() => m.declare_annotations(std::mem::take(&mut annotations)),
            _ => {}
        }
        m.declare(inst);
        if op == Op::GraphARM {
            graph(m, ids, inst, &mut rest)?;
        }
        (current, seen) = (section, seen | 1 << section as u32);
    }
    if !annotations.is_empty() {
        m.declare_annotations(annotations);
    }

    let has = |section| seen & 1 << section as u32 != 0;
    ensure!(has(Section::MemoryModel), SECTION_REQUIRED, "the module has no OpMemoryModel");
    ensure!(
        has(Section::HandleWidth) || !m.has(Capability::BindlessTextureNV),
        SECTION_REQUIRED,
        "the BindlessTextureNV capability needs an OpSamplerImageAddressingModeNV"
    );
    Ok(())
}

#[cold]
fn graph<'a>(
    m: &mut Module,
    ids: &mut Ids,
    start: Instruction<'a>,
    rest: &mut impl Iterator<Item = Instruction<'a>>,
) -> Check {
    super::graphs::layout(start, &mut rest.inspect(|&inst| ids.read(m, inst, NONE)))
}

/// Where an extended instruction may stand.
#[derive(PartialEq)]
enum Placement {
    Global,
    /// In a block, or outside functions.
    Anywhere,
    /// In a function, even between its blocks.
    Function,
    Block,
}

fn placement(inst: Instruction) -> Placement {
    let Some(set) = inst.set() else { return Placement::Block };
    if !set.is_debug_info() {
        return if set.is_non_semantic() { Placement::Anywhere } else { Placement::Block };
    }
    match ShaderDebug(inst.arg(1)) {
        ShaderDebug::DebugScope
        | ShaderDebug::DebugNoScope
        | ShaderDebug::DebugDeclare
        | ShaderDebug::DebugValue
        | ShaderDebug::DebugLine
        | ShaderDebug::DebugNoLine
        | ShaderDebug::DebugFunctionDefinition => Placement::Function,
        _ if set.instruction(inst.arg(1)).is_none() => Placement::Anywhere,
        _ => Placement::Global,
    }
}

/// How far a function has got.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Stage {
    Parameters,
    BetweenBlocks,
    Variables,
    Phis,
    Body,
}

/// Takes the rest of the function that `start` begins, and says which section it belongs in.
fn function<'a>(
    m: &mut Module<'a>,
    ids: &mut Ids,
    start: Instruction<'a>,
    rest: &mut impl Iterator<Item = Instruction<'a>>,
) -> Check<Section> {
    let (mut stage, mut label) = (Stage::Parameters, 0);
    for inst in rest {
        let (op, in_block, rule) = (inst.op, stage > Stage::BetweenBlocks, move || FUNCTION_LAYOUT.at(inst));
        ids.read(m, inst, if in_block || op == Op::Label { m.blocks.len() as u32 } else { NONE });
        match op {
            Op::Line | Op::NoLine => {}
            Op::FunctionParameter => {
                ensure!(stage == Stage::Parameters, rule(), "parameters must come before the function's first block");
            }
            Op::Function | Op::FunctionEnd | Op::Label if in_block => {
                return fail!(rule(), "the block before this {op} has no terminator, such as a branch or a return");
            }
            Op::Function => break,
            Op::FunctionEnd => {
                m.add_function(start, inst.index());
                let has_body = stage != Stage::Parameters;
                return Ok(if has_body { Section::FunctionDefinitions } else { Section::FunctionDeclarations });
            }
            Op::Label => {
                label = inst.index();
                stage = if stage == Stage::Parameters { Stage::Variables } else { Stage::Phis };
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                let placement = placement(inst);
                ensure!(
                    placement != Placement::Global,
                    SECTION_ORDER.at(inst),
                    "this debug instruction belongs with {}",
                    Section::Globals.name()
                );
                ensure!(in_block || placement == Placement::Function, rule(), "{op} must be in a block");
                if in_block && !matches!(inst.set(), Some(ExtSet::LegacyDebug | ExtSet::OpenClDebug)) {
                    stage = Stage::Body;
                }
            }
            _ if let Some(section) = Section::of(op).filter(|_| op != Op::ConstantPipeStorage) => {
                return fail!(SECTION_ORDER.at(inst), "{op} belongs with {}, not in a function", section.name());
            }
            Op::GraphInputARM | Op::GraphSetOutputARM | Op::GraphEndARM => {
                return fail!(GRAPH_LAYOUT.at(inst), "{op} must be in a graph");
            }
            _ if !in_block => return fail!(rule(), "{op} must be in a block, which starts with OpLabel"),
            Op::Variable | Op::UntypedVariableKHR => {
                let is_local = inst.arg(0) == StorageClass::Function.0;
                ensure!(
                    is_local,
                    SECTION_ORDER.at(inst),
                    "a variable in a function must have the Function storage class"
                );
                ensure!(
                    stage == Stage::Variables,
                    BLOCK_START.at(inst),
                    "variables must be at the start of their function's first block"
                );
            }
            Op::Phi => {
                ensure!(
                    stage == Stage::Phis,
                    BLOCK_START.at(inst),
                    "OpPhi must be at the start of a block other than the first"
                );
            }
            _ if op.is_terminator() => {
                m.add_block(label, inst.index());
                stage = Stage::BetweenBlocks;
            }
            Op::SelectionMerge | Op::LoopMerge => merge_position(inst)?,
            Op::FunctionCall => {
                m.add_call(inst.arg(0));
                stage = Stage::Body;
            }
            _ => stage = Stage::Body,
        }
    }
    fail!(FUNCTION_LAYOUT.at(start), "the function has no OpFunctionEnd")
}

fn merge_position(merge: Instruction) -> Check {
    let Some(next) = merge.following().next().map(|next| next.op) else { return Ok(()) };
    let other = if merge.op == Op::LoopMerge { Op::Branch } else { Op::Switch };
    ensure!(
        next == Op::BranchConditional || next == other,
        MERGE_POSITION.at(merge),
        "{} must be followed by OpBranchConditional or {other}, found {next}",
        merge.op
    );
    Ok(())
}
