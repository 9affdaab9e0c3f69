//! The top-level types of `--json` output. Their doc comments are part of docs/schema.json.

use std::collections::BTreeMap;

use gresmap::report;
use schemars::JsonSchema;
use serde::Serialize;

/// Whatever `--json` can print.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(title = "gresmap --json")]
pub enum JsonOutput<'a> {
    /// `gresmap check`
    Check(report::Check<'a>),
    /// `gresmap generate`
    Generate {
        /// The lines of slurm.conf that `gres_conf` needs. They depend on no other file.
        slurm_conf: &'a str,
        gres_conf: &'a str,
        /// The text of each file of the whole set, by name. That of slurm.conf has lines to merge.
        files: BTreeMap<&'static str, &'a str>,
        /// Present with `--diff` or `--edit`.
        #[serde(skip_serializing_if = "Option::is_none")]
        edits: Option<Edits<'a>>,
        complete: bool,
        recommendation: &'a str,
        /// The Slurm release that the answers are for.
        release: &'static str,
    },
    /// `gresmap allocate`
    Allocate {
        jobs: Vec<report::Job>,
        events: Vec<Event<'a>>,
        /// Under `--expect`, one for each job.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        expectations: Vec<report::Expectation>,
        /// The errors and the probe's lines in the input, compared with the last job.
        #[serde(skip_serializing_if = "Option::is_none")]
        job_output: Option<report::JobOutput>,
        assumptions: &'a [String],
        /// The Slurm release that the answers are for.
        release: &'static str,
    },
    /// `gresmap bind`
    Bind {
        #[serde(flatten)]
        binding: report::Binding,
        assumptions: &'a [String],
        /// The Slurm release that the answers are for.
        release: &'static str,
    },
    /// `gresmap why`
    Why {
        tickets: Vec<report::Ticket>,
        /// The further jobs of the input, which are explained only if they are named.
        omitted_count: usize,
        /// The errors and probes in a job's output, as in `allocate`.
        #[serde(skip_serializing_if = "Option::is_none")]
        job_output: Option<report::JobOutput>,
        assumptions: &'a [String],
        /// The Slurm release that the answers are for.
        release: &'static str,
    },
    /// `gresmap stranded`
    Stranded(&'a report::Stranded),
    /// `gresmap replay`
    Replay(&'a report::Replay),
    /// `gresmap mig`
    Mig {
        #[serde(flatten)]
        plan: report::MigPlan,
        findings: Vec<report::Finding<'a>>,
        assumptions: &'a [String],
        /// The Slurm release that the answers are for.
        release: &'static str,
    },
    /// `gresmap hardware`
    Hardware {
        machines: Vec<report::Machine<'a>>,
        findings: Vec<report::Finding<'a>>,
        /// The Slurm release that the answers are for.
        release: &'static str,
    },
    /// `gresmap machines`
    Machines {
        machines: Vec<report::CatalogMachine>,
    },
    /// `gresmap diff` and `gresmap upgrade`
    Comparison(&'a report::Comparison),
}

/// The generated values as edits to the input's own files.
#[derive(Serialize, JsonSchema)]
pub struct Edits<'a> {
    /// A unified diff, with secrets masked.
    pub patch: &'a str,
    /// What the edits replace, and what they do to a running cluster.
    pub consequences: &'a [String],
    /// The choices that were kept, and what remains to be done.
    pub notes: &'a [String],
}

/// A command of the timeline that is not a request, and the cluster after it.
#[derive(Serialize, JsonSchema)]
pub struct Event<'a> {
    pub command: &'a str,
    pub summary: String,
    /// The nodes that events have taken out of service, each with its state.
    pub failed_nodes: Vec<(&'a str, &'static str)>,
}
