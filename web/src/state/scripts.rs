//! Makes requests of the job scripts that are pasted or dropped with the configuration.

use gresmap::Source;
use gresmap::scripts::{
    attach_script, find_job_script, find_probe_command, find_script_path, find_submit_command,
};

/// A job script, and the name of the file that had nothing else.
pub struct JobScript {
    file_name: Option<String>,
    text: String,
}

/// Removes the first job script, or the lone command, from `text`.
/// If the other lines only print or submit the script, it
/// removes them too.
pub fn take_pasted_script(text: &mut String) -> Option<JobScript> {
    if let Some(command) = find_submit_command(text).map(str::to_owned) {
        text.clear();
        return Some(JobScript {
            file_name: None,
            text: command,
        });
    }
    let Some(mut range) = find_job_script(text) else {
        // The line stays, as the prompt above the probe's output.
        return find_probe_command(text).map(|command| JobScript {
            file_name: None,
            text: command.to_owned(),
        });
    };
    let other_lines = text[..range.start].lines().chain(text[range.end..].lines());
    let is_session = |line: &str| {
        line.trim().is_empty()
            || line.starts_with("```")
            || (line.contains("sbatch") && !line.contains("sbatch: "))
            || line.contains("$ cat ")
    };
    if other_lines.into_iter().all(is_session) {
        range = 0..text.len();
    }
    Some(JobScript {
        file_name: None,
        text: text.drain(range).collect(),
    })
}

/// Removes up to `max_count` job scripts from `files`.
pub fn take_script_files(files: &mut Vec<Source>, max_count: usize) -> Vec<JobScript> {
    let is_script = |file: &mut Source| find_job_script(&file.text) == Some(0..file.text.len());
    let scripts = files.extract_if(.., is_script).take(max_count);
    scripts
        .map(|file| JobScript {
            file_name: file.name,
            text: file.text,
        })
        .collect()
}

/// Puts `scripts` in the first of `requests`. An sbatch command that names the file is kept.
pub fn assign_scripts(requests: &mut [String], scripts: Vec<JobScript>) {
    for (request, script) in requests.iter_mut().zip(scripts) {
        let get_base_name = |path: &str| path.rsplit('/').next().map(str::to_owned);
        let named_file = find_script_path(request).and_then(|path| get_base_name(&path));
        let is_named = named_file.is_some()
            && named_file == script.file_name.as_deref().and_then(get_base_name);
        *request = if is_named {
            attach_script(request, &script.text)
        } else {
            script.text
        };
    }
}
