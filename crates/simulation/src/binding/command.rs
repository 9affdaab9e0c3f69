//! The options of a job and of its step, written as a command or as a script.

use gresmap_slurm::request::{OptionName, RequestOption};
use itertools::{Itertools, chain};

/// The name under which the wrapper script is run.
pub const WRAPPER_PATH: &str = "./bind.sh";

const PROGRAM_PATH: &str = "./program";

/// How a job is submitted. The two differ in the options that a step inherits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Launch {
    /// One `srun` allocates the job and starts its tasks.
    Srun,
    /// A batch script has the `srun`.
    Script,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BindingCommand {
    pub launch: Launch,
    pub job_options: Vec<RequestOption>,
    pub step_options: Vec<RequestOption>,
}

impl BindingCommand {
    /// Formats the `srun` command line, without a program.
    pub fn format_srun(&self) -> String {
        let options = match self.launch {
            Launch::Srun => self.merge_options(),
            Launch::Script => self.step_options.clone(),
        };
        let words = options.iter().map(ToString::to_string);
        chain(["srun".to_owned()], words).join(" ")
    }

    /// Formats the whole command or script. With `has_wrapper`, that runs the program.
    pub fn format_request(&self, has_wrapper: bool) -> String {
        let mut request = String::new();
        if self.launch == Launch::Script {
            request += "#!/bin/bash\n";
            for option in &self.job_options {
                let text = option.to_string().replace(char::is_control, "");
                request += &format!("#SBATCH {text}\n");
            }
        }
        request += &self.format_srun();
        if has_wrapper {
            request += &format!(" {WRAPPER_PATH}");
        }
        request + " " + PROGRAM_PATH
    }

    /// A second `--gres-flags` would replace the first, so their values are joined.
    fn merge_options(&self) -> Vec<RequestOption> {
        let (flags, mut options): (Vec<_>, Vec<_>) = chain(&self.job_options, &self.step_options)
            .cloned()
            .partition(|option| option.name == OptionName::GresFlags);
        if !flags.is_empty() {
            let value = flags.iter().map(|option| &option.value).join(",");
            options.push(RequestOption::new(OptionName::GresFlags, value));
        }
        options
    }
}
