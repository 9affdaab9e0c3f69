// The "Map and jobs" tab: requests, their answers and comparison, the panels, and the status strip.

import assert from "node:assert/strict";
import {
  assertInViewport,
  clickButton,
  getGpuAllocations,
  getRequest,
  getRequestResult,
  pasteText,
  pressPaste,
  readClipboard,
  selectExample,
  setRequest,
  waitUntilIdle,
} from "./actions.js";
import { createPageTest, PAGE_URL } from "./harness.js";

const test = createPageTest();

const SCRIPT = "#!/bin/bash\n#SBATCH -n2\n#SBATCH --gpus-per-task=1\nsrun ./train";

// As at sites whose first partition is for maintenance, and which have no default one.
const PARTITIONED_CLUSTER = `$ cat slurm.conf
ClusterName=lab
SlurmctldHost=head
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=1000
NodeName=cpu[1-2] CPUs=8 RealMemory=16000
NodeName=gpu[1-2] Sockets=2 CoresPerSocket=16 RealMemory=256000 Gres=gpu:v100:4
NodeName=small1 Sockets=1 CoresPerSocket=8 RealMemory=32000 Gres=gpu:t4:2
PartitionName=maintenance Nodes=ALL Hidden=YES
PartitionName=standard Nodes=cpu[1-2]
PartitionName=gpu Nodes=gpu[1-2] MaxCPUsPerNode=24
PartitionName=small Nodes=small1
$ cat gres.conf
NodeName=gpu[1-2] Name=gpu Type=v100 File=/dev/nvidia[0-3]
NodeName=small1 Name=gpu Type=t4 File=/dev/nvidia[0-1]
`;

/** Replaces the text of a request by a paste from the clipboard. */
async function pasteRequest(page, requestName, text) {
  await page.getByLabel(`Request ${requestName}`, { exact: true }).click();
  await page.keyboard.press("Control+A");
  await pressPaste(page, text);
}

async function compareRequests(page, requestA, requestB) {
  await setRequest(page, "A", requestA);
  await setRequest(page, "B", requestB);
  return page.locator(".difference").innerText();
}

function getTable(page, label) {
  return page.getByRole("group", { name: label, exact: true });
}

function getStatus(page) {
  return page.getByRole("list", { name: "Status" }).getByRole("listitem").allInnerTexts();
}

async function assertNoOverflow(locator, dimension) {
  const hiddenPixels = await locator.evaluate(
    (element, name) => element[`scroll${name}`] - element[`client${name}`],
    dimension,
  );
  assert.ok(hiddenPixels <= 1, `${hiddenPixels} px of the ${dimension} are hidden`);
}

test("Compare adds request B, and closing it is one undo step", async ({ page }) => {
  await pasteText(page, PARTITIONED_CLUSTER);
  assert.equal(await page.locator("[data-request]").count(), 1);
  await setRequest(page, "B", "-p gpu --gpus=3");
  await clickButton(page, "Compare");
  assert.equal(await page.locator("[data-request]").count(), 1);
  await clickButton(page, "Undo");
  assert.equal(await getRequest(page, "B"), "-p gpu --gpus=3");

  await page.getByLabel("Request B", { exact: true }).click();
  await page.keyboard.press("Control+A");
  await page.keyboard.press("Backspace");
  await waitUntilIdle(page);
  await page.keyboard.type("-p small");
  await page.getByText("RUNNING on small1").waitFor();
});

test("Undo restores a script that a Sweep cell replaced", async ({ page }) => {
  await pasteRequest(page, "A", SCRIPT);
  await clickButton(page, "Sweep");
  await getTable(page, "Sweep").getByRole("button").first().click();
  await waitUntilIdle(page);
  assert.equal(await getRequest(page, "A"), "--gres=gpu:1");
  await clickButton(page, "Undo");
  assert.equal(await getRequest(page, "A"), SCRIPT);
});

test("Undo restores an emptied timeline", async ({ page }) => {
  await clickButton(page, "Timeline");
  await page.getByLabel("Earlier jobs").pressSequentially("salloc --gpus=1");
  await clickButton(page, "Empty the timeline");
  assert.equal(await page.getByLabel("Earlier jobs").inputValue(), "");
  await clickButton(page, "Undo");
  assert.equal(await page.getByLabel("Earlier jobs").inputValue(), "salloc --gpus=1");
});

test("the timeline and the release change the results", async ({ page }) => {
  await setRequest(page, "A", "--gres=gpu:2 --gres-flags=enforce-links");
  assert.deepEqual(await getGpuAllocations(page), ["", "", "AB", "AB"]);
  await page.getByLabel("Slurm", { exact: true }).selectOption("22.05");
  assert.match(await getRequestResult(page, "A"), /Invalid --gres-flags/);
  await setRequest(page, "A", "--gres=gpu:2");
  await clickButton(page, "Timeline");
  await page.getByLabel("Earlier jobs").fill("salloc -N4 --gres=gpu:3");
  assert.match(await getRequestResult(page, "A"), /PENDING \(Resources\)/);
  assert.match(await getRequestResult(page, "B"), /RUNNING on gpu\[01-02\]/);
  assert.equal((await getStatus(page))[1], "16 GPUs: 12 allocated, 4 free");
  await clickButton(page, "End job 1");
  assert.match(await getRequestResult(page, "A"), /RUNNING on gpu01/);
  await clickButton(page, "Start A");
  assert.match(await page.getByLabel("Earlier jobs").inputValue(), /scancel 1\n.*--gres=gpu:2$/);
});

test("an invalid command is reported while the timeline is closed", async ({ page }) => {
  await clickButton(page, "Timeline");
  await page.getByLabel("Earlier jobs").fill("scancel 7");
  await clickButton(page, "Timeline");
  assert.match(await page.locator(".remark.error").innerText(), /^Timeline: scancel 7/);
});

test("the status strip counts nodes by state, GPUs and findings", async ({ page }) => {
  await pasteText(page, PARTITIONED_CLUSTER.replace("small1 S", "small1 State=DRAIN S"));
  const [nodes, gpus, findings] = await getStatus(page);
  assert.equal(nodes, "5 nodes: 4 up, 1 DRAIN");
  assert.equal(gpus, "10 GPUs: 0 allocated, 8 free, 2 unavailable");
  assert.match(findings, /^0 errors, \d+ warnings?$/);
});

test("a comparison names the true cause, or none", async ({ page }) => {
  for (const [options, pattern] of [
    ["--mem=900G", /^Only B starts\. For A: .*too little memory\.$/],
    ["-p nosuch", /^Only B starts\.$/],
    ["--exclusive", /^A gets 4 GPUs on gpu01, and B gets 2 GPUs on gpu01\. A takes whole nodes/],
    ["-w gpu03", /on gpu03.*Only A names its nodes with -w\.$/],
    ["-x gpu01", /^A gets 2 GPUs on gpu02, and B gets 2 GPUs on gpu01\.$/],
  ]) {
    assert.match(await compareRequests(page, `--gres=gpu:2 ${options}`, "--gpus=2"), pattern);
  }
  assert.equal(
    await compareRequests(page, "--gpus=2 -c16", "--gpus=2"),
    "Both get the same nodes and GPUs, but A gets 8 cores, and B gets 1.",
  );
});

test("a comparison gives totals, and then each node", async ({ page }) => {
  assert.equal(
    await compareRequests(page, "-N2 --gres=gpu:2", "-N2 --gpus=4"),
    "Both get 4 GPUs in total. A gets 2 GPUs on each of gpu[01-02], " +
      "and B gets 3 GPUs on gpu01; 1 GPU on gpu02.",
  );
});

test("a comparison counts shards", async ({ page }) => {
  await selectExample(page, "MIG and shards");
  assert.match(
    await compareRequests(page, "--gres=shard:1", "--gres=shard:4"),
    /^A gets 1 shard on shared01, and B gets 4 shards on shared01/,
  );
});

test("a GPU's number always has its numbering", async ({ page }) => {
  await selectExample(page, "Four GPUs become three");
  const difference = await compareRequests(page, "srun -n2 --gpus-per-task=1", "--gres=gpu:2");
  const result = await getRequestResult(page, "A");
  assert.match(result, /GPU IDX/);
  assert.doesNotMatch(`${difference}\n${result}`, /\bGPUs? ?\d/);
});

test("a script whose srun fails is not shown as a success", async ({ page }) => {
  await pasteRequest(page, "A", SCRIPT.replace("srun", "srun -n64"));
  const verdict = page.locator("[data-request=A] .verdict");
  assert.match(
    await verdict.innerText(),
    /^RUNNING on gpu01, but an srun fails: .*More processors requested/,
  );
  assert.equal(await verdict.getAttribute("class"), "verdict step-failed");
});

test("a request shows all its lines, and every task is in an uncut table", async ({ page }) => {
  await selectExample(page, "An HGX node");
  await pasteRequest(
    page,
    "A",
    "#!/bin/bash\n#SBATCH -N1 -n40 --gres=gpu:8\nsrun ./a\nsrun -n3 ./b",
  );
  await assertNoOverflow(page.locator("[data-request=A] .cm-scroller"), "Height");
  const tables = getTable(page, "Tasks of A");
  await assertNoOverflow(tables.first(), "Width");
  assert.equal(await tables.last().locator("tbody tr").count(), 3);
  await page.locator("[data-details=A]").getByLabel("Tasks", { exact: true }).selectOption("32-39");
  assert.equal(await tables.first().locator("tbody tr:last-child td").first().innerText(), "39");
  await clickButton(page, "Copy the answer to A");
  assert.match(await readClipboard(page), /RUNNING on hgx01.*\n {2}39 +hgx01/s);
});

test("a task's table names the variable that gres.conf selects", async ({ page }) => {
  await pasteText(
    page,
    "GresTypes=gpu\nNodeName=n1 CPUs=8 Gres=gpu:2\n" +
      "$ cat gres.conf\nName=gpu File=/dev/dri/renderD[128-129] Flags=amd_gpu_env,opencl_env",
  );
  await setRequest(page, "B", "srun --gres=gpu:2");
  await page.getByText("Set to the same value as ROCR_VISIBLE_DEVICES").waitFor();
  assert.doesNotMatch(await getRequestResult(page, "B"), /CUDA_VISIBLE_DEVICES/);
});

test("a pasted QOS limit holds a user's request", async ({ page }) => {
  const lines = [
    "NodeName=n1 CPUs=8 Gres=gpu:4",
    "QOS - 'normal':MaxTRESPerUser=gres/gpu=1",
    "Cluster - 'lab':QOS='normal'",
    "User - 'alice'",
  ];
  await pasteText(page, lines.join("\n"));
  await setRequest(page, "A", "sudo -u alice salloc --gres=gpu:2");
  assert.match(
    await getRequestResult(page, "A"),
    /PENDING \(QOSMaxGRESPerUser\).*Account root, QOS normal/s,
  );
});

test("the form writes what it shows", async ({ page }) => {
  const script = page.getByRole("group", { name: "The job script" });
  await pasteText(page, PARTITIONED_CLUSTER);
  await clickButton(page, "Build a request");
  await page.getByLabel("Partition", { exact: true }).selectOption("small");
  await page.getByLabel("GPU type").selectOption("t4");
  await page.getByLabel("GB per GPU").pressSequentially("1.5");
  await script.getByText("--mem=1536M").waitFor();
  assert.match(await script.innerText(), /--partition=small.*--gres=gpu:t4:1.*--mem=1536M/s);
  await page.getByLabel("Partition", { exact: true }).selectOption("gpu");
  await script.getByText("--partition=gpu").waitFor();
  assert.equal(await page.getByLabel("GPU type").inputValue(), "");
  assert.match(await script.innerText(), /--partition=gpu.*--gres=gpu:1/s);
  await page.getByLabel("GB per GPU").pressSequentially("x");
  assert.match(await page.locator(".panel").getByRole("alert").innerText(), /positive number/);

  await selectExample(page, "Mixed types");
  await clickButton(page, "Build a request");
  await page.getByLabel("GPUs per node").fill("4");
  await script.getByText("--gpus-per-task=1").waitFor();
  await page.getByLabel("Binding").selectOption("none");
  await script.getByText("--gres=gpu:4").waitFor();
  await clickButton(page, "Try as B");
  assert.equal(
    await getRequest(page, "B"),
    "#!/bin/bash\n#SBATCH --nodes=1\n#SBATCH --ntasks-per-node=4\n#SBATCH --gres=gpu:4\n#SBATCH --cpus-per-task=6\nsrun ./program",
  );
  assert.match(await getRequestResult(page, "B"), /CUDA_VISIBLE_DEVICES/);
});

test("the suggestion and Sweep use the GPU partition, and Sweep can be copied", async ({
  page,
}) => {
  await pasteText(page, PARTITIONED_CLUSTER);
  assert.match(await getRequestResult(page, "A"), /With --partition=gpu, it runs on gpu1/);
  await clickButton(page, "Sweep");
  await assertInViewport(getTable(page, "Sweep"));
  const partitions = page.getByLabel("Partition", { exact: true }).locator("option");
  assert.deepEqual(await partitions.allTextContents(), ["gpu", "small"]);
  await clickButton(page, "Copy as Markdown the sweep");
  assert.match(await readClipboard(page), /^\| 4 \| `gpu1: GPU IDX 0-3/m);
  await setRequest(page, "A", "-p small");
  assert.equal(await getTable(page, "Sweep").locator("tbody tr").count(), 3);
});

test("a node runs one job of the per-GPU limits for each GPU", async ({ page }) => {
  await pasteText(page, PARTITIONED_CLUSTER);
  await clickButton(page, "Per-GPU limits");
  const table = getTable(page, "Per-GPU limits");
  await assertInViewport(table);
  const options = await table.locator("tbody td").last().innerText();
  assert.equal(options, "--cpus-per-gpu=6 --mem-per-gpu=62G");
  await clickButton(page, "Copy as Markdown the per-GPU limits");
  assert.match(await readClipboard(page), /\| `gpu\[1-2\]` \|.*--cpus-per-gpu=6/);

  const request = `-p gpu -w gpu1 --gres=gpu:1 ${options}`;
  await clickButton(page, "Timeline");
  await page.getByLabel("Earlier jobs").fill(`${request}\n`.repeat(3));
  await setRequest(page, "A", request);
  assert.match(await getRequestResult(page, "A"), /RUNNING on gpu1/);
});

test(
  "the whatif embed shows a whole script and its panels on a phone",
  async ({ page, site }) => {
    await page.route("**/cluster.txt", (route) => route.fulfill({ body: PARTITIONED_CLUSTER }));
    await page.goto(`${site.origin}${PAGE_URL}embed.html?view=whatif&src=cluster.txt`);
    const request = "-p gpu --gres=gpu:2 --cpus-per-task=4 --mem=16G --time=10 --job-name=training";
    await setRequest(page, "A", `srun ${request}`);
    await assertNoOverflow(page.getByLabel("Request A", { exact: true }), "Height");
    for (const name of ["Build a request", "Sweep", "Per-GPU limits"]) {
      await clickButton(page, name);
      await assertInViewport(page.getByLabel("Partition", { exact: true }));
      await assertNoOverflow(page.locator("html"), "Width");
    }
  },
  { viewport: { width: 390, height: 844 } },
);
