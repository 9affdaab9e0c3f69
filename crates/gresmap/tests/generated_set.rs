//! The generated files beyond gres.conf: settings, cgroup.conf, NICs, planned machines and blocks.

mod common;

use common::*;
use gresmap::bundle::{BundleOptions, BundleScope, build_bundle};
use gresmap::catalog::{ENTRIES, MachinePlan, format_planned_source};
use gresmap::document::Document;
use gresmap::generate::{GeneratedConfig, GeneratorOptions, generate_config};
use gresmap::paste::split_paste;
use gresmap::{Analysis, ConfigKind, Release, Scheduler, Session, Source};
use gresmap_testing::build_seeded_config;
use proptest::prelude::*;

const FIRST_UUID: &str = "3f6c1d52-8a07-4be9-9d14-52c0e7a1b6f3";
const SECOND_UUID: &str = "b81e40c9-27d3-4f65-a0c8-6e93d5f21a47";
const NIC_COLUMNS: Replacements = &[
    ("GPU3 CPU Affinity", "GPU3 mlx5_0 mlx5_1 CPU Affinity"),
    ("SYS 0-3", "SYS SYS PXB 0-3"),
    ("NV4 4-7", "NV4 NODE SYS 4-7"),
    ("X 4-7", "X NODE SYS 4-7"),
];

#[track_caller]
fn get_file(config: &GeneratedConfig, kind: ConfigKind) -> &str {
    let file = config.files.iter().find(|file| file.kind == kind);
    &file.expect("the set has the file").text
}

fn list_file_names(config: &GeneratedConfig) -> Vec<&str> {
    config
        .files
        .iter()
        .map(|file| file.kind.file_name())
        .collect()
}

fn generate_for_release(release: &str, sources: &[Source]) -> GeneratedConfig {
    generate_default_config(&analyze_for_release(release, sources))
}

/// Analyzes the files of `config` as a whole cluster with `hardware`.
fn install_files(release: &str, config: &GeneratedConfig, hardware: &Source) -> Analysis {
    let mut sources = vec![hardware.clone()];
    for file in &config.files {
        let identity = match file.kind {
            ConfigKind::Slurm => "ClusterName=lab\nSlurmctldHost=ctl\n",
            _ => "",
        };
        let text = format!("{identity}{}", file.text);
        sources.push(Source::file(file.kind.file_name(), text));
    }
    analyze_for_release(release, &sources)
}

fn format_domain(cluster_uuid: &str, clique_id: u32) -> String {
    format!("        CliqueId    : {clique_id}\n        ClusterUUID : {cluster_uuid}\n")
}

/// The fixture's hardware for each host list, with that text below each GPU.
fn build_rack_paste(racks: &[(&str, String)]) -> Source {
    let outputs = racks.iter().map(|(nodes, domain)| {
        let output = HARDWARE.replace("    Minor", &format!("{domain}    Minor"));
        format_clush_output(nodes, &output)
    });
    Source::pasted(outputs.collect::<String>())
}

fn build_two_racks() -> Source {
    build_rack_paste(&[
        ("n[1,3,5]", format_domain(FIRST_UUID, 7)),
        ("n[2,4,6]", format_domain(SECOND_UUID, 7)),
    ])
}

fn list_domains(analysis: &Analysis) -> Vec<String> {
    let domains = analysis.nvlink_domains.iter();
    domains.map(|names| names.join(",")).collect()
}

fn plan_nodes(plan: &str, nodes: &str) -> Source {
    Source::pasted(format_planned_source(&plan.parse().unwrap(), nodes).unwrap())
}

#[test]
fn hardware_alone_gives_a_whole_cluster_without_findings() {
    let hardware = Source::pasted(format_clush_output("vega[1-2]", HARDWARE));
    let config = generate_for_release("26.11", std::slice::from_ref(&hardware));
    assert_eq!(
        list_file_names(&config),
        ["gres.conf", "slurm.conf", "cgroup.conf"]
    );
    assert_eq!(
        list_setting_lines(get_file(&config, ConfigKind::Slurm)),
        [
            "GresTypes=gpu",
            "SelectType=select/cons_tres",
            "SelectTypeParameters=CR_Core_Memory",
            "DefCpuPerGPU=4",
            "DefMemPerCPU=506",
            "TaskPlugin=task/cgroup,task/affinity",
            "ProctrackType=proctrack/cgroup",
            "NodeName=vega[1-2] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=8100 Gres=gpu:a100:4",
            "PartitionName=main Nodes=ALL Default=YES",
        ]
    );
    assert!(!config.slurm_conf.contains("cgroup") && !config.slurm_conf.contains("Partition"));
    assert!(list_rules(&install_files("26.11", &config, &hardware)).is_empty());
}

#[test]
fn the_admins_choices_are_kept_or_flagged() {
    let sources = build_fixture(&[
        (
            "task/affinity,task/cgroup",
            "task/affinity\nProctrackType=proctrack/pgid",
        ),
        (
            "ConstrainDevices=yes",
            "ConstrainDevices=no\nAllowedRAMSpace=105",
        ),
    ]);
    let config = generate_for_release("26.11", &sources);
    let slurm_conf = get_file(&config, ConfigKind::Slurm);
    for text in [
        "\nDefMemPerCPU=100\n",
        "\nProctrackType=proctrack/pgid\n",
        "CHECK: this replaces your TaskPlugin=task/affinity.",
    ] {
        assert!(slurm_conf.contains(text), "{text}\n{slurm_conf}");
    }
    assert!(!slurm_conf.contains("PartitionName") && !slurm_conf.contains("TRES"));
    let cgroup_conf = get_file(&config, ConfigKind::Cgroup);
    assert_eq!(
        list_setting_lines(cgroup_conf),
        [
            "ConstrainCores=yes",
            "ConstrainDevices=no",
            "ConstrainRAMSpace=yes",
            "AllowedRAMSpace=105"
        ]
    );
    assert!(cgroup_conf.contains("CHECK: your ConstrainDevices=no is kept"));
}

#[test]
fn no_setting_conflicts_with_the_admins() {
    let disabled = build_fixture(&[
        (",task/cgroup", ""),
        ("ConstrainDevices=yes", "CgroupPlugin=disabled"),
    ]);
    let config = generate_for_release("26.11", &disabled);
    assert!(!get_file(&config, ConfigKind::Slurm).contains("/cgroup"));

    for replacement in [
        ("GresTypes", "JobAcctGatherParams=OverMemoryKill\nGresTypes"),
        ("CR_Core_Memory", "CR_Core"),
        ("PartitionName", "NodeName=cpu1 CPUs=4\nPartitionName"),
    ] {
        let config = generate_for_release("26.11", &build_fixture(&[replacement]));
        assert!(
            !get_file(&config, ConfigKind::Cgroup).contains("RAM"),
            "{replacement:?}"
        );
    }
}

#[test]
fn defaults_fit_every_node_of_the_cluster() {
    let other_node = "NodeName=lyra CPUs=6 RealMemory=1200 Gres=gpu:2\nPartitionName";
    let sources = build_fixture(&[("DefMemPerCPU=100\n", ""), ("PartitionName", other_node)]);
    let config = generate_for_release("26.11", &sources);
    let lines = list_setting_lines(get_file(&config, ConfigKind::Slurm));
    assert!(
        lines.contains(&"DefCpuPerGPU=3") && lines.contains(&"DefMemPerCPU=200"),
        "{lines:?}"
    );

    let sources = build_fixture(&[("Sockets=2", "CPUs=8 Sockets=2")]);
    let config = generate_for_release("26.11", &sources);
    assert!(get_file(&config, ConfigKind::Slurm).contains("\nDefCpuPerGPU=2\n"));
}

#[test]
fn tres_are_added_to_the_admins_where_there_is_a_slurmdbd() {
    let settings = "AccountingStorageType=accounting_storage/slurmdbd\n\
                    AccountingStorageTRES=license/x,GRES/gpu\nGresTypes";
    let config = generate_for_release("26.11", &build_fixture(&[("GresTypes", settings)]));
    let expected = "\nAccountingStorageTRES=license/x,GRES/gpu,gres/gpu:a100\n";
    assert!(get_file(&config, ConfigKind::Slurm).contains(expected));
}

#[test]
fn nics_get_files_and_cores_only_from_their_paths() {
    let options = GeneratorOptions {
        writes_nics: true,
        ..GeneratorOptions::default()
    };
    let list_nic_lines = |paths: &str| {
        let analysis = analyze_fixture_with_paste(NIC_COLUMNS, paths);
        let config = generate_config(&analysis, &options).unwrap();
        assert!(config.slurm_conf.contains("GresTypes=gpu,nic\n"));
        assert!(config.slurm_conf.contains(" Gres=gpu:a100:4,nic:2\n"));
        let lines = list_setting_lines(&config.gres_conf).into_iter();
        let lines = lines.filter_map(|line| line.split_once("Name=nic "));
        lines.map(|(_, pairs)| pairs.to_owned()).collect::<Vec<_>>()
    };
    let first_path = "/sys/class/infiniband/mlx5_0/device/infiniband_verbs/uverbs1";
    let second_path = "/sys/class/infiniband/mlx5_1/device/infiniband_verbs/uverbs0";
    assert_eq!(list_nic_lines(first_path), ["Count=2"]);
    for separator in ["  ", "\n", "\r\n\r\n"] {
        assert_eq!(
            list_nic_lines(&format!("{first_path}{separator}{second_path}")),
            [
                "File=/dev/infiniband/uverbs1 Cores=4-7",
                "File=/dev/infiniband/uverbs0 Cores=0-3"
            ]
        );
    }
}

#[test]
fn every_planned_model_registers_on_every_release_without_device_files() {
    for entry in &ENTRIES {
        let plan = plan_nodes(&MachinePlan::new(entry).to_string(), "gpu[1-2]");
        for release in Release::ALL.map(Release::as_str) {
            let config = generate_for_release(release, std::slice::from_ref(&plan));
            let context = format!("{} on {release}", entry.name);
            assert!(
                config.is_complete && !config.gres_conf.contains("/dev/"),
                "{context}"
            );
            let rules = get_problem_rules(&install_files(release, &config, &plan));
            assert!(rules.is_empty(), "{context}: {rules:?}");
        }
    }
}

#[test]
fn planned_numa_sockets_leave_other_nodes_alone_where_the_release_allows() {
    let mut sources = build_fixture(&[]);
    sources[3].text = format_clush_output("vega[1-2]", HARDWARE);
    sources.push(plan_nodes("hgx-a100", "new1"));
    let slurm_conf = generate_for_release("26.11", &sources).slurm_conf;
    assert!(
        slurm_conf.contains(" Parameters=numa_node_as_socket\n")
            && !slurm_conf.contains("SlurmdParameters")
    );
    let slurm_conf = generate_for_release("24.11", &sources).slurm_conf;
    assert!(slurm_conf.contains("SlurmdParameters=numa_node_as_socket\n# CHECK"));
}

#[test]
fn racks_share_a_node_class_and_keep_a_job_in_one_block() {
    let racks = build_two_racks();
    for (release, file_name) in [
        ("24.05", "topology.conf"),
        ("24.11", "topology.conf"),
        ("25.05", "topology.yaml"),
        ("26.11", "topology.yaml"),
    ] {
        let config = generate_for_release(release, std::slice::from_ref(&racks));
        assert_eq!(list_file_names(&config)[3], file_name);
        assert!(get_file(&config, ConfigKind::Slurm).contains("\nSwitchType=switch/nvidia_imex\n"));
        let analysis = install_files(release, &config, &racks);
        assert!(config.is_complete && list_rules(&analysis).is_empty());
        assert_eq!(
            (analysis.profiles.len(), analysis.cluster.classes.len()),
            (1, 1)
        );

        let outcome = Scheduler::idle(&analysis.cluster).submit("salloc -N3 -w n1 --gres=gpu:4");
        let nodes = outcome.grants().iter().map(|grant| grant.node);
        assert_eq!(analysis.cluster.format_hostlist(nodes), "n[1,3,5]");
    }
}

#[test]
fn older_releases_get_only_the_plugins_that_they_have() {
    let config = generate_for_release("23.11", &[build_two_racks()]);
    let lines = list_setting_lines(get_file(&config, ConfigKind::Slurm));
    assert!(
        lines.contains(&"TopologyPlugin=topology/block") && !lines.concat().contains("SwitchType")
    );
    let config = generate_for_release("23.02", &[build_two_racks()]);
    assert_eq!(config.files.len(), 3);
    assert!(get_file(&config, ConfigKind::Slurm).contains("has no topology/block"));
}

#[test]
fn a_domain_is_a_cluster_uuid_and_a_clique() {
    let paste = build_rack_paste(&[
        ("n[1-2]", format_domain(FIRST_UUID, 0)),
        ("n3", format_domain(&FIRST_UUID.to_uppercase(), 0)),
        ("n4", format_domain(FIRST_UUID, 1)),
        (
            "n[5-6]",
            format_domain("00000000-0000-0000-0000-000000000000", 0),
        ),
        ("n[7-8]", format_domain("N/A", 0)),
        (
            "n9",
            format_domain(FIRST_UUID, 0) + &format_domain(SECOND_UUID, 0),
        ),
    ]);
    let analysis = analyze_sources(&[paste]);
    assert_eq!(list_domains(&analysis), ["n1,n2,n3", "n4"]);
    let config = generate_default_config(&analysis);
    assert!(!config.is_complete);
    assert!(get_file(&config, ConfigKind::TopologyYaml).contains("for each of n[5-9]."));
}

#[test]
fn domains_from_grep_or_xml_leave_the_nodes_their_hardware() {
    let xml = format!("<cliqueId>7</cliqueId>\n<clusterUuid>{FIRST_UUID}</clusterUuid>\n");
    for text in [format_domain(FIRST_UUID, 7).repeat(4), xml] {
        let paste =
            prefix_lines("vega1: ", &text) + &prefix_lines("vega2: ", &text).replace('\n', "\r\n");
        let analysis = analyze_fixture_with_paste(&[], &paste);
        assert_eq!(list_domains(&analysis), ["vega1,vega2"]);
        assert_eq!(analysis.profiles.len(), 1);
        assert!(get_problem_rules(&analysis).is_empty());
    }
}

#[test]
fn one_nodes_domain_is_not_taken_for_the_others() {
    let domain = format_domain(FIRST_UUID, 7) + "    Minor";
    let analysis = Analysis::of(
        &build_fixture(&[("    Minor", &domain)]),
        &build_confirmed_settings(),
    );
    let config = generate_default_config(&analysis);
    assert_eq!(config.files.len(), 3);
    assert!(get_file(&config, ConfigKind::Slurm).contains("CHECK: there are no blocks"));
}

#[test]
fn unequal_domains_and_other_nodes_stay_usable() {
    let mut paste = build_rack_paste(&[
        ("n[1-3]", format_domain(FIRST_UUID, 7)),
        ("n[4-5]", format_domain(SECOND_UUID, 7)),
    ]);
    paste.text += &format_clush_output("other[1-2]", &HARDWARE.replace("A100", "A40"));
    let config = generate_for_release("24.11", std::slice::from_ref(&paste));
    assert_eq!(
        list_setting_lines(get_file(&config, ConfigKind::Topology)),
        [
            "BlockName=nvl1 Nodes=n[1-3]",
            "BlockName=nvl2 Nodes=n[4-5]",
            "BlockName=other Nodes=other[1-2]",
            "BlockSizes=2"
        ]
    );
    let config = generate_for_release("26.11", &[paste]);
    assert!(get_file(&config, ConfigKind::TopologyYaml).contains("block_sizes: [3]"));
}

#[test]
fn planned_racks_keep_their_nodes_when_one_is_measured() {
    let measured = build_rack_paste(&[("t02", format_domain(FIRST_UUID, 7))]);
    let analysis = analyze_sources(&[plan_nodes("gb200-nvl72", "t[01-36]"), measured]);
    let config = generate_default_config(&analysis);
    let text = get_file(&config, ConfigKind::TopologyYaml);
    assert!(
        text.contains("'t[01-18]'") && text.contains("'t[19-36]'"),
        "{text}"
    );
}

#[test]
fn a_bundle_keeps_the_domains_without_their_uuids() {
    let xml = format!(
        "<gpu id=\"0:1:0.0\"><cliqueId>7</cliqueId><clusterUuid>{SECOND_UUID}</clusterUuid></gpu>\n"
    );
    let mut sources = split_paste(&build_two_racks().text);
    sources.push(Source::pasted(format_clush_output("n8", &xml)));
    let options = BundleOptions {
        scope: BundleScope::Everything,
        renames_hosts: false,
    };
    let bundle = build_bundle(&Document::new(sources), &Session::default(), options);
    let json = bundle.to_json();
    assert!(!json.contains(&FIRST_UUID[24..]) && !json.contains(&SECOND_UUID[24..]));
    let analysis = Session::default().update(&bundle.sources, &bundle.settings());
    assert_eq!(list_domains(&analysis), ["n1,n3,n5", "n2,n4,n6,n8"]);
}

proptest! {
    #![proptest_config(build_seeded_config(100))]

    #[test]
    fn nodes_share_a_domain_exactly_if_their_fields_are_equal(
        fields in prop::collection::vec((0u32..3, 0u32..2), 1..9),
        noise in "[ -~]{0,40}",
    ) {
        let mut paste = String::new();
        for (index, &(cluster, clique)) in fields.iter().enumerate() {
            let uuid = format!("{cluster:08x}-0000-0000-0000-000000000000");
            paste += &format_clush_output(&format!("n{index}"), &format_domain(&uuid, clique));
        }
        paste += &format_clush_output("x", &format!("ClusterUUID : {noise}\n/sys/class/infiniband/{noise}\n"));
        let analysis = analyze_paste(&paste);
        let find_domain = |index: usize| {
            let mut domains = analysis.nvlink_domains.iter();
            domains.position(|names| names.contains(&format!("n{index}")))
        };
        for (index, field) in fields.iter().enumerate() {
            prop_assert_eq!(find_domain(index).is_some(), field.0 != 0);
            if field.0 != 0 {
                prop_assert_eq!(find_domain(index) == find_domain(0), *field == fields[0]);
            }
        }
    }
}
