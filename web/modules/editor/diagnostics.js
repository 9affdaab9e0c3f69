// Underlines findings, marks their lines, and offers their fixes.

import { lintGutter, lintKeymap, setDiagnostics } from "@codemirror/lint";
import { keymap } from "@codemirror/view";

import { locateRange } from "./text.js";

/** @import { EditorState, Extension, TransactionSpec } from "@codemirror/state" */
/** @import { EditorClient } from "./client.js" */

/**
 * @typedef {object} Diagnostic
 * @property {number} line 1-based.
 * @property {number} start A byte offset in the line, as `end` is.
 * @property {number} end
 * @property {"error" | "warning" | "advice"} severity
 * @property {string} message Backticks delimit inline code.
 * @property {string | null} fixLabel
 * @property {number} findingIndex
 */

/** @returns {Extension} */
export function createDiagnosticsSupport() {
  return [lintGutter(), keymap.of(lintKeymap)];
}

/**
 * @param {EditorState} state
 * @param {Diagnostic[]} diagnostics
 * @param {EditorClient} client
 * @returns {TransactionSpec}
 */
export function createDiagnosticsUpdate(state, diagnostics, client) {
  return setDiagnostics(
    state,
    diagnostics.map(({ line, start, end, severity, message, fixLabel, findingIndex }) => ({
      ...locateRange(state.doc, line, start, end),
      severity: severity === "advice" ? "info" : severity,
      message,
      renderMessage: () => renderMarkup(message),
      actions: fixLabel
        ? [{ name: fixLabel.replaceAll("`", ""), apply: () => client.applyFix(findingIndex) }]
        : [],
    })),
  );
}

/**
 * @param {string} text Backticks delimit inline code.
 * @returns {HTMLElement}
 */
export function renderMarkup(text) {
  const container = document.createElement("div");
  for (const [index, part] of text.split("`").entries()) {
    const element = document.createElement(index % 2 === 1 ? "code" : "span");
    element.textContent = part;
    container.append(element);
  }
  return container;
}
