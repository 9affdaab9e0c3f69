//! Answers the tickets of a paste: pending jobs, a job's output, stranded GPUs and sacct's history.
#![no_main]

use gresmap::replay::Replay;
use gresmap::tickets::{Diagnoser, list_subjects};
use gresmap::{Analysis, Settings, Source, Timeline, report, text, usage};

const MAX_TICKET_COUNT: usize = 2;

libfuzzer_sys::fuzz_target!(|text: &str| answer_tickets(text));

fn answer_tickets(text: &str) {
    let analysis = &Analysis::of(&[Source::pasted(text)], &Settings::default());
    let timeline = Timeline::from_analysis(analysis);
    let diagnoser = Diagnoser::new(analysis, &timeline);
    for subject in list_subjects(analysis).take(MAX_TICKET_COUNT) {
        report::build_ticket(subject, None, &diagnoser);
    }
    text::format_job_output(&report::build_job_output(None, analysis));
    usage::summarize_stranded(&report::build_stranded(analysis, &timeline));
    replay_history(analysis);
}

fn replay_history(analysis: &Analysis) {
    let Ok(mut replay) = Replay::new(analysis, None) else {
        return;
    };
    while let Ok(progress) = replay.advance() {
        if let Some(outcome) = progress {
            usage::summarize_replay(&report::build_replay(&outcome, analysis));
            return;
        }
    }
}
