// The options of each tool. docs/command-line.md and docs/validation.md explain the flags behind them.

import type { Diagnostic } from "./diagnostics.js";

export interface AssembleOptions {
  /** Sets the module's version. The default is that of a leading `; Version:` comment, or else `spv1.6`. */
  targetEnv?: string;
  preserveNumericIds?: boolean;
}

/** `header`, `indent` and `friendlyNames` are on by default. */
export interface DisassembleOptions {
  header?: boolean;
  indent?: boolean;
  friendlyNames?: boolean;
  nestedIndent?: boolean;
  reorderBlocks?: boolean;
  offsets?: boolean;
  comments?: boolean;
  color?: boolean;
  handleUnknownOpcodes?: boolean;
}

/** Of one kind of descriptor in a heap, in bytes. */
export type DescriptorLayout = readonly [size: number, alignment: number];

/** The environment, the rules to relax and the limits, named after the flags of `spirvana val`. */
export interface ValidateOptions {
  targetEnv?: string;
  maxErrors?: number;
  denyWarnings?: boolean;
  /** Gets each warning about a module that passes. The default gives it to `console.warn`. */
  onWarning?: (diagnostic: Diagnostic) => void;
  friendlyNames?: boolean;
  relaxBlockLayout?: boolean;
  uniformBufferStandardLayout?: boolean;
  scalarBlockLayout?: boolean;
  workgroupScalarBlockLayout?: boolean;
  skipBlockLayout?: boolean;
  relaxLogicalPointer?: boolean;
  relaxStructStore?: boolean;
  allowLocalsizeid?: boolean;
  allowOffsetTextureOperand?: boolean;
  allowVulkan32BitBitwise?: boolean;
  beforeHlslLegalization?: boolean;
  bufferDescriptorLayout?: DescriptorLayout;
  imageDescriptorLayout?: DescriptorLayout;
  samplerDescriptorLayout?: DescriptorLayout;
  tensorDescriptorLayout?: DescriptorLayout;
  maxStructMembers?: number;
  maxStructDepth?: number;
  maxLocalVariables?: number;
  maxGlobalVariables?: number;
  maxSwitchBranches?: number;
  maxFunctionArgs?: number;
  maxControlFlowNestingDepth?: number;
  maxAccessChainIndexes?: number;
  maxIdBound?: number;
}

/** What `validate` alone takes. */
export interface DeviceOptions {
  /** The contents of a Vulkan Profiles file, or several. The module must run on that device. */
  device?: string | Uint8Array | readonly (string | Uint8Array)[];
  /** Which profile, if the file has several. */
  profile?: string;
}

export interface OptimizeOptions {
  targetEnv?: string;
  /** The recipes, passes and settings of `spirvana opt`. The default is `["-O"]`. */
  flags?: readonly string[];
  /** Gets what the passes have to say. The default gives it to `console.warn`. */
  onWarning?: (diagnostic: Diagnostic) => void;
}

export interface ReportOptions extends Omit<OptimizeOptions, "onWarning"> {
  /** The page's heading. */
  title?: string;
}

export interface SpecializerOptions {
  targetEnv?: string;
  /** Passes and settings of `spirvana opt`, for each variant. With no recipe, an unoptimised module gets `-O` first. */
  flags?: readonly string[];
}

/** Named after the flags of `spirvana link`. */
export interface LinkOptions {
  createLibrary?: boolean;
  allowPartialLinkage?: boolean;
  allowPointerMismatch?: boolean;
  useHighestVersion?: boolean;
}
