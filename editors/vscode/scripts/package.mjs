// Builds a .vsix with the server inside: npm run package [-- --target TARGET] [-- --out FILE]
// The server is the file that CLINIT_BINARY names, else a release build by cargo.
import { execFileSync } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";

const RUST_TARGETS = new Map([
  ["linux-x64", "x86_64-unknown-linux-gnu"],
  ["linux-arm64", "aarch64-unknown-linux-gnu"],
  ["alpine-x64", "x86_64-unknown-linux-musl"],
  ["alpine-arm64", "aarch64-unknown-linux-musl"],
  ["darwin-x64", "x86_64-apple-darwin"],
  ["darwin-arm64", "aarch64-apple-darwin"],
  ["win32-x64", "x86_64-pc-windows-msvc"],
  ["win32-arm64", "aarch64-pc-windows-msvc"],
]);

const host = `${process.platform}-${process.arch}`;
const { target, out } = parseArgs({
  options: { target: { type: "string", default: host }, out: { type: "string" } },
}).values;
const triple = RUST_TARGETS.get(target);
if (triple === undefined) {
  console.error(`Unknown target ${target}. Choose from: ${[...RUST_TARGETS.keys()].join(", ")}.`);
  process.exit(2);
}
const executable = target.startsWith("win32") ? "clinit.exe" : "clinit";

/** npm runs scripts in the package's folder, but paths are relative to where the user is. */
const typed = (/** @type {string} */ path) => resolve(process.env.INIT_CWD ?? ".", path);

function buildServer(/** @type {string | undefined} */ crossTarget) {
  const folder = resolve(process.env.CARGO_TARGET_DIR ?? "../../target");
  const cross = crossTarget === undefined ? [] : ["--target", crossTarget];
  const args = ["build", "--release", "--locked", "-p", "clinit", "--target-dir", folder, ...cross];
  execFileSync("cargo", args, { stdio: "inherit" });
  return join(folder, crossTarget ?? "", "release", executable);
}

const given = process.env.CLINIT_BINARY;
const binary = given ? typed(given) : buildServer(target === host ? undefined : triple);
rmSync("server", { recursive: true, force: true });
mkdirSync("server");
copyFileSync(binary, join("server", executable));
chmodSync(join("server", executable), 0o755);

await createVSIX({
  target,
  packagePath: out === undefined ? `clinit-${target}.vsix` : typed(out),
  dependencies: false,
  allowMissingRepository: true,
  skipLicense: true,
});
