// Embeds, in the sites that MkDocs Material and Sphinx build from tests/browser/sites.

import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  clickButton,
  downloadText,
  getGpuAllocations,
  getRequestResult,
  openTab,
  pasteText,
  readClipboard,
  setRequest,
  SAMPLE_PASTE,
} from "./actions.js";
import { createPageTest, INSECURE_HOST, resolveRepositoryPath } from "./harness.js";
import { buildMkdocsSite, buildSphinxSite } from "./sites.js";

/** The harness serves this directory at /docs/. */
const OUTPUT_DIRECTORY = resolveRepositoryPath("target/embeds");

function getStyleValue(locator, property) {
  return locator
    .first()
    .evaluate((element, name) => getComputedStyle(element).getPropertyValue(name), property);
}

function serializeHostState(page) {
  return page.evaluate(() =>
    JSON.stringify([location.href, history.state, localStorage, sessionStorage]),
  );
}

buildMkdocsSite(OUTPUT_DIRECTORY);
buildSphinxSite(OUTPUT_DIRECTORY);
const test = createPageTest();

// Each site has a `whatif` embed at the top, and a `map` embed far below it.
for (const generator of ["mkdocs", "sphinx"]) {
  const pageOptions = { url: `/docs/${generator}/` };

  test(
    `in ${generator}, only the requests are editable, and the host page is unaffected`,
    async ({ page }) => {
      const embed = page.locator("gres-map").first();
      const initialHostState = await serializeHostState(page);
      assert.deepEqual(await getGpuAllocations(embed), ["A", "A", "B", "B"]);
      assert.equal(await embed.locator("textarea").count(), 2);

      await embed.getByLabel("Request B").fill("");
      // Both themes bind "s" or "/" to their search.
      await embed.getByLabel("Request B").pressSequentially("--gpus=4 -o /s");
      assert.deepEqual(await getGpuAllocations(embed), ["AB", "AB", "B", "B"]);
      assert.equal(await serializeHostState(page), initialHostState);

      assert.ok(
        await embed.evaluate((element) => element.offsetWidth <= element.parentElement.clientWidth),
      );
      assert.equal(await getStyleValue(embed.locator("button"), "font-size"), "13px");
      assert.equal(await getStyleValue(embed.locator("button"), "letter-spacing"), "normal");
      assert.notEqual(await getStyleValue(page.locator("h1"), "font-size"), "20px");
    },
    pageOptions,
  );

  test(
    `in ${generator}, a second embed loads when scrolled to, and shares the download`,
    async ({ page, requestUrls }) => {
      const embed = page.locator("gres-map").nth(1);
      assert.equal(await embed.locator("[data-gpu]").count(), 0);
      await embed.scrollIntoViewIfNeeded();
      await embed.locator("[data-gpu]").first().waitFor();
      assert.deepEqual(await getGpuAllocations(embed), ["", ""]);
      assert.equal(await embed.locator("textarea").count(), 0);
      assert.equal(requestUrls.filter((url) => url.includes("gresmap-web_bg")).length, 1);
      assert.ok(!requestUrls.some((url) => /editor\.js|gresmap-deferred/.test(url)));
    },
    pageOptions,
  );
}

test(
  "an embed follows the site's theme switch",
  async ({ page }) => {
    const content = page.locator("gres-map .gresmap");
    assert.equal(await getStyleValue(content, "color"), "rgb(27, 35, 48)");
    await page.getByTitle("Dark").click();
    await page.waitForFunction(
      () => document.querySelector("gres-map").shadowRoot.firstChild.style.colorScheme === "dark",
    );
    assert.equal(await getStyleValue(content, "color"), "rgb(228, 233, 241)");
  },
  { url: "/docs/mkdocs/" },
);

/** Opens a page with `body`, on the server's `origin`. Its data file is example.json. */
async function openHostPage(page, origin, body) {
  cpSync(join(OUTPUT_DIRECTORY, "mkdocs/cluster.json"), join(OUTPUT_DIRECTORY, "example.json"));
  const html = `<!doctype html><link rel="icon" href="data:,">${body}`;
  writeFileSync(join(OUTPUT_DIRECTORY, "host.html"), html);
  await page.goto(`${origin}/docs/host.html`);
}

function formatScript(siteUrl) {
  return `<script src="${siteUrl}/embed.js" defer></script>`;
}

test("the Embed tab's snippet and frame work unmodified", async ({ page, site }) => {
  await pasteText(page, SAMPLE_PASTE);
  await clickButton(page, "Share");
  await openTab(page, "Embed");
  const clusterJson = await downloadText(page, "Download cluster.json");
  assert.doesNotMatch(clusterJson, /admin@login|UpTime/);
  writeFileSync(join(OUTPUT_DIRECTORY, "cluster.json"), clusterJson);

  await clickButton(page, "Copy snippet");
  const snippet = await readClipboard(page);
  await clickButton(page, "Copy frame");
  const frame = await readClipboard(page);
  const invalidEmbed = '<gres-map src="cluster.json" view="sideways"></gres-map>';
  await openHostPage(page, site.origin, invalidEmbed + snippet + frame);
  await page.getByText('and not "sideways"').waitFor();
  assert.match(await getRequestResult(page, "A"), /RUNNING on vega3/);
  await page.locator("iframe").scrollIntoViewIfNeeded();
  assert.match(await getRequestResult(page.frameLocator("iframe"), "A"), /RUNNING on vega3/);
});

test("without CORS, the error names it for the site and for the data", async ({
  page,
  site,
  errors,
}) => {
  const otherOrigin = site.getOrigin(INSECURE_HOST);
  for (const body of [
    `${formatScript(`${otherOrigin}/gresmap`)}<gres-map src="example.json"></gres-map>`,
    `${formatScript("/gresmap")}<gres-map src="${otherOrigin}/docs/example.json"></gres-map>`,
  ]) {
    await openHostPage(page, site.origin, body);
    const message = await page.getByRole("alert").innerText();
    assert.match(message, /gresmap\.test.*CORS.*Access-Control-Allow-Origin/);
  }
  await page.goto("about:blank");
  const otherErrors = errors.splice(0).filter((error) => !/CORS policy|ERR_FAILED/.test(error));
  assert.deepEqual(otherErrors, []);
});

test("with CORS, the view `all` has a working editor and Share dialog", async ({ page, site }) => {
  const script = formatScript(`${site.getOrigin(INSECURE_HOST)}/cors`);
  await openHostPage(page, site.origin, `${script}<gres-map src="example.json" view="all">`);
  await page.locator(".file-pane .cm-editor").waitFor();
  assert.equal(await getStyleValue(page.locator(".cm-editor"), "display"), "flex");
  await setRequest(page, "A", "--gpus=4");
  assert.deepEqual(await getGpuAllocations(page), ["A", "A", "AB", "AB"]);

  await page.locator(".file-pane .cm-line").first().click();
  await page.keyboard.press("Control+End");
  await page.keyboard.type("\nColour=red");
  await page.locator(".file-list .count.error").waitFor();
  await clickButton(page, "Share");
  await clickButton(page, "Copy link");
  assert.match(await readClipboard(page), /\/cors\/#z1\./);
});

test("an embed has the full width of a flex container", async ({ page, site }) => {
  const embed = '<gres-map src="example.json" view="map"></gres-map>';
  for (const [style, content] of [
    ["", embed],
    ["", `<div>${embed}</div>`],
    ["flex-direction: column; align-items: center", embed],
  ]) {
    const container = `<div style="display: flex; width: 700px; ${style}">${content}</div>`;
    await openHostPage(page, site.origin, formatScript("/gresmap") + container);
    await page.locator("[data-gpu]").first().waitFor();
    assert.equal((await page.locator(".gresmap").boundingBox()).width, 700, container);
  }
});
