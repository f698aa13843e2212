import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { assemble, hostStructs, reflect } from "spirvana";

import { path } from "./files.js";

const TEXT = readFileSync(path("bindings/testdata/block.spvasm"), "utf8");
const UNIFORM = assemble(TEXT);
const STORAGE = assemble(TEXT.replaceAll(" Uniform", " StorageBuffer"));

test("reflects after constants are set", () => {
  const pipeline = reflect(UNIFORM, { constants: { count: 3 }, entryPoints: ["main"] });
  assert.equal(pipeline.bindings[0]?.descriptor_type, "VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER");
  assert.equal(pipeline.structs[0]?.size, 36);
  assert.deepEqual(reflect([UNIFORM, UNIFORM.buffer]).bindings[0]?.modules, [0, 1]);
});

test("a clash names both modules", () => {
  assert.throws(() => reflect({ "a.spv": UNIFORM, "b.spv": STORAGE }), /in a\.spv but .* in b\.spv/);
});

test("writes host structs", () => {
  assert.match(hostStructs(UNIFORM, "c", { constants: { 1: 4 } }), /member0\[4\];/);
  assert.match(hostStructs(UNIFORM, "rust"), /pub struct Data \{/);
});
