//! The requests and the timeline of a command: its own arguments, or else those of a document.

use gresmap::secrets::mask_command;
use gresmap::timeline::{self, CommandError, Event};
use gresmap::{Analysis, Release, Settings, Timeline};

use super::loader::LoadedInput;
use crate::arguments::RequestArguments;
use crate::output::print_to_stderr;

impl LoadedInput {
    pub fn has_document(&self) -> bool {
        !self.document.sources.is_empty()
    }

    /// Returns the values of `--request`, or the document's requests if there are none.
    pub fn list_requests(&self, arguments: &RequestArguments) -> Vec<String> {
        let requests: Vec<String> = arguments.iter().map(str::to_owned).collect();
        if requests.is_empty() {
            return self.list_document_requests();
        }
        requests
    }

    /// Omits the blank requests, and masks secrets as in the command line's.
    pub fn list_document_requests(&self) -> Vec<String> {
        let requests = self.document.requests.iter();
        requests
            .filter(|request| !request.trim().is_empty())
            .map(|request| mask_command(request))
            .collect()
    }

    pub fn list_document_commands(&self) -> Vec<String> {
        timeline::split_commands(&self.document.timeline)
            .map(mask_command)
            .collect()
    }

    /// Runs the document's timeline on the cluster of `analysis`, unless that can run no job.
    pub fn run_document_timeline(&self, analysis: &Analysis) -> Timeline {
        let mut timeline = Timeline::from_analysis(analysis);
        if timeline::check_schedulable(analysis).is_err() {
            return timeline;
        }
        for command in self.list_document_commands() {
            if let Event::InvalidCommand(error) = timeline.run_command(&command, &analysis.cluster)
            {
                report_skipped_command(&command, &error);
            }
        }
        timeline
    }

    /// Returns the settings of the analysis, with `release` as the release.
    pub fn to_settings_for(&self, release: Release) -> Settings {
        Settings {
            release: Some(release),
            ..self.settings.clone()
        }
    }
}

/// An invalid command in a document's timeline has no effect, as on the page.
pub fn report_skipped_command(command: &str, error: &CommandError) {
    print_to_stderr(&format!("skipped `{command}` of the timeline: {error}\n"));
}
