//! One job of any state, as `scontrol show job` or squeue lists it.

use gresmap_base::{IdSet, Span};
use itertools::Itertools;
use strum::{EnumString, IntoStaticStr};

use super::options::ShownOptions;
use super::reason::JobReason;
use super::timestamp::Timestamp;
use crate::accounting::TresAmounts;
use crate::config::parse_time_limit_seconds;
use crate::job::JobOwner;
use crate::request::Program;
use crate::scontrol::policy::parse_tres_amount;
use crate::scontrol::record::{Record, strip_id};
use crate::{Release, Request};

/// The keys of scontrol's text that are read here, beyond those of a job's allocation.
pub const PARSED_KEYS: [&str; 47] = [
    "ArrayJobId",
    "ArrayTaskId",
    "HetJobId",
    "HetJobOffset",
    "Priority",
    "Reason",
    "Dependency",
    "TimeLimit",
    "StartTime",
    "EndTime",
    "ReqNodeList",
    "ExcNodeList",
    "NodeList",
    "NumNodes",
    "NumCPUs",
    "NumTasks",
    "CPUs/Task",
    "ReqB:S:C:T",
    "TRES",
    "ReqTRES",
    "AllocTRES",
    "Socks/Node",
    "NtasksPerN:B:S:C",
    "NtasksPerTRES",
    "CoreSpec",
    "ThreadSpec",
    "MinCPUsNode",
    "MinMemoryNode",
    "MinMemoryCPU",
    "MinTmpDiskNode",
    "Features",
    "Prefer",
    "Reservation",
    "Contiguous",
    "SegmentSize",
    "Switches",
    "SpreadJob",
    "GresEnforceBind",
    "GresEnforceLinks",
    "GresIgnoreLinks",
    "GresOneTaskPerSharing",
    "CpusPerTres",
    "MemPerTres",
    "TresPerJob",
    "TresPerSocket",
    "TresPerTask",
    "SchedNodeList",
];
const DEPENDENCY_WORDS: [&str; 10] = [
    "",
    "after",
    "afterany",
    "afterburstbuffer",
    "aftercorr",
    "afternotok",
    "afterok",
    "singleton",
    "unfulfilled",
    "failed",
];

#[derive(Clone, Debug)]
pub struct QueuedJob {
    /// As squeue prints it: `12`, `12_3` or `12_[4-9]` in an array, or `12+1` for a component.
    pub id: String,
    /// `JobId=`, which differs for each task of an array and each component.
    pub number: Option<u64>,
    /// The span of its first line.
    pub span: Span,
    pub state: JobState,
    pub reason: Option<JobReason>,
    /// A name that the output does not show is `None`.
    pub owner: JobOwner,
    /// Separated by commas.
    pub partitions: String,
    pub priority: Option<u64>,
    pub dependency: Option<String>,
    /// For a pending job, it is Slurm's estimate.
    pub start_time: Option<Timestamp>,
    /// When its time limit expires.
    pub end_time: Option<Timestamp>,
    pub remaining_seconds: Option<u64>,
    /// The nodes that it runs on, or that backfill plans for it.
    pub hostlist: String,
    /// Empty if the output does not show them.
    pub allocated_tres: TresAmounts,
    pub shown_options: Option<ShownOptions>,
}

/// Parses from Slurm's long and short names, and converts to the long one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(ascii_case_insensitive)]
pub enum JobState {
    #[strum(to_string = "PENDING", serialize = "PD")]
    Pending,
    #[strum(to_string = "RUNNING", serialize = "R")]
    Running,
    #[strum(to_string = "CONFIGURING", serialize = "CF")]
    Configuring,
    #[strum(to_string = "COMPLETING", serialize = "CG")]
    Completing,
    #[strum(to_string = "SUSPENDED", serialize = "S")]
    Suspended,
    #[strum(to_string = "STOPPED", serialize = "ST")]
    Stopped,
    #[strum(to_string = "COMPLETED", serialize = "CD")]
    Completed,
    #[strum(to_string = "CANCELLED", serialize = "CA")]
    Cancelled,
    #[strum(to_string = "FAILED", serialize = "F")]
    Failed,
    #[strum(to_string = "TIMEOUT", serialize = "TO")]
    Timeout,
    #[strum(to_string = "PREEMPTED", serialize = "PR")]
    Preempted,
    #[strum(to_string = "NODE_FAIL", serialize = "NF")]
    NodeFail,
    #[strum(to_string = "BOOT_FAIL", serialize = "BF")]
    BootFail,
    #[strum(to_string = "DEADLINE", serialize = "DL")]
    Deadline,
    #[strum(to_string = "OUT_OF_MEMORY", serialize = "OOM")]
    OutOfMemory,
    #[strum(to_string = "REQUEUED", serialize = "RQ")]
    Requeued,
    #[strum(to_string = "REQUEUE_HOLD", serialize = "RH")]
    RequeueHold,
    #[strum(to_string = "RESV_DEL_HOLD", serialize = "RD")]
    ReservationDeletedHold,
    #[strum(to_string = "SPECIAL_EXIT", serialize = "SE")]
    SpecialExit,
}

impl JobState {
    pub fn is_pending(self) -> bool {
        use JobState::{Pending, RequeueHold, Requeued, ReservationDeletedHold, SpecialExit};
        matches!(
            self,
            Pending | Requeued | RequeueHold | ReservationDeletedHold | SpecialExit
        )
    }

    pub fn holds_resources(self) -> bool {
        matches!(self, Self::Running | Self::Configuring | Self::Completing)
    }
}

impl QueuedJob {
    /// Returns `None` if `record` has no valid id or state. `is_partial` is set for squeue's rows.
    pub(in crate::scontrol) fn from_record(record: &Record, is_partial: bool) -> Option<Self> {
        let id = format_id(record).filter(|id| is_job_id(id))?;
        let state: JobState = record.get("JobState")?.parse().ok()?;
        let get_seconds = |key| parse_time_limit_seconds(record.get(key)?);
        let time_limit = get_seconds("TimeLimit").filter(|&seconds| seconds != u64::MAX);
        let compute_remaining = || time_limit?.checked_sub(get_seconds("TimeUsed")?);
        let has_no_limit = record.has_key("TimeLimit") && time_limit.is_none();
        let end_time = record.get("EndTime").filter(|_| !has_no_limit);
        let hostlist = record.get("NodeList").or(record.get("SchedNodeList"));
        Some(Self {
            id,
            number: record.get("JobId")?.parse().ok(),
            span: record.span,
            state,
            reason: record.get("Reason").map(JobReason::parse),
            owner: JobOwner {
                user: record.get("UserId").map(|user| strip_id(user).to_owned()),
                account: record.get("Account").map(str::to_lowercase),
                qos: record.get("QOS").map(str::to_lowercase),
                ..JobOwner::default()
            },
            partitions: record.get("Partition").unwrap_or_default().to_owned(),
            priority: record.get("Priority").and_then(|text| text.parse().ok()),
            dependency: record.get("Dependency").and_then(sanitize_dependency),
            start_time: record.get("StartTime").and_then(Timestamp::parse),
            end_time: end_time.and_then(Timestamp::parse),
            remaining_seconds: get_seconds("TimeLeft").or_else(compute_remaining),
            hostlist: hostlist.unwrap_or_default().to_owned(),
            allocated_tres: parse_allocated_tres(record),
            shown_options: ShownOptions::from_record(record, is_partial),
        })
    }

    /// Whether `query` is the job's id, or that of its array, its heterogeneous job or one of its
    /// pending array tasks.
    pub fn matches_id(&self, query: &str) -> bool {
        let leader_id = self.id.split(['_', '+']).next();
        if self.id == query || leader_id == Some(query) {
            return true;
        }
        match query.split_once('_') {
            Some((array_id, task_id)) => leader_id == Some(array_id) && self.has_task(task_id),
            None => self.number.is_some() && self.number == query.parse().ok(),
        }
    }

    fn has_task(&self, task_id: &str) -> bool {
        let list = self.id.split(['[', '%', ']']).nth(1);
        match (list.and_then(IdSet::<u32>::parse), task_id.parse()) {
            (Some(task_ids), Ok(task_id)) => task_ids.contains(task_id),
            _ => false,
        }
    }

    /// Whether it is one component of a heterogeneous job.
    pub fn is_component(&self) -> bool {
        self.id.contains('+')
    }

    /// Whether the output shows all of the job's request.
    pub fn has_complete_request(&self) -> bool {
        (self.shown_options.as_ref()).is_some_and(|shown| !shown.is_partial)
    }

    /// The job's request, as its user would give it to sbatch. Returns `None` if the output does
    /// not show it, or if `release` would not accept its options.
    pub fn to_request(&self, release: Release) -> Option<Request> {
        let template = Request {
            program: Program::Sbatch,
            release,
            ..Request::default()
        };
        let options = self.shown_options.as_ref()?.options.clone();
        let request = template.with_given_options(options, Vec::new()).ok()?;
        Some(request.with_user(self.owner.user.as_deref()))
    }
}

/// Whether `text` is `12`, `12_3`, `12_[4-9%2]` or `12+1`. squeue may truncate the task list.
pub fn is_job_id(text: &str) -> bool {
    let is_number = |text: &str| text.parse::<u32>().is_ok() && !text.starts_with('+');
    let is_list_character = |c: char| c.is_ascii_digit() || "-,:%.]".contains(c);
    match text.split_once(['_', '+']) {
        None => is_number(text),
        Some((leader_id, suffix)) => {
            let task_list = suffix.strip_prefix('[');
            is_number(leader_id)
                && (is_number(suffix)
                    || task_list.is_some_and(|list| list.chars().all(is_list_character)))
        }
    }
}

/// Returns `text` if it has only Slurm's words and job ids.
pub fn sanitize_dependency(text: &str) -> Option<String> {
    let mut words = text.split(|c: char| c.is_ascii_digit() || ":,?+_*()".contains(c));
    words
        .all(|word| DEPENDENCY_WORDS.contains(&word))
        .then(|| text.to_owned())
}

fn format_id(record: &Record) -> Option<String> {
    if let (Some(array_id), Some(tasks)) = (record.get("ArrayJobId"), record.get("ArrayTaskId")) {
        return Some(match tasks.parse::<u32>() {
            Ok(task_id) => format!("{array_id}_{task_id}"),
            Err(_) => format!("{array_id}_[{tasks}]"),
        });
    }
    if let Some(leader_id) = record.get("HetJobId") {
        let offset = record.get("HetJobOffset").unwrap_or("0");
        return Some(format!("{leader_id}+{offset}"));
    }
    record.get("JobId").map(str::to_owned)
}

fn parse_allocated_tres(record: &Record) -> TresAmounts {
    let list = record.get("AllocTRES").or(record.get("TRES"));
    let mut amounts = TresAmounts::default();
    for item in list.unwrap_or_default().split(',') {
        if let Some((name, text)) = item.split('=').collect_tuple()
            && let Some(amount) = parse_tres_amount(text, name)
        {
            amounts.add(&name.to_lowercase(), amount);
        }
    }
    amounts
}
