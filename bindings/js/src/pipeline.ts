// The stages of a graphics pipeline, checked and optimised together. docs/pipelines.md explains what is done.

import type { Diagnostic } from "./diagnostics.js";
import { type Binary, call, instance } from "./engine.js";
import type { OptimizeOptions, ValidateOptions } from "./options.js";

export interface PipelineOptions {
  /** Where a stage has several entry points, the name of the one to take. */
  entryPoints?: readonly string[];
}

export interface VerifyPipelineOptions extends PipelineOptions {
  targetEnv?: string;
  /** What the optimiser was allowed to assume, such as `--assume-in-bounds`. */
  flags?: readonly string[];
  trials?: number;
  seed?: number;
}

/** The room that the outputs of a stage take. */
export interface PipelineUsage {
  locations: number;
  components: number;
}

export interface OptimizedPipeline {
  /** In the order of the inputs. They fit each other, and no longer their old partners. */
  modules: Uint8Array<ArrayBuffer>[];
  /** What each stage hands to the next. */
  interfaces: { producer: string; consumer: string; before: PipelineUsage; after: PipelineUsage }[];
}

export interface PipelineVerdict {
  /** The worst of any stage. */
  verdict: "same" | "inconclusive" | "different";
  diagnostics: Diagnostic[];
}

/** Throws a `SpirvError` unless each module is valid and the stages fit. */
export function validatePipeline(modules: Iterable<Binary>, options: ValidateOptions & PipelineOptions = {}): void {
  const { onWarning, ...others } = options;
  deliver(JSON.parse(run("validate-pipeline", others, [...modules]).details).warnings, onWarning);
}

/** Optimises each module as `optimize` does, and then trims and packs what passes between the stages. */
export function optimizePipeline(
  modules: Iterable<Binary>,
  options: OptimizeOptions & PipelineOptions = {},
): OptimizedPipeline {
  const { flags = ["-O"], onWarning, ...others } = options;
  const request = { flags, ...others };
  const { output, details } = run("optimize-pipeline", request, [...modules]);
  const { sizes, interfaces, warnings } = JSON.parse(details);
  // Copy first: a callback that calls a tool would overwrite the output.
  const results = [];
  let start = 0;
  for (const size of sizes) {
    results.push(output.slice(start, start + size));
    start += size;
  }
  deliver(warnings, onWarning);
  return { modules: results, interfaces };
}

/** Runs two pipelines on the same seeded inputs, and compares what leaves them. */
export function verifyPipeline(
  before: readonly Binary[],
  after: readonly Binary[],
  options: VerifyPipelineOptions = {},
): PipelineVerdict {
  if (before.length !== after.length) throw new RangeError("the two pipelines must have the same number of modules");
  return JSON.parse(run("verify-pipeline", options, [...before, ...after]).details);
}

function run(tool: string, options: PipelineOptions, inputs: Binary[]): ReturnType<typeof call> {
  const { entryPoints = [], ...others } = options;
  const wasm = instance();
  return call(wasm, [tool, JSON.stringify({ entry_points: entryPoints, ...others }), ...inputs], wasm.run);
}

function deliver(warnings: Diagnostic[], onWarning = ({ message }: Diagnostic) => console.warn(message)): void {
  for (const warning of warnings) onWarning(warning);
}
