import type { Diagnostic } from "./diagnostics.js";
import { type Binary, decoder } from "./engine.js";
import type {
  AssembleOptions,
  DeviceOptions,
  DisassembleOptions,
  LinkOptions,
  OptimizeOptions,
  ReportOptions,
  ValidateOptions,
} from "./options.js";
import { logWarning, run } from "./replies.js";

/** The module that assembly text describes. It is not validated. */
export function assemble(text: string | Uint8Array, options: AssembleOptions = {}): Uint8Array<ArrayBuffer> {
  return run("assemble", options, [text]).output.slice();
}

/** The assembly text of a module. */
export function disassemble(module: Binary, options: DisassembleOptions = {}): string {
  return decoder.decode(run("disassemble", options, [module]).output);
}

/** Throws a `SpirvError`, with a diagnostic for each fault, unless the module is valid. */
export function validate(module: Binary, options: ValidateOptions & DeviceOptions = {}): void {
  const { onWarning = logWarning, device = [], ...others } = options;
  deliverWarnings(run("validate", others, [module, ...[device].flat()]).details, onWarning);
}

/** Validates a module and optimises it. */
export function optimize(module: Binary, options: OptimizeOptions = {}): Uint8Array<ArrayBuffer> {
  const { flags = ["-O"], onWarning = logWarning, ...others } = options;
  const { output, details } = run("optimize", { flags, ...others }, [module]);
  // Copy first: a callback that calls a tool would overwrite the output.
  const optimized = output.slice();
  deliverWarnings(details, onWarning);
  return optimized;
}

/** The page of HTML that `spirvana opt --report` writes: what `optimize` does to the module. */
export function optimizationReport(module: Binary, options: ReportOptions = {}): string {
  const { flags = ["-O"], title = "module", ...others } = options;
  return decoder.decode(run("report", { flags, ...others }, [module, title]).output);
}

/** Links modules into one. They are not validated. */
export function link(modules: Iterable<Binary>, options: LinkOptions = {}): Uint8Array<ArrayBuffer> {
  return run("link", options, [...modules]).output.slice();
}

function deliverWarnings(details: string, onWarning: (diagnostic: Diagnostic) => void): void {
  const warnings: Diagnostic[] = JSON.parse(details || "[]");
  for (const warning of warnings) onWarning(warning);
}
