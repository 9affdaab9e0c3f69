//! The tab of tickets, with one section for each kind of question that users ask.

mod answer;
mod job_list;
mod job_output;
mod pending_jobs;
mod tab;

pub use tab::Tickets;
