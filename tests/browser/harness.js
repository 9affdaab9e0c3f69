// Serves dist/ on loopback under a sub-path, as GitHub Pages does, and opens it in Chromium.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { chromium } from "playwright-core";

import { waitUntilIdle } from "./actions.js";

const TIMEOUT_MS = 20_000;

// There is deliberately no entry for wasm, whose media type many servers do not know.
const MEDIA_TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
};

// From the first segment of a URL's path to the directory that is served there. Only /cors/ allows
// other origins to read it, and only /gzip/ is compressed.
const SERVED_DIRECTORIES = new Map([
  ["gresmap", "dist"],
  ["cors", "dist"],
  ["gzip", "dist"],
  ["docs", "target/embeds"],
  ["users", "target/user-site"],
]);

/** Returns the absolute path of a file that is given relative to the repository's root. */
export function resolveRepositoryPath(...segments) {
  return join(import.meta.dirname, "../..", ...segments);
}

/** The browser resolves this name to the test server, as an origin that is not a secure context. */
export const INSECURE_HOST = "gresmap.test";
export const PAGE_URL = "/gresmap/";
export const OFFLINE_URL = pathToFileURL(resolveRepositoryPath("dist/gresmap-offline.html")).href;

const gzippedBodyByPath = new Map();

/** Responds as GitHub Pages does: with gzip, and with the media type of wasm. */
function sendGzipped(response, filePath, body, mediaType) {
  response.writeHead(200, {
    "content-type": filePath.endsWith(".wasm") ? "application/wasm" : mediaType,
    "content-encoding": "gzip",
  });
  response.end(gzippedBodyByPath.getOrInsertComputed(filePath, () => gzipSync(body)));
}

async function handleRequest(request, response) {
  const { pathname } = new URL(request.url, "http://localhost");
  const filePath = pathname.endsWith("/") ? `${pathname}index.html` : pathname;
  const [, prefix, ...segments] = filePath.split("/");
  const directory = SERVED_DIRECTORIES.get(prefix);
  if (!directory) {
    response.writeHead(404).end();
    return;
  }
  try {
    const body = await readFile(resolveRepositoryPath(directory, ...segments));
    const mediaType = MEDIA_TYPES[extname(filePath)] ?? "text/plain";
    if (prefix === "gzip") {
      sendGzipped(response, filePath, body, mediaType);
      return;
    }
    if (prefix === "cors") {
      response.setHeader("access-control-allow-origin", "*");
    }
    response.writeHead(200, { "content-type": mediaType }).end(body);
  } catch {
    response.writeHead(404).end();
  }
}

/** An HTTP server for the built site, and a browser. Declare it with `await using`. */
export class TestSite {
  #server;
  #browser;

  constructor(server, browser) {
    this.#server = server;
    this.#browser = browser;
    this.origin = this.getOrigin("127.0.0.1");
  }

  getOrigin(host) {
    return `http://${host}:${this.#server.address().port}`;
  }

  static async start() {
    const browser = await chromium.launch({
      executablePath: process.env.CHROMIUM,
      args: [`--host-resolver-rules=MAP ${INSECURE_HOST} 127.0.0.1`, "--no-proxy-server"],
    });
    const server = createServer(handleRequest).listen(0, "127.0.0.1");
    await once(server, "listening");
    return new TestSite(server, browser);
  }

  /**
   * Opens `url` in a new browser context, and waits for the app. The returned `errors` collects
   * uncaught exceptions and console errors, and `requestUrls` the URL of every request.
   */
  async openPage({ url = PAGE_URL, ...contextOptions } = {}) {
    const context = await this.#browser.newContext({
      viewport: { width: 1366, height: 768 },
      permissions: ["clipboard-read", "clipboard-write"],
      ...contextOptions,
    });
    context.setDefaultTimeout(TIMEOUT_MS);
    const page = await context.newPage();

    const errors = [];
    const requestUrls = [];
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("console", (message) => {
      if (message.type() === "error") {
        errors.push(message.text());
      }
    });
    page.on("request", (request) => requestUrls.push(request.url()));

    await page.goto(new URL(url, this.origin).href);
    await page.locator(".gresmap[aria-busy]").first().waitFor();
    await waitUntilIdle(page);
    return { page, errors, requestUrls };
  }

  async [Symbol.asyncDispose]() {
    await this.#browser.close();
    this.#server.close();
  }
}

/**
 * Starts one site for the calling test file, and returns `test(name, body, pageOptions)`.
 *
 * Each body gets `{ page, site, errors, requestUrls }` for a new page. The test fails unless
 * `errors` is empty at the end, so a body must remove the errors that it expects.
 */
export function createPageTest() {
  let site;
  before(async () => {
    site = await TestSite.start();
  });
  after(() => site?.[Symbol.asyncDispose]());

  return (name, body, pageOptions) =>
    test(name, async (testContext) => {
      const { page, errors, requestUrls } = await site.openPage(pageOptions);
      testContext.after(() => page.context().close());
      await body({ page, site, errors, requestUrls });
      assert.deepEqual(errors, []);
    });
}
