//! What the library derives from the input, in three stages: the analysis, the timeline and the
//! simulation of the requests. An edit recomputes only the stages that depend on it.

use gresmap::compare::{AlignedSides, SideInput, align_sides};
use gresmap::{Analysis, Release, Session, Settings};

use super::file_list::{FileEntry, build_file_list};
use super::input::{Sources, UserInput};
use super::shared::Shared;
use super::simulation::{SimulationState, TimelineState};

pub struct Results {
    /// The input that these results were computed from.
    pub input: UserInput,
    pub analysis_state: Shared<AnalysisState>,
    pub timeline_state: Shared<TimelineState>,
    pub simulation: Shared<SimulationState>,
}

pub struct AnalysisState {
    /// Holds the library's caches, from one analysis to the next.
    pub session: Session,
    pub analysis: Analysis,
    /// Parallel to the sources.
    pub files: Vec<FileEntry>,
}

impl Results {
    pub fn new(input: &UserInput) -> Self {
        let analysis_state = AnalysisState::new(Session::default(), input);
        let analysis = &analysis_state.analysis;
        let timeline_state = TimelineState::new(analysis, &input.timeline);
        let simulation = SimulationState::new(analysis, &timeline_state.timeline, input);
        Self {
            input: input.clone(),
            analysis_state: Shared::new(analysis_state),
            timeline_state: Shared::new(timeline_state),
            simulation: Shared::new(simulation),
        }
    }

    pub fn needs_analysis(&self, input: &UserInput) -> bool {
        input.sources != self.input.sources || input.settings != self.input.settings
    }

    /// Returns the results for `input`, which share every stage that is still valid with `self`.
    pub fn update(&self, input: &UserInput) -> Self {
        let mut is_outdated = self.needs_analysis(input);
        let mut analysis_state = self.analysis_state.clone();
        if is_outdated {
            analysis_state = Shared::new(AnalysisState::new(analysis_state.session.clone(), input));
        }
        let analysis = &analysis_state.analysis;

        is_outdated |= input.timeline != self.input.timeline;
        let mut timeline_state = self.timeline_state.clone();
        if is_outdated {
            timeline_state = Shared::new(TimelineState::new(analysis, &input.timeline));
        }

        is_outdated |= input.requests != self.input.requests;
        let mut simulation = self.simulation.clone();
        if is_outdated {
            let timeline = &timeline_state.timeline;
            simulation = Shared::new(SimulationState::new(analysis, timeline, input));
        }

        Self {
            input: input.clone(),
            analysis_state,
            timeline_state,
            simulation,
        }
    }

    /// Analyses other sources or another release, with the same node assignments. It reads the
    /// session's caches and leaves them unchanged.
    pub fn analyze_variant(&self, sources: &Sources, release: Release) -> Analysis {
        let settings = Settings {
            release: Some(release),
            ..self.input.settings.clone()
        };
        let mut session = self.analysis_state.session.clone();
        session.update(sources, &settings)
    }

    /// Returns `None` if no baseline is marked.
    pub fn analyze_baseline(&self) -> Option<Analysis> {
        let release = self.analysis_state.analysis.cluster.release;
        let sources = &self.input.baseline;
        (!sources.is_empty()).then(|| self.analyze_variant(sources, release))
    }

    /// Returns the two sides of the edits since `baseline`.
    pub fn align_with_baseline<'a>(&'a self, baseline: &'a Analysis) -> AlignedSides<'a> {
        let current = &self.analysis_state.analysis;
        // A file that was added since may only have been pasted late. One that is gone was removed.
        let before = SideInput {
            analysis: baseline,
            is_complete: false,
            set_aside_files: &baseline.input.set_aside_files(),
        };
        let after = SideInput {
            analysis: current,
            is_complete: true,
            set_aside_files: &current.input.set_aside_files(),
        };
        align_sides(before, after, |sources| {
            self.analyze_variant(&sources.to_vec(), current.cluster.release)
        })
    }
}

impl AnalysisState {
    fn new(mut session: Session, input: &UserInput) -> Self {
        let analysis = session.update(&input.sources, &input.settings);
        Self {
            files: build_file_list(&analysis),
            analysis,
            session,
        }
    }
}
