//! gresmap as a library: pasted text in; findings, fixes, a map, a gres.conf and what-if allocations out.
//!
//! ```
//! use gresmap::{Analysis, Scheduler, Settings, Source};
//!
//! let conf = "NodeName=gpu01 Sockets=2 CoresPerSocket=8 Gres=gpu:4\n\
//!             Name=gpu File=/dev/nvidia[0-1] Cores=0-7\n\
//!             Name=gpu File=/dev/nvidia[2-3] Cores=8-11\n";
//! let mut sources = [Source::pasted(conf)];
//! let analysis = Analysis::of(&sources, &Settings::default());
//! assert_eq!(analysis.findings[0].rule, "cores-not-a-socket");
//!
//! gresmap::fix::converge(&mut sources, &Settings::default());
//! assert!(sources[0].text.ends_with("Cores=8-15\n"));
//!
//! let analysis = Analysis::of(&sources, &Settings::default());
//! let outcome = Scheduler::idle(&analysis.cluster).submit("salloc --gres=gpu:2");
//! assert_eq!(outcome.grants()[0].gres_text, "gpu:2(IDX:0-1)");
//! ```

pub mod bundle;
pub mod document;
pub mod editor;
#[cfg(feature = "schema")]
pub mod key_schema;
pub mod link;
pub mod manual;

pub use gresmap_analysis::fix::diff;
pub use gresmap_analysis::{
    Analysis, COLLECT_AMD_COMMAND, COLLECT_COMMAND, COLLECT_INTEL_COMMAND,
    COLLECT_MULTI_NODE_COMMAND, COLLECT_POLICY_COMMAND, COLLECT_SCONTROL_COMMAND, HardwareDoubt,
    HardwareProfile, NodeSource, NodeSummary, Session, Settings, lint,
};
pub use gresmap_analysis::{InvalidNodeList, build_collect_script};
pub use gresmap_base::{Edit, Finding, Fix, Rule, Severity, Span, format_count};
pub use gresmap_input::probe::PROBE_COMMAND;
pub use gresmap_input::{Input, ParsedSection, Source, paste};
pub use gresmap_render::{
    explain, map, markdown, report, resources_per_gpu, text, usage, user_guide,
};
pub use gresmap_simulation::{
    Timeline, binding, compare, form, job_output, partitions, replay, script_checks, stranded,
    suggest, sweep, tickets, timeline, warnings,
};
pub use gresmap_slurm::config::Partition;
pub use gresmap_slurm::request::strip_steps;
pub use gresmap_slurm::sacct::COLLECT_SACCT_COMMAND;
pub use gresmap_slurm::scheduler::{JobOutcome, JobStatus};
pub use gresmap_slurm::schema::{Completion, ConfigKind, get_key_documentation, list_completions};
pub use gresmap_slurm::scontrol::is_job_id;
pub use gresmap_slurm::{Cluster, NodeId, Release, Scheduler, UnknownReleaseError};

/// The machine catalogue, and plans as input.
pub mod catalog {
    pub use gresmap_hardware::catalog::*;
    pub use gresmap_input::planned_source::*;
}

/// Decides which files are a cluster's configuration, and which are set aside.
pub mod files {
    pub use gresmap_analysis::file_assignment::*;
    pub use gresmap_input::defined_nodes::DefinedNodes;
    pub use gresmap_input::directory::*;
    pub use gresmap_input::role::{FileRole, detect_config_kind, detect_derived_config_kind};
    pub use gresmap_input::selection::{ClusterRoot, MissingInclude, find_owning_clusters};
    pub use gresmap_input::set_aside::{SetAsideFile, SetAsideReason};
    pub use gresmap_input::summary::{SourceSummary, find_cluster_title};
    pub use gresmap_input::versions::{InputMethod, Relation, relate_versions};
}

/// Finds job scripts, and joins them to the commands that submit them.
pub mod scripts {
    pub use gresmap_input::pasted_script::find_job_script;
    pub use gresmap_input::probe::find_probe_command;
    pub use gresmap_slurm::request::{
        MAX_REQUEST_BYTES, attach_script, find_script_path, find_submit_command, quote_shell_word,
        split_attached_script,
    };
}

/// Applies the fixes of findings to the sources.
pub mod fix {
    pub use gresmap_analysis::converge::{
        AppliedFixes, FixScope, MAX_ROUNDS, apply_fixes, converge,
    };
    pub use gresmap_analysis::fix::apply::{
        LineReplacement, apply_edits, group_by_source, list_line_replacements, preview,
    };
}

/// Generates the configuration files, or edits to the existing ones.
pub mod generate {
    pub use gresmap_analysis::edits::{ConfigEdits, FileChange, generate_edits};
    pub use gresmap_analysis::generate::*;
    pub use gresmap_analysis::generate_config;
}

/// Plans MIG slices and shards.
pub mod mig {
    pub use gresmap_analysis::mig_assignment::*;
    pub use gresmap_analysis::mig_editor::*;
    pub use gresmap_hardware::mig::{GpuMode, MIG_TABLES, MigLayout, MigProfile, MigTable};
    pub use gresmap_input::mig_plan::{
        MAX_SHARDS_PER_GPU, MIG_PLAN_FILE_NAME, NodeSelection, RequestedMode,
    };
    pub use gresmap_slurm::hostlist::expand as expand_hostlist;
}

/// Masks passwords, tokens and keys. An [`Analysis`] has only their masks, except in its sources.
pub mod secrets {
    pub use gresmap_input::secrets::{QuotedLine, has_secret_values, list_masked_lines, mask_text};
    pub use gresmap_slurm::secrets::{MASK, mask_command};
}
