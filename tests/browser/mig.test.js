// The planner of MIG slices and shards.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import {
  clickButton,
  getRequestResult,
  listFileTitles,
  pasteText,
  selectExample,
  setRequest,
} from "./actions.js";
import { createPageTest } from "./harness.js";

const test = createPageTest();
const HGX_PASTE = await readFile(new URL("../../static/examples/hgx.txt", import.meta.url), "utf8");

function getGpu(page, index) {
  return page.getByRole("group", { name: `nvidia-smi ${index}`, exact: true });
}

function getFile(page, name) {
  return page.locator(`dialog [data-file="${name}"] pre`);
}

test("slices are placed, refused and removed by click and by keyboard", async ({ page }) => {
  await pasteText(page, HGX_PASTE);
  await clickButton(page, "MIG");
  const gpu = getGpu(page, 0);
  await clickButton(page, "3g.40gb");
  await gpu.getByLabel("Place 3g.40gb at slot 2").click();
  assert.match(await gpu.getByRole("alert").innerText(), /cannot start at slot 2, only at 0, 4/);
  await gpu.getByLabel("Place 3g.40gb at slot 4").click();
  await getFile(page, "mig-commands.sh").getByText("-i 0 -cgi 9:4 -C").waitFor();

  await clickButton(page, "2g.20gb");
  await gpu.getByLabel("Place 2g.20gb at slot 0").focus();
  await page.keyboard.press("Enter");
  await gpu.getByLabel("Remove 2g.20gb at slot 0").waitFor();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await getFile(page, "mig-commands.sh").getByText("-cgi 14:0,14:2,9:4 -C").waitFor();
  await page.keyboard.press("Space");
  await getFile(page, "mig-commands.sh").getByText("-cgi 14:0,9:4 -C").waitFor();
  assert.match(await getFile(page, "mig-plan.yaml").innerText(), /"3g.40gb": 1 .*slots 4/);
});

test("a plan with shards is written into the files, and jobs run on it", async ({ page }) => {
  await pasteText(page, HGX_PASTE);
  await clickButton(page, "MIG");
  await getGpu(page, 0).getByLabel("Use").selectOption("MIG");
  await getGpu(page, 7).getByLabel("Use").selectOption("Shards");
  await getFile(page, "gres.conf").getByText("Name=shard File=/dev/nvidia7 Count=4").waitFor();
  await clickButton(page, "Unsafe fix: Configure the planned devices…");
  await clickButton(page, "Apply anyway");
  await clickButton(page, "Close");
  assert.ok((await listFileTitles(page)).includes("mig-plan.yaml"));
  await setRequest(page, "A", "-N1 --gres=gpu:1g.10gb:7");
  assert.match(await getRequestResult(page, "A"), /RUNNING on hgx01/);
});

test("one of a pasted file's configurations can be chosen", async ({ page }) => {
  await pasteText(page, HGX_PASTE);
  const formatConfig = (name, count) =>
    `  all-${name}:\n    - {devices: all, mig-enabled: true, mig-devices: {"${name}": ${count}}}\n`;
  const configs = formatConfig("1g.10gb", 7) + formatConfig("3g.40gb", 2);
  await pasteText(page, `version: v1\nmig-configs:\n${configs}`);
  await clickButton(page, "MIG");
  await page.getByLabel("For all nodes, use").selectOption("all-3g.40gb");
  await getFile(page, "slurm-gres-lines.conf").getByText("Gres=gpu:3g.40gb:16").waitFor();
});

test("one GPU's slices are copied to all GPUs of a planned machine", async ({ page }) => {
  await selectExample(page, "A MIG plan");
  await clickButton(page, "MIG");
  await clickButton(getGpu(page, 3), "Copy to all");
  await getFile(page, "slurm-gres-lines.conf").getByText("Gres=gpu:1g.10gb:28").waitFor();
});
