// The user view and the pages of `gresmap docs`, in the MkDocs site and from the Share dialog.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { strFromU8, unzipSync } from "../../web/node_modules/fflate/esm/index.mjs";
import {
  clickButton,
  downloadText,
  findAxeViolations,
  openTab,
  readClipboard,
  selectExample,
  setRequest,
} from "./actions.js";
import { createPageTest, resolveRepositoryPath } from "./harness.js";
import { buildMkdocsSite } from "./sites.js";

const PHONE_VIEWPORT = { width: 390, height: 844 };
const USER_VIEW = { url: "/users/mkdocs/jobs/" };
const NOTE = "Jobs of <4 hours *start* sooner.";

const pagesDirectory = buildMkdocsSite(resolveRepositoryPath("target/user-site"));
const test = createPageTest();

function getScript(page) {
  return page.getByLabel("The job script").inputValue();
}

function listOptions(page, label) {
  return page.getByLabel(label, { exact: true }).locator("option").allTextContents();
}

/** Fails if the page, or a table or a map in it, scrolls horizontally, or if axe finds a fault. */
async function assertFitsPhone(page, name) {
  const containers = page.locator("html, .md-typeset__scrollwrap, .md-typeset table, .viewport");
  const overflows = await containers.evaluateAll((elements) =>
    elements.filter((item) => item.scrollWidth > item.clientWidth).map((item) => item.tagName),
  );
  assert.deepEqual(overflows, [], name);
  assert.deepEqual(await findAxeViolations(page, "article"), [], name);
}

test(
  "the form writes a script that runs, and the map has its tasks",
  async ({ page }) => {
    assert.deepEqual(await listOptions(page, "Partition"), ["train", "interactive"]);
    await page.getByLabel("Account").selectOption("biology");
    assert.deepEqual(await listOptions(page, "QOS"), ["default", "normal", "short"]);
    await page.getByLabel("Account").selectOption("physics");
    await page.getByLabel("QOS").selectOption("long");
    await page.getByText("at most 7-00:00:00").waitFor();
    await page.getByLabel("Time limit").pressSequentially("3d");
    await page.getByLabel("Nodes", { exact: true }).fill("2");
    await page.getByLabel("GPUs per node").fill("2");
    await page.getByText(/It gets 4 GPUs, .* on 2 nodes/).waitFor();

    await clickButton(page, "Copy the script");
    assert.match(await readClipboard(page), /--account=physics.*--qos=long.*--time=3-00:00:00/s);
    await page.getByLabel("Node", { exact: true }).selectOption("train02");
    assert.deepEqual(await page.locator("[data-gpu] .task").allTextContents(), [
      "task 2",
      "task 3",
    ]);
    const text = await page.locator(".user-view").textContent();
    assert.doesNotMatch(text, /IDX|gres\.conf|Slurm's index|acceptance|alice|Findings|Timeline/);
  },
  USER_VIEW,
);

test(
  "a job that would not run says what to change, and the change can be applied",
  async ({ page }) => {
    await page.getByLabel("Time limit").fill("3d");
    await page.getByText("would stay pending (QOSMaxWallDurationPerJobLimit)").waitFor();
    assert.equal(await page.locator("[data-gpu]").count(), 0);
    await clickButton(page, "Change the script");
    await page.getByText("This job can run.").waitFor();
    assert.match(await getScript(page), /--time=2-00:00:00/);
  },
  USER_VIEW,
);

test(
  "a correction changes the form, and no edited script is overwritten",
  async ({ page }) => {
    await page.getByLabel("The job script").fill("srun -G1 first.py");
    await clickButton(page, "Build a job");
    const nodeCount = page.getByLabel("Nodes", { exact: true });
    await nodeCount.fill("8");
    await page.getByLabel("GPUs per node").fill("4");
    await clickButton(page, "Change the script");
    await page.getByText(/It gets 16 GPUs, 128 cores .* on 4 nodes/).waitFor();
    assert.equal(await nodeCount.inputValue(), "4");

    await page.getByLabel("The job script").fill("srun -G1 second.py");
    await page.getByRole("button", { name: "Edited script", exact: true }).click();
    assert.equal(await getScript(page), "srun -G1 first.py");
    await clickButton(page, "Edited script 2");
    assert.equal(await getScript(page), "srun -G1 second.py");
  },
  USER_VIEW,
);

test(
  "notes stay text, presets load, and an edit survives a change of preset",
  async ({ page }) => {
    assert.deepEqual(await page.locator(".user-view .note").allTextContents(), [
      NOTE,
      "Ask the help desk for <b>more</b> than two days.",
    ]);
    await clickButton(page, "Fine-tuning");
    assert.match(await getScript(page), /^#!\/bin\/bash\n#SBATCH --ntasks=2/);
    await page.getByText(/It gets 2 GPUs/).waitFor();
    await page.getByLabel("The job script").press("Control+End");
    await page.keyboard.type(" --epochs 3");
    await clickButton(page, "Shell");
    assert.equal(await getScript(page), "srun -G1 --pty bash");
    await clickButton(page, "Edited script");
    assert.match(await getScript(page), /tune\.py --epochs 3$/);
  },
  USER_VIEW,
);

for (const theme of ["light", "dark"]) {
  test(
    `on a phone, the user view fits and is accessible in the ${theme} theme`,
    async ({ page }) => {
      if (theme === "dark") {
        await page.getByTitle("Dark").click();
        await page.locator('gres-map div[style*="dark"]').waitFor();
      }
      await page.getByLabel("GPUs per node").fill("4");
      await page.getByText("The tasks on train01").click();
      await assertFitsPhone(page, "a job that runs");
      await page.getByLabel("GPUs per node").fill("9");
      await page.getByText("Slurm rejects this job").waitFor();
      await assertFitsPhone(page, "a rejected job");
    },
    { ...USER_VIEW, viewport: PHONE_VIEWPORT },
  );
}

test(
  "on a phone, the generated pages fit, are accessible and link to each other",
  async ({ page, site }) => {
    await page.goto(`${site.origin}/users/mkdocs/gpus/`);
    const article = page.getByRole("article");
    await article.getByText(NOTE).waitFor();
    await assertFitsPhone(page, "partitions");
    for (const [link, expected] of [
      ["Example job scripts", /One shard of a GPU.*--qos=short.*--gres=shard:1/s],
      ["Limits per GPU", /4 × h100, 32 cores\s+8\s+125G/],
      ["Maps of the nodes", /train\[01-08\]/],
    ]) {
      await page.goto(`${site.origin}/users/mkdocs/gpus/`);
      await article.getByRole("link", { name: link }).click();
      await page.waitForURL(/gpus\/\w+\/$/);
      assert.match(await article.innerText(), expected);
      assert.doesNotMatch(await article.innerText(), /acceptance|Generated by/);
      await assertFitsPhone(page, link);
    }
    const images = article.getByRole("img");
    const areLoaded = await images.evaluateAll((items) =>
      items.map((item) => item.naturalWidth > 0),
    );
    assert.deepEqual(areLoaded, [true, true]);
  },
  { ...USER_VIEW, viewport: PHONE_VIEWPORT },
);

test("the Embed tab gives the view, and the same pages as the command line", async ({ page }) => {
  await selectExample(page, "A site for its users");
  await setRequest(page, "A", "srun -G1 --pty bash");
  await clickButton(page, "Share");
  await openTab(page, "Embed");
  await page.getByLabel("Show", { exact: true }).selectOption("user");
  await page.getByLabel("Notes for your users").fill(NOTE);
  await clickButton(page, "Add request A as a preset");
  await page.getByLabel("Title of preset 1").fill("Shell");
  assert.deepEqual(await findAxeViolations(page), []);
  assert.doesNotMatch(await downloadText(page, "Download cluster.json"), /alice|bob/);

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    clickButton(page, "Download pages"),
  ]);
  const archive = unzipSync(readFileSync(await download.path()));
  assert.deepEqual(Object.keys(archive).sort(), readdirSync(pagesDirectory).sort());
  for (const [name, bytes] of Object.entries(archive)) {
    assert.equal(strFromU8(bytes), readFileSync(join(pagesDirectory, name), "utf8"), name);
  }

  await clickButton(page, "Copy frame");
  await page.goto((await readClipboard(page)).match(/src="(.*)"/)[1]);
  await page.getByText(NOTE).waitFor();
  assert.deepEqual(await listOptions(page, "Account"), ["default", "biology", "physics"]);
  await clickButton(page, "Shell");
  await page.getByText("This job can run.").waitFor();
});

test("the workbench's form has the account, the QOS and the time limit", async ({ page }) => {
  await selectExample(page, "A site for its users");
  await clickButton(page, "Build a request");
  await page.getByLabel("Partition").selectOption("interactive");
  await page.getByText("at most 04:00:00").waitFor();
  await page.getByLabel("Account").selectOption("biology");
  await page.getByLabel("Time limit").fill("2h");
  await page.getByLabel("The job script").getByText("--time=02:00:00").waitFor();
  assert.match(await page.getByLabel("The job script").innerText(), /biology.*--qos=short/s);
});
