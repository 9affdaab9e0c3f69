// User actions and queries that several test files share. `page` may also be a locator of an embed.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import axe from "axe-core";

/** Hardware output of the node vega3, whose device minors are the reverse of its PCI order. */
export const SAMPLE_PASTE = await readFile(new URL("reversed-minors.txt", import.meta.url), "utf8");

/** Waits until the editors are loaded, and the results match the input. */
export async function waitUntilIdle(page) {
  await page.locator('[aria-busy="true"], [inert]').first().waitFor({ state: "detached" });
  await page.locator(".editor:not(:has(.cm-editor))").first().waitFor({ state: "detached" });
}

export async function clickButton(page, name) {
  await page.getByRole("button", { name, exact: true }).click();
  await waitUntilIdle(page);
}

/** `name` is the start of the label of a tab. */
export async function openTab(page, name) {
  await page.getByRole("tab", { name }).click();
  await waitUntilIdle(page);
}

/** Pastes `text` from the clipboard with the keyboard, wherever the focus is. */
export async function pressPaste(page, text) {
  await page.evaluate((content) => navigator.clipboard.writeText(content), text);
  await page.keyboard.press("Control+V");
  await waitUntilIdle(page);
}

/** Clicks the Paste box, and pastes `text` from the clipboard. */
export async function pasteText(page, text) {
  await page.getByLabel("Paste", { exact: true }).click();
  await pressPaste(page, text);
}

/** Drops the files and directories at `paths` on the page, as a file manager does. */
export async function dropPaths(page, paths) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files: paths, dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await session.send("Input.dispatchDragEvent", {
      type,
      x: 200,
      y: 500,
      data,
    });
  }
  await session.detach();
}

/** Replaces the text of request "A" or "B", which it adds if necessary. */
export async function setRequest(page, requestName, text) {
  await page.locator("[data-request=A]").waitFor();
  if ((await page.locator(`[data-request=${requestName}]`).count()) === 0) {
    await clickButton(page, "Compare");
  }
  await page.getByLabel(`Request ${requestName}`, { exact: true }).press("Control+A");
  await (text ? page.keyboard.insertText(text) : page.keyboard.press("Backspace"));
  await waitUntilIdle(page);
}

/** Returns the text of a short request, which is in an editor or a text area. */
export function getRequest(page, requestName) {
  return page.getByLabel(`Request ${requestName}`, { exact: true }).evaluate((field) => {
    const lines = [...field.querySelectorAll(".cm-line:not(:has(.cm-placeholder))")];
    return field.value ?? lines.map((line) => line.textContent).join("\n");
  });
}

export async function listFileTitles(page) {
  await waitUntilIdle(page);
  return page.locator(".file-list .title").allTextContents();
}

/** Opens the first file with this title in the editor. */
export async function openFile(page, title) {
  await page.locator(".file-list").getByTitle(title, { exact: true }).first().click();
  await waitUntilIdle(page);
}

/** Returns the downloaded text of the first file with this title. */
export async function downloadFile(page, title) {
  await openFile(page, title);
  return downloadText(page, "Download this file");
}

export async function selectExample(page, label) {
  await page.getByLabel("Example", { exact: true }).selectOption({ label });
  await waitUntilIdle(page);
}

/** Clicks a button, and returns the text of the file that it downloads. */
export async function downloadText(page, buttonName) {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    clickButton(page, buttonName),
  ]);
  return readFile(await download.path(), "utf8");
}

/** Fails unless the whole element is visible without scrolling. */
export async function assertInViewport(locator) {
  const box = await locator.boundingBox();
  const { width, height } = locator.page().viewportSize();
  const isInside = box.x >= 0 && box.x + box.width <= width && box.y >= 0;
  assert.ok(isInside && box.y + box.height <= height, `${locator} is at ${JSON.stringify(box)}`);
}

export function readClipboard(page) {
  return page.evaluate(() => navigator.clipboard.readText());
}

/** Returns the text of the result of request "A" or "B". */
export async function getRequestResult(page, requestName) {
  await waitUntilIdle(page);
  await page.locator(`[data-request=${requestName}]`).waitFor();
  const parts = page.locator(`[data-request=${requestName}], [data-details=${requestName}]`);
  return (await parts.allInnerTexts()).join("\n");
}

/** Returns the requests that each GPU of the map is allocated to: "", "A", "B" or "AB". */
export async function getGpuAllocations(page) {
  await waitUntilIdle(page);
  return page
    .locator(".map")
    .evaluateAll((maps) =>
      maps.flatMap((map) =>
        [...map.querySelectorAll("[data-gpu]")]
          .sort((first, second) => first.dataset.gpu - second.dataset.gpu)
          .map((gpu) => gpu.dataset.held),
      ),
    );
}

/** Returns a line for each of the first three elements in `selector` that violate each axe rule. */
export async function findAxeViolations(page, selector = "html") {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(
    (context) => window.axe.run(context, { preload: false }),
    selector,
  );
  return violations.flatMap(({ id, nodes }) =>
    nodes.slice(0, 3).map(({ html }) => `${id}: ${html.slice(0, 160)}`),
  );
}
