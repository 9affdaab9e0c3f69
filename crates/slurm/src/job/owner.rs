//! The user, account and QOS of a job.

use crate::Request;

/// Whom a job's resources are charged to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct JobOwner {
    /// `None` for a request that names no user. All such requests come from one user.
    pub user: Option<String>,
    /// In lower case.
    pub account: Option<String>,
    /// In lower case.
    pub qos: Option<String>,
    /// The job is a component of a heterogeneous job, other than the first.
    pub is_later_component: bool,
}

impl JobOwner {
    /// The owner of resources that no known job holds. It differs from the user of every request.
    pub fn unknown() -> Self {
        Self {
            user: Some(String::new()),
            ..Self::default()
        }
    }

    /// Whether the job is known to be charged to some account or QOS.
    pub(crate) fn has_accounting(&self) -> bool {
        self.account.is_some() || self.qos.is_some()
    }

    /// The owner as `request` states it, without the defaults of the accounting database.
    pub(crate) fn from_request(request: &Request) -> Self {
        let access = &request.access;
        Self {
            user: access.job_user().map(str::to_owned),
            account: access.account.as_deref().map(str::to_lowercase),
            qos: access.qos.as_deref().map(str::to_lowercase),
            is_later_component: request.script.component_index > 0,
        }
    }
}
