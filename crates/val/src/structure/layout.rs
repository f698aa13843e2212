//! The header, the order of a module's sections, and how functions and blocks are put together.

use spirvana_core::graph::NONE;
use spirvana_grammar::{ExtSet, ShaderDebug};

use super::ids::Ids;
use super::roles::{Role, Section};
use super::rules::*;
use crate::prelude::*;

/// Fills the index of `m` on the way, and gives each instruction to `ids`. It stops at the first
/// fault, since it cannot tell which section or block the next instruction is in.
pub(crate) fn read_layout(m: &mut Module, ids: &mut Ids) -> Check {
    header(m)?;
    sections(m, ids)?;
    m.link();
    Ok(())
}

fn header(m: &Module) -> Check {
    let env = m.env;
    let bound = m.binary.header.bound;
    let limit = m.options.limits.id_bound;
    ensure!(
        m.version <= env.version(),
        MODULE_VERSION,
        "the module is SPIR-V {}, but {env} takes at most {}",
        m.version,
        env.version()
    );
    ensure!(
        bound <= limit,
        UNIVERSAL_LIMIT,
        "the id bound is {bound}, above the limit of {limit}"
    );
    Ok(())
}

fn sections(m: &mut Module, ids: &mut Ids) -> Check {
    let mut current = Section::Capabilities;
    let mut has_memory_model = false;
    let mut has_handle_width = false;
    let mut rest = m.instructions();
    // The indexes of the annotations that have been passed but not declared yet.
    let mut annotations = 0..0;
    while let Some(inst) = rest.next() {
        let op = inst.op;
        let rule = move || SECTION_ORDER.at(inst);
        ids.read(m, inst, NONE);
        let section = match Role::of(op) {
            Role::Global(section) => section,
            Role::GlobalOrLocal | Role::Variable => Section::Globals,
            Role::Function => function(m, ids, inst, &mut rest)?,
            Role::Line => current.max(Section::Globals),
            Role::Alias => current,
            Role::Extended => match placement(inst) {
                Placement::Global => Section::Globals,
                Placement::Anywhere => current.max(Section::Globals),
                Placement::Function | Placement::Block => {
                    return fail!(rule(), "this extended instruction must be in a function");
                }
            },
            _ => return fail!(rule(), "{op} must be in a function or a graph"),
        };
        ensure!(
            section >= current,
            rule(),
            "{op} belongs with {}, before {}",
            section.name(),
            current.name()
        );
        let is_single = matches!(op, Op::MemoryModel | Op::SamplerImageAddressingModeNV);
        ensure!(
            !is_single || section > current,
            SECTION_REQUIRED.at(inst),
            "a module has only one {op}"
        );
        match section {
            Section::Annotations if current < section => {
                annotations = inst.index()..inst.index() + 1
            }
            Section::Annotations => annotations.end = inst.index() + 1,
            // What is known of a type depends on its decorations.
            _ if !annotations.is_empty() => m.declare_annotations(std::mem::take(&mut annotations)),
            _ => {}
        }
        m.declare(inst);
        if op == Op::GraphARM {
            graph(m, ids, inst, &mut rest)?;
        }
        current = section;
        has_memory_model |= section == Section::MemoryModel;
        has_handle_width |= section == Section::HandleWidth;
    }
    if !annotations.is_empty() {
        m.declare_annotations(annotations);
    }

    ensure!(
        has_memory_model,
        SECTION_REQUIRED,
        "the module has no OpMemoryModel"
    );
    ensure!(
        has_handle_width || !m.has(Capability::BindlessTextureNV),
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
    let Some(set) = inst.set() else {
        return Placement::Block;
    };
    if !set.is_debug_info() {
        return if set.is_non_semantic() {
            Placement::Anywhere
        } else {
            Placement::Block
        };
    }
    let number = views::ExtInst::read(inst.args()).number;
    match ShaderDebug(number) {
        ShaderDebug::DebugScope
        | ShaderDebug::DebugNoScope
        | ShaderDebug::DebugDeclare
        | ShaderDebug::DebugValue
        | ShaderDebug::DebugLine
        | ShaderDebug::DebugNoLine
        | ShaderDebug::DebugFunctionDefinition => Placement::Function,
        _ if set.instruction(number).is_none() => Placement::Anywhere,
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
    let mut stage = Stage::Parameters;
    let mut label = 0;
    for inst in rest {
        let op = inst.op;
        let in_block = stage > Stage::BetweenBlocks;
        let rule = move || FUNCTION_LAYOUT.at(inst);
        let block = if in_block || op == Op::Label {
            m.blocks.len() as u32
        } else {
            NONE
        };
        ids.read(m, inst, block);
        match Role::of(op) {
            Role::Line => {}
            Role::Parameter => {
                ensure!(
                    stage == Stage::Parameters,
                    rule(),
                    "parameters must come before the function's first block"
                );
            }
            Role::Function | Role::FunctionEnd | Role::Label if in_block => {
                return fail!(
                    rule(),
                    "the block before this {op} has no terminator, such as a branch or a return"
                );
            }
            Role::Function => break,
            Role::FunctionEnd => {
                m.add_function(start, inst.index());
                let has_body = stage != Stage::Parameters;
                return Ok(if has_body {
                    Section::FunctionDefinitions
                } else {
                    Section::FunctionDeclarations
                });
            }
            Role::Label => {
                label = inst.index();
                stage = if stage == Stage::Parameters {
                    Stage::Variables
                } else {
                    Stage::Phis
                };
            }
            Role::Extended => {
                let placement = placement(inst);
                ensure!(
                    placement != Placement::Global,
                    SECTION_ORDER.at(inst),
                    "this debug instruction belongs with {}",
                    Section::Globals.name()
                );
                ensure!(
                    in_block || placement == Placement::Function,
                    rule(),
                    "{op} must be in a block"
                );
                // The debug sets for OpenCL may stand among variables and phis.
                let is_anywhere =
                    matches!(inst.set(), Some(ExtSet::LegacyDebug | ExtSet::OpenClDebug));
                if in_block && !is_anywhere {
                    stage = Stage::Body;
                }
            }
            Role::Global(section) => {
                return fail!(
                    SECTION_ORDER.at(inst),
                    "{op} belongs with {}, not in a function",
                    section.name()
                );
            }
            Role::InGraph => return fail!(GRAPH_LAYOUT.at(inst), "{op} must be in a graph"),
            _ if !in_block => {
                return fail!(rule(), "{op} must be in a block, which starts with OpLabel");
            }
            Role::Variable => {
                let is_local = views::Variable::read(inst.args()).class == StorageClass::Function;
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
            Role::Phi => {
                ensure!(
                    stage == Stage::Phis,
                    BLOCK_START.at(inst),
                    "OpPhi must be at the start of a block other than the first"
                );
            }
            Role::Terminator => {
                m.add_block(label, inst.index());
                stage = Stage::BetweenBlocks;
            }
            Role::Merge => merge_position(inst)?,
            Role::Call => {
                m.add_call(views::FunctionCall::read(inst.args()).callee);
                stage = Stage::Body;
            }
            Role::Local | Role::GlobalOrLocal | Role::Alias => stage = Stage::Body,
        }
    }
    fail!(
        FUNCTION_LAYOUT.at(start),
        "the function has no OpFunctionEnd"
    )
}

fn merge_position(merge: Instruction) -> Check {
    let Some(next) = merge.following().next().map(|next| next.op) else {
        return Ok(());
    };
    let other = if merge.op == Op::LoopMerge {
        Op::Branch
    } else {
        Op::Switch
    };
    ensure!(
        next == Op::BranchConditional || next == other,
        MERGE_POSITION.at(merge),
        "{} must be followed by OpBranchConditional or {other}, found {next}",
        merge.op
    );
    Ok(())
}

/// Checks that an instruction with more operands for another one follows it, or its like.
pub(super) fn continuation(m: &Module, inst: Instruction) -> Check {
    let start = match inst.op {
        Op::SourceContinued => Op::Source,
        Op::TypeStructContinuedINTEL => Op::TypeStruct,
        Op::ConstantCompositeContinuedINTEL => Op::ConstantComposite,
        Op::SpecConstantCompositeContinuedINTEL => Op::SpecConstantComposite,
        _ => Op::CompositeConstruct,
    };
    // The memory model comes before it, so it is not the first instruction.
    let previous = m.binary.instruction(inst.index() - 1).op;
    ensure!(
        previous == start || previous == inst.op,
        CONTINUATION,
        "{} must follow {start} or another of its kind, found {previous}",
        inst.op
    );
    Ok(())
}
