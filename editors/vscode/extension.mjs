// Starts `gresmap lsp`, and restarts it when the setting `gresmap.path` changes.

import { homedir } from "node:os";
import { workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

/** The server ignores the shell scripts and the other files that are not Slurm's. */
const DOCUMENT_SELECTOR = [
  { scheme: "file", language: "slurm" },
  { scheme: "file", language: "shellscript" },
  { scheme: "file", pattern: "**/{*.conf,topology.yaml}" },
  { scheme: "untitled", language: "slurm" },
  { scheme: "untitled", language: "shellscript" },
];

/** @type {LanguageClient | undefined} */
let client;

/** @param {import("vscode").ExtensionContext} context */
export async function activate(context) {
  const subscription = workspace.onDidChangeConfiguration(async (event) => {
    if (event.affectsConfiguration("gresmap.path")) {
      await deactivate();
      await startClient();
    }
  });
  context.subscriptions.push(subscription);
  await startClient();
}

export async function deactivate() {
  if (client?.isRunning()) {
    await client.stop();
  }
}

async function startClient() {
  // In an untrusted workspace, `restrictedConfigurations` hides the workspace's value of `path`.
  const settings = workspace.getConfiguration("gresmap");
  const executable = {
    command: settings.get("path") || "gresmap",
    args: ["lsp"],
    // The default is the workspace, where a relative `path` or PATH entry would find its files.
    options: { cwd: homedir() },
  };
  client = new LanguageClient("gresmap", executable, {
    documentSelector: DOCUMENT_SELECTOR,
    initializationOptions: { release: settings.get("release") },
    synchronize: { configurationSection: "gresmap" },
  });
  await client.start();
}
