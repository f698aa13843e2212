/* Gives the interface symbols of its own, so that SPIRV-Tools can be in the same process. Source
 * code keeps the names that it knows. */

#ifndef SPIRVANA_SYMBOLS_H_
#define SPIRVANA_SYMBOLS_H_

/* The C++ classes are in an inline namespace. A program that declares one of them itself, as in
 * `namespace spvtools { class Optimizer; }`, must do without it. */
#ifdef SPIRVANA_NO_INLINE_NAMESPACE
#define SPIRVANA_NAMESPACE_BEGIN namespace spvtools {
#define SPIRVANA_NAMESPACE_END }
#else
#define SPIRVANA_NAMESPACE_BEGIN \
  namespace spvtools {           \
  inline namespace spirvana {
#define SPIRVANA_NAMESPACE_END \
  }                            \
  }
#endif

/* ELF binds a symbol to the first library in the process that has it. Windows and macOS bind it to
 * the library that the program was linked with, and need no other names. */
#if defined(__ELF__) && defined(__PRAGMA_REDEFINE_EXTNAME)

#define SPIRVANA_PRAGMA(text) _Pragma(#text)
#define SPIRVANA_PREFIX(name) SPIRVANA_PRAGMA(redefine_extname name spirvana_##name)

/* clang-format off */
SPIRVANA_PREFIX(spvBinaryDestroy)
SPIRVANA_PREFIX(spvBinaryParse)
SPIRVANA_PREFIX(spvBinaryToText)
SPIRVANA_PREFIX(spvContextCreate)
SPIRVANA_PREFIX(spvContextDestroy)
SPIRVANA_PREFIX(spvDiagnosticCreate)
SPIRVANA_PREFIX(spvDiagnosticDestroy)
SPIRVANA_PREFIX(spvDiagnosticPrint)
SPIRVANA_PREFIX(spvFuzzerOptionsCreate)
SPIRVANA_PREFIX(spvFuzzerOptionsDestroy)
SPIRVANA_PREFIX(spvFuzzerOptionsEnableAllPasses)
SPIRVANA_PREFIX(spvFuzzerOptionsEnableFuzzerPassValidation)
SPIRVANA_PREFIX(spvFuzzerOptionsEnableReplayValidation)
SPIRVANA_PREFIX(spvFuzzerOptionsSetRandomSeed)
SPIRVANA_PREFIX(spvFuzzerOptionsSetReplayRange)
SPIRVANA_PREFIX(spvFuzzerOptionsSetShrinkerStepLimit)
SPIRVANA_PREFIX(spvOpcodeString)
SPIRVANA_PREFIX(spvOperandIsConcrete)
SPIRVANA_PREFIX(spvOperandIsConcreteMask)
SPIRVANA_PREFIX(spvOptimizerCreate)
SPIRVANA_PREFIX(spvOptimizerDestroy)
SPIRVANA_PREFIX(spvOptimizerOptionsCreate)
SPIRVANA_PREFIX(spvOptimizerOptionsDestroy)
SPIRVANA_PREFIX(spvOptimizerOptionsSetMaxIdBound)
SPIRVANA_PREFIX(spvOptimizerOptionsSetPreserveBindings)
SPIRVANA_PREFIX(spvOptimizerOptionsSetPreserveSpecConstants)
SPIRVANA_PREFIX(spvOptimizerOptionsSetRunValidator)
SPIRVANA_PREFIX(spvOptimizerOptionsSetValidatorOptions)
SPIRVANA_PREFIX(spvOptimizerRegisterLegalizationPasses)
SPIRVANA_PREFIX(spvOptimizerRegisterPassFromFlag)
SPIRVANA_PREFIX(spvOptimizerRegisterPassesFromFlags)
SPIRVANA_PREFIX(spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface)
SPIRVANA_PREFIX(spvOptimizerRegisterPerformancePasses)
SPIRVANA_PREFIX(spvOptimizerRegisterSizePasses)
SPIRVANA_PREFIX(spvOptimizerRun)
SPIRVANA_PREFIX(spvOptimizerSetMessageConsumer)
SPIRVANA_PREFIX(spvParseTargetEnv)
SPIRVANA_PREFIX(spvParseVulkanEnv)
SPIRVANA_PREFIX(spvReducerOptionsCreate)
SPIRVANA_PREFIX(spvReducerOptionsDestroy)
SPIRVANA_PREFIX(spvReducerOptionsSetFailOnValidationError)
SPIRVANA_PREFIX(spvReducerOptionsSetStepLimit)
SPIRVANA_PREFIX(spvReducerOptionsSetTargetFunction)
SPIRVANA_PREFIX(spvSoftwareVersionDetailsString)
SPIRVANA_PREFIX(spvSoftwareVersionString)
SPIRVANA_PREFIX(spvTargetEnvDescription)
SPIRVANA_PREFIX(spvTextDestroy)
SPIRVANA_PREFIX(spvTextToBinary)
SPIRVANA_PREFIX(spvTextToBinaryWithOptions)
SPIRVANA_PREFIX(spvValidate)
SPIRVANA_PREFIX(spvValidateBinary)
SPIRVANA_PREFIX(spvValidateWithOptions)
SPIRVANA_PREFIX(spvValidatorOptionsCreate)
SPIRVANA_PREFIX(spvValidatorOptionsDestroy)
SPIRVANA_PREFIX(spvValidatorOptionsSetAllowLocalSizeId)
SPIRVANA_PREFIX(spvValidatorOptionsSetAllowOffsetTextureOperand)
SPIRVANA_PREFIX(spvValidatorOptionsSetAllowVulkan32BitBitwise)
SPIRVANA_PREFIX(spvValidatorOptionsSetBeforeHlslLegalization)
SPIRVANA_PREFIX(spvValidatorOptionsSetBufferDescriptorLayout)
SPIRVANA_PREFIX(spvValidatorOptionsSetFriendlyNames)
SPIRVANA_PREFIX(spvValidatorOptionsSetImageDescriptorLayout)
SPIRVANA_PREFIX(spvValidatorOptionsSetRelaxBlockLayout)
SPIRVANA_PREFIX(spvValidatorOptionsSetRelaxLogicalPointer)
SPIRVANA_PREFIX(spvValidatorOptionsSetRelaxStoreStruct)
SPIRVANA_PREFIX(spvValidatorOptionsSetSamplerDescriptorLayout)
SPIRVANA_PREFIX(spvValidatorOptionsSetScalarBlockLayout)
SPIRVANA_PREFIX(spvValidatorOptionsSetSkipBlockLayout)
SPIRVANA_PREFIX(spvValidatorOptionsSetTensorDescriptorLayout)
SPIRVANA_PREFIX(spvValidatorOptionsSetUniformBufferStandardLayout)
SPIRVANA_PREFIX(spvValidatorOptionsSetUniversalLimit)
SPIRVANA_PREFIX(spvValidatorOptionsSetWorkgroupScalarBlockLayout)
/* clang-format on */

#undef SPIRVANA_PREFIX
#undef SPIRVANA_PRAGMA

#endif

#endif
