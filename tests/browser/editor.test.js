// The editor: navigation from a finding, undo, fixes, search, hover and completion.

import assert from "node:assert/strict";
import { clickButton, downloadFile, openFile, pasteText, SAMPLE_PASTE } from "./actions.js";
import { createPageTest, OFFLINE_URL } from "./harness.js";

const test = createPageTest();

function generateNodeLines(nodeCount) {
  return Array.from({ length: nodeCount }, (_, index) => `NodeName=n${index + 1} CPUs=8`);
}

function locateLine(page, text) {
  return page.locator(".file-pane .cm-line", { hasText: new RegExp(RegExp.escape(text)) });
}

async function isInsideEditor(page, locator) {
  const inner = await locator.boundingBox();
  const outer = await page.locator(".file-pane .editor").boundingBox();
  const isInsideRow = inner.x >= outer.x && inner.x + inner.width <= outer.x + outer.width;
  return isInsideRow && inner.y >= outer.y && inner.y + inner.height <= outer.y + outer.height;
}

test("a pasted file's lines are numbered from its own top", async ({ page }) => {
  const line = "Name=gpu File=/dev/nvidia[0-3] Cores=0-";
  await pasteText(page, `${SAMPLE_PASTE}$ cat gres.conf\n${line}5`);
  const finding = page.locator("[data-rule=cores-not-a-socket]");
  await finding.getByRole("button", { name: "gres.conf, line 1" }).click();
  await page.keyboard.press("End");
  await page.keyboard.press("Backspace");
  await page.keyboard.type("23\n# fixed");
  await finding.waitFor({ state: "detached" });
  assert.equal(await downloadFile(page, "gres.conf"), `${line}23\n# fixed`);
});

test("a finding's link moves the cursor and the view, every time", async ({ page }) => {
  const lines = generateNodeLines(1000);
  lines[599] += ` Features=${"a,".repeat(150)}z Colour=red`;
  await pasteText(page, lines.join("\n"));
  for (let repetition = 0; repetition < 2; repetition++) {
    await clickButton(page, "slurm.conf, line 600");
    assert.ok(await isInsideEditor(page, page.locator(".cm-lintRange-error").first()));
    assert.match(await page.evaluate(() => getSelection().toString()), /Colour/);
    await page.keyboard.press("Control+Home");
    await locateLine(page, "NodeName=n1 ").waitFor();
  }
});

test("the cursor stays on its line through typing and undo", async ({ page }) => {
  const lines = generateNodeLines(500);
  await pasteText(page, lines.join("\n"));
  await locateLine(page, "NodeName=n1 ").hover();
  await page.mouse.wheel(0, 395 * 18);
  await locateLine(page, "NodeName=n401 ").click({ position: { x: 300, y: 9 } });
  await page.keyboard.type(" Weight=1");
  await page.keyboard.press("Control+z");
  await page.keyboard.type(" Weight=2");
  assert.ok(await isInsideEditor(page, locateLine(page, "Weight=2")));
  lines[400] += " Weight=2";
  assert.equal(await downloadFile(page, "slurm.conf"), lines.join("\n"));
});

test("typing replaces a selection that has several colours", async ({ page }) => {
  await pasteText(page, "GresTypes=gpu # Kept\nNodeName=n1 CPUs=8");
  await page.getByLabel("Edit slurm.conf").press("Shift+End");
  await page.keyboard.type("# None");
  assert.equal(await downloadFile(page, "slurm.conf"), "# None\nNodeName=n1 CPUs=8");
});

test("each file keeps its own undo history", async ({ page }) => {
  const original = await downloadFile(page, "slurm.conf");
  await page.getByLabel("Edit slurm.conf").pressSequentially("# First");
  await openFile(page, "gres.conf");
  await page.getByLabel("Edit gres.conf").pressSequentially("# Second");
  await openFile(page, "slurm.conf");
  await page.getByLabel("Edit slurm.conf").press("Control+z");
  assert.equal(await downloadFile(page, "slurm.conf"), original);
  assert.match(await downloadFile(page, "gres.conf"), /# Second/);
});

test("undo in a file never brings back the text of a removed one", async ({ page }) => {
  const gresConf = await downloadFile(page, "gres.conf");
  await openFile(page, "slurm.conf");
  await clickButton(page, "Remove this file");
  await page.getByLabel("Edit gres.conf").press("Control+z");
  assert.equal(await downloadFile(page, "gres.conf"), gresConf);
});

test("mixed line endings survive an edit", async ({ page }) => {
  const text = "GresTypes=gpu\r\nNodeName=n1 CPUs=8\nNodeName=n2 CPUs=8\r\n";
  await pasteText(page, text);
  await page.getByLabel("Edit slurm.conf").press("Control+End");
  await page.keyboard.type("#");
  assert.equal(await downloadFile(page, "slurm.conf"), `${text}#`);
});

test("an underline offers its fix, which the editor's undo reverts", async ({ page }) => {
  const text = "# É\nGresType=gpu\nNodeName=n1 CPUs=8\n";
  await pasteText(page, text);
  await page.locator(".cm-lintRange-error").first().hover();
  await page.locator(".cm-tooltip").getByRole("button", { name: /Fix: / }).click();
  assert.equal(await downloadFile(page, "slurm.conf"), text.replace("GresType", "GresTypes"));
  await page.getByLabel("Edit slurm.conf").press("Control+z");
  assert.equal(await downloadFile(page, "slurm.conf"), text);
});

test("search finds a line that is out of view", async ({ page }) => {
  await pasteText(page, generateNodeLines(900).join("\n"));
  await page.getByLabel("Edit slurm.conf").press("Control+f");
  await page.keyboard.type("n765 ");
  await page.keyboard.press("Enter");
  assert.ok(await isInsideEditor(page, locateLine(page, "NodeName=n765 ")));
});

for (const [name, url] of Object.entries({ page: undefined, "offline file": OFFLINE_URL })) {
  test(
    `in the ${name}, keys are documented and completed from the schema`,
    async ({ page }) => {
      await page.locator(".keyword", { hasText: "DefMemPerCPU" }).hover();
      assert.match(await page.locator(".documentation").innerText(), /memory/i);

      await page.getByLabel("Edit slurm.conf").press("Control+End");
      await page.keyboard.type("SchedulerTy");
      await page.getByRole("option", { name: "SchedulerType=" }).click();
      await page.keyboard.type("back");
      await page.getByRole("option", { name: "sched/backfill" }).click();
      assert.match(await downloadFile(page, "slurm.conf"), /\nSchedulerType=sched\/backfill$/);
    },
    { url },
  );
}
