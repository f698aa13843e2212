// Links a shader with a library, optimises across the two, and prints the result.

#include <iostream>
#include <spirv-tools/linker.hpp>
#include <spirv-tools/optimizer.hpp>

const char* const kShader = R"(
  OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450
  OpEntryPoint Vertex %main "main" %out
  OpDecorate %out Location 0  OpDecorate %answer LinkageAttributes "answer" Import
  %void = OpTypeVoid  %int = OpTypeInt 32 1  %fn = OpTypeFunction %void  %int_fn = OpTypeFunction %int
  %ptr = OpTypePointer Output %int  %out = OpVariable %ptr Output
  %answer = OpFunction %int None %int_fn  OpFunctionEnd
  %main = OpFunction %void None %fn  %entry = OpLabel
  %value = OpFunctionCall %int %answer  OpStore %out %value  OpReturn  OpFunctionEnd)";

const char* const kLibrary = R"(
  OpCapability Shader  OpCapability Linkage  OpMemoryModel Logical GLSL450
  OpDecorate %answer LinkageAttributes "answer" Export
  %int = OpTypeInt 32 1  %int_fn = OpTypeFunction %int  %value = OpConstant %int 42
  %answer = OpFunction %int None %int_fn  %entry = OpLabel  OpReturnValue %value  OpFunctionEnd)";

int main() {
  const auto report =
      [](spv_message_level_t, const char*, const spv_position_t&, const char* text) {
        std::cerr << text << '\n';
      };
  spvtools::SpirvTools tools(SPV_ENV_VULKAN_1_2);
  spvtools::Context context(SPV_ENV_VULKAN_1_2);
  spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_2);
  tools.SetMessageConsumer(report);
  context.SetMessageConsumer(report);
  optimizer.SetMessageConsumer(report);
  optimizer.RegisterPerformancePasses().RegisterPass(spvtools::CreateCompactIdsPass());

  std::vector<uint32_t> shader, library, linked;
  std::string text;
  const bool ok = tools.Assemble(kShader, &shader) && tools.Assemble(kLibrary, &library) &&
                  spvtools::Link(context, {shader, library}, &linked) == SPV_SUCCESS &&
                  optimizer.Run(linked.data(), linked.size(), &linked) &&
                  tools.Disassemble(linked, &text);
  std::cout << text;
  return ok ? 0 : 1;
}
