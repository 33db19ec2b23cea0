// Bundles the extension and the graph's page into dist/.
import { readFileSync, rmSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });

const common = /** @type {const} */ ({ bundle: true, minify: true, outdir: "dist", metafile: true });
const results = await Promise.all([
  build({
    ...common,
    entryPoints: ["src/extension.ts"],
    outExtension: { ".js": ".cjs" },
    platform: "node",
    target: "node20",
    external: ["vscode"],
  }),
  build({ ...common, entryPoints: ["webview/page.ts", "webview/page.css"], target: "es2022" }),
]);

// The bundled libraries' licenses ask to travel with their code.
const inputs = results.flatMap((result) => Object.keys(result.metafile.inputs));
const packages = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
const notices = [...packages].sort().flatMap((folder) =>
  readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map((name) => `${folder.replace(/^.*node_modules\//, "")}\n\n${readFileSync(join(folder, name), "utf8")}`),
);
writeFileSync("dist/THIRD-PARTY.txt", notices.join("\n\n"));
