// Running a tool, and reading what it gives.

import type { Diagnostic } from "./diagnostics.js";
import { type Binary, call, instance } from "./engine.js";

type Reply = ReturnType<typeof call>;

export function run(tool: string, options: object, inputs: (string | Binary)[]): Reply {
  const wasm = instance();
  return call(wasm, [tool, JSON.stringify(options), ...inputs], wasm.run);
}

/** The modules that stand one after another in a reply, and for variants which is whose. */
export function unpack(
  { output, details }: Reply,
  onWarning = logWarning,
): { files: Uint8Array<ArrayBuffer>[]; moduleOf: number[] } {
  const fields: { sizes: number[]; module_of: number[]; warnings: Diagnostic[] } = JSON.parse(details);
  // Copy first: a callback that calls a tool would overwrite the output.
  const files = [];
  let start = 0;
  for (const size of fields.sizes) {
    files.push(output.slice(start, start + size));
    start += size;
  }
  for (const warning of fields.warnings) onWarning(warning);
  return { files, moduleOf: fields.module_of };
}

export function logWarning({ message }: Diagnostic): void {
  console.warn(message);
}
