/* Assembles a shader, optimises it, and prints the result. */

#include <spirv-tools/libspirv.h>
#include <stdio.h>

static const char SHADER[] =
    "OpCapability Shader  OpMemoryModel Logical GLSL450\n"
    "OpEntryPoint Vertex %main \"main\" %out  OpDecorate %out Location 0\n"
    "%void = OpTypeVoid  %fn = OpTypeFunction %void  %int = OpTypeInt 32 1\n"
    "%ptr = OpTypePointer Output %int  %out = OpVariable %ptr Output\n"
    "%six = OpConstant %int 6  %seven = OpConstant %int 7\n"
    "%main = OpFunction %void None %fn  %entry = OpLabel\n"
    "%product = OpIMul %int %six %seven  OpStore %out %product\n"
    "OpReturn  OpFunctionEnd\n";

static void report(spv_message_level_t level, const char* source, const spv_position_t* position,
                   const char* text) {
  fprintf(stderr,
          "%s: %s:%zu: %s\n",
          level <= SPV_MSG_ERROR ? "error" : "warning",
          source,
          position->index,
          text);
}

int main(void) {
  spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_2);
  spv_optimizer_t* optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_2);
  spv_optimizer_options options = spvOptimizerOptionsCreate();
  spvOptimizerSetMessageConsumer(optimizer, report);
  spvOptimizerRegisterPerformancePasses(optimizer);

  spv_binary input = NULL, output = NULL;
  spv_diagnostic diagnostic = NULL;
  const uint32_t style = SPV_BINARY_TO_TEXT_OPTION_PRINT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES;
  spv_result_t result = spvTextToBinary(context, SHADER, sizeof SHADER, &input, &diagnostic);
  if (!result) {
    result = spvOptimizerRun(optimizer, input->code, input->wordCount, &output, options);
  }
  if (!result) {
    result = spvBinaryToText(context, output->code, output->wordCount, style, NULL, &diagnostic);
  }
  if (diagnostic) {
    spvDiagnosticPrint(diagnostic);
  }

  spvDiagnosticDestroy(diagnostic);
  spvBinaryDestroy(output);
  spvBinaryDestroy(input);
  spvOptimizerOptionsDestroy(options);
  spvOptimizerDestroy(optimizer);
  spvContextDestroy(context);
  return result != SPV_SUCCESS;
}
