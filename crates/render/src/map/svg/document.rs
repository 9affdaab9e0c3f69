//! Standalone SVG files, with the style sheet inlined.

use super::element::SvgElement;

/// The page links the same file. Its first rule declares every color as a `light-dark()` variable.
const STYLE_SHEET: &str = include_str!("../map.css");
/// The space around each map.
const MARGIN: i32 = 16;

#[derive(Clone, Copy)]
enum ColorScheme {
    Light,
    Dark,
}

/// Serializes `maps` as one SVG file, stacked vertically.
pub fn render_svg_document(maps: Vec<SvgElement>) -> String {
    let style = SvgElement::new("style", "").with_text(format!(
        "{}@media (prefers-color-scheme: dark) {{{}}}",
        inline_color_variables(ColorScheme::Light),
        inline_color_variables(ColorScheme::Dark)
    ));
    let background = SvgElement::new("rect", "backdrop")
        .with_attribute("width", "100%")
        .with_attribute("height", "100%");
    let mut children = vec![style, background];
    let mut width = 0;
    let mut height = MARGIN;
    for map in maps {
        let top = height;
        width = width.max(map.numeric_attribute("width") + 2 * MARGIN);
        height += map.numeric_attribute("height") + MARGIN;
        children.push(map.with_attribute("x", MARGIN).with_attribute("y", top));
    }
    let root = SvgElement::new("svg", "gresmap-map")
        .with_attribute("xmlns", "http://www.w3.org/2000/svg")
        .with_attribute("width", width)
        .with_attribute("height", height)
        .with_attribute("viewBox", format!("0 0 {width} {height}"))
        .with_children(children);
    format!("{root}\n")
}

/// Returns the style rules with each variable replaced by its color in `scheme`, because vector
/// graphics editors do not support CSS variables.
fn inline_color_variables(scheme: ColorScheme) -> String {
    let (declarations, rules) = STYLE_SHEET.split_once('}').unwrap_or_default();
    let mut rules = rules.to_owned();
    for declaration in declarations.lines() {
        if let Some((name, arguments)) = declaration.trim().split_once(": light-dark(")
            && let Some((light, dark)) = arguments.trim_end_matches(");").split_once(", ")
        {
            let color = match scheme {
                ColorScheme::Light => light,
                ColorScheme::Dark => dark,
            };
            rules = rules.replace(&format!("var({name})"), color);
        }
    }
    rules
}
