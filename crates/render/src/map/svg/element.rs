//! SVG elements as plain data. Text is never parsed as markup, and is escaped on serialization.

use std::fmt::{self, Display, Write};

use super::geometry::Rect;

/// An SVG element. [`Display`] serializes it as XML.
#[derive(Clone, Debug, PartialEq)]
pub struct SvgElement {
    pub tag: &'static str,
    /// Pairs of name and unescaped value.
    pub attributes: Vec<(&'static str, String)>,
    /// Unescaped text content, which precedes `children`.
    pub text: Option<String>,
    pub children: Vec<SvgElement>,
}

impl SvgElement {
    /// Creates an empty element. An empty `class` omits the attribute.
    pub(crate) fn new(tag: &'static str, class: &str) -> Self {
        let element = Self {
            tag,
            attributes: Vec::new(),
            text: None,
            children: Vec::new(),
        };
        if class.is_empty() {
            return element;
        }
        element.with_attribute("class", class)
    }

    pub(crate) fn with_attribute(mut self, name: &'static str, value: impl Display) -> Self {
        self.attributes.push((name, value.to_string()));
        self
    }

    pub(crate) fn with_text(mut self, text: impl Display) -> Self {
        self.text = Some(text.to_string());
        self
    }

    pub(crate) fn with_children(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    /// The `<svg>` element of one map. Screen readers announce `description`.
    pub(crate) fn svg_root(width: i32, height: i32, description: &str) -> Self {
        Self::new("svg", "gresmap-map")
            .with_attribute("viewBox", format!("0 0 {width} {height}"))
            .with_attribute("width", width)
            .with_attribute("height", height)
            .with_attribute("role", "img")
            .with_attribute("aria-label", description)
    }

    pub(crate) fn group(class: &str, children: impl Into<Vec<Self>>) -> Self {
        Self {
            children: children.into(),
            ..Self::new("g", class)
        }
    }

    pub(crate) fn rect(class: &str, bounds: Rect, corner_radius: i32) -> Self {
        let values = [
            ("x", bounds.x),
            ("y", bounds.y),
            ("width", bounds.width),
            ("height", bounds.height),
            ("rx", corner_radius),
        ];
        let mut element = Self::new("rect", class);
        for (name, value) in values {
            // The default of each is 0.
            if value != 0 {
                element = element.with_attribute(name, value);
            }
        }
        element
    }

    pub(crate) fn label(class: &str, x: i32, baseline: i32, text: impl Display) -> Self {
        Self::new("text", class)
            .with_attribute("x", x)
            .with_attribute("y", baseline)
            .with_text(text)
    }

    pub(crate) fn path(class: &str, path_data: String) -> Self {
        Self::new("path", class).with_attribute("d", path_data)
    }

    /// A `<title>` element, which browsers show as the tooltip of its parent.
    pub(crate) fn tooltip(text: impl Display) -> Self {
        Self::new("title", "").with_text(text)
    }

    /// Moves the element by `x` and `y`.
    pub(crate) fn translate(self, x: i32, y: i32) -> Self {
        if x == 0 && y == 0 {
            return self;
        }
        self.with_attribute("transform", format_args!("translate({x} {y})"))
    }

    /// Scales the displayed size of an `<svg>` element to `percent`.
    pub fn scale(mut self, percent: i32) -> Self {
        for (name, value) in &mut self.attributes {
            if matches!(*name, "width" | "height")
                && let Ok(size) = value.parse::<i32>()
            {
                *value = (size.saturating_mul(percent) / 100).to_string();
            }
        }
        self
    }

    /// The value of the attribute `name`.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(attribute_name, _)| *attribute_name == name)
            .map(|(_, value)| value.as_str())
    }

    /// The value of the attribute `name`, or 0 if it is missing or not an integer.
    pub fn numeric_attribute(&self, name: &str) -> i32 {
        self.attribute(name)
            .and_then(|value| value.parse().ok())
            .unwrap_or(0)
    }
}

impl Display for SvgElement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "<{}", self.tag)?;
        for (name, value) in &self.attributes {
            write!(formatter, " {name}=\"")?;
            write_escaped(formatter, value)?;
            formatter.write_char('"')?;
        }
        formatter.write_char('>')?;
        if let Some(text) = &self.text {
            write_escaped(formatter, text)?;
        }
        for child in &self.children {
            child.fmt(formatter)?;
        }
        write!(formatter, "</{}>", self.tag)
    }
}

fn write_escaped(output: &mut impl Write, text: &str) -> fmt::Result {
    for character in text.chars() {
        match character {
            '&' => output.write_str("&amp;")?,
            '<' => output.write_str("&lt;")?,
            '>' => output.write_str("&gt;")?,
            '"' => output.write_str("&quot;")?,
            '\n' => output.write_char('\n')?,
            // XML cannot represent these two, nor most control characters.
            '\u{fffe}' | '\u{ffff}' => output.write_char(' ')?,
            _ if character.is_control() => output.write_char(' ')?,
            _ => output.write_char(character)?,
        }
    }
    Ok(())
}
