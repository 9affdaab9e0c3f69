// Documentation on hover, and completion, for configuration files.

import { acceptCompletion, autocompletion } from "@codemirror/autocomplete";
import { hoverTooltip, keymap } from "@codemirror/view";

import { renderMarkup } from "./diagnostics.js";

/** @import { CompletionContext, CompletionResult } from "@codemirror/autocomplete" */
/** @import { Extension } from "@codemirror/state" */
/** @import { EditorView, Tooltip } from "@codemirror/view" */
/** @import { EditorClient } from "./client.js" */

/** The statement at the cursor is searched for in this many characters before it. */
const MAX_STATEMENT_LENGTH = 4000;
/** A key of topology.yaml is documented with its colon. */
const KEY_PATTERN = /(\w+)(?=\s*=)|\w+:(?!\S)/g;

/**
 * @param {EditorClient} client
 * @returns {Extension}
 */
export function createSchemaSupport(client) {
  return [
    hoverTooltip((view, position) => describeKeyAt(view, position, client)),
    autocompletion({
      icons: false,
      // Enter then starts a new line, unless a completion was chosen with the arrow keys.
      selectOnOpen: false,
      override: [(context) => listCompletions(context, client)],
    }),
    keymap.of([{ key: "Tab", run: acceptCompletion }]),
  ];
}

/**
 * @param {EditorView} view
 * @param {number} position
 * @param {EditorClient} client
 * @returns {Tooltip | null}
 */
function describeKeyAt(view, position, client) {
  const line = view.state.doc.lineAt(position);
  const offset = position - line.from;
  const matches = line.text.matchAll(KEY_PATTERN);
  const match = matches.find(
    ({ 0: key, index }) => index <= offset && offset <= index + key.length,
  );
  const documentation = match && client.describeKey(match[0]);
  if (!documentation) {
    return null;
  }
  const dom = renderMarkup(documentation);
  dom.className = "documentation";
  const start = line.from + match.index;
  return { pos: start, end: start + match[0].length, above: true, create: () => ({ dom }) };
}

/**
 * @param {CompletionContext} context
 * @param {EditorClient} client
 * @returns {CompletionResult | null}
 */
function listCompletions(context, client) {
  const word = context.matchBefore(/[\w/]*/);
  if (!word || (word.text === "" && !context.explicit && !context.matchBefore(/[=,]/))) {
    return null;
  }
  const start = Math.max(0, context.pos - MAX_STATEMENT_LENGTH);
  const fields = client.listCompletions(context.state.doc.sliceString(start, context.pos));
  const options = [];
  for (let index = 0; index < fields.length; index += 2) {
    const documentation = fields[index + 1];
    const info = documentation ? () => renderMarkup(documentation) : undefined;
    options.push({ label: fields[index], info });
  }
  return { from: word.from, options, validFor: /^[\w/]*$/ };
}
