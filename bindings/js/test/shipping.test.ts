import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import {
  Specializer,
  assemble,
  combinations,
  disassemble,
  disassembleWithSource,
  isSideFileOf,
  optimize,
  splitDebug,
  symbolize,
} from "spirvana";

import { path } from "./files.js";

const LIT = assemble(readFileSync(path("examples/lit.spvasm")));
const GAIN = assemble(readFileSync(path("bindings/testdata/variants.spvasm")));

test("equal variants share a module", () => {
  const specializer = new Specializer(GAIN, { flags: ["-Oz", "--strip-debug"] });
  const wanted = combinations({ 0: [false, true], 7: [0.5, 2] });
  const { modules, moduleOf, sideFiles } = specializer.specializeAll(wanted);
  assert.deepEqual(moduleOf, [0, 0, 1, 2]);
  assert.deepEqual(modules[1], specializer.specialize({ lit: true, 7: 0.5 }));
  assert.deepEqual(sideFiles, []);
  assert.throws(() => specializer.specializeAll([{ lit: 3 }]), /neither true nor false/);
});

test("variants have side files", () => {
  const wanted = combinations({ lit: [true, false] });
  const { modules, sideFiles } = new Specializer(LIT).specializeAll(wanted, { splitDebug: true });
  const owners = sideFiles.map((sideFile) => modules.map((module) => isSideFileOf(sideFile, module)));
  assert.deepEqual(owners, [
    [true, false],
    [false, true],
  ]);
});

test("a side file leads to the source", () => {
  const { module, sideFile } = splitDebug(LIT);
  assert.deepEqual(module, optimize(LIT, { flags: ["-O", "--strip-debug"] }));
  const lines = disassemble(module, { header: false }).split("\n");
  const index = lines.findIndex((line) => line.includes("OpFMul"));

  const symbol = symbolize(sideFile, { index }, module);
  const source = { file: "shade.glsl", line: 2, column: 0, text: "    return x * x;" };
  assert.deepEqual(symbol.frames[0], { function: "shade", source });
  assert.equal(symbol.frames[1]?.function, "main");
  assert.deepEqual(symbolize(sideFile, { offset: symbol.offset }), symbol);
  assert.match(disassembleWithSource(module, { sideFile }), /\| return x \* x;/);
  assert.throws(() => symbolize(sideFile, { index }, LIT), /belongs to another module/);
});

test("a module without lines is split with a warning", () => {
  const messages: string[] = [];
  splitDebug(GAIN, { onWarning: ({ message }) => messages.push(message) });
  assert.match(messages.join(), /no source lines/);
});
