// The second wasm module, which the page loads after its first map.

import assert from "node:assert/strict";
import { clickButton, pasteText, SAMPLE_PASTE } from "./actions.js";
import { createPageTest } from "./harness.js";

const test = createPageTest();

const MODULE_PATTERN = "**/gresmap-deferred.wasm";

test("a tab waits for the deferred code, and input works meanwhile", async ({ page }) => {
  const { promise: release, resolve } = Promise.withResolvers();
  await page.route(MODULE_PATTERN, (route) => release.then(() => route.continue()));
  await page.reload({ waitUntil: "commit" });
  await pasteText(page, SAMPLE_PASTE);
  await page.getByRole("tab", { name: "Generated files" }).click();
  await page.getByText("Loading…").waitFor();
  resolve();
  assert.match(
    await page.locator('[data-file="gres.conf"]').innerText(),
    /NodeName=vega3|AutoDetect/,
  );
});

test("a module that cannot be loaded is reported, and can be tried again", async ({ page }) => {
  await page.route(MODULE_PATTERN, (route) => route.fulfill({ body: "not a module" }));
  await page.reload();
  await page.getByRole("tab", { name: "Generated files" }).click();
  assert.match(await page.getByRole("alert").innerText(), /could not load .*gresmap-deferred/);
  await page.unroute(MODULE_PATTERN);
  await clickButton(page, "Try again");
  await page.locator('[data-file="gres.conf"]').waitFor();
});
