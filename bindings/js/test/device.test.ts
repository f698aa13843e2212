import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { assemble, validate } from "spirvana";

import { path } from "./files.js";

const PROFILES = readFileSync(path("bindings/testdata/device.json"));
const MODULE = assemble(readFileSync(path("bindings/testdata/workgroup.spvasm")));

test("a device decides", () => {
  validate(MODULE, { device: PROFILES, profile: "desktop" });
  validate(MODULE, { device: [PROFILES.toString()], profile: "desktop" });
  assert.throws(() => validate(MODULE, { device: PROFILES, profile: "phone" }), /VUID-RuntimeSpirv-x-06432/);
});

test("a profile must be chosen, and needs a device", () => {
  assert.throws(() => validate(MODULE, { device: PROFILES }), /several profiles/);
  assert.throws(() => validate(MODULE, { profile: "phone" }), /needs a `device`/);
});
