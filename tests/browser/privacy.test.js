// Shared output holds no secret, input is never run as markup, and the page sends no request.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { inflateRawSync } from "node:zlib";
import {
  clickButton,
  downloadText,
  getGpuAllocations,
  listFileTitles,
  openTab,
  setRequest,
  getRequestResult,
  pasteText,
  readClipboard,
  SAMPLE_PASTE,
} from "./actions.js";
import { createPageTest, OFFLINE_URL, PAGE_URL, resolveRepositoryPath } from "./harness.js";

const test = createPageTest();

const GPU_IDENTIFIERS = `    Serial Number : 1324000777
    GPU UUID : GPU-5eed0000-aaaa-bbbb-cccc-000000000001
`;
const SLURM_CONF_WITH_SECRETS = `$ cat slurm.conf
AccountingStoragePass=hunter2
NodeName=vega3 Sockets=2 CoresPerSocket=12 Gres=gpu:a40:4 # rack seven
`;
const PASTE_WITH_SECRETS =
  SAMPLE_PASTE.replace("    Minor", `${GPU_IDENTIFIERS}    Minor`) + SLURM_CONF_WITH_SECRETS;

function decodeShareLink(link) {
  const [, payload] = link.split("#z1.");
  return inflateRawSync(Uint8Array.fromBase64(payload, { alphabet: "base64url" })).toString();
}

test("a link gives the same results, holds no secret, and keeps the recipient's input", async ({
  page,
  site,
}) => {
  await pasteText(page, PASTE_WITH_SECRETS);
  await clickButton(page, "Share");
  await clickButton(page, "Replace host names");
  const link = await page.getByLabel("Share link").inputValue();
  const sharedJson = decodeShareLink(link);
  assert.match(sharedJson, /CoresPerSocket=12/);
  assert.doesNotMatch(sharedJson, /hunter2|1324000777|5eed|vega|admin|login|rack/);

  const { page: recipientPage } = await site.openPage();
  await pasteText(recipientPage, "NodeName=mine CPUs=2");
  const ownTitles = await listFileTitles(recipientPage);
  await recipientPage.goto(link);
  await recipientPage.locator('[data-gpu="3"]').waitFor();
  assert.deepEqual(await getGpuAllocations(recipientPage), await getGpuAllocations(page));
  await clickButton(recipientPage, "Undo");
  assert.deepEqual(await listFileTitles(recipientPage), ownTitles);

  const truncatedLink = link.slice(0, -30);
  await recipientPage.goto(truncatedLink);
  await recipientPage.getByRole("status").getByText("This link is damaged").waitFor();
});

test("the Markdown report has the findings and the results, and no secret", async ({ page }) => {
  const gresConf = "$ cat gres.conf\nName=gpu Type=a40 File=/dev/nvidia[0-3] Cores=0-5";
  await pasteText(page, PASTE_WITH_SECRETS + gresConf);
  await clickButton(page, "Share");
  await openTab(page, "Report");
  await clickButton(page, "Copy as Markdown");
  const report = await readClipboard(page);
  assert.match(report, /cores-not-a-socket.*--gres=gpu:1/s);
  assert.doesNotMatch(report, /hunter2|1324000777|5eed/);
});

test("the first map needs only the files whose size is checked", async ({ page, site }) => {
  const fileList = await readFile(resolveRepositoryPath("crates/xtask/first-load.txt"), "utf8");
  const expectedNames = fileList.trim().split("\n");
  const otherNames = [];
  const newPage = await page.context().newPage();
  // The other requests never complete, so the map cannot depend on them.
  await newPage.route("**", (route) => {
    const name =
      route
        .request()
        .url()
        .replace(site.origin + PAGE_URL, "") || "index.html";
    return expectedNames.includes(name) ? route.continue() : void otherNames.push(name);
  });
  const laterNames = ["editor.js", "gresmap-deferred.wasm"];
  const laterRequests = laterNames.map((name) => newPage.waitForRequest(`**/${name}`));
  await newPage.goto(site.origin + PAGE_URL, { waitUntil: "commit" });
  await Promise.all(laterRequests);
  await newPage.locator("[data-gpu]").first().waitFor();
  assert.deepEqual(otherNames.toSorted(), laterNames);
});

test("pasted markup stays text, and the page sends no request", async ({ page, requestUrls }) => {
  const initialRequestCount = requestUrls.length;
  await pasteText(page, SAMPLE_PASTE.replaceAll("NVIDIA A40", "<img src=x>"));
  await setRequest(page, "A", "'--<img src=y>'");
  assert.match(await page.locator('[data-gpu="0"]').textContent(), /<img src=x>/);
  assert.match(await getRequestResult(page, "A"), /<img src=y>/);
  const exportButton = page.getByRole("button", { name: /^Export .*svg$/ });
  const svg = await downloadText(page, await exportButton.getAttribute("aria-label"));
  assert.doesNotMatch(svg, /<img/);

  const assertNoElements = async () =>
    assert.equal(
      await page.locator("img:not(.cm-widgetBuffer), image, iframe, gres-map").count(),
      0,
    );
  for (const tab of [
    "Findings",
    "Usage",
    "Generated files",
    "Cluster",
    "Changes",
    "Map and jobs",
  ]) {
    await openTab(page, tab);
    await assertNoElements();
  }
  await clickButton(page, "Share");
  for (const tab of ["Link", "Embed", "Report"]) {
    await openTab(page, tab);
    await assertNoElements();
  }

  // The browser fetches the icon whenever it chooses.
  const laterUrls = requestUrls
    .slice(initialRequestCount)
    .filter((url) => !url.endsWith("icon.svg"));
  assert.deepEqual(laterUrls, []);
});

for (const [name, url] of Object.entries({ page: PAGE_URL, "offline file": OFFLINE_URL })) {
  test(
    `the Content-Security-Policy of the ${name} blocks inline scripts`,
    async ({ page, errors }) => {
      await page.evaluate(() => {
        const script = document.createElement("script");
        script.text = "window.inlineScriptRan = true";
        document.head.append(script);
      });
      assert.equal(await page.evaluate(() => window.inlineScriptRan), undefined);
      assert.match(errors.pop(), /Content Security Policy/);
    },
    { url },
  );
}

test(
  "the offline file works from file://, and sends no request",
  async ({ page, requestUrls }) => {
    await pasteText(page, SAMPLE_PASTE);
    await setRequest(page, "A", "--gpus=2");
    assert.deepEqual(await getGpuAllocations(page), ["", "", "A", "A"]);
    const headerDisplay = await page
      .locator("header")
      .evaluate((header) => getComputedStyle(header).display);
    assert.equal(headerDisplay, "flex");
    assert.deepEqual(requestUrls, [page.url()]);
  },
  { url: OFFLINE_URL },
);
