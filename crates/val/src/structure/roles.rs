//! Where each opcode may stand.

use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Section {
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
    const fn of(op: Op) -> Option<Self> {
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
            _ if op.is_annotation() => Self::Annotations,
            _ if op.is_constant() || op.is_type() => Self::Globals,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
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

/// What an opcode means for the layout.
#[derive(Clone, Copy)]
pub(super) enum Role {
    /// It stands in the body of a block, as most do.
    Local,
    /// It stands in this section, and never in a function.
    Global(Section),
    /// It stands among the types and constants, or in a block.
    GlobalOrLocal,
    Variable,
    Line,
    Extended,
    /// It declares an alias scope, wherever that is needed.
    Alias,
    Function,
    Parameter,
    Label,
    Phi,
    Call,
    Merge,
    Terminator,
    FunctionEnd,
    InGraph,
}

impl Role {
    #[inline]
    pub fn of(op: Op) -> Self {
        static ROLES: [Option<Role>; Op::ALL.len()] = by_opcode![special_role];
        ROLES[op as usize].unwrap_or(Self::Local)
    }
}

const fn special_role(op: Op) -> Option<Role> {
    Some(match op {
        Op::Undef | Op::PoisonKHR | Op::ConditionalCopyObjectINTEL | Op::ConstantPipeStorage => {
            Role::GlobalOrLocal
        }
        Op::Variable | Op::UntypedVariableKHR => Role::Variable,
        Op::Line | Op::NoLine => Role::Line,
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => Role::Extended,
        Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => {
            Role::Alias
        }
        Op::Function => Role::Function,
        Op::FunctionParameter => Role::Parameter,
        Op::Label => Role::Label,
        Op::Phi => Role::Phi,
        Op::FunctionCall => Role::Call,
        Op::SelectionMerge | Op::LoopMerge => Role::Merge,
        Op::FunctionEnd => Role::FunctionEnd,
        Op::GraphInputARM | Op::GraphSetOutputARM | Op::GraphEndARM => Role::InGraph,
        _ if op.is_terminator() => Role::Terminator,
        _ if let Some(section) = Section::of(op) => Role::Global(section),
        _ => return None,
    })
}
