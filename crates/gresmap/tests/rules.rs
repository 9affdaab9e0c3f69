//! Each case adds one error to a valid cluster. Its root cause is reported once, and its fix
//! removes it.

mod common;

use common::*;
use gresmap::{Source, fix, lint};

const AUTODETECT: (&str, &str) = (GRES_CONF, "AutoDetect=nvml\n");
const NO_HARDWARE: (&str, &str) = (HARDWARE, "");
const SHARDS: [(&str, &str); 2] = [
    ("GresTypes=gpu", "GresTypes=gpu,shard"),
    ("a100:4", "a100:4,shard:8"),
];
const FIRST_COMMENT: &str = "# Kept by hand.";
const LAST_GPU_LINE: &str = "Name=gpu Type=a100 File=/dev/nvidia3 Cores=4-7 Links=0,0,4,-1\n";

/// A rule, and the replacements that trigger it. Each has an automatic fix.
const FIXABLE_CASES: &[(&str, Replacements)] = &[
    ("unknown-key", &[("RealMemory", "RealMemroy")]),
    ("not-a-pair", &[("Links=-1,4,", "Links=-1, 4,")]),
    ("non-breaking-space", &[("nvidia0 ", "nvidia0\u{a0}")]),
    ("not-a-number", &[("RealMemory=8000", "RealMemory=7G")]),
    ("bad-setting", &[("cons_tres", "cons_res")]),
    (
        "bad-gres-item",
        &[
            NO_HARDWARE,
            (GRES_CONF, "Name=gpu Type=2080ti File=/dev/nvidia0"),
            ("a100:4", "2080ti"),
        ],
    ),
    ("not-in-gres-types", &[("GresTypes=gpu\n", "")]),
    (
        "shares-without-gpu",
        &[
            NO_HARDWARE,
            (GRES_CONF, ""),
            (" Gres=gpu:a100:4", ""),
            ("Types=gpu", "Types=shard"),
        ],
    ),
    (
        "shares-need-cons-tres",
        &[
            SHARDS[0],
            SHARDS[1],
            ("cons_tres", "linear"),
            ("CR_Core_Memory", "CR_Memory"),
        ],
    ),
    (
        "needs-cons-tres",
        &[("cons_tres", "linear"), ("CR_Core_Memory", "CR_Memory")],
    ),
    ("count-too-low", &[(LAST_GPU_LINE, "")]),
    ("cores-out-of-range", &[("Cores=4-7", "Cores=40-47")]),
    ("cores-not-a-socket", &[("Cores=4-7", "Cores=4-5")]),
    ("links-too-long", &[("Links=-1,4,0,0", "Links=-1,4,0,0,0")]),
    ("links-ignored", &[("Links=-1,4,0,0", "Links=0,4,0,0")]),
    (
        "too-little-memory",
        &[("RealMemory=8000", "RealMemory=9000")],
    ),
    ("bad-count", &[("nvidia0", "nvidia0 Count=2")]),
    (
        "flags-differ",
        &[("nvidia1", "nvidia1 Flags=nvidia_gpu_env")],
    ),
    (
        "lines-unalike",
        &[(GRES_CONF, "AutoDetect=nvml\nName=gpu\nName=gpu\n")],
    ),
    ("typed-and-untyped", &[("gpu:a100:4", "gpu:a100:2,gpu:2")]),
    ("type-erased", &[("gpu:a100:4", "gpu:4")]),
    (
        "gres-not-on-node-line",
        &[NO_HARDWARE, ("a100:4", "a100:3")],
    ),
    ("device-file-missing", &[("nvidia3", "nvidia7")]),
    ("device-file-repeated", &[("nvidia3", "nvidia2")]),
    (
        "autodetect-twice",
        &[(
            GRES_CONF,
            "NodeName=vega[1-2] AutoDetect=nvml\nNodeName=vega[1-2] AutoDetect=off\n",
        )],
    ),
    (
        "differs-from-detected",
        &[
            (FIRST_COMMENT, "AutoDetect=nvml"),
            ("Links=-1,4", "Links=-1,2"),
        ],
    ),
    (
        "shares-undividable",
        &[
            SHARDS[0],
            SHARDS[1],
            (FIRST_COMMENT, "Name=shard Count=4 File=/dev/nvidia0"),
        ],
    ),
    (
        "cores-are-os-ids",
        &[
            ("Cores=0-3", "Cores=0-3,8-11"),
            ("Cores=4-7", "Cores=4-7,12-15"),
        ],
    ),
    ("cores-on-other-socket", &[("Cores=4-7", "Cores=0-3")]),
    ("cores-partly-given", &[("nvidia3 Cores=4-7", "nvidia3")]),
    (
        "count-read-as-type",
        &[AUTODETECT, ("gpu:a100:4", "gpu:4:1")],
    ),
    ("detects-other-vendor", &[(GRES_CONF, "AutoDetect=rsmi\n")]),
    (
        "file-follows-index",
        &[
            ("Number : 0", "Number : x"),
            ("Number : 3", "Number : 0"),
            ("Number : x", "Number : 3"),
        ],
    ),
    ("gpu-missing", &[("a100:4", "a100:5")]),
    (
        "gpu-without-file",
        &[(GRES_CONF, "Name=gpu Type=a100 Count=4\n")],
    ),
    ("gpus-not-declared", &[AUTODETECT, ("a100:4", "a100:2")]),
    (
        "links-differ",
        &[("Links=-1,4", "Links=-1,2"), ("Links=4,-1", "Links=2,-1")],
    ),
    ("links-misplaced", &[("Links=-1,4,0,0", "Links=0,0,4,-1")]),
    (
        "mig-files-as-devices",
        &[("/dev/nvidia3", "/dev/nvidia-caps/nvidia-cap12")],
    ),
    ("name-case", &[("Name=gpu", "Name=GPU")]),
    (
        "no-lines-for-node",
        &[("Name=gpu", "NodeName=vega[01-02] Name=gpu")],
    ),
    (
        "shape-differs",
        &[(
            "CoresPerSocket=4 ThreadsPerCore=2",
            "CoresPerSocket=8 ThreadsPerCore=2",
        )],
    ),
    (
        "socket-parameter",
        &[
            ("Socket(s): 2", "Socket(s): 1"),
            ("per socket: 4", "per socket: 8"),
        ],
    ),
    (
        "type-names-other-model",
        &[AUTODETECT, ("gpu:a100", "gpu:a10")],
    ),
    (
        "type-not-detected",
        &[AUTODETECT, ("gpu:a100", "gpu:ampere")],
    ),
    ("types-differ", &[("Type=a100", "Type=A100")]),
];

/// Rules without an automatic fix, because the intended value is unknown.
const UNFIXABLE_CASES: &[(&str, Replacements)] = &[
    ("bad-host-list", &[("Nodes=ALL", "Nodes=vega[2-1]")]),
    ("node-defined-twice", &[("vega[1-2]", "vega[1-2],vega1")]),
    ("undefined-node", &[("Nodes=ALL", "Nodes=vega[1-3]")]),
    ("cpus-reset", &[("Sockets=2", "CPUs=12 Sockets=2")]),
    (
        "include-not-given",
        &[("DefMemPerCPU=100", "Include more.conf")],
    ),
    (
        "include-cycle",
        &[("DefMemPerCPU=100", "Include slurm.conf")],
    ),
    (
        "too-few-cores-to-restrict",
        &[("Sockets=2", "RestrictedCoresPerGPU=3 Sockets=2")],
    ),
    ("line-ignored", &[(FIRST_COMMENT, "Name=fpga Count=1")]),
    (
        "bad-file-list",
        &[("File=/dev/nvidia0", "MultipleFiles=/dev/nvidia0")],
    ),
    ("autodetect-ignored", &[(FIRST_COMMENT, "AutoDetect=cuda")]),
];

#[test]
fn valid_cluster_has_no_findings() {
    for replacements in [&[][..], &[AUTODETECT], &SHARDS] {
        assert_eq!(analyze_sources(&build_fixture(replacements)).findings, []);
    }
}

#[test]
fn each_error_is_reported_by_exactly_one_rule() {
    for (rule, replacements) in FIXABLE_CASES.iter().chain(UNFIXABLE_CASES) {
        assert_eq!(
            get_problem_rules(&analyze_for_release(
                gresmap::Release::default().as_str(),
                &build_fixture(replacements)
            )),
            [*rule]
        );
    }
}

#[test]
fn fixes_converge_and_preserve_comments_and_line_endings() {
    for (rule, replacements) in FIXABLE_CASES {
        for line_ending in ["\n", "\r\n"] {
            let case = format!("{rule} with {line_ending:?}");
            let mut sources = build_fixture(replacements);
            for source in &mut sources {
                source.text = source.text.replace('\n', line_ending);
            }
            let had_comment = sources[1].text.starts_with(FIRST_COMMENT);

            apply_all_fixes(&mut sources);

            let analysis = analyze_sources(&sources);
            assert_eq!(get_problem_rules(&analysis), [""; 0], "{case}");
            for node in analysis.cluster.nodes() {
                assert_eq!(node.class.registration.state.name(), "up", "{case}");
            }
            for source in &sources {
                let remainder = source.text.replace(line_ending, "");
                assert!(!remainder.contains(['\r', '\n']), "{case}");
            }
            assert_eq!(
                sources[1].text.contains(FIRST_COMMENT),
                had_comment,
                "{case}"
            );
        }
    }
}

#[test]
fn fix_changes_only_the_invalid_value() {
    for replacement in [
        ("RealMemory", "RealMemroy"),
        ("Cores=4-7", "Cores=4-5"),
        ("Type=a100", "Type=A100"),
        ("nvidia3", "nvidia7"),
    ] {
        let mut sources = build_fixture(&[replacement]);
        apply_all_fixes(&mut sources);
        assert_eq!(sources, build_fixture(&[]));
    }
}

#[test]
fn fix_of_advice_is_applied_only_on_request() {
    for (rule, replacements) in [
        ("no-cores", &[(" Cores=0-3", ""), (" Cores=4-7", "")][..]),
        ("devices-unconstrained", &[("Devices=yes", "Devices=no")]),
    ] {
        let mut sources = build_fixture(replacements);
        assert_eq!(apply_all_fixes(&mut sources).fixes, []);
        let fix = get_finding(&analyze_sources(&sources), rule)
            .fix
            .clone()
            .unwrap();
        for (source_index, text) in
            fix::apply_edits(&analyze_sources(&sources).input.sources, &fix.edits)
        {
            sources[source_index].text = text;
        }
        assert_eq!(analyze_sources(&sources).findings, []);
    }
}

#[test]
fn a_switch_must_be_defined() {
    let topology = Source::file("topology.conf", "SwitchName=top Switches=leaf\n");
    let sources = [
        build_fixture(&[("DefMemPerCPU=100", "TopologyPlugin=topology/tree")]),
        vec![topology],
    ]
    .concat();
    assert_eq!(
        get_problem_rules(&analyze_sources(&sources)),
        ["bad-switch"]
    );
}

#[test]
fn suppression_comment_applies_only_to_its_scope() {
    let wrong_socket = ("nvidia0 Cores=0-3", "nvidia0 Cores=4-7");
    for (pattern, comment, is_suppressed) in [
        (
            FIRST_COMMENT,
            "# gresmap: allow cores-on-other-socket",
            true,
        ),
        (
            "-1,4,0,0",
            "-1,4,0,0 # gresmap: allow cores-on-other-socket since the riser was moved",
            true,
        ),
        (
            "0,0,4,-1",
            "0,0,4,-1 # gresmap: allow cores-on-other-socket on vega[1-2]",
            true,
        ),
        (
            "0,0,4,-1",
            "0,0,4,-1 # gresmap: allow cores-on-other-socket on vega1",
            false,
        ),
        (
            "0,0,4,-1",
            "0,0,4,-1 # gresmap: allow cores-on-other-socket",
            false,
        ),
        (FIRST_COMMENT, "# gresmap: allow links-differ", false),
    ] {
        let analysis = analyze_sources(&build_fixture(&[wrong_socket, (pattern, comment)]));
        let expected: &[&str] = if is_suppressed {
            &[]
        } else {
            &["cores-on-other-socket", "unused-allow"]
        };
        assert_eq!(list_rules(&analysis), expected, "{comment}");
        assert_eq!(
            analysis.suppressed_findings.len(),
            usize::from(is_suppressed),
            "{comment}"
        );
    }
}

#[test]
fn every_rule_has_a_unique_name_and_documentation() {
    let rule_docs: Vec<_> = lint::list_categories()
        .into_iter()
        .flat_map(|category| category.rule_docs)
        .collect();
    let names: std::collections::BTreeSet<_> =
        rule_docs.iter().map(|(rule, _)| rule.name).collect();
    assert_eq!(names.len(), rule_docs.len());
    assert!(
        FIXABLE_CASES
            .iter()
            .chain(UNFIXABLE_CASES)
            .all(|(rule, _)| names.contains(rule))
    );
    for (rule, documentation) in &rule_docs {
        assert!(
            documentation.contains(".\n\n"),
            "{} needs a summary and more",
            rule.name
        );
    }
}
