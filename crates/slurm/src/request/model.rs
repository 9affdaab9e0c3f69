//! A job request: the typed values of its options.

use std::borrow::Cow;
use std::sync::Arc;

use gresmap_base::IdSet;
use itertools::{Itertools, chain};

use super::access::{AccessOptions, format_sudo_prefix};
use super::binding::{Distribution, Hint, Specialization};
use super::constraint::Constraint;
use super::cpu_bind::CpuBind;
use super::gres_binding::GresBinding;
use super::node_choice::NodeChoiceOptions;
use super::note::RequestNote;
use super::option_spec::Dialect;
use super::option_table::OptionName;
use super::options::RequestOption;
use super::program::Program;
use super::script::JobScript;
use super::sharing::SharingOptions;
use super::shell::has_shell_expansion;
use super::unmodelled::UnmodelledScope;
use crate::config::{BindingUnit, MemorySpec};
use crate::release::{Release, ReleaseFeatures};
use crate::{GpuIndex, NodeId};

/// The maximum number of requests that one `--constraint=[a|b|...]` expands to.
const MAX_ALTERNATIVES: usize = 64;

/// The value of `--nodes`. Both ends are inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NodeRange {
    pub min: u32,
    pub max: u32,
}

/// How `Links=` affects the selection of a job's devices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LinkMode {
    #[default]
    Prefer,
    /// `--gres-flags=enforce-links`.
    Enforce,
    /// `--gres-flags=ignore-links`.
    Ignore,
}

/// The script of a job, and the job's position among the components that share it.
#[derive(Clone, Debug, Default)]
pub(crate) struct ScriptContext {
    pub script: Option<Arc<JobScript>>,
    /// Options that precede those of each `srun` in the script.
    pub step_options: Vec<RequestOption>,
    /// The program and arguments of an `srun` that is the whole request.
    pub task_words: Arc<[String]>,
    pub component_index: usize,
    pub component_count: usize,
    /// Set for a later component, once the first one has been placed.
    pub first_component: Option<Arc<FirstComponent>>,
}

/// The component of a heterogeneous job that runs the script, and so determines its environment.
#[derive(Clone, Debug)]
pub(crate) struct FirstComponent {
    /// The variables that also reach the steps of other components.
    pub variables: Vec<(String, String)>,
    pub node: NodeId,
    pub gpus: IdSet<GpuIndex>,
    /// It has MPS shares of `gpus`.
    pub has_mps: bool,
}

/// The options of a job or step that affect placement, as given.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub program: Program,
    /// The release whose options and values the request was parsed with.
    pub release: Release,
    /// Every option, in the order given.
    pub given_options: Vec<RequestOption>,
    /// The other components of a heterogeneous job, of which this request is the first.
    pub later_components: Vec<Self>,
    pub notes: Vec<RequestNote>,
    pub(crate) script: ScriptContext,
    /// The options that can change the placement and are not modelled, as written.
    pub unmodelled_options: Vec<String>,
    /// The widest scope of `unmodelled_options`.
    pub(crate) unmodelled_scope: UnmodelledScope,

    pub(crate) access: AccessOptions,

    // Nodes.
    pub(crate) node_range: Option<NodeRange>,
    pub(crate) uses_min_nodes: bool,
    pub(crate) sharing: SharingOptions,
    pub(crate) partition: Option<String>,
    pub(crate) nodelist: Option<String>,
    pub(crate) exclude: Option<String>,
    pub(crate) constraint: Option<String>,
    pub(crate) node_choice: NodeChoiceOptions,
    /// `u64::MAX` for an unlimited time.
    pub(crate) time_limit_minutes: Option<u64>,

    // Tasks, CPUs and memory.
    pub(crate) task_count: Option<u32>,
    pub(crate) tasks_per_node: Option<u32>,
    pub(crate) tasks_per_socket: Option<u32>,
    pub(crate) tasks_per_core: Option<u32>,
    pub(crate) tasks_per_gpu: Option<u32>,
    pub(crate) cpus_per_task: Option<u32>,
    pub(crate) cpus_per_gpu: Option<u32>,
    pub(crate) min_cpus_per_node: Option<u32>,
    pub(crate) sockets_per_node: Option<u32>,
    pub(crate) cores_per_socket: Option<u32>,
    pub(crate) threads_per_core: Option<u32>,
    /// The last level that `-B` gives.
    pub(crate) node_info_unit: Option<BindingUnit>,
    pub(crate) specialization: Option<Specialization>,
    pub(crate) hint: Option<Hint>,
    pub(crate) memory: Option<MemorySpec>,
    /// In megabytes.
    pub(crate) memory_per_gpu: Option<u64>,

    // GRES lists. They stay text because their syntax depends on the release.
    pub(crate) gres: Option<String>,
    pub(crate) gpus: Option<String>,
    pub(crate) gpus_per_node: Option<String>,
    pub(crate) gpus_per_socket: Option<String>,
    pub(crate) gpus_per_task: Option<String>,
    /// The GRES items of `--tres-per-task`, without their `gres/` prefix.
    pub(crate) tres_per_task: Option<String>,
    /// The request stands for a task of an array, other than the first.
    pub(crate) is_later_array_task: bool,
    /// `--gres=none`.
    pub(crate) disables_gres: bool,
    /// `--gres-flags=enforce-binding` is `true`, and `disable-binding` is `false`.
    pub(crate) enforces_binding: Option<bool>,
    pub(crate) link_mode: LinkMode,

    // Task layout and binding.
    pub(crate) distribution: Distribution,
    pub(crate) cpu_bind: Option<CpuBind>,
    /// The later of `--gpu-bind` and `--tres-bind`.
    pub(crate) gpu_bind: Option<Vec<GresBinding>>,
    /// `--accel-bind` has `g`.
    pub(crate) binds_accelerators: bool,
    /// `--exact`.
    pub(crate) is_exact: bool,
    /// `--whole`. It is the default, and yields to the options that imply `--exact`.
    pub(crate) is_whole: bool,
    /// `--overlap`.
    pub(crate) overlaps: bool,
    /// `--relative`.
    pub(crate) first_node_index: usize,
    /// The step of an `srun` that created its job requests all of the job's CPUs.
    pub(crate) requests_all_cpus: bool,
    /// `--gres-flags=allow-task-sharing`.
    pub(crate) allows_task_sharing: bool,
}

impl Request {
    /// Returns the last value given for the option `name`.
    pub fn get_option(&self, name: OptionName) -> Option<&str> {
        let option = self
            .given_options
            .iter()
            .rfind(|option| option.name == name)?;
        Some(&option.value)
    }

    /// Returns the value of `--array`, if sbatch is given one that is known.
    pub(crate) fn get_array_value(&self) -> Option<&str> {
        let value = self.get_option(OptionName::Array)?;
        (!value.is_empty() && !has_shell_expansion(value)).then_some(value)
    }

    /// Returns the request as `user` submits it, or with `None` as an unnamed user does.
    pub fn with_user(mut self, user: Option<&str>) -> Self {
        self.access.sudo_user = user.map(str::to_owned);
        self
    }

    /// The user whom the job belongs to, if the request names one.
    pub fn get_user(&self) -> Option<&str> {
        self.access.job_user()
    }

    pub(crate) fn without_script(&self) -> Self {
        Self {
            script: ScriptContext::default(),
            ..self.clone()
        }
    }

    /// Formats the program and its options for a shell. The program is omitted if it lacks one of
    /// the options, which is possible only if the request named no program.
    pub fn to_command_line(&self) -> String {
        let mut options = self.given_options.iter();
        let program = options
            .all(|option| self.accepts_option(option.name))
            .then(|| self.program.to_string());
        let options = self.given_options.iter().map(ToString::to_string);
        let sudo_prefix = self.access.sudo_user.as_deref().map(format_sudo_prefix);
        chain!(sudo_prefix, program, options).join(" ")
    }

    /// Whether the request's program has the option `name` in the request's release.
    pub fn accepts_option(&self, name: OptionName) -> bool {
        let dialect = Dialect {
            program: Some(self.program),
            release: self.release,
        };
        name.get_spec().find_syntax(dialect).is_some()
    }

    /// `--constraint`, or `--prefer` where that replaces it. It is empty if its syntax is invalid.
    pub(crate) fn parse_active_constraint(&self) -> Constraint<'_> {
        let text = if self.node_choice.applies_preference {
            &self.node_choice.preferred_features
        } else {
            &self.constraint
        };
        let text = text.as_deref().unwrap_or_default();
        Constraint::parse(text, self.release.features()).unwrap_or_default()
    }

    /// Returns this request, or for `--constraint=[a|b]` one request for each feature, because all
    /// of the job's nodes must have the same one.
    pub(crate) fn expand_constraint_alternatives(&self) -> Vec<Cow<'_, Self>> {
        let constraint = self.parse_active_constraint();
        let mut requests = vec![Cow::Borrowed(self)];
        for index in 1..constraint.alternatives.len().min(MAX_ALTERNATIVES) {
            let mut request = self.clone();
            request.node_choice.alternative_index = index;
            requests.push(Cow::Owned(request));
        }
        requests
    }

    pub(crate) fn has_multithread_hint(&self) -> bool {
        self.hint == Some(Hint::Multithread)
    }

    /// Returns the request with the effects of its `--hint`.
    ///
    /// A hint is dropped if an option that it would set is given. Otherwise it replaces
    /// `--sockets-per-node` and `--cores-per-socket`.
    pub(crate) fn apply_hint(&self, features: &ReleaseFeatures) -> Cow<'_, Self> {
        let Some(hint) = self.hint else {
            return Cow::Borrowed(self);
        };
        let mut request = self.clone();
        if self.overrides_hint(features) {
            request.hint = None;
            return Cow::Owned(request);
        }
        request.sockets_per_node = None;
        request.cores_per_socket = None;
        match hint {
            Hint::MemoryBound => {
                request.cores_per_socket = Some(1);
                request.threads_per_core = Some(1);
            }
            Hint::ComputeBound | Hint::NoMultithread => request.threads_per_core = Some(1),
            Hint::Multithread => {}
        }
        Cow::Owned(request)
    }

    pub(crate) fn has_several_partitions(&self) -> bool {
        (self.partition.as_ref()).is_some_and(|list| list.contains(','))
    }

    fn overrides_hint(&self, features: &ReleaseFeatures) -> bool {
        let has_topology_options =
            self.sockets_per_node.is_some() || self.cores_per_socket.is_some();
        (has_topology_options && features.topology_options_override_hint)
            || self.threads_per_core.is_some()
            || self.tasks_per_core.is_some()
            || self.node_info_unit.is_some()
            || self
                .cpu_bind
                .as_ref()
                .is_some_and(|binding| binding.is_effective(features))
    }
}
