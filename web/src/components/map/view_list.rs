//! The node views that the user can choose among, and the ones that are shown.

use gresmap::map::{NodeView, elide_middle, select_default_views};

use super::commands::build_scene;
use crate::components::page::Page;
use crate::state::map_view::MapSelection;

/// The maximum number of views of each category. The cluster overview opens any other node.
const MAX_VIEWS_PER_CATEGORY: usize = 500;
const MAX_TITLE_LENGTH: usize = 36;

pub struct ViewList {
    /// The selected view is last, unless it is one of the scene's views.
    pub views: Vec<NodeView>,
    /// Parallel to `views`.
    pub labels: Vec<String>,
    /// The index of the selected view, or those of the one or two default views. It is empty if the
    /// selected node does not exist.
    pub shown_indexes: Vec<usize>,
}

impl ViewList {
    pub fn new(page: &Page) -> Self {
        let analysis = page.analysis();
        let scene = build_scene(page);
        let mut views = scene.build_views(MAX_VIEWS_PER_CATEGORY);
        let selection = page.workspace.view.map.selection.as_ref();
        let shown_views =
            match selection.map(|selection| selection.find_view(&views, &scene, analysis)) {
                Some(Some(view)) => vec![view],
                Some(None) if matches!(selection, Some(MapSelection::Node(_))) => Vec::new(),
                _ => select_default_views(&views).into_iter().cloned().collect(),
            };
        let mut shown_indexes = Vec::new();
        for shown in shown_views {
            let index = views.iter().position(|view| *view == shown);
            shown_indexes.push(index.unwrap_or(views.len()));
            if index.is_none() {
                views.push(shown);
            }
        }
        Self {
            labels: views.iter().map(|view| format_label(view, page)).collect(),
            views,
            shown_indexes,
        }
    }
}

fn format_label(view: &NodeView, page: &Page) -> String {
    let mut label = elide_middle(&view.format_title(page.analysis()), MAX_TITLE_LENGTH);
    for request_label in view.request_labels() {
        label = format!("{label} · {request_label}");
    }
    label
}
