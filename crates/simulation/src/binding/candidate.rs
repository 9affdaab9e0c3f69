//! The combinations of binding options, in order of simplicity.

use itertools::iproduct;
use serde::Serialize;
use strum::VariantArray;

// Doc comments here are part of the published JSON schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum BindingMethod {
    /// Options that name no GPU or CPU.
    Options,
    /// A list with the GPU of each task.
    GpuMap,
    /// A list with the CPUs of each task, and possibly one with its GPU.
    CpuMasks,
    /// A script that each task runs before the program.
    Wrapper,
}

/// What a wrapper script must set, because no option does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WrapperScope {
    pub binds_gpus: bool,
    pub binds_cpus: bool,
}

/// How the job's and the step's cores are requested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub(super) enum CoreRequest {
    Plain,
    EnforceBinding,
    Exclusive,
    /// The job is exclusive and has no CPU count, so its step has all cores.
    WholeStep,
    /// The job is exclusive, and its CPU count gives the step as many cores as the tasks divide.
    WideTasks,
    /// The same with `--cpus-per-gpu`, and with threads instead of cores, which leaves fewer over.
    WideGpus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub(super) enum CpuBinding {
    Default,
    Cores,
    /// Consecutive tasks fill a socket.
    Block,
    BlockOfCores,
    Masks,
    Wrapper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub(super) enum GpuBinding {
    Unbound,
    PerTask,
    Single,
    Map,
    Wrapper,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Candidate {
    pub core_request: CoreRequest,
    pub cpu_binding: CpuBinding,
    pub gpu_binding: GpuBinding,
}

impl Candidate {
    /// The job without any binding option.
    pub const PLAIN: Self = Self {
        core_request: CoreRequest::Plain,
        cpu_binding: CpuBinding::Default,
        gpu_binding: GpuBinding::Unbound,
    };

    pub const EXCLUSIVE: Self = Self {
        core_request: CoreRequest::Exclusive,
        ..Self::PLAIN
    };

    /// Lists every combination, simplest first.
    pub fn list_all() -> Vec<Self> {
        let mut candidates: Vec<Self> = iproduct!(
            CoreRequest::VARIANTS,
            CpuBinding::VARIANTS,
            GpuBinding::VARIANTS
        )
        .map(|(&core_request, &cpu_binding, &gpu_binding)| Self {
            core_request,
            cpu_binding,
            gpu_binding,
        })
        .collect();
        candidates.sort_by_key(|candidate| (candidate.get_method(), candidate.count_options()));
        candidates
    }

    pub fn get_method(self) -> BindingMethod {
        match (self.cpu_binding, self.gpu_binding) {
            (CpuBinding::Wrapper, _) | (_, GpuBinding::Wrapper) => BindingMethod::Wrapper,
            (CpuBinding::Masks, _) => BindingMethod::CpuMasks,
            (_, GpuBinding::Map) => BindingMethod::GpuMap,
            _ => BindingMethod::Options,
        }
    }

    pub fn get_wrapper_scope(self) -> WrapperScope {
        WrapperScope {
            binds_gpus: self.gpu_binding == GpuBinding::Wrapper,
            binds_cpus: self.cpu_binding == CpuBinding::Wrapper,
        }
    }

    pub fn is_exclusive(self) -> bool {
        !matches!(
            self.core_request,
            CoreRequest::Plain | CoreRequest::EnforceBinding
        )
    }

    /// Whether it names CPUs, which is safe only if the job has all of a node's.
    pub fn names_cpus(self) -> bool {
        matches!(self.cpu_binding, CpuBinding::Masks | CpuBinding::Wrapper)
    }

    /// A list of CPUs or a wrapper counts as more than any other options together.
    fn count_options(self) -> u32 {
        const LIST_WEIGHT: u32 = 10;
        let core_count = match self.core_request {
            CoreRequest::Plain => 0,
            CoreRequest::EnforceBinding | CoreRequest::Exclusive => 1,
            CoreRequest::WholeStep => 2,
            CoreRequest::WideTasks => 3,
            CoreRequest::WideGpus => 4,
        };
        let cpu_count = match self.cpu_binding {
            CpuBinding::Default => 0,
            CpuBinding::Cores | CpuBinding::Block => 1,
            CpuBinding::BlockOfCores => 2,
            CpuBinding::Masks | CpuBinding::Wrapper => LIST_WEIGHT,
        };
        let gpu_count = match self.gpu_binding {
            // `--gpus-per-task` replaces `--gres`.
            GpuBinding::Unbound | GpuBinding::PerTask => 0,
            GpuBinding::Single => 1,
            GpuBinding::Map => 2,
            GpuBinding::Wrapper => LIST_WEIGHT,
        };
        core_count + cpu_count + gpu_count
    }
}
