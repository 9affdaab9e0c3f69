// The main flow in Firefox. It uses Puppeteer, because Playwright drives only its own Firefox build.

import assert from "node:assert/strict";
import puppeteer from "puppeteer-core";
import { SAMPLE_PASTE } from "./actions.js";
import { createPageTest, PAGE_URL } from "./harness.js";

const test = createPageTest();

const GRES_CONF = "Name=gpu File=/dev/nvidia[0-3] Cores=0-5\n";

async function pressWithControl(page, key) {
  await page.keyboard.down("Control");
  await page.keyboard.press(key);
  await page.keyboard.up("Control");
}

/** Firefox lets a page write the clipboard only after a click. */
async function pasteText(page, text) {
  await page.click('[aria-label="Paste"]');
  await page.evaluate((content) => navigator.clipboard.writeText(content), text);
  await pressWithControl(page, "v");
}

test("in Firefox: paste, edit, generate, share, and reopen", async ({ site }) => {
  await using firefox = await puppeteer.launch({
    browser: "firefox",
    executablePath: process.env.FIREFOX,
    defaultViewport: { width: 1366, height: 768 },
    timeout: 120_000,
  });
  const page = await firefox.newPage();
  await page.goto(site.origin + PAGE_URL);
  await page.waitForSelector('[aria-label="Paste"]');
  await pasteText(page, SAMPLE_PASTE);
  await page.waitForSelector("::-p-text(RUNNING on vega3)");
  const allocated = await page.$$eval("[data-held=A]", (gpus) =>
    gpus.map((gpu) => gpu.dataset.gpu),
  );
  assert.deepEqual(allocated, ["2"]);

  await pasteText(page, GRES_CONF);
  await page.locator("button ::-p-text(gres.conf, line 1)").click();
  await page.keyboard.press("End");
  await page.keyboard.press("Backspace");
  await page.keyboard.type("23");
  await page.waitForSelector("[data-rule=cores-not-a-socket]", { hidden: true });

  await page.click("[role=tab] ::-p-text(Generated files)");
  const file = await page.waitForSelector('[data-file="gres.conf"] pre');
  assert.match(await file.evaluate((element) => element.textContent), /nvidia3 Cores=12-23/);

  await page.click("button ::-p-text(Share)");
  const linkField = await page.waitForSelector('[aria-label="Share link"]');
  const link = await linkField.evaluate((field) => field.value);
  for (const url of [link, site.origin + PAGE_URL]) {
    const otherPage = await firefox.newPage();
    await otherPage.goto(url);
    await otherPage.locator(".file-list ::-p-text(gres.conf)").click();
    await otherPage.waitForSelector(".editor >>> ::-p-text(0-23)");
  }
});
