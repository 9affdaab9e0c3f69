//! `gresmap allocate`: runs jobs and timeline commands in order.

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gresmap::job_output::has_job_output;
use gresmap::report::{Expectation, Verdict};
use gresmap::scripts::split_attached_script;
use gresmap::timeline::{self, Event};
use gresmap::{Analysis, JobOutcome, Timeline, explain, report, text};

use super::common::load_and_report;
use super::mig::load_with_planned_devices;
use crate::arguments::{CommonArguments, parse_command};
use crate::input::{LoadedInput, report_skipped_command};
use crate::job_scripts::list_found_scripts;
use crate::json::{self, JsonOutput};
use crate::output::{CommandOutput, print_to_stderr};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    common: CommonArguments,
    /// A request such as 'salloc --gres=gpu:2', 'sbatch job.sh', a job script's path or text, or an event such as 'scancel 1' [default: a bundle's timeline and requests, or else the job scripts among the files]
    #[arg(
        long = "job",
        value_name = "COMMAND",
        allow_hyphen_values = true,
        value_parser = parse_command
    )]
    commands: Vec<String>,
    /// Look for a better request for each job under --json too, which takes many trials
    #[arg(long)]
    suggest: bool,
    /// Run the jobs as if slurm.conf and gres.conf had been changed for the MIG plan among the files
    #[arg(long)]
    planned: bool,
    /// Try each job alone, and exit with 1 unless it has one of these verdicts
    #[arg(
        long = "expect",
        value_name = "VERDICTS",
        value_delimiter = ',',
        value_parser = PossibleValuesParser::new(Verdict::NAMES).try_map(|name| name.parse::<Verdict>())
    )]
    expected_verdicts: Vec<Verdict>,
    /// Under --expect, exit with 1 if a job has a flaw too
    #[arg(long, requires = "expected_verdicts")]
    strict: bool,
}

/// Runs commands on a timeline and builds their reports.
struct Simulator<'a> {
    analysis: &'a Analysis,
    timeline: Timeline,
    builds_suggestions: bool,
    /// An invalid timeline command is skipped, instead of being an error.
    skips_invalid_commands: bool,
    arguments: &'a Arguments,
    /// One for each job so far, under `--expect`.
    expectations: Vec<Expectation>,
}

/// What to simulate.
struct Scenario {
    /// Each runs after those before it.
    commands: Vec<String>,
    /// Each is predicted after all of `commands`, independently of the others.
    requests: Vec<NamedRequest>,
}

struct NamedRequest {
    /// The request itself, or the file that has it.
    name: String,
    text: String,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let input = if arguments.planned {
        load_with_planned_devices(&arguments.common)?
    } else {
        load_and_report(&arguments.common)?
    };
    let uses_document = arguments.commands.is_empty();
    let mut scenario = if uses_document {
        Scenario {
            commands: input.list_document_commands(),
            requests: list_input_requests(&input)?,
        }
    } else {
        Scenario {
            commands: arguments.commands.clone(),
            requests: Vec::new(),
        }
    };
    let expects_verdicts = !arguments.expected_verdicts.is_empty();
    if expects_verdicts && !uses_document {
        scenario.isolate_jobs();
    }
    let analysis = &input.analysis;
    ensure!(
        !scenario.requests.is_empty()
            || (!expects_verdicts && (!scenario.commands.is_empty() || has_job_output(analysis))),
        "there is no job to run: give --job, a job script, or a bundle that has requests"
    );
    timeline::check_schedulable(analysis)?;
    let simulator = Simulator {
        analysis,
        timeline: Timeline::from_analysis(analysis),
        builds_suggestions: arguments.suggest || !arguments.common.json,
        skips_invalid_commands: uses_document,
        arguments,
        expectations: Vec::new(),
    };
    if arguments.common.json {
        build_json_output(simulator, &scenario)
    } else {
        build_text_output(simulator, &scenario)
    }
}

impl Scenario {
    /// Makes each job among the commands a request, which no other job precedes.
    fn isolate_jobs(&mut self) {
        let jobs =
            (self.commands).extract_if(.., |command| !timeline::is_timeline_command(command));
        self.requests.extend(jobs.map(|text| NamedRequest {
            name: split_attached_script(&text).0.to_owned(),
            text,
        }));
    }

    /// Compares the job output in the input with the last job. Returns `None` if there is no output.
    fn build_job_output(&self, analysis: &Analysis) -> Option<report::JobOutput> {
        let mut commands = self.commands.iter();
        let last_job = match self.requests.last() {
            Some(request) => Some(&request.text),
            None => commands.rfind(|command| !timeline::is_timeline_command(command)),
        };
        let output = report::build_job_output(last_job.map(String::as_str), analysis);
        (!output.is_empty()).then_some(output)
    }
}

/// Returns the requests of the input's document, or else the job scripts among its files.
fn list_input_requests(input: &LoadedInput) -> Result<Vec<NamedRequest>> {
    let mut requests = Vec::new();
    for text in input.list_document_requests() {
        requests.push(NamedRequest {
            name: text.clone(),
            text,
        });
    }
    if requests.is_empty() {
        for script in list_found_scripts(&input.analysis.input, &input.unread_files)? {
            requests.push(NamedRequest {
                name: script.file,
                text: script.text,
            });
        }
    }
    Ok(requests)
}

fn build_json_output<'a>(
    mut simulator: Simulator<'a>,
    scenario: &'a Scenario,
) -> Result<CommandOutput> {
    let mut jobs = Vec::new();
    let mut events = Vec::new();
    for command in &scenario.commands {
        if timeline::is_timeline_command(command) {
            events.extend(simulator.run_timeline_command(command)?);
        } else {
            jobs.push(simulator.submit_job(command));
        }
    }
    for request in &scenario.requests {
        jobs.push(simulator.try_request(request));
    }
    print_to_stderr(&simulator.format_expectations().unwrap_or_default());
    let is_success = simulator.meets_expectations();
    let output = CommandOutput::json(&JsonOutput::Allocate {
        jobs,
        events,
        expectations: simulator.expectations,
        job_output: scenario.build_job_output(simulator.analysis),
        assumptions: &simulator.analysis.assumptions,
        release: simulator.analysis.cluster.release.as_str(),
    })?;
    Ok(output.with_success(is_success))
}

fn build_text_output<'a>(
    mut simulator: Simulator<'a>,
    scenario: &'a Scenario,
) -> Result<CommandOutput> {
    let mut sections = Vec::new();
    for command in &scenario.commands {
        if timeline::is_timeline_command(command) {
            let event = simulator.run_timeline_command(command)?;
            sections.extend(event.map(|event| format!("{command}\n  {}\n", event.summary)));
        } else {
            let job = simulator.submit_job(command);
            let (command, _) = split_attached_script(command);
            let heading = format!("Job {}: {command}", simulator.timeline.last_job_id());
            sections.push(text::format_job(&heading, &job));
        }
    }
    for request in &scenario.requests {
        let job = simulator.try_request(request);
        sections.push(text::format_job(
            &format!("Request: {}", request.name),
            &job,
        ));
    }
    let job_output = scenario.build_job_output(simulator.analysis);
    sections.extend(job_output.as_ref().map(text::format_job_output));
    sections.push(text::format_release(simulator.analysis));
    sections.extend(text::format_assumptions(simulator.analysis));
    sections.extend(simulator.format_expectations());
    let output = CommandOutput::sanitized(&sections.join("\n"));
    Ok(output.with_success(simulator.meets_expectations()))
}

impl<'a> Simulator<'a> {
    fn predict_job(&self, request: &str) -> (JobOutcome, report::Job) {
        let outcome = self
            .timeline
            .scheduler(&self.analysis.cluster)
            .predict(request);
        let job = if self.builds_suggestions {
            report::build_job_with_suggestion(request, &outcome, &self.timeline, self.analysis)
        } else {
            report::build_job(&outcome, &self.timeline, self.analysis)
        };
        (outcome, job)
    }

    /// Predicts `request` without submitting it, and records whether it is as expected.
    fn try_request(&mut self, request: &NamedRequest) -> report::Job {
        let (outcome, job) = self.predict_job(&request.text);
        let expected_verdicts = &self.arguments.expected_verdicts;
        if !expected_verdicts.is_empty() {
            let verdict = Verdict::from_outcome(&outcome);
            let flaw_count = job.warnings.len() + job.notes.len();
            self.expectations.push(Expectation {
                name: request.name.clone(),
                verdict,
                flaw_count,
                is_met: expected_verdicts.contains(&verdict)
                    && !(self.arguments.strict && flaw_count > 0),
            });
        }
        job
    }

    fn meets_expectations(&self) -> bool {
        self.expectations.iter().all(|job| job.is_met)
    }

    /// Returns `None` without `--expect`.
    fn format_expectations(&self) -> Option<String> {
        let expected_verdicts = &self.arguments.expected_verdicts;
        (!expected_verdicts.is_empty())
            .then(|| text::format_expectations(&self.expectations, expected_verdicts))
    }

    fn submit_job(&mut self, request: &str) -> report::Job {
        // The report needs the state of the timeline before the job is submitted.
        let (outcome, job) = self.predict_job(request);
        self.timeline.submit_job(&outcome, &self.analysis.cluster);
        job
    }

    /// Returns `None` if `command` is skipped.
    fn run_timeline_command(&mut self, command: &'a str) -> Result<Option<json::Event<'a>>> {
        let cluster = &self.analysis.cluster;
        let event = self.timeline.run_command(command, cluster);
        if let Event::InvalidCommand(error) = event {
            ensure!(self.skips_invalid_commands, "`{command}`: {error}");
            report_skipped_command(command, &error);
            return Ok(None);
        }
        let failed_nodes = self
            .timeline
            .failed_nodes()
            .map(|failed| (cluster.node(failed.node).name, failed.state.name()));
        Ok(Some(json::Event {
            command,
            summary: explain::format_event(&event, cluster),
            failed_nodes: failed_nodes.collect(),
        }))
    }
}
