// Accessibility in both themes, use by keyboard, and the layout on narrow screens.

import assert from "node:assert/strict";
import {
  assertInViewport,
  clickButton,
  findAxeViolations,
  openTab,
  pasteText,
  SAMPLE_PASTE,
  selectExample,
} from "./actions.js";
import { createPageTest } from "./harness.js";

const test = createPageTest();

const JOB_PANELS = ["Timeline", "Build a request", "Sweep", "Per-GPU limits", "Tables"];
const SHARE_TABS = ["Link", "Embed", "Report", "Save"];
const EXAMPLES = ["An HGX node", "MIG and shards", "Drained with 0 < 4", "NPS4 breaks on upgrade"];
const PHONE_VIEWPORT = { width: 390, height: 800 };

/** Opens each tab, panel and dialog, and calls `checkView` with its name. */
async function visitViews(page, checkView) {
  for (const panel of JOB_PANELS) {
    await clickButton(page, panel);
    await checkView(panel);
  }
  for (const example of EXAMPLES) {
    await selectExample(page, example);
    await checkView(example);
  }
  for (const tab of ["Findings", "Tickets", "Usage", "Generated files", "Cluster"]) {
    await openTab(page, tab);
    await checkView(tab);
  }
  await pasteText(page, "AutoDetect=nvml\n");
  await pasteText(page, `${SAMPLE_PASTE}$ cat gres.conf\nAutoDetect=off\n`);
  await checkView("a replaced file");
  for (const dialog of ["What to paste", "Plan nodes", "Workspaces"]) {
    await clickButton(page, dialog);
    await checkView(dialog);
    await clickButton(page, "Close");
  }
  await clickButton(page, "Share");
  for (const tab of SHARE_TABS) {
    await openTab(page, tab);
    await checkView(tab);
  }
}

function getFocusedName(page) {
  return page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.innerText);
}

for (const colorScheme of ["light", "dark"]) {
  test(
    `axe finds no violation in the ${colorScheme} theme`,
    async ({ page, site }) => {
      await visitViews(page, async (name) => {
        assert.deepEqual(await findAxeViolations(page), [], name);
      });
      await page.goto(`${site.origin}/gresmap/manual/index.html`);
      assert.deepEqual(await findAxeViolations(page), [], "the manual");
    },
    { colorScheme },
  );
}

test(
  "the page does not scroll horizontally on a phone",
  async ({ page }) => {
    await visitViews(page, async (name) => {
      const scrollWidth = await page.evaluate(() => document.documentElement.scrollWidth);
      assert.equal(scrollWidth, PHONE_VIEWPORT.width, name);
    });
  },
  { viewport: PHONE_VIEWPORT },
);

test(
  "on a phone, the Paste box and the start of its results are on the first screen",
  async ({ page }) => {
    await pasteText(page, SAMPLE_PASTE);
    await assertInViewport(page.getByLabel("Paste", { exact: true }));
    await assertInViewport(page.getByText("RUNNING on vega3"));
  },
  { viewport: PHONE_VIEWPORT },
);

test(
  "the privacy line is whole at 1280 px",
  async ({ page }) => {
    const line = page.getByText("Nothing leaves this page.");
    assert.ok(await line.evaluate((element) => element.scrollWidth <= element.clientWidth));
    await assertInViewport(line);
  },
  { viewport: { width: 1280, height: 720 } },
);

test("the release menu, the tabs and dialogs keep the keyboard's focus", async ({ page }) => {
  const releaseMenu = page.getByLabel("Slurm", { exact: true });
  await releaseMenu.focus();
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  assert.equal(await releaseMenu.inputValue(), "25.11");
  assert.equal(await getFocusedName(page), "Slurm");

  await page.getByRole("tab", { selected: true }).focus();
  await page.keyboard.press("ArrowRight");
  await page.getByRole("tabpanel", { name: "Findings" }).waitFor();
  assert.match(await getFocusedName(page), /^Findings/);

  await page.getByRole("button", { name: "Workspaces" }).press("Enter");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("Escape");
  assert.equal(await getFocusedName(page), "Workspaces");
});

test("the splitter follows the pointer and the arrow keys", async ({ page }) => {
  const splitter = page.getByRole("separator");
  await splitter.hover();
  await page.mouse.down();
  await page.mouse.move(700, 400);
  await page.mouse.up();
  const draggedBox = await splitter.boundingBox();
  assert.ok(Math.abs(draggedBox.x - 700) < 15);
  await splitter.press("ArrowLeft");
  assert.ok((await splitter.boundingBox()).x < draggedBox.x);
});
