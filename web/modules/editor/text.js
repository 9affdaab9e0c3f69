// Converts between the page's text, whose bytes are kept exactly, and CodeMirror's documents.

/** @import { EditorState, Text } from "@codemirror/state" */

/**
 * With mixed line endings the separator is the line feed, and a carriage return is a character.
 * @param {string} text
 * @param {string} defaultSeparator For a text of one line.
 * @returns {string}
 */
export function detectLineSeparator(text, defaultSeparator) {
  if (text.includes("\n")) {
    return /(?<!\r)\n/.test(text) ? "\n" : "\r\n";
  }
  return text.includes("\r") ? "\r" : defaultSeparator;
}

/**
 * Returns the one replacement that turns the document of `state` into `text`, if they differ.
 * @param {EditorState} state
 * @param {string} text
 * @returns {{ from: number, to: number, insert: Text } | undefined}
 */
export function findChange(state, text) {
  const newDocument = state.toText(text);
  if (newDocument.eq(state.doc)) {
    return undefined;
  }
  const oldText = state.doc.toString();
  const newText = newDocument.toString();
  let from = 0;
  while (from < oldText.length && oldText[from] === newText[from]) {
    from += 1;
  }
  let oldEnd = oldText.length;
  let newEnd = newText.length;
  while (oldEnd > from && newEnd > from && oldText[oldEnd - 1] === newText[newEnd - 1]) {
    oldEnd -= 1;
    newEnd -= 1;
  }
  return { from, to: oldEnd, insert: newDocument.slice(from, newEnd) };
}

/**
 * Converts a range of UTF-8 bytes in a 1-based line to positions in `document`.
 * @param {Text} document
 * @param {number} lineNumber
 * @param {number} start
 * @param {number} end
 * @returns {{ from: number, to: number }}
 */
export function locateRange(document, lineNumber, start, end) {
  const line = document.line(Math.min(lineNumber, document.lines));
  const bytes = new TextEncoder().encode(line.text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  /** @param {number} offset */
  const locateOffset = (offset) => line.from + decoder.decode(bytes.subarray(0, offset)).length;
  return { from: locateOffset(start), to: locateOffset(end) };
}
