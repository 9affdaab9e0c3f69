//! The "Map and jobs" tab: the requests, their answers, and the panels that go with them.

mod form_result;
mod job_result;
mod job_tables;
mod partition_panel;
mod request_field;
mod request_form;
mod section;
mod summaries;
mod timeline;
mod view_update;

pub use form_result::render_wrapper;
pub use partition_panel::list_options;
pub use request_form::RequestFields;
pub use section::WhatIf;
