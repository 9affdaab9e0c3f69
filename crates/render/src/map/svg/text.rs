//! Measures and wraps text. The font is not known, so the widths are those of DejaVu Sans, which
//! is among the widest of the usual ones.

/// The height of a line of text.
pub const LINE_HEIGHT: i32 = 14;
/// Longer text loses its middle before it is wrapped.
const MAX_TEXT_LENGTH: usize = 160;

/// Each style has a rule in map.css, with a font size of at least 11 pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextStyle {
    Title,
    Bold,
    Plain,
    Faint,
    Alert,
}

impl TextStyle {
    pub fn css_class(self) -> &'static str {
        match self {
            Self::Title => "title",
            Self::Bold => "bold",
            Self::Plain => "",
            Self::Faint => "faint",
            Self::Alert => "alert",
        }
    }

    pub fn line_height(self) -> i32 {
        match self {
            Self::Title => LINE_HEIGHT + 4,
            _ => LINE_HEIGHT,
        }
    }

    /// Returns the width of `text` in pixels.
    pub fn measure(self, text: &str) -> i32 {
        let hundredths: i32 = text
            .chars()
            .map(|character| self.measure_character(character))
            .sum();
        (hundredths + 99) / 100
    }

    /// Returns the width of `character` in hundredths of a pixel.
    fn measure_character(self, character: char) -> i32 {
        let percent_of_size = match character {
            'i' | 'j' | 'l' | 'I' | 'J' | '\'' => 30,
            ' ' | '.' | ',' | ':' | ';' | '·' | '/' => 34,
            'f' | 'r' | 't' | '-' | '(' | ')' | '[' | ']' => 42,
            'c' | 's' | 'z' | '_' => 55,
            'm' | 'M' | 'W' => 99,
            'w' | '×' | '+' | '=' => 84,
            'a'..='z' | '0'..='9' | 'E' | 'F' | 'L' | 'P' | 'S' | 'T' => 64,
            'A' | 'B' | 'C' | 'K' | 'R' | 'V' | 'X' | 'Y' | 'Z' => 70,
            'A'..='Z' => 78,
            _ => 100,
        };
        match self {
            Self::Title => percent_of_size * 16,
            Self::Bold | Self::Alert => percent_of_size * 25 / 2,
            Self::Plain | Self::Faint => percent_of_size * 11,
        }
    }

    /// Splits `text` into lines of at most `max_width`, after a separator where there is one.
    pub fn wrap(self, text: &str, max_width: i32) -> Vec<String> {
        let mut lines = Vec::new();
        let mut line = String::new();
        // In a list, a hyphen belongs to a range.
        let separators: &[char] = if text.contains(',') {
            &[' ', ',']
        } else {
            &[' ', '_', '-', '/']
        };
        for word in elide_middle(text, MAX_TEXT_LENGTH).split_inclusive(separators) {
            if !line.is_empty() && self.measure(&line) + self.measure(word.trim_end()) > max_width {
                lines.push(std::mem::take(&mut line).trim_end().to_owned());
            }
            for character in word.chars() {
                line.push(character);
                if line.len() > character.len_utf8() && self.measure(line.trim_end()) > max_width {
                    line.pop();
                    lines.push(std::mem::replace(&mut line, character.into()));
                }
            }
        }
        lines.push(line);
        lines
    }

    /// Shortens `text` to `max_width`, with [`elide_middle`].
    pub fn shorten(self, text: &str, max_width: i32) -> String {
        let mut shortened = elide_middle(text, MAX_TEXT_LENGTH);
        let mut length = shortened.chars().count();
        while length > 1 && self.measure(&shortened) > max_width {
            length -= 1;
            shortened = elide_middle(text, length);
        }
        shortened
    }
}

/// Shortens `text` to `max_length` characters. An ellipsis replaces its middle, because similar
/// names differ at their start or their end.
pub fn elide_middle(text: &str, max_length: usize) -> String {
    let length = text.chars().count();
    if length <= max_length {
        return text.to_owned();
    }
    let kept_length = max_length.saturating_sub(1);
    let prefix_length = kept_length / 2;
    let suffix = text.chars().skip(length - (kept_length - prefix_length));
    text.chars()
        .take(prefix_length)
        .chain(['…'])
        .chain(suffix)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_keeps_every_character_within_the_width() {
        for text in [
            "tesla_v100-pcie-32gb",
            "WWWWWWWWWWWWWWWWWWWWWWWW",
            "/dev/nvidia-caps/nvidia-cap21",
        ] {
            let lines = TextStyle::Bold.wrap(text, 60);
            assert_eq!(lines.concat(), text);
            assert!(
                lines.iter().all(|line| TextStyle::Bold.measure(line) <= 60),
                "{lines:?}"
            );
        }
    }

    #[test]
    fn elision_keeps_both_ends() {
        assert_eq!(elide_middle("compute-rack12-node07", 12), "compu…node07");
        assert_eq!(elide_middle("gpu01", 5), "gpu01");
    }
}
