// Assembles a shader, optimises it for Vulkan and prints the result.

import { readFileSync } from "node:fs";

import { assemble, disassemble, optimize } from "spirvana";

try {
  const path = process.argv[2];
  if (!path) throw new Error("usage: node optimize.js FILE.spvasm");
  const module = assemble(readFileSync(path));
  const optimized = optimize(module, { flags: ["-O"], targetEnv: "vulkan1.3" });
  console.log(`${disassemble(optimized)}; ${module.length} bytes before, ${optimized.length} after`);
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
