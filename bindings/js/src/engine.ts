// Loading the WebAssembly module and calling it. wasm/src/lib.rs is the other side.

import { type Diagnostic, SpirvError } from "./diagnostics.js";

/** A module in either byte order, or its words. */
export type Binary = Uint8Array | Uint32Array | ArrayBuffer;

export interface Exports {
  memory: WebAssembly.Memory;
  argument(index: number, length: number): number;
  run(): number;
  create_specializer(handle: number): number;
  specialize(handle: number): number;
  specialize_all(handle: number): number;
  free_specializer(handle: number): void;
  reply_address(part: number): number;
  reply_length(part: number): number;
}

const OUTPUT = 0;
const DETAILS = 1;
const encoder = new TextEncoder();
export const decoder = new TextDecoder();

let compiled: WebAssembly.Module | undefined;
let current: Exports | undefined;

/** Loads spirvana.wasm, by default from beside this script. Browsers need this first; Node does not. */
export async function init(source?: string | URL | BufferSource | WebAssembly.Module): Promise<void> {
  if (compiled) return;
  source ??= new URL("spirvana.wasm", import.meta.url);
  if (typeof source === "string" || source instanceof URL) {
    const response = await fetch(source);
    if (!response.ok) throw new Error(`cannot load ${source}: status ${response.status}`);
    source = await response.arrayBuffer();
  }
  const module = source instanceof WebAssembly.Module ? source : await WebAssembly.compile(source as BufferSource);
  current = (await WebAssembly.instantiate(module)).exports as unknown as Exports;
  compiled = module;
}

export function setModule(module: WebAssembly.Module): void {
  compiled = module;
}

/** The instance that new work goes to. */
export function instance(): Exports {
  if (!compiled) throw new Error("Spirvana is not loaded: call `await init()` first");
  return (current ??= new WebAssembly.Instance(compiled).exports as unknown as Exports);
}

/** Gives `wasm` the arguments, calls `invoke`, and returns the reply or throws it. `output` lasts till the next call. */
export function call(
  wasm: Exports,
  args: (string | Binary)[],
  invoke: () => number,
): { output: Uint8Array<ArrayBuffer>; details: string } {
  // An address above 2 GiB arrives negative, and a view lasts only until the memory grows.
  const view = (address: number, length: number) => new Uint8Array(wasm.memory.buffer, address >>> 0, length >>> 0);
  const reply = (part: number) => view(wasm.reply_address(part), wasm.reply_length(part));
  let succeeded: number;
  try {
    args.map(bytesOf).forEach((bytes, index) => view(wasm.argument(index, bytes.length), bytes.length).set(bytes));
    succeeded = invoke();
  } catch (error) {
    if (!(error instanceof WebAssembly.RuntimeError)) throw error;
    // A trap leaks all that the call had allocated, so later calls get a new instance.
    current = undefined;
    throw trapped(error);
  }
  const details = decoder.decode(reply(DETAILS));
  if (succeeded) return { output: reply(OUTPUT), details };
  const { message, kind, diagnostics }: SpirvError = JSON.parse(details);
  throw new SpirvError(message, kind, diagnostics);
}

function bytesOf(data: string | Binary): Uint8Array {
  if (typeof data === "string") return encoder.encode(data);
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  throw new TypeError("a module must be a Uint8Array, a Uint32Array or an ArrayBuffer");
}

function trapped(error: Error): SpirvError {
  const message = `WebAssembly stopped (${error.message})`;
  const help = ["the input is too large, or invalid and not validated; if neither, this is a fault in Spirvana"];
  const diagnostic: Diagnostic = { severity: "error", code: "internal", vuid: null, message, places: [], help };
  return new SpirvError(`${message}: ${help}`, "internal", [diagnostic]);
}
