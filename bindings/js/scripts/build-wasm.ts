// Builds the WebAssembly module with the Cargo profile that is named, and puts it in dist/src with the licences.

import { execFileSync } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";

const TARGET = "wasm32-unknown-unknown";
const profile = process.argv[2] ?? "release";

function cargo(...args: string[]): string {
  return execFileSync("cargo", args, { cwd: "wasm", encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] });
}

cargo("build", "--target", TARGET, "--profile", profile);
const metadata: { target_directory: string } = JSON.parse(cargo("metadata", "--no-deps", "--format-version=1"));
const folder = join(metadata.target_directory, TARGET, profile === "dev" ? "debug" : profile);
copyFileSync(join(folder, "spirvana_wasm.wasm"), "dist/src/spirvana.wasm");
for (const name of ["LICENSE-APACHE", "LICENSE-MIT", "NOTICE"]) {
  copyFileSync(join("../..", name), join("dist/src", name));
}
