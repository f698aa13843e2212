import { type Binary, call, instance } from "./engine.js";
import type { SpecializerOptions } from "./options.js";

/** A specialization constant that can be set. */
export interface SpecConstant {
  specId: number;
  name: string | null;
}

export type ConstantValue = boolean | number | bigint | string;

const forgotten = new FinalizationRegistry<() => void>((free) => free());
let nextHandle = 0;

/** A module that is read and validated once, and then specialized any number of times. Optimise it beforehand. */
export class Specializer {
  readonly constants: readonly SpecConstant[];
  readonly #wasm = instance();
  readonly #handle = nextHandle++;

  constructor(module: Binary, options: SpecializerOptions = {}) {
    const wasm = this.#wasm;
    const { details } = call(wasm, [JSON.stringify(options), module], () => wasm.create_specializer(this.#handle));
    const pairs: [number, string | null][] = JSON.parse(details);
    this.constants = pairs.map(([specId, name]) => ({ specId, name }));
    forgotten.register(this, wasm.free_specializer.bind(null, this.#handle));
  }

  /** The module with some constants fixed, each by its `SpecId` or its name. The others stay specializable. */
  specialize(values: Readonly<Record<number | string, ConstantValue>>): Uint8Array<ArrayBuffer> {
    const pairs = Object.entries(values).map(([key, value]) => [key, Object.is(value, -0) ? "-0" : String(value)]);
    return call(this.#wasm, [JSON.stringify(pairs)], () => this.#wasm.specialize(this.#handle)).output.slice();
  }

  /** Releases the module now. Otherwise the garbage collector does. */
  free(): void {
    this.#wasm.free_specializer(this.#handle);
  }
}
