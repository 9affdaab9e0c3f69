// The Share dialog: the recipient of a link sees the sender's results, the preview shows all that a
// link holds, and a report lets its reader reproduce the answers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { inflateRawSync } from "node:zlib";
import {
  clickButton,
  downloadText,
  getGpuAllocations,
  getRequestResult,
  listFileTitles,
  openTab,
  pasteText,
  readClipboard,
  selectExample,
  setRequest,
  waitUntilIdle,
} from "./actions.js";
import { createPageTest, INSECURE_HOST, PAGE_URL, resolveRepositoryPath } from "./harness.js";

const test = createPageTest();

const TABS = ["Map and jobs", "Findings", "Usage", "Generated files", "Cluster", "Changes"];
const PHONE_VIEWPORT = { width: 390, height: 844 };
const SLURM_CONF = `ClusterName=lab
SlurmctldHost=ctl
GresTypes=gpu
SelectType=select/cons_tres
NodeName=lyra[1-2] Sockets=2 CoresPerSocket=12 RealMemory=1000 Gres=gpu:4
PartitionName=main Nodes=ALL Default=YES AllowAccounts=physics
`;
const GRES_CONF = "Name=gpu File=/dev/nvidia[0-3]\n";
const CLUSTER = `$ cat slurm.conf\n${SLURM_CONF}$ cat gres.conf\n${GRES_CONF}`;
/** It names no host, so that the page offers to assign it to nodes. */
const UNNAMED_MACHINE = `\tGPU0\tGPU1\tGPU2\tGPU3\tCPU Affinity\tNUMA Affinity
GPU0\t X \tNV4\tSYS\tSYS\t0-11\t0
GPU1\tNV4\t X \tSYS\tSYS\t0-11\t0
GPU2\tSYS\tSYS\t X \tNV4\t12-23\t1
GPU3\tSYS\tSYS\tNV4\t X \t12-23\t1
`;

async function copyLink(page) {
  await clickButton(page, "Share");
  await clickButton(page, "Copy link");
  const link = await readClipboard(page);
  await page.keyboard.press("Escape");
  return link;
}

/** Calls `body` with a page of a new browser profile that has opened `link`. */
async function withRecipient(site, link, body, pageOptions) {
  const { page, errors } = await site.openPage({ url: link, ...pageOptions });
  try {
    await body(page);
    assert.deepEqual(errors, []);
  } finally {
    await page.context().close();
  }
}

function decodeLink(link) {
  const [, payload] = link.split("#z1.");
  const bytes = Uint8Array.fromBase64(payload, { alphabet: "base64url" });
  return JSON.parse(inflateRawSync(bytes).toString());
}

/**
 * Returns the text of the open tab. A link omits comments and the unread words of logs, so the
 * lines that findings quote, and their numbers, are left out.
 */
function getPanelText(page) {
  return page.locator(".results > [role=tabpanel]").evaluate((panel) => {
    const copy = panel.cloneNode(true);
    for (const element of copy.querySelectorAll(".findings :is(.listing, .says)")) {
      element.remove();
    }
    for (const button of copy.querySelectorAll(".findings button")) {
      button.textContent = button.textContent.replaceAll(/line \d+/g, "line");
    }
    for (const editor of copy.querySelectorAll(".editor")) {
      editor.replaceChildren(...editor.querySelectorAll(".cm-line"));
    }
    return copy.textContent;
  });
}

/** Returns what the page shows on each tab, and goes back to the open one. */
async function captureResults(page) {
  const openTabLabel = await page.getByRole("tab", { selected: true }).textContent();
  const results = {
    openTabLabel,
    release: await page.getByLabel("Slurm", { exact: true }).inputValue(),
    status: await page.getByLabel("Status", { exact: true }).innerText(),
    tabLabels: await page.getByRole("tab").allTextContents(),
    fileTitles: await listFileTitles(page),
  };
  for (const tab of TABS) {
    await openTab(page, tab);
    results[tab] = await getPanelText(page);
    if (tab === TABS[0]) {
      results.allocations = await getGpuAllocations(page);
    }
  }
  await openTab(page, openTabLabel);
  return results;
}

// The texts of "Map and jobs" that a link must replace, and their replacements, by example.
const EXAMPLE_REDACTIONS = {
  "Duplicate GPU detected": [
    ["--rdzv_endpoint=$(hostname) train.py", "redacted"],
    ["…_endpoint=$(hostname) train.py", "…8 --rdzv_backend=c10d redacted"],
  ],
  "A site for its users": [["Account physics, QOS long", "Account account1, QOS qos2"]],
};

/** Returns the results, which the recipient of the page's link has too, but for `redactions`. */
async function assertRecipientSeesSame(page, site, redactions = []) {
  const expected = await captureResults(page);
  for (const [text, replacement] of redactions) {
    assert.ok(expected[TABS[0]].includes(text), text);
    expected[TABS[0]] = expected[TABS[0]].replaceAll(text, replacement);
  }
  await withRecipient(site, await copyLink(page), async (recipient) => {
    assert.deepEqual(await captureResults(recipient), expected);
  });
  return expected;
}

async function appendToTimeline(page, commands) {
  await openTab(page, "Map and jobs");
  await clickButton(page, "Timeline");
  const field = page.getByLabel("Earlier jobs");
  await field.fill(`${await field.inputValue()}\n${commands}`.trim());
  await clickButton(page, "Timeline");
}

async function setUpgrade(page, release) {
  await openTab(page, "Changes");
  await page.getByLabel("Upgrade to").selectOption(release);
  await waitUntilIdle(page);
}

async function assignMachine(page, hostlist) {
  await page.getByLabel("The machine with 4 GPUs is").last().fill(hostlist);
  await waitUntilIdle(page);
}

async function copyReport(page) {
  await clickButton(page, "Share");
  await openTab(page, "Report");
  await clickButton(page, "Copy as Markdown");
  return readClipboard(page);
}

test("the recipient sees every example as the sender does", async ({ page, site }) => {
  const options = page.getByLabel("Example", { exact: true }).locator('option:not([value=""])');
  const titles = await options.allTextContents();
  assert.ok(titles.length >= 9);
  for (const title of titles) {
    await selectExample(page, title);
    // A paste would replace the example, so it becomes a workspace first, through a saved file.
    await clickButton(page, "Share");
    await openTab(page, "Save");
    const saved = JSON.parse(await downloadText(page, "Save gresmap-workspace.json"));
    await page.keyboard.press("Escape");
    await pasteText(page, JSON.stringify({ ...saved, is_example: false }));

    await pasteText(page, UNNAMED_MACHINE);
    const texts = saved.sources.map(([, text]) => text).join("\n");
    // A plan has no slurm.conf, and so neither a node for the machine nor an upgrade.
    const [, prefix, number] = texts.match(/^NodeName=([a-z]+)\[?(\d+)/m) ?? [];
    if (prefix) {
      await assignMachine(page, prefix + number);
    }
    await appendToTimeline(page, "salloc -n1 --gpus=1");
    if (prefix) {
      await setUpgrade(page, "25.05");
    }
    const results = await assertRecipientSeesSame(page, site, EXAMPLE_REDACTIONS[title]);
    assert.match(results.Changes, prefix ? /to 25\.05/ : /slurm\.conf/, title);
  }
});

test("an example's link invents no finding and no file", async ({ page, site }) => {
  await selectExample(page, "An HGX node");
  await assertRecipientSeesSame(page, site);
});

test("a link keeps an upgrade that an included setting fails", async ({ page, site }) => {
  const included = "$ cat nodes.conf\nAccountingStorageLoc=slurm_acct_db\n";
  await pasteText(page, CLUSTER.replace("GresTypes", "Include nodes.conf\nGresTypes") + included);
  await page.getByLabel("Slurm", { exact: true }).selectOption("22.05");
  await setUpgrade(page, "26.05");
  const results = await assertRecipientSeesSame(page, site);
  assert.match(results.Changes, /would not start/);
});

test("a link and an embed keep the memory that only numactl reports", async ({ page, site }) => {
  const listCpus = (start) => Array.from({ length: 12 }, (_, index) => start + index).join(" ");
  const numactl = `$ numactl -H\navailable: 2 nodes (0-1)
node 0 cpus: ${listCpus(0)}\nnode 0 size: 64000 MB
node 1 cpus: ${listCpus(12)}\nnode 1 size: 64000 MB\n`;
  const lscpu = `$ lscpu\nArchitecture: x86_64\nCPU(s): 24\nThread(s) per core: 1
Core(s) per socket: 12\nSocket(s): 2\n`;
  await pasteText(page, UNNAMED_MACHINE + lscpu + numactl);
  await setRequest(page, "A", "--gres=gpu:1 --mem=64G");
  const expected = await getRequestResult(page, "A");
  assert.match(expected, /RUNNING on/);
  await assertRecipientSeesSame(page, site);

  await clickButton(page, "Share");
  await openTab(page, "Embed");
  await clickButton(page, "Copy frame");
  const [, frameUrl] = (await readClipboard(page)).match(/src="(.*?)"/);
  await withRecipient(site, frameUrl, async (recipient) => {
    assert.match(await getRequestResult(recipient, "A"), /RUNNING on/);
  });
});

test("a link keeps a machine's nodes, the node on the map and caveats", async ({ page, site }) => {
  await pasteText(page, CLUSTER);
  await pasteText(page, UNNAMED_MACHINE);
  await assignMachine(page, "lyra2");
  await openTab(page, "Cluster");
  await page.locator('[data-node="lyra2"]').click();
  await openTab(page, "Map and jobs");
  const link = await copyLink(page);
  assert.match(JSON.stringify(decodeLink(link).map), /lyra2/);
  await withRecipient(site, link, async (recipient) => {
    assert.equal(await recipient.getByLabel("The machine with 4 GPUs is").inputValue(), "lyra2");
    assert.match(await recipient.locator("svg:has([data-gpu])").textContent(), /lyra2/);
    assert.match(await getRequestResult(recipient, "A"), /AllowAccounts has no effect/);
  });
});

test("a link keeps a line that Slurm rejects, and the counts of a log", async ({ page, site }) => {
  const message =
    "[2026-11-02T09:14:07.000] error: Setting node lyra1 state to INVAL with reason:gres/gpu count reported lower than configured (0 < 4)\n";
  await pasteText(page, CLUSTER.replace("[0-3]", "[0, 1, 2, 3]"));
  await pasteText(page, message.repeat(12));
  const results = await assertRecipientSeesSame(page, site);
  assert.match(results.Findings, /not-a-pair.*12 messages/s);
});

test("the preview has all that a link holds, and no replaced name", async ({ page }) => {
  await pasteText(page, CLUSTER + UNNAMED_MACHINE);
  await appendToTimeline(page, "# lyra1 is flaky\nbusy lyra9 gpus=0");
  await clickButton(page, "Share");
  await clickButton(page, "Replace host names");
  const shared = decodeLink(await page.getByLabel("Share link").inputValue());
  assert.doesNotMatch(JSON.stringify(shared), /lyra|flaky|physics/);

  const preview = await page.getByLabel("What the link holds").innerText();
  assert.match(preview, /busy other1 gpus=0/);
  assert.doesNotMatch(preview, /==> paste <==/);
  for (const value of Object.values(shared).flat(2)) {
    assert.ok(typeof value !== "string" || preview.includes(value.trim()), value);
  }

  for (const tab of ["Embed", "Report"]) {
    await openTab(page, tab);
    assert.doesNotMatch(await page.getByRole("dialog").innerText(), /lyra|flaky/, tab);
  }
});

test("a report has the whole scenario, and its commands reproduce it", async ({ page, site }) => {
  const request = "sbatch -J mine --gres=gpu:2 --export=HF_TOKEN=hf_abc123def456 --wrap hostname";
  const faultyConf = SLURM_CONF.replace("GresTypes", "AccountingStoragePass=hunter2\nGressTypes");
  await pasteText(page, faultyConf);
  await openTab(page, "Findings");
  const faultyReport = await copyReport(page);
  assert.match(faultyReport, /^slurm\.conf:4: error/m);
  assert.doesNotMatch(faultyReport, /hunter2|paste:/);
  await page.keyboard.press("Escape");

  await clickButton(page, "Clear");
  await pasteText(page, CLUSTER);
  await page.getByLabel("Slurm", { exact: true }).selectOption("24.11");
  await setRequest(page, "A", request);
  await appendToTimeline(page, "salloc --gres=gpu:3");
  await setUpgrade(page, "26.05");
  await clickButton(page, "Measure edits from here");
  await pasteText(page, `$ cat slurm.conf\n${SLURM_CONF.replace("[1-2]", "[1-3]")}`);
  const report = await copyReport(page);
  assert.match(report, /report for Slurm 24\.11/);
  assert.match(report, /### Timeline.*salloc --gres=gpu:3\n.*lyra1.*### What if/s);
  assert.match(report, /sbatch -J mine --gres=gpu:2 --export=HF_TOKEN=\S+ --wrap hostname/);
  assert.doesNotMatch(report, /hf_abc/);

  const [, script] = report.match(/```sh\n(.*?)```/s);
  const output = execFileSync("sh", ["-c", `${script}true`], {
    encoding: "utf8",
    env: { PATH: `${resolveRepositoryPath("target/release")}:${process.env.PATH}` },
  });
  for (const heading of ["Nodes", "Edits", "Upgrade from 24.11 to 26.05"]) {
    const [firstLine] = report.split(`### ${heading}\n\n\`\`\`text\n`)[1].split("\n");
    assert.ok(output.includes(firstLine), `${firstLine} is not in: ${output}`);
  }
  assert.match(output, /RUNNING on lyra2/);

  await withRecipient(site, report.match(/\]\(<(.*?)>\)/)[1], async (recipient) => {
    await openTab(recipient, "Map and jobs");
    assert.match(await getRequestResult(recipient, "A"), /RUNNING on lyra2/);
  });
});

test("Save says that it includes passwords, and does", async ({ page }) => {
  await pasteText(page, `${SLURM_CONF}AccountingStoragePass=hunter2\n`);
  await clickButton(page, "Share");
  await openTab(page, "Save");
  assert.match(await page.getByRole("dialog").innerText(), /passwords included/);
  assert.match(await downloadText(page, "Save gresmap-workspace.json"), /hunter2/);
});

test("the keyboard copies the link at once, and gets the focus back", async ({ page }) => {
  await page.getByRole("button", { name: "Share" }).press("Enter");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Copied" }).waitFor();
  assert.equal(await readClipboard(page), await page.getByLabel("Share link").inputValue());
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(":focus").textContent(), "Share");
});

test("a link stays in the address until its input is edited", async ({ page, site }) => {
  await pasteText(page, CLUSTER);
  const link = await copyLink(page);
  await withRecipient(site, link, async (recipient) => {
    await openTab(recipient, "Findings");
    await openTab(recipient, "Map and jobs");
    assert.equal(recipient.url(), link);
    await setRequest(recipient, "A", "--gpus=3");
    await recipient.waitForURL(site.origin + PAGE_URL);
  });
});

test("a link opens with the punctuation of a chat message after it", async ({ page, site }) => {
  await pasteText(page, CLUSTER);
  const link = await copyLink(page);
  for (const suffix of [".", ")", ">,"]) {
    await withRecipient(site, link + suffix, async (recipient) => {
      assert.match(await getRequestResult(recipient, "A"), /lyra1/, suffix);
    });
  }
});

test("on a phone, the error of a cut link is on the first screen", async ({ page, site }) => {
  const link = await copyLink(page);
  const checkError = async (recipient) => {
    const box = await recipient.getByText("This link is damaged").boundingBox();
    assert.ok(box.y + box.height < PHONE_VIEWPORT.height / 3, `y is ${box.y}`);
  };
  await withRecipient(site, link.slice(0, -30), checkError, { viewport: PHONE_VIEWPORT });
});

test(
  "on a phone, no tab of the dialog scrolls sideways",
  async ({ page }) => {
    await clickButton(page, "Share");
    for (const tab of ["Link", "Embed", "Report", "Save"]) {
      await openTab(page, tab);
      const dialog = page.getByRole("dialog");
      assert.equal(await dialog.evaluate((item) => item.scrollWidth - item.clientWidth), 0, tab);
    }
  },
  { viewport: PHONE_VIEWPORT },
);

/** A page without the clipboard API cannot read the clipboard, so `page` reads it for that one. */
async function openInsecurePage(page, site) {
  const insecurePage = await page.context().newPage();
  await insecurePage.goto(site.getOrigin(INSECURE_HOST) + PAGE_URL);
  await insecurePage.locator(".cm-editor").first().waitFor();
  assert.equal(await insecurePage.evaluate(() => isSecureContext), false);
  return insecurePage;
}

test("Copy works over plain HTTP", async ({ page, site }) => {
  const insecurePage = await openInsecurePage(page, site);
  const expectedFile = await downloadText(insecurePage, "Download this file");
  await clickButton(insecurePage, "Copy this file");
  assert.equal(await readClipboard(page), expectedFile);

  await clickButton(insecurePage, "Share");
  await clickButton(insecurePage, "Copy link");
  assert.equal(await readClipboard(page), await insecurePage.getByLabel("Share link").inputValue());
});

test("if the browser refuses to copy, the text is selected, with a download", async ({
  page,
  site,
}) => {
  const insecurePage = await openInsecurePage(page, site);
  await insecurePage.evaluate(() => (document.execCommand = () => false));
  await clickButton(insecurePage, "Share");
  await openTab(insecurePage, "Report");
  const expected = await downloadText(insecurePage, "Download gresmap-report.md");
  await clickButton(insecurePage, "Copy as Markdown");
  await insecurePage.getByLabel("Text to copy").waitFor();
  await insecurePage.keyboard.press("Control+C");
  assert.equal(await readClipboard(page), expected);
  assert.equal(await downloadText(insecurePage, "Download gresmap.txt"), expected);

  await insecurePage.keyboard.press("Escape");
  await insecurePage.getByLabel("Text to copy").waitFor({ state: "detached" });
  assert.equal(await insecurePage.locator(":focus").textContent(), "Copy as Markdown");
});
