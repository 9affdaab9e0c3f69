// Colours the visible lines. Each language is one pattern, which matches comments and keywords.

import { Decoration, MatchDecorator, ViewPlugin } from "@codemirror/view";

/** @import { Extension } from "@codemirror/state" */
/** @import { EditorView, ViewUpdate } from "@codemirror/view" */

/** @typedef {"config" | "output" | "script"} Language */

/** @type {Record<Language, RegExp>} */
const PATTERNS = {
  config: /(?<comment>(?<!\\)#.*)|(?<!\S)\w+(?=\s*=|:(?!\S))|^\s*include\b/gi,
  output: /\b(?:GPU|NV|XGMI)\d*\b/g,
  script: /^#SBATCH\b|(?<comment>(?<!\S)#.*)|(?<!\S)(?:--[\w-]+|-[a-zA-Z]|s(?:run|batch|alloc)\b)/g,
};

const COMMENT_MARK = Decoration.mark({ class: "comment" });
const KEYWORD_MARK = Decoration.mark({ class: "keyword" });

/**
 * @param {Language} language
 * @returns {Extension}
 */
export function createSyntaxHighlighting(language) {
  const decorator = new MatchDecorator({
    regexp: PATTERNS[language],
    decoration: (match) => (match.groups?.comment ? COMMENT_MARK : KEYWORD_MARK),
  });
  /** @param {EditorView} view */
  const createPlugin = (view) => ({
    decorations: decorator.createDeco(view),
    /** @param {ViewUpdate} update */
    update(update) {
      this.decorations = decorator.updateDeco(update, this.decorations);
    },
  });
  return ViewPlugin.define(createPlugin, { decorations: (plugin) => plugin.decorations });
}
