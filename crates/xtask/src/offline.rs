//! Inlines the page into a single HTML file that works from `file://`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::deferred_code::{DEFERRED_MODULE_FILE, MAIN_MODULE_FILE};

/// The output of web/build.js that defines `inlineModules`. It is no part of the site.
pub const INLINE_MODULES_FILE: &str = "inline-modules.js";

/// Returns the offline page for the site in `site_directory`.
///
/// Its Content-Security-Policy allows one script and one style sheet by hash, and no connection.
pub fn build_page(site_directory: &Path) -> Result<String> {
    let script = build_script(site_directory)?;
    let style = read_text(site_directory, "page.css")? + &read_text(site_directory, "map.css")?;
    let icon = BASE64_STANDARD.encode(read_text(site_directory, "icon.svg")?);
    let replacements = [
        (
            "script-src 'self'",
            format!("script-src {}", format_hash_source(&script)),
        ),
        (
            "style-src 'self'",
            format!("style-src {}", format_hash_source(&style)),
        ),
        (
            "img-src 'self'; connect-src 'self'",
            "img-src data:".to_owned(),
        ),
        ("icon.svg", format!("data:image/svg+xml;base64,{icon}")),
        (
            r#"<link rel="stylesheet" href="page.css" />"#,
            String::new(),
        ),
        (
            r#"<link rel="stylesheet" href="map.css" />"#,
            format!("<style>{style}</style>"),
        ),
        (
            r#"<script type="module" src="boot.js"></script>"#,
            format!(r#"<script type="module">{script}</script>"#),
        ),
    ];

    let mut page: String = read_text(site_directory, "index.html")?
        .split_inclusive('\n')
        .filter(|line| !is_preload_link(line))
        .collect();
    for (pattern, replacement) in replacements {
        page = replace_once(&page, pattern, &replacement).context("cannot inline index.html")?;
    }
    Ok(page)
}

fn is_preload_link(line: &str) -> bool {
    line.contains(r#"<link rel="preload""#) || line.contains(r#"<link rel="modulepreload""#)
}

/// Concatenates wasm-bindgen's bindings and boot.js, with an inline substitute for load.js.
fn build_script(site_directory: &Path) -> Result<String> {
    let main_module = BASE64_STANDARD.encode(fs::read(site_directory.join(MAIN_MODULE_FILE))?);
    let deferred_module =
        BASE64_STANDARD.encode(fs::read(site_directory.join(DEFERRED_MODULE_FILE))?);
    let inline_modules = read_text(site_directory, INLINE_MODULES_FILE)?;
    let inline_loader = format!(
        r#"const siteUrl = "";
{inline_modules}
async function loadWasm() {{
  const decode = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const primary = await __wbg_init({{ module_or_path: decode("{main_module}") }});
  await WebAssembly.instantiate(decode("{deferred_module}"), {{ primary }});
  setModuleLoader(async (name) => inlineModules[name]);
  return {{ mountPage, setPanicHandler }};
}}"#
    );
    let boot_script = replace_once(
        &read_text(site_directory, "boot.js")?,
        r#"import { loadWasm, siteUrl } from "./load.js";"#,
        &inline_loader,
    )
    .context("cannot inline boot.js")?;
    let bindings = read_text(site_directory, "gresmap-web.js")?;
    // The block keeps the names of boot.js from colliding with those of the bindings.
    Ok(format!("{bindings}\n{{\n{boot_script}}}\n"))
}

fn read_text(directory: &Path, name: &str) -> Result<String> {
    let path = directory.join(name);
    fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))
}

/// Returns the Content-Security-Policy source expression that allows the inline `content`.
fn format_hash_source(content: &str) -> String {
    format!(
        "'sha256-{}'",
        BASE64_STANDARD.encode(Sha256::digest(content))
    )
}

/// Replaces the first occurrence of `pattern`, and fails if there is none.
fn replace_once(text: &str, pattern: &str, replacement: &str) -> Result<String> {
    ensure!(text.contains(pattern), "`{pattern}` was not found");
    Ok(text.replacen(pattern, replacement, 1))
}
