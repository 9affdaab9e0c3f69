// The Cluster tab: its groups and tiles, its search, and opening a node's map.

import assert from "node:assert/strict";
import {
  clickButton,
  downloadText,
  openTab,
  pasteText,
  readClipboard,
  setRequest,
  waitUntilIdle,
} from "./actions.js";
import { createPageTest } from "./harness.js";
import { findLabelFaults } from "./map-geometry.js";
import { formatCluster } from "./map-inputs.js";

const test = createPageTest();

const GRES_LINES = ["Name=gpu File=/dev/nvidia[0-3]"];
const NODE_SHAPE = "Sockets=2 CoresPerSocket=8 RealMemory=64000 Gres=gpu:4";

async function openClusterOf(page, paste) {
  await pasteText(page, paste);
  await openTab(page, "Cluster");
}

async function typeSearch(page, text) {
  await page.getByLabel("Find nodes").click();
  await page.keyboard.press("Control+A");
  await page.keyboard.type(text);
  await waitUntilIdle(page);
}

/** Returns the title of each group, with the names of its tiles. */
async function listGroups(page) {
  await waitUntilIdle(page);
  return page.locator(".node-group").evaluateAll((groups) =>
    groups.map((group) => {
      const tiles = [...group.querySelectorAll(".tile")];
      const names = tiles.map((tile) => tile.dataset.node ?? tile.dataset.nodes);
      return `${group.querySelector("text").textContent}: ${names.join(" ")}`;
    }),
  );
}

test("a tile has a cell for each GPU, bars, a name on hover, and both requests", async ({
  page,
}) => {
  await openTab(page, "Cluster");
  const tile = page.locator('[data-node="gpu01"]');
  const marks = await tile
    .locator(".gpu-cell")
    .evaluateAll((cells) => cells.map((cell) => cell.querySelector(".mark").classList[1]));
  assert.deepEqual(marks, ["a", "a", "b", "b"]);
  assert.deepEqual(await tile.locator(".badge").allTextContents(), ["A", "B"]);
  assert.equal(await tile.locator(".meter:has(.mark.a):has(.mark.b)").count(), 2);
  assert.match(await tile.locator("> title").textContent(), /^gpu01\n.*GPUs: 4, A 2, B 2/s);
  assert.deepEqual(await findLabelFaults(page), []);
  assert.match(await downloadText(page, "Export cluster.svg"), /free GPU.*Slurm \d.*gpu04/s);

  await page.locator('[data-node="gpu03"]').click();
  assert.equal(await page.locator(".map .title").textContent(), "gpu03");
});

test("a wrong name finds no node, and opens no map", async ({ page }) => {
  await openTab(page, "Cluster");
  for (const name of ["gpu99", "GPU01"]) {
    await typeSearch(page, name);
    await page.keyboard.press("Enter");
    await page.getByText("No such node.").waitFor();
    assert.equal(await page.locator(".map, .tile").count(), 0);
  }
  await typeSearch(page, "gpu[02-03]");
  assert.deepEqual(await listGroups(page), ["Partition gpu: gpu02 gpu03"]);
});

const TOPOLOGIES = [
  {
    label: "Rack (block)",
    plugin: "block",
    key: "BlockName",
    title: "Block",
    suffix: "",
  },
  {
    label: "Switch",
    plugin: "tree",
    key: "SwitchName",
    title: "Switch",
    suffix: "SwitchName=spine Switches=r[1-2]\n",
  },
];
for (const { label, plugin, key, title, suffix } of TOPOLOGIES) {
  test(`nodes are grouped by partition or by ${plugin}, also in a link`, async ({ page, site }) => {
    const slurmLines = [
      `TopologyPlugin=topology/${plugin}`,
      `NodeName=lyra[1-4] ${NODE_SHAPE}`,
      "PartitionName=short Nodes=lyra[1-3] Default=YES",
      "DownNodes=lyra2 State=DOWN",
    ];
    const topologyConf = `${key}=r1 Nodes=lyra[1-2]\n${key}=r2 Nodes=lyra[3-4]\n${suffix}`;
    await openClusterOf(
      page,
      `${formatCluster(slurmLines, GRES_LINES)}$ cat topology.conf\n${topologyConf}`,
    );
    assert.deepEqual(await listGroups(page), [
      "Partition short: lyra1 lyra2 lyra3",
      "No partition: lyra4",
    ]);
    assert.match(await page.locator(".node-group").first().textContent(), /8 of 12 GPUs free/);
    assert.equal(await page.locator('.failed[data-node="lyra2"] .alert').textContent(), "DOWN");
    await page.getByLabel("Group by").selectOption({ label });
    assert.deepEqual(await listGroups(page), [
      `${title} r1: lyra1 lyra2`,
      `${title} r2: lyra3 lyra4`,
    ]);

    await typeSearch(page, "yra3");
    await clickButton(page, "Share");
    await page.getByText("Replace host names").click();
    await clickButton(page, "Copy link");
    const { page: recipient } = await site.openPage({
      url: await readClipboard(page),
    });
    assert.match((await listGroups(recipient)).join(), new RegExp(`^${title} \\S+: node03$`));
    assert.equal(await recipient.getByLabel("Find nodes").inputValue(), "node03");
    await recipient.context().close();
  });
}

test("the overview of 20,000 nodes has few elements, and opens any node", async ({ page }) => {
  await pasteText(page, formatCluster([`NodeName=n[00001-20000] ${NODE_SHAPE}`], GRES_LINES));
  await openTab(page, "Map and jobs");
  await setRequest(page, "B", "-N1000 --gres=gpu:1");
  await setRequest(page, "A", "-N2 --gres=gpu:4");
  await openTab(page, "Cluster");
  assert.match(
    (await listGroups(page)).join(),
    /: n\[00001-00002] n\[00003-01000] n\[01001-20000]$/,
  );
  assert.ok((await page.locator(".overview svg *").count()) < 300);

  await page.locator('[data-nodes="n[01001-20000]"]').click();
  await page.getByText("Page 1 of 95").waitFor();
  await clickButton(page, "Next");
  assert.equal(await page.locator(".tile").first().getAttribute("data-node"), "n01201");
  assert.equal(await page.locator(".tile").count(), 200);

  await page.getByLabel("Find nodes").fill("n14321");
  await page.keyboard.press("Enter");
  assert.equal(await page.locator(".map .title").textContent(), "n14321");
});
