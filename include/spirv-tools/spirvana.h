/* What Spirvana's C library has beyond SPIRV-Tools'. The conventions are those of libspirv.h. */

#ifndef SPIRVANA_H_
#define SPIRVANA_H_

#include "libspirv.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Callbacks with data of the client's. Null turns one off. ---- */

typedef void (*spirvana_message_fn)(void* data, spv_message_level_t level, const char* source,
                                    const spv_position_t* position, const char* message);
/* No zero follows the text. It must not throw. */
typedef void (*spirvana_text_fn)(void* data, const char* text, size_t length);

void spirvanaContextSetConsumer(spv_context context, spirvana_message_fn consumer, void* data);
void spirvanaOptimizerSetConsumer(spv_optimizer_t* optimizer, spirvana_message_fn consumer,
                                  void* data);
/* Gets the listings of `spirvana opt --print-all`. */
void spirvanaOptimizerSetPrintAll(spv_optimizer_t* optimizer, spirvana_text_fn write, void* data);
/* A line for each pass, with its time. */
void spirvanaOptimizerSetTimeReport(spv_optimizer_t* optimizer, spirvana_text_fn write, void* data);

/* ---- Faults ---- */

/* A fault in Spirvana, or an invalid module whose validation was skipped, can make Rust code panic.
 * The call then returns an error, and Rust's panic hook also prints a line. This wraps that hook,
 * for good, so that it does not. */
void spirvanaSilenceContainedPanics(void);

/* ---- More of the optimiser ---- */

void spirvanaOptimizerSetTargetEnv(spv_optimizer_t* optimizer, spv_target_env env);
void spirvanaOptimizerSetValidateAfterAll(spv_optimizer_t* optimizer, bool on);
/* Calls back with the name of each pass, in order. */
void spirvanaOptimizerListPasses(const spv_optimizer_t* optimizer, spirvana_text_fn name,
                                 void* data);
/* Runs the optimiser, and gives the HTML of `spirvana opt --report` in place of the module. Free it
 * with spvTextDestroy. */
spv_result_t spirvanaOptimizerWriteReport(const spv_optimizer_t* optimizer, const uint32_t* words,
                                          size_t word_count, const char* title, spv_text* page,
                                          spv_optimizer_options options);
/* Like spvOptimizerRegisterPassesFromFlags. These passes keep all unused interface variables, or
 * else may remove unused outputs too. */
bool spirvanaOptimizerRegisterPasses(spv_optimizer_t* optimizer, const char* const* flags,
                                     size_t flag_count, bool preserve_interface,
                                     bool remove_outputs);

/* Two sets of the client's, which hold the locations and the built-ins that a stage reads. They are
 * used while the optimiser runs, so they must last until then. The functions must not throw. */
typedef struct spirvana_live_inputs_t {
  void* locations;
  void* built_ins;
  void (*insert)(void* set, uint32_t member);
  /* Copies up to `capacity` members, and returns how many the set has. */
  size_t (*copy)(void* set, uint32_t* members, size_t capacity);
} spirvana_live_inputs_t;

/* Adds a pass that fills the sets, or one that removes the stores to outputs which are not in them.
 * False if a pointer is null. */
bool spirvanaOptimizerRegisterLiveInputAnalysis(spv_optimizer_t* optimizer,
                                                const spirvana_live_inputs_t* sets);
bool spirvanaOptimizerRegisterDeadOutputStores(spv_optimizer_t* optimizer,
                                               const spirvana_live_inputs_t* sets);

/* ---- Validating against a Vulkan device ---- */

typedef struct spirvana_device_t spirvana_device_t;

typedef struct spirvana_file_t {
  const void* contents;
  size_t size;
} spirvana_file_t;

/* Reads a profile from Vulkan Profiles files, such as `vulkaninfo --json` writes. `profile` may be
 * null if the first file has only one. The other files hold the profiles that it requires. */
spv_result_t spirvanaDeviceCreate(const spirvana_file_t* files, size_t file_count,
                                  const char* profile, spirvana_device_t** device,
                                  spv_diagnostic* diagnostic);
/* Like spvValidateWithOptions; `options` may be null. A valid module that the device cannot run is
 * SPV_ERROR_INVALID_CAPABILITY. A context for a universal environment takes the device's own.
 * Threads may share a device. */
spv_result_t spirvanaValidateForDevice(spv_const_context context,
                                       spv_const_validator_options options,
                                       const spirvana_device_t* device, const uint32_t* words,
                                       size_t word_count, spv_diagnostic* diagnostic);
void spirvanaDeviceDestroy(spirvana_device_t* device);

/* ---- Linking ---- */

typedef struct spirvana_link_input_t {
  const char* name; /* For messages and the tables of variants. May be null. */
  const uint32_t* words;
  size_t word_count;
} spirvana_link_input_t;

/* `spirvana link --help` explains these. All zero is the default. */
typedef struct spirvana_link_options_t {
  bool create_library;
  bool allow_partial_linkage;
  bool allow_pointer_mismatch;
  bool use_highest_version;
  bool fnvar_capabilities;
  const char* fnvar_targets; /* This and the next are CSV text. */
  const char* fnvar_architectures;
} spirvana_link_options_t;

spv_result_t spirvanaLink(spv_const_context context, const spirvana_link_input_t* inputs,
                          size_t input_count, const spirvana_link_options_t* options,
                          spv_binary* linked, spv_diagnostic* diagnostic);

/* ---- Pipelines: the stages of one graphics pipeline together ---- */

typedef struct spirvana_pipeline_t {
  const spirvana_link_input_t* modules; /* In any order. */
  size_t module_count;
  const char* const* entry_points; /* The names to take where a stage has several. */
  size_t entry_point_count;
} spirvana_pipeline_t;

/* Validates each module under the environment and settings of `optimizer`, and checks that the
 * stages fit. */
spv_result_t spirvanaPipelineValidate(const spv_optimizer_t* optimizer,
                                      const spirvana_pipeline_t* pipeline,
                                      spv_diagnostic* diagnostic);
/* Runs the passes on each module, and trims and packs what passes between the stages. `results` has
 * room for one binary for each module. They fit each other, and no longer their old partners. */
spv_result_t spirvanaPipelineOptimize(const spv_optimizer_t* optimizer,
                                      const spirvana_pipeline_t* pipeline, spv_binary* results,
                                      spv_diagnostic* diagnostic);
/* Runs both pipelines on seeded inputs, and fails if `after` does what `before` does not allow.
 * `is_conclusive` is false if some stage could not be checked. */
spv_result_t spirvanaPipelineVerify(const spv_optimizer_t* optimizer,
                                    const spirvana_pipeline_t* before,
                                    const spirvana_pipeline_t* after, bool* is_conclusive,
                                    spv_diagnostic* diagnostic);

/* ---- Specializing: many variants of a module that is parsed and validated once ---- */

typedef struct spirvana_specializer_t spirvana_specializer_t;

typedef struct spirvana_constant_t {
  const char* key;   /* A SpecId, or the constant's name. */
  const char* value; /* As in assembly text, or "true" or "false". */
} spirvana_constant_t;

/* Copies the module, and optimises it as -O does unless it already is optimised. */
spv_result_t spirvanaSpecializerCreate(spv_const_context context, const uint32_t* words,
                                       size_t word_count, spirvana_specializer_t** specializer,
                                       spv_diagnostic* diagnostic);
/* The same, with a copy of the environment, settings and passes of `optimizer` for each variant. */
spv_result_t spirvanaSpecializerCreateWithOptimizer(const spv_optimizer_t* optimizer,
                                                    const uint32_t* words, size_t word_count,
                                                    spirvana_specializer_t** specializer,
                                                    spv_diagnostic* diagnostic);
/* Fixes some constants and removes the code that they decide. A bad key, or a value that is
 * malformed or would make the module invalid, is SPV_ERROR_INVALID_VALUE. */
spv_result_t spirvanaSpecializerRun(const spirvana_specializer_t* specializer,
                                    const spirvana_constant_t* constants, size_t constant_count,
                                    spv_binary* variant, spv_diagnostic* diagnostic);
void spirvanaSpecializerDestroy(spirvana_specializer_t* specializer);

/* The constants of one variant. */
typedef struct spirvana_values_t {
  const spirvana_constant_t* constants;
  size_t constant_count;
} spirvana_values_t;

/* All zero is the default. */
typedef struct spirvana_batch_options_t {
  size_t jobs;      /* How many variants to make at once; 0 is one for each core. */
  bool split_debug; /* Strip each, and give it a side file. */
} spirvana_batch_options_t;

typedef struct spirvana_variant_t {
  const uint32_t* words;
  size_t word_count;
  const uint32_t* side_file; /* Null unless side files were asked for. */
  size_t side_file_word_count;
} spirvana_variant_t;

/* Only the library makes these. */
typedef struct spirvana_variants_t {
  const spirvana_variant_t* modules; /* The results that differ. */
  size_t module_count;
  const size_t* module_of; /* For each variant that was asked for, its position in `modules`. */
} spirvana_variants_t;

/* spirvanaSpecializerRun for each of `wanted`, on many threads, with equal results kept once.
 * `options` may be null. It fails as the first variant that fails does. */
spv_result_t spirvanaSpecializerRunAll(const spirvana_specializer_t* specializer,
                                       const spirvana_values_t* wanted, size_t wanted_count,
                                       const spirvana_batch_options_t* options,
                                       spirvana_variants_t** variants, spv_diagnostic* diagnostic);
void spirvanaVariantsDestroy(spirvana_variants_t* variants);

/* ---- Debug side files: from a place in a stripped module to its source ---- */

/* Runs the passes and --strip-debug, under the optimiser's settings. `side_file` is the same module
 * as `shipped`, with its names, lines and source. */
spv_result_t spirvanaOptimizerSplitDebug(const spv_optimizer_t* optimizer, const uint32_t* words,
                                         size_t word_count, spv_binary* shipped,
                                         spv_binary* side_file, spv_diagnostic* diagnostic);

typedef struct spirvana_symbolizer_t spirvana_symbolizer_t;

/* How a number names an instruction of the shipped module. */
typedef enum spirvana_address_kind_t {
  SPIRVANA_ADDRESS_ID = 0,
  SPIRVANA_ADDRESS_INDEX = 1,       /* From 0, as the validation layers count. */
  SPIRVANA_ADDRESS_INSTRUCTION = 2, /* From 1. */
  SPIRVANA_ADDRESS_OFFSET = 3,      /* In bytes. */
  SPIRVANA_ADDRESS_WORD = 4
} spirvana_address_kind_t;

/* What is not known is null or 0. */
typedef struct spirvana_frame_t {
  const char* function;
  const char* file;
  const char* text; /* The line itself. */
  uint32_t line;
  uint32_t column;
} spirvana_frame_t;

/* Only the library makes these. */
typedef struct spirvana_symbol_t {
  uint32_t id;      /* The one that the instruction defines, or 0. */
  const char* name; /* That id's OpName, or null. */
  size_t index;     /* How many instructions come before it, and how many words. */
  size_t word;
  const char* text;
  const spirvana_frame_t* frames; /* Its own place, and then each inlined call outward. */
  size_t frame_count;
} spirvana_symbol_t;

/* Reads a side file, or a module that has its debug information. Unless `shipped` is null, a side
 * file of any other module is SPV_ERROR_INVALID_LOOKUP. Threads may share a symbolizer. */
spv_result_t spirvanaSymbolizerCreate(const uint32_t* side_file, size_t side_file_word_count,
                                      const uint32_t* shipped, size_t shipped_word_count,
                                      spirvana_symbolizer_t** symbolizer,
                                      spv_diagnostic* diagnostic);
/* A number that names no instruction is SPV_ERROR_INVALID_VALUE. */
spv_result_t spirvanaSymbolize(const spirvana_symbolizer_t* symbolizer,
                               spirvana_address_kind_t kind, uint32_t number,
                               spirvana_symbol_t** symbol, spv_diagnostic* diagnostic);
void spirvanaSymbolDestroy(spirvana_symbol_t* symbol);
/* The shipped module as text, with its source lines as comments. `options` are those of
 * spvBinaryToText, but nothing is printed. */
spv_result_t spirvanaSymbolizerDisassemble(const spirvana_symbolizer_t* symbolizer,
                                           uint32_t options, spv_text* text);
void spirvanaSymbolizerDestroy(spirvana_symbolizer_t* symbolizer);

/* ---- Reflection: what a host must know to make a pipeline of some modules ---- */

/* `spirvana reflect --help` explains these. All zero is the default. */
typedef struct spirvana_reflect_options_t {
  const spirvana_constant_t* constants;
  size_t constant_count;
  const char* const* entry_points;
  size_t entry_point_count;
} spirvana_reflect_options_t;

typedef struct spirvana_layout_binding_t {
  uint32_t set;
  uint32_t binding;
  uint32_t descriptor_type; /* A VkDescriptorType. */
  uint32_t count;           /* 0 if it is unsized. */
  uint32_t stage_flags;     /* The VkShaderStageFlags of the stages that use it. */
} spirvana_layout_binding_t;

/* It lies as a VkPushConstantRange does. */
typedef struct spirvana_push_constant_range_t {
  uint32_t stage_flags;
  uint32_t offset;
  uint32_t size;
} spirvana_push_constant_range_t;

/* Only the library makes these. The bindings are in the order of set and binding. */
typedef struct spirvana_reflection_t {
  const spirvana_layout_binding_t* bindings;
  size_t binding_count;
  const spirvana_push_constant_range_t* push_constant_ranges;
  size_t push_constant_range_count;
} spirvana_reflection_t;

typedef enum spirvana_reflection_format_t {
  SPIRVANA_REFLECTION_JSON = 0,
  SPIRVANA_REFLECTION_TABLES = 1,
  SPIRVANA_REFLECTION_C_STRUCTS = 2,
  SPIRVANA_REFLECTION_RUST_STRUCTS = 3
} spirvana_reflection_format_t;

/* `options` may be null. The modules are not validated. A bad option is SPV_ERROR_INVALID_VALUE,
 * and a binding that modules disagree about is SPV_ERROR_INVALID_BINARY. */
spv_result_t spirvanaReflect(const spirvana_link_input_t* inputs, size_t input_count,
                             const spirvana_reflect_options_t* options,
                             spirvana_reflection_t** reflection, spv_diagnostic* diagnostic);
/* The whole description, as `spirvana reflect` prints it. */
spv_result_t spirvanaReflectionWrite(const spirvana_reflection_t* reflection,
                                     spirvana_reflection_format_t format, spv_text* text);
void spirvanaReflectionDestroy(spirvana_reflection_t* reflection);

#ifdef __cplusplus
}
#endif

#endif
