// Each built-in example shows its lesson without scrolling at 1366x768.

import assert from "node:assert/strict";
import { assertInViewport, selectExample } from "./actions.js";
import { createPageTest } from "./harness.js";

const test = createPageTest();

// For each example, the selectors of the elements that show its lesson, and their texts.
const EXPECTED_EVIDENCE = {
  "--gres against --gpus": [
    ["[data-request=A] .flaw", /IDX 0 and 1 have no NVLink/],
    [".difference", /A gets IDX 0-1, and B gets IDX 2-3/],
    ["[data-gpu]", /IDX/],
  ],
  "An HGX node": [
    ["[data-request=B] .flaw", /cannot open each other's GPUs/],
    [".difference", /tasks are bound differently/],
    ["[data-gpu]", /IDX/],
  ],
  "Each rank near its GPU": [
    ["[data-request=A] .flaw", /another socket|cannot open each other's GPUs/],
    ["[data-request=B] .verdict", /^RUNNING on hgx01/],
  ],
  "A plan and its first node": [["[data-rule=differs-from-plan]", /4 NUMA nodes instead of 2/]],
  "Four GPUs become three": [
    ["[data-request=A] .flaw", /3 of the 4 GPUs/],
    [".difference", /A gets 3 GPUs.*B gets 4 GPUs/],
    ["[data-gpu]", /IDX/],
  ],
  "Drained with 0 < 4": [
    [".status-strip", /DRAIN\+INVALID_REG/],
    ["[data-rule=types-differ]", /tesla_v100/],
  ],
  "NPS4 breaks on upgrade": [
    [".verdict", /16 nodes would go out of service/],
    ["tbody tr", /up → DRAIN\+INVALID_REG.*socket boundaries/s],
  ],
  "MIG and shards": [
    [".timeline-summary", /--gres=shard:3/],
    [".difference", /A gets 1 GPU on mig01, and B gets 2 shards on shared01/],
  ],
  "A MIG plan": [
    ["[data-request=A] .verdict", /^RUNNING on gpu01/],
    ["[data-gpu]", /1g\.10gb/],
  ],
  "Mixed types": [
    [".difference", /A gets 3 GPUs/],
    ["[data-gpu]", /t4|l40s/i],
  ],
  "--gpus spreads over nodes": [
    [".timeline-summary", /-N3 --gres=gpu:2/],
    ["[data-request=A] .verdict", /^PENDING \(Resources\)/],
    ["[data-request=B] .verdict", /^RUNNING on gpu\[01-02\]/],
  ],
  "Two NVL72 racks": [["button:has-text('As edits')", /As edits to yours/]],
  "A GPU drops off under a job": [
    [".timeline-summary", /lose gpu01 1/],
    ["[data-request=A] .flaw", /IDX 1, which has dropped off/],
  ],
  "Why is my job pending?": [[".answer h2", /PENDING \(Resources\)/]],
  "Duplicate GPU detected": [["[data-error=duplicate-gpu] .remark", /starts torchrun 8 times/]],
  "Test a prediction": [["[data-probe] .verdict", /2 of 2 tasks as predicted/]],
  "Idle GPUs that no job can use": [
    [".status-strip", /6 stranded/],
    [".headline", /6 of 15 idle GPUs are stranded/],
  ],
  "A day of jobs, replayed": [
    ["[aria-label=Replay] .headline", /12 jobs/],
    [".plot", /stranded/],
  ],
  "A site for its users": [["[data-request=A] .verdict", /^RUNNING on train01/]],
};

test("every example has expected evidence", async ({ page }) => {
  const options = page.getByLabel("Example", { exact: true }).locator("option:not([value=''])");
  assert.deepEqual(await options.allTextContents(), Object.keys(EXPECTED_EVIDENCE));
});

for (const [title, evidence] of Object.entries(EXPECTED_EVIDENCE)) {
  test(`"${title}" shows its lesson without scrolling`, async ({ page }) => {
    await selectExample(page, title);
    await assertInViewport(page.locator(".lesson"));
    for (const [selector, pattern] of evidence) {
      await page.locator(selector).first().waitFor({ state: "attached" });
      const elements = await page.locator(selector).all();
      for (const element of elements) {
        assert.match(await element.textContent(), pattern);
        await assertInViewport(element);
      }
    }
  });
}
