// Tests the C++ headers against the library. examples/c-and-cpp/run builds it.

#include <cassert>
#include <spirv-tools/linker.hpp>
#include <spirv-tools/optimizer.hpp>

using namespace spvtools;
using Words = std::vector<uint32_t>;

const spv_target_env kEnv = SPV_ENV_VULKAN_1_2;

// It copies location 1 to location 0, and writes a specialization constant to location 1.
Words Stage(const std::string& model, const std::string& modes = "") {
  Words words;
  assert(SpirvTools(kEnv).Assemble(
      "OpCapability Shader  OpMemoryModel Logical GLSL450  OpEntryPoint " + model +
          R"( %main "main" %in %a %b )" + modes + R"(
    OpName %b "b"  OpDecorate %in Location 1  OpDecorate %a Location 0  OpDecorate %b Location 1  OpDecorate %n SpecId 3
    %void = OpTypeVoid  %fn = OpTypeFunction %void  %float = OpTypeFloat 32  %n = OpSpecConstant %float 8
    %pi = OpTypePointer Input %float  %in = OpVariable %pi Input
    %po = OpTypePointer Output %float  %a = OpVariable %po Output  %b = OpVariable %po Output
    %main = OpFunction %void None %fn  %entry = OpLabel
    %x = OpLoad %float %in  OpStore %a %x  OpStore %b %n  OpReturn  OpFunctionEnd)",
      &words));
  return words;
}

bool Has(const std::string& text, const char* part) {
  return text.find(part) != std::string::npos;
}

std::string Run(const Optimizer& optimizer, Words words = Stage("Vertex")) {
  std::string text;
  assert(optimizer.Run(words.data(), words.size(), &words));
  assert(SpirvTools(kEnv).Validate(words) && SpirvTools(kEnv).Disassemble(words, &text));
  return text;
}

void EveryPassExists() {
  Optimizer optimizer(kEnv);
  optimizer.SetMessageConsumer(
      [](spv_message_level_t, const char*, const spv_position_t&, const char*) { assert(false); });
#define REGISTER(Name, flag) optimizer.RegisterPass(Create##Name##Pass());
  SPIRVANA_PLAIN_PASSES(REGISTER)
  const size_t plain = optimizer.GetPassNames().size();
  for (auto pass : {CreateConvertToSampledImagePass({{0, 1}, {2, 3}}),
                    CreateLoopFissionPass(9),
                    CreateLoopFusionPass(9),
                    CreateLoopUnrollPass(true),
                    CreateLoopUnrollPass(false, 2),
                    CreateReduceLoadSizePass(),
                    CreateModifyMaximalReconvergencePass(false),
                    CreateScalarReplacementPass(),
                    CreateStructPackingPass("S", "std140"),
                    CreateSwitchDescriptorSetPass(1, 2)}) {
    optimizer.RegisterPass(std::move(pass));
  }
  assert(optimizer.GetPassNames().size() == plain + 10);
  assert(optimizer.GetPassNames()[0] == std::string("amd-ext-to-khr"));
}

void ABadPassFailsTheRun() {
  Words words = Stage("Vertex");
  assert(!Optimizer(kEnv)
              .RegisterPass(CreateStructPackingPass("S", "none"))
              .Run(words.data(), words.size(), &words));
  assert(words == Stage("Vertex"));
}

void OneStageTellsAnother() {
  std::unordered_set<uint32_t> locations, built_ins;
  Optimizer vertex(kEnv);
  vertex.RegisterPass(CreateEliminateDeadOutputStoresPass(&locations, &built_ins));
  Run(Optimizer(kEnv).RegisterPass(CreateAnalyzeLiveInputPass(&locations, &built_ins)),
      Stage("Fragment", "OpExecutionMode %main OriginUpperLeft"));
  assert(locations == std::unordered_set<uint32_t>{1});
  assert(Has(Run(vertex.RegisterPass(CreateAggressiveDCEPass())), "Location 0"));
  const std::string text = Run(vertex.RegisterPass(CreateAggressiveDCEPass(false, true)));
  assert(!Has(text, "Location 0") && Has(text, "OpStore %b"));
}

void DefaultValuesAreTextOrBits() {
  const std::unordered_map<uint32_t, std::string> text = {{3, "2.5"}};
  const std::unordered_map<uint32_t, Words> bits = {{3, {0x3FC00000}}};
  assert(Has(Run(Optimizer(kEnv).RegisterPass(CreateSetSpecConstantDefaultValuePass(text))),
             "%float 2.5"));
  assert(Has(Run(Optimizer(kEnv).RegisterPass(CreateSetSpecConstantDefaultValuePass(bits))),
             "%float 1.5"));
}

void StreamsGetTheirReports() {
  std::ostringstream listing, times;
  Run(Optimizer(kEnv).RegisterPass(CreateCCPPass()).SetPrintAll(&listing).SetTimeReport(&times));
  assert(Has(listing.str(), "; IR before pass ccp\n") && Has(listing.str(), "OpStore") &&
         Has(times.str(), "ccp"));
}

void ParsersSeeTheModule() {
  uint32_t version = 0, capability = 0;
  const auto header = [&](spv_endianness_t, const spv_parsed_header_t& it) {
    return version = it.version, SPV_SUCCESS;
  };
  const auto first = [&](const spv_parsed_instruction_t& it) {
    assert(it.operands[0].type == SPV_OPERAND_TYPE_CAPABILITY);
    return capability = it.words[1], SPV_REQUESTED_TERMINATION;
  };
  assert(!SpirvTools(kEnv).Parse(Stage("Vertex"), header, first) && version == 0x10500 &&
         capability == 1);
}

void AConsumerMayThrowAndBeMoved() {
  Context first(kEnv);
  first.SetMessageConsumer(
      [](spv_message_level_t, const char*, const spv_position_t&, const char* text) {
        throw std::string(text);
      });
  const Context second = std::move(first);
  LinkerOptions options;
  options.SetInFiles({"one.spv", "two.spv"});
  try {
    Words linked;
    Link(second, {Stage("Vertex"), Stage("Vertex")}, &linked, options);
    assert(false);
  } catch (const std::string& text) {
    assert(Has(text, "two.spv"));
  }
}

// DXC defines this structure itself, after it has included the header.
namespace spvtools {
namespace opt {
struct DescriptorSetAndBinding {
  uint32_t descriptor_set;
  uint32_t binding;
};
}  // namespace opt
}  // namespace spvtools

void AClientMayDefineTheBindingStructure() {
  const std::vector<opt::DescriptorSetAndBinding> images = {{0, 1}};
  Optimizer optimizer(kEnv);
  optimizer.RegisterPass(CreateConvertToSampledImagePass(images));
  assert(optimizer.GetPassNames().at(0) == std::string("convert-to-sampled-image"));
}

int main() {
  EveryPassExists();
  ABadPassFailsTheRun();
  OneStageTellsAnother();
  DefaultValuesAreTextOrBits();
  StreamsGetTheirReports();
  ParsersSeeTheModule();
  AConsumerMayThrowAndBeMoved();
  AClientMayDefineTheBindingStructure();
}
