/** A line of the shader's own source, from the module's debug information. */
export interface SourceLine {
  file: string;
  line: number;
  column: number;
  text: string | null;
}

/**
 * A `line` and `column` of assembly text, or an `instruction` of a binary with its `word` offset.
 * All but `word` count from one.
 */
export interface Place {
  text: string;
  label: string;
  line?: number;
  column?: number;
  instruction?: number;
  word?: number;
  source?: SourceLine;
  /** In a pipeline, which module it is in. */
  file?: string;
}

/** One finding. */
export interface Diagnostic {
  severity: "error" | "warning" | "note";
  /** The rule's stable name. */
  code: string;
  /** Vulkan's identifier for the rule. */
  vuid: string | null;
  message: string;
  /** The place at fault, then related ones. */
  places: Place[];
  help: string[];
}

export type ErrorKind = "options" | "text" | "binary" | "invalid" | "failed" | "internal";

/** A tool gave no result. Its `message` is what the command line would print. */
export class SpirvError extends Error {
  override readonly name = "SpirvError";

  constructor(
    message: string,
    readonly kind: ErrorKind,
    readonly diagnostics: Diagnostic[],
  ) {
    super(message);
  }
}
