//! Formats the code of an accounting limit from its parts, and the limits that the input shows.

use gresmap_base::format_count;
use gresmap_simulation::tickets::{LimitOwner, LimitSetting, ShownLimit};
use gresmap_slurm::scontrol::{LimitAccrual, LimitCode, LimitQuantity, LimitScope, QueuedJob};

use super::nodes::format_end;
use crate::explain::policy::{format_limit_amount, get_limit_name};
use crate::explain::shortage::join_with_and;

/// The number of jobs that one sentence names.
const MAX_NAMED_JOBS: usize = 4;

pub(super) fn describe_limit_code(code: &LimitCode) -> String {
    let owner = match code.is_qos {
        true => "The QOS of the job or of its partition",
        false => "The user's association, or an account above it,",
    };
    let setting = match code.to_kind() {
        Some(kind) => get_limit_name(kind, code.is_qos),
        None => code.get_time_setting(),
    };
    let quantity = format_quantity(code);
    let rule = match code.scope {
        LimitScope::Group => format!("limits the {quantity} of all its jobs together"),
        LimitScope::Account => format!("limits the {quantity} of each account"),
        LimitScope::User => format!("limits the {quantity} of each user"),
        LimitScope::Job => format!("limits the {quantity} of one job"),
        LimitScope::Node => format!("limits the {quantity} of one job on one node"),
        LimitScope::Minimum => format!("sets a minimum for the {quantity} of each job"),
    };
    let is_used_up =
        code.accrual == LimitAccrual::Minutes || code.quantity == LimitQuantity::WallTime;
    let consequence = match code.scope {
        LimitScope::Minimum => "The job requests less, so it cannot start as it is.",
        LimitScope::Job | LimitScope::Node => "The job requests more, so it cannot start as it is.",
        LimitScope::Group if is_used_up => {
            "Too little of that budget is left, until the usage decays or is reset, or the limit \
             is raised. A shorter `--time` needs less of it."
        }
        _ if code.quantity.counts_jobs() => "That count is reached, until one of those jobs ends.",
        _ => "The job would exceed that, together with the running jobs or by itself.",
    };
    format!("{owner} {rule} (`{setting}`). {consequence}")
}

fn format_quantity(code: &LimitCode) -> String {
    let noun = match code.quantity {
        LimitQuantity::RunningJobs => "number of running jobs",
        LimitQuantity::SubmittedJobs => "number of running and pending jobs",
        LimitQuantity::WallTime => "run time",
        LimitQuantity::Cpus => "CPUs",
        LimitQuantity::Memory => "memory",
        LimitQuantity::Nodes => "nodes",
        LimitQuantity::Billing => "billing units",
        LimitQuantity::Gres => "GPUs or other GRES",
        LimitQuantity::Energy => "energy",
        LimitQuantity::Licenses => "licenses",
        LimitQuantity::BurstBuffer => "burst buffer space",
        LimitQuantity::OtherTres => "amount of a site's own TRES",
    };
    match code.accrual {
        LimitAccrual::None => noun.to_owned(),
        LimitAccrual::Minutes => format!("{noun} times the minutes"),
        LimitAccrual::RunMinutes => format!("{noun} times the remaining minutes"),
    }
}

/// The command that shows the limit of `code`, and its usage if it has one.
pub(super) fn get_limit_command(code: &LimitCode) -> &'static str {
    let has_usage = matches!(
        code.scope,
        LimitScope::Group | LimitScope::Account | LimitScope::User
    );
    match (code.is_qos, has_usage) {
        (true, true) => "sacctmgr -P show qos; scontrol show assoc_mgr flags=qos",
        (true, false) => "sacctmgr -P show qos",
        (false, true) => "sacctmgr -P show assoc tree; scontrol show assoc_mgr flags=assoc",
        (false, false) => "sacctmgr -P show assoc tree",
    }
}

/// Formats `limit` with its usage, if the input shows that.
pub(super) fn format_shown_limit(limit: &ShownLimit) -> String {
    let format_amount = |amount: u64| match limit.setting {
        LimitSetting::Kind(kind) => format_limit_amount(kind, limit.tres, amount),
        LimitSetting::TimeBudget(_) => amount.to_string(),
    };
    let name = match limit.setting {
        LimitSetting::Kind(kind) => get_limit_name(kind, matches!(limit.owner, LimitOwner::Qos(_))),
        LimitSetting::TimeBudget(name) => name,
    };
    let usage = match (limit.reported_usage, limit.sum_job_usage()) {
        (Some(used), _) => format!(", of which {} is used", format_amount(used)),
        (None, Some(used)) => format!(", and jobs that use {}", format_amount(used)),
        (None, None) => String::new(),
    };
    let separator = if limit.tres.is_empty() { "" } else { "=" };
    format!(
        "The input shows {} with `{name}={}{separator}{}`{usage}.{}",
        format_owner(limit.owner),
        limit.tres,
        format_amount(limit.amount),
        format_counted_jobs(&limit.jobs)
    )
}

/// Says whose limit the allocator found violated, and which jobs count towards it.
pub(super) fn format_violated_limit(limit: &ShownLimit) -> String {
    format!(
        "The limit is that of {}.{}",
        format_owner(limit.owner),
        format_counted_jobs(&limit.jobs)
    )
}

fn format_owner(owner: LimitOwner) -> String {
    match owner {
        LimitOwner::Qos(name) => format!("QOS `{name}`"),
        LimitOwner::Account(name) => format!("account `{name}`"),
        LimitOwner::User { account } => format!("the user's association with account `{account}`"),
    }
}

/// Returns a sentence with a leading space, or nothing if there are no `jobs`.
fn format_counted_jobs(jobs: &[&QueuedJob]) -> String {
    let format_job = |job: &&QueuedJob| format!("job {}{}", job.id, format_end(job));
    let named_jobs = jobs.iter().take(MAX_NAMED_JOBS).map(format_job);
    let other_count = jobs.len().saturating_sub(MAX_NAMED_JOBS);
    let others = (other_count > 0).then(|| format_count(other_count, "other job"));
    match jobs {
        [] => String::new(),
        _ => format!(
            " Counted against it: {}.",
            join_with_and(named_jobs.chain(others))
        ),
    }
}
