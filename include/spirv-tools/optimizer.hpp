// SPIRV-Tools' C++ interface to the optimiser, over Spirvana's C library. `spirvana opt --help`
// explains the passes.

#ifndef INCLUDE_SPIRV_TOOLS_OPTIMIZER_HPP_
#define INCLUDE_SPIRV_TOOLS_OPTIMIZER_HPP_

#include <locale>
#include <ostream>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "libspirv.hpp"

// SPIRV-Tools only declares this structure, so its clients, such as DXC, define it themselves. The
// name finds their definition if there is one, and otherwise this one.
namespace spvtools {
namespace opt {
namespace fallback {
struct DescriptorSetAndBinding {
  uint32_t descriptor_set;
  uint32_t binding;
};
}  // namespace fallback

using namespace fallback;
}  // namespace opt
}  // namespace spvtools

SPIRVANA_NAMESPACE_BEGIN

// A list of passes. It can run any number of times, and from several threads at once.
class Optimizer {
 public:
  // A pass that is yet to be registered. The Create functions below make them.
  struct PassToken {
    std::function<bool(spv_optimizer_t*)> add_to;
  };

  explicit Optimizer(spv_target_env env) : optimizer_(spvOptimizerCreate(env)) {
    spirvanaOptimizerSetConsumer(optimizer_, detail::Consume, &consumer_);
  }

  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;

  void SetMessageConsumer(MessageConsumer listener) { consumer_ = std::move(listener); }

  const MessageConsumer& consumer() const { return consumer_; }

  void SetTargetEnv(spv_target_env env) { spirvanaOptimizerSetTargetEnv(optimizer_, env); }

  Optimizer& SetValidateAfterAll(bool on) {
    spirvanaOptimizerSetValidateAfterAll(optimizer_, on);
    return *this;
  }

  // A stream must outlast the runs. Null turns its output off.
  Optimizer& SetPrintAll(std::ostream* out) {
    spirvanaOptimizerSetPrintAll(optimizer_, Writer(out), out);
    return *this;
  }

  Optimizer& SetTimeReport(std::ostream* out) {
    spirvanaOptimizerSetTimeReport(optimizer_, Writer(out), out);
    return *this;
  }

  // If the pass has a bad argument, the consumer hears of it now, and Run fails.
  Optimizer& RegisterPass(PassToken&& pass) { return Require(pass.add_to(optimizer_)); }

  Optimizer& RegisterPerformancePasses(bool preserve_interface = false) {
    return Require(RegisterPassFromFlag("-O", preserve_interface));
  }

  Optimizer& RegisterSizePasses(bool preserve_interface = false) {
    return Require(RegisterPassFromFlag("-Os", preserve_interface));
  }

  Optimizer& RegisterLegalizationPasses(bool preserve_interface = false) {
    return Require(RegisterPassFromFlag("--legalize-hlsl", preserve_interface));
  }

  bool RegisterPassFromFlag(const std::string& flag, bool preserve_interface = false) {
    return RegisterPassesFromFlags({flag}, preserve_interface);
  }

  bool RegisterPassesFromFlags(const std::vector<std::string>& flags,
                               bool preserve_interface = false) {
    std::vector<const char*> texts;
    for (const auto& flag : flags) {
      texts.push_back(flag.c_str());
    }
    return spirvanaOptimizerRegisterPasses(
        optimizer_, texts.data(), texts.size(), preserve_interface, false);
  }

  // Whether it looks like a flag, known or not.
  bool FlagHasValidForm(const std::string& flag) const {
    const bool is_recipe = flag.compare(0, 2, "-O") == 0;
    const bool is_long_flag = flag.size() > 2 && flag.compare(0, 2, "--") == 0;
    return is_recipe || is_long_flag;
  }

  // The names last as long as the optimiser. One thread at a time may ask for them.
  std::vector<const char*> GetPassNames() const {
    using Lists = std::pair<std::unordered_set<std::string>*, std::vector<const char*>>;
    Lists lists(&names_, std::vector<const char*>());
    const spirvana_text_fn add = [](void* data, const char* name, size_t length) {
      Lists& to = *static_cast<Lists*>(data);
      to.second.push_back(to.first->emplace(name, length).first->c_str());
    };
    spirvanaOptimizerListPasses(optimizer_, add, &lists);
    return lists.second;
  }

  // `words` may point into `optimized`. On failure the consumer hears why, and `optimized` stays as
  // it was.
  bool Run(const uint32_t* words, size_t count, std::vector<uint32_t>* optimized) const {
    return Run(words, count, optimized, OptimizerOptions());
  }

  bool Run(const uint32_t* words, size_t count, std::vector<uint32_t>* optimized,
           const ValidatorOptions& validator, bool skip_validation) const {
    OptimizerOptions options;
    options.set_validator_options(validator);
    options.set_run_validator(!skip_validation);
    return Run(words, count, optimized, options);
  }

  bool Run(const uint32_t* words, size_t count, std::vector<uint32_t>* optimized,
           spv_optimizer_options options) const {
    return is_complete_ && SPV_SUCCESS == detail::Receive(optimized, [&](spv_binary* binary) {
                             return spvOptimizerRun(optimizer_, words, count, binary, options);
                           });
  }

 private:
  static spirvana_text_fn Writer(std::ostream* out) {
    const spirvana_text_fn write = [](void* stream, const char* text, size_t length) {
      static_cast<std::ostream*>(stream)->write(text, static_cast<std::streamsize>(length));
    };
    return out ? write : nullptr;
  }

  // Remembers a pass that could not be registered, so that Run fails and does not leave it out.
  Optimizer& Require(bool is_registered) {
    is_complete_ = is_complete_ && is_registered;
    return *this;
  }

  detail::Handle<spv_optimizer_t, spvOptimizerDestroy> optimizer_;
  MessageConsumer consumer_;
  bool is_complete_ = true;
  mutable std::unordered_set<std::string> names_;
};

namespace detail {

// The pass with this flag. With an empty flag it is no pass.
inline Optimizer::PassToken Pass(std::string flag, bool preserve_interface = false,
                                 bool remove_outputs = false) {
  return {[=](spv_optimizer_t* optimizer) {
    const char* text = flag.c_str();
    return spirvanaOptimizerRegisterPasses(
        optimizer, &text, flag.empty() ? 0 : 1, preserve_interface, remove_outputs);
  }};
}

// The pass whose argument is `describe` of each item. With no items it is no pass.
template <class Items, class Describe>
Optimizer::PassToken ListPass(std::string flag, const Items& items, Describe describe) {
  for (const auto& item : items) {
    flag += describe(item) + " ";
  }
  return Pass(items.empty() ? "" : flag);
}

using Set = std::unordered_set<uint32_t>;

inline Optimizer::PassToken SetsPass(bool (*add)(spv_optimizer_t*, const spirvana_live_inputs_t*),
                                     Set* locations, Set* built_ins) {
  const auto insert = [](void* set, uint32_t member) { static_cast<Set*>(set)->insert(member); };
  const auto copy = [](void* set, uint32_t* members, size_t capacity) {
    size_t count = 0;
    for (const uint32_t member : *static_cast<Set*>(set)) {
      if (count < capacity) {
        members[count] = member;
      }
      ++count;
    }
    return count;
  };
  const spirvana_live_inputs_t sets = {locations, built_ins, insert, copy};
  return {[=](spv_optimizer_t* optimizer) { return add(optimizer, &sets); }};
}

}  // namespace detail

// The passes without arguments: the middle of the function's name, and the flag.
#define SPIRVANA_PLAIN_PASSES(X)                                                        \
  X(AmdExtToKhr, "--amd-ext-to-khr")                                                    \
  X(BlockMerge, "--merge-blocks")                                                       \
  X(CanonicalizeIds, "--canonicalize-ids")                                              \
  X(CCP, "--ccp")                                                                       \
  X(CFGCleanup, "--cfg-cleanup")                                                        \
  X(CodeSinking, "--code-sink")                                                         \
  X(CombineAccessChains, "--combine-access-chains")                                     \
  X(CompactIds, "--compact-ids")                                                        \
  X(ConvertRelaxedToHalf, "--convert-relaxed-to-half")                                  \
  X(ConvertToUntyped, "--convert-to-untyped")                                           \
  X(CopyPropagateArrays, "--copy-propagate-arrays")                                     \
  X(DeadBranchElim, "--eliminate-dead-branches")                                        \
  X(DeadInsertElim, "--eliminate-dead-inserts")                                         \
  X(DeadVariableElimination, "--eliminate-dead-variables")                              \
  X(DescriptorArrayScalarReplacement, "--descriptor-array-scalar-replacement")          \
  X(DescriptorCompositeScalarReplacement, "--descriptor-composite-scalar-replacement")  \
  X(DescriptorScalarReplacement, "--descriptor-scalar-replacement")                     \
  X(EliminateDeadConstant, "--eliminate-dead-const")                                    \
  X(EliminateDeadFunctions, "--eliminate-dead-functions")                               \
  X(EliminateDeadInputComponents, "--eliminate-dead-input-components-unsafe")           \
  X(EliminateDeadInputComponentsSafe, "--eliminate-dead-input-components")              \
  X(EliminateDeadMembers, "--eliminate-dead-members")                                   \
  X(EliminateDeadOutputComponents, "--eliminate-dead-output-components")                \
  X(FixFuncCallArguments, "--fix-func-call-param")                                      \
  X(FixStorageClass, "--fix-storage-class")                                             \
  X(FlattenDecoration, "--flatten-decorations")                                         \
  X(FoldSpecConstantOpAndComposite, "--fold-spec-const-op-composite")                   \
  X(FreezeSpecConstantValue, "--freeze-spec-const")                                     \
  X(GraphicsRobustAccess, "--graphics-robust-access")                                   \
  X(IfConversion, "--if-conversion")                                                    \
  X(InlineExhaustive, "--inline-entry-points-exhaustive")                               \
  X(InlineOpaque, "--inline-entry-points-opaque")                                       \
  X(InsertExtractElim, "--eliminate-insert-extract")                                    \
  X(InterfaceVariableScalarReplacement, "--interface-variable-scalar-replacement")      \
  X(InterpolateFixup, "--interpolate-fixup")                                            \
  X(InvocationInterlockPlacement, "--invocation-interlock-placement")                   \
  X(LegalizeMultidimArray, "--legalize-multidim-array")                                 \
  X(LocalAccessChainConvert, "--convert-local-access-chains")                           \
  X(LocalMultiStoreElim, "--eliminate-local-multi-store")                               \
  X(LocalRedundancyElimination, "--local-redundancy-elimination")                       \
  X(LocalSingleBlockLoadStoreElim, "--eliminate-local-single-block")                    \
  X(LocalSingleStoreElim, "--eliminate-local-single-store")                             \
  X(LoopInvariantCodeMotion, "--loop-invariant-code-motion")                            \
  X(LoopPeeling, "--loop-peeling")                                                      \
  X(LoopUnswitch, "--loop-unswitch")                                                    \
  X(MergeReturn, "--merge-return")                                                      \
  X(Null, "")                                                                           \
  X(OpExtInstWithForwardReferenceFixup, "--fix-opextinst-opcodes")                      \
  X(PrivateToLocal, "--private-to-local")                                               \
  X(PropagateLineInfo, "")                                                              \
  X(RedundancyElimination, "--redundancy-elimination")                                  \
  X(RedundantLineInfoElim, "")                                                          \
  X(RelaxFloatOps, "--relax-float-ops")                                                 \
  X(RemoveDontInline, "--remove-dont-inline")                                           \
  X(RemoveDuplicates, "--remove-duplicates")                                            \
  X(RemoveUnusedInterfaceVariables, "--remove-unused-interface-variables")              \
  X(ReplaceDescArrayAccessUsingVarIndex, "--replace-desc-array-access-using-var-index") \
  X(ReplaceInvalidOpcode, "--replace-invalid-opcode")                                   \
  X(ResolveBindingConflicts, "--resolve-binding-conflicts")                             \
  X(Simplification, "--simplify-instructions")                                          \
  X(SplitCombinedImageSampler, "--split-combined-image-sampler")                        \
  X(SpreadVolatileSemantics, "--spread-volatile-semantics")                             \
  X(SSARewrite, "--ssa-rewrite")                                                        \
  X(StrengthReduction, "--strength-reduction")                                          \
  X(StripDebugInfo, "--strip-debug")                                                    \
  X(StripNonSemanticInfo, "--strip-nonsemantic")                                        \
  X(StripReflectInfo, "--strip-reflect")                                                \
  X(TrimCapabilities, "--trim-capabilities")                                            \
  X(UnifyConstant, "--unify-const")                                                     \
  X(UpgradeMemoryModel, "--upgrade-memory-model")                                       \
  X(VectorDCE, "--vector-dce")                                                          \
  X(Workaround1209, "--workaround-1209")                                                \
  X(WrapOpKill, "--wrap-opkill")

#define SPIRVANA_CREATE(Name, flag)                  \
  inline Optimizer::PassToken Create##Name##Pass() { \
    return detail::Pass(flag);                       \
  }
SPIRVANA_PLAIN_PASSES(SPIRVANA_CREATE)
#undef SPIRVANA_CREATE

// Removing unused outputs is right only if the next stage does not declare them.
inline Optimizer::PassToken CreateAggressiveDCEPass(bool preserve_interface = false,
                                                    bool remove_outputs = false) {
  return detail::Pass("--eliminate-dead-code-aggressive", preserve_interface, remove_outputs);
}

// The sets must last until the optimiser has run.
inline Optimizer::PassToken CreateAnalyzeLiveInputPass(detail::Set* locations,
                                                       detail::Set* built_ins) {
  return detail::SetsPass(spirvanaOptimizerRegisterLiveInputAnalysis, locations, built_ins);
}

inline Optimizer::PassToken CreateEliminateDeadOutputStoresPass(detail::Set* locations,
                                                                detail::Set* built_ins) {
  return detail::SetsPass(spirvanaOptimizerRegisterDeadOutputStores, locations, built_ins);
}

template <class Place = opt::DescriptorSetAndBinding>
Optimizer::PassToken CreateConvertToSampledImagePass(const std::vector<Place>& images) {
  return detail::ListPass("--convert-to-sampled-image=", images, [](const Place& image) {
    return std::to_string(image.descriptor_set) + ":" + std::to_string(image.binding);
  });
}

inline Optimizer::PassToken CreateLoopFissionPass(size_t registers) {
  return detail::Pass("--loop-fission=" + std::to_string(registers));
}

inline Optimizer::PassToken CreateLoopFusionPass(size_t registers) {
  return detail::Pass("--loop-fusion=" + std::to_string(registers));
}

inline Optimizer::PassToken CreateLoopUnrollPass(bool fully, int factor = 0) {
  if (fully) {
    return detail::Pass("--loop-unroll");
  }
  if (factor > 1) {
    return detail::Pass("--loop-unroll-partial=" + std::to_string(factor));
  }
  return CreateNullPass();
}

inline Optimizer::PassToken CreateModifyMaximalReconvergencePass(bool add) {
  return detail::Pass(add ? "--modify-maximal-reconvergence=add"
                          : "--modify-maximal-reconvergence=remove");
}

inline Optimizer::PassToken CreateReduceLoadSizePass(double share = 0.9) {
  std::ostringstream flag;
  flag.imbue(std::locale::classic());
  flag << "--reduce-load-size=" << share;
  return detail::Pass(flag.str());
}

inline Optimizer::PassToken CreateScalarReplacementPass(uint32_t size_limit = 0) {
  return detail::Pass("--scalar-replacement=" + std::to_string(size_limit));
}

// By SpecId, with each value as text or as its words.
inline Optimizer::PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::string>& values) {
  using Value = std::pair<const uint32_t, std::string>;
  return detail::ListPass("--set-spec-const-default-value=", values, [](const Value& value) {
    return std::to_string(value.first) + ":" + value.second;
  });
}

inline Optimizer::PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::vector<uint32_t>>& values) {
  std::unordered_map<uint32_t, std::string> texts;
  for (const auto& value : values) {
    const std::vector<uint32_t>& words = value.second;
    const uint64_t high = words.size() > 1 ? words[1] : 0;
    if (!words.empty()) {
      texts[value.first] = "!" + std::to_string(high << 32 | words[0]);
    }
  }
  return CreateSetSpecConstantDefaultValuePass(texts);
}

inline Optimizer::PassToken CreateStructPackingPass(const char* name, const char* rule) {
  return detail::Pass(std::string("--struct-packing=") + (name ? name : "") + ":" +
                      (rule ? rule : ""));
}

inline Optimizer::PassToken CreateSwitchDescriptorSetPass(uint32_t from, uint32_t to) {
  return detail::Pass("--switch-descriptorset=" + std::to_string(from) + ":" + std::to_string(to));
}

SPIRVANA_NAMESPACE_END

#endif
