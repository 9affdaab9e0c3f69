//! The read-only text of a file or a diff, with each line styled by its first character.

use gresmap::format_count;
use yew::prelude::*;

use super::layout::ScrollArea;

/// Limits the size of the DOM. Copying and downloading use the whole text.
const MAX_LINES: usize = 300;

#[derive(PartialEq, Properties)]
pub struct ListingProps {
    pub label: AttrValue,
    pub text: AttrValue,
    #[prop_or_default]
    pub is_diff: bool,
    /// No line is hidden, however long the text is.
    #[prop_or_default]
    pub shows_all_lines: bool,
}

#[component]
pub fn Listing(props: &ListingProps) -> Html {
    let get_class = |line: &str| classify_line(line, props.is_diff);
    let mut lines = props.text.split_inclusive('\n');
    let max_line_count = if props.shows_all_lines {
        usize::MAX
    } else {
        MAX_LINES
    };
    let shown_lines: Vec<&str> = lines.by_ref().take(max_line_count).collect();
    let hidden_count = lines.count();
    let blocks = shown_lines.chunk_by(|line, next| get_class(line) == get_class(next));
    html! {
        <ScrollArea label={&props.label} class="listing">
            <pre>
                for block in blocks {
                    <span class={get_class(block[0])}>{block.concat()}</span>
                }
                if hidden_count > 0 {
                    <span class="comment">
                        {format!("… and {}", format_count(hidden_count, "more line"))}
                    </span>
                }
            </pre>
        </ScrollArea>
    }
}

/// Returns the line's CSS class.
fn classify_line(line: &str, is_diff: bool) -> Option<&'static str> {
    match line.chars().next()? {
        '+' if is_diff => Some("added"),
        '-' if is_diff => Some("removed"),
        '#' | '@' => Some("comment"),
        _ => None,
    }
}
