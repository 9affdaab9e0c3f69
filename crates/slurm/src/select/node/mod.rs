//! What one node can give to a job.

pub(crate) mod available;
pub(crate) mod plan;
pub(crate) mod prefilter;
pub(crate) mod restricted;
