//! Renders the manual as HTML: the README, and the pages that its table lists, in that order.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use pulldown_cmark::{Event, Options, Parser, Tag};

struct Page<'a> {
    title: &'a str,
    /// The Markdown file, relative to the workspace root.
    source_path: &'a str,
    /// The heading above its row in the README. Empty for the README itself.
    section: &'a str,
}

pub fn write_pages(root: &Path, output_directory: &Path) -> Result<()> {
    fs::create_dir_all(output_directory)?;
    let readme = fs::read_to_string(root.join("README.md"))?;
    let pages = list_pages(&readme);

    for page in &pages {
        let markdown = fs::read_to_string(root.join(page.source_path))
            .with_context(|| format!("cannot read {}, which README.md lists", page.source_path))?;
        let navigation = render_navigation(&pages, page);
        let html = render_page(page.title, &navigation, &render_markdown(&markdown));
        fs::write(output_directory.join(rewrite_link(page.source_path)), html)?;
    }
    for name in ["screenshot.png", "schema.json"] {
        fs::copy(root.join("docs").join(name), output_directory.join(name))?;
    }
    Ok(())
}

fn list_pages(readme: &str) -> Vec<Page<'_>> {
    let mut section = "";
    let mut pages = vec![Page {
        title: "Overview",
        source_path: "README.md",
        section,
    }];
    for line in readme.lines() {
        if let Some(heading) = line.strip_prefix("### ") {
            section = heading;
        }
        pages.extend(parse_table_row(line, section));
    }
    pages
}

/// Parses a table row that starts with a link: `| [title](source_path) | ...`.
fn parse_table_row<'a>(line: &'a str, section: &'a str) -> Option<Page<'a>> {
    let (link, _) = line.strip_prefix("| [")?.split_once(')')?;
    let (title, source_path) = link.split_once("](")?;
    Some(Page {
        title,
        source_path,
        section,
    })
}

fn render_page(title: &str, navigation: &str, body: &str) -> String {
    format!(
        r##"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'self'; img-src 'self'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="../icon.svg">
<link rel="stylesheet" href="../manual.css">
<title>gresmap: {title}</title>
</head>
<body>
<header><a href="../">gresmap</a><a href="#manual-contents">Contents</a></header>
<main>
{body}</main>
<nav id="manual-contents" aria-label="Contents">{navigation}</nav>
</body>
</html>
"##
    )
}

fn render_navigation(pages: &[Page], current_page: &Page) -> String {
    let mut html = String::new();
    let mut previous_section = "";
    for page in pages {
        if page.section != previous_section {
            html += &format!("<h2>{}</h2>", page.section);
            previous_section = page.section;
        }
        let title = page.title;
        let url = rewrite_link(page.source_path);
        let current_attribute = if page.source_path == current_page.source_path {
            r#" aria-current="page""#
        } else {
            ""
        };
        html += &format!(r#"<a href="{url}"{current_attribute}>{title}</a>"#);
    }
    html
}

fn render_markdown(markdown: &str) -> String {
    let mut events: Vec<Event> = Parser::new_ext(markdown, Options::ENABLE_TABLES).collect();
    let mut remaining_events = events.as_mut_slice();
    while let Some((event, following_events)) = remaining_events.split_first_mut() {
        match event {
            Event::Start(Tag::Heading { id, .. }) => {
                *id = Some(build_heading_id(following_events).into());
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                *dest_url = rewrite_link(dest_url).into();
            }
            _ => {}
        }
        remaining_events = following_events;
    }
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events.into_iter());
    html
}

/// Returns the anchor that GitHub gives the heading whose text starts `events`.
fn build_heading_id(events: &[Event]) -> String {
    let mut heading = String::new();
    for event in events {
        let (Event::Text(text) | Event::Code(text)) = event else {
            break;
        };
        heading.push_str(text);
    }
    let mut id = heading.to_lowercase().replace(' ', "-");
    id.retain(|character| character.is_alphanumeric() || character == '-');
    id
}

/// Converts a link between repository files into a link within the manual's flat directory.
fn rewrite_link(link: &str) -> String {
    if link.contains("://") {
        return link.to_owned();
    }
    if let Some((path, fragment)) = link.split_once('#') {
        return format!("{}#{fragment}", rewrite_link(path));
    }
    match link.trim_start_matches("../") {
        "README.md" => "index.html".to_owned(),
        "tests/lab/README.md" => "lab.html".to_owned(),
        path if path.starts_with("LICENSE") => format!("../{path}"),
        path => path
            .trim_start_matches("docs/")
            .replace(".md", ".html")
            .to_lowercase(),
    }
}
