//! Formats what access rules, reservations and accounting limits decided.

use gresmap_base::format_count;
use gresmap_slurm::Cluster;
use gresmap_slurm::accounting::LimitKind;
use gresmap_slurm::config::format_time_limit;
use gresmap_slurm::job::{
    AccessRule, Decision, LimitHolder, LimitViolation, MissingInput, PolicyDecision,
};
use gresmap_slurm::scheduler::JobOutcome;
use itertools::Itertools;

/// Returns `None` for a decision that is reported elsewhere than among the reasons.
pub(super) fn format_policy_decision(
    decision: &PolicyDecision,
    cluster: &Cluster,
) -> Option<String> {
    Some(match decision {
        PolicyDecision::DenialUnreported => {
            "This release sets no pending reason for that, so squeue shows `None`, or an accounting limit's.".to_owned()
        }
        PolicyDecision::AccessDenied(rule) => describe_access_rule(*rule).to_owned(),
        PolicyDecision::NodeCountUnbounded => "Slurm checks that partition first, and then gives \
            the job a node count that no partition has. Add `--nodes`, or leave that partition out."
            .to_owned(),
        PolicyDecision::AccountListIgnored(rule) => format!(
            "The partition's `{rule:?}` has no effect without `AccountingStorageEnforce=associations`."
        ),
        PolicyDecision::LimitViolated(violation) => format_violation(violation),
        PolicyDecision::TimeLimitAssigned { minutes } => format!(
            "The job has no `--time`, so an accounting limit gives it {}.",
            format_time_limit(*minutes)
        ),
        PolicyDecision::NodesReserved {
            node_count,
            first_node,
        } => format!(
            "Reservations keep the job from {}, starting with {}.",
            format_count(node_count, "node"),
            cluster.node(*first_node).name
        ),
        PolicyDecision::CoresReserved { node_count } => format!(
            "Reservations keep the job from some cores of {}.",
            format_count(node_count, "node")
        ),
        PolicyDecision::ReservationUsed { node_count } => format!(
            "Its reservation has {} that the job could use.",
            format_count(node_count, "node")
        ),
        PolicyDecision::ChargedNodesPreferred => String::from(
            "Under a limit on nodes, Slurm prefers those that already count towards it.",
        ),
        PolicyDecision::OwnerResolved { .. } | PolicyDecision::InputMissing(_) => return None,
    })
}

fn describe_access_rule(rule: AccessRule) -> &'static str {
    match rule {
        AccessRule::AllowAccounts => "The partition's `AllowAccounts` lacks the job's account.",
        AccessRule::DenyAccounts => "The partition's `DenyAccounts` covers the job's account.",
        AccessRule::AllowQos => "The partition's `AllowQos` lacks the job's QOS.",
        AccessRule::DenyQos => "The partition's `DenyQos` has the job's QOS.",
        AccessRule::AllowGroups => "The user is in none of the partition's `AllowGroups`.",
        AccessRule::RootOnly => "The partition has `RootOnly=YES`.",
        AccessRule::RootOnlyForRoot => {
            "The partition has `RootOnly=YES`, which this release's scheduler applies to root too."
        }
        AccessRule::ReqResv => {
            "The partition has `ReqResv=YES`, and the job has no `--reservation`."
        }
        AccessRule::DisableRootJobs => "The user is root, and `DisableRootJobs` is set.",
        AccessRule::NoAssociation => "The user has no association with this account and partition.",
        AccessRule::PartitionAssociation => {
            "The user has a separate association for one of the job's partitions."
        }
        AccessRule::UnknownQos => "The accounting database has no such QOS.",
        AccessRule::AccountQos => "No user of the job's account may use its QOS.",
        AccessRule::AssociationQos => "The job's QOS is not among those of the user's association.",
        AccessRule::QosRequiresReservation => {
            "The QOS has `RequiresReservation`, and the job has no `--reservation`."
        }
        AccessRule::UnknownReservation => "`scontrol show reservation` lists no such reservation.",
        AccessRule::ReservationMembers => {
            "The reservation is for other users, groups, accounts, QOS or partitions."
        }
    }
}

fn format_holder(holder: LimitHolder) -> String {
    match holder {
        LimitHolder::JobQos => "the job's QOS".into(),
        LimitHolder::PartitionQos => "the partition's QOS".into(),
        LimitHolder::Association => "the user's association".into(),
        LimitHolder::Account { level: 0 } => "the job's account".into(),
        LimitHolder::Account { level } => {
            format!(
                "the account {} above the job's",
                format_count(level, "level")
            )
        }
    }
}

/// The limit's name in sacctmgr.
pub(super) fn get_limit_name(kind: LimitKind, is_qos: bool) -> &'static str {
    match kind {
        LimitKind::GroupJobs => "GrpJobs",
        LimitKind::GroupSubmissions => "GrpSubmit",
        LimitKind::GroupTres => "GrpTRES",
        LimitKind::UserJobs if is_qos => "MaxJobsPU",
        LimitKind::UserJobs => "MaxJobs",
        LimitKind::UserSubmissions if is_qos => "MaxSubmitPU",
        LimitKind::UserSubmissions => "MaxSubmit",
        LimitKind::UserTres => "MaxTRESPU",
        LimitKind::AccountJobs => "MaxJobsPA",
        LimitKind::AccountSubmissions => "MaxSubmitPA",
        LimitKind::AccountTres => "MaxTRESPA",
        LimitKind::JobTres => "MaxTRES",
        LimitKind::NodeTres => "MaxTRESPerNode",
        LimitKind::MinTres => "MinTRES",
        LimitKind::WallTime => "MaxWall",
        LimitKind::JobTresMinutes => "MaxTRESMins",
    }
}

pub fn format_limit_amount(kind: LimitKind, tres: &str, amount: u64) -> String {
    match kind {
        LimitKind::WallTime => format_time_limit(amount),
        _ if tres == "mem" => format!("{amount}M"),
        _ => amount.to_string(),
    }
}

fn format_violation(violation: &LimitViolation) -> String {
    let limit = &violation.limit;
    let format_amount = |amount| format_limit_amount(limit.kind, &limit.tres, amount);
    let separator = if limit.tres.is_empty() { "" } else { "=" };
    let demand = match violation.lacks_time_limit() {
        true => "has no time limit".to_owned(),
        false => format!("needs {}", format_amount(violation.requested)),
    };
    let mut text = format!(
        "{}: {} has `{}={}{separator}{}`. The job {demand}",
        violation.format_reason(),
        format_holder(violation.holder),
        get_limit_name(limit.kind, violation.holder.is_qos()),
        limit.tres,
        format_amount(limit.amount),
    );
    if violation.used > 0 {
        text += &format!(", and other jobs hold {}", format_amount(violation.used));
    }
    text + "."
}

/// The sentence of the caveat about the input that `outcome` depends on, if any is missing.
pub(super) fn format_missing_input(outcome: &JobOutcome) -> Option<String> {
    let subjects = outcome
        .decisions
        .iter()
        .filter_map(|decision| match decision {
            Decision::Policy(PolicyDecision::InputMissing(input)) => Some(describe_input(*input)),
            _ => None,
        });
    let text = subjects.dedup().join("; ");
    (!text.is_empty()).then(|| format!("Not known, and could change this answer: {text}."))
}

fn describe_input(input: MissingInput) -> String {
    let text = match input {
        MissingInput::User => "the user (`sudo -u NAME`)",
        MissingInput::Groups => "the user's groups (`sudo -u NAME`, and the output of `id NAME`)",
        MissingInput::SubmitHost => "whether the submitting host is in `AllocNodes`",
        MissingInput::Database => {
            "the accounting limits (`sacctmgr -P show qos; sacctmgr -P show assoc tree`)"
        }
        MissingInput::ClusterName => "which of sacctmgr's clusters this is (`ClusterName`)",
        MissingInput::Association => "the user's association (`sacctmgr -P show assoc tree`)",
        MissingInput::DefaultAccount => "the job's account (`--account`)",
        MissingInput::ParentAccounts => {
            "the accounts above the job's (`sacctmgr -P show assoc tree`)"
        }
        MissingInput::AssociationQos => {
            "the association's QOS and its default one (`sacctmgr -P show assoc tree`)"
        }
        MissingInput::Qos => "the QOS of the job or its partition (`sacctmgr -P show qos`)",
        MissingInput::QosFlags => "the flags of the QOS (`sacctmgr -P show qos`)",
        MissingInput::Limits(holder) if holder.is_qos() => {
            "limits of the QOS that are truncated or omitted (`sacctmgr -P show qos`)"
        }
        MissingInput::Limits(_) => {
            "limits of associations that are truncated or omitted (`sacctmgr -P show assoc tree`)"
        }
        MissingInput::Usage => "whose jobs are running (`scontrol -d show job`)",
        MissingInput::PendingJobs => "which pending jobs count towards a limit on submitted jobs",
        MissingInput::PlannedNodes => {
            "which nodes backfill plans for the job, whose CPUs count towards its limits"
        }
        MissingInput::Reservations => "the reservation (`scontrol show reservation`)",
        MissingInput::ReservationStart => {
            "whether the job ends before a later reservation of its nodes starts"
        }
        MissingInput::ReservationEnd => "whether the job ends before a magnetic reservation does",
        MissingInput::ReservedDevices => "which devices a reservation holds on its nodes",
        MissingInput::Unmodelled(setting) => {
            return format!("the effect of `{setting}` in its QOS or association");
        }
    };
    text.to_owned()
}
