//! The text of a generated job script, with what its user must know.

use gresmap_simulation::form::JobScript;
use gresmap_slurm::Cluster;

use crate::explain::binding::list_program_notes;
use crate::wrapper_script::format_wrapper_script;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct UserScript {
    pub text: String,
    /// The file that `text` runs before the program.
    pub wrapper: Option<String>,
    pub notes: Vec<String>,
}

impl UserScript {
    pub fn new(script: &JobScript, cluster: &Cluster) -> Self {
        let binding = script.get_binding();
        let wrapper = binding.and_then(|binding| format_wrapper_script(binding, false, cluster));
        Self {
            text: script.get_command().format_request(wrapper.is_some()) + "\n",
            wrapper,
            notes: binding.map_or_default(list_program_notes),
        }
    }
}
