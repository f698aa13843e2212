import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** A path from the root of the checkout. Tests run from bindings/js/dist/test. */
export function path(name: string): string {
  return fileURLToPath(new URL(`../../../../${name}`, import.meta.url));
}

export const TINT_TEXT = readFileSync(path("examples/tint.spvasm"), "utf8");
