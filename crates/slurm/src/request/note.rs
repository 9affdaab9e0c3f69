//! Text of a request that Slurm does not read as its author probably expects.

/// Slurm ignores some text of the request, or would not accept the text as it is saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RequestNote {
    /// This `#SBATCH` line follows the script's first command.
    LateDirective(String),
    /// This line resembles a directive, but does not start with `#SBATCH`.
    MalformedDirective(String),
    /// This word follows the program or script, and so is one of its arguments.
    OptionAfterProgram(String),
    /// The pasted script has no `#!` line, which sbatch requires.
    MissingShebang,
    /// The pasted script has DOS line endings, which sbatch refuses.
    DosLineEndings,
    /// The text submits several jobs, and only the first is simulated.
    SeveralSubmissions,
}
