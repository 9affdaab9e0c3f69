//! What a cluster's users read: the answer to one request, and the pages of a site's manual.
//!
//! Everything here is about the idle cluster, and names no index, file or decision of Slurm's.

mod answer;
mod examples_page;
mod limits_page;
mod names;
mod pages;
mod partitions_page;
mod script;
mod site_text;

pub use answer::{Advice, UserAnswer, Verdict};
pub use gresmap_simulation::suggest::FormSelection;
pub use pages::{ManualFile, build_manual_files};
pub use script::UserScript;
pub use site_text::{Preset, SiteText};
