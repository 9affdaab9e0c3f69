// The Tickets tab: why a pasted job is pending, or was refused.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { clickButton, getRequest, pasteText, readClipboard } from "./actions.js";
import { createPageTest } from "./harness.js";

const test = createPageTest();

const CLUSTER = await readFile(
  new URL("../../static/examples/pending.txt", import.meta.url),
  "utf8",
);

test("a pending job opens the tab, and its reply is copied", async ({ page }) => {
  await pasteText(page, CLUSTER);
  const panel = page.getByRole("tabpanel", { name: "Tickets" });
  await panel.getByText("0 of 64 CPUs free").waitFor();
  await clickButton(page, "Copy reply");
  assert.match(await readClipboard(page), /^Job 103 is PENDING[^]*Job 101 holds 64 CPUs until/);
  await clickButton(page, "104");
  await panel.getByText("only priority holds it").waitFor();
  await clickButton(page, "105");
  await clickButton(page, "Show it on the map as B");
  assert.match(await getRequest(page, "B"), /--gres=gpu:1/);
});

test("a refused script is corrected", async ({ page }) => {
  await pasteText(page, CLUSTER.split("JobId=103")[0] ?? "");
  await pasteText(
    page,
    "$ cat job.sh\n#!/bin/bash\n#SBATCH -p gpuu\n./train\n$ sbatch job.sh\n" +
      "sbatch: error: invalid partition specified: gpuu\n" +
      "sbatch: error: Batch job submission failed: Invalid partition name specified\n",
  );
  const panel = page.getByRole("tabpanel", { name: "Tickets" });
  await panel.getByText("Did you mean").waitFor();
  const script = await panel.getByRole("group", { name: "The corrected script" }).innerText();
  assert.match(script, /#SBATCH --partition=gpu\n\.\/train/);
});

test("a queue of thousands is listed in pages, and filtered", async ({ page }) => {
  const rows = Array.from({ length: 5000 }, (_, index) => `${index + 1} user${index} PD Priority`);
  await pasteText(page, `JOBID USER ST REASON\n${rows.join("\n")}\n9000 bob PD QOSGrpGRES\n`);
  const panel = page.getByRole("tabpanel", { name: "Tickets" });
  await panel.getByText("5001 pending or refused jobs").waitFor();
  assert.equal(await panel.locator("tbody tr").count(), 50);
  await panel.getByLabel("Filter").pressSequentially("grp");
  await clickButton(page, "9000");
  await panel.getByText("Job 9000 is PENDING (QOSGrpGRES)").waitFor();
});
