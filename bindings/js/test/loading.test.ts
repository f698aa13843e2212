import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";

import { assemble, disassemble, init } from "spirvana/browser";

import { path, TINT_TEXT } from "./files.js";

test("the entry point for browsers works once init has fetched the module", async (context) => {
  const server = createServer((request, response) => {
    if (request.url === "/spirvana.wasm") response.end(readFileSync(path("bindings/js/dist/src/spirvana.wasm")));
    else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.after(() => server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  assert.throws(() => assemble(TINT_TEXT), /await init\(\)/);
  await assert.rejects(init(`${origin}/missing.wasm`), /missing\.wasm: status 404/);
  await init(`${origin}/spirvana.wasm`);
  assert.match(disassemble(assemble(TINT_TEXT)), /%luminance = OpFunction/);
});
