// The request form's binding of ranks.

import assert from "node:assert/strict";
import { clickButton, getRequestResult, selectExample } from "./actions.js";
import { createPageTest } from "./harness.js";

const test = createPageTest();

test("the form binds each rank, and its script runs without a warning", async ({ page }) => {
  await selectExample(page, "Each rank near its GPU");
  assert.match(await getRequestResult(page, "A"), /another socket/);
  await clickButton(page, "Build a request");
  await page.getByLabel("Nodes", { exact: true }).fill("2");
  await page.getByLabel("GPUs per node").fill("8");
  await page.getByLabel("Processes per GPU").fill("2");
  const script = page.getByLabel("The job script");
  await script.getByText("--gpu-bind=single:2").waitFor();
  assert.match(await script.innerText(), /--ntasks-per-node=16.*--cpus-per-task=4.*task-sharing/s);

  await page.getByText("and what each option is for").click();
  const rows = page.getByLabel("The tasks on hgx01").locator("tbody tr");
  assert.equal(await rows.count(), 16);
  await clickButton(page, "Try as A");
  const result = await getRequestResult(page, "A");
  assert.match(result, /RUNNING on hgx\[01-02\]/);
  assert.doesNotMatch(result, /another socket|cannot open/);
});

test("the form says why it cannot bind, and still writes a script", async ({ page }) => {
  await clickButton(page, "Build a request");
  await page.getByLabel("GPUs per node").fill("9");
  await page.getByText(/Not bound\. No node .* 9 GPUs/).waitFor();
  assert.match(await page.getByLabel("The job script").innerText(), /--gres=gpu:9/);
});
