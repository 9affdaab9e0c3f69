// The editor's styles, in the colours of web/styles/base.css.

import { EditorView } from "@codemirror/view";

const INTERFACE_FONT = "13px/1.45 system-ui, sans-serif";

/**
 * CodeMirror's own underlines and markers are `data:` images, which the page may not load.
 * @param {string} severity
 * @param {string} color
 * @param {string} lineStyle
 */
function styleSeverity(severity, color, lineStyle) {
  return {
    [`.cm-lintRange-${severity}`]: {
      backgroundImage: "none",
      textDecoration: `underline ${lineStyle} 1.5px ${color}`,
      textDecorationSkipInk: "none",
      textUnderlineOffset: "3px",
    },
    [`.cm-lint-marker-${severity}`]: { content: "normal", background: color },
    [`.cm-diagnostic-${severity}`]: { borderLeft: `3px solid ${color}` },
  };
}

const BUTTON_STYLE = {
  padding: "2px 8px",
  border: "1px solid var(--line)",
  borderRadius: "6px",
  background: "var(--paper)",
  color: "var(--ink)",
  font: INTERFACE_FONT,
};

export const THEME = EditorView.theme({
  "&": { height: "100%", color: "var(--ink)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { borderRadius: "6px", font: "12.5px/18px var(--mono)" },
  ".cm-content": { padding: "6px 0", caretColor: "var(--ink)" },
  ".cm-gutters": { border: "0", background: "var(--paper)", color: "var(--faint)" },
  ".cm-gutter-lint": { width: "10px" },
  ".cm-gutter-lint .cm-gutterElement": { padding: "5px 0 0 1px" },
  ".cm-lint-marker": { width: "8px", height: "8px", borderRadius: "4px" },
  ".cm-placeholder, .comment": { color: "var(--faint)" },
  ".cm-specialChar": { color: "var(--error)" },
  ".keyword": { color: "var(--a)" },
  ".highlighted, .cm-searchMatch, .cm-lintRange-active": { background: "var(--lit)" },
  ".cm-searchMatch-selected": { outline: "1px solid var(--ink)" },
  ".cm-panels": { background: "var(--wash)", color: "inherit", font: INTERFACE_FONT },
  ".cm-panel.cm-search [name=close], .cm-panel.cm-panel-lint [name=close]": { color: "inherit" },
  ".cm-panel.cm-panel-lint ul [aria-selected]": { background: "var(--lit)", color: "inherit" },
  ".cm-textfield, .cm-button": BUTTON_STYLE,
  ".cm-diagnosticAction": { ...BUTTON_STYLE, margin: "6px 0 2px", color: "var(--a)" },
  ".cm-tooltip": {
    maxWidth: "min(440px, 90vw)",
    border: "1px solid var(--faint)",
    borderRadius: "6px",
    background: "var(--paper)",
    font: INTERFACE_FONT,
  },
  ".cm-tooltip code, .cm-tooltip.cm-tooltip-autocomplete > ul": { font: "12.5px/18px var(--mono)" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": {
    background: "var(--a)",
    color: "var(--on-mark)",
  },
  ".documentation": { padding: "4px 8px" },
  ...styleSeverity("error", "var(--error)", "wavy"),
  ...styleSeverity("warning", "var(--warning)", "wavy"),
  ...styleSeverity("info", "var(--faint)", "dotted"),
});

export const SCRIPT_THEME = EditorView.theme({
  "&": { maxHeight: "calc(12 * 18px + 12px)" },
  ".cm-line": { padding: "0 8px" },
});
