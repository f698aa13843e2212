// The entry point for browsers, which call `await init()` first.

export * from "./diagnostics.js";
export { type Binary, init } from "./engine.js";
export * from "./execution.js";
export type * from "./options.js";
export * from "./pipeline.js";
export * from "./reflect.js";
export type * as reflection from "./reflection.js";
export * from "./side-files.js";
export * from "./specializer.js";
export * from "./tools.js";
