//! Which of the dropped, named or pasted files are the cluster's configuration.

mod common;

use common::{
    GRES_CONF, HARDWARE, SLURM_CONF, analyze_paste, analyze_sources, build_fixture, get_finding,
    get_problem_rules,
};
use gresmap::files::SetAsideReason;
use gresmap::{Analysis, Settings, Severity, Source};
use gresmap_testing::build_seeded_config;
use gresmap_testing::clusters::{generate_faulty_cluster, load_samples};
use proptest::prelude::*;

const SLURMDBD_CONF: &str = "ArchiveEvents=yes
AuthType=auth/munge
DbdHost=localhost
SlurmUser=slurm
# The database.
StorageType=accounting_storage/mysql
StoragePass=swordfish
LogFile=/var/log/slurmdbd.log
";
const FAULTY_LINES: &str = "NodeName=other CPUs=8 Gress=gpu:2\nName=gpu File=/dev/nvidia9\n";
const TWO_NODES: &str = "ClusterName=lab
SlurmctldHost=ctl
GresTypes=gpu
NodeName=FIRST CPUs=8 Gres=gpu:2
NodeName=SECOND CPUs=8 Gres=gpu:1
PartitionName=main Nodes=ALL
";
const TWO_GPUS: &str = "Name=gpu File=/dev/nvidia[0-1] Cores=0-7\n";
const ONE_GPU: &str = "Name=gpu File=/dev/nvidia0 Cores=0-7\n";

fn analyze_files(files: &[(&str, &str)]) -> Analysis {
    let sources: Vec<Source> = files
        .iter()
        .map(|&(name, text)| Source::file(name, text))
        .collect();
    analyze_sources(&sources)
}

fn list_set_aside(analysis: &Analysis) -> Vec<(String, SetAsideReason)> {
    let files = analysis.input.set_aside_files().into_iter();
    files.map(|file| (file.file, file.reason)).collect()
}

fn get_node_state(analysis: &Analysis, name: &str) -> &'static str {
    let node = analysis.cluster.nodes().find(|node| node.name == name);
    node.unwrap().class.registration.state.name()
}

/// The number of gres.conf lines that apply to each node.
fn count_gres_lines(analysis: &Analysis) -> Vec<Option<usize>> {
    let cluster = &analysis.cluster;
    let nodes = cluster.nodes();
    nodes
        .map(|node| cluster.gres_line_indexes(node.class).map(<[usize]>::len))
        .collect()
}

fn format_two_nodes(first: &str, second: &str) -> String {
    TWO_NODES.replace("FIRST", first).replace("SECOND", second)
}

#[test]
fn auxiliary_files_are_set_aside_by_name_and_change_no_finding() {
    use SetAsideReason::*;
    let old_slurm_conf = SLURM_CONF.replace("gpu:a100:4", "gpu:a100:2");
    let expected = analyze_sources(&build_fixture(&[])).findings;
    for (name, text, reason) in [
        ("slurmdbd.conf", SLURMDBD_CONF, OtherProgram),
        ("database.txt", SLURMDBD_CONF, OtherProgram),
        ("acct_gather.conf", "EnergyIPMIFrequency=10\n", OtherProgram),
        (
            "job_container.conf",
            "NodeName=vega1 BasePath=/tmp\n",
            OtherProgram,
        ),
        (
            "helpers.conf",
            "NodeName=vega1 Feature=a Helper=/bin/x\n",
            OtherProgram,
        ),
        ("oci.conf", "RunTimeQuery=\"runc state\"\n", OtherProgram),
        (
            "plugstack.conf",
            "include plugstack.conf.d/*\n",
            OtherProgram,
        ),
        ("slurm.key", "secret\n", Key),
        ("jwt", "-----BEGIN PRIVATE KEY-----\n", Key),
        ("state", "\0\0NodeName=x\n", Binary),
        ("slurm.conf.bak", &old_slurm_conf, Backup),
        ("SLURM.CONF.OLD", &old_slurm_conf, Backup),
        ("slurm.conf~", &old_slurm_conf, Backup),
        ("slurm.conf.rpmnew", &old_slurm_conf, Backup),
        ("slurm.conf.dpkg-dist", &old_slurm_conf, Backup),
        ("slurm.conf.2025-01-31", &old_slurm_conf, Backup),
        ("slurm-20250131.conf", &old_slurm_conf, Backup),
        ("backup/slurm.conf", &old_slurm_conf, Backup),
        ("gres.conf.orig", ONE_GPU, Backup),
        ("old/gres.conf", ONE_GPU, Backup),
        ("slurm.conf.new", &old_slurm_conf, NotIncluded),
        ("spare-nodes.conf", "NodeName=spare CPUs=8\n", NotIncluded),
        (
            "topology.conf.example",
            "SwitchName=s0 Nodes=tux[0-3]\n",
            Example,
        ),
        (
            "slurm.conf.j2",
            "NodeName={{ name }} Gres={{ gres }}\n",
            Template,
        ),
        ("README", FAULTY_LINES, Documentation),
        ("setup.md", FAULTY_LINES, Documentation),
        ("prolog", "#!/bin/sh\nName=gpu\n", Code),
        ("playbook.yml", FAULTY_LINES, Code),
        ("empty.txt", "", Empty),
        ("empty.conf", "\r\n# Nothing yet.\r\n", Empty),
    ] {
        let mut sources = build_fixture(&[]);
        sources.push(Source::file(name, text));
        let analysis = analyze_sources(&sources);
        assert_eq!(list_set_aside(&analysis), [(name.to_owned(), reason)]);
        assert_eq!(analysis.findings, expected, "{name}");
        assert_eq!(count_gres_lines(&analysis), [Some(4); 2], "{name}");
    }
}

#[test]
fn a_copy_is_read_without_its_original_and_only_a_draft_is_fixed() {
    let text = SLURM_CONF.replace("RealMemory", "RealMemroy");
    for (name, expected_has_fix) in [
        ("slurm.conf.new", true),
        ("new.conf", true),
        ("backup/slurm.conf", true),
        ("slurm.conf.bak", false),
        ("slurm.conf.example", false),
    ] {
        let analysis = analyze_files(&[(name, &text), ("gres.conf", GRES_CONF)]);
        assert_eq!(list_set_aside(&analysis), [], "{name}");
        let has_fix = get_finding(&analysis, "unknown-key").fix.is_some();
        assert_eq!(has_fix, expected_has_fix, "{name}");
    }
}

#[test]
fn pasted_slurmdbd_conf_is_recognized_by_content() {
    for paste in [
        format!("{SLURM_CONF}{SLURMDBD_CONF}{GRES_CONF}"),
        format!("{SLURMDBD_CONF}{SLURM_CONF}{GRES_CONF}").replace('\n', "\r\n"),
        format!("{SLURM_CONF}$ cat slurmdbd.conf\n{SLURMDBD_CONF}$ cat gres.conf\n{GRES_CONF}"),
    ] {
        let analysis = analyze_paste(&paste);
        let expected = ("slurmdbd.conf".to_owned(), SetAsideReason::OtherProgram);
        assert_eq!(list_set_aside(&analysis), [expected], "{paste}");
        assert!(get_problem_rules(&analysis).is_empty(), "{paste}");
    }
}

#[test]
fn keys_of_slurmdbd_conf_are_errors_in_slurm_conf() {
    let file = analyze_files(&[("slurm.conf", &format!("{SLURM_CONF}{SLURMDBD_CONF}"))]);
    assert!(file.cluster.slurm_conf.has_fatal_error);
    let paste = analyze_paste(&format!("{SLURM_CONF}StorageHost=db\n"));
    assert!(paste.cluster.slurm_conf.has_fatal_error);
}

#[test]
fn an_included_file_is_configuration_whatever_its_name_or_content() {
    let slurm_conf = format!("{SLURM_CONF}Include nodes.bak\nInclude README\nInclude empty.inc\n");
    let analysis = analyze_files(&[
        ("nodes.bak", "NodeName=extra CPUs=8\n"),
        ("old/nodes.bak", "NodeName=retired CPUs=8\n"),
        ("README", "Colour=red\n"),
        ("empty.inc", ""),
        ("slurm.conf", &slurm_conf),
    ]);
    assert_eq!(
        list_set_aside(&analysis),
        [("old/nodes.bak".to_owned(), SetAsideReason::Backup)]
    );
    assert_eq!(get_problem_rules(&analysis), ["unknown-key"]);
    assert_eq!(analysis.cluster.nodes().count(), 3);
    assert!(!analysis.has_gres_conf);
}

#[test]
fn an_empty_gres_conf_is_not_replaced_by_an_inferred_one() {
    for name in ["gres.conf", "gres.conf.new"] {
        let analysis = analyze_files(&[("slurm.conf", SLURM_CONF), (name, "")]);
        assert!(analysis.has_gres_conf, "{name}");
        assert_ne!(get_node_state(&analysis, "vega1"), "up", "{name}");
    }
}

#[test]
fn two_clusters_are_an_error_without_fixes() {
    let first = SLURM_CONF.replace("RealMemory", "RealMemroy");
    let second = SLURM_CONF.replace("vega", "lyra");
    let renamed = second.replace("=lab", "=other");
    let excerpt = "NodeName=lyra1 CPUs=8\n";
    for analysis in [
        analyze_paste(&format!("{first}{renamed}")),
        analyze_paste(&format!("{first}{GRES_CONF}{second}{ONE_GPU}")),
        analyze_paste(&format!(
            "$ cat a/slurm.conf\n{first}$ cat b/slurm.conf\n{second}"
        )),
        analyze_files(&[("slurm.conf", &first), ("other.txt", &renamed)]),
        analyze_files(&[("prod/slurm.conf", &first), ("staging/slurm.conf", &second)]),
        analyze_files(&[("a/slurm.conf", &first), ("b/slurm.conf", excerpt)]),
    ] {
        assert_eq!(
            get_finding(&analysis, "several-clusters").severity,
            Severity::Error
        );
        assert!(
            analysis
                .findings
                .iter()
                .all(|finding| finding.fix.is_none())
        );
        let names: Vec<&str> = analysis.cluster.nodes().map(|node| node.name).collect();
        assert_eq!(names, ["vega1", "vega2"]);
        assert!(count_gres_lines(&analysis)[0].is_none_or(|count| count == 4));
    }
}

#[test]
fn one_slurm_conf_may_repeat_its_cluster_name() {
    let analysis = analyze_paste(&format!("ClusterName=lab\n{SLURM_CONF}ClusterName=lab\n"));
    assert!(get_problem_rules(&analysis).is_empty());
}

#[test]
fn per_node_copies_of_slurm_conf_are_one_cluster() {
    let slurm_conf = format_two_nodes("maple", "birch");
    let edited = slurm_conf.replace("CPUs=8", "CPUs=4");
    for (copy, expected_rules) in [(&slurm_conf, &[][..]), (&edited, &["several-clusters"])] {
        let analysis = analyze_files(&[
            ("maple/slurm.conf", &slurm_conf),
            ("maple/gres.conf", TWO_GPUS),
            ("birch/slurm.conf", copy),
            ("birch/gres.conf", ONE_GPU),
        ]);
        assert_eq!(get_problem_rules(&analysis), expected_rules);
        assert_eq!(count_gres_lines(&analysis), [Some(1); 2]);
    }
}

#[test]
fn a_gres_conf_belongs_to_its_node_whatever_the_node_is_called() {
    for (first, second) in [("maple", "birch"), ("r1-n01", "r1-n02"), ("archive", "7up")] {
        for pattern in [
            "NODE/gres.conf",
            "nodes/NODE/etc/slurm/gres.conf",
            "NODE.example.org/gres.conf",
            "gres.conf.NODE",
            "gres-NODE.conf",
        ] {
            let analysis = analyze_files(&[
                ("slurm.conf", &format_two_nodes(first, second)),
                (&pattern.replace("NODE", first), TWO_GPUS),
                (&pattern.replace("NODE", second), ONE_GPU),
            ]);
            assert!(get_problem_rules(&analysis).is_empty(), "{first} {pattern}");
            assert_eq!(
                count_gres_lines(&analysis),
                [Some(1); 2],
                "{first} {pattern}"
            );
        }
    }
}

#[test]
fn a_common_gres_conf_is_for_the_nodes_without_their_own() {
    let slurm_conf = format_two_nodes("n[1-2]", "n3");
    let own_file = ("n[1-2]/gres.conf", TWO_GPUS);
    let analysis = analyze_files(&[("slurm.conf", &slurm_conf), own_file]);
    assert_eq!(count_gres_lines(&analysis), [Some(1), Some(1), None]);

    let analysis = analyze_files(&[
        ("slurm.conf", &slurm_conf),
        own_file,
        ("gres.conf", ONE_GPU),
    ]);
    assert!(get_problem_rules(&analysis).is_empty());
    assert_eq!(count_gres_lines(&analysis), [Some(1); 3]);
}

#[test]
fn a_directory_that_holds_the_whole_configuration_names_no_node() {
    let analysis = analyze_files(&[
        ("vega1/slurm.conf", SLURM_CONF),
        ("vega1/gres.conf", GRES_CONF),
    ]);
    assert_eq!(count_gres_lines(&analysis), [Some(4); 2]);
}

#[test]
fn a_parse_error_in_one_nodes_gres_conf_stops_only_that_node() {
    let analysis = analyze_files(&[
        ("slurm.conf", &format_two_nodes("maple", "birch")),
        ("maple/gres.conf", &TWO_GPUS.replace("Cores", "Colour")),
        ("birch/gres.conf", ONE_GPU),
    ]);
    assert_ne!(get_node_state(&analysis, "maple"), "up");
    assert_eq!(get_node_state(&analysis, "birch"), "up");
}

#[test]
fn gres_conf_files_of_no_known_node_are_reported_and_not_merged() {
    let slurm_conf = format_two_nodes("maple", "birch").replace("Nodes=ALL", "Nodse=ALL");
    let analysis = analyze_files(&[
        ("slurm.conf", &slurm_conf),
        ("maple/gres.conf", TWO_GPUS),
        ("oak/gres.conf", ONE_GPU),
    ]);
    assert_eq!(
        get_problem_rules(&analysis),
        ["unknown-key", "gres-conf-unassigned"]
    );
    assert_eq!(count_gres_lines(&analysis), [None, Some(1)]);
    assert!(
        analysis
            .findings
            .iter()
            .all(|finding| finding.fix.is_none())
    );
}

#[test]
fn gres_conf_files_for_node_types_are_assigned_by_their_lines() {
    let analysis = analyze_files(&[
        ("slurm.conf", &format_two_nodes("maple", "birch")),
        ("large/gres.conf", &format!("NodeName=maple {TWO_GPUS}")),
        ("small/gres.conf", &format!("NodeName=birch {ONE_GPU}")),
    ]);
    assert!(get_problem_rules(&analysis).is_empty());
    assert_eq!(count_gres_lines(&analysis), [Some(1); 2]);
}

#[test]
fn hardware_files_name_their_nodes_without_a_slurm_conf() {
    for (paths, expected) in [
        (["r1-n01.txt", "r2-n01.txt"], "r1-n01,r2-n01"),
        (["gpu_a1.txt", "gpu_a2.txt"], "gpu_a1,gpu_a2"),
        (["hera.txt", "zeus.txt"], "hera,zeus"),
        (["topo-hera.txt", "topo-zeus.txt"], "hera,zeus"),
        (["hw/hera/topo.txt", "hw/zeus/topo.txt"], "hera,zeus"),
    ] {
        let analysis = analyze_files(&paths.map(|path| (path, HARDWARE)));
        let names: Vec<&str> = analysis.cluster.nodes().map(|node| node.name).collect();
        assert_eq!(names.join(","), expected);
    }
}

/// Asserts that the findings, with their fixes, are the same beside a backup of each file and
/// other auxiliary files.
fn assert_ignores_auxiliary_files(sources: &[Source], settings: &Settings) {
    let mut extended = sources.to_vec();
    for source in sources {
        if let Some(name) = &source.name {
            extended.push(Source::file(format!("{name}.orig"), &source.text));
        }
    }
    extended.push(Source::file("slurmdbd.conf", SLURMDBD_CONF));
    extended.push(Source::file("README.md", FAULTY_LINES));
    extended.push(Source::file("empty.conf", ""));
    let analysis = Analysis::of(&extended, settings);
    assert_eq!(analysis.findings, Analysis::of(sources, settings).findings);
    for (index, source) in extended.iter().enumerate().skip(sources.len()) {
        let name = source.display_name();
        assert!(
            analysis.input.get_set_aside_reason(index).is_some(),
            "{name}"
        );
    }
}

#[test]
fn auxiliary_files_change_no_finding_of_a_sample() {
    assert_ignores_auxiliary_files(&build_fixture(&[]), &Settings::default());
    for (path, sources) in load_samples() {
        println!("{path}");
        assert_ignores_auxiliary_files(&sources, &Settings::default());
    }
}

proptest! {
    #![proptest_config(build_seeded_config(64))]

    #[test]
    fn auxiliary_files_change_no_finding_of_a_faulty_cluster(input in generate_faulty_cluster()) {
        assert_ignores_auxiliary_files(&input.sources, &input.settings);
    }
}
