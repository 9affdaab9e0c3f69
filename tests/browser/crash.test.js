// A crash shows the error, and returns the user's input.

import assert from "node:assert/strict";
import { clickButton, listFileTitles, pasteText } from "./actions.js";
import { createPageTest, OFFLINE_URL, PAGE_URL } from "./harness.js";

const test = createPageTest();

const SLURM_CONF = "GresTypes=gpu\nNodeName=n1 CPUs=8 Gres=gpu:4\n";
const PANIC_REPORT = /panicked at \S+\.rs:\d+:\d+:\s.*setAttribute is disabled/s;

/** Causes a real panic: Yew calls `expect` on the result of `setAttribute` when it renders. */
async function triggerPanic(page) {
  await page.evaluate(() => {
    const { setAttribute } = Element.prototype;
    // The editor, which is not rendered by Yew, has no SVG.
    Element.prototype.setAttribute = function (...parameters) {
      if (this instanceof SVGElement) {
        throw new Error("setAttribute is disabled");
      }
      setAttribute.apply(this, parameters);
    };
  });
  await page.getByLabel("Request A").press("End");
  await page.keyboard.insertText(" -c4");
}

/** Removes the errors of a panic: its report, and the traps of the module that it stopped. */
function consumePanicErrors(errors) {
  const [report, ...laterErrors] = errors.splice(0);
  assert.match(report, PANIC_REPORT);
  errors.push(...laterErrors.filter((error) => !/unreachable/.test(error)));
}

async function assertInputIsReturned(page) {
  const returnedInput = await page.getByLabel("Your input is here").inputValue();
  assert.ok(returnedInput.includes(SLURM_CONF));
}

for (const [name, url] of Object.entries({ page: PAGE_URL, "offline file": OFFLINE_URL })) {
  test(
    `a panic in the ${name} shows its message and location`,
    async ({ page, errors }) => {
      await pasteText(page, SLURM_CONF);
      await triggerPanic(page);
      await page.getByText("This is a bug in gresmap").waitFor();
      assert.match(await page.getByLabel("The error").inputValue(), PANIC_REPORT);
      await assertInputIsReturned(page);
      consumePanicErrors(errors);
    },
    { url },
  );
}

test("a panic in an embed shows its message and location", async ({ page, errors }) => {
  await clickButton(page, "Share");
  const { hash } = new URL(await page.getByLabel("Share link").inputValue());
  await page.goto(new URL(`embed.html${hash}`, page.url()).href);
  await page.getByLabel("Request A").waitFor();
  await triggerPanic(page);
  const alert = page.getByRole("alert").filter({ hasText: "could not show this cluster" });
  assert.match(await alert.textContent(), PANIC_REPORT);
  consumePanicErrors(errors);
});

test("a trap without a panic shows the error, and the input can be discarded", async ({
  page,
  errors,
}) => {
  await pasteText(page, SLURM_CONF);
  await page.evaluate(() => reportError(new WebAssembly.RuntimeError("unreachable")));
  await page.getByText("This is a bug in gresmap").waitFor();
  assert.equal(await page.getByLabel("The error").inputValue(), "RuntimeError: unreachable");
  await assertInputIsReturned(page);

  await clickButton(page, "Start again without it");
  await page.getByText("This workspace has no files").waitFor();
  await clickButton(page, "Workspaces");
  await page.getByRole("button", { name: "n1", exact: true }).waitFor();
  assert.match(errors.pop(), /unreachable/);
});

test("a failed download shows the error, and can be retried", async ({ page, errors }) => {
  await pasteText(page, SLURM_CONF);
  await page.route("**/gresmap-web_bg.wasm", (route) => route.abort());
  await page.reload();
  await page.getByText("could not be loaded").waitFor();
  assert.match(await page.getByLabel("The error").inputValue(), /Failed to fetch/);
  await assertInputIsReturned(page);

  await page.unrouteAll();
  await clickButton(page, "Try again");
  await page.getByLabel("Edit slurm.conf").waitFor();
  assert.deepEqual(await listFileTitles(page), ["slurm.conf"]);
  assert.match(errors.pop(), /ERR_FAILED/);
});
