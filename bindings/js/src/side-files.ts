// Debug side files. docs/side-files.md explains them.

import type { SourceLine } from "./diagnostics.js";
import { type Binary, decoder } from "./engine.js";
import type { DisassembleOptions, OptimizeOptions } from "./options.js";
import { run, unpack } from "./replies.js";

/** The module to ship, and the same module with its names, lines and source. */
export interface Split {
  module: Uint8Array<ArrayBuffer>;
  sideFile: Uint8Array<ArrayBuffer>;
}

/**
 * An instruction of the shipped module. `index` counts from zero, as the validation layers do, and `instruction` from
 * one. `offset` is in bytes.
 */
export type Address =
  | { id: number }
  | { index: number }
  | { instruction: number }
  | { offset: number }
  | { word: number };

/** A function of the source and a line in it, as far as they are known. */
export interface Frame {
  function: string | null;
  source: SourceLine | null;
}

/** An instruction of the shipped module. `frames` has its own place, and then each inlined call outward. */
export interface InstructionSymbol {
  id: number | null;
  name: string | null;
  index: number;
  instruction: number;
  offset: number;
  word: number;
  text: string;
  frames: Frame[];
}

/** Like `optimize` with `--strip-debug`, and also gives the side file. */
export function splitDebug(module: Binary, options: OptimizeOptions = {}): Split {
  const { flags = ["-O"], onWarning, ...others } = options;
  const { files } = unpack(run("split-debug", { flags, ...others }, [module]), onWarning);
  const [shipped, sideFile] = files as [Split["module"], Split["sideFile"]];
  return { module: shipped, sideFile };
}

/** Where an instruction comes from. If `shipped` is given, a side file of any other module is refused. */
export function symbolize(sideFile: Binary, address: Address, shipped?: Binary): InstructionSymbol {
  return JSON.parse(decoder.decode(run("symbolize", address, shipped ? [sideFile, shipped] : [sideFile]).output));
}

/** The assembly text of a module, with the source lines of its side file, or else its own, as comments. */
export function disassembleWithSource(
  module: Binary,
  options: DisassembleOptions & { sideFile?: Binary } = {},
): string {
  const { sideFile, ...others } = options;
  return decoder.decode(run("disassemble-with-source", others, sideFile ? [module, sideFile] : [module]).output);
}

/** Whether it belongs to exactly this module. */
export function isSideFileOf(sideFile: Binary, shipped: Binary): boolean {
  return decoder.decode(run("is-side-file-of", {}, [sideFile, shipped]).output) === "true";
}
