import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import {
  assemble,
  type Diagnostic,
  disassemble,
  link,
  optimizationReport,
  optimize,
  Specializer,
  SpirvError,
  validate,
} from "spirvana";

import { path, TINT_TEXT } from "./files.js";

const TINT = assemble(TINT_TEXT);

function sample(name: string): Uint8Array {
  return assemble(readFileSync(path(`bindings/testdata/${name}.spvasm`)));
}

function failure(work: () => unknown): SpirvError {
  try {
    work();
  } catch (error) {
    assert(error instanceof SpirvError, error as Error);
    return error;
  }
  assert.fail("nothing was thrown");
}

test("text round-trips, in the version that it declares", () => {
  const text = disassemble(TINT, { friendlyNames: false });
  assert.match(text, /; Version: 1\.0/);
  assert.doesNotMatch(text, /%luminance/);
  assert.deepEqual(assemble(text, { preserveNumericIds: true }), TINT);
  assert.match(disassemble(assemble('%1 = OpString "größe 色"', { targetEnv: "vulkan1.1" })), /1\.3.*"größe 色"/s);
});

test("a module may be words, a buffer, or an unaligned part of one", () => {
  const padded = new Uint8Array([9, ...TINT, 9]);
  for (const module of [new Uint32Array(TINT.buffer), TINT.buffer, padded.subarray(1, -1)]) {
    assert.deepEqual(optimize(module), optimize(TINT));
  }
  assert.throws(() => validate(20 as never), TypeError);
  assert.equal(failure(() => validate(TINT.subarray(0, 24))).kind, "binary");
  assert.equal(failure(() => validate(new Uint8Array())).kind, "binary");
});

test("a mistake in text has its place", () => {
  const { kind, diagnostics, message } = failure(() => assemble("OpCapability Shader\n  OpRetrun"));
  const place = diagnostics[0]?.places[0];
  assert.deepEqual([kind, place?.line, place?.column], ["text", 2, 3]);
  assert.match(message, /OpReturn/);
});

test("validation follows the environment and the limits", () => {
  const module = assemble(TINT_TEXT.replace("OriginUpperLeft", "OriginLowerLeft"));
  validate(module, { targetEnv: undefined, allowVulkan32BitBitwise: true, allowLocalsizeid: true });
  const { kind, diagnostics } = failure(() => validate(module, { targetEnv: "vulkan1.0" }));
  assert.deepEqual([kind, diagnostics[0]?.vuid], ["invalid", "VUID-StandaloneSpirv-OriginLowerLeft-04653"]);
  assert.equal(failure(() => validate(TINT, { maxLocalVariables: 1 })).kind, "invalid");
});

test("optimize runs the flags that it is given", () => {
  const optimized = optimize(TINT);
  validate(optimized, { targetEnv: "vulkan1.0" });
  assert.doesNotMatch(disassemble(optimized), /OpFunctionCall/);
  assert.doesNotMatch(disassemble(optimize(TINT, { flags: ["--strip-debug"] })), /OpName/);
  assert.deepEqual(optimize(TINT, { flags: [] }), TINT);
});

test("what a pass says goes to onWarning", () => {
  const warnings: Diagnostic[] = [];
  const kernel = assemble("OpCapability Kernel OpCapability Linkage OpMemoryModel Logical OpenCL");
  optimize(kernel, { flags: ["--relax-float-ops"], onWarning: (warning) => warnings.push(warning) });
  assert.match(warnings[0]?.message ?? "", /RelaxedPrecision/);
});

test("bad options are named", () => {
  assert.match(failure(() => optimize(TINT, { flags: ["--strip-debgu"] })).message, /did you mean `--strip-debug`/);
  assert.match(failure(() => disassemble(TINT, { rawId: true } as never)).message, /unknown option `rawId`/);
  assert.match(failure(() => validate(TINT, { maxErrors: 0.5 })).message, /`maxErrors` must be/);
});

test("link resolves imports", () => {
  const linked = link([sample("imports"), sample("exports")]);
  validate(linked);
  assert.doesNotMatch(disassemble(linked), /LinkageAttributes/);
  assert.equal(failure(() => link([sample("imports")])).kind, "failed");
  assert.match(disassemble(link([sample("imports")], { allowPartialLinkage: true })), /Import/);
});

test("a specializer makes variants until it is freed", () => {
  const specializer = new Specializer(sample("variants"));
  assert.deepEqual(specializer.constants, [
    { specId: 0, name: "lit" },
    { specId: 7, name: null },
  ]);
  for (const [gain, literal] of [[0.5, "0.5"], [2n, "2"], [-0, "-0"]] as const) {
    const text = disassemble(specializer.specialize({ lit: true, 7: gain }));
    assert(text.includes(`OpConstant %float ${literal}\n`) && !text.includes("OpSelect"), text);
  }
  specializer.free();
  assert.match(failure(() => specializer.specialize({})).message, /freed/);
});

test("work goes on after a trap", () => {
  const specializer = new Specializer(sample("variants"));
  // More than 32-bit Rust can allocate. The pages are never touched.
  assert.equal(failure(() => validate(new Uint8Array(2 ** 31))).kind, "internal");
  assert.deepEqual(assemble(TINT_TEXT), TINT);
  assert.doesNotMatch(disassemble(specializer.specialize({ lit: false })), /OpSelect/);
});

test("the example runs", () => {
  const example = [path("bindings/js/dist/examples/optimize.js"), path("examples/tint.spvasm")];
  const printed = execFileSync(process.execPath, example, { encoding: "utf8" });
  assert(printed.startsWith(disassemble(optimize(TINT, { targetEnv: "vulkan1.3" }))), printed);
});

test("a warning of the validator fails only when it is denied", () => {
  const severities: string[] = [];
  validate(sample("warned"), { onWarning: ({ severity }) => severities.push(severity) });
  assert.deepEqual(severities, ["warning"]);
  assert.equal(failure(() => validate(sample("warned"), { denyWarnings: true })).kind, "invalid");
});

test("a descriptor layout is two positive numbers", () => {
  validate(TINT, { imageDescriptorLayout: [32, 16] });
  assert.equal(failure(() => validate(TINT, { imageDescriptorLayout: [32, 0] })).kind, "options");
});

test("the report has its title and passes", () => {
  const page = optimizationReport(TINT, { flags: ["--ssa-rewrite"], title: "tint & größe" });
  assert.match(page, /<h1>tint &amp; größe<\/h1>/);
  assert.match(page, /ssa-rewrite/);
});
