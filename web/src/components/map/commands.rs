//! The changes of the page's state that the map makes.

use gresmap::NodeId;
use gresmap::map::{MapScene, NodeView};
use gresmap::timeline::{CommandError, Event};

use crate::components::page::Page;
use crate::host::View;
use crate::state::action::Action;
use crate::state::map_view::{MapSelection, MapSettings};

pub fn get_settings(page: &Page) -> &MapSettings {
    &page.workspace.view.map.settings
}

pub fn build_scene(page: &Page) -> MapScene<'_> {
    let outcomes = page.simulation().outcomes();
    MapScene::new(
        page.analysis(),
        page.timeline(),
        outcomes,
        get_settings(page).step,
    )
}

pub fn select_view(page: &Page, selection: Option<MapSelection>) {
    let mut state = page.workspace.view.map.clone();
    state.selection = selection;
    page.dispatch(Action::SetMapView(state));
}

pub fn update_settings(page: &Page, update: &dyn Fn(&mut MapSettings)) {
    let mut state = page.workspace.view.map.clone();
    update(&mut state.settings);
    page.dispatch(Action::SetMapView(state));
}

/// Returns the node that clicks in `view` apply to, or `None` if the view is read-only.
pub fn get_editable_node(view: &NodeView, page: &Page) -> Option<NodeId> {
    if page.view != View::All {
        return None;
    }
    view.node_indexes.first().copied()
}

/// Appends `command`, and keeps the map on the node even if the requests then move elsewhere.
pub fn append_node_command(page: &Page, node_id: NodeId, command: String) {
    let node_name = page.analysis().cluster.node(node_id).name.to_owned();
    select_view(page, Some(MapSelection::Node(node_name)));
    page.dispatch(Action::AppendTimelineCommand(command));
}

/// Marks `resources`, such as `gpus=2`, as busy, or frees them if they are marked already. It fails
/// if another job holds them.
pub fn toggle_busy(page: &Page, node_id: NodeId, resources: &str) -> Result<(), CommandError> {
    let cluster = &page.analysis().cluster;
    let command = format!("busy {} {resources}", cluster.node(node_id).name);
    let timeline_state = &page.results.timeline_state;
    let running_job_id = timeline_state
        .entries
        .iter()
        .filter(|entry| entry.command == command)
        .find_map(|entry| timeline_state.get_running_job_id(entry));
    let Some(job_id) = running_job_id else {
        if let Event::InvalidCommand(error) = page.timeline().clone().run_command(&command, cluster)
        {
            return Err(error);
        }
        append_node_command(page, node_id, command);
        return Ok(());
    };
    // Only the last command is removed. Removing another would change the later jobs' ids.
    let timeline = page.input().timeline.trim_end();
    let (earlier_lines, last_line) = timeline.rsplit_once('\n').unwrap_or(("", timeline));
    if last_line == command && job_id == page.timeline().last_job_id() {
        page.dispatch(Action::SetTimeline(earlier_lines.trim_end().to_owned()));
    } else {
        append_node_command(page, node_id, format!("scancel {job_id}"));
    }
    Ok(())
}
