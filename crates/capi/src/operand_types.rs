//! The values of `spv_operand_type_t`.

use spirvana::grammar::OperandKind::{self, *};

/// Runs of kinds with consecutive values, each after its first value. The gaps are optional and
/// repeated forms, which no parsed operand has.
const RUNS: &[(u32, &[OperandKind])] = &[
    (
        1,
        &[
            IdRef,
            IdResultType,
            IdResult,
            IdMemorySemantics,
            IdScope,
            LiteralInteger,
            LiteralExtInstInteger,
            LiteralSpecConstantOpInteger,
            LiteralContextDependentNumber,
            LiteralFloat,
            LiteralString,
            SourceLanguage,
            ExecutionModel,
            AddressingModel,
            MemoryModel,
            ExecutionMode,
            StorageClass,
            Dim,
            SamplerAddressingMode,
            SamplerFilterMode,
            ImageFormat,
            ImageChannelOrder,
            ImageChannelDataType,
            FPRoundingMode,
            LinkageType,
            AccessQualifier,
            FunctionParameterAttribute,
            Decoration,
            BuiltIn,
            GroupOperation,
            KernelEnqueueFlags,
            KernelProfilingInfo,
            Capability,
            FPEncoding,
            ImageOperands,
            FPFastMathMode,
            SelectionControl,
            LoopControl,
            FunctionControl,
            MemoryAccess,
            FragmentShadingRate,
        ],
    ),
    (
        56,
        &[
            LegacyDebugInfoFlags,
            LegacyDebugBaseTypeAttributeEncoding,
            LegacyDebugCompositeType,
            LegacyDebugTypeQualifier,
            LegacyDebugOperation,
            OpenClDebugInfoFlags,
            OpenClDebugBaseTypeAttributeEncoding,
            OpenClDebugCompositeType,
            OpenClDebugTypeQualifier,
            OpenClDebugOperation,
            OpenClDebugImportedEntity,
            FPDenormMode,
            FPOperationMode,
            QuantizationModes,
            OverflowModes,
            RayFlags,
            RayQueryIntersection,
            RayQueryCommittedIntersectionType,
            RayQueryCandidateIntersectionType,
            PackedVectorFormat,
        ],
    ),
    (77, &[CooperativeMatrixOperands]),
    (
        79,
        &[
            CooperativeMatrixLayout,
            CooperativeMatrixUse,
            InitializationModeQualifier,
            HostAccessQualifier,
            LoadCacheControl,
            StoreCacheControl,
            NamedMaximumNumberOfRegisters,
            RawAccessChainOperands,
        ],
    ),
    (
        88,
        &[
            TensorClampMode,
            CooperativeMatrixReduce,
            TensorAddressingOperands,
            MatrixMultiplyAccumulateOperands,
        ],
    ),
    (
        93,
        &[
            CooperativeVectorMatrixLayout,
            ComponentType,
            ClspvReflectionKernelPropertyFlags,
            ShaderDebugBuildIdentifierFlags,
            ShaderDebugBaseTypeAttributeEncoding,
            ShaderDebugCompositeType,
            ShaderDebugImportedEntity,
            ShaderDebugInfoFlags,
            ShaderDebugOperation,
            ShaderDebugTypeQualifier,
            TensorOperands,
        ],
    ),
    (107, &[GatherModes]),
];

/// The C value of an operand's kind.
pub fn operand_type(kind: OperandKind) -> u32 {
    let position = |kinds: &[OperandKind]| kinds.iter().position(|&other| other == kind);
    RUNS.iter()
        .find_map(|&(first, kinds)| Some(first + position(kinds)? as u32))
        .unwrap_or(0)
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOperandIsConcrete(value: u32) -> bool {
    RUNS.iter()
        .any(|&(first, kinds)| (first..first + kinds.len() as u32).contains(&value))
}

/// Like SPIRV-Tools, this leaves out the grammar's masks that instructions only ever take as ids.
#[unsafe(no_mangle)]
pub extern "C" fn spvOperandIsConcreteMask(value: u32) -> bool {
    matches!(value, 35..=41 | 56 | 61 | 77 | 86 | 89..=91 | 103)
}
