//! Configuration files that are unreadable, missing, wrongly encoded or templates.

mod common;

use common::*;
use gresmap::timeline::{PreconditionError, check_schedulable};
use gresmap::{Analysis, Source, report};

const NODE_LINE: &str = "NodeName=n1 CPUs=8 RealMemory=8000 Gres=gpu:1\n";
const GRES_LINE: &str = "Name=gpu File=/dev/nvidia0\n";

fn analyze_with_node(source: Source) -> Analysis {
    analyze_sources(&[Source::file("slurm.conf", NODE_LINE), source])
}

fn get_node_state(analysis: &Analysis) -> &'static str {
    analysis.list_node_statuses()[0].state_name()
}

#[test]
fn unreadable_file_is_not_assumed() {
    for text in [
        "cat: gres.conf: Permission denied",
        "n1: cat: /etc/slurm/gres.conf: Stale file handle",
        "head: cannot open '/etc/slurm/gres.conf' for reading: Permission denied",
        "/etc/slurm/gres.conf: Permission denied",
        "MemTotal: 8400000 kB\ngrep: gres.conf: Is a directory",
        "$ sudo cat gres.conf\nann is not in the sudoers file.",
        "$ ssh n1 cat gres.conf\nssh: connect to host n1 port 22: Connection refused",
    ] {
        let analysis = analyze_with_node(Source::pasted(text));
        assert_eq!(get_problem_rules(&analysis), ["text-not-read"], "{text}");
        assert_eq!(get_node_state(&analysis), "unknown", "{text}");
        assert_eq!(
            check_schedulable(&analysis),
            Err(PreconditionError::UnknownFile)
        );
    }
}

#[test]
fn second_attempt_and_other_files_are_no_error() {
    for error in [
        "gres.conf: Permission denied",
        "gres.conf: No such file or directory",
        "slurmdbd.conf: Permission denied",
    ] {
        let text = format!("cat: {error}\n$ sudo cat /etc/slurm/gres.conf\n{GRES_LINE}");
        let analysis = analyze_with_node(Source::pasted(text));
        assert_eq!(get_problem_rules(&analysis), [""; 0], "{error}");
        assert_eq!(get_node_state(&analysis), "up");
    }
}

#[test]
fn missing_gres_conf_gives_no_gpus() {
    let analysis = analyze_with_node(Source::pasted("cat: gres.conf: No such file or directory"));
    assert_eq!(get_node_state(&analysis), "invalid");
    assert!(!get_problem_rules(&analysis).is_empty());
}

#[test]
fn encodings_that_slurm_refuses_are_errors() {
    for (text, expected_state) in [
        (format!("\u{feff}{GRES_LINE}"), "dead"),
        (
            format!("AutoDetect=off\n{GRES_LINE}").replace('\n', "\r"),
            "dead",
        ),
        (
            format!("# GPUs\n{GRES_LINE}").replace('\n', "\r"),
            "unknown",
        ),
    ] {
        let analysis = analyze_with_node(Source::file("gres.conf", &text));
        assert_eq!(get_problem_rules(&analysis), ["file-encoding"]);
        assert_eq!(get_node_state(&analysis), expected_state);
        assert_eq!(
            get_node_state(&analyze_with_node(Source::file("gres.txt", text))),
            "up"
        );
    }
    let analysis = analyze_sources(&[Source::file("slurm.conf", format!("\u{feff}{NODE_LINE}"))]);
    assert_eq!(report::build_check(&analysis).controller, "fatal");
}

#[test]
fn fixes_keep_bare_carriage_returns() {
    let mut expected = build_fixture(&[("Cores=4-7", "Cores=4-5")]);
    let mut sources = expected.clone();
    sources[1].text = sources[1].text.replace('\n', "\r");
    assert!(!apply_all_fixes(&mut expected).fixes.is_empty());
    apply_all_fixes(&mut sources);
    assert_eq!(sources[1].text, expected[1].text.replace('\n', "\r"));
}

#[test]
fn template_is_reported_and_not_checked() {
    for text in [
        "Name=gpu File={{ device }}\n",
        "{% if gpus %}\nName=gpu File=/dev/nvidia0\n{% endif %}\n",
        "{# GPUs #}\nAutoDetect=off\n{% for gpu in gpus %}\nName=gpu File=/dev/nvidia{{ gpu }}\n{% endfor %}\n",
    ] {
        for source in [
            Source::file("gres.conf", text),
            Source::file("gres.conf.j2", text),
            Source::pasted(text),
        ] {
            let analysis = analyze_with_node(source.clone());
            assert_eq!(
                get_problem_rules(&analysis),
                ["template-not-rendered"],
                "{source:?}"
            );
            assert_eq!(get_node_state(&analysis), "unknown");
        }
    }
    let analysis = analyze_paste("ClusterName={{ name }}\nNodeName={{ nodes }}\n");
    assert_eq!(report::build_check(&analysis).controller, "unknown");
}

#[test]
fn file_without_tags_is_read_whatever_its_name() {
    let text = format!("# {{{{ ansible_managed }}}}\n{GRES_LINE}");
    let analysis = analyze_with_node(Source::file("gres.conf.j2", text));
    assert!(analysis.has_gres_conf);
    assert_eq!(get_problem_rules(&analysis), [""; 0]);
}
