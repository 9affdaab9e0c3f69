//! Builds a [`Request`] from a command line, a job script or a list of options.

use std::sync::Arc;

use gresmap_base::IdSet;

use super::components::{MAX_COMPONENTS, parse_components};
use super::error::SubmitError;
use super::model::{Request, ScriptContext};
use super::option_spec::Dialect;
use super::option_table::OptionName;
use super::option_variables::{MergedOptions, merge_options};
use super::options::RequestOption;
use super::program::Program;
use super::script::JobScript;
use super::shell::{Action, Invocation, has_shell_expansion};
use super::submission::Submission;
use super::submitted_text::SubmittedText;
use super::unmodelled::UnmodelledScope;
use crate::Release;
use crate::config::MemorySpec;

/// The caveat for a variable that stands where the program is expected, and may hold options.
const UNKNOWN_OPTIONS: &str = "options in a variable whose value is not known";

/// One component of an `srun` in a script.
pub(crate) struct StepCommand {
    /// The components of the job that it runs in, by index.
    pub job_components: Vec<usize>,
    /// The program and its arguments.
    pub operands: Vec<String>,
    options: Vec<RequestOption>,
    has_unknown_options: bool,
}

impl Request {
    /// [`Self::parse_for_release`] for the default release.
    pub fn parse(text: &str) -> Result<Self, SubmitError> {
        Self::parse_for_release(text, Release::default())
    }

    /// Parses an `salloc`, `sbatch` or `srun` command line, options alone, or a job script.
    pub fn parse_for_release(text: &str, release: Release) -> Result<Self, SubmitError> {
        let submission = Submission::parse(&SubmittedText::read(text)?, release)?;
        let script = submission.script.clone().map(Arc::new);
        let mut requests = Vec::new();
        for (component, options) in submission
            .components
            .iter()
            .zip(submission.merge_options()?)
        {
            let mut request = Self {
                program: submission.dialect.program.unwrap_or_default(),
                release,
                script: ScriptContext {
                    script: script.clone(),
                    task_words: submission.list_task_words().into(),
                    component_index: requests.len(),
                    component_count: submission.components.len(),
                    ..ScriptContext::default()
                },
                ..Self::default()
            };
            request.access.sudo_user.clone_from(&submission.sudo_user);
            request.set_options(options, &component.directives)?;
            if component.has_unknown_options() {
                request.record_unmodelled(UNKNOWN_OPTIONS.into(), UnmodelledScope::Allocation);
            }
            requests.push(request);
        }
        let mut request = requests.remove(0);
        request.later_components = requests;
        if submission.lacks_script {
            // The answer is that of the command line's options alone.
            let subject = "the script, whose text was not given";
            request.record_unmodelled(subject.into(), UnmodelledScope::Nothing);
        }
        if submission.has_foreign_directives {
            let subject = "#PBS and #BSUB directives";
            request.record_unmodelled(subject.into(), UnmodelledScope::Allocation);
        }
        request.notes = submission.notes;
        Ok(request)
    }

    /// Returns a request of the same program and script, with other `options`, and with
    /// `step_options` before those of each `srun` in the script.
    pub fn with_given_options(
        &self,
        options: Vec<RequestOption>,
        step_options: Vec<RequestOption>,
    ) -> Result<Self, SubmitError> {
        let mut request = Self {
            program: self.program,
            release: self.release,
            script: ScriptContext {
                step_options,
                ..self.script.clone()
            },
            ..Self::default()
        };
        request.access.sudo_user.clone_from(&self.access.sudo_user);
        for option in &options {
            if !self.accepts_option(option.name) && self.get_option(option.name).is_none() {
                return Err(SubmitError::UnknownLongOption(option.to_string()));
            }
        }
        request.set_options(options, &[])?;
        Ok(request)
    }

    /// Returns the variables of a first component that also reach the steps of later ones.
    pub(crate) fn list_shared_variables(&self) -> Vec<(String, String)> {
        let gres_items = self.tres_per_task.iter().flat_map(|list| list.split(','));
        let mut items: Vec<String> = gres_items.map(|item| format!("gres/{item}")).collect();
        items.extend(self.cpus_per_task.map(|count| format!("cpu={count}")));
        for item in self.gpus_per_task.iter().flat_map(|list| list.split(',')) {
            items.push(format!("gres/gpu:{item}"));
        }
        let mut variables = Vec::new();
        if self.release.features().exports_first_component_tres && !items.is_empty() {
            variables.push(("SLURM_TRES_PER_TASK".to_owned(), items.join(",")));
        }
        match self.memory {
            Some(MemorySpec::PerCpu(megabytes)) => {
                variables.push(("SLURM_MEM_PER_CPU".to_owned(), megabytes.to_string()));
            }
            Some(MemorySpec::PerNode(megabytes)) => {
                variables.push(("SLURM_MEM_PER_NODE".to_owned(), megabytes.to_string()));
            }
            Some(MemorySpec::WholeNode) | None => {}
        }
        if self.sharing.is_overcommitted {
            variables.push(("SLURM_OVERCOMMIT".to_owned(), "1".to_owned()));
        }
        variables
    }

    /// Returns this request, with a script of one plain `srun` if it has no step.
    pub fn with_default_step(&self) -> Self {
        let mut request = self.clone();
        if self.program != Program::Srun && !self.has_script_steps() {
            request.script.script = Some(Arc::new(JobScript::with_plain_step()));
            request.script.component_count = 1 + self.later_components.len();
        }
        request
    }

    /// Whether the job has a script that runs `srun`.
    pub fn has_script_steps(&self) -> bool {
        let actions = self
            .script
            .script
            .iter()
            .flat_map(|script| script.list_actions(&[]));
        actions
            .into_iter()
            .any(|action| action.contains(|inner| matches!(inner, Action::Run(_))))
    }

    /// Parses the components of an `srun` in the script of this job.
    pub(crate) fn parse_step(
        &self,
        invocation: &Invocation,
    ) -> Result<Vec<StepCommand>, SubmitError> {
        let mut commands: Vec<StepCommand> = Vec::new();
        let mut previous_options = Vec::new();
        for component in parse_components(&invocation.arguments, &[], self.get_step_dialect())? {
            previous_options = component
                .merge_options(&previous_options, &[], self.get_step_dialect())?
                .options;
            previous_options.retain(|option| !names_own_job(option));
            commands.push(StepCommand {
                job_components: parse_component_list(&previous_options)?
                    .unwrap_or(vec![commands.len()]),
                options: [&self.script.step_options[..], &previous_options].concat(),
                has_unknown_options: component.has_unknown_options(),
                operands: component.operands,
            });
        }
        Ok(commands)
    }

    /// Returns the options of `command` together with those of its `environment`.
    pub(crate) fn merge_step_options(
        &self,
        command: &StepCommand,
        environment: &[(String, String)],
    ) -> Result<MergedOptions, SubmitError> {
        merge_options(&[], environment, &command.options, self.get_step_dialect())
    }

    /// Returns the request of the step `command`, which has `options`.
    pub(crate) fn create_step(
        &self,
        command: &StepCommand,
        options: Vec<RequestOption>,
    ) -> Result<Self, SubmitError> {
        let mut request = Self {
            program: Program::Srun,
            release: self.release,
            ..Self::default()
        };
        request.set_options(options, &[])?;
        if command.has_unknown_options {
            request.record_unmodelled(UNKNOWN_OPTIONS.into(), UnmodelledScope::Tasks);
        }
        Ok(request)
    }

    fn get_step_dialect(&self) -> Dialect {
        Dialect {
            program: Some(Program::Srun),
            release: self.release,
        }
    }

    /// No shell reads `directives`, so Slurm takes a variable in one of them literally.
    fn set_options(
        &mut self,
        options: Vec<RequestOption>,
        directives: &[RequestOption],
    ) -> Result<(), SubmitError> {
        for option @ RequestOption { name, value } in &options {
            if !has_shell_expansion(value) || directives.contains(option) {
                self.set_option(*name, value)?;
            } else if name.affects_placement() && *name != OptionName::Wrap {
                self.record_unmodelled(
                    format!("--{name}={value}"),
                    UnmodelledScope::from_option(*name),
                );
            }
        }
        self.given_options = options;
        Ok(())
    }
}

/// Whether `option` is `--jobid=$SLURM_JOB_ID`, which a step has by default.
fn names_own_job(option: &RequestOption) -> bool {
    let variable = option.value.trim_matches(['$', '{', '}']);
    option.name == OptionName::Jobid && matches!(variable, "SLURM_JOB_ID" | "SLURM_JOBID")
}

/// Returns the indexes in `--het-group`, if `options` have it with a known value.
fn parse_component_list(options: &[RequestOption]) -> Result<Option<Vec<usize>>, SubmitError> {
    let option = options.iter().rfind(|option| {
        matches!(option.name, OptionName::HetGroup | OptionName::PackGroup)
            && !has_shell_expansion(&option.value)
    });
    let Some(option) = option else {
        return Ok(None);
    };
    let indexes = IdSet::<u32>::parse(option.value.trim_matches(['[', ']']))
        .filter(|indexes| (1..=MAX_COMPONENTS).contains(&indexes.len()))
        .ok_or_else(|| SubmitError::InvalidComponentList(option.value.clone()))?;
    Ok(Some(indexes.iter().map(|index| index as usize).collect()))
}
