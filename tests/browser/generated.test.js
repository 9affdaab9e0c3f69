// The generated set of files, and the same as edits to the user's own.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { strFromU8, unzipSync } from "../../web/node_modules/fflate/esm/index.mjs";
import {
  clickButton,
  downloadFile,
  getRequestResult,
  listFileTitles,
  openTab,
  pasteText,
  selectExample,
} from "./actions.js";
import { createPageTest } from "./harness.js";

const test = createPageTest();

function getGeneratedText(page, name) {
  return page.locator(`[data-file="${name}"]:not([inert]) pre`).textContent();
}

test("the archive has each file that the tab shows", async ({ page }) => {
  await selectExample(page, "Two NVL72 racks");
  await clickButton(page, "Options");
  await clickButton(page, "NICs as a GRES");
  assert.match(await getGeneratedText(page, "gres.conf"), /Name=nic Count=4/);
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    clickButton(page, "Download these 4 files"),
  ]);
  const files = unzipSync(await readFile(await download.path()));
  assert.deepEqual(Object.keys(files), ["gres.conf", "slurm.conf", "cgroup.conf", "topology.yaml"]);
  for (const [name, bytes] of Object.entries(files)) {
    assert.equal(strFromU8(bytes), await getGeneratedText(page, name));
  }
});

test("edits are flagged, keep a job in one rack, and are one undo step", async ({ page }) => {
  await selectExample(page, "Two NVL72 racks");
  const originalTitles = await listFileTitles(page);
  const originalText = await downloadFile(page, "slurm.conf");
  await clickButton(page, "As edits to yours");
  const consequences = page.getByRole("group", { name: "What the edits change" });
  assert.match(await consequences.innerText(), /ends every running job/);
  assert.match(await page.locator('[data-edits="slurm.conf"]').innerText(), /\+SwitchType=/);

  await clickButton(page, "Apply to my files");
  await page.getByText("Your files need no edit.").waitFor();
  assert.match(await downloadFile(page, "slurm.conf"), /SwitchType=[^]*# Two racks of 18 trays/);
  await openTab(page, "Map and jobs");
  assert.match(await getRequestResult(page, "A"), /tray\[(01-18|19-36)\]/);

  await clickButton(page, "Undo");
  assert.deepEqual(await listFileTitles(page), originalTitles);
  assert.equal(await downloadFile(page, "slurm.conf"), originalText);
  assert.match(await getRequestResult(page, "A"), /tray\[02-19\]/);
});

test("a planned machine gets usable files in the default style", async ({ page }) => {
  await pasteText(page, "---------------\ngpu[1-2]\n---------------\nPlanned machine: hgx-a100\n");
  await openTab(page, "Generated files");
  const gresConf = await getGeneratedText(page, "gres.conf");
  assert.match(gresConf, /^NodeName=gpu\[1-2\] AutoDetect=nvml$/m);
  assert.doesNotMatch(gresConf, /INCOMPLETE|\/dev\//);
  assert.match(await getGeneratedText(page, "slurm.conf"), /=numa_node_as_socket/);
});
