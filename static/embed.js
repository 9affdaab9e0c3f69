// Defines the <gres-map> element, which embeds a cluster in another site. See docs/embedding.md.

// This is a classic script, so the function keeps its names out of the host page's global scope.
(() => {
  if (customElements.get("gres-map")) {
    return;
  }

  const siteUrl = new URL(".", /** @type {HTMLScriptElement} */ (document.currentScript).src).href;

  /** In the order that `mount_embed` in web/src/main.rs expects. */
  const MOUNT_ATTRIBUTES = ["view", "release", "request-a", "request-b"];
  // The content has no intrinsic width. The grid track gives one to a parent that shrinks to fit.
  const HOST_STYLE = `
    :host { display: grid; grid-template-columns: minmax(0, 100vw); box-sizing: border-box; width: 100%; }
    :host([hidden]) { display: none; }
    :host > div { all: initial; display: block; }
    :host > div:empty { min-height: 300px; }`;
  /** Text with a luma above this, out of 255, means a dark theme. */
  const LIGHT_TEXT_LUMA = 140;

  /** @typedef {{ name: string, text: string }} DataFile */

  /** @type {Promise<CSSStyleSheet[]> | undefined} */
  let styleSheetsPromise;

  /**
   * The root elements of all mounted embeds. They share one wasm instance, so a panic stops all.
   * @type {Set<HTMLElement>}
   */
  const mountedRoots = new Set();

  /**
   * Browsers report a missing CORS header to scripts as any other network error, a TypeError.
   * @param {string} url
   * @param {unknown} error The reason that a request for `url` failed.
   * @returns {never}
   */
  function rethrowRequestError(url, error) {
    if (!(error instanceof TypeError)) {
      throw error;
    }
    const { origin } = new URL(url, document.baseURI);
    const cause =
      origin === location.origin
        ? error.message
        : `${origin} is unreachable, or does not allow this page to read its files (CORS). ` +
          "It must send the header Access-Control-Allow-Origin. Or use a frame with embed.html.";
    throw new Error(`${url} could not be loaded. ${cause}`, { cause: error });
  }

  /**
   * @param {string} url
   * @returns {Promise<string>}
   */
  async function fetchText(url) {
    const response = await fetch(url).catch((error) => rethrowRequestError(url, error));
    if (!response.ok) {
      throw new Error(`${url} returned HTTP status ${response.status}`);
    }
    return response.text();
  }

  /**
   * @param {string} url
   * @returns {Promise<DataFile>}
   */
  async function fetchDataFile(url) {
    return { name: url, text: await fetchText(url) };
  }

  /**
   * @param {string} name
   * @returns {Promise<CSSStyleSheet>}
   */
  async function fetchStyleSheet(name) {
    return new CSSStyleSheet().replace(await fetchText(siteUrl + name));
  }

  /** @returns {Promise<CSSStyleSheet[]>} */
  function loadStyleSheets() {
    styleSheetsPromise ??= Promise.all(["page.css", "map.css"].map(fetchStyleSheet));
    return styleSheetsPromise;
  }

  /** @returns {Promise<import("./load.js").WasmExports>} */
  async function loadWasm() {
    const url = `${siteUrl}load.js`;
    /** @type {typeof import("./load.js")} */
    const loader = await import(url).catch((error) => rethrowRequestError(url, error));
    return loader.loadWasm();
  }

  /**
   * Detects a dark theme from the text colour, whichever attribute or class the site uses for it.
   * @param {Element} element
   * @returns {boolean}
   */
  function hasLightText(element) {
    // Painting a pixel converts any CSS colour syntax to RGB.
    const canvas = new OffscreenCanvas(1, 1);
    const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.fillStyle = getComputedStyle(element).color;
    context.fillRect(0, 0, 1, 1);
    const [red, green, blue] = context.getImageData(0, 0, 1, 1).data;
    return 0.3 * red + 0.59 * green + 0.11 * blue > LIGHT_TEXT_LUMA;
  }

  /**
   * @param {HTMLElement} root
   * @param {string} message
   */
  function showError(root, message) {
    root.role = "alert";
    root.style.cssText = "color: inherit; font: inherit";
    root.textContent = `gresmap could not show this cluster: ${message}`;
  }

  /**
   * Removes the first line's indentation from each line, since Slurm ignores an indented #SBATCH.
   * @param {string} text
   * @returns {string}
   */
  function removeIndentation(text) {
    const indentation = text.match(/^([ \t]*)\S/m)?.[1] ?? "";
    return text.replaceAll(`\n${indentation}`, "\n").trim();
  }

  /** @param {string} report The panic's location and message. */
  function handlePanic(report) {
    console.error(report);
    for (const root of mountedRoots) {
      showError(root, report);
    }
  }

  class GresMapElement extends HTMLElement {
    static observedAttributes = ["theme"];

    #root = document.createElement("div");
    #themeObserver = new MutationObserver(() => this.#updateTheme());

    connectedCallback() {
      this.#themeObserver.observe(document.documentElement, { attributes: true });
      this.#themeObserver.observe(document.body, { attributes: true });
      // This callback runs again whenever the element is moved.
      if (this.shadowRoot) {
        return;
      }
      const hostStyleSheet = new CSSStyleSheet();
      hostStyleSheet.replaceSync(HOST_STYLE);
      const shadowRoot = this.attachShadow({ mode: "open" });
      shadowRoot.adoptedStyleSheets = [hostStyleSheet];
      shadowRoot.append(this.#root);
      this.#addListeners();
      this.#mountWhenNearViewport(shadowRoot);
    }

    disconnectedCallback() {
      this.#themeObserver.disconnect();
    }

    attributeChangedCallback() {
      this.#updateTheme();
    }

    #addListeners() {
      // The host page's keyboard shortcuts cannot detect focus on a field in a shadow root.
      for (const type of ["keydown", "keyup", "keypress"]) {
        this.addEventListener(type, (event) => event.stopPropagation());
      }
      const darkModeQuery = matchMedia("(prefers-color-scheme: dark)");
      darkModeQuery.addEventListener("change", () => this.#updateTheme());
      document.body.addEventListener("transitionend", (event) => {
        if (event.propertyName === "color") {
          this.#updateTheme();
        }
      });
    }

    #updateTheme() {
      this.#root.style.colorScheme = this.#detectTheme();
    }

    /** @returns {"light" | "dark"} */
    #detectTheme() {
      const theme = this.getAttribute("theme");
      if (theme === "light" || theme === "dark") {
        return theme;
      }
      return this.isConnected && hasLightText(this) ? "dark" : "light";
    }

    /** @param {ShadowRoot} shadowRoot */
    #mountWhenNearViewport(shadowRoot) {
      const observer = new IntersectionObserver(
        async (entries) => {
          if (!entries.some((entry) => entry.isIntersecting)) {
            return;
          }
          observer.disconnect();
          try {
            await this.#mount(shadowRoot);
          } catch (error) {
            showError(this.#root, error instanceof Error ? error.message : String(error));
          }
        },
        { rootMargin: "200px" },
      );
      observer.observe(this);
    }

    /** @param {ShadowRoot} shadowRoot */
    async #mount(shadowRoot) {
      const [wasm, styleSheets, files] = await Promise.all([
        loadWasm(),
        loadStyleSheets(),
        this.#loadDataFiles(),
      ]);
      if (files.length === 0) {
        throw new Error("the element has no src attribute and no content.");
      }
      shadowRoot.adoptedStyleSheets = [...shadowRoot.adoptedStyleSheets, ...styleSheets];
      this.#updateTheme();

      const names = files.map((file) => file.name);
      const texts = files.map((file) => file.text);
      const attributes = MOUNT_ATTRIBUTES.map((name) => this.getAttribute(name) ?? "");
      mountedRoots.add(this.#root);
      wasm.setPanicHandler(handlePanic);
      wasm.mountEmbed(this.#root, siteUrl, names, texts, attributes, this.#readSiteText());
    }

    /** @returns {Promise<DataFile[]>} The files that `src` names, and then the inline ones. */
    async #loadDataFiles() {
      const urls = (this.getAttribute("src") ?? "").split(/\s+/).filter(Boolean);
      const fetchedFiles = await Promise.all(urls.map(fetchDataFile));
      const files = [...fetchedFiles, ...this.#readInlineFiles()];
      return files.filter((file) => file.name !== "" || file.text.trim() !== "");
    }

    /** @returns {DataFile[]} */
    #readInlineFiles() {
      const scripts = [...this.querySelectorAll("script")];
      if (scripts.length === 0) {
        return [{ name: "", text: this.textContent }];
      }
      return scripts
        .filter((script) => !script.matches("[data-note], [data-preset]"))
        .map((script) => ({ name: script.dataset.name ?? "", text: script.text }));
    }

    /** @returns {string} The children's notes and presets, as the JSON of a document's `site_text`. */
    #readSiteText() {
      const scripts = [...this.querySelectorAll("script")];
      const notes = scripts
        .filter((script) => script.matches("[data-note]"))
        .map((script) => script.text)
        .join("\n\n");
      const presets = scripts
        .filter((script) => script.matches("[data-preset]"))
        .map((script) => ({
          title: script.dataset.preset,
          request: removeIndentation(script.text),
        }));
      return JSON.stringify({ notes, presets });
    }
  }

  customElements.define("gres-map", GresMapElement);
})();
