import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { assemble, optimize } from "spirvana";

import { path, TINT_TEXT } from "./files.js";

const COMMAND = path("bindings/js/dist/src/command.js");

test("the command optimises through pipes", () => {
  const input = assemble(TINT_TEXT);
  const output = execFileSync(process.execPath, [COMMAND, "opt", "-O", "-", "-o", "-"], { input });
  assert.deepEqual(new Uint8Array(output), optimize(input, { flags: ["-O"] }));
});

test("a failure has its message and status", () => {
  const { status, stderr } = spawnSync(process.execPath, [COMMAND, "val", "no such 影.spv"], { encoding: "utf8" });
  assert.equal(status, 1);
  assert.match(stderr, /cannot read no such 影\.spv/);
});

test("a signal ends the tool, and then the command", { skip: process.platform === "win32" }, async (context) => {
  const folder = mkdtempSync(join(tmpdir(), "spirvana-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const pipe = join(folder, "pipe");
  execFileSync("mkfifo", [pipe]);
  const command = spawn(process.execPath, [COMMAND, "val", pipe]);
  // The pipe opens only when the tool has come as far as reading it.
  const writer = await open(pipe, "w");
  context.after(() => writer.close());

  command.kill("SIGTERM");
  assert.deepEqual(await once(command, "exit"), [null, "SIGTERM"]);
  await assert.rejects(writer.write("nobody reads this"), { code: "EPIPE" });
});
