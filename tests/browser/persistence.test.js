// Work survives a reload, a closed tab or browser, other tabs, and a storage that fails.

import assert from "node:assert/strict";
import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";
import {
  clickButton,
  downloadFile,
  downloadText,
  getRequest,
  listFileTitles,
  openTab,
  pasteText,
  selectExample,
  setRequest,
  waitUntilIdle,
} from "./actions.js";
import { createPageTest, PAGE_URL } from "./harness.js";

const test = createPageTest();

const SLURM_CONF = "ClusterName=lab\nSlurmctldHost=ctl\nNodeName=n1 CPUs=8\n";
const SECRET_CONF = `${SLURM_CONF}AccountingStoragePass=swordfish\n`;

/** Runs in the page. */
function fillSessionStorage() {
  let valueLength = 2 ** 22;
  for (let key = 0; valueLength > 0; key++) {
    try {
      sessionStorage.setItem(key, "x".repeat(valueLength));
    } catch {
      valueLength = Math.floor(valueLength / 2);
    }
  }
}

/** Runs in the page. Its later transactions never commit, and the unload aborts them. */
function blockTransactions() {
  IDBTransaction.prototype.commit = function () {
    const requestCount = () => {
      this.objectStore("workspaces").count().addEventListener("success", requestCount);
    };
    requestCount();
  };
}

/** Runs in the page. */
async function readDatabase() {
  const getResult = (request) =>
    new Promise((resolve) => request.addEventListener("success", () => resolve(request.result)));
  const database = await getResult(indexedDB.open("gresmap"));
  return getResult(database.transaction("workspaces").objectStore("workspaces").getAll());
}

async function visitPage(page, url) {
  await page.goto(url);
  await page.getByLabel("Paste", { exact: true }).waitFor();
  await waitUntilIdle(page);
  return page;
}

async function openSecondTab(page) {
  return visitPage(await page.context().newPage(), page.url());
}

async function appendText(page, text) {
  await page.getByLabel("Edit slurm.conf").press("Control+End");
  await page.keyboard.type(text);
  await waitUntilIdle(page);
}

/** Opens the dialog, which saves the open workspace, and waits until it lists `count` of them. */
async function listWorkspaces(page, count) {
  await clickButton(page, "Workspaces");
  const titles = page.locator(".workspaces li > :first-child");
  await titles.nth(count - 1).waitFor();
  return titles.allInnerTexts();
}

async function openWorkspace(page, title) {
  await clickButton(page, "Workspaces");
  await clickButton(page, title);
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await waitUntilIdle(page);
}

test("work survives closing the browser", async ({ site }) => {
  await using profile = await mkdtempDisposable(join(tmpdir(), "gresmap-"));
  const launchBrowser = () =>
    chromium.launchPersistentContext(profile.path, {
      executablePath: process.env.CHROMIUM,
      permissions: ["clipboard-read", "clipboard-write"],
    });
  {
    await using context = await launchBrowser();
    const page = await visitPage(await context.newPage(), site.origin + PAGE_URL);
    await pasteText(page, SLURM_CONF);
    await appendText(page, "# Edited");
    await page.goto("about:blank");
  }
  await using context = await launchBrowser();
  const page = await visitPage(await context.newPage(), site.origin + PAGE_URL);
  assert.equal(await downloadFile(page, "slurm.conf"), `${SLURM_CONF}# Edited`);
});

test("a save whose transaction is lost is recovered once, without secrets", async ({ page }) => {
  await pasteText(page, SECRET_CONF);
  await listWorkspaces(page, 1);
  await clickButton(page, "Close");
  await page.evaluate(blockTransactions);
  await appendText(page, "# Edited");
  await page.waitForFunction(() => JSON.stringify(localStorage).includes("# Edited"));
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /swordfish/);
  const url = page.url();
  await page.goto("about:blank");

  const secondTab = await visitPage(await page.context().newPage(), url);
  const expected = `${SECRET_CONF.replace("swordfish", "********")}# Edited`;
  assert.equal(await downloadFile(secondTab, "slurm.conf"), expected);
  assert.deepEqual(await listWorkspaces(secondTab, 1), ["lab (open)"]);
  assert.equal(await secondTab.evaluate(() => localStorage.length), 0);
});

test("a workspace is named, left for an example, reopened and deleted", async ({ page }) => {
  await pasteText(page, SLURM_CONF);
  await openTab(page, "Map and jobs");
  await setRequest(page, "A", "-n3");
  assert.deepEqual(await listWorkspaces(page, 1), ["lab (open)"]);
  await page.getByLabel("Name of this workspace").fill("Rack 7");
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  await selectExample(page, "An HGX node");
  await page.reload();

  await openWorkspace(page, "Rack 7");
  assert.equal(await downloadFile(page, "slurm.conf"), SLURM_CONF);
  await openTab(page, "Map and jobs");
  assert.equal(await getRequest(page, "A"), "-n3");
  assert.deepEqual(await listWorkspaces(page, 1), ["Rack 7 (open)"]);
  await clickButton(page, "Delete: Rack 7");
  await clickButton(page, "Delete permanently: Rack 7");
  await page.getByText("This workspace has no files").waitFor();
  assert.deepEqual(await page.evaluate(readDatabase), []);
});

test("two tabs that edit one workspace keep a version each", async ({ page }) => {
  await pasteText(page, SLURM_CONF);
  await listWorkspaces(page, 1);
  await clickButton(page, "Close");
  const secondTab = await openSecondTab(page);
  await appendText(secondTab, "# Second");
  await listWorkspaces(secondTab, 1);
  await appendText(page, "# First");
  await listWorkspaces(page, 2);

  const records = await page.evaluate(readDatabase);
  const texts = records.map((json) => JSON.parse(json).sources[0][1]);
  assert.deepEqual(texts, [`${SLURM_CONF}# Second`, `${SLURM_CONF}# First`]);
});

test("a secret lasts for its tab, and then its line is marked", async ({ page }) => {
  await pasteText(page, SECRET_CONF);
  await selectExample(page, "An HGX node");
  await page.reload();
  await openWorkspace(page, "lab");
  assert.equal(await downloadFile(page, "slurm.conf"), SECRET_CONF);
  assert.doesNotMatch(String(await page.evaluate(readDatabase)), /swordfish/);

  const secondTab = await openSecondTab(page);
  await secondTab.locator(".cm-lintRange", { hasText: "********" }).hover();
  await secondTab.getByText("The value of this secret was not stored").waitFor();
  const expected = SECRET_CONF.replace("swordfish", "********");
  assert.equal(await downloadFile(secondTab, "slurm.conf"), expected);
  assert.match(await secondTab.locator(".notices").innerText(), /Secrets.*slurm\.conf:4/);
});

test("a failure to store is reported, and closing the tab needs a confirmation", async ({
  page,
}) => {
  await page.evaluate(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await pasteText(page, SLURM_CONF);
  await page.getByText("The browser did not store your work").waitFor();
  assert.match(await downloadText(page, "Save gresmap-workspace.json"), /ClusterName=lab/);

  const [dialog] = await Promise.all([
    page.waitForEvent("dialog"),
    page.close({ runBeforeUnload: true }),
  ]);
  assert.equal(dialog.type(), "beforeunload");
  await dialog.dismiss();
});

test("without IndexedDB the page works, and says that it stores nothing", async ({ page }) => {
  await page.addInitScript(() => {
    IDBFactory.prototype.open = () => {
      throw new DOMException("denied", "SecurityError");
    };
  });
  await page.reload();
  await pasteText(page, SLURM_CONF);
  await page.getByText("The browser did not store your work").waitFor();
  page.on("dialog", (dialog) => dialog.accept());
  await page.reload();
  await page.getByText("The browser did not store your work").waitFor();
  assert.equal(await downloadFile(page, "slurm.conf"), SLURM_CONF);
});

test("work and its secrets survive a reload when the session storage is full", async ({ page }) => {
  await page.evaluate(fillSessionStorage);
  await pasteText(page, SECRET_CONF);
  await visitPage(page, page.url());
  await page.reload();
  assert.equal(await downloadFile(page, "slurm.conf"), SECRET_CONF);
});

test("the session storage of version 1 opens whole, with its earlier work", async ({
  page,
  site,
}) => {
  const createDocument = (text) =>
    JSON.stringify({ gresmap: 1, sources: [["", text]], requests: ["-n2", "-n3"] });
  const paste = `$ cat slurm.conf\n${SLURM_CONF}$ cat gres.conf\nAutoDetect=nvml\n`;
  const stored = [paste, "NodeName=earlier CPUs=2"].map(createDocument).join("\n");
  await page.goto(`${site.origin}${PAGE_URL}manual/index.html`);
  await page.evaluate((text) => {
    sessionStorage.clear();
    sessionStorage.setItem("gresmap.workspace", text);
  }, stored);
  await visitPage(page, site.origin + PAGE_URL);

  assert.equal(await downloadFile(page, "slurm.conf +1"), paste);
  await clickButton(page, "Split into files");
  assert.deepEqual(await listFileTitles(page), ["slurm.conf", "gres.conf"]);
  await openTab(page, "Map and jobs");
  assert.equal(await getRequest(page, "B"), "-n3");
  assert.deepEqual(await listWorkspaces(page, 2), ["lab (open)", "earlier"]);
});

test("a saved file opens as a workspace of its own", async ({ page }) => {
  await pasteText(page, SLURM_CONF);
  const json = JSON.stringify({ gresmap: 1, sources: [["a.conf", "NodeName=saved CPUs=2"]] });
  const file = { name: "w.json", mimeType: "application/json", buffer: Buffer.from(json) };
  await clickButton(page, "Workspaces");
  await page.getByLabel("Open a saved file").setInputFiles(file);
  await page.getByLabel("Edit a.conf").waitFor();
  assert.deepEqual(await listWorkspaces(page, 2), ["saved (open)", "lab"]);
});
