//! What is wrong with a job script, with each problem assigned to one of its lines.

use gresmap_analysis::Analysis;
use gresmap_base::Severity;
use gresmap_simulation::Timeline;
use gresmap_simulation::timeline::check_schedulable;
use gresmap_simulation::warnings::WarningKind;
use gresmap_slurm::request::{
    Request, RequestNote, SubmitError, attach_script, strip_directive_prefix,
};
use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
use gresmap_slurm::secrets::mask_command;
use serde::Serialize;

use crate::explain;
use crate::report::{self, Verdict, find_blocked_step};

/// The most directives that are removed in turn to find the cause of a refusal.
const MAX_TRIED_DIRECTIVES: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct ScriptFinding {
    pub kind: ScriptFindingKind,
    pub severity: Severity,
    /// 1-based.
    pub line: usize,
    /// With secrets masked.
    pub message: String,
}

/// It serializes as a name in kebab case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ScriptFindingKind {
    JobRejected,
    JobPending,
    StepFailed,
    IgnoredText,
    /// The cluster is missing or does not start, or the job uses something that is not modelled.
    JobNotSimulated,
    #[serde(untagged)]
    Warning(WarningKind),
}

struct ScriptChecker<'a> {
    /// With secrets masked.
    script: &'a str,
    analysis: &'a Analysis,
    findings: Vec<ScriptFinding>,
}

/// Checks `script` as sbatch would read it from a file. If the cluster of `analysis` cannot run
/// jobs, only the syntax of the options is checked.
pub fn check_script(script: &str, analysis: &Analysis) -> Vec<ScriptFinding> {
    let mut checker = ScriptChecker {
        script: &mask_command(script),
        analysis,
        findings: Vec::new(),
    };
    match check_schedulable(analysis) {
        Ok(()) => checker.check_job(),
        Err(error) => {
            checker.check_syntax();
            let message = format!("Only the syntax of the options was checked: {error}");
            checker.add(ScriptFindingKind::JobNotSimulated, None, message);
        }
    }
    checker.findings
}

impl ScriptChecker<'_> {
    fn check_syntax(&mut self) {
        let release = self.analysis.cluster.release;
        let parse = |script: &str| Request::parse_for_release(&format_request(script), release);
        match parse(self.script) {
            Ok(request) => self.add_notes(&request.notes),
            Err(error) => {
                let line = self.find_cause(&error, |script| parse(script).err());
                self.add(ScriptFindingKind::JobRejected, line, error.to_string());
            }
        }
    }

    fn check_job(&mut self) {
        let timeline = Timeline::from_analysis(self.analysis);
        let scheduler = timeline.scheduler(&self.analysis.cluster);
        let predict = |script: &str| scheduler.predict(&format_request(script));
        let outcome = predict(self.script);
        let job = report::build_job(&outcome, &timeline, self.analysis);
        let explain_verdict = |headline: &String| {
            let details = job.reasons.iter().chain(&job.caveat);
            itertools::join(std::iter::once(headline).chain(details), "\n")
        };
        let verdict = Verdict::from_outcome(&outcome);
        match &outcome.status {
            JobStatus::Rejected(error) if verdict == Verdict::Rejected => {
                let line = self
                    .find_unknown_name(&outcome)
                    .or_else(|| self.find_cause(error, |script| get_rejection(predict(script))));
                let message = explain_verdict(&error.to_string());
                self.add(ScriptFindingKind::JobRejected, line, message);
            }
            JobStatus::Pending(reason) => {
                let line = self.find_cause(reason, |script| match predict(script).status {
                    JobStatus::Pending(other_reason) => Some(other_reason),
                    JobStatus::Rejected(_) => Some(*reason),
                    JobStatus::Running(_) | JobStatus::StepFailed(..) => None,
                });
                let message = explain_verdict(&job.headline);
                self.add(ScriptFindingKind::JobPending, line, message);
            }
            _ if verdict == Verdict::Unknown => {
                let message = job.caveat.as_ref().unwrap_or(&job.headline).clone();
                self.add(ScriptFindingKind::JobNotSimulated, None, message);
            }
            _ => {}
        }
        if !outcome.has_unknown_allocation {
            for component in outcome.iter_components() {
                self.add_failed_steps(component);
            }
        }
        for warning in job.warnings {
            let kind = ScriptFindingKind::Warning(warning.kind);
            self.add(kind, warning.line, warning.message);
        }
        self.add_notes(&outcome.notes);
    }

    fn add_failed_steps(&mut self, outcome: &JobOutcome) {
        for step in outcome.steps.iter().filter(|step| !step.has_unknown_tasks) {
            if let Err(error) = &step.tasks {
                let message = format!("This srun fails: {error}");
                self.add(ScriptFindingKind::StepFailed, step.line, message);
            }
        }
        if let Some(step) = find_blocked_step(outcome)
            && outcome.is_fully_modelled()
        {
            let message = "This srun never starts: it waits, and no other step is running.";
            self.add(ScriptFindingKind::StepFailed, step.line, message.to_owned());
        }
    }

    fn add_notes(&mut self, notes: &[RequestNote]) {
        for note in notes {
            let line = match note {
                RequestNote::LateDirective(text)
                | RequestNote::MalformedDirective(text)
                | RequestNote::OptionAfterProgram(text) => {
                    let lines = self.script.lines().zip(1..);
                    let matches = lines.filter(|(line, _)| line.trim_end().ends_with(text));
                    matches.last().map(|(_, number)| number)
                }
                _ => None,
            };
            let message = explain::format_note(note);
            self.add(ScriptFindingKind::IgnoredText, line, message);
        }
    }

    /// A problem without a `line` is assigned to the first line. A loop's repetitions are omitted.
    fn add(&mut self, kind: ScriptFindingKind, line: Option<usize>, message: String) {
        let severity = match kind {
            ScriptFindingKind::JobRejected | ScriptFindingKind::StepFailed => Severity::Error,
            ScriptFindingKind::JobNotSimulated => Severity::Advice,
            _ => Severity::Warning,
        };
        let finding = ScriptFinding {
            kind,
            severity,
            line: line.unwrap_or(1),
            message,
        };
        if self.findings.last() != Some(&finding) {
            self.findings.push(finding);
        }
    }

    fn list_directives(&self) -> impl Iterator<Item = (&str, usize)> {
        let lines = self.script.lines().zip(1..);
        lines.filter_map(|(line, number)| Some((strip_directive_prefix(line)?, number)))
    }

    /// Returns the line of the only directive that has a name which the cluster lacks.
    fn find_unknown_name(&self, outcome: &JobOutcome) -> Option<usize> {
        let name = &outcome.unknown_names.first()?.name;
        let mut directives = self.list_directives().filter(|(text, _)| {
            let mut words = text.split(|c: char| c.is_whitespace() || "=,:&|\"'".contains(c));
            words.any(|word| word == name)
        });
        let (_, line) = directives.next()?;
        directives.next().is_none().then_some(line)
    }

    /// Returns the line of the last directive without which `find_problem` finds nothing, or else
    /// of the last without which it finds something other than `problem`.
    fn find_cause<T: PartialEq>(
        &self,
        problem: &T,
        find_problem: impl Fn(&str) -> Option<T>,
    ) -> Option<usize> {
        let mut resolving_line = None;
        let mut changing_line = None;
        for (_, line) in self.list_directives().take(MAX_TRIED_DIRECTIVES) {
            match find_problem(&remove_line(self.script, line)) {
                None => resolving_line = Some(line),
                Some(other) if other != *problem => changing_line = Some(line),
                Some(_) => {}
            }
        }
        resolving_line.or(changing_line)
    }
}

fn format_request(script: &str) -> String {
    attach_script("sbatch script", script)
}

fn get_rejection(outcome: JobOutcome) -> Option<SubmitError> {
    match outcome.status {
        JobStatus::Rejected(error) => Some(error),
        _ => None,
    }
}

/// `line_number` is 1-based.
fn remove_line(text: &str, line_number: usize) -> String {
    let lines = text.split_inclusive('\n').zip(1..);
    let kept_lines = lines.filter(|&(_, number)| number != line_number);
    kept_lines.map(|(line, _)| line).collect()
}
