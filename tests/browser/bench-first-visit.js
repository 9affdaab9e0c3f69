// Times a first visit until the map is painted, on a slow network with gzip.

import { TestSite } from "./harness.js";

const TARGET_MS = 1200;
const VISIT_COUNT = 5;
const BYTES_PER_SECOND = 20_000_000 / 8;
const LATENCY_MS = 40;

/** Runs in the page, before its scripts. `globalThis.mapTime` resolves when a map is painted. */
function observeFirstMap() {
  const { promise, resolve } = Promise.withResolvers();
  globalThis.mapTime = promise;
  const observer = new MutationObserver(() => {
    if (document.querySelector(".map svg")) {
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    }
  });
  observer.observe(document, { subtree: true, childList: true });
}

/** Returns the milliseconds from the navigation to the map, in a context with empty caches. */
async function measureVisit(browser, url) {
  await using context = await browser.newContext();
  const page = await context.newPage();
  const devtools = await context.newCDPSession(page);
  await devtools.send("Network.enable");
  await devtools.send("Network.emulateNetworkConditions", {
    offline: false,
    latency: LATENCY_MS,
    downloadThroughput: BYTES_PER_SECOND,
    uploadThroughput: BYTES_PER_SECOND,
  });
  await page.addInitScript(observeFirstMap);
  await page.goto(url, { waitUntil: "commit" });
  return Math.round(await page.evaluate(() => globalThis.mapTime));
}

await using site = await TestSite.start();
// This visit makes the server compress each file, which must not be timed.
const { page } = await site.openPage({ url: "/gzip/" });
const browser = page.context().browser();
await page.context().close();

const times = [];
for (let index = 0; index < VISIT_COUNT; index++) {
  times.push(await measureVisit(browser, `${site.origin}/gzip/`));
}
times.sort((left, right) => left - right);
const medianMs = times[Math.floor(VISIT_COUNT / 2)];
console.log(`first visit: ${medianMs} ms median, ${times.at(-1)} worst`);
console.log(`  target of ${TARGET_MS} ms: ${medianMs <= TARGET_MS ? "met" : "MISSED"}`);
