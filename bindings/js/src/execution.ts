// The tools that look at what a module does: `run`, `verify` and `lint`.

import type { Diagnostic } from "./diagnostics.js";
import { type Binary, call, instance } from "./engine.js";
import type { ValidateOptions } from "./options.js";

export type Verdict = "same" | "inconclusive" | "different";
export type Check = "data-race" | "divergent-barrier" | "divergent-derivative" | "non-uniform-index" | "false-uniform";

/** Named after the flags of `spirvana run`. The rest say how the module is validated. */
export interface RunOptions extends ValidateOptions {
  entryPoint?: string;
  workgroups?: number | readonly number[];
  workgroupSize?: number | readonly number[];
  subgroupSize?: number;
  maxInstructions?: number;
  robustAccess?: boolean;
  allow?: readonly Check[];
}

/** Named after the flags of `spirvana verify`. The rest say how both modules are validated. */
export interface VerifyOptions extends Omit<ValidateOptions, "onWarning"> {
  seed?: number;
  trials?: number;
  /** Pins specialization constants, each by its `SpecId` or its name. */
  constants?: Record<string | number, boolean | number | bigint | string>;
  assumeNoAliasing?: boolean;
  assumeInBounds?: boolean;
  strictFloats?: boolean;
}

/** An image that a shader wrote to. */
export interface Image {
  size: [width: number, height: number, depth: number];
  /** Four numbers for each, row after row. */
  texels: Float64Array<ArrayBuffer>;
  png: Uint8Array<ArrayBuffer>;
}

export interface Results {
  /** What `spirvana run` prints. Integers above 2^53 are exact only in `raw`. */
  data: {
    instructions: number;
    buffers?: Record<string, unknown>;
    memory?: Record<string, unknown>;
    outputs?: Record<string, unknown[]>;
    images?: Record<string, Record<string, unknown[]>>;
    printed?: string[];
    discarded?: boolean;
  };
  /** The bytes of what is in `buffers` and `memory`, each with a buffer of its own. */
  raw: Record<string, Uint8Array<ArrayBuffer>>;
  images: Record<string, Image>;
}

/** What `verify` found for one entry point, and how much it tested. */
export interface EntryPointReport {
  name: string;
  verdict: Verdict;
  trials: number;
  agreed: number;
  values: number;
  blocksRun: number;
  blocks: number;
  diagnostics: Diagnostic[];
  inputs: string[];
}

export interface Report {
  /** The worst of any entry point. */
  verdict: Verdict;
  entryPoints: EntryPointReport[];
}

type Entries = Record<string, unknown>;
type Span = [start: number, end: number];

interface RunReply {
  data: Results["data"];
  raw: Record<string, Span>;
  images: Record<string, { size: Image["size"]; texels: Span; png: Span }>;
  warnings: Diagnostic[];
}

/**
 * Executes one entry point without a GPU. `data` has the form of the JSON input of `spirvana run`.
 *
 * A typed array or an `ArrayBuffer` may stand for the bytes of a buffer, argument or block of memory, of the push
 * constants, or of an image's `texels` or `file`. A failed check or expectation throws a `SpirvError`.
 */
export function run(module: Binary, data: Entries = {}, options: RunOptions = {}): Results {
  const { onWarning = ({ message }) => console.warn(message), ...others } = options;
  const job = new Job(data);
  const settings = { ...others, data: job.data, raw: [...job.raw.keys()], files: [...job.files.keys()] };
  const { output, details } = invoke("run", settings, [module, ...job.raw.values(), ...job.files.values()]);
  const reply: RunReply = JSON.parse(details);
  const copy = (span: Span) => output.slice(...span);
  // Copy first: a callback that calls a tool would overwrite the output.
  const results = {
    data: reply.data,
    raw: mapValues(reply.raw, copy),
    images: mapValues(reply.images, ({ size, texels, png }) => ({
      size,
      texels: new Float64Array(copy(texels).buffer),
      png: copy(png),
    })),
  };
  for (const warning of reply.warnings) onWarning(warning);
  return results;
}

/** Looks for inputs on which `after` does something that `before` does not allow. It is testing, not proof. */
export function verify(before: Binary, after: Binary, options: VerifyOptions = {}): Report {
  const { constants = {}, ...others } = options;
  const set = Object.entries(constants).map(([key, value]) => [key, String(value)]);
  const reply: { verdict: Verdict; entry_points: (Omit<EntryPointReport, "blocksRun"> & { blocks_run: number })[] } =
    JSON.parse(invoke("verify", { ...others, set }, [before, after]).details);
  const entryPoints = reply.entry_points.map(({ blocks_run, ...rest }) => ({ ...rest, blocksRun: blocks_run }));
  return { verdict: reply.verdict, entryPoints };
}

/** The warnings about derivatives, barriers and descriptor indices where invocations may diverge. */
export function lint(module: Binary, options: { targetEnv?: string } = {}): Diagnostic[] {
  return JSON.parse(invoke("lint", options, [module]).details);
}

function invoke(tool: string, options: object, inputs: Binary[]): ReturnType<typeof call> {
  const wasm = instance();
  return call(wasm, [tool, JSON.stringify(options, plain), ...inputs], wasm.run);
}

/** What JSON cannot hold: typed arrays become lists, and big integers, infinities and NaN become text. */
function plain(_key: string, value: unknown): unknown {
  if (ArrayBuffer.isView(value)) return Array.from(value as Uint8Array);
  if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return String(value);
  return value;
}

/** The input of a run, split into what goes as JSON and what goes as bytes. */
class Job {
  readonly raw = new Map<string, Binary>();
  readonly files = new Map<string, Binary>();
  readonly data: Entries;

  constructor(data: Entries) {
    this.data = mapValues(data, (section, key) => this.section(key, section));
  }

  private section(key: string, section: unknown): unknown {
    if (key === "push_constants") return this.take(key, section);
    if (!isEntries(section)) return section;
    if (["buffers", "memory", "arguments"].includes(key)) {
      return mapValues(section, (value, name) => this.take(name, value));
    }
    if (key === "images") return mapValues(section, (image, name) => this.image(image, name));
    if (key === "expect" && isEntries(section.images)) {
      return { ...section, images: mapValues(section.images, (image) => this.image(image)) };
    }
    return section;
  }

  /** Sends `value` as the bytes of `name` if it is bytes, and gives what is left for the JSON. */
  private take(name: string, value: unknown): unknown {
    if (!isBytes(value)) return value;
    this.raw.set(name, value);
    return undefined;
  }

  /** `image` without its bytes. Only one that is given, and so has a `name`, can have raw texels. */
  private image(image: unknown, name?: string): unknown {
    if (!isEntries(image)) return image;
    const described = { ...image };
    if (name !== undefined && "format" in image) described.texels = this.take(name, image.texels);
    if (isBytes(image.file)) {
      const fileName = String(this.files.size);
      this.files.set(fileName, image.file);
      described.file = fileName;
    }
    return described;
  }
}

function isBytes(value: unknown): value is Binary {
  return ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
}

function isEntries(value: unknown): value is Entries {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isBytes(value);
}

function mapValues<T, U>(entries: Record<string, T>, map: (value: T, key: string) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(entries).map(([key, value]) => [key, map(value, key)]));
}
