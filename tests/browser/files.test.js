// Files: pasting, dropping, replacing, renaming, assigning and getting them back.

import assert from "node:assert/strict";
import { mkdir, mkdtempDisposable, readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { strFromU8, unzipSync } from "../../web/node_modules/fflate/esm/index.mjs";
import {
  clickButton,
  downloadFile,
  dropPaths,
  getRequest,
  listFileTitles,
  openFile,
  openTab,
  pasteText,
  pressPaste,
  readClipboard,
  SAMPLE_PASTE,
  selectExample,
  waitUntilIdle,
} from "./actions.js";
import { createPageTest } from "./harness.js";

const test = createPageTest();

const SLURM_CONF = `ClusterName=lab
SlurmctldHost=ctl
GresTypes=gpu
NodeName=vega[3-4] Sockets=2 CoresPerSocket=12 RealMemory=128000 Gres=gpu:4
PartitionName=main Nodes=ALL Default=YES
`;
const GRES_CONF = "Name=gpu File=/dev/nvidia[0-3]\n";
const SCRIPT = "#!/bin/bash\n#SBATCH --gpus=1\nsrun ./train\n";
const TOPOLOGY = SAMPLE_PASTE.split("\n").slice(1, 7).join("\n");

/** Drops files with these contents, and waits until the list has `expectedCount` files. */
async function dropFiles(page, contentByPath, expectedCount) {
  await using directory = await mkdtempDisposable(join(tmpdir(), "gresmap-"));
  const paths = [];
  for (const [relativePath, content] of Object.entries(contentByPath)) {
    const path = join(directory.path, relativePath);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, content);
    paths.push(path);
  }
  await dropPaths(page, paths);
  await page.locator(".lesson").waitFor({ state: "detached" });
  await page.getByRole("heading", { name: new RegExp(`^${expectedCount} files?$`) }).waitFor();
  await waitUntilIdle(page);
}

async function commitField(page, label, text) {
  await page.getByLabel(label, { exact: true }).fill(text);
  await page.keyboard.press("Enter");
  await waitUntilIdle(page);
}

function getStatus(page) {
  return page.getByLabel("Status").innerText();
}

test("a second paste never joins the first, even without a final newline", async ({ page }) => {
  const slurmConf = `${SLURM_CONF}# Epilog=/etc/slurm/epilog`;
  await pasteText(page, slurmConf);
  await pasteText(page, GRES_CONF);
  assert.deepEqual(await listFileTitles(page), ["slurm.conf", "gres.conf"]);
  assert.equal(await downloadFile(page, "slurm.conf"), slurmConf);
  assert.equal(await downloadFile(page, "gres.conf"), GRES_CONF);
  assert.doesNotMatch(await getStatus(page), /[1-9]\d* errors?/);
});

test("a paste outside any field, and typed text, are added too", async ({ page }) => {
  await page.getByRole("heading", { name: "gresmap" }).click();
  await pressPaste(page, SLURM_CONF);
  await page.getByLabel("Paste", { exact: true }).pressSequentially("AutoDetect=nvml");
  await page.keyboard.press("Tab");
  assert.deepEqual(await listFileTitles(page), ["slurm.conf", "gres.conf"]);
});

test("a corrected file replaces the old one, which can be kept", async ({ page }) => {
  const broken = GRES_CONF.replace("0-3", "0-2");
  await pasteText(page, SLURM_CONF + broken);
  assert.match(await getStatus(page), /1 error/);
  await pasteText(page, GRES_CONF);
  assert.deepEqual(await listFileTitles(page), ["slurm.conf", "gres.conf"]);
  assert.match(await page.locator(".notices").innerText(), /Replaced the earlier gres\.conf/);

  await clickButton(page, "Keep both");
  assert.equal(await downloadFile(page, "gres.conf.old"), broken);
  assert.equal(await downloadFile(page, "gres.conf"), GRES_CONF);
  assert.doesNotMatch(await getStatus(page), /[1-9]\d* errors?/);
});

test("a fixed file comes back byte for byte but for the edit", async ({ page }) => {
  const comments = "# Größe\t \n".repeat(900);
  const text = `${comments}${SLURM_CONF.replace("GresTypes", "GresType")}# End`;
  const slurmConf = text.replaceAll("\n", "\r\n");
  await pasteText(page, slurmConf);
  await pasteText(page, GRES_CONF);
  await page.getByRole("button", { name: /^Fix: .*GresTypes/ }).click();

  const expected = slurmConf.replace("GresType=", "GresTypes=");
  assert.equal(await downloadFile(page, "slurm.conf"), expected);
  await clickButton(page, "Copy this file");
  assert.equal(await readClipboard(page), expected);
  await page.getByLabel("Edit slurm.conf").press("Control+End");
  await page.keyboard.type(".\n# More");
  await page.keyboard.press("Control+a");
  await page.keyboard.press("Control+c");
  assert.equal(await readClipboard(page), `${expected}.\r\n# More`);
  assert.equal(await downloadFile(page, "slurm.conf"), `${expected}.\r\n# More`);
});

test("all files download as one archive, with distinct and safe paths", async ({ page }) => {
  await pasteText(page, `$ cat ../../slurm.conf\n${SLURM_CONF}`);
  await pasteText(page, "MemTotal: 1000 kB");
  await pasteText(page, "MemTotal: 2000 kB");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    clickButton(page, "Download all"),
  ]);
  const entries = Object.entries(unzipSync(await readFile(await download.path())));
  assert.deepEqual(
    entries.map(([path, bytes]) => [path, strFromU8(bytes)]),
    [
      ["slurm.conf", SLURM_CONF],
      ["MemTotal.txt", "MemTotal: 1000 kB"],
      ["MemTotal (2).txt", "MemTotal: 2000 kB"],
    ],
  );
});

test("large pastes do not overwrite each other after a removal", async ({ page }) => {
  const createPaste = (node) => `NodeName=${node} CPUs=1\n${"# Padding.\n".repeat(20_000)}`;
  await pasteText(page, createPaste("first"));
  await pasteText(page, createPaste("second"));
  await openFile(page, "slurm.conf");
  await clickButton(page, "Remove this file");
  await pasteText(page, createPaste("third"));
  assert.equal((await listFileTitles(page)).length, 2);
  assert.equal(await downloadFile(page, "slurm.conf"), createPaste("second"));
  assert.match(await getStatus(page), /2 nodes/);
});

test("equally named outputs of two nodes both remain, and can be assigned", async ({ page }) => {
  await pasteText(page, SLURM_CONF);
  await dropFiles(page, { "vega3/topo.txt": TOPOLOGY }, 2);
  await commitField(page, "Nodes", "vega3");
  await dropFiles(page, { "vega4/topo.txt": TOPOLOGY.replaceAll("NV4", "PIX") }, 3);
  await commitField(page, "Nodes", "vega9");
  assert.match(await page.locator(".notices").innerText(), /no node called vega9/);
  await commitField(page, "Nodes", "vega4");
  assert.deepEqual(await listFileTitles(page), ["slurm.conf", "vega3/topo.txt", "vega4/topo.txt"]);
  await openTab(page, "Findings");
  assert.doesNotMatch(await page.getByRole("tabpanel").innerText(), /hardware is taken to be/);
});

test("dropped files name their nodes, and every one can be removed", async ({ page }) => {
  const names = ["r1-n01", "gpu_a1", "zeus", ...Array.from({ length: 15 }, (_, i) => `n${i + 1}`)];
  await dropFiles(page, Object.fromEntries(names.map((name) => [`${name}.txt`, TOPOLOGY])), 18);
  await openTab(page, "Generated files");
  const generated = await page.locator('[data-file="slurm.conf"]').innerText();
  for (const name of ["r1-n01", "gpu_a1", "zeus", "n[1-15]"]) {
    assert.ok(generated.includes(name), `${name} is not in ${generated}`);
  }
  await page.getByLabel("Filter").fill("n15");
  await openFile(page, "n15.txt");
  await clickButton(page, "Remove this file");
  assert.deepEqual(await listFileTitles(page), []);
});

test("the pasted outputs of a fleet are listed with their nodes", async ({ page }) => {
  const outputs = ["n1", "n2"].map((node) => `$ ssh ${node} nvidia-smi topo -m\n${TOPOLOGY}\n`);
  await pasteText(page, outputs.join(""));
  const expected = ["n1: nvidia-smi topo -m", "n2: nvidia-smi topo -m"];
  assert.deepEqual(await listFileTitles(page), expected);
});

test("a renamed file is read under its new name, and the renaming is one undo step", async ({
  page,
}) => {
  await pasteText(page, `${SLURM_CONF}Include more.conf\n`);
  await pasteText(page, "NodeName=extra CPUs=2\n");
  await commitField(page, "Name", "more.conf");
  assert.deepEqual(await listFileTitles(page), ["slurm.conf", "more.conf"]);
  await openTab(page, "Findings");
  assert.doesNotMatch(await page.getByRole("tabpanel").innerText(), /more\.conf/);
  await clickButton(page, "Undo");
  assert.deepEqual(await listFileTitles(page), ["slurm.conf", "slurm.conf"]);
});

test("dropped backups, empty files and slurmdbd.conf are set aside by name", async ({ page }) => {
  const files = { "slurm.conf": SLURM_CONF, "slurm.conf.bak": SLURM_CONF, "empty.txt": "" };
  await dropFiles(page, files, 3);
  await pasteText(page, "AuthType=auth/munge\nDbdHost=database\n");
  const note = await page.locator(".set-aside").innerText();
  for (const name of ["slurmdbd.conf", "slurm.conf.bak (backup)", "empty.txt (empty)"]) {
    assert.ok(note.includes(name), `${name} is not in ${note}`);
  }
  assert.doesNotMatch(await getStatus(page), /[1-9]\d* errors?/);
});

for (const byteOrder of ["little", "big"]) {
  test(`a dropped ${byteOrder}-endian UTF-16 file is decoded`, async ({ page }) => {
    const encoded = Buffer.from(`\ufeff${GRES_CONF}`, "utf16le");
    await dropFiles(page, { "b.txt": byteOrder === "big" ? encoded.swap16() : encoded }, 1);
    assert.equal(await downloadFile(page, "b.txt"), GRES_CONF);
  });
}

test("the user's script and release outlast an example, and nothing else does", async ({
  page,
}) => {
  const releaseMenu = page.getByLabel("Slurm", { exact: true });
  await releaseMenu.selectOption("23.11");
  await selectExample(page, "MIG and shards");
  await pasteText(page, SCRIPT);
  await pasteText(page, SLURM_CONF);
  assert.deepEqual(await listFileTitles(page), ["slurm.conf"]);
  await openTab(page, "Map and jobs");
  assert.equal(await getRequest(page, "A"), SCRIPT);
  assert.equal(await releaseMenu.inputValue(), "23.11");
  await clickButton(page, "Clear");
  assert.deepEqual(await listFileTitles(page), []);
  assert.equal(await releaseMenu.inputValue(), "23.11");
});

test("a file that is pasted over an example's replaces the whole example", async ({ page }) => {
  await page.getByLabel("Edit slurm.conf").click();
  await page.keyboard.press("Control+a");
  await pressPaste(page, SLURM_CONF);
  assert.deepEqual(await listFileTitles(page), ["slurm.conf"]);
  assert.equal(await downloadFile(page, "slurm.conf"), SLURM_CONF);
});
