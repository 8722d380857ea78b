// Bundles the scripts into the folder that the Go binary embeds.
import { readFile } from "node:fs/promises";
import { build } from "esbuild";

const pages = ["report", "weekly", "explorer"];

// Every page holds a copy of uPlot, so it carries uPlot's licence too.
const licence = await readFile("node_modules/uplot/LICENSE", "utf8");

await build({
  entryPoints: pages.map((page) => `src/${page}.ts`),
  outdir: "../internal/page/static/bundle",
  bundle: true,
  minify: true,
  target: "es2022",
  banner: { js: `/*! uPlot\n${licence.replaceAll("\r", "")}*/` },
  logLevel: "warning",
});
