import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { assemble, optimizePipeline, type SpirvError, validatePipeline, verifyPipeline } from "spirvana";

import { path } from "./files.js";

const TEXT = readFileSync(path("bindings/testdata/pipeline.spvasm"), "utf8");
const MODULE = assemble(TEXT);
const entryPoints = ["plain"];

test("an error in a pipeline says which module it quotes", () => {
  validatePipeline([MODULE], { entryPoints });
  const stray = assemble(TEXT.replace("%constant_in Location 1", "%constant_in Location 2"));
  assert.throws(
    () => validatePipeline([stray], { entryPoints }),
    (error: SpirvError) => error.diagnostics[0]?.places[0]?.file === "modules[0]",
  );
});

test("a constant varying needs no location", () => {
  const { modules, interfaces } = optimizePipeline([MODULE], { flags: ["-O3"], entryPoints });
  assert.deepEqual(interfaces[0]?.after, { locations: 0, components: 0 });
  assert.equal(verifyPipeline([MODULE], modules, { entryPoints, trials: 2 }).verdict, "same");
});

test("another constant is a difference", () => {
  const other = assemble(TEXT.replace("0.5", "0.25"));
  assert.equal(verifyPipeline([MODULE], [other], { entryPoints, trials: 2 }).verdict, "different");
});
