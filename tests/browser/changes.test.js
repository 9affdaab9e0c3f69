// What an edit of the files would do to a running cluster.

import assert from "node:assert/strict";
import { clickButton, openTab, pasteText } from "./actions.js";
import { createPageTest } from "./harness.js";

const test = createPageTest();

const SLURM_CONF = `ClusterName=lab
SlurmctldHost=ctl
NodeName=vega[1-2] CPUs=8 RealMemory=8000
PartitionName=main Nodes=ALL Default=YES
`;

/** Measures the edit from SLURM_CONF to `text`, and returns the Changes section. */
async function measureEdit(page, text) {
  await pasteText(page, SLURM_CONF);
  await openTab(page, "Changes");
  await clickButton(page, "Measure edits from here");
  await pasteText(page, text);
  return page.getByRole("region", { name: "Changes" });
}

test("nodes that are set down go out of service", async ({ page }) => {
  const changes = await measureEdit(page, SLURM_CONF.replace("CPUs=8", "CPUs=8 State=DOWN"));
  assert.match(
    await changes.locator(".verdict.rejected").innerText(),
    /2 nodes would go out of service/,
  );
  assert.match(await changes.locator("tbody tr").innerText(), /up → DOWN/);
  assert.match(await changes.innerText(), /Assumed.*taken to have running jobs/is);
});

test("a removed node is unsafe, and is drained first", async ({ page }) => {
  const changes = await measureEdit(page, SLURM_CONF.replace("vega[1-2]", "vega1"));
  assert.match(await changes.locator(".verdict.rejected").innerText(), /1 node would be removed/);
  assert.match(await changes.locator(".command").first().innerText(), /NodeName=vega2 State=DRAIN/);
});

test("a partition limit needs only a reconfiguration", async ({ page }) => {
  const changes = await measureEdit(page, SLURM_CONF.replace("YES", "YES MaxTime=60"));
  assert.match(await changes.locator(".verdict.running").innerText(), /1 setting would change/);
  assert.deepEqual(await changes.locator(".command > code").allInnerTexts(), [
    "scontrol reconfigure",
  ]);
});
