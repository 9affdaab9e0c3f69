/// <reference types="node" />
// Bundles modules/ and styles/ into the directory that its one argument names.

import { readdir, readFile, writeFile } from "node:fs/promises";
import { join, parse } from "node:path";
import { build } from "esbuild";

const outputDirectory = process.argv[2];

/** @satisfies {import("esbuild").BuildOptions} */
const COMMON_OPTIONS = {
  absWorkingDir: import.meta.dirname,
  bundle: true,
  minify: true,
  legalComments: "none",
};

/**
 * @param {string[]} inputPaths The files in a bundle.
 * @returns {Promise<string>} A comment with the licence of each package among them.
 */
async function formatLicenseComment(inputPaths) {
  const directories = inputPaths.flatMap(
    (path) => path.match(/^node_modules\/(@.+?\/)?[^/]+/)?.[0] ?? [],
  );
  /** @type {Set<string>} */
  const licenses = new Set();
  for (const directory of new Set(directories)) {
    licenses.add(await readFile(join(import.meta.dirname, directory, "LICENSE"), "utf8"));
  }
  const packageNames = [...new Set(directories)].join(", ").replaceAll("node_modules/", "");
  return licenses.size === 0
    ? ""
    : `/*! Includes ${packageNames}.\n\n${[...licenses].join("\n")}*/\n`;
}

/**
 * @param {string} fileName
 * @param {import("esbuild").BuildOptions} options
 */
async function writeScript(fileName, options) {
  const result = await build({ ...COMMON_OPTIONS, ...options, metafile: true, write: false });
  const comment = await formatLicenseComment(Object.keys(result.metafile.inputs));
  await writeFile(join(outputDirectory, fileName), result.outputFiles[0].text + comment);
}

const fileNames = await readdir(join(import.meta.dirname, "modules"));
const moduleFiles = fileNames.filter((name) => name.endsWith(".js"));
for (const name of moduleFiles) {
  await writeScript(name, { entryPoints: [`modules/${name}`], format: "esm" });
}

// The offline file can import nothing, so it gets all modules as one object.
const exportLines = moduleFiles.map(
  (name) => `export * as ${parse(name).name} from "./modules/${name}";`,
);
await writeScript("inline-modules.js", {
  stdin: { contents: exportLines.join("\n"), resolveDir: import.meta.dirname },
  format: "iife",
  globalName: "inlineModules",
});

await build({ ...COMMON_OPTIONS, entryPoints: ["styles/page.css"], outdir: outputDirectory });
