//! The values of the keys that accept only certain keywords.

use gresmap_base::strip_prefix_ignore_case;

use super::word::{Word, define_word as word};
use crate::Release::{self, *};

#[derive(Debug)]
pub struct KeywordSet {
    pub words: &'static [Word],
    syntax: KeywordSyntax,
    /// Slurm's error, with `{key}` and `{value}` as placeholders.
    pub slurm_message: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum KeywordSyntax {
    Single,
    /// Comma-separated.
    List,
    /// A case-sensitive list, whose items may start with `RLIMIT_`.
    LimitList,
}

impl KeywordSet {
    /// Whether the value can have several comma-separated keywords.
    pub fn is_list(&self) -> bool {
        self.syntax != KeywordSyntax::Single
    }

    /// The first item of `value` that `release` does not accept.
    pub fn find_rejected_item<'a>(&self, value: &'a str, release: Release) -> Option<&'a str> {
        let separators: &[char] = match self.syntax {
            KeywordSyntax::Single => &[],
            KeywordSyntax::List => &[','],
            KeywordSyntax::LimitList => &[',', ' '],
        };
        let mut items = value.split(separators).filter(|item| !item.is_empty());
        items.find(|item| {
            let mut words = self.words.iter();
            !words.any(|word| word.releases.contains(release) && self.matches_word(item, word))
        })
    }

    pub(super) fn depends_on_host(&self, value: &str) -> bool {
        let mut words = self.words.iter().filter(|word| word.is_host_dependent);
        words.any(|word| value.split(',').any(|item| self.matches_word(item, word)))
    }

    fn matches_word(&self, item: &str, word: &Word) -> bool {
        if self.syntax == KeywordSyntax::LimitList {
            return item.trim_start_matches("RLIMIT_") == word.text;
        }
        strip_prefix_ignore_case(item, word.text)
            .is_some_and(|rest| word.is_prefix || rest.is_empty())
    }
}

pub(super) static ACCOUNTING_ENFORCEMENT: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::List,
    slurm_message: "AccountingStorageEnforce invalid: {value}",
    words: &[
        word("1"),
        word("2"),
        word("associations"),
        word("limits"),
        word("safe"),
        word("wckeys"),
        word("qos"),
        word("all"),
        word("nojobs"),
        word("nosteps"),
        word("").mark_prefix().until(V20_11),
    ],
};

pub(super) static DEBUG_FLAGS: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::List,
    slurm_message: "DebugFlags invalid: {value}",
    words: &[
        word("Accrue"),
        word("Agent"),
        word("Backfill"),
        word("BackfillMap"),
        word("BurstBuffer"),
        word("CPU_Bind"),
        word("Data"),
        word("DB_Archive"),
        word("DB_Assoc"),
        word("DB_TRES"),
        word("DB_Event"),
        word("DB_Job"),
        word("DB_QOS"),
        word("DB_Query"),
        word("DB_Reservation"),
        word("DB_Resource"),
        word("DB_Step"),
        word("DB_Usage"),
        word("DB_WCKey"),
        word("Dependency"),
        word("Elasticsearch"),
        word("Energy"),
        word("ExtSensors").until(V23_11),
        word("Federation"),
        word("FrontEnd").until(V24_11),
        word("Gang"),
        word("Gres"),
        word("Hetjob"),
        word("Interconnect"),
        word("Filesystem").until(V20_11),
        word("JobContainer"),
        word("License"),
        word("Network"),
        word("Net"),
        word("NetworkRaw"),
        word("NetRaw"),
        word("NO_CONF_HASH"),
        word("NodeFeatures"),
        word("NoRealTime").until(V20_11),
        word("Priority"),
        word("Profile"),
        word("Protocol"),
        word("Reservation"),
        word("Route"),
        word("SelectType"),
        word("Steps"),
        word("Switch"),
        word("Task"),
        word("TraceJobs"),
        word("TRESNode").until(V20_11),
        word("Trigger"),
        word("Triggers"),
        word("CpuFrequency"),
        word("Power"),
        word("PowerSave"),
        word("TimeCray").until(V23_11),
        word("WorkQueue"),
        word("WorkQ"),
        word("Cgroup").since(V21_08),
        word("JobAccountGather").since(V21_08),
        word("JAG").since(V21_08),
        word("Script").since(V21_08),
        word("MPI").since(V22_05),
        word("JobComp").since(V23_02),
        word("GLOB_SILENCE").since(V23_11),
        word("Sack").since(V23_11),
        word("AuditRPCs").since(V24_05),
        word("DBD_Agent").since(V24_05),
        word("TLS").since(V24_05),
        word("ConMgr").since(V24_11),
        word("AuditTLS").since(V25_05),
        word("Metrics").since(V25_11),
        word("Namespace").since(V25_11),
        word("Thread").since(V26_05),
        word("Threads").since(V26_05),
    ],
};

pub(super) static EXCLUSIVE_MODES: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::Single,
    slurm_message: "Bad value \"{value}\" for Exclusive= (use NO, NODE, USER, TOPO)",
    words: &[
        word("NO"),
        word("NONE"),
        word("NODE"),
        word("USER"),
        word("TOPO"),
    ],
};

pub(super) static LOG_LEVELS: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::Single,
    slurm_message: "Invalid {key} {value}",
    words: &[
        word("quiet"),
        word("fatal"),
        word("error"),
        word("info"),
        word("verbose"),
        word("debug"),
        word("debug2"),
        word("debug3"),
        word("debug4"),
        word("debug5"),
        word("0").mark_prefix(),
        word("1").mark_prefix(),
        word("2").mark_prefix(),
        word("3").mark_prefix(),
        word("4").mark_prefix(),
        word("5").mark_prefix(),
        word("6").mark_prefix(),
        word("7").mark_prefix(),
        word("8").mark_prefix(),
        word("9").mark_prefix(),
    ],
};

pub(super) static NODE_STATES: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::Single,
    slurm_message: "Invalid state {value}",
    words: &[
        word("UNKNOWN"),
        word("DOWN"),
        word("IDLE"),
        word("ALLOCATED"),
        word("MIXED"),
        word("FUTURE"),
        word("CLOUD").mark_prefix(),
        word("DRAIN").mark_prefix(),
        word("FAIL").mark_prefix(),
        word("EXTERNAL").mark_prefix().since(V25_05),
    ],
};

pub(super) static OVERSUBSCRIBE_MODES: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::Single,
    slurm_message: "Bad value \"{value}\" for OverSubscribe",
    words: &[
        word("NO"),
        word("EXCLUSIVE"),
        word("YES"),
        word("FORCE"),
        word("YES:").mark_prefix(),
        word("FORCE:").mark_prefix(),
    ],
};

pub(super) static PARTITION_ENFORCEMENT: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::Single,
    slurm_message: "Bad EnforcePartLimits: {value}",
    words: &[
        word("NO"),
        word("ALL"),
        word("ANY"),
        word("YES"),
        word("up"),
        word("true"),
        word("1"),
        word("down"),
        word("false"),
        word("0"),
    ],
};

pub(super) static PARTITION_SELECT_PARAMETERS: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::Single,
    slurm_message: "Bad value for SelectTypeParameters: {value}",
    words: &[
        word("CR_Core").mark_prefix(),
        word("CR_Socket").mark_prefix(),
    ],
};

pub(super) static PARTITION_STATES: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::Single,
    slurm_message: "Bad value \"{value}\" for State",
    words: &[
        word("UP").mark_prefix(),
        word("DOWN").mark_prefix(),
        word("DRAIN").mark_prefix(),
        word("INACTIVE").mark_prefix(),
    ],
};

pub(super) static PREEMPT_MODES: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::List,
    slurm_message: "PreemptMode={value} invalid",
    words: &[
        word("OFF"),
        word("CANCEL"),
        word("REQUEUE"),
        word("SUSPEND"),
        word("GANG"),
        word("CLUSTER"),
        word("ON"),
        word("WITHIN").since(V22_05),
        word("PRIORITY").since(V25_05),
    ],
};

pub(super) static PROLOG_FLAGS: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::List,
    slurm_message: "PrologFlags invalid: {value}",
    words: &[
        word("Alloc"),
        word("Contain"),
        word("NoHold"),
        word("Serial"),
        word("X11").mark_host_dependent(),
        word("DeferBatch").since(V22_05),
        word("ForceRequeueOnFail").since(V23_02),
        word("RunInJob").since(V24_05),
    ],
};

pub(super) static RESET_PERIODS: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::Single,
    slurm_message: "Bad value \"{value}\" for PriorityUsageResetPeriod",
    words: &[
        word("NONE"),
        word("NOW"),
        word("DAILY"),
        word("WEEKLY"),
        word("MONTHLY"),
        word("QUARTERLY"),
        word("YEARLY"),
    ],
};

pub(super) static RESOURCE_LIMITS: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::LimitList,
    slurm_message: "Bad {key}: {value}",
    words: &[
        word("ALL"),
        word("NONE"),
        word("AS"),
        word("CORE"),
        word("CPU"),
        word("DATA"),
        word("FSIZE"),
        word("MEMLOCK"),
        word("NOFILE"),
        word("NPROC"),
        word("RSS"),
        word("STACK"),
    ],
};

pub(super) static SELECT_PARAMETERS: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::List,
    slurm_message: "Bad SelectTypeParameter: {value}",
    words: &[
        word("CR_Core"),
        word("CR_Core_Memory"),
        word("CR_CPU"),
        word("CR_CPU_Memory"),
        word("CR_Socket"),
        word("CR_Socket_Memory"),
        word("CR_Memory"),
        word("other_cons_res").until(V23_11),
        word("other_cons_tres").until(V23_11),
        word("CR_ONE_TASK_PER_CORE"),
        word("CR_CORE_DEFAULT_DIST_BLOCK"),
        word("CR_LLN"),
        word("CR_Pack_Nodes"),
        word("LL_SHARED_GRES").since(V23_11),
        word("MULTIPLE_SHARING_GRES_PJ").since(V23_11),
        word("ENFORCE_BINDING_GRES").since(V23_11),
        word("ONE_TASK_PER_SHARING_GRES").since(V23_11),
        word("CR_NO_DIST_TOPO_BLOCK").since(V26_05),
        word("CR_NO_DIST_TOPO").since(V26_11),
    ],
};

pub(super) static TASK_PARAMETERS: KeywordSet = KeywordSet {
    syntax: KeywordSyntax::List,
    slurm_message: "Bad TaskPluginParam: {value}",
    words: &[
        word("None"),
        word("Sockets"),
        word("Cores"),
        word("Threads"),
        word("Verbose"),
        word("Boards").until(V21_08),
        word("Sched").until(V20_11),
        word("autobind=none"),
        word("autobind=threads"),
        word("autobind=cores"),
        word("autobind=sockets"),
        word("SlurmdOffSpec"),
        word("OOMKillStep").since(V24_11),
        word("SlurmdSpecOverride").since(V25_05),
    ],
};
