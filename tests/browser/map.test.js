// The map of a node: what it draws, its controls, and the clicks that mark resources busy.

import assert from "node:assert/strict";
import {
  clickButton,
  downloadText,
  getGpuAllocations,
  getRequestResult,
  openTab,
  pasteText,
  readClipboard,
  SAMPLE_PASTE,
  selectExample,
  setRequest,
  waitUntilIdle,
} from "./actions.js";
import { createPageTest } from "./harness.js";
import { findLabelFaults } from "./map-geometry.js";
import { formatCluster, formatMachine, listIndexes } from "./map-inputs.js";

const test = createPageTest();

const SCREENS = {
  laptop: { width: 1366, height: 768 },
  phone: { width: 390, height: 844 },
};

async function openMapOf(page, paste) {
  await pasteText(page, paste);
  await openTab(page, "Map and jobs");
}

/** Returns the drawn text within `selector` of the map, without the tooltips. */
async function getMapText(page, selector = "svg") {
  await waitUntilIdle(page);
  return (await page.locator(`.map ${selector} text`).allTextContents()).join(" ");
}

function getTaskColors(page, selector) {
  return page
    .locator(`.map ${selector} .stripe`)
    .evaluateAll((stripes) => stripes.map((stripe) => getComputedStyle(stripe).fill));
}

async function chooseOption(page, label, option) {
  await page.getByRole("combobox", { name: label, exact: true }).selectOption(option);
  await waitUntilIdle(page);
}

async function getTimeline(page) {
  if ((await page.getByLabel("Earlier jobs").count()) === 0) {
    await clickButton(page, "Timeline");
  }
  return page.getByLabel("Earlier jobs");
}

test("a click or a key marks a GPU or a core busy, and a second one frees it", async ({ page }) => {
  await openMapOf(page, SAMPLE_PASTE);
  await setRequest(page, "A", "--gres=gpu:2");
  await setRequest(page, "B", "--gpus=2");
  assert.deepEqual(await getGpuAllocations(page), ["", "", "AB", "AB"]);
  await page.locator('[data-gpu="2"]').click();
  await page.locator('[data-gpu="2"].busy').waitFor();
  assert.match(await getMapText(page, '[data-gpu="2"]'), /job 1/);
  await page.keyboard.press("Enter");
  await page.locator("[data-gpu].busy").waitFor({ state: "detached" });
  await page.locator('[data-core="5"]').click();
  assert.match(await page.locator(".timeline-summary").innerText(), / busy vega3 cores=5$/);
});

test("a GPU that a job holds cannot be marked busy", async ({ page }) => {
  await selectExample(page, "--gpus spreads over nodes");
  const summary = await page.locator(".timeline-summary").innerText();
  await page.locator("[data-gpu].busy").first().click();
  await page.getByText("GPU IDX 0 is already allocated.").waitFor();
  assert.equal(await page.locator(".timeline-summary").innerText(), summary);
});

test("busy rejects resources that the node lacks", async ({ page }) => {
  const cases = [
    ["busy gpu01 gpus=7 cores=99", "That node has no GPU with IDX 7."],
    ["busy gpu01 gpus=0 cores=99", "That node has no core 99."],
    ["busy gpu01 gpus=0 mem=999999", "That node has only 510000 MB of free memory."],
  ];
  for (const [command, message] of cases) {
    await (await getTimeline(page)).fill(command);
    await page.getByText(message).first().waitFor();
    assert.equal(await page.locator(".map [data-gpu].busy").count(), 0);
  }
});

test("a click marks one MIG slice, and no badge covers a profile", async ({ page }) => {
  await selectExample(page, "MIG and shards");
  await setRequest(page, "B", "--gres=gpu:1g.10gb:1");
  assert.match(await getMapText(page, '.slice[data-idx="2"]'), /^IDX 2 1g\.10gb A B$/);
  assert.deepEqual(await findLabelFaults(page), []);
  await page.locator('.slice[data-idx="3"]').click();
  await page.locator('.slice.busy[data-idx="3"]').waitFor();
  assert.equal(await page.locator(".map :is(.slice, .gpu).busy").count(), 1);
});

test("a GPU shows how many of its shards are taken, and by whom", async ({ page }) => {
  await selectExample(page, "MIG and shards");
  await setRequest(page, "A", "--gres=shard:1");
  await setRequest(page, "B", "--gres=shard:4");
  assert.match(await getMapText(page, '[data-gpu="0"]'), /shard:4, 3 in use, A 1 job 1/);
  assert.match(await getMapText(page, '[data-gpu="1"]'), /shard:4, B 4/);
  assert.equal(await page.locator("[data-gpu].busy").count(), 0);
  const getWidth = async (part) =>
    (await page.locator(`[data-gpu="0"] .meter .${part}`).boundingBox()).width;
  assert.equal(Math.round((4 * (await getWidth("used"))) / (await getWidth("track"))), 3);
});

test("the text and the map both number GPUs by Slurm's IDX", async ({ page }) => {
  await selectExample(page, "Four GPUs become three");
  await openTab(page, "Map and jobs");
  await setRequest(page, "A", "srun -n2 --gpus-per-task=1");
  assert.match(await getRequestResult(page, "A"), /IDX:0-1/);
  assert.match(await getMapText(page, '[data-idx="0"]'), /^IDX 0 .*nvidia-smi 3 .*task 0$/);
  assert.match(await getMapText(page, '[data-idx="1"]'), /^IDX 1 .*nvidia-smi 2 .*task 1$/);
  assert.match(await getMapText(page, ".legend"), /IDX: Slurm's GPU index/);
});

test("a task's cores, GPU and nearest NIC have its color", async ({ page }) => {
  await openMapOf(page, formatMachine({ gpuCount: 4, nicCount: 4 }));
  await setRequest(page, "A", "srun -n4 -c2 --gpus-per-task=1");
  const gpuColors = await getTaskColors(page, "[data-gpu]");
  assert.equal(new Set(gpuColors).size, 4);
  assert.deepEqual(await getTaskColors(page, ".nic"), gpuColors);
  for (const rank of listIndexes(4)) {
    const [color] = await getTaskColors(page, `[data-gpu] [data-is="t${rank}"]`);
    assert.deepEqual(await getTaskColors(page, `.core[data-is="t${rank}"]`), [color, color]);
  }
});

test("any step is drawn with all its tasks, and a link shows the same", async ({ page, site }) => {
  await openMapOf(page, formatMachine({ gpuCount: 4 }));
  await setRequest(page, "B", "#!/bin/bash\n#SBATCH -N1 -n64\nsrun -n2 a\nsrun -n64 b\n");
  await chooseOption(page, "Step", "B2");
  await chooseOption(page, "Cores", { label: "task rank" });
  assert.equal(new Set(await getTaskColors(page, ".core")).size, 64);
  const ranks = (await getMapText(page, ".core")).split(" ").map(Number);
  assert.deepEqual(
    ranks.toSorted((first, second) => first - second),
    listIndexes(64),
  );

  const text = await getMapText(page);
  await clickButton(page, "Share");
  await clickButton(page, "Copy link");
  const { page: recipient } = await site.openPage({
    url: await readClipboard(page),
  });
  assert.equal(await getMapText(recipient), text);
  await recipient.context().close();
});

for (const [screenName, viewport] of Object.entries(SCREENS)) {
  test(
    `16 GPUs and 10 NICs have readable labels and every NVLink on a ${screenName}`,
    async ({ page }) => {
      const getLink = (first, second) =>
        ({ 1: "NV2", 2: "NV1", 4: "NV1", 8: "NV1" })[first ^ second];
      await openMapOf(page, formatMachine({ gpuCount: 16, nicCount: 10, getLink }));
      await setRequest(page, "A", "srun -n16 --gpus-per-task=1");
      assert.equal(await page.locator("[data-gpu]").count(), 16);
      assert.equal(await page.locator(".map .nvlink[data-about]").count(), 32);
      assert.deepEqual(await findLabelFaults(page), []);
      const text = await page.locator(".map svg").textContent();
      assert.match(text, /IDX \d+ to IDX \d+: 2 NVLinks/);
      assert.doesNotMatch(text, /lane/);
      const viewportElement = page.locator(".map .viewport");
      assert.ok(await viewportElement.evaluate((item) => item.scrollWidth <= item.clientWidth));
    },
    { viewport },
  );
}

test("a node of 8 GPUs takes at most 400 pixels with its toolbar", async ({ page }) => {
  await selectExample(page, "An HGX node");
  const { height } = await page.getByRole("region", { name: "Map", exact: true }).boundingBox();
  assert.ok(height <= 400, `${height} pixels`);
});

test("the map zooms and pans by buttons, keys and dragging", async ({ page }) => {
  const viewport = page.locator(".map .viewport");
  const getWidth = async () => (await viewport.locator("svg").boundingBox()).width;
  const initialWidth = await getWidth();
  await clickButton(page, "Zoom in");
  await viewport.press("+");
  await viewport.press("+");
  assert.equal(await getWidth(), 2 * initialWidth);

  const card = page.locator('[data-gpu="1"]');
  await card.hover();
  const { x, y } = await card.boundingBox();
  await page.mouse.move(x + 200, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 50, y + 10, { steps: 5 });
  await page.mouse.up();
  assert.equal(await viewport.evaluate((element) => element.scrollLeft), 150);
  assert.equal(await page.locator("[data-gpu].busy").count(), 0);
  await viewport.press("ArrowRight");
  await page.waitForFunction(() => document.querySelector(".map .viewport").scrollLeft > 150);
  await viewport.press("0");
  assert.equal(await getWidth(), initialWidth);
});

test("NUMA nodes without CPUs are drawn, with the GPU whose memory they are", async ({ page }) => {
  await openMapOf(
    page,
    `$ nvidia-smi topo -m
\tGPU0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID
GPU0\t X \t0-3\t0\t1
$ numactl -H
available: 4 nodes (0-3)
node 0 cpus: 0 1 2 3
node 0 size: 122880 MB
node 1 cpus:
node 1 size: 97280 MB
node 2 cpus:
node 2 size: 0 MB
node 3 cpus:
node 3 size: 0 MB
`,
  );
  assert.equal(
    await getMapText(page, ".memory-node"),
    "NUMA 1 · 95 GiB · memory of GPU0 NUMA 2-3 · no memory",
  );
  // Without lscpu there are no cores, and the box still has the node's memory and CPUs.
  assert.equal(await getMapText(page, ".domain"), "NUMA 0 120 GiB OS CPUs 0-3");
});

test("an APU whose GPUs name only their NUMA nodes has no empty boxes", async ({ page }) => {
  await openMapOf(
    page,
    `$ numactl --hardware
available: 2 nodes (0-1)
node 0 cpus: 0 1 4 5
node 0 size: 131072 MB
node 1 cpus: 2 3 6 7
node 1 size: 131072 MB
$ rocm-smi --showtopo
=============================== Link Type between two GPUs ===============================
       GPU0         GPU1
GPU0   0            XGMI
GPU1   XGMI         0
======================================= Numa Nodes =======================================
GPU[0]\t\t: (Topology) Numa Node: 0
GPU[1]\t\t: (Topology) Numa Node: 1
`,
  );
  assert.equal(await page.locator("[data-gpu]").count(), 2);
  assert.equal(
    await getMapText(page, ".domain"),
    "NUMA 0 128 GiB OS CPUs 0-1,4-5 NUMA 1 128 GiB OS CPUs 2-3,6-7",
  );
});

test("L3 groups, reserved cores and memory are drawn", async ({ page }) => {
  const node =
    "NodeName=n1 Sockets=2 CoresPerSocket=32 RealMemory=65536 CoreSpecCount=2 Gres=gpu:2";
  await openMapOf(
    page,
    formatCluster(
      ["SelectTypeParameters=CR_Core_Memory", node],
      ["Name=gpu File=/dev/nvidia[0-1]"],
    ) + formatMachine({ gpuCount: 2 }),
  );
  await setRequest(page, "A", "--gres=gpu:1 --mem=16G");
  assert.equal(await page.locator(".cache:has([data-core])").count(), 8);
  assert.equal(await page.locator(".reserved[data-core]").count(), 2);
  assert.match(await page.locator(".map .memory").textContent(), /A 16 GiB.*Memory 64 GiB/s);
  assert.match(await getMapText(page, ".legend"), /reserved for the system L3/);
});

test("each of 30 kinds of node can be chosen, and no model name is cut", async ({ page }) => {
  const types = ["tesla_v100-pcie-16gb", "tesla_v100-pcie-32gb"];
  const gres = types.map((type) => `gpu:${type}:4`).join(",");
  const nodes = listIndexes(30).map((index) => `NodeName=k${index} CPUs=${index + 8} Gres=${gres}`);
  const gresLines = [
    `Name=gpu Type=${types[0]} File=/dev/nvidia[0-3]`,
    `Name=gpu Type=${types[1]} File=/dev/nvidia[4-7]`,
  ];
  await openMapOf(page, formatCluster(nodes, gresLines));
  await chooseOption(page, "Nodes", { label: "k29" });
  assert.equal(await getMapText(page, "g:has(> .title)"), "k29");
  const text = (await getMapText(page, "[data-gpu]")).replaceAll(" ", "");
  assert.ok(types.every((type) => text.includes(type)));
  assert.deepEqual(await findLabelFaults(page), []);
});

test("after a click, the map follows the next request", async ({ page }) => {
  await page.locator('[data-gpu="0"]').click();
  await page.locator('[data-gpu="0"].busy').waitFor();
  assert.deepEqual(await page.locator(".map .title").allTextContents(), ["gpu01"]);
  await setRequest(page, "A", "-w gpu04 --gres=gpu:1");
  assert.equal(await page.locator(".map .title").first().textContent(), "gpu04");
});

test("the map switches between core indexes and CPU ids, and is exported", async ({ page }) => {
  const evenCpuIds = "0,2,4,6,8,10,12,14,16,18,20,22";
  const oddCpuIds = "1,3,5,7,9,11,13,15,17,19,21,23";
  await openMapOf(page, SAMPLE_PASTE.replaceAll("12-23", oddCpuIds).replaceAll("0-11", evenCpuIds));
  await page.getByLabel("Slurm", { exact: true }).selectOption("24.11");
  await setRequest(page, "A", "--gres=gpu:2");
  assert.equal(await getMapText(page, '[data-core="12"]'), "12");
  await chooseOption(page, "Cores", { label: "OS CPU id" });
  assert.equal(await getMapText(page, '[data-core="12"]'), "1");

  const [download, text] = await Promise.all([
    page.waitForEvent("download"),
    downloadText(page, "Export vega3.svg"),
  ]);
  assert.equal(download.suggestedFilename(), "vega3.svg");
  assert.match(text, /<svg [^>]*xmlns=.*\/dev\/nvidia3/s);
  assert.match(text, /class="legend".*request A.*Cores by first OS CPU id.*Slurm 24\.11/s);
});
