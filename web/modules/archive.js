// Writes the ZIP archive of "Download all". web/src/browser/export.rs calls it.

import { strToU8, zipSync } from "fflate";

/**
 * @param {string[]} paths
 * @param {string[]} texts The content of the file at the same index.
 * @returns {Blob}
 */
export function createZip(paths, texts) {
  const files = Object.fromEntries(paths.map((path, index) => [path, strToU8(texts[index])]));
  return new Blob([new Uint8Array(zipSync(files))], { type: "application/zip" });
}
