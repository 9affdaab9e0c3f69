// The Usage tab: stranded GPUs, and the replay of sacct's output.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import {
  clickButton,
  downloadText,
  openFile,
  openTab,
  pasteText,
  selectExample,
  setRequest,
} from "./actions.js";
import { createPageTest, resolveRepositoryPath } from "./harness.js";

const test = createPageTest();

const CLUSTER = await readFile(resolveRepositoryPath("static/examples/usage.txt"), "utf8");
const HISTORY = await readFile(resolveRepositoryPath("static/examples/sacct.txt"), "utf8");
/** With this many jobs, the file is too large for the editor and for session storage. */
const LARGE_JOB_COUNT = 70_000;

/** Each job has one GPU for an hour. Only the last 5,000 started, which keeps the replay short. */
function generateLargeHistory() {
  const formatTime = (hour) => new Date(Date.UTC(2026, 0, 1, hour)).toISOString().slice(0, 19);
  const rows = Array.from({ length: LARGE_JOB_COUNT }, (_, index) => {
    const start = index < LARGE_JOB_COUNT - 5000 ? "None" : formatTime(index);
    const tres = "billing=8,cpu=8,gres/gpu=1,mem=32000M,node=1";
    return `${index + 1}|gpu|${start}|${formatTime(index + 1)}|gpu01|1|${tres}\n`;
  });
  return `${HISTORY.split("\n")[0]}\n${rows.join("")}`;
}

function getReplay(page) {
  return page.getByRole("region", { name: "Replay" });
}

test("stranded GPUs are counted in the tab and the status strip, and marked", async ({ page }) => {
  await selectExample(page, "Idle GPUs that no job can use");
  const section = page.getByRole("region", { name: "Stranded GPUs" });
  assert.match(await section.textContent(), /6 of 15 idle GPUs are stranded/);
  assert.match(await page.locator(".status-strip").textContent(), /6 stranded/);
  assert.match(await getReplay(page).textContent(), /sacct -a/);

  await openTab(page, "Cluster");
  // Each node is drawn in both of its partitions.
  assert.equal(await page.locator(".overview .tile .gpu-cell.stranded").count(), 2 * 6);
});

test("pasted sacct output opens the tab, with a plot that can be exported", async ({ page }) => {
  await pasteText(page, CLUSTER);
  await pasteText(page, HISTORY);
  await getReplay(page)
    .getByRole("img", { name: /stranded and idle GPUs/ })
    .waitFor();
  assert.match(await getReplay(page).textContent(), /no queue and predicts no waits/);
  assert.match(await downloadText(page, "Export usage.svg"), /^<svg|^<\?xml/);
});

test("an edit after the baseline is compared with it", async ({ page }) => {
  await selectExample(page, "A day of jobs, replayed");
  await clickButton(page, "Measure edits from here");
  await openFile(page, "slurm.conf");
  await page.getByLabel("Edit slurm.conf").getByText("cpu Nodes").click();
  await page.keyboard.press("End");
  await page.keyboard.type(" MaxCPUsPerNode=16");
  await getReplay(page).getByText("GPUs, after the change").waitFor();
  await getReplay(page)
    .getByText(/2 jobs would not have fitted/)
    .waitFor();
});

test("a missing column is named", async ({ page }) => {
  await pasteText(page, CLUSTER + HISTORY.replace("AllocTRES", "Comment"));
  await getReplay(page).getByText("has no column for AllocTRES").waitFor();
});

test("a large history is replayed once, and is saved", async ({ page }) => {
  await pasteText(page, CLUSTER);
  const buffer = Buffer.from(generateLargeHistory());
  const progress = getReplay(page).getByRole("progressbar");
  const summary = getReplay(page).getByText(/5,?000 jobs/);
  await page.getByLabel("Add files").setInputFiles({ name: "jobs.txt", mimeType: "", buffer });
  await summary.waitFor();

  await openTab(page, "Map and jobs");
  await setRequest(page, "A", "--gres=gpu:3");
  await openTab(page, "Usage");
  assert.deepEqual([await summary.count(), await progress.count()], [1, 0]);

  page.on("dialog", (dialog) => dialog.accept());
  await page.reload();
  await openTab(page, "Usage");
  await summary.waitFor();
});
