// Script checks, a job's errors and the probe, and the script that collects the input.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import {
  clickButton,
  downloadText,
  getRequest,
  getRequestResult,
  listFileTitles,
  openTab,
  pasteText,
  readClipboard,
} from "./actions.js";
import { createPageTest } from "./harness.js";

const test = createPageTest();

function readExample(name) {
  return readFile(new URL(`../../static/examples/${name}`, import.meta.url), "utf8");
}

test("a script and the errors below it are explained together", async ({ page }) => {
  const script = await readExample("torchrun.sh");
  await pasteText(page, await readExample("hgx.txt"));
  await pasteText(page, script + (await readExample("torchrun-output.txt")));
  const error = page.locator("[data-error=duplicate-gpu]");
  assert.match(await error.textContent(), /2 messages.*accounts for it\. Line 6: srun starts/s);
  await clickButton(page, "Copy the explanation of the job's output");
  assert.match(await readClipboard(page), /^Error: hgx01.*--ntasks-per-node=1/s);

  await openTab(page, "Map and jobs");
  assert.equal(await getRequest(page, "A"), script);
  assert.match(await getRequestResult(page, "A"), /Line 6: srun starts torchrun 8 times/);
});

test("an error without a script is not compared with the default request", async ({ page }) => {
  await pasteText(page, await readExample("hgx.txt"));
  await pasteText(page, "RuntimeError: <b>CUDA error: invalid device ordinal\r\n");
  const text = await page.locator("[data-error=invalid-device]").textContent();
  assert.match(text, /<b>CUDA error.*Give the job's script/s);
});

test("a pasted session of the probe is compared task by task", async ({ page }) => {
  for (const name of ["slurm.conf", "gres.conf", "hardware.txt"]) {
    await pasteText(page, await readExample(name));
  }
  const session = await readExample("probe.txt");
  await pasteText(page, session.replace("cuda=3", "cuda=2"));
  assert.ok((await listFileTitles(page)).includes("probe"));
  const probe = page.locator("[data-probe='4711.0']");
  assert.equal(await probe.locator(".verdict").textContent(), "1 of 2 tasks as predicted.");
  assert.match(
    await probe.locator("tr.rejected").textContent(),
    /CUDA_VISIBLE_DEVICES=2, predicted CUDA_VISIBLE_DEVICES=3/,
  );
});

test("the dialog offers the script that collects everything", async ({ page }) => {
  await clickButton(page, "What to paste");
  const script = await downloadText(page, "Download the script collect.sh");
  assert.match(script, /^#!\/bin\/sh\n.*scontrol -d show job.*nvidia-smi topo -m/s);
});
