// The entry point for Node, which loads the WebAssembly module on import.

import { readFileSync } from "node:fs";

import { setModule } from "./engine.js";

export * from "./index.js";

setModule(new WebAssembly.Module(readFileSync(new URL("spirvana.wasm", import.meta.url))));
