import type { Diagnostic } from "./diagnostics.js";
import { type Binary, call, instance } from "./engine.js";
import type { SpecializerOptions } from "./options.js";
import { unpack } from "./replies.js";

/** A specialization constant that can be set. */
export interface SpecConstant {
  specId: number;
  name: string | null;
}

export type ConstantValue = boolean | number | bigint | string;

/** Values for constants, each by its `SpecId` or its name. */
export type Constants = Readonly<Record<number | string, ConstantValue>>;

export interface BatchOptions {
  /** Strips each variant, and gives it a side file. */
  splitDebug?: boolean;
  /** Gets what the passes have to say. The default gives it to `console.warn`. */
  onWarning?: (diagnostic: Diagnostic) => void;
}

export interface Variants {
  /** The results that differ. */
  modules: Uint8Array<ArrayBuffer>[];
  /** One for each of those, if side files were asked for. */
  sideFiles: Uint8Array<ArrayBuffer>[];
  /** For each variant that was asked for, its position in `modules`. */
  moduleOf: number[];
}

/** Every way to give each key one of its values. */
export function combinations(choices: Readonly<Record<number | string, readonly ConstantValue[]>>): Constants[] {
  let all: Constants[] = [{}];
  for (const [key, values] of Object.entries(choices)) {
    all = all.flatMap((start) => values.map((value) => ({ ...start, [key]: value })));
  }
  return all;
}

const forgotten = new FinalizationRegistry<() => void>((free) => free());
let nextHandle = 0;

/** A module that is read and validated once, and then specialized any number of times. */
export class Specializer {
  readonly constants: readonly SpecConstant[];
  readonly #wasm = instance();
  readonly #handle = nextHandle++;

  constructor(module: Binary, options: SpecializerOptions = {}) {
    const wasm = this.#wasm;
    const { details } = call(wasm, [JSON.stringify(options), module], () => wasm.create_specializer(this.#handle));
    const listed: [number, string | null][] = JSON.parse(details);
    this.constants = listed.map(([specId, name]) => ({ specId, name }));
    forgotten.register(this, wasm.free_specializer.bind(null, this.#handle));
  }

  /** The module with some constants fixed, each by its `SpecId` or its name. The others stay specializable. */
  specialize(values: Constants): Uint8Array<ArrayBuffer> {
    return call(this.#wasm, [JSON.stringify(pairs(values))], () => this.#wasm.specialize(this.#handle)).output.slice();
  }

  /** `specialize` for each of `variants`, with equal results kept once. */
  specializeAll(variants: Iterable<Constants>, { splitDebug = false, onWarning }: BatchOptions = {}): Variants {
    const request = JSON.stringify({ variants: Array.from(variants, pairs), split_debug: splitDebug });
    const reply = call(this.#wasm, [request], () => this.#wasm.specialize_all(this.#handle));
    const { files, moduleOf } = unpack(reply, onWarning);
    const count = new Set(moduleOf).size;
    return { modules: files.slice(0, count), sideFiles: files.slice(count), moduleOf };
  }

  /** Releases the module now. Otherwise the garbage collector does. */
  free(): void {
    this.#wasm.free_specializer(this.#handle);
  }
}

function pairs(values: Constants): string[][] {
  return Object.entries(values).map(([key, value]) => [key, Object.is(value, -0) ? "-0" : String(value)]);
}
