// The links into and within the manual, and its layout on a phone.

import assert from "node:assert/strict";
import { selectExample } from "./actions.js";
import { createPageTest } from "./harness.js";

const test = createPageTest();

function getLinkUrls(page) {
  return page
    .locator("a[href], img")
    .evaluateAll((elements) => elements.map((element) => element.href ?? element.src));
}

test("every link of the manual and of a finding resolves", async ({ page, site }) => {
  await selectExample(page, "Drained with 0 < 4");
  // The loop also visits the URLs that it adds.
  const urls = new Set(await getLinkUrls(page));
  for (const url of urls) {
    const { origin, pathname, hash } = new URL(url);
    if (origin !== site.origin) {
      continue;
    }
    const response = await page.request.get(url);
    assert.ok(response.ok(), url);
    if (!pathname.includes("/manual/") || !pathname.endsWith(".html")) {
      continue;
    }
    await page.goto(url);
    if (hash) {
      assert.equal(await page.locator(`[id="${hash.slice(1)}"]`).count(), 1, url);
    }
    for (const linkUrl of await getLinkUrls(page)) {
      urls.add(linkUrl);
    }
  }
  assert.ok(urls.size > 15);
});

test(
  "no page of the manual scrolls sideways on a phone",
  async ({ page, site }) => {
    await page.goto(`${site.origin}/gresmap/manual/index.html`);
    const urls = await page.locator("nav a").evaluateAll((links) => links.map((link) => link.href));
    const manualUrls = urls.filter((url) => url.includes("/manual/"));
    assert.ok(manualUrls.length > 5);
    for (const url of manualUrls) {
      await page.goto(url);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, url);
    }
  },
  { viewport: { width: 360, height: 800 } },
);
