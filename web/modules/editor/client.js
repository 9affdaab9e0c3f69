// The page's side of an editor. web/src/components/editor/bindings.rs implements it.

/**
 * @typedef {object} EditorClient
 * @property {(text: string) => void} reportText Receives the whole text after an edit.
 * @property {(text: string) => boolean} offerPaste Returns true if the editor must ignore the paste.
 * @property {(findingIndex: number) => void} applyFix
 * @property {(lineKey: string) => void} highlightKey Highlights what refers to a line.
 * @property {(key: string) => string | undefined} describeKey Returns a key's documentation.
 * @property {(text: string) => string[]} listCompletions Returns what can be typed after `text`:
 *   each completion, followed by its documentation.
 * @property {() => void} free Releases the client's memory.
 */

export {};
