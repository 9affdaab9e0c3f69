// Builds the documentation sites in tests/browser/sites, by the steps of docs/embedding.md and
// docs/users.md.

import { execFileSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { resolveRepositoryPath } from "./harness.js";

const CLI_PATH = resolveRepositoryPath("target/release/gresmap");
const CLUSTER_FILES = ["slurm.conf", "gres.conf", "hardware.txt"].map(resolveExamplePath);
const SITE_FILE = resolveExamplePath("site.txt");

function resolveExamplePath(name) {
  return resolveRepositoryPath("static/examples", name);
}

function runProgram(directory, program, args) {
  execFileSync(program, args, { cwd: directory, stdio: ["ignore", "pipe", "pipe"] });
}

/** Copies the source of a site to `outputDirectory`, with gresmap and a data file in `assetPath`. */
function prepareSource(generator, assetPath, outputDirectory) {
  const sourceDirectory = join(outputDirectory, "source", generator);
  rmSync(sourceDirectory, { recursive: true, force: true });
  const templateDirectory = resolveRepositoryPath("tests/browser/sites", generator);
  cpSync(templateDirectory, sourceDirectory, { recursive: true });
  const assetDirectory = join(sourceDirectory, assetPath);
  cpSync(resolveRepositoryPath("dist"), join(assetDirectory, "gresmap"), { recursive: true });
  runProgram(assetDirectory, CLI_PATH, ["bundle", ...CLUSTER_FILES, "-o", "cluster.json"]);
  return assetDirectory;
}

/** Builds `outputDirectory`/mkdocs. Returns the directory of the pages from `gresmap docs`. */
export function buildMkdocsSite(outputDirectory) {
  const assetDirectory = prepareSource("mkdocs", "docs", outputDirectory);
  const siteText = [
    "--note=Jobs of <4 hours *start* sooner.",
    "--preset=Shell=srun -G1 --pty bash",
  ];
  const bundleArguments = ["bundle", SITE_FILE, "--view=user", ...siteText, "-o", "users.json"];
  runProgram(assetDirectory, CLI_PATH, bundleArguments);
  runProgram(assetDirectory, CLI_PATH, ["docs", SITE_FILE, ...siteText, "-o", "gpus"]);
  const paths = ["-f", "source/mkdocs/mkdocs.yml", "-d", join(outputDirectory, "mkdocs")];
  runProgram(outputDirectory, "mkdocs", ["build", "--strict", ...paths]);
  return join(assetDirectory, "gpus");
}

/** Builds `outputDirectory`/sphinx. */
export function buildSphinxSite(outputDirectory) {
  prepareSource("sphinx", "_static", outputDirectory);
  runProgram(outputDirectory, "sphinx-build", ["-E", "-W", "source/sphinx", "sphinx"]);
}
