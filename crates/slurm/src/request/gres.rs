//! The amounts that a job requests of each GRES, parsed from its options.

use super::error::SubmitError;
use super::gres_error::GresError;
use super::model::Request;
use crate::config::parse_gres_count;
use crate::release::ReleaseFeatures;

/// An item is rejected once a job has more distinct pairs of name and type than this.
const MAX_GRES_REQUESTS: usize = 64;

const GPU_NAME: &str = "gpu";

/// The unit that a GRES amount is counted per.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GresScope {
    Node,
    Socket,
    Task,
    Job,
}

/// The requested amounts of one GRES name and type. An amount of 0 was not given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GresRequest {
    pub name: String,
    pub gres_type: Option<String>,
    pub per_node: u64,
    pub per_socket: u64,
    pub per_task: u64,
    pub per_job: u64,
    /// See [`Self::is_shared`].
    pub is_shared: bool,
}

/// One `name[:type][:count]` item of an option's list.
struct RequestedItem<'a> {
    name: &'a str,
    gres_type: Option<&'a str>,
    count: u64,
    is_shared: bool,
}

impl GresScope {
    /// In order of precedence for [`GresRequest::effective_scope`].
    pub(super) const ALL: [Self; 4] = [Self::Node, Self::Socket, Self::Task, Self::Job];
}

impl GresRequest {
    pub(super) fn from_gpus_per_job(per_job: u64) -> Self {
        Self {
            name: GPU_NAME.to_owned(),
            per_job,
            ..Self::default()
        }
    }

    pub fn is_gpu(&self) -> bool {
        self.name == GPU_NAME
    }

    pub(super) fn is_untyped_gpu(&self) -> bool {
        self.is_gpu() && self.gres_type.is_none()
    }

    /// Whether the GRES is a fraction of a GPU: `mps`, or `shard` if the release has its plugin.
    pub fn is_shared(&self) -> bool {
        self.is_shared
    }

    /// Returns the scope whose rule selects the devices, and its amount.
    pub fn effective_scope(&self) -> (GresScope, u64) {
        GresScope::ALL
            .into_iter()
            .map(|scope| (scope, self.amount(scope)))
            .find(|&(_, amount)| amount > 0)
            .unwrap_or((GresScope::Job, 0))
    }

    /// Whether a device of `gres_type` can serve this request.
    pub fn matches_type(&self, gres_type: Option<&String>) -> bool {
        self.gres_type.is_none() || self.gres_type.as_ref() == gres_type
    }

    pub(super) fn amount(&self, scope: GresScope) -> u64 {
        match scope {
            GresScope::Node => self.per_node,
            GresScope::Socket => self.per_socket,
            GresScope::Task => self.per_task,
            GresScope::Job => self.per_job,
        }
    }

    fn set_amount(&mut self, scope: GresScope, amount: u64) {
        match scope {
            GresScope::Node => self.per_node = amount,
            GresScope::Socket => self.per_socket = amount,
            GresScope::Task => self.per_task = amount,
            GresScope::Job => self.per_job = amount,
        }
    }
}

impl<'a> RequestedItem<'a> {
    /// Returns `None` for invalid syntax. With an `implied_name`, `text` has no name field.
    fn parse(
        text: &'a str,
        implied_name: Option<&'a str>,
        features: &ReleaseFeatures,
    ) -> Option<Self> {
        let mut fields = strip_gres_prefix(text).unwrap_or(text).split([':', '=']);
        let name = implied_name.or_else(|| fields.next())?;
        let last_field = fields.next_back();
        let count = last_field.and_then(parse_gres_count);
        let gres_type = if count.is_some() {
            fields.next()
        } else {
            last_field
        };
        if fields.next().is_some() || gres_type == Some("") {
            return None;
        }
        let resembles_count = count.is_none()
            && gres_type.is_some_and(|field| field.starts_with(|c: char| c.is_ascii_digit()));
        if resembles_count && !features.types_may_begin_with_digits {
            return None;
        }
        Some(Self {
            name,
            gres_type,
            count: count.unwrap_or(1),
            is_shared: features.is_shared_gres(name),
        })
    }

    /// Sets the amount of `scope` in the request for this name and type, which it adds if needed.
    fn merge_into(&self, gres_requests: &mut Vec<GresRequest>, scope: GresScope) {
        let existing = gres_requests
            .iter_mut()
            .find(|gres| gres.name == self.name && gres.gres_type.as_deref() == self.gres_type);
        let gres = match existing {
            Some(gres) => gres,
            None => gres_requests.push_mut(GresRequest {
                name: self.name.to_owned(),
                gres_type: self.gres_type.map(str::to_owned),
                is_shared: self.is_shared,
                ..GresRequest::default()
            }),
        };
        gres.set_amount(scope, self.count);
    }
}

/// Removes the `gres/` or `gres:` that marks a TRES as a GRES.
pub(super) fn strip_gres_prefix(item: &str) -> Option<&str> {
    item.strip_prefix("gres/").or(item.strip_prefix("gres:"))
}

/// Each list of GRES of `request`, with its scope and the name that its option implies.
fn list_gres_options(request: &Request) -> [(&Option<String>, GresScope, Option<&'static str>); 6] {
    [
        (&request.gpus, GresScope::Job, Some(GPU_NAME)),
        (&request.gpus_per_node, GresScope::Node, Some(GPU_NAME)),
        (&request.gres, GresScope::Node, None),
        (&request.gpus_per_socket, GresScope::Socket, Some(GPU_NAME)),
        (&request.gpus_per_task, GresScope::Task, Some(GPU_NAME)),
        (&request.tres_per_task, GresScope::Task, None),
    ]
}

/// The name and the type of each valid item in the GRES options of `request`.
pub(crate) fn list_requested_gres<'a>(
    request: &'a Request,
    features: &ReleaseFeatures,
) -> Vec<(&'a str, Option<&'a str>)> {
    let mut names = Vec::new();
    for (list, _, implied_name) in list_gres_options(request) {
        let texts = list.iter().flat_map(|list| list.split(','));
        let items = texts.filter_map(|text| RequestedItem::parse(text, implied_name, features));
        names.extend(items.map(|item| (item.name, item.gres_type)));
    }
    names
}

/// Merges the GRES options of `request` into one entry for each name and type.
pub(crate) fn parse_gres_requests(
    request: &Request,
    known_gres_names: &[String],
    features: &ReleaseFeatures,
) -> Result<Vec<GresRequest>, SubmitError> {
    let mut gres_requests = Vec::new();
    for (list, scope, implied_name) in list_gres_options(request) {
        let Some(list) = list else {
            continue;
        };
        for text in list.split(',') {
            let item = RequestedItem::parse(text, implied_name, features)
                .ok_or_else(|| SubmitError::InvalidTres(text.to_owned()))?;
            if !known_gres_names.iter().any(|name| name == item.name) {
                return Err(GresError::UnknownName(item.name.to_owned()).into());
            }
            if gres_requests.len() > MAX_GRES_REQUESTS {
                return Err(GresError::TooManyRequests.into());
            }
            item.merge_into(&mut gres_requests, scope);
        }
    }
    gres_requests.retain(|gres| gres.effective_scope().1 > 0);
    if request.cpus_per_gpu.is_some() {
        // Slurm reads `--cpus-per-gpu` before any count, so the untyped GPU request comes first.
        gres_requests.sort_by_key(|gres| !gres.is_untyped_gpu());
    }
    Ok(gres_requests)
}
