//! Tests of how a request's text is read: directives, variables, here-documents and pasted scripts.

use gresmap_slurm::request::{
    OptionName, RequestNote, attach_script, find_job_script, find_script_path, normalize_request,
    strip_steps,
};
use gresmap_slurm::{Release, Request};
use proptest::prelude::*;
use proptest::sample::select;

const SCRIPT: &str = "#!/bin/bash\n#SBATCH --gres=gpu:2\nsrun ./app\n";

fn get_gres(text: &str) -> Option<String> {
    let request = Request::parse(text).unwrap();
    request.get_option(OptionName::Gres).map(str::to_owned)
}

fn get_error(text: &str) -> String {
    Request::parse(text).unwrap_err().to_string()
}

#[test]
fn script_is_read_however_it_was_copied() {
    for text in [
        "     1\t#!/bin/bash\n     2\t#SBATCH --gres=gpu:2\n     3\tsrun ./app",
        "> #!/bin/bash\n> #SBATCH --gres=gpu:2\n>\n> srun ./app",
        "    #!/bin/bash\n    #SBATCH --gres=gpu:2\n    srun ./app",
        "#!/bin/bash\n    #SBATCH --gres=gpu:2\n    srun ./app",
        "Here's my script:\n```sh\n#!/bin/bash\n#SBATCH\u{a0}--gres=gpu:2\nsrun ./app\n```",
        "[me@login ~]$ cat job.sh\n#!/bin/bash\n#SBATCH --gres=gpu:1\nsrun ./app\n[me@login ~]$ sbatch --gres=gpu:2 job.sh",
        "sbatch --gres=gpu:2 <<EOF\n#!/bin/bash\nsrun ./app\nEOF",
        "cat <<'EOF' | sbatch\n#!/bin/bash\n#SBATCH --gres=gpu:2\nsrun ./app\nEOF",
        "#!/bin/bash\nN=2\nsbatch <<EOT\n#!/bin/bash\n#SBATCH --gres=gpu:$N\nsrun ./app\nEOT",
        "cat > job.sh <<EOF\n#!/bin/bash\nsrun ./app\nEOF\nsbatch --gres=gpu:2 job.sh",
        "sbatch --gres=gpu:2 --wrap 'cd x; srun ./app'",
        "salloc --gres=gpu:2 srun ./app",
        "$ salloc --gres=gpu:2\n$ srun ./app",
    ] {
        let request = Request::parse(text).unwrap();
        assert_eq!(
            request.get_option(OptionName::Gres),
            Some("gpu:2"),
            "{text}"
        );
        assert!(request.has_script_steps(), "{text}");
        assert_eq!(request.notes, [], "{text}");
    }
}

#[test]
fn command_line_may_have_a_prompt_and_span_lines() {
    for text in [
        "(base) me@login:~$ srun --gres=gpu:2 ./app > log 2>&1 &",
        "login> srun --gres=gpu:2",
        "srun -n1 \\\n  --gres=gpu:2 ./app",
        "-n1\n--gres=gpu:2",
        "srun -C a&(b|c) --gres=gpu:2",
    ] {
        assert_eq!(get_gres(text).as_deref(), Some("gpu:2"), "{text}");
    }
}

#[test]
fn command_line_overrides_variables_which_override_directives() {
    let get_effective = |command| get_gres(&attach_script(command, SCRIPT)).unwrap();
    assert_eq!(get_effective("SALLOC_GRES=gpu:3 sbatch job.sh"), "gpu:2");
    assert_eq!(get_effective("SBATCH_GRES=gpu:3; sbatch job.sh"), "gpu:2");
    assert_eq!(
        get_effective("export SBATCH_GRES=gpu:3; sbatch job.sh"),
        "gpu:3"
    );
    assert_eq!(
        get_effective("sudo -u a SBATCH_GRES=gpu:3 sbatch job.sh"),
        "gpu:3"
    );
    assert_eq!(
        get_effective("SBATCH_GRES=gpu:3 sbatch --gres=gpu:4 job.sh"),
        "gpu:4"
    );
}

#[test]
fn option_displaces_the_variable_of_an_option_that_it_excludes() {
    assert_eq!(
        strip_steps("SLURM_MEM_PER_CPU=1 srun --mem=2"),
        "srun --mem=2"
    );
    assert_eq!(
        strip_steps("SALLOC_CPUS_PER_GPU=1 salloc -c2"),
        "salloc --cpus-per-task=2"
    );
    assert_eq!(
        strip_steps("SLURM_EXACT=0 SLURM_OVERCOMMIT=yes srun"),
        "srun --overcommit"
    );
}

#[test]
fn variables_depend_on_the_release() {
    let has_cpus = |release| {
        let request = Request::parse_for_release("SLURM_CPUS_PER_TASK=2 srun", release).unwrap();
        request.get_option(OptionName::CpusPerTask).is_some()
    };
    assert!(!has_cpus(Release::V22_05) && has_cpus(Release::V24_11));
}

#[test]
fn directive_has_quotes_escapes_and_comments() {
    let script = "#!/bin/sh\n\n# text\n#SBATCH -J 'a #b' -p a\\ b#c -N9\n#SBATCH -n \"2\" # don't";
    assert_eq!(strip_steps(script), "sbatch --partition='a b' --ntasks=2");
    assert_eq!(
        get_error("#!/bin/sh\n#SBATCH -J it's"),
        "Unmatched `'` in [-J it's]"
    );
}

#[test]
fn file_is_refused_as_sbatch_refuses_it_and_paste_gets_a_note() {
    for (script, message, note) in [
        (
            SCRIPT.replace('\n', "\r\n"),
            "DOS line breaks",
            RequestNote::DosLineEndings,
        ),
        (
            SCRIPT[12..].to_owned(),
            "does not look like a batch script",
            RequestNote::MissingShebang,
        ),
    ] {
        assert!(get_error(&attach_script("sbatch job.sh", &script)).contains(message));
        assert_eq!(get_gres(&script).as_deref(), Some("gpu:2"));
        assert_eq!(Request::parse(&script).unwrap().notes, [note]);
    }
}

#[test]
fn ignored_gpu_option_is_never_silent() {
    for text in [
        "#!/bin/bash\nset -e\n#SBATCH --gres=gpu:2\nsrun x",
        "#!/bin/bash\n #SBATCH --gres=gpu:2\nsrun x",
        "#!/bin/bash\n# SBATCH --gres=gpu:2\nsrun x",
        "#!/bin/bash\n#sbatch --gres=gpu:2\nsrun x",
        "#!/bin/bash #SBATCH --gres=gpu:2 srun x",
        "job.sh:2:#SBATCH --gres=gpu:2\njob.sh:3: srun x",
        "sbatch job.sh --gres=gpu:2",
        "srun python train.py --gres=gpu:2",
        "srun --gres= gpu:2",
    ] {
        assert_eq!(Request::parse(text).unwrap().notes.len(), 1, "{text}");
    }
    for text in [
        "srun –gres=gpu:2 --pty bash",
        "salloc -n1 —gres=gpu:2",
        "–gres=gpu:2",
    ] {
        assert!(get_error(text).contains("typographic dash"), "{text}");
    }
    for text in [
        "sbatch job.sh",
        "#!/bin/sh\n#PBS -l ngpus=2",
        "srun $GPU_OPTS ./app",
    ] {
        assert_eq!(
            Request::parse(text).unwrap().unmodelled_options.len(),
            1,
            "{text}"
        );
    }
    assert_eq!(
        Request::parse("#!/bin/sh\n##SBATCH --gres=gpu:2")
            .unwrap()
            .notes,
        []
    );
}

#[test]
fn script_path_is_found_unless_the_script_is_given() {
    for command in [
        "sbatch -J a job.sh 1",
        "sbatch < job.sh",
        "cat job.sh | sbatch",
    ] {
        assert_eq!(find_script_path(command).as_deref(), Some("job.sh"));
        assert_eq!(find_script_path(&attach_script(command, SCRIPT)), None);
    }
    assert_eq!(find_script_path("srun job.sh"), None);
}

#[test]
fn script_is_found_between_other_files() {
    let text = format!("NodeName=n1\n$ cat job.sh\n{SCRIPT}$ lscpu\nCPU(s): 8\n");
    assert_eq!(&text[find_job_script(&text).unwrap()], SCRIPT);
    assert_eq!(find_job_script("#!/bin/sh\nsrun x"), None);
}

const FRAGMENTS: &[&str] = &[
    "#!/bin/sh\n",
    "#SBATCH ",
    "srun ",
    "sbatch ",
    "salloc ",
    "-n2 ",
    "--wrap=",
    "hetjob",
    "\n",
    " ",
    "for i in ",
    "{1..9}",
    "; do ",
    "; done",
    "if ",
    "; fi",
    "f() ",
    "f ",
    "{ ",
    "}",
    "(",
    ")",
    "((",
    "$",
    "$(",
    "$((",
    "${",
    "`",
    "'",
    "\"",
    "\\",
    "&",
    "|",
    "<<",
    "<",
    ":",
    "A=",
    "$A",
    "é",
    "–",
    "export ",
    "SLURM_NTASKS",
    "=",
    "wait",
    "seq ",
    "1",
    "[",
    "]",
    "@",
    "> ",
    "eval ",
];

proptest! {
    #![proptest_config(gresmap_testing::build_seeded_config(2000))]

    #[test]
    fn any_shell_text_is_read_without_a_panic(fragments in prop::collection::vec(select(FRAGMENTS), 0..24)) {
        for prefix in ["", "#!/bin/sh\n"] {
            let text = prefix.to_owned() + &fragments.concat();
            let has_steps = Request::parse(&text).is_ok_and(|request| request.has_script_steps());
            let normalized = normalize_request(&text, &|_, value| value.to_owned());
            prop_assert!(!has_steps || normalized.contains("srun"), "{}", normalized);
        }
    }
}
