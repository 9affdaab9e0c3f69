// Starts the page. If the wasm module fails to load or crashes, it shows the crash screen, with
// the error and the user's input.

// crates/xtask/src/offline.rs replaces this line in the offline file.
import { loadWasm, siteUrl } from "./load.js";

// web/src/browser/tab_storage.rs describes these items.
const WORKSPACE_ITEM = "gresmap.workspace";
const RECORD_KEY_ITEM = "gresmap.record";
const EMPTY_DOCUMENT = '{"gresmap":1}';

const CRASH_SUMMARY =
  "This is a bug in gresmap. Please report it with the error below, " +
  "and with your input if you may share that.";
const LOAD_FAILURE_SUMMARY = "Its WebAssembly module could not be loaded.";

/**
 * The fields of a stored document that hold the user's text.
 * @typedef {object} StoredDocument
 * @property {[name: string, text: string][]} sources
 * @property {string[]} requests
 * @property {string} timeline
 */

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function getElement(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} id
 * @returns {HTMLTextAreaElement}
 */
function getTextArea(id) {
  return /** @type {HTMLTextAreaElement} */ (getElement(id));
}

/** @returns {string} */
function readStorage() {
  // The history state is the fallback for a session storage that is full or disabled.
  try {
    return sessionStorage.getItem(WORKSPACE_ITEM) ?? history.state ?? "";
  } catch {
    return history.state ?? "";
  }
}

/**
 * @param {string} json One stored document.
 * @returns {string[]} Its texts, or `json` itself if it is malformed.
 */
function extractTexts(json) {
  try {
    /** @type {StoredDocument} */
    const { sources, requests, timeline } = JSON.parse(json);
    return [...sources.map(([, text]) => text), ...requests, timeline];
  } catch {
    return [json];
  }
}

/** @returns {string} The stored texts, and then the text of each field that is not yet stored. */
function collectUserInput() {
  const storedTexts = readStorage().split("\n").flatMap(extractTexts).filter(Boolean);
  const unsavedTexts = [...getElement("app").querySelectorAll("textarea")]
    .map((textArea) => textArea.value)
    .filter((text) => text !== "" && !storedTexts.some((stored) => stored.includes(text)));
  return [...storedTexts, ...unsavedTexts].join("\n\n");
}

/**
 * Only the first call has an effect, so that the trap that follows a panic keeps its report.
 * @param {string} summary
 * @param {string} report
 */
function showCrashScreen(summary, report) {
  const crashScreen = getElement("crash-screen");
  if (!crashScreen.hidden) {
    return;
  }
  getElement("crash-summary").textContent = summary;
  getTextArea("crash-report").value = report;
  getElement("app").hidden = true;
  crashScreen.hidden = false;
  // The wasm module then stores the last change, if it still can.
  document.dispatchEvent(new Event("gresmap-crash"));
  getTextArea("crash-input").value = collectUserInput();
}

/** @param {string} report The panic's location and message. */
function handlePanic(report) {
  console.error(report);
  showCrashScreen(CRASH_SUMMARY, report);
}

/**
 * Reports the crashes that bypass the panic hook: a failed allocation traps, and a stack
 * overflow traps or throws a RangeError.
 * @param {unknown} error
 */
function handleUncaughtError(error) {
  if (error instanceof WebAssembly.RuntimeError || error instanceof RangeError) {
    showCrashScreen(CRASH_SUMMARY, String(error));
  }
}

/** The stored workspace stays in the list of workspaces, and is no longer the open one. */
function discardInputAndReload() {
  // The wasm module saves when the page is hidden. This listener is added later, so it runs last.
  document.addEventListener("visibilitychange", () => {
    sessionStorage.setItem(WORKSPACE_ITEM, EMPTY_DOCUMENT);
    sessionStorage.setItem(RECORD_KEY_ITEM, "");
  });
  history.replaceState(null, "", location.href.split("#")[0]);
  location.reload();
}

/** @param {import("./load.js").WasmExports} wasm */
function startPage(wasm) {
  wasm.setPanicHandler(handlePanic);
  wasm.mountPage(getElement("app"), siteUrl);
}

addEventListener("error", (event) => handleUncaughtError(event.error));
addEventListener("unhandledrejection", (event) => handleUncaughtError(event.reason));
getElement("crash-reload").addEventListener("click", () => location.reload());
getElement("crash-discard").addEventListener("click", discardInputAndReload);

loadWasm().then(startPage, (error) => showCrashScreen(LOAD_FAILURE_SUMMARY, String(error)));
