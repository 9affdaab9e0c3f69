// The main flows: from a paste to the map, the findings, their fixes and the generated files.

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
} from "./actions.js";
import { createPageTest } from "./harness.js";

const test = createPageTest();

function getGeneratedGresConf(page) {
  return page.locator('[data-file="gres.conf"]:not([inert]) pre').textContent();
}

function getHighlightedGpus(page) {
  return page
    .locator("[data-gpu][data-lit]")
    .evaluateAll((gpus) => gpus.map((gpu) => gpu.dataset.gpu));
}

function getOpenTab(page) {
  return page.getByRole("tab", { selected: true }).innerText();
}

test("pasted hardware opens on its map, with gres.conf one click away", async ({ page }) => {
  await pasteText(page, SAMPLE_PASTE);
  assert.match(await page.locator('[data-gpu="0"]').textContent(), /\/dev\/nvidia3/);
  assert.deepEqual(await getGpuAllocations(page), ["", "", "A", ""]);
  assert.match(await getRequestResult(page, "A"), /vega3/);

  await openTab(page, "Generated files");
  const generated = await getGeneratedGresConf(page);
  assert.match(
    generated,
    /^NodeName=vega3 Name=gpu Type=a40 File=\/dev\/nvidia3 Cores=12-23 Links=-1,4,0,0 Flags=nvidia_gpu_env$/m,
  );
  await clickButton(page, "Copy gres.conf");
  await page.getByRole("button", { name: "Copied gres.conf" }).waitFor();
  assert.equal(await readClipboard(page), generated);
  assert.equal(await downloadText(page, "Download gres.conf"), generated);

  await clickButton(page, "AutoDetect where it is right");
  assert.match(await getGeneratedGresConf(page), /^NodeName=vega3 AutoDetect=nvml$/m);
  await clickButton(page, "Options");
  await page.getByLabel("Sharing").selectOption("shard");
  assert.match(await getGeneratedGresConf(page), /Name=shard Count=16/);
});

test("a draining node opens on its cause, and a script on its job", async ({ page }) => {
  await pasteText(page, "NodeName=n1 CPUs=8 Gres=gpu:4\nName=gpu File=/dev/nvidia[0-2]\n");
  assert.match(await getOpenTab(page), /^Findings/);
  await pasteText(page, "#!/bin/bash\n#SBATCH --gpus=1\nsrun ./train\n");
  assert.match(await getOpenTab(page), /^Map and jobs/);
});

test("an unsafe fix is previewed, confirmed, compared and undone", async ({ page }) => {
  await selectExample(page, "Drained with 0 < 4");
  const finding = page.locator("[data-rule=types-differ]");
  assert.match(await finding.locator(".added").innerText(), /Type=v100/);
  const confirmation = finding.getByRole("group", { name: "Confirm the unsafe fix" });
  await finding.getByRole("button", { name: /^Unsafe fix/ }).click();
  assert.match(await confirmation.innerText(), /Type=tesla_v100 is replaced/);
  await confirmation.getByRole("button", { name: "Cancel" }).click();
  await confirmation.waitFor({ state: "detached" });
  await finding.getByRole("button", { name: /^Unsafe fix/ }).click();
  await confirmation.getByRole("button", { name: "Apply anyway" }).click();
  await finding.waitFor({ state: "detached" });
  assert.match(await page.locator(":focus").innerText(), /slurmctld starts/);

  await openTab(page, "Changes");
  assert.match(await page.getByRole("tabpanel").innerText(), /State=RESUME/);
  await openTab(page, "Findings");
  await page.keyboard.press("Control+z");
  await finding.waitFor();
});

test("a GPU, its line and its finding highlight each other", async ({ page }) => {
  await selectExample(page, "Four GPUs become three");
  await openTab(page, "Map and jobs");
  await page.locator(".file-list button", { hasText: "gres.conf" }).click();
  await page.locator('[data-gpu="3"]').first().hover();
  assert.match(await page.locator(".cm-line.highlighted").innerText(), /nvidia0/);
  await page.locator(".cm-line", { hasText: "nvidia1" }).hover();
  assert.deepEqual(await getHighlightedGpus(page), ["2"]);

  await openTab(page, "Findings");
  await page.locator(".cm-line", { hasText: "nvidia0" }).hover();
  assert.equal(await page.locator("[data-rule][data-lit]").count(), 1);
});
