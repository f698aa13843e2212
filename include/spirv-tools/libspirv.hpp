// SPIRV-Tools' C++ interface to the assembler, disassembler, parser and validator, over Spirvana's
// C library.

#ifndef INCLUDE_SPIRV_TOOLS_LIBSPIRV_HPP_
#define INCLUDE_SPIRV_TOOLS_LIBSPIRV_HPP_

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "spirvana.h"

SPIRVANA_NAMESPACE_BEGIN

using MessageConsumer = std::function<void(spv_message_level_t level, const char* source,
                                           const spv_position_t&, const char* text)>;
using HeaderParser =
    std::function<spv_result_t(const spv_endianness_t order, const spv_parsed_header_t& header)>;
using InstructionParser = std::function<spv_result_t(const spv_parsed_instruction_t& instruction)>;

namespace detail {

// Owns an object of the C library, and converts to its pointer.
template <class T, void (*destroy)(T*)>
class Handle {
 public:
  explicit Handle(T* object = nullptr) : object_(object) {}

  Handle(Handle&& other) noexcept : object_(other.object_) { other.object_ = nullptr; }

  Handle& operator=(Handle&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }

  ~Handle() { destroy(object_); }

  operator T*() const { return object_; }

  T*& get() { return object_; }

  T* const& get() const { return object_; }

 private:
  T* object_;
};

// The spirvana_message_fn for a MessageConsumer.
inline void Consume(void* data, spv_message_level_t level, const char* source,
                    const spv_position_t* position, const char* text) {
  if (const auto& consumer = *static_cast<MessageConsumer*>(data)) {
    consumer(level, source, *position, text);
  }
}

// Calls `make` with the place for a binary, and copies what it makes to `words`.
template <class Make>
spv_result_t Receive(std::vector<uint32_t>* words, Make make) {
  Handle<spv_binary_t, spvBinaryDestroy> binary;
  const spv_result_t result = make(words ? &binary.get() : nullptr);
  if (const spv_binary made = binary) {
    words->assign(made->code, made->code + made->wordCount);
  }
  return result;
}

}  // namespace detail

// A target environment and a message consumer.
class Context {
 public:
  explicit Context(spv_target_env env) : context_(spvContextCreate(env)) {}

  void SetMessageConsumer(MessageConsumer consumer) {
    consumer_.reset(new MessageConsumer(std::move(consumer)));
    spirvanaContextSetConsumer(context_, detail::Consume, consumer_.get());
  }

  spv_context& CContext() { return context_.get(); }

  const spv_context& CContext() const { return context_.get(); }

 private:
  detail::Handle<spv_context_t, spvContextDestroy> context_;
  std::unique_ptr<MessageConsumer> consumer_;  // Its address survives a move.
};

// The option classes convert to the C library's handles, and each method is one of its setters.

class ValidatorOptions
    : public detail::Handle<spv_validator_options_t, spvValidatorOptionsDestroy> {
 public:
  ValidatorOptions() : Handle(spvValidatorOptionsCreate()) {}

  void SetUniversalLimit(spv_validator_limit limit, uint32_t value) {
    spvValidatorOptionsSetUniversalLimit(*this, limit, value);
  }

  void SetRelaxStructStore(bool on) { spvValidatorOptionsSetRelaxStoreStruct(*this, on); }

  void SetRelaxLogicalPointer(bool on) { spvValidatorOptionsSetRelaxLogicalPointer(*this, on); }

  void SetBeforeHlslLegalization(bool on) {
    spvValidatorOptionsSetBeforeHlslLegalization(*this, on);
  }

  void SetRelaxBlockLayout(bool on) { spvValidatorOptionsSetRelaxBlockLayout(*this, on); }

  void SetUniformBufferStandardLayout(bool on) {
    spvValidatorOptionsSetUniformBufferStandardLayout(*this, on);
  }

  void SetScalarBlockLayout(bool on) { spvValidatorOptionsSetScalarBlockLayout(*this, on); }

  void SetWorkgroupScalarBlockLayout(bool on) {
    spvValidatorOptionsSetWorkgroupScalarBlockLayout(*this, on);
  }

  void SetSkipBlockLayout(bool on) { spvValidatorOptionsSetSkipBlockLayout(*this, on); }

  void SetAllowLocalSizeId(bool on) { spvValidatorOptionsSetAllowLocalSizeId(*this, on); }

  void SetAllowOffsetTextureOperand(bool on) {
    spvValidatorOptionsSetAllowOffsetTextureOperand(*this, on);
  }

  void SetAllowVulkan32BitBitwise(bool on) {
    spvValidatorOptionsSetAllowVulkan32BitBitwise(*this, on);
  }

  void SetFriendlyNames(bool on) { spvValidatorOptionsSetFriendlyNames(*this, on); }

  void SetBufferDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetBufferDescriptorLayout(*this, size, alignment);
  }

  void SetImageDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetImageDescriptorLayout(*this, size, alignment);
  }

  void SetSamplerDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetSamplerDescriptorLayout(*this, size, alignment);
  }

  void SetTensorDescriptorLayout(uint32_t size, uint32_t alignment) {
    spvValidatorOptionsSetTensorDescriptorLayout(*this, size, alignment);
  }
};

class OptimizerOptions
    : public detail::Handle<spv_optimizer_options_t, spvOptimizerOptionsDestroy> {
 public:
  OptimizerOptions() : Handle(spvOptimizerOptionsCreate()) {}

  void set_run_validator(bool on) { spvOptimizerOptionsSetRunValidator(*this, on); }

  void set_validator_options(const ValidatorOptions& from) {
    spvOptimizerOptionsSetValidatorOptions(*this, from);
  }

  void set_max_id_bound(uint32_t bound) { spvOptimizerOptionsSetMaxIdBound(*this, bound); }

  void set_preserve_bindings(bool on) { spvOptimizerOptionsSetPreserveBindings(*this, on); }

  void set_preserve_spec_constants(bool on) {
    spvOptimizerOptionsSetPreserveSpecConstants(*this, on);
  }
};

class ReducerOptions : public detail::Handle<spv_reducer_options_t, spvReducerOptionsDestroy> {
 public:
  ReducerOptions() : Handle(spvReducerOptionsCreate()) {}

  void set_step_limit(uint32_t limit) { spvReducerOptionsSetStepLimit(*this, limit); }

  void set_fail_on_validation_error(bool on) {
    spvReducerOptionsSetFailOnValidationError(*this, on);
  }

  void set_target_function(uint32_t id) { spvReducerOptionsSetTargetFunction(*this, id); }
};

class FuzzerOptions : public detail::Handle<spv_fuzzer_options_t, spvFuzzerOptionsDestroy> {
 public:
  FuzzerOptions() : Handle(spvFuzzerOptionsCreate()) {}

  void enable_replay_validation() { spvFuzzerOptionsEnableReplayValidation(*this); }

  void set_random_seed(uint32_t seed) { spvFuzzerOptionsSetRandomSeed(*this, seed); }

  void set_replay_range(int32_t range) { spvFuzzerOptionsSetReplayRange(*this, range); }

  void set_shrinker_step_limit(uint32_t limit) {
    spvFuzzerOptionsSetShrinkerStepLimit(*this, limit);
  }

  void enable_fuzzer_pass_validation() { spvFuzzerOptionsEnableFuzzerPassValidation(*this); }

  void enable_all_passes() { spvFuzzerOptionsEnableAllPasses(*this); }
};

// A method that fails tells the message consumer why, leaves its output as it was, and returns
// false.
class SpirvTools {
 public:
  enum {
    kDefaultAssembleOption = SPV_TEXT_TO_BINARY_OPTION_NONE,
    kDefaultDisassembleOption = SPV_BINARY_TO_TEXT_OPTION_NO_HEADER |
        SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES
  };

  explicit SpirvTools(spv_target_env env) : context_(env) {}

  // Whether it was made with a real environment.
  bool IsValid() const { return context_.CContext() != nullptr; }

  void SetMessageConsumer(MessageConsumer consumer) {
    context_.SetMessageConsumer(std::move(consumer));
  }

  bool Assemble(const std::string& text, std::vector<uint32_t>* words,
                uint32_t options = kDefaultAssembleOption) const {
    return Assemble(text.data(), text.size(), words, options);
  }

  bool Assemble(const char* text, size_t length, std::vector<uint32_t>* words,
                uint32_t options = kDefaultAssembleOption) const {
    return SPV_SUCCESS == detail::Receive(words, [&](spv_binary* binary) {
             return spvTextToBinaryWithOptions(
                 context_.CContext(), text, length, options, binary, nullptr);
           });
  }

  bool Disassemble(const std::vector<uint32_t>& words, std::string* text,
                   uint32_t options = kDefaultDisassembleOption) const {
    return Disassemble(words.data(), words.size(), text, options);
  }

  bool Disassemble(const uint32_t* words, size_t count, std::string* text,
                   uint32_t options = kDefaultDisassembleOption) const {
    detail::Handle<spv_text_t, spvTextDestroy> owner;
    const spv_result_t result = spvBinaryToText(
        context_.CContext(), words, count, options, text ? &owner.get() : nullptr, nullptr);
    if (const spv_text made = owner) {
      text->assign(made->str, made->length);
    }
    return result == SPV_SUCCESS;
  }

  // See spvBinaryParse.
  bool Parse(const std::vector<uint32_t>& words, const HeaderParser& on_header,
             const InstructionParser& on_instruction, spv_diagnostic* diagnostic = nullptr) {
    using Parsers = std::pair<const HeaderParser&, const InstructionParser&>;
    Parsers parsers(on_header, on_instruction);
    const spv_parsed_header_fn_t header = [](void* data,
                                             spv_endianness_t order,
                                             uint32_t magic,
                                             uint32_t version,
                                             uint32_t generator,
                                             uint32_t bound,
                                             uint32_t reserved) {
      return static_cast<Parsers*>(data)->first(order,
                                                {magic, version, generator, bound, reserved});
    };
    const spv_parsed_instruction_fn_t instruction = [](void* data,
                                                       const spv_parsed_instruction_t* parsed) {
      return static_cast<Parsers*>(data)->second(*parsed);
    };
    return SPV_SUCCESS == spvBinaryParse(context_.CContext(),
                                         &parsers,
                                         words.data(),
                                         words.size(),
                                         on_header ? header : nullptr,
                                         on_instruction ? instruction : nullptr,
                                         diagnostic);
  }

  bool Validate(const std::vector<uint32_t>& words) const {
    return Validate(words.data(), words.size());
  }

  bool Validate(const uint32_t* words, size_t count) const {
    return Validate(words, count, ValidatorOptions());
  }

  bool Validate(const uint32_t* words, size_t count, spv_validator_options options) const {
    spv_const_binary_t binary = {words, count};
    return spvValidateWithOptions(context_.CContext(), options, &binary, nullptr) == SPV_SUCCESS;
  }

 private:
  Context context_;
};

SPIRVANA_NAMESPACE_END

#endif
