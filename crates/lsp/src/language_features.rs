//! Answers the requests about a position: hover, completion and definition.

use gresmap::editor::{self, Cursor};
use lsp_types::{
    CompletionItem, CompletionItemKind, CompletionResponse, Documentation, GotoDefinitionResponse,
    Hover, HoverContents, MarkupContent, MarkupKind, TextDocumentPositionParams, TextEdit,
};

use crate::cluster::Cluster;
use crate::text::IndexedText;
use crate::workspace::Workspace;

struct Target<'a> {
    cursor: Cursor<'a>,
    cluster: Option<&'a Cluster>,
    text: &'a IndexedText,
}

pub fn find_hover(workspace: &Workspace, params: &TextDocumentPositionParams) -> Option<Hover> {
    let target = find_target(workspace, params)?;
    let hover = editor::find_hover(&target.cursor)?;
    Some(Hover {
        contents: HoverContents::Markup(create_markdown(hover.markdown)),
        range: Some(target.text.to_range(hover.range)),
    })
}

pub fn list_completions(
    workspace: &Workspace,
    params: &TextDocumentPositionParams,
) -> Option<CompletionResponse> {
    let target = find_target(workspace, params)?;
    let completions = editor::list_completions_at(&target.cursor);
    let range = target
        .text
        .to_range(completions.start..target.cursor.offset);
    let items = completions.items.into_iter().map(|item| {
        let has_documentation = !item.documentation.is_empty();
        let markdown = has_documentation.then(|| create_markdown(item.documentation.to_owned()));
        CompletionItem {
            label: item.text.clone(),
            kind: Some(match markdown {
                Some(_) => CompletionItemKind::PROPERTY,
                None => CompletionItemKind::VALUE,
            }),
            documentation: markdown.map(Documentation::MarkupContent),
            text_edit: Some(TextEdit::new(range, item.text).into()),
            ..CompletionItem::default()
        }
    });
    Some(CompletionResponse::Array(items.collect()))
}

pub fn find_definitions(
    workspace: &Workspace,
    params: &TextDocumentPositionParams,
) -> Option<GotoDefinitionResponse> {
    let target = find_target(workspace, params)?;
    let mut views = target.cluster?.view_sources(&workspace.documents);
    let spans = editor::find_definitions(&target.cursor).into_iter();
    let locations = spans.filter_map(|span| views.locate_span(span));
    Some(GotoDefinitionResponse::Array(locations.collect()))
}

fn find_target<'a>(
    workspace: &'a Workspace,
    params: &TextDocumentPositionParams,
) -> Option<Target<'a>> {
    let document = workspace.documents.get(&params.text_document.uri)?;
    let offset = document.text.to_offset(params.position);
    let (cursor, cluster) = workspace.create_cursor(document, offset)?;
    Some(Target {
        cursor,
        cluster,
        text: &document.text,
    })
}

fn create_markdown(value: String) -> MarkupContent {
    MarkupContent {
        kind: MarkupKind::Markdown,
        value,
    }
}
