// Machines from the catalogue.

import assert from "node:assert/strict";
import { clickButton, openTab, pasteText, SAMPLE_PASTE } from "./actions.js";
import { createPageTest } from "./harness.js";

const test = createPageTest();

test("a planned machine is drawn, stored, and compared with real output", async ({ page }) => {
  await clickButton(page, "Plan nodes");
  await page.getByLabel("Model").selectOption("pcie");
  await page.getByLabel("Card").selectOption("a40");
  await page.getByLabel("Node names").fill("vega[1-4]");
  await page.getByLabel("GPUs", { exact: true }).fill("6");
  await clickButton(page, "Add the nodes");
  assert.match(await page.getByLabel("Status").innerText(), /4 nodes.*24 GPUs/s);
  await page.reload();
  assert.match(await page.locator('[data-gpu="5"]').first().textContent(), /A40/);

  await pasteText(page, SAMPLE_PASTE);
  await openTab(page, "Findings");
  await page.getByText(/differs from its plan\. It has 4 GPUs instead of 6 GPUs/).waitFor();
});

test("a wrong field is explained, and nothing can be added", async ({ page }) => {
  await clickButton(page, "Plan nodes");
  await page.getByLabel("NUMA nodes per socket").fill("3");
  assert.match(await page.getByRole("alert").innerText(), /56 cores do not divide into 3/);
  assert.ok(await page.getByRole("button", { name: "Add the nodes" }).isDisabled());
});
