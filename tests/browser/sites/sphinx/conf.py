project: str = "A computing centre"
html_static_path: list[str] = ["_static"]
html_js_files: list[str] = ["gresmap/embed.js"]
html_favicon: str = "_static/gresmap/icon.svg"
