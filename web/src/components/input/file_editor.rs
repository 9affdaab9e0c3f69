//! Connects the open file and its findings to the editor.

use std::rc::Rc;

use gresmap::map::format_line_key;
use gresmap::{Finding, Span};
use yew::prelude::*;

use crate::browser::files;
use crate::components::editor::{Diagnostic, Editor, Language, mark_missing_secrets};
use crate::components::page::{FileProps, Page};
use crate::state::action::Action;
use crate::state::view_state::ResultTab;

/// A larger file is read-only, since copying it on each keystroke would take too long.
const MAX_EDITABLE_BYTES: usize = 4 << 20;
const MAX_DIAGNOSTICS: usize = 2000;

#[component]
pub fn FileEditor(props: &FileProps) -> Html {
    let (page, source_index) = (&props.page, props.source_index);
    let input = page.input();
    let source = &input.sources[source_index];
    let summary = &page.files()[source_index].summary;
    let diagnostics = use_memo((page.results.analysis_state.clone(), source_index), |_| {
        list_diagnostics(source_index, page)
    });
    // The spans of a stale analysis are those of another text.
    let is_current = page.analysis().input.sources == input.sources;
    let language = match summary.find_config_kind() {
        Some(kind) => Language::Config(kind, page.analysis().cluster.release),
        None => Language::Output,
    };
    let on_paste = input.is_example.then(|| {
        let dispatcher = page.dispatcher.clone();
        Callback::from(move |text| files::add_pasted_text(text, &dispatcher))
    });
    let on_fix = {
        let page = page.clone();
        move |finding_index| apply_fix(finding_index, &page)
    };
    html! {
        <Editor
            document_id={format!("{} {} {source_index}", input.id.0, page.workspace.file_order_revision)}
            label={format!("Edit {}", summary.title)}
            source={source.clone()}
            {language}
            is_read_only={source.text.len() > MAX_EDITABLE_BYTES}
            diagnostics={is_current.then(|| Rc::clone(&diagnostics))}
            revealed_span={page.workspace.view.revealed_span}
            line_key_prefix={format_line_key(source_index, "")}
            on_input={page.callback(move |text| Action::TypeInFile { source_index, text })}
            {on_paste}
            {on_fix}
        />
    }
}

fn list_diagnostics(source_index: usize, page: &Page) -> Vec<Diagnostic> {
    let analysis = page.analysis();
    let mut diagnostics = mark_missing_secrets(&analysis.input.sources[source_index].text);
    for (finding_index, finding) in analysis.findings.iter().enumerate() {
        let spans = finding.spans();
        let remaining_count = MAX_DIAGNOSTICS.saturating_sub(diagnostics.len());
        for span in spans
            .filter(|span| span.source_index == source_index)
            .take(remaining_count)
        {
            diagnostics.push(create_diagnostic(finding, finding_index, span));
        }
    }
    diagnostics
}

fn create_diagnostic(finding: &Finding, finding_index: usize, span: Span) -> Diagnostic {
    let fix_label = finding.fix.as_ref().map(|fix| {
        if fix.is_safe() {
            format!("Fix: {}", fix.title)
        } else {
            format!("Review the unsafe fix: {}", fix.title)
        }
    });
    Diagnostic {
        line: span.line,
        start: span.start,
        end: span.end,
        severity: finding.severity.name(),
        message: finding.message.clone(),
        fix_label,
        finding_index,
    }
}

/// An unsafe fix needs the confirmation that the list of findings asks for.
fn apply_fix(finding_index: usize, page: &Page) {
    let finding = page.analysis().findings.get(finding_index);
    match finding.and_then(|finding| finding.fix.as_ref()) {
        Some(fix) if fix.is_safe() => page.apply_fix(fix),
        _ => page.dispatch(Action::SelectTab(ResultTab::Findings)),
    }
}
