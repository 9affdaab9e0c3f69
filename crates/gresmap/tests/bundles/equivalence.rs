//! A bundle has the results of its input.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use gresmap::bundle::{BundleScope, format_preview};
use gresmap::document::{Document, MapSelection};
use gresmap::{Release, Source};
use gresmap_testing::build_seeded_config;
use proptest::prelude::*;
use proptest::sample::select;

use crate::common::*;
use crate::results::{analyze_document, assert_same_results, find_difference, share_document};
use gresmap_testing::clusters::{generate_faulty_cluster, load_samples};

pub const SCONTROL_OUTPUT: &str = include_str!("../inputs/scontrol.txt");
/// The property test covers every release.
const RELEASE_STEP: usize = 3;
const REQUESTS: [&str; 5] = [
    "--gres=gpu:1 --mem=64G",
    "--gres=gpu:2",
    "srun -n3 --gpus=5",
    "--gres=gpu:1g.10gb:1",
    "--gres=shard:3",
];

/// Adds requests, a timeline and an upgrade to `sources`.
pub fn build_document(sources: Vec<Source>, release: Option<Release>) -> Document {
    Document {
        release: release.map_or_default(|release| release.to_string()),
        upgrade_to: Release::default().to_string(),
        requests: REQUESTS.map(str::to_owned).to_vec(),
        timeline: "busy vega1 gpus=0\n--gpus=1\nscancel 1".to_owned(),
        ..Document::new(sources)
    }
}

#[track_caller]
fn assert_same_on_several_releases(sources: Vec<Source>) {
    for &release in Release::ALL.iter().step_by(RELEASE_STEP) {
        assert_same_results(&build_document(sources.clone(), Some(release)));
    }
}

proptest! {
    #![proptest_config(build_seeded_config(64))]

    #[test]
    fn faulty_cluster_has_the_same_results(
        input in generate_faulty_cluster(),
        baseline in prop::option::weighted(0.3, generate_faulty_cluster()),
        upgrade_to in select(Release::ALL.to_vec()),
        is_pasted in prop::bool::weighted(0.3),
    ) {
        let mut sources = input.sources;
        if is_pasted {
            let outputs = sources.iter().map(|source| format!("[root@head ~]# cat {}\n{}", source.display_name(), source.text));
            sources = vec![Source::pasted(outputs.collect::<String>())];
        }
        let document = Document {
            before: baseline.into_iter().flat_map(|input| input.sources).map(Arc::new).collect(),
            upgrade_to: upgrade_to.to_string(),
            ..build_document(sources, input.settings.release)
        };
        let difference = find_difference(&document);
        prop_assert!(difference.is_none(), "{}", difference.unwrap_or_default());
    }
}

/// Each directory of `path`, or each file in it, as one input.
fn load_inputs(path: &str) -> Vec<(String, Vec<Source>)> {
    let read_source = |path: &Path| {
        let text = fs::read_to_string(path).ok()?;
        Some(Source::file(path.file_name()?.to_str()?, text))
    };
    let mut inputs = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap() {
        let path = entry.unwrap().path();
        let mut sources: Vec<Source> = match fs::read_dir(&path) {
            Ok(files) => files
                .filter_map(|file| read_source(&file.ok()?.path()))
                .collect(),
            Err(_) => read_source(&path).into_iter().collect(),
        };
        sources.sort_by(|left, right| left.name.cmp(&right.name));
        inputs.push((path.display().to_string(), sources));
    }
    inputs
}

/// Fails with the differences of all `inputs`. Each is analyzed for another release, or for none.
fn assert_all_same(inputs: Vec<(String, Vec<Source>)>, release_count: usize) {
    let releases = Release::ALL.iter().copied().map(Some).chain([None]);
    let mut releases = releases.cycle();
    let mut differences = Vec::new();
    for (name, sources) in &inputs {
        let difference = releases
            .by_ref()
            .take(release_count)
            .find_map(|release| find_difference(&build_document(sources.clone(), release)));
        differences.extend(difference.map(|text| format!("#### {name}: {text}")));
    }
    println!("compared {} inputs", inputs.len());
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn input_of_every_rule_and_example_has_the_same_results() {
    let mut inputs = load_inputs("../cli/tests/snapshots/inputs/rules");
    inputs.extend(load_inputs("../../static/examples"));
    assert!(inputs.len() > 90);
    assert_all_same(inputs, 2);
}

#[test]
fn samples_have_the_same_results_alone_and_combined() {
    let samples = load_samples();
    let (hardware, sites): (Vec<_>, Vec<_>) = samples
        .iter()
        .partition(|(name, _)| name.contains("hardware"));
    let mut inputs = Vec::new();
    for ((site_name, site), (hardware_name, hardware)) in sites.iter().cycle().zip(&hardware) {
        inputs.push((
            format!("{site_name} + {hardware_name}"),
            [&site[..], hardware].concat(),
        ));
    }
    for (name, sources) in &samples {
        let texts: Vec<&str> = sources.iter().map(|source| &source.text[..]).collect();
        inputs.push((
            format!("{name}, pasted"),
            vec![Source::pasted(texts.join("\n"))],
        ));
    }
    inputs.extend(samples);
    assert_all_same(inputs, 1);
}

#[test]
fn faults_of_the_configuration_have_the_same_results() {
    for replacements in [
        &[(
            "ClusterName",
            "AccountingStoreJobComment=YES\nCryptoType=crypto/munge\nClusterName",
        )][..],
        &[(
            "Default=YES",
            "Default=YES AllowAccounts=12345,physics AllowQos=ALL QOS=normal",
        )],
        &[("File=/dev/nvidia0", "File=/dev/nvidia0, /dev/nvidia5")],
        &[("vega[1-2]", "vega[1-2]-ib")],
        &[("vega[1-2]", "vega[9-10],lyra1")],
        &[("vega[1-2]", "vega[1-2")],
        &[(
            "ClusterName=lab",
            "ClusterName=lab\nInclude /etc/%c/more.conf\nnot a pair",
        )],
        &[
            ("Cores=4-7", "Cores=0-3"),
            (
                "Kept by hand.",
                "gresmap: allow cores-on-other-socket on vega1",
            ),
        ],
        &[(
            "Cores=4-7",
            "Cores=0-3 # gresmap: allow cores-on-other-socket, no-such-rule",
        )],
    ] {
        assert_same_on_several_releases(build_fixture(replacements));
    }
}

#[test]
fn includes_and_files_of_single_nodes_have_the_same_results() {
    let (settings, nodes) = SLURM_CONF.split_at(SLURM_CONF.find("NodeName").unwrap());
    assert_same_on_several_releases(vec![
        Source::file(
            "/srv/lab/slurm.conf",
            format!("{settings}Include /etc/slurm/%c-racks.conf\n"),
        ),
        Source::file("/srv/lab/lab-racks.conf", nodes),
        Source::file("/srv/lab/vega1/gres.conf", GRES_CONF),
        Source::file("/srv/lab/vega2/gres.conf", "# No GPUs.\n"),
        Source::file("/srv/lab/dump_vega1.txt", HARDWARE),
    ]);
}

#[test]
fn live_state_and_logs_have_the_same_results() {
    let message = "[2027-01-08T00:09:09.123] error: gres/gpu: job 7 dealloc node vega2 type a100 gres count underflow (0 1)\n";
    let log = format!(
        "{}Jan 08 00:09:09 vega1.example.org slurmd[12]: error: Waiting for gres.conf file /dev/nvidia3\n\
         slurmd: slurmd version 23.11.4 started\nerror: something else\n",
        message.repeat(5000)
    );
    let document = build_document(
        vec![Source::pasted(SCONTROL_OUTPUT), Source::file("x.log", log)],
        None,
    );
    assert_same_results(&document);
    let bundle = share_document(&document, BundleScope::Everything, false);
    assert!(
        bundle.sources[1].text.len() < 500,
        "{}",
        bundle.sources[1].text
    );
    let analysis = analyze_document(&bundle);
    assert_eq!(
        get_finding(&analysis, "logged-underflow").seen,
        [("vega2".to_owned(), 5000)]
    );
}

#[test]
fn node_assignments_and_the_map_selection_are_kept() {
    let document = Document {
        matches: vec!["vega2".to_owned()],
        map: Some(MapSelection::Node("vega2".to_owned())),
        ..build_document(build_fixture(&[]), None)
    };
    assert_same_results(&document);
    let bundle = share_document(&document, BundleScope::Cluster, true);
    assert_eq!(bundle.matches, ["node02"]);
    assert_eq!(bundle.map, Some(MapSelection::Node("node02".to_owned())));
    assert_eq!(bundle.release, "");
}

#[test]
fn bundle_has_only_the_files_and_commands_of_its_input() {
    let matrix = "     GPU0 GPU1 NIC0 CPU Affinity\nGPU0 X NV4 PIX 0-15\nGPU1 NV4 X PIX 0-15\n";
    let document = Document::new(vec![Source::file("topo.txt", matrix)]);
    assert_eq!(
        share_document(&document, BundleScope::Everything, false),
        document
    );
}

#[test]
fn size_does_not_follow_the_number_of_nodes() {
    let outputs: String = (1..=200)
        .map(|number| prefix_lines(&format!("vega{number}: "), HARDWARE))
        .collect();
    let mut sources = build_fixture(&[("vega[1-2]", "vega[1-200]"), (HARDWARE, "")]);
    sources.push(Source::pasted(outputs));
    let document = build_document(sources, None);
    assert_same_results(&document);
    let preview = format_preview(&share_document(&document, BundleScope::Everything, true));
    assert!(preview.len() < 4000, "{preview}");
}

#[test]
fn selection_of_files_has_the_same_results() {
    let other_cluster = SLURM_CONF.replace("lab", "other").replace("vega", "lyra");
    let faulty_gres_conf = GRES_CONF.replace("Cores=4-7", "Cores=4-5");
    let pasted_copies = format!(
        "$ cat slurm.conf.bak\n{other_cluster}$ cat slurmdbd.conf\nDbdHost=x\nStoragePass=y\n"
    );
    for (name, text) in [
        ("slurm.conf.bak2", other_cluster.as_str()),
        ("slurm-20270108.conf", &other_cluster),
        ("second/slurm.conf", &other_cluster),
        ("slurmdbd.conf", "DbdHost=x\nStoragePass=y\n"),
        ("README.md", "Set GresTypes=gpu.\nNodeName=example\n"),
        ("vega2/gres.conf", &faulty_gres_conf),
        ("vega9/gres.conf", &faulty_gres_conf),
        ("gres.conf.j2", "Name=gpu File={{ device }}\n"),
        ("draft.conf", "NodeName={{ name }} CPUs={{ count }}\n"),
        ("extra.conf", "Colour=red\n"),
        ("session.txt", &pasted_copies),
    ] {
        let mut sources = build_fixture(&[("GresTypes", "Include extra.conf\nGresTypes")]);
        sources.push(Source::file(name, text));
        assert_same_results(&build_document(sources, None));
    }
}

#[test]
fn rejected_values_remain_rejected() {
    for lines in [
        "SlurmdTimeout=5min",
        "JobRequeue=maybe",
        "AccountingStoragePort=db1",
        "Licenses=solver:many",
        "AccountingStorageTRES=license/solver",
        "PriorityWeightTRES=CPU=1,GPU=8",
        "PartitionName=x TRESBillingWeights=CPU=high",
        "AccountingStorageType=accounting_storage/slurmdbd\nAccountingStorageTRES=license/a\n\
         PartitionName=x TRESBillingWeights=License/A=1.5,license/b=2G",
    ] {
        let sources = build_fixture(&[("DefMemPerCPU=100", lines)]);
        let expected = get_problem_rules(&analyze_sources(&sources));
        assert!(!expected.is_empty(), "{lines}");
        let bundle = share_document(&Document::new(sources), BundleScope::Everything, false);
        assert_eq!(
            get_problem_rules(&analyze_document(&bundle)),
            expected,
            "{lines}"
        );
    }
}

#[test]
fn file_names_name_the_same_nodes() {
    let other_hardware = HARDWARE.replace("8400000", "4200000");
    for names in [
        ["zeus.txt", "hera.txt"],
        ["before.txt", "after.txt"],
        ["r1-n01/topo.txt", "r1-n02/topo.txt"],
        ["1001.txt", "1002.txt"],
        ["gpu_a1.txt", "topo.txt"],
    ] {
        let sources = vec![
            Source::file(names[0], HARDWARE),
            Source::file(names[1], &other_hardware),
        ];
        assert_same_results(&build_document(sources, None));
    }
}

#[test]
fn change_of_a_private_value_remains_a_change() {
    for (old_line, new_line) in [
        ("AccountingStoragePass=one", "AccountingStoragePass=two"),
        (
            "AccountingStoragePass=one two=three",
            "AccountingStoragePass=one two=three",
        ),
        (
            "StateSaveLocation=/srv/state/",
            "StateSaveLocation=/srv/state",
        ),
        ("StateSaveLocation=/srv/state", "StateSaveLocation=/srv/new"),
        ("StateSaveLocation=/var/spool", ""),
        (
            "SlurmctldParameters=enable_configless\nSlurmctldPort=6817",
            "SlurmctldParameters=enable_configless\nSlurmctldPort=6818",
        ),
    ] {
        let build_sources = |line| build_fixture(&[("GresTypes", &format!("{line}\nGresTypes"))]);
        assert_same_results(&Document {
            before: build_sources(old_line).into_iter().map(Arc::new).collect(),
            ..build_document(build_sources(new_line), None)
        });
    }
}
