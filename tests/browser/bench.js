// Times the page on the inputs that the lab's `bench` command writes to target/bench.
//
//   node bench.js                  keystrokes, memory, large pastes and the replay, on every input
//   node bench.js --nodes 2000     only keystrokes, on the clusters of 2,000 nodes
//   node bench.js --match TEXT     only the inputs whose name contains TEXT

import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { openFile, openTab, pasteText, waitUntilIdle } from "./actions.js";
import { resolveRepositoryPath, TestSite } from "./harness.js";

const INPUT_DIRECTORY = resolveRepositoryPath("target/bench");
const TARGET_NODE_COUNT = 2000;
const TARGET_MEDIAN_MS = 50;
const TARGET_REPLAY_MS = 15_000;
const MEMORY_CLUSTER = "2000 nodes of 200 kinds";
const TOGGLE_KEYSTROKE_COUNT = 40;

/**
 * A keystroke replaces `deleteCount` characters at `offset` with `text`. The offset is relative to
 * the first occurrence of the sequence's `anchor` in the field. A sequence restores the field.
 * @typedef {{ offset: number, deleteCount: number, text: string }} Keystroke
 * @typedef {{ anchor: string, keystrokes: Keystroke[] }} KeystrokeSequence
 */

/** Switches between two texts, so that every keystroke changes the answer. */
function toggleText(original, replacement) {
  const keystrokes = [];
  while (keystrokes.length < TOGGLE_KEYSTROKE_COUNT) {
    keystrokes.push({ offset: 0, deleteCount: original.length, text: replacement });
    keystrokes.push({ offset: 0, deleteCount: replacement.length, text: original });
  }
  return { anchor: original, keystrokes };
}

/** Types `text` before `anchor` and deletes it, key by key, through every invalid prefix. */
function typeAndDelete(anchor, text) {
  const insertions = [...text].map((key, offset) => ({ offset, deleteCount: 0, text: key }));
  const deletions = insertions.map(({ offset }) => ({ offset, deleteCount: 1, text: "" }));
  return { anchor, keystrokes: [...insertions, ...deletions.toReversed()] };
}

// The file that is open, and the label of the field that receives the keystrokes.
const REQUEST = { file: "slurm.conf", label: "Request A" };
const SLURM_CONF = { file: "slurm.conf", label: "Edit slurm.conf" };
const GRES_CONF = { file: "gres.conf", label: "Edit gres.conf" };

const EDITS = [
  { name: "a request", field: REQUEST, sequence: toggleText("gpu:1", "gpu:2") },
  { name: "a setting", field: SLURM_CONF, sequence: toggleText("=400", "=500") },
  { name: "a node line", field: SLURM_CONF, sequence: toggleText("000 Gres", "00 Gres") },
  { name: "a node's name", field: SLURM_CONF, sequence: toggleText("NodeName=ga", "NodeName=gaz") },
  { name: "a line break", field: SLURM_CONF, sequence: toggleText("=400", "=400\n") },
  { name: "a device file", field: GRES_CONF, sequence: toggleText("nvidia", "nvidia9") },
  {
    name: "a whole request",
    field: REQUEST,
    sequence: typeAndDelete("--gres", "-N4 -n16 --mem-per-gpu=8G --gres-flags=enforce-binding "),
  },
  {
    name: "a whole node line",
    field: SLURM_CONF,
    sequence: typeAndDelete(
      "\nNodeName",
      "\nNodeName=new[1-8] Sockets=2 CoresPerSocket=16 Gres=gpu:4",
    ),
  },
  {
    name: "a whole gres.conf line",
    field: GRES_CONF,
    sequence: typeAndDelete(
      "\nNodeName",
      "\nNodeName=gb01 Name=gpu File=/dev/nvidia[4-7] Cores=0-15",
    ),
  },
  {
    name: "a line for all nodes",
    field: GRES_CONF,
    sequence: typeAndDelete("\nNodeName", "\nName=bandwidth Type=lustre Count=4G"),
  },
];

/** Runs in the page. Returns the functions with which `measureKeystrokes` follows rendering. */
function createRenderMonitor() {
  let mutationCount = 0;
  const observer = new MutationObserver(() => mutationCount++);
  observer.observe(document.body, {
    subtree: true,
    childList: true,
    characterData: true,
    attributes: true,
  });
  return {
    waitForFrameStart: () => new Promise(requestAnimationFrame),
    // A task that is posted during a frame runs after that frame is painted.
    waitForPaint: () => scheduler.postTask(() => {}, { priority: "user-blocking" }),
    async isRendering() {
      if (document.querySelector('[aria-busy="true"]')) {
        return true;
      }
      // Yew defers the rest of a long render to a timer, and the page is not marked busy meanwhile.
      const previousCount = mutationCount;
      await new Promise((resolve) => setTimeout(resolve));
      await new Promise((resolve) => setTimeout(resolve));
      return mutationCount > previousCount;
    },
    stop: () => observer.disconnect(),
  };
}

/**
 * Runs in the page. Each keystroke is sent at the start of a frame, as real input is. `echoMs` ends
 * when the typed text is painted, and `answerMs` when the answer is.
 */
async function measureKeystrokes(field, { anchor, keystrokes, monitor }) {
  // This is how CodeMirror finds the editor of an element.
  const { view } = field.cmTile.root;
  const originalText = view.state.doc.toString();
  const anchorIndex = originalText.indexOf(anchor);
  if (anchorIndex < 0) {
    throw new Error(`the field does not contain the anchor ${JSON.stringify(anchor)}`);
  }
  view.focus();

  const samples = [];
  for (const { offset, deleteCount, text } of keystrokes) {
    const selection = { anchor: anchorIndex + offset, head: anchorIndex + offset + deleteCount };
    view.dispatch({ selection, scrollIntoView: true });
    await monitor.waitForFrameStart();
    await monitor.waitForPaint();
    await monitor.waitForFrameStart();
    const startTime = performance.now();
    document.execCommand(text ? "insertText" : "delete", false, text);
    await monitor.waitForPaint();
    const echoMs = performance.now() - startTime;
    let answerMs = echoMs;
    while (await monitor.isRendering()) {
      await monitor.waitForFrameStart();
      await monitor.waitForPaint();
      answerMs = performance.now() - startTime;
    }
    samples.push({ echoMs, answerMs });
  }
  monitor.stop();
  if (view.state.doc.toString() !== originalText) {
    throw new Error("the keystrokes did not restore the field's text");
  }
  return samples;
}

async function selectFile(page, title) {
  const filter = page.getByLabel("Filter");
  if (await filter.isVisible()) {
    await filter.fill(title);
  }
  await openFile(page, title);
}

async function runEdit(page, { field, sequence }) {
  await selectFile(page, field.file);
  await using monitor = await page.evaluateHandle(createRenderMonitor);
  return await page.getByLabel(field.label).evaluate(measureKeystrokes, { ...sequence, monitor });
}

/** Opens a new page with the files at `paths`, and times that. */
async function openFiles(site, paths) {
  const { page } = await site.openPage();
  const startTime = performance.now();
  await page.getByLabel("Add files").setInputFiles(paths);
  await page.locator(".lesson").waitFor({ state: "detached" });
  await waitUntilIdle(page);
  return { page, openMs: Math.round(performance.now() - startTime) };
}

/** Opens a new page, pastes the text of the file at `path`, and times that. */
async function openPaste(site, path) {
  const { page } = await site.openPage();
  const text = await readFile(path, "utf8");
  const startTime = performance.now();
  await pasteText(page, text);
  await page.locator(".lesson").waitFor({ state: "detached" });
  return { page, openMs: Math.round(performance.now() - startTime) };
}

async function listPaths(inputName) {
  const directory = join(INPUT_DIRECTORY, inputName);
  const fileNames = await readdir(directory);
  return fileNames.map((fileName) => join(directory, fileName));
}

async function openCluster(site, name) {
  const paths = await listPaths(name);
  const isPaste = name.endsWith("in one paste");
  const { page, openMs } = await (isPaste ? openPaste(site, paths[0]) : openFiles(site, paths));
  await openTab(page, "Map and jobs");
  return { page, openMs };
}

function computeMedian(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

function formatSamples(samples) {
  const answerTimes = samples.map((sample) => sample.answerMs);
  const median = computeMedian(answerTimes).toFixed(1);
  const worst = Math.max(...answerTimes).toFixed(1);
  const echoMedian = computeMedian(samples.map((sample) => sample.echoMs)).toFixed(1);
  return `${median} ms median, ${worst} worst, echo ${echoMedian}`;
}

/** Returns undefined unless `inputName` is a cluster, such as "2000 nodes of 20 kinds". */
function parseNodeCount(inputName) {
  const match = inputName.match(/^(\d+) nodes of /);
  return match ? Number(match[1]) : undefined;
}

async function benchmarkKeystrokes(site, clusterName) {
  const { page, openMs } = await openCluster(site, clusterName);
  console.log(`${clusterName}: opens in ${openMs} ms`);
  const allSamples = [];
  for (const edit of EDITS) {
    const samples = await runEdit(page, edit);
    console.log(`  ${edit.name}: ${formatSamples(samples)}`);
    allSamples.push(...samples);
  }
  console.log(`  all keystrokes: ${formatSamples(allSamples)}`);
  if (parseNodeCount(clusterName) === TARGET_NODE_COUNT) {
    const median = computeMedian(allSamples.map((sample) => sample.answerMs));
    const status = median <= TARGET_MEDIAN_MS ? "met" : "MISSED";
    console.log(`  target of ${TARGET_MEDIAN_MS} ms median: ${status}`);
  }
  await page.context().close();
}

/** Runs in the page. */
async function getWasmMemoryBytes() {
  const bindings = await import("./gresmap-web.js");
  const instance = await bindings.default();
  return instance.memory.buffer.byteLength;
}

async function benchmarkMemory(site, clusterName) {
  const { page } = await openCluster(site, clusterName);
  const devtools = await page.context().newCDPSession(page);
  let keystrokeCount = 0;
  for (const checkpoint of [1000, 2000, 3000, 4000]) {
    while (keystrokeCount < checkpoint) {
      for (const edit of EDITS) {
        await runEdit(page, edit);
        keystrokeCount += edit.sequence.keystrokes.length;
      }
    }
    await devtools.send("HeapProfiler.collectGarbage");
    const heapUsage = await devtools.send("Runtime.getHeapUsage");
    const scriptKib = Math.floor(heapUsage.usedSize / 1024);
    const wasmKib = (await page.evaluate(getWasmMemoryBytes)) / 1024;
    console.log(`after ${keystrokeCount} edits: wasm ${wasmKib} KiB, script ${scriptKib} KiB`);
  }
  await page.context().close();
}

async function benchmarkLargePaste(site, fileName) {
  const { page, openMs } = await openFiles(site, [join(INPUT_DIRECTORY, fileName)]);
  console.log(`${fileName}: opens in ${openMs} ms`);
  await page.context().close();
}

/** Runs in the page. Records the longest time between two frames in `globalThis.maxFrameMs`. */
function monitorFrames() {
  let previousTime = performance.now();
  globalThis.maxFrameMs = 0;
  requestAnimationFrame(function recordFrame() {
    const time = performance.now();
    globalThis.maxFrameMs = Math.max(globalThis.maxFrameMs, time - previousTime);
    previousTime = time;
    requestAnimationFrame(recordFrame);
  });
}

async function benchmarkReplay(site, name) {
  const { page, openMs } = await openFiles(site, await listPaths(name));
  const startTime = performance.now();
  await page.evaluate(monitorFrames);
  await page.locator(".plot").waitFor({ timeout: 10 * TARGET_REPLAY_MS });
  const totalMs = openMs + Math.round(performance.now() - startTime);
  const maxFrameMs = Math.round(await page.evaluate(() => globalThis.maxFrameMs));
  console.log(`${name}: opens in ${openMs} ms, has its plot in ${totalMs} ms`);
  console.log(`  longest frame of the replay: ${maxFrameMs} ms`);
  const status = totalMs <= TARGET_REPLAY_MS ? "met" : "MISSED";
  console.log(`  target of ${TARGET_REPLAY_MS} ms: ${status}`);
  await page.context().close();
}

async function listInputs({ nodes, match }) {
  let names = (await readdir(INPUT_DIRECTORY)).filter((name) => name.includes(match));
  if (nodes !== undefined) {
    names = names.filter((name) => parseNodeCount(name) === Number(nodes));
  }
  if (names.length === 0) {
    throw new Error(`no input in ${INPUT_DIRECTORY} matches the options`);
  }
  return names;
}

const { values: options } = parseArgs({
  options: { nodes: { type: "string" }, match: { type: "string", default: "" } },
});
const inputNames = await listInputs(options);

await using site = await TestSite.start();
for (const name of inputNames) {
  if (parseNodeCount(name) !== undefined) {
    await benchmarkKeystrokes(site, name);
  } else if (name.startsWith("replay of ")) {
    await benchmarkReplay(site, name);
  } else if (name.endsWith(".txt")) {
    await benchmarkLargePaste(site, name);
  }
  if (name === MEMORY_CLUSTER && options.nodes === undefined) {
    await benchmarkMemory(site, name);
  }
}
