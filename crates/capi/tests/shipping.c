/* Variants and side files through spirvana.h, which also checks its structs against the library's.
 * The argument is the path of examples/lit.spvasm. */

#include <assert.h>
#include <spirv-tools/spirvana.h>
#include <stdio.h>
#include <string.h>

static spv_binary assemble(const char* path) {
  static char text[1 << 16];
  FILE* file = fopen(path, "rb");
  assert(file);
  const size_t length = fread(text, 1, sizeof text, file);
  fclose(file);
  spv_context context = spvContextCreate(SPV_ENV_VULKAN_1_3);
  spv_binary module = NULL;
  assert(spvTextToBinary(context, text, length, &module, NULL) == SPV_SUCCESS);
  spvContextDestroy(context);
  return module;
}

/* What is known of the shader's one multiplication. */
static spirvana_symbol_t* find_product(const spirvana_symbolizer_t* symbolizer) {
  for (uint32_t index = 0;; ++index) {
    spirvana_symbol_t* symbol = NULL;
    assert(spirvanaSymbolize(symbolizer, SPIRVANA_ADDRESS_INDEX, index, &symbol, NULL) == 0);
    if (strstr(symbol->text, "OpFMul")) return symbol;
    spirvanaSymbolDestroy(symbol);
  }
}

static void test_side_file(const spv_optimizer_t* optimizer, spv_binary module) {
  spv_binary shipped = NULL;
  spv_binary side = NULL;
  assert(spirvanaOptimizerSplitDebug(optimizer, module->code, module->wordCount, &shipped, &side,
                                     NULL) == SPV_SUCCESS);
  spirvana_symbolizer_t* symbolizer = NULL;
  assert(spirvanaSymbolizerCreate(side->code, side->wordCount, module->code, module->wordCount,
                                  &symbolizer, NULL) == SPV_ERROR_INVALID_LOOKUP);
  assert(spirvanaSymbolizerCreate(side->code, side->wordCount, shipped->code, shipped->wordCount,
                                  &symbolizer, NULL) == SPV_SUCCESS);

  spirvana_symbol_t* product = find_product(symbolizer);
  assert(shipped->code[product->word + 2] == product->id);
  assert(product->frame_count == 2);
  assert(strcmp(product->frames[0].function, "shade") == 0);
  assert(strstr(product->frames[0].text, "return x * x;"));
  assert(strcmp(product->frames[1].file, "lit.frag") == 0 && product->frames[1].line == 4);

  const uint32_t index = (uint32_t)product->index;
  const uint32_t word = (uint32_t)product->word;
  const uint32_t numbers[] = {product->id, index, index + 1, 4 * word, word};
  spirvana_symbol_t* same = NULL;
  for (int kind = SPIRVANA_ADDRESS_ID; kind <= SPIRVANA_ADDRESS_WORD; ++kind) {
    assert(spirvanaSymbolize(symbolizer, kind, numbers[kind], &same, NULL) == SPV_SUCCESS);
    assert(same->id == product->id);
    spirvanaSymbolDestroy(same);
  }
  assert(spirvanaSymbolize(symbolizer, SPIRVANA_ADDRESS_WORD, word + 1, &same, NULL) ==
         SPV_ERROR_INVALID_VALUE);

  spv_text listing = NULL;
  assert(spirvanaSymbolizerDisassemble(symbolizer, SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES,
                                       &listing) == SPV_SUCCESS);
  assert(strstr(listing->str, "| return x * x;") && strstr(listing->str, "OpStore %color"));

  spvTextDestroy(listing);
  spirvanaSymbolDestroy(product);
  spirvanaSymbolizerDestroy(symbolizer);
  spvBinaryDestroy(side);
  spvBinaryDestroy(shipped);
}

static void test_variants(const spv_optimizer_t* optimizer, spv_binary module) {
  spirvana_specializer_t* specializer = NULL;
  assert(spirvanaSpecializerCreateWithOptimizer(optimizer, module->code, module->wordCount,
                                                &specializer, NULL) == SPV_SUCCESS);
  const spirvana_constant_t constants[] = {{"lit", "true"}, {"lit", "false"}, {"0", "true"}};
  const spirvana_values_t wanted[] = {{&constants[0], 1}, {&constants[1], 1}, {&constants[2], 1}};
  spirvana_batch_options_t options = {0};
  options.jobs = 2;
  options.split_debug = true;
  spirvana_variants_t* variants = NULL;
  assert(spirvanaSpecializerRunAll(specializer, wanted, 3, &options, &variants, NULL) == 0);
  assert(variants->module_count == 2);
  assert(variants->module_of[1] == 1 && variants->module_of[2] == 0);

  const spirvana_variant_t lit = variants->modules[0];
  spirvana_symbolizer_t* symbolizer = NULL;
  assert(spirvanaSymbolizerCreate(lit.side_file, lit.side_file_word_count, lit.words,
                                  lit.word_count, &symbolizer, NULL) == SPV_SUCCESS);
  spirvanaSymbolizerDestroy(symbolizer);
  spirvanaVariantsDestroy(variants);

  assert(spirvanaSpecializerRunAll(specializer, wanted, 1, NULL, &variants, NULL) == SPV_SUCCESS);
  assert(variants->modules[0].side_file == NULL);
  spirvanaVariantsDestroy(variants);

  const spirvana_values_t twice = {constants, 2};
  assert(spirvanaSpecializerRunAll(specializer, &twice, 1, NULL, &variants, NULL) ==
         SPV_ERROR_INVALID_VALUE);
  assert(variants == NULL);
  spirvanaSpecializerDestroy(specializer);
}

int main(int count, char** arguments) {
  assert(count == 2);
  spv_binary module = assemble(arguments[1]);
  spv_optimizer_t* optimizer = spvOptimizerCreate(SPV_ENV_VULKAN_1_3);
  spvOptimizerRegisterPerformancePasses(optimizer);
  test_side_file(optimizer, module);
  test_variants(optimizer, module);
  spvOptimizerDestroy(optimizer);
  spvBinaryDestroy(module);
  puts("variants and side files work");
  return 0;
}
