// Typing over a selection. Chromium would keep the replaced text's colour in a `style` attribute,
// and report that as a violation of the Content-Security-Policy.

/** @import { EditorView } from "@codemirror/view" */

/**
 * @param {InputEvent} event A `beforeinput` event.
 * @param {EditorView} view
 * @returns {boolean} Whether it applied the input.
 */
export function replaceSelectedText(event, view) {
  if (event.inputType !== "insertText" || view.state.readOnly) {
    return false;
  }
  // The browser reports a new selection in a later task, so the editor may not have it yet.
  document.dispatchEvent(new Event("selectionchange"));
  const { state } = view;
  if (state.selection.main.empty) {
    return false;
  }
  const text = (event.data ?? "").replaceAll(/\r?\n/g, state.lineBreak);
  view.dispatch(state.replaceSelection(text), { scrollIntoView: true, userEvent: "input.type" });
  return true;
}
