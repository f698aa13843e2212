import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { assemble, lint, optimize, run, verify } from "spirvana";

import { path } from "./files.js";

const SCALE_TEXT = readFileSync(path("bindings/testdata/scale.spvasm"), "utf8");
const SCALE = assemble(SCALE_TEXT);

test("a buffer is a list or a typed array", () => {
  for (const values of [[1, 2, 3, 4], new Float32Array([1, 2, 3, 4]), { 0: new Int32Array([1, 2, 3, 4]) }]) {
    const { data, raw } = run(SCALE, { buffers: { values }, push_constants: new Float32Array([2]) });
    assert.deepEqual(data.buffers, { values: { 0: [2, 4, 6, 8] } });
    assert.deepEqual(new Float32Array(raw.values?.buffer ?? new ArrayBuffer(0)), new Float32Array([2, 4, 6, 8]));
  }
});

test("a failed check or expectation throws", () => {
  const job = { buffers: { values: [1, 1, 1, 1] }, push_constants: { factor: Infinity } };
  assert.throws(() => run(SCALE, job, { workgroups: [2] }), /data-race/);
  run(SCALE, job, { workgroups: 2, allow: ["data-race"] });
  assert.throws(() => run(SCALE, { ...job, expect: { buffers: { values: [7, 7, 7, 7] } } }), /and 7 was expected/);
});

test("images go in as texels and as PNG", () => {
  const job = { buffers: { values: [0, 1, 0, 1] }, push_constants: 1 };
  const picture = { texels: new Float32Array(8).fill(0.25), size: [4, 2], format: "r32f" };
  const image = run(SCALE, { ...job, images: { picture } }).images.picture;
  assert(image);
  assert.deepEqual(image.size, [4, 2, 1]);
  assert.deepEqual([image.texels[4], image.texels[16]], [1, 0.25]);

  const expect = { images: { picture: { file: image.png } } };
  run(SCALE, { ...job, images: { picture: { file: image.png } }, expect });
  assert.throws(() => run(SCALE, { ...job, images: { picture: { size: [4, 2] } }, expect }), /texel \[0, 1, 0\]/);
});

test("verify tells modules apart", () => {
  const same = verify(SCALE, optimize(SCALE), { trials: 4 });
  assert.deepEqual([same.verdict, same.entryPoints[0]?.blocksRun], ["same", 1]);
  const different = verify(SCALE, assemble(SCALE_TEXT.replace("OpFMul", "OpFAdd")));
  assert.equal(different.entryPoints[0]?.diagnostics[0]?.code, "difference");
  assert.throws(() => verify(SCALE, SCALE, { constants: { 7: true } }), /no specialization constant `7`/);
});

test("lint gives its warnings", () => {
  assert.deepEqual(lint(SCALE), []);
  const [warning] = lint(assemble(readFileSync(path("bindings/testdata/divergent.spvasm"))));
  assert.match(warning?.places[0]?.text ?? "", /OpDPdx/);
});
