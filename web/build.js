// Usage: node build.js FOLDER. Writes FOLDER/viewer.js and FOLDER/viewer.css, which mylna-report embeds.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

const LIBRARIES = ["preact", "@dagrejs/dagre", "@dagrejs/graphlib"];
const folder = process.argv[2] ?? "dist";

// Every page carries these libraries, so it carries their licences too.
const licences = LIBRARIES.map((name) => `${name}\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);

await build({
  entryPoints: [
    { in: "src/main.tsx", out: "viewer" },
    { in: "src/style/index.css", out: "viewer" },
  ],
  outdir: folder,
  bundle: true,
  minify: true,
  target: "es2022",
  legalComments: "none",
  logLevel: "warning",
});

const path = join(folder, "viewer.js");
const script = `/*\n${licences.join("\n")}*/\n${readFileSync(path, "utf8")}`;
if (/<!--|<\/script/i.test(script)) throw new Error("the bundle cannot stand inside a <script> element");
writeFileSync(path, script);
