// SPIRV-Tools' C++ interface to the linker, over Spirvana's C library.

#ifndef INCLUDE_SPIRV_TOOLS_LINKER_HPP_
#define INCLUDE_SPIRV_TOOLS_LINKER_HPP_

#include "libspirv.hpp"

SPIRVANA_NAMESPACE_BEGIN

// `spirvana link --help` explains the options. Each row makes a getter and a setter, as in
// SetCreateLibrary.
class LinkerOptions {
#define SPIRVANA_OPTION(Type, Name) \
 public:                            \
  Type Get##Name() const {          \
    return Name##_;                 \
  }                                 \
  void Set##Name(Type value) {      \
    Name##_ = std::move(value);     \
  }                                 \
                                    \
 private:                           \
  Type Name##_{};

  SPIRVANA_OPTION(bool, CreateLibrary)
  SPIRVANA_OPTION(bool, VerifyIds)  // The result's ids are unique either way.
  SPIRVANA_OPTION(bool, AllowPartialLinkage)
  SPIRVANA_OPTION(bool, UseHighestVersion)
  SPIRVANA_OPTION(bool, AllowPtrTypeMismatch)
  SPIRVANA_OPTION(bool, HasFnVarCapabilities)
  SPIRVANA_OPTION(std::string, FnVarTargetsCsv)
  SPIRVANA_OPTION(std::string, FnVarArchitecturesCsv)
  SPIRVANA_OPTION(std::vector<std::string>,
                  InFiles)  // What messages and the two tables call the inputs.
#undef SPIRVANA_OPTION
};

// Links modules into one. Errors go to the context's message consumer.
inline spv_result_t Link(const Context& context, const uint32_t* const* modules,
                         const size_t* sizes, size_t count, std::vector<uint32_t>* linked,
                         const LinkerOptions& options = LinkerOptions()) {
  if (count != 0 && !(modules && sizes)) {
    return SPV_ERROR_INVALID_POINTER;
  }
  const std::vector<std::string> names = options.GetInFiles();
  std::vector<spirvana_link_input_t> inputs;
  for (size_t i = 0; i < count; ++i) {
    const char* name = i < names.size() ? names[i].c_str() : "";
    inputs.push_back({name, modules[i], sizes[i]});
  }
  const std::string targets = options.GetFnVarTargetsCsv();
  const std::string architectures = options.GetFnVarArchitecturesCsv();
  const spirvana_link_options_t settings = {options.GetCreateLibrary(),
                                            options.GetAllowPartialLinkage(),
                                            options.GetAllowPtrTypeMismatch(),
                                            options.GetUseHighestVersion(),
                                            options.GetHasFnVarCapabilities(),
                                            targets.c_str(),
                                            architectures.c_str()};
  return detail::Receive(linked, [&](spv_binary* binary) {
    return spirvanaLink(context.CContext(), inputs.data(), count, &settings, binary, nullptr);
  });
}

inline spv_result_t Link(const Context& context, const std::vector<std::vector<uint32_t>>& modules,
                         std::vector<uint32_t>* linked,
                         const LinkerOptions& options = LinkerOptions()) {
  std::vector<const uint32_t*> starts;
  std::vector<size_t> sizes;
  for (const auto& words : modules) {
    starts.push_back(words.data());
    sizes.push_back(words.size());
  }
  return Link(context, starts.data(), sizes.data(), modules.size(), linked, options);
}

SPIRVANA_NAMESPACE_END

#endif
