// Links the editor's lines with the findings and GPUs that refer to them, in both directions.
// web/src/browser/highlight.rs describes the keys.

import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, ViewPlugin } from "@codemirror/view";

/** @import { Extension, StateEffectType } from "@codemirror/state" */
/** @import { EditorClient } from "./client.js" */

const KEYS_ATTRIBUTE = "data-lit-keys";
const HIGHLIGHTED_LINE = Decoration.line({ class: "highlighted" });

/** @type {StateEffectType<number[]>} */
const setHighlightedLines = StateEffect.define();

const highlightedLines = StateField.define({
  create: () => Decoration.none,
  update(decorations, { effects, changes, newDoc }) {
    const effect = effects.find((item) => item.is(setHighlightedLines));
    if (!effect) {
      return decorations.map(changes);
    }
    const lineNumbers = /** @type {number[]} */ (effect.value);
    const ranges = lineNumbers
      .filter((number) => number <= newDoc.lines)
      .map((number) => HIGHLIGHTED_LINE.range(newDoc.line(number).from));
    return Decoration.set(ranges, true);
  },
  provide: (field) => EditorView.decorations.from(field),
});

/**
 * @param {HTMLElement} host
 * @param {EditorClient} client
 * @param {string} keyPrefix A line's key is this and its number.
 * @returns {Extension}
 */
export function createLineHighlighting(host, client, keyPrefix) {
  const followAttribute = ViewPlugin.define((view) => {
    const observer = new MutationObserver(([{ oldValue }]) => {
      const text = host.getAttribute(KEYS_ATTRIBUTE) ?? "";
      if (text !== (oldValue ?? "")) {
        const keys = text.split(" ").filter((key) => key.startsWith(keyPrefix));
        const lineNumbers = keys.map((key) => Number(key.slice(keyPrefix.length)));
        view.dispatch({ effects: setHighlightedLines.of(lineNumbers) });
      }
    });
    observer.observe(host, { attributeFilter: [KEYS_ATTRIBUTE], attributeOldValue: true });
    return { destroy: () => observer.disconnect() };
  });

  /**
   * @param {EditorView} view
   * @param {number} position
   */
  const reportLine = (view, position) => {
    client.highlightKey(keyPrefix + view.state.doc.lineAt(position).number);
  };
  const followUser = EditorView.domEventObservers({
    mousemove: (event, view) => reportLine(view, view.posAtCoords(event, false)),
    keyup: (_, view) => reportLine(view, view.state.selection.main.head),
  });
  return [highlightedLines, followAttribute, followUser];
}
