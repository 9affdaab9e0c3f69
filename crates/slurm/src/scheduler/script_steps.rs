//! Launches the steps of a job's script, in the order in which the script starts them.
//!
//! A background step is taken to run until the next `wait`, and to start before the next line does.

use std::mem;
use std::sync::Arc;

use super::steps::{StepLauncher, UNDEFINED_BINDING};
use super::workloads::read_step_workload;
use crate::request::{
    Action, Invocation, JobScript, Program, RequestOption, ScriptSummary, StepCommand, SubmitError,
    Workload, WorkloadProgram,
};
use crate::step::{
    JobVariables, ScriptGpus, Step, StepBlocker, StepRefusal, StepRequest, StepScheduler,
    StepStart, Task, apply_variable_changes, count_exported_tasks, find_step_tasks,
    resolve_step_request,
};

/// The number of steps that are simulated. Later ones are reported as not modelled.
const MAX_STEPS: usize = 256;
/// No further step is simulated once the steps have this many tasks and nodes in total.
const MAX_TOTAL_SIZE: usize = 400_000;

/// Where in the script a command is.
#[derive(Clone, Copy, Default)]
struct Position {
    is_background: bool,
    /// In the background, after a command that must end first.
    is_deferred: bool,
    is_conditional: bool,
}

/// A step that ran alone, whose result another with the same options repeats.
struct PreviousStep {
    options: Vec<RequestOption>,
    start_node_index: usize,
    next_node_index: usize,
    step_index: usize,
}

struct ScriptRunner<'a> {
    launcher: &'a StepLauncher<'a>,
    environment: Vec<(String, String)>,
    script_gpus: Option<Arc<ScriptGpus>>,
    scheduler: StepScheduler<'a>,
    steps: Vec<Step>,
    summary: ScriptSummary,
    previous_steps: Vec<PreviousStep>,
    caveats: Vec<String>,
    running_count: usize,
    /// Some of the running steps may have ended.
    has_uncertain_steps: bool,
    /// The resources that the running steps hold are not known.
    has_unknown_usage: bool,
    /// The current step has options that are not modelled.
    has_unknown_options: bool,
    total_size: usize,
}

/// Returns the steps of `script` that run in the component of `launcher`, and what the script runs.
/// Appends what is not modelled to `unmodelled_options`.
pub(super) fn launch_script_steps(
    launcher: &StepLauncher,
    script: &JobScript,
    unmodelled_options: &mut Vec<String>,
) -> (Vec<Step>, ScriptSummary) {
    let StepLauncher {
        request,
        job,
        allocations,
        cluster,
    } = *launcher;
    let JobVariables(job_variables) = JobVariables::new(request, job, allocations, cluster);
    let slot_count = count_exported_tasks(job, allocations).unwrap_or_else(|| {
        let cpu_counts = allocations.iter().map(|allocation| allocation.cpu_count);
        cpu_counts
            .map(|count| (count / job.cpus_per_task.max(1)).max(1))
            .sum()
    });
    let context = &request.script;
    let mut environment = script.environment.clone();
    let script_gpus = match &context.first_component {
        Some(first) => {
            environment.extend_from_slice(&first.variables);
            ScriptGpus::new(first.node, &first.gpus, first.has_mps, cluster)
        }
        None => allocations.first().and_then(|first| {
            ScriptGpus::new(
                first.node,
                &first.gpu_indexes(cluster),
                first.has_mps(cluster),
                cluster,
            )
        }),
    };
    environment.extend(
        job_variables
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .cloned(),
    );

    // The script has the plain names for the first component, and a suffix for each component.
    let mut shell_variables = Vec::new();
    if context.component_index == 0 {
        shell_variables = [&job_variables[..], &environment].concat();
    }
    for (name, value) in job_variables
        .into_iter()
        .filter(|_| context.component_count > 1)
    {
        shell_variables.push((
            format!("{name}_HET_GROUP_{}", context.component_index),
            value,
        ));
    }
    let mut runner = ScriptRunner {
        launcher,
        environment,
        script_gpus: script_gpus.map(Arc::new),
        scheduler: StepScheduler::new(job, allocations, cluster),
        steps: Vec::new(),
        summary: ScriptSummary {
            workloads: Vec::new(),
            is_complete: request.program == Program::Sbatch,
            slot_count,
            directive_lines: script.directive_lines.clone(),
        },
        previous_steps: Vec::new(),
        caveats: Vec::new(),
        running_count: 0,
        has_uncertain_steps: false,
        has_unknown_usage: false,
        has_unknown_options: false,
        total_size: 0,
    };
    runner.run_actions(
        &script.list_actions(&shell_variables),
        &mut Position::default(),
    );
    unmodelled_options.append(&mut runner.caveats);
    (runner.steps, runner.summary)
}

impl ScriptRunner<'_> {
    fn record_caveat(&mut self, caveat: &str) {
        if !self.caveats.iter().any(|existing| existing == caveat) {
            self.caveats.push(caveat.to_owned());
        }
    }

    fn run_actions(&mut self, actions: &[Action], position: &mut Position) {
        for action in actions {
            match action {
                Action::Run(invocation) => {
                    self.run_invocation(invocation, *position);
                    position.is_deferred = position.is_background;
                }
                Action::Command { words, context } => {
                    self.push_workload(Workload::from_command(words, context), *position);
                }
                Action::WaitForAll | Action::WaitForSome if position.is_background => {
                    position.is_deferred = true;
                }
                Action::WaitForAll => self.end_all_steps(),
                Action::WaitForSome => self.has_uncertain_steps |= self.running_count > 0,
                Action::Background(body) => {
                    let mut inner_position = Position {
                        is_background: true,
                        ..*position
                    };
                    self.run_actions(body, &mut inner_position);
                }
                Action::Repeat { body, .. } => {
                    if action.contains(|inner| {
                        matches!(inner, Action::Background(_)) && inner.has_step_action()
                    }) {
                        self.record_caveat(
                            "how many background steps a loop or a condition starts",
                        );
                    }
                    let running_count = self.running_count;
                    let is_conditional = mem::replace(&mut position.is_conditional, true);
                    self.run_actions(body, position);
                    position.is_conditional = is_conditional;
                    self.has_uncertain_steps |= self.running_count < running_count;
                    self.has_unknown_usage |= self.running_count > running_count;
                }
                Action::IndirectRun => self.record_caveat("steps that another program starts"),
                Action::Unreadable => {
                    self.summary.is_complete = false;
                    self.record_caveat("the rest of the script, which cannot be read")
                }
            }
        }
    }

    fn end_all_steps(&mut self) {
        self.scheduler.end_all_steps();
        self.running_count = 0;
        self.has_uncertain_steps = false;
        self.has_unknown_usage = false;
    }

    fn run_invocation(&mut self, invocation: &Invocation, position: Position) {
        if self.steps.len() >= MAX_STEPS || self.total_size > MAX_TOTAL_SIZE {
            self.summary.is_complete = false;
            return self.record_caveat(&format!("steps after the first {}", self.steps.len()));
        }
        let context = &self.launcher.request.script;
        let commands = match self.parse_commands(invocation) {
            Ok(commands) => commands,
            Err(_) if context.component_index > 0 => return,
            Err(error) => {
                self.summary.is_complete = false;
                return self.push_step(invocation, position, Err(error.into()));
            }
        };
        for command in commands {
            if command.job_components.contains(&context.component_index) {
                let result = self.start_step(&command, invocation, position);
                self.push_step(invocation, position, result);
                self.push_step_workload(&command, invocation, position);
            }
        }
    }

    /// Records what the last step runs.
    fn push_step_workload(
        &mut self,
        command: &StepCommand,
        invocation: &Invocation,
        position: Position,
    ) {
        let step_index = self.steps.len() - 1;
        let tasks = find_step_tasks(&self.steps, step_index).unwrap_or_default();
        let cluster = self.launcher.cluster;
        let mut workload =
            read_step_workload(&command.operands, &invocation.context, tasks, cluster);
        workload.step_index = Some(step_index);
        self.push_workload(workload, position);
    }

    fn push_workload(&mut self, mut workload: Workload, position: Position) {
        if workload.program != WorkloadProgram::Utility {
            workload.is_background = position.is_background;
            workload.is_conditional = position.is_conditional;
            self.summary.workloads.push(workload);
        }
    }

    fn parse_commands(&mut self, invocation: &Invocation) -> Result<Vec<StepCommand>, SubmitError> {
        let request = self.launcher.request;
        let mut commands = request.parse_step(invocation)?;
        let component_count = request.script.component_count;
        if component_count == 1 && commands.len() > 1 {
            self.record_caveat(
                "the later parts of a step with `:` in a job that has one component",
            );
            commands.truncate(1);
        }
        match commands
            .iter()
            .flat_map(|command| &command.job_components)
            .max()
        {
            Some(&index) if index >= component_count => Err(SubmitError::UnknownComponent {
                index,
                max_index: component_count - 1,
            }),
            _ => Ok(commands),
        }
    }

    fn start_step(
        &mut self,
        command: &StepCommand,
        invocation: &Invocation,
        position: Position,
    ) -> Result<(StepStart, Vec<Task>), StepRefusal> {
        let StepLauncher {
            request,
            job,
            allocations,
            cluster,
        } = *self.launcher;
        let environment = apply_variable_changes(&self.environment, &invocation.changes);
        let request =
            resolve_step_request(command, &environment, request, job, allocations, cluster)?;
        for option in &request.unmodelled_options {
            self.record_caveat(option);
        }
        self.has_unknown_options = !request.unmodelled_options.is_empty();
        if mem::take(&mut self.has_uncertain_steps) {
            self.has_unknown_usage = true;
            self.record_caveat("which background steps have ended when a later one starts");
        }
        let runs_alone = self.running_count == 0 && !position.is_background;
        let start_node_index = self.scheduler.next_index;
        let mut options = request.given_options.clone();
        options.retain(|option| option.name.affects_placement());
        if let Some(previous) = self.previous_steps.iter().find(|previous| {
            runs_alone
                && previous.options == options
                && previous.start_node_index == start_node_index
        }) {
            self.scheduler.next_index = previous.next_node_index;
            return Ok((
                StepStart::Repeats {
                    step_index: previous.step_index,
                },
                Vec::new(),
            ));
        }

        self.total_size += allocations.len();
        let step = StepRequest::new(&request, job, allocations, cluster)?;
        if position.is_deferred {
            self.scheduler.validate_step(&step)?;
            return Err(StepRefusal::Blocked(StepBlocker::PreviousCommand));
        }
        let mut tasks = self.scheduler.start_step(&step, position.is_background)?;
        for task in &mut tasks {
            task.script_gpus.clone_from(&self.script_gpus);
        }
        if step.has_undefined_gpus(&tasks, job.features) {
            self.record_caveat(UNDEFINED_BINDING);
            self.has_unknown_options = true;
        }
        if runs_alone && !self.has_unknown_options {
            self.previous_steps.push(PreviousStep {
                options,
                start_node_index,
                next_node_index: self.scheduler.next_index,
                step_index: self.steps.len(),
            });
        }
        let start = StepStart::Immediate {
            running_count: self.running_count,
        };
        self.running_count += usize::from(position.is_background);
        self.total_size += tasks.len();
        Ok((start, tasks))
    }

    fn push_step(
        &mut self,
        invocation: &Invocation,
        position: Position,
        result: Result<(StepStart, Vec<Task>), StepRefusal>,
    ) {
        let (start, tasks) = match result {
            Ok((start, tasks)) => (start, Ok(tasks)),
            Err(StepRefusal::Blocked(blocker)) => (StepStart::Waits(blocker), Ok(Vec::new())),
            Err(StepRefusal::Rejected(error)) => (StepStart::default(), Err(error)),
        };
        let has_unknown_tasks = mem::take(&mut self.has_unknown_options) || self.has_unknown_usage;
        self.has_unknown_usage |= has_unknown_tasks && position.is_background;
        if matches!(start, StepStart::Waits(_)) && !position.is_background {
            // The script continues only once the steps that block this one have ended.
            let running_count = self.running_count;
            self.end_all_steps();
            self.has_uncertain_steps = running_count > 1;
        }
        let operator = if position.is_background { " &" } else { "" };
        self.steps.push(Step {
            command: Some(invocation.format_command() + operator),
            start,
            tasks,
            line: invocation.context.line,
            has_unknown_tasks,
        });
    }
}
