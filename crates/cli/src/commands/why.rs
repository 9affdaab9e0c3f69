//! `gresmap why`: explains a pending or refused job.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use gresmap::report::{self, JobOutput, MAX_LISTED_TICKETS, Ticket};
use gresmap::scripts::{find_job_script, find_submit_command};
use gresmap::tickets::{Diagnoser, Subject, find_job_subjects, list_subjects};
use gresmap::{Analysis, Timeline, format_count, is_job_id, text, timeline};

use crate::arguments::{CommonArguments, parse_command};
use crate::diagnostics::print_findings_except;
use crate::input::LoadedInput;
use crate::job_scripts::list_found_scripts;
use crate::json::JsonOutput;
use crate::output::CommandOutput;

/// The rule for a refused request, whose finding only refers to this command.
const REFUSAL_RULE: &str = "logged-request-unfit";

#[derive(Args)]
pub struct Arguments {
    /// A job id such as 12, 12_3 or 12+1, a job script, or a request such as 'sbatch --gres=gpu:2 job.sh'. With any other file, every pending job and submission error is explained
    #[arg(value_name = "JOBID", allow_hyphen_values = true)]
    subject: Option<String>,
    #[command(flatten)]
    common: CommonArguments,
}

/// What the first argument asks about.
enum Query {
    JobId(String),
    Request(String),
    /// The argument is missing, or is a file.
    Everything,
}

pub fn run(arguments: &Arguments) -> Result<CommandOutput> {
    let mut common = arguments.common.clone();
    let query = match &arguments.subject {
        Some(word) if is_job_id(word) => Query::JobId(word.clone()),
        Some(word) if is_request(word) => Query::Request(parse_command(word)?),
        file => {
            common
                .input
                .files
                .splice(..0, file.iter().map(PathBuf::from));
            Query::Everything
        }
    };
    let input = LoadedInput::from_arguments_with_scripts(&common.input)?;
    let analysis = &input.analysis;
    if !common.json {
        print_findings_except(&[REFUSAL_RULE], analysis);
    }
    let scripts = list_found_scripts(&analysis.input, &input.unread_files)?;
    let mut subjects = list_queried_subjects(&query, analysis)?;
    if let Some(script) =
        (scripts.iter()).find(|script| arguments.subject.as_ref() == Some(&script.file))
        && is_only_script(&script.file, analysis)
    {
        subjects = vec![Subject::Request(&script.text)];
    } else if subjects.is_empty() {
        subjects.extend(scripts.iter().map(|script| Subject::Request(&script.text)));
    }
    ensure!(
        !subjects.is_empty(),
        "the input has no pending job, submission error or job script. Add the output of \
         `scontrol -d show job`, or give a request in place of JOBID"
    );
    if matches!(subjects[0], Subject::Request(_)) {
        timeline::check_schedulable(analysis)?;
    }
    // Of several scripts, none is known to be that of the job.
    let script = match &scripts[..] {
        [script] => Some(script.text.as_str()),
        _ => None,
    };
    let timeline = Timeline::from_analysis(analysis);
    let diagnoser = Diagnoser::new(analysis, &timeline);
    let tickets: Vec<Ticket> = (subjects.iter().take(MAX_LISTED_TICKETS))
        .map(|&subject| report::build_ticket(subject, script, &diagnoser))
        .collect();
    let omitted_count = subjects.len() - tickets.len();
    let request = match subjects[0] {
        Subject::Request(text) => Some(text),
        _ => script,
    };
    let job_output =
        Some(report::build_job_output(request, analysis)).filter(|output| !output.is_empty());
    if common.json {
        return CommandOutput::json(&JsonOutput::Why {
            tickets,
            omitted_count,
            job_output,
            assumptions: &analysis.assumptions,
            release: analysis.cluster.release.as_str(),
        });
    }
    Ok(CommandOutput::sanitized(&format_answer(
        tickets,
        omitted_count,
        job_output.as_ref(),
        analysis,
    )))
}

fn is_request(word: &str) -> bool {
    let is_command = word.starts_with('-') || word.starts_with("sudo ");
    word != "-"
        && !Path::new(word).exists()
        && (is_command || find_submit_command(word).is_some() || find_job_script(word).is_some())
}

/// Whether neither an error in the input nor a job in `file` can be what its script is given for.
fn is_only_script(file: &str, analysis: &Analysis) -> bool {
    let sources = &analysis.input.sources;
    let mut jobs = analysis.snapshot.iter_pending_jobs();
    analysis.log_summary.refusals.is_empty()
        && jobs.all(|job| sources[job.span.source_index].display_name() != file)
}

fn list_queried_subjects<'a>(query: &'a Query, analysis: &'a Analysis) -> Result<Vec<Subject<'a>>> {
    match query {
        Query::Everything => Ok(list_subjects(analysis).collect()),
        Query::Request(text) => Ok(vec![Subject::Request(text)]),
        Query::JobId(id) => {
            let subjects = find_job_subjects(id, analysis);
            ensure!(
                !subjects.is_empty(),
                "the input has no job {id}. Add the output of `scontrol -d show job`"
            );
            Ok(subjects)
        }
    }
}

fn format_answer(
    tickets: Vec<Ticket>,
    omitted_count: usize,
    job_output: Option<&JobOutput>,
    analysis: &Analysis,
) -> String {
    let mut sections: Vec<String> = tickets.into_iter().map(|ticket| ticket.reply).collect();
    if omitted_count > 0 {
        let jobs = format_count(omitted_count, "more job");
        sections.push(format!("The input has {jobs}. Name one as JOBID.\n"));
    }
    sections.extend(job_output.map(text::format_job_output));
    if analysis.has_node_definitions() {
        sections.push(text::format_release(analysis));
        sections.extend(text::format_assumptions(analysis));
    }
    sections.join("\n")
}
