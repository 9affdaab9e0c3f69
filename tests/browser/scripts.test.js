// Job scripts: a pasted script becomes a request, and its answer has steps, notes and array tasks.

import assert from "node:assert/strict";
import { getRequest, getRequestResult, pasteText, setRequest } from "./actions.js";
import { createPageTest } from "./harness.js";

const test = createPageTest();

const NODE_LINE = "NodeName=n1 Sockets=1 CoresPerSocket=8 Gres=gpu:2\n\n";
const SCRIPT = "#!/bin/bash\n#SBATCH -n2 --gres=gpu:1\nsrun ./a &\nsrun ./b &\n#SBATCH -N2\n";

test("a pasted script becomes request A", async ({ page }) => {
  await pasteText(page, NODE_LINE + SCRIPT);
  assert.equal(await getRequest(page, "A"), SCRIPT);
  const result = await getRequestResult(page, "A");
  assert.match(result, /Waits for an earlier step/);
  assert.match(result, /sbatch ignores/);
});

test("an array lists the tasks that run at once", async ({ page }) => {
  await setRequest(page, "A", "sbatch --array=1-9%2");
  const result = await getRequestResult(page, "A");
  assert.match(result, /2 of 9 array tasks run at once/);
  assert.match(result, /array task 2/);
});
