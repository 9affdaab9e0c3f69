// Dropped and chosen directories are read by the rules of the command line.

import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { after } from "node:test";
import {
  clickButton,
  downloadFile,
  downloadText,
  dropPaths,
  getRequestResult,
  listFileTitles,
  openTab,
  setRequest,
} from "./actions.js";
import { createPageTest, OFFLINE_URL } from "./harness.js";

const test = createPageTest();

const SETTINGS = "ClusterName=lab\nSlurmctldHost=ctl\nGresTypes=gpu\nSelectType=select/cons_tres\n";
const NODES = "NodeName=gpu[01-02] Sockets=1 CoresPerSocket=8 RealMemory=1000 Gres=gpu:2\n";
const PARTITION = "PartitionName=main Nodes=ALL Default=YES\n";
const SLURM_CONF = SETTINGS + NODES + PARTITION;
const GRES_CONF = "Name=gpu File=/dev/nvidia[0-1]\n";
const KEY_TEXT = "c2VjcmV0LWtleS1tYXRlcmlhbA";
const MAX_DIRECTORY_ENTRIES = 20_000;

const temporaryDirectory = mkdtempSync(join(tmpdir(), "gresmap-"));
after(() => rmSync(temporaryDirectory, { recursive: true }));

function formatTopology(link) {
  return `\tGPU0\tGPU1\tCPU Affinity\nGPU0\t X \t${link}\t0-7\nGPU1\t${link}\t X \t0-7\n`;
}

/** Writes the files below a new directory, and returns a function that resolves paths in it. */
function writeFiles(contentByPath) {
  const root = mkdtempSync(join(temporaryDirectory, "case-"));
  for (const [path, content] of Object.entries(contentByPath)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return (path) => join(root, path);
}

function waitForFile(page, title) {
  return page.locator(".file-list").getByTitle(title, { exact: true }).waitFor();
}

async function getNotice(page, start) {
  return page.getByRole("status").getByText(start).innerText();
}

async function saveWorkspace(page) {
  await clickButton(page, "Share");
  await openTab(page, "Save");
  return downloadText(page, "Save gresmap-workspace.json");
}

const resolveSitePath = writeFiles({
  "site/cgroup.conf": "ConstrainDevices=yes\n",
  "site/conf.d/nodes.conf": NODES,
  "site/conf.d/unused.conf": "NodeName=unused CPUs=1\n",
  "site/gres.conf": GRES_CONF,
  "site/hardware/gpu01.txt": formatTopology("NV4"),
  "site/munge.key": KEY_TEXT,
  "site/old/slurm.conf": SLURM_CONF,
  "site/README.md": "# The cluster\n",
  "site/slurm.conf": `${SETTINGS}Include /etc/slurm/conf.d/nodes.conf\n${PARTITION}`,
  "site/slurmdbd.conf": `StoragePass=${KEY_TEXT}\n`,
  "site/.git/slurm.conf": SLURM_CONF,
  "site/node_modules/x/gres.conf": GRES_CONF,
});

async function assertSiteIsRead(page) {
  await waitForFile(page, "site/slurm.conf");
  assert.deepEqual(await listFileTitles(page), [
    "site/slurm.conf",
    "site/gres.conf",
    "site/cgroup.conf",
    "site/conf.d/nodes.conf",
    "site/hardware/gpu01.txt",
  ]);
  const notice = await getNotice(page, "Set aside");
  for (const name of ["unused.conf", "munge.key", "old/slurm.conf", "README.md", "slurmdbd.conf"]) {
    assert.ok(notice.includes(name), `${name} is not in: ${notice}`);
  }
  assert.doesNotMatch(notice, /\.git|node_modules/);
  assert.match(await getRequestResult(page, "A"), /gpu01/);
  assert.ok(!(await saveWorkspace(page)).includes(KEY_TEXT));
}

test("a dropped directory gives its configuration, includes and output", async ({ page }) => {
  await dropPaths(page, [resolveSitePath("site")]);
  await assertSiteIsRead(page);
});

async function chooseDirectory(page, path) {
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    page.getByText("Add a directory", { exact: true }).click(),
  ]);
  await chooser.setFiles(path);
}

test("the directory picker gives the same files", async ({ page }) => {
  await chooseDirectory(page, resolveSitePath("site"));
  await assertSiteIsRead(page);
});

test(
  "the offline file, for which Chromium lists no dropped directory, points to the picker",
  async ({ page }) => {
    await dropPaths(page, [resolveSitePath("site")]);
    assert.match(await getNotice(page, "could not list site"), /Add a directory/);
    await chooseDirectory(page, resolveSitePath("site"));
    await assertSiteIsRead(page);
  },
  { url: OFFLINE_URL },
);

const resolveNodePath = writeFiles({
  "gpu01/topo.txt": formatTopology("NV4"),
  "gpu02/topo.txt": formatTopology("PHB"),
  "slurm.conf": SLURM_CONF,
  "gres.conf": GRES_CONF,
});

test("each node's directory describes that node", async ({ page }) => {
  await dropPaths(page, ["gpu01", "gpu02", "slurm.conf", "gres.conf"].map(resolveNodePath));
  await waitForFile(page, "gpu02/topo.txt");
  for (const [node, hasNvlink] of Object.entries({ gpu01: true, gpu02: false })) {
    await setRequest(page, "A", `--gpus=2 -w ${node}`);
    const map = await page.getByRole("region", { name: "Map", exact: true }).textContent();
    assert.equal(map.includes("NV4"), hasNvlink, node);
  }
});

test("two files with one name are both kept, dropped apart or together", async ({ page }) => {
  const paths = ["gpu01/topo.txt", "gpu02/topo.txt"].map(resolveNodePath);
  for (const drops of [[[paths[0]], [paths[1]]], [paths]]) {
    await clickButton(page, "Clear");
    for (const drop of drops) {
      await dropPaths(page, drop);
      await waitForFile(page, "topo.txt");
    }
    await page.locator(".file-list .title").nth(1).waitFor();
    const [firstTitle, secondTitle] = await listFileTitles(page);
    assert.equal(await downloadFile(page, firstTitle), formatTopology("NV4"));
    assert.equal(await downloadFile(page, secondTitle), formatTopology("PHB"));
  }
});

test("a later directory provides the file that an open slurm.conf includes", async ({ page }) => {
  await dropPaths(page, [resolveSitePath("site/slurm.conf")]);
  await page.locator(".file-list").getByTitle("gres.conf").waitFor({ state: "detached" });
  await dropPaths(page, [resolveSitePath("site/conf.d")]);
  await waitForFile(page, "conf.d/nodes.conf");
  assert.deepEqual(await listFileTitles(page), ["slurm.conf", "conf.d/nodes.conf"]);
});

test("a directory that is dropped again replaces its included files too", async ({ page }) => {
  const resolvePath = writeFiles({
    "etc/slurm.conf": `${SETTINGS}Include nodes.conf\n${PARTITION}`,
    "etc/nodes.conf": NODES,
  });
  await dropPaths(page, [resolvePath("etc")]);
  await waitForFile(page, "etc/nodes.conf");
  const newNodes = NODES.replace("01-02", "01-04");
  writeFileSync(resolvePath("etc/nodes.conf"), newNodes);
  await dropPaths(page, [resolvePath("etc")]);
  await getNotice(page, "Replaced the earlier etc/nodes.conf");
  assert.equal(await downloadFile(page, "etc/nodes.conf"), newNodes);
});

test("a key never reaches the workspace, whatever its name", async ({ page }) => {
  const keys = {
    "munge.key": KEY_TEXT,
    "jwt_hs256.key.bak": KEY_TEXT,
    id_ed25519: `-----BEGIN OPENSSH PRIVATE KEY-----\n${KEY_TEXT}\n`,
    secret: Uint8Array.from({ length: 32 }, (_, index) => 255 - index * 7),
  };
  const files = { ...keys, "slurm.conf": `${SLURM_CONF}Include munge.key\n` };
  await dropPaths(page, Object.keys(files).map(writeFiles(files)));
  const notice = await getNotice(page, "Set aside");
  for (const name of Object.keys(keys)) {
    assert.ok(notice.includes(name), `${name} is not in: ${notice}`);
  }
  assert.deepEqual(await listFileTitles(page), ["slurm.conf"]);
  assert.ok(!(await saveWorkspace(page)).includes(KEY_TEXT));
});

test("output is read whole from a file that is larger than the probe", async ({ page }) => {
  const text = formatTopology("NV4") + `\n${"x".repeat(999)}`.repeat(100) + "\nthe last line\n";
  const resolvePath = writeFiles({
    "dump/gpu01.txt": text,
    "dump/data.txt": `${"x".repeat(999)}\n`.repeat(100),
  });
  await dropPaths(page, [resolvePath("dump")]);
  await waitForFile(page, "dump/gpu01.txt");
  assert.deepEqual(await listFileTitles(page), ["dump/gpu01.txt"]);
  assert.equal(await downloadFile(page, "dump/gpu01.txt"), text);
});

test("a huge directory is refused, and the input stays", async ({ page }) => {
  const resolvePath = writeFiles({ "home/slurm.conf": SLURM_CONF });
  for (let index = 0; index < MAX_DIRECTORY_ENTRIES; index++) {
    writeFileSync(resolvePath(`home/${index}.txt`), "");
  }
  const titles = await listFileTitles(page);
  await dropPaths(page, [resolvePath("home")]);
  assert.match(await getNotice(page, "home has more than"), /Add the subdirectories/);
  assert.deepEqual(await listFileTitles(page), titles);
});
