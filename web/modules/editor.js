// The text editor: CodeMirror behind the interface that web/src/components/editor uses.

import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { search, searchKeymap } from "@codemirror/search";
import { Compartment, EditorState } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { placeholder as showPlaceholder } from "@codemirror/view";

import { createDiagnosticsSupport, createDiagnosticsUpdate } from "./editor/diagnostics.js";
import { replaceSelectedText } from "./editor/input.js";
import { createLineHighlighting } from "./editor/line-highlighting.js";
import { createSchemaSupport } from "./editor/schema.js";
import { createSyntaxHighlighting } from "./editor/syntax.js";
import { detectLineSeparator, findChange, locateRange } from "./editor/text.js";
import { SCRIPT_THEME, THEME } from "./editor/theme.js";

/** @import { EditorClient } from "./editor/client.js" */
/** @import { Language } from "./editor/syntax.js" */

/** The cursor and the undo history are kept for this many documents that are not shown. */
const MAX_HIDDEN_DOCUMENTS = 20;

/**
 * @param {HTMLElement} host It gets a shadow root, in which CodeMirror's styles are constructed
 *   style sheets. The Content-Security-Policy forbids the style element that it would use otherwise.
 * @param {EditorClient} client
 * @returns {Editor}
 */
export function createEditor(host, client) {
  return new Editor(host, client);
}

class Editor {
  #host;
  #client;
  #view;
  #configuration = new Compartment();
  #configurationKey = "";
  #documentId = "";
  /** The last text that the client passed or was told of. */
  #sharedText = "";
  /** @type {Map<string, { state: EditorState, scroll: import("@codemirror/state").StateEffect<unknown> }>} */
  #hiddenDocuments = new Map();
  #isApplyingClientText = false;

  /**
   * @param {HTMLElement} host
   * @param {EditorClient} client
   */
  constructor(host, client) {
    this.#host = host;
    this.#client = client;
    const root = host.attachShadow({ mode: "open" });
    this.#view = new EditorView({ parent: root, root });
  }

  /**
   * Shows `text`. If the document was shown before, only the difference is applied, as an undo step.
   * @param {string} documentId
   * @param {string} text
   */
  showDocument(documentId, text) {
    if (documentId === this.#documentId && text === this.#sharedText) {
      return;
    }
    this.#sharedText = text;
    this.#host.removeAttribute("aria-busy");
    if (documentId !== this.#documentId) {
      this.#switchDocument(documentId, text);
    }
    const { state } = this.#view;
    if (detectLineSeparator(text, state.lineBreak) !== state.lineBreak) {
      this.#setState(this.#createState(text));
      return;
    }
    const changes = findChange(state, text);
    if (changes) {
      this.#isApplyingClientText = true;
      this.#view.dispatch({ changes, annotations: isolateHistory.of("full") });
      this.#isApplyingClientText = false;
      this.#scrollToPosition(changes.from);
    }
  }

  /**
   * @param {string} label
   * @param {Language} language
   * @param {string} placeholder
   * @param {string} lineKeyPrefix
   * @param {boolean} isReadOnly
   */
  configure(label, language, placeholder, lineKeyPrefix, isReadOnly) {
    const key = JSON.stringify([label, language, placeholder, lineKeyPrefix, isReadOnly]);
    if (key === this.#configurationKey) {
      return;
    }
    this.#configurationKey = key;
    const fileExtensions = [
      lineNumbers(),
      createDiagnosticsSupport(),
      createLineHighlighting(this.#host, this.#client, lineKeyPrefix),
    ];
    const extensions = [
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
      EditorState.readOnly.of(isReadOnly),
      placeholder ? showPlaceholder(placeholder) : [],
      createSyntaxHighlighting(language),
      language === "config" ? createSchemaSupport(this.#client) : [],
      language === "script" ? SCRIPT_THEME : fileExtensions,
    ];
    this.#view.dispatch({ effects: this.#configuration.reconfigure(extensions) });
  }

  /** @param {string} json A list of diagnostics for the last text that the client knows. */
  setDiagnostics(json) {
    if (!this.#hasUnreportedChange()) {
      const update = createDiagnosticsUpdate(this.#view.state, JSON.parse(json), this.#client);
      this.#view.dispatch(update);
    }
  }

  /**
   * Moves the cursor, the view and the focus to a range of bytes in the 1-based `line`.
   * @param {number} line
   * @param {number} start
   * @param {number} end
   */
  revealRange(line, start, end) {
    const { from, to } = locateRange(this.#view.state.doc, line, start, end);
    this.#view.focus();
    this.#view.dispatch({
      selection: { anchor: from, head: to },
      effects: EditorView.scrollIntoView(from, { y: "center" }),
    });
  }

  destroy() {
    this.#host.removeAttribute("aria-busy");
    this.#view.destroy();
    this.#client.free();
  }

  /**
   * @param {string} documentId
   * @param {string} text
   */
  #switchDocument(documentId, text) {
    const documents = this.#hiddenDocuments;
    documents.set(this.#documentId, {
      state: this.#view.state,
      scroll: this.#view.scrollSnapshot(),
    });
    const hidden = documents.get(documentId);
    documents.delete(documentId);
    for (const oldId of [...documents.keys()].slice(0, -MAX_HIDDEN_DOCUMENTS)) {
      documents.delete(oldId);
    }
    this.#documentId = documentId;
    this.#setState(hidden?.state ?? this.#createState(text));
    this.#view.scrollDOM.scrollTop = 0;
    this.#view.dispatch({ effects: hidden?.scroll });
  }

  /**
   * Scrolls only the editor. CodeMirror's own effect would scroll the page around it too.
   * @param {number} position
   */
  #scrollToPosition(position) {
    const scroller = this.#view.scrollDOM;
    const { top, bottom } = this.#view.lineBlockAt(position);
    if (top < scroller.scrollTop || bottom > scroller.scrollTop + scroller.clientHeight) {
      scroller.scrollTop = top - scroller.clientHeight / 2;
    }
  }

  /** @param {EditorState} state */
  #setState(state) {
    this.#view.setState(state);
    this.#configurationKey = "";
  }

  /**
   * @param {string} text
   * @returns {EditorState}
   */
  #createState(text) {
    const lineSeparator = detectLineSeparator(text, "\n");
    const extensions = [
      this.#configuration.of([]),
      EditorState.lineSeparator.of(lineSeparator),
      EditorView.clipboardInputFilter.of((input) => input.replaceAll(/\r?\n/g, lineSeparator)),
      EditorView.lineWrapping,
      EditorView.updateListener.of((update) => {
        if (update.docChanged && !this.#isApplyingClientText) {
          this.#scheduleReport();
        }
      }),
      EditorView.domEventHandlers({
        beforeinput: replaceSelectedText,
        blur: () => this.#reportChange(),
        // The page adds dropped files to its list.
        drop: (event) => Boolean(event.dataTransfer?.files.length),
        paste: (event) => this.#offerPaste(event),
      }),
      highlightSpecialChars(),
      history(),
      search({ top: true }),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
      THEME,
    ];
    return EditorState.create({ doc: text, extensions });
  }

  /**
   * @param {ClipboardEvent} event
   * @returns {boolean} Whether the client took the text.
   */
  #offerPaste(event) {
    const text = event.clipboardData?.getData("text/plain") ?? "";
    const { selection, doc } = this.#view.state;
    const replacesAll = selection.main.to - selection.main.from === doc.length;
    return (replacesAll || text.trim().includes("\n")) && this.#client.offerPaste(text);
  }

  #hasUnreportedChange() {
    return this.#host.hasAttribute("aria-busy");
  }

  /** The client's analysis may be slow, so it starts only after the next frame is painted. */
  #scheduleReport() {
    if (!this.#hasUnreportedChange()) {
      this.#host.setAttribute("aria-busy", "true");
      requestAnimationFrame(() => setTimeout(() => this.#reportChange()));
    }
  }

  #reportChange() {
    if (this.#hasUnreportedChange()) {
      this.#host.removeAttribute("aria-busy");
      this.#sharedText = this.#view.state.sliceDoc();
      this.#client.reportText(this.#sharedText);
    }
  }
}
