// Builds this system's executable with the Cargo profile that is named, and puts it where src/command.ts looks.

import { execFileSync } from "node:child_process";

const profile = process.argv[2] ?? "release";
const root = `dist/native/${process.platform}-${process.arch}`;
const options = ["--quiet", "--locked", "--force", "--no-track", "--profile", profile, "--root", root];

execFileSync("cargo", ["install", "--path", "../../crates/cli", ...options], { stdio: "inherit" });
