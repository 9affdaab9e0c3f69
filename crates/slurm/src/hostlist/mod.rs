//! Slurm's host lists, such as `gpu[01-04,07]`, which also name device files.

mod compression;
mod expansion;
mod function;
mod order;

pub use compression::compress;
pub use expansion::{
    HostlistError, MAX_NAMES, expand, for_each_name, has_text_after_brackets, is_hostlist,
    is_node_name,
};
pub use function::{HostlistFunction, has_function_call};
pub use order::compare_natural;
