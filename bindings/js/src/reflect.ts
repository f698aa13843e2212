import { type Binary, call, decoder, instance } from "./engine.js";
import type { Reflection } from "./reflection.js";
import type { ConstantValue } from "./specializer.js";

/** One module, a list of them, or modules by the names that messages give them. */
export type Modules = Binary | readonly Binary[] | Readonly<Record<string, Binary>>;

export interface ReflectOptions {
  /** Values for specialization constants, each by its `SpecId` or its name. */
  constants?: Readonly<Record<number | string, ConstantValue>>;
  /** The names of the entry points that count. The default is all of them. */
  entryPoints?: readonly string[];
}

/** What a host must know to make a pipeline of the modules. They are not validated. */
export function reflect(modules: Modules, options: ReflectOptions = {}): Reflection {
  return JSON.parse(run(modules, options, null));
}

/** Source code that declares a struct for each block, with explicit padding and checks of its offsets. */
export function hostStructs(modules: Modules, language: "c" | "rust", options: ReflectOptions = {}): string {
  return run(modules, options, language);
}

function run(modules: Modules, { constants = {}, entryPoints = [] }: ReflectOptions, language: string | null): string {
  const named = withNames(modules);
  const request = {
    names: named.map(([name]) => name),
    set: Object.entries(constants).map(([key, value]) => [key, Object.is(value, -0) ? "-0" : String(value)]),
    entry_points: entryPoints,
    language,
  };
  const wasm = instance();
  const inputs = named.map(([, module]) => module);
  return decoder.decode(call(wasm, ["reflect", JSON.stringify(request), ...inputs], wasm.run).output);
}

function withNames(modules: Modules): [string, Binary][] {
  if (ArrayBuffer.isView(modules) || modules instanceof ArrayBuffer) return [["modules[0]", modules as Binary]];
  if (Array.isArray(modules)) return modules.map((module, index) => [`modules[${index}]`, module]);
  return Object.entries(modules);
}
