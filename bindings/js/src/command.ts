#!/usr/bin/env node
// The `spirvana` command: starts the package's executable for this system, and ends as that ends.

import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const system = `${process.platform}-${process.arch}`;
const isWindows = process.platform === "win32";
const executable = new URL(`../native/${system}/bin/spirvana${isWindows ? ".exe" : ""}`, import.meta.url);

// The tool finishes the file that it is writing before it gives in to a signal, so this process waits for it.
function forward(signal: NodeJS.Signals): void {
  // Windows tells every process of the console, and `kill` there would allow no such finish.
  if (!isWindows) tool.kill(signal);
}
for (const signal of SIGNALS) process.on(signal, forward);

const tool = spawn(fileURLToPath(executable), process.argv.slice(2), { stdio: "inherit" });

tool.on("error", (error) => {
  console.error(`error: cannot start Spirvana's executable for ${system}: ${error.message}`);
  process.exitCode = 1;
});

tool.on("exit", (status, signal) => {
  process.exitCode = status ?? 1;
  if (signal) {
    // Dying of the same signal tells a shell or `make` to stop as well.
    process.off(signal, forward);
    process.kill(process.pid, signal);
  }
});
