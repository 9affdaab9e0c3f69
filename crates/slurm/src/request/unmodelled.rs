//! What the options that are not modelled could change.

use super::model::Request;
use super::option_table::OptionName;

/// The values of an outcome that are not known. Each variant includes the earlier ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum UnmodelledScope {
    #[default]
    Nothing,
    Tasks,
    Allocation,
}

impl UnmodelledScope {
    pub(super) fn from_option(name: OptionName) -> Self {
        use OptionName::{
            AccelBind, Async, CpuBind, CpuBindAlias, Exact, ExternalLauncher, GpuBind, Interactive,
            Overlap, Relative, StepDependency, TresBind, Whole,
        };
        match name {
            AccelBind | Async | CpuBind | CpuBindAlias | Exact | ExternalLauncher | GpuBind
            | Interactive | Overlap | Relative | StepDependency | TresBind | Whole => Self::Tasks,
            _ => Self::Allocation,
        }
    }
}

impl Request {
    pub(super) fn record_unmodelled(&mut self, subject: String, scope: UnmodelledScope) {
        self.unmodelled_options.push(subject);
        self.unmodelled_scope = self.unmodelled_scope.max(scope);
    }
}
