//! Tests of the options that each program accepts in each release.

use gresmap_slurm::request::{OptionName, RequestOption};
use gresmap_slurm::{Release, Request};

/// Returns the error for `command`, or an empty string if it is valid.
fn get_error(release: Release, command: &str) -> String {
    let error = Request::parse_for_release(command, release).err();
    error.map_or_default(|error| error.to_string())
}

#[test]
fn option_of_another_program_is_rejected() {
    for (program, option) in [
        ("sbatch", "--exact"),
        ("srun", "--array=1-2"),
        ("salloc", "--output=x"),
    ] {
        assert_eq!(
            get_error(Release::V26_05, &format!("{program} {option}")),
            format!("unrecognized option '{option}'")
        );
        assert_eq!(get_error(Release::V26_05, option), "");
    }
}

#[test]
fn option_or_value_of_a_later_release_is_rejected() {
    for (command, expected) in [
        ("srun --treewidth=2", "unrecognized option '--treewidth=2'"),
        ("--segment=2", "unrecognized option '--segment=2'"),
        (
            "srun --gres-flags=allow-task-sharing",
            "Invalid --gres-flags specification",
        ),
        (
            "srun --gpu-bind=map:0",
            "Invalid --gpu-bind argument: gpu:map:0",
        ),
    ] {
        assert_eq!(get_error(Release::V22_05, command), expected);
        assert_eq!(get_error(Release::V24_11, command), "");
    }
}

#[test]
fn short_form_and_abbreviation_depend_on_the_program() {
    for (command, expected) in [
        ("salloc -K", OptionName::KillCommand),
        ("srun -K", OptionName::KillOnBadExit),
        ("srun --threads=1", OptionName::Threads),
        ("sbatch --threads=1", OptionName::ThreadsPerCore),
    ] {
        let request = Request::parse(command).unwrap();
        assert_eq!(request.given_options[0].name, expected);
    }
}

#[test]
fn flag_takes_no_value() {
    assert_eq!(
        get_error(Release::V26_05, "srun --exa=1"),
        "option '--exact' doesn't allow an argument"
    );
}

#[test]
fn informational_option_submits_no_job() {
    assert_eq!(
        get_error(Release::V26_05, "sbatch -h"),
        "--help only prints a message, and submits no job"
    );
}

#[test]
fn edited_request_has_only_options_of_its_program_and_release() {
    let request = Request::parse_for_release("salloc -n2", Release::V22_05).unwrap();
    for option in [
        RequestOption::new(OptionName::CpuBind, "cores"),
        RequestOption::new(OptionName::TresPerTask, "cpu=2"),
    ] {
        assert!(
            request
                .with_given_options(vec![option], Vec::new())
                .is_err()
        );
    }
}

#[test]
fn command_line_names_no_program_that_lacks_an_option() {
    let format_request = |text| Request::parse(text).unwrap().to_command_line();
    assert_eq!(format_request("-n2"), "salloc --ntasks=2");
    assert_eq!(format_request("-n2 --exact"), "--ntasks=2 --exact");
}
