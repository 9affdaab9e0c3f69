//! Finds and masks the passwords, tokens and keys in text.
//!
//! The scanner works on raw lines, so it also covers malformed and commented-out ones. Masking
//! keeps the line numbers, and whether a line of configuration parses.
//!
//! ```
//! use gresmap_slurm::secrets::{Syntax, mask_secrets};
//!
//! let masked = mask_secrets("JobCompPass=swordfish JobCompUser=slurm", Syntax::Config);
//! assert_eq!(masked, "JobCompPass=******** JobCompUser=slurm");
//! ```

mod keys;
mod line_scanner;
mod masking;
mod words;

pub use keys::{PUBLIC_SUFFIXES, list_secret_suffixes};
pub use line_scanner::Syntax;
pub use masking::{MASK, Secret, apply_masks, find_secrets, mask_command, mask_secrets};
