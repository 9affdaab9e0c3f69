// Downloads and instantiates the wasm module, once for all embeds of a page.

/**
 * The functions that web/src/main.rs exports.
 * @typedef {object} WasmExports
 * @property {(handler: (report: string) => void) => void} setPanicHandler
 * @property {(loader: (name: string) => Promise<unknown>) => void} setModuleLoader
 * @property {(loader: () => Promise<unknown>) => void} setDeferredCodeLoader
 * @property {(root: Element, siteUrl: string) => void} mountPage
 * @property {(
 *   root: Element,
 *   siteUrl: string,
 *   names: string[],
 *   texts: string[],
 *   attributes: string[],
 *   siteTextJson: string,
 * ) => void} mountEmbed
 */

/** The base URL of the site's files. */
export const siteUrl = new URL(".", import.meta.url).href;

/** @type {Promise<WasmExports> | undefined} */
let wasmPromise;
/** @type {Promise<unknown> | undefined} */
let deferredCodePromise;

/** @returns {Promise<WasmExports>} */
export function loadWasm() {
  wasmPromise ??= instantiateWasm();
  return wasmPromise;
}

/** @returns {Promise<WasmExports>} */
async function instantiateWasm() {
  const [bindings, response] = await Promise.all([
    import(`${siteUrl}gresmap-web.js`),
    fetchFile(`${siteUrl}gresmap-web_bg.wasm`),
  ]);
  // This compiles during the download. That needs a media type which many servers do not know.
  const headers = { "content-type": "application/wasm" };
  const mainExports = await bindings.default({
    module_or_path: new Response(response.body, { headers }),
  });
  bindings.setDeferredCodeLoader(() => loadDeferredCode(mainExports));
  bindings.setModuleLoader((/** @type {string} */ name) => import(`${siteUrl}${name}.js`));
  return bindings;
}

/**
 * Instantiates the second module, once. It adds its functions to a table of the main module.
 * @param {WebAssembly.ModuleImports} mainExports
 * @returns {Promise<unknown>}
 */
function loadDeferredCode(mainExports) {
  // A cached file of an earlier build would not link.
  deferredCodePromise ??= fetchFile(`${siteUrl}gresmap-deferred.wasm`, { cache: "no-cache" })
    .then((response) => response.arrayBuffer())
    .then((bytes) => WebAssembly.instantiate(bytes, { primary: mainExports }))
    .catch((error) => {
      deferredCodePromise = undefined;
      throw error;
    });
  return deferredCodePromise;
}

/**
 * @param {string} url
 * @param {RequestInit} [options]
 * @returns {Promise<Response>}
 */
async function fetchFile(url, options) {
  const response = await fetch(url, options);
  if (!response.ok) {
    throw new Error(`${url} returned HTTP status ${response.status}`);
  }
  return response;
}
