//! Finds the program that a command runs, behind wrappers and container runtimes.

use super::launcher::Launcher;
use super::launcher_options::LauncherKind;
use super::model::WorkloadProgram;
use crate::request::shell::{get_base_name, is_shell};

/// Commands that run the command in their arguments once, on the same node.
const WRAPPERS: &str = "apptainer ch-run command conda enroot env exec mamba micromamba nice nohup \
    nsys numactl pipenv pixi podman-hpc poetry shifter singularity stdbuf taskset time timeout uv";
const REMOTE_SHELLS: &str = "clush parallel pdsh rsh ssh xargs";
/// Commands that prepare, monitor or clean up.
const UTILITIES: &str = ". : [ [[ alias amd-smi awk basename cat cd chmod cp curl cut date \
    deactivate df dirname du echo false find free getent git grep gunzip gzip head hostname \
    ibstat id kill ln ls lscpu mkdir ml module mv nproc nvcc nvidia-smi pip pip3 popd printenv \
    printf pushd pwd return rm rmdir rocm-smi rsync sacct sbatch sbcast scontrol sed seff set shift \
    shopt sinfo sleep sort source spack squeue sstat tail tar tee test touch tr trap true type \
    ulimit umask uname unzip wandb wc wget which whoami xpu-smi";
/// The wrappers that are utilities unless their first argument is `run`.
const PACKAGE_MANAGERS: &str = "conda mamba micromamba pipenv pixi poetry uv";

/// What a command's words run.
pub(super) enum Target<'a> {
    Program(WorkloadProgram),
    /// The text of `bash -c`.
    ShellText(&'a str),
}

/// Returns what `words` run, and the words of the wrappers before it.
pub(super) fn find_target(words: &[String]) -> (Target<'_>, &[String]) {
    let Some(name) = words.first().map(|word| get_base_name(word)) else {
        return (Target::Program(WorkloadProgram::Unknown), &[]);
    };
    let manages_packages =
        is_listed(PACKAGE_MANAGERS, name) && words.get(1).is_none_or(|word| word != "run");
    // Such as `eval "$(conda shell.bash hook)"`, and `exec` with only a redirection.
    let prepares_shell = (words.len() == 1 && is_listed(WRAPPERS, name))
        || (words[0].starts_with("$(") && words[0].contains(" hook"));
    if is_listed(UTILITIES, name) || manages_packages || prepares_shell {
        return (Target::Program(WorkloadProgram::Utility), &[]);
    }
    if is_listed(REMOTE_SHELLS, name) {
        return (Target::Program(WorkloadProgram::RemoteShell), &[]);
    }
    let searched_count = if is_listed(WRAPPERS, name) {
        words.len()
    } else {
        1
    };
    for index in 0..searched_count {
        if !is_environment_name(words, index)
            && let Some(target) = recognize_program(&words[index..])
        {
            return (target, &words[..index]);
        }
    }
    // Only the assignments of `env` are certain to precede the program.
    let assignments = words.iter().skip(1).take_while(|word| word.contains('='));
    let wrapper_count = if name == "env" {
        1 + assignments.count()
    } else {
        0
    };
    let target = Target::Program(WorkloadProgram::Unknown);
    (target, &words[..wrapper_count])
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split(' ').any(|item| item == name)
}

/// Whether the word at `index` is the value of an option, as in `conda run -n deepspeed`.
fn is_environment_name(words: &[String], index: usize) -> bool {
    let Some(previous_word) = words[..index].last() else {
        return false;
    };
    let follows_option = previous_word.starts_with('-') && !previous_word.contains('=');
    matches!(previous_word.as_str(), "-n" | "--name" | "--python")
        || (follows_option && get_base_name(&words[index]) == "deepspeed")
}

/// Returns `None` unless the first of `words` is a launcher, Python or a shell.
fn recognize_program(words: &[String]) -> Option<Target<'_>> {
    let (path, arguments) = words.split_first()?;
    let program = match get_base_name(path) {
        _ if path.contains('=') => return None,
        "torchrun" => parse_launcher(LauncherKind::Torchrun, arguments),
        "deepspeed" => parse_launcher(LauncherKind::Deepspeed, arguments),
        "accelerate-launch" => parse_launcher(LauncherKind::Accelerate, arguments),
        "accelerate" => match arguments.split_first() {
            Some((verb, rest)) if verb == "launch" => {
                parse_launcher(LauncherKind::Accelerate, rest)
            }
            _ => WorkloadProgram::Utility,
        },
        "mpirun" | "mpiexec" | "mpiexec.hydra" | "orterun" => parse_mpirun(arguments),
        name if name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "python" => {
            parse_python(arguments)
        }
        name if is_shell(name) => return Some(parse_shell(arguments)),
        _ => return None,
    };
    Some(Target::Program(program))
}

fn parse_launcher(kind: LauncherKind, arguments: &[String]) -> WorkloadProgram {
    if kind.split_arguments(arguments).operands.is_empty() {
        // Such as `mpirun --version`.
        return WorkloadProgram::Utility;
    }
    WorkloadProgram::Launcher(Launcher::parse(kind, arguments))
}

/// The counts say nothing if mpirun has several programs, or starts another launcher.
fn parse_mpirun(arguments: &[String]) -> WorkloadProgram {
    let is_opaque = |word: &String| {
        matches!(
            get_base_name(word),
            ":" | "torchrun" | "torch.distributed.run" | "accelerate" | "deepspeed"
        )
    };
    if arguments.iter().any(is_opaque) {
        return WorkloadProgram::Unknown;
    }
    parse_launcher(LauncherKind::Mpirun, arguments)
}

fn parse_python(arguments: &[String]) -> WorkloadProgram {
    let is_flag = |word: &&String| word.starts_with('-') && !matches!(word.as_str(), "-m" | "-c");
    let flag_count = arguments.iter().take_while(is_flag).count();
    match &arguments[flag_count..] {
        [] => WorkloadProgram::Utility,
        [option, ..] if option == "-c" => WorkloadProgram::Utility,
        [option, module, rest @ ..] if option == "-m" => match module.as_str() {
            "torch.distributed.run" | "torch.distributed.launch" => {
                parse_launcher(LauncherKind::Torchrun, rest)
            }
            "accelerate.commands.launch" => parse_launcher(LauncherKind::Accelerate, rest),
            "pip" | "venv" => WorkloadProgram::Utility,
            _ => WorkloadProgram::Python,
        },
        _ => WorkloadProgram::Python,
    }
}

fn parse_shell(arguments: &[String]) -> Target<'_> {
    let option_count = arguments
        .iter()
        .take_while(|word| word.starts_with('-'))
        .count();
    let (options, operands) = arguments.split_at(option_count);
    let runs_text = options
        .iter()
        .any(|option| !option.starts_with("--") && option.contains('c'));
    match operands.first() {
        Some(text) if runs_text => Target::ShellText(text),
        _ => Target::Program(WorkloadProgram::Unknown),
    }
}
