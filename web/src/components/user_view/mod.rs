//! The embed for a cluster's users: one job, its script, whether it runs, and what it gets.

mod answer;
mod section;
mod state;

pub use section::UserView;
