//! No private text reaches a bundle, and no host name reaches one that renames hosts.

use std::sync::Arc;

use gresmap::Source;
use gresmap::bundle::{BundleScope, format_preview};
use gresmap::document::{Document, MapSelection};
use gresmap_testing::build_seeded_config;
use proptest::prelude::*;
use proptest::sample::Index;

use crate::common::*;
use crate::equivalence::{SCONTROL_OUTPUT, build_document};
use crate::results::{analyze_document, assert_same_results, share_document};
use gresmap_testing::clusters::{NODE_PREFIXES, generate_faulty_cluster, load_samples};

/// Each private value has the word "secret", or the number 987654.
const PRIVATE_LINES: [&str; 25] = [
    "# secret",
    "secret prose, from 10.98.76.54",
    "AccountingStoragePass=secret",
    "AccountingStoragePass=987654",
    "AccountingStoragePas=987654",
    "JobCompPass = secret secret 987654",
    "JobCompPass=\"secret secret\"",
    "JobCompParams=token=secret,secret",
    "AuthAltParameters=jwt_key=/secret/key",
    "StoragePass=x secret=secret",
    "ClusterName=secret",
    "SlurmctldHost=secret(10.98.76.54)",
    "SlurmctldAddr=10.98.76.54",
    "SlurmUser=secret",
    "Prolog=/home/secret/prolog",
    "Licenses=secret:4",
    "AccountingStorageTRES=gres/gpu,license/secret",
    "Include /home/secret/secret.conf",
    "DownNodes=x Reason=\"secret\"",
    "PartitionName=x AllowAccounts=987654,secret QOS=secret AllowGroups=secret",
    "secret@login1:/home/secret$ TOKEN=secret secret",
    "    Serial Number : 987654",
    "    GPU UUID : GPU-secret",
    "slurmd: error: user secret from 10.98.76.54 cannot read /home/secret",
    "Jan 08 00:09:09 secret slurmctld[1]: error: count underflow for secret",
];
const PRIVATE_TEXTS: [&str; 3] = ["secret", "987654", "10.98.76.54"];

#[track_caller]
fn assert_omits(document: &Document, renames_hosts: bool, texts: &[&str]) {
    for scope in [BundleScope::Cluster, BundleScope::Everything] {
        let bundle = share_document(document, scope, renames_hosts);
        let json = bundle.to_json().to_ascii_lowercase();
        for text in texts {
            assert!(
                !json.contains(text),
                "{text} is in:\n{}",
                format_preview(&bundle)
            );
        }
    }
}

fn insert_line(source: &mut Source, index: usize, line: &str) {
    let mut lines: Vec<&str> = source.text.lines().collect();
    // After a continuation, the line would be part of a value.
    let index = index % (lines.len() + 1);
    if index == 0 || !lines[index - 1].trim_end().ends_with('\\') {
        lines.insert(index, line);
    }
    source.text = lines.join("\n") + "\n";
}

proptest! {
    #![proptest_config(build_seeded_config(48))]

    #[test]
    fn faulty_cluster_loses_its_secrets_and_host_names(
        input in generate_faulty_cluster(),
        insertions in prop::collection::vec(any::<(Index, usize, Index)>(), 1..6),
    ) {
        let mut sources = input.sources;
        for (source_index, line_index, text_index) in insertions {
            let line = text_index.get::<&str>(&PRIVATE_LINES);
            insert_line(source_index.get_mut(&mut sources), line_index, line);
        }
        for source in &mut sources {
            source.name = Some(format!("/home/secret/{}", source.display_name()));
        }
        let mut document = build_document(sources, input.settings.release);
        document.before = document.sources.clone();
        assert_omits(&document, false, &[&PRIVATE_TEXTS[..], &["orion", "physics"]].concat());
        assert_omits(&document, true, &NODE_PREFIXES);
    }
}

#[test]
fn labels_named_after_a_host_alias_are_renamed() {
    let sources = build_fixture(&[
        (
            "Sockets=2",
            "NodeHostname=realbox[1-2] Features=realbox1 Sockets=2",
        ),
        ("PartitionName=main", "PartitionName=realbox"),
    ]);
    assert_omits(&Document::new(sources), true, &["realbox"]);
}

#[test]
fn samples_lose_their_secrets_and_host_names() {
    for (sample_index, (_, mut sources)) in load_samples().into_iter().enumerate() {
        let analysis = analyze_sources(&sources);
        for source in &mut sources {
            for (index, line) in PRIVATE_LINES.iter().enumerate() {
                insert_line(source, sample_index + index * 7, line);
            }
        }
        let document = Document::new(sources);
        assert_omits(&document, false, &PRIVATE_TEXTS);

        let bundle = share_document(
            &Document {
                sources: analysis.input.sources.clone(),
                ..document
            },
            BundleScope::Everything,
            true,
        );
        let preview = format_preview(&bundle);
        let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '-';
        for word in preview.split(is_separator) {
            let is_node = analysis.cluster.slurm_conf.node_index(word).is_some();
            assert!(
                !(is_node && analysis.has_node_definitions()),
                "{word} is in:\n{preview}"
            );
        }
    }
}

#[test]
fn hardware_output_loses_its_identifiers() {
    for output in [
        "GPU 0: NVIDIA A100 (UUID: GPU-secret)\n  MIG 1g.5gb Device 0: (UUID: MIG-secret)\n  MIG 1g.5gb Device 1: (UUID: MIG-GPU-secret/7/0)",
        "index, name, serial, uuid\n0, NVIDIA A100, 987654, GPU-secret",
        "<gpu id=\"0000:01:00.0\"><serial>987654</serial><uuid>secret</uuid><minor_number>0</minor_number></gpu>",
        "| NVIDIA-SMI 550.54 |\n|  0  Tesla T4  On  | 0000:0A:00.0 Off |  0 |\n|    0   N/A  N/A  987654  C  /home/secret/a.out  1MiB |",
        "Machine (P#0 total=1KB HostName=secret)\n  Package L#0\n    Core L#0 + PU L#0 (P#0)\n  Net L#0 (Address=secret) \"secret\"",
        "GPU[0] : Serial Number: 987654\nGPU[0] : PCI Bus: 0000:0C:00.0\nlrwx 1 secret secret 8 pci-0000:0c:00.0-render -> ../renderD128",
        "Architecture: x86_64\nBIOS Model name: secret\nSocket(s): 2",
        "   GPU0 CPU Affinity\nGPU0 X 0-3\nGPU0 of secret at 10.98.76.54 is slow",
        "bash: /home/secret/bin/nvidia-smi: No such file or directory",
    ] {
        let document = Document::new(vec![Source::pasted(output)]);
        assert!(!analyze_document(&document).profiles.is_empty(), "{output}");
        assert_same_results(&document);
        assert_omits(&document, false, &PRIVATE_TEXTS);
    }
}

#[test]
fn renaming_leaves_no_host_name_in_any_field() {
    let mut sources = build_fixture(&[
        (
            "Sockets=2",
            "NodeAddr=vega[1-2]-ib NodeHostname=vega[1-2] Features=vega1,fast,VegaRack,mira Sockets=2",
        ),
        (
            "ClusterName=lab",
            "ClusterName=lab\nTopologyPlugin=topology/tree\nSuspendExcNodes=vega1\nNodeSet=vegas Feature=VegaRack\nPartitionName=oldvega Nodes=vegas",
        ),
    ]);
    sources.extend([
        Source::file(
            "topology.conf",
            "SwitchName=vega-sw1 Nodes=vega[1-2]\nSwitchName=top Switches=vega-sw[1-1]\n",
        ),
        Source::file(
            "vega2.log",
            "slurmctld: error: Node vega7 appears to have a different slurm.conf than vega1\n",
        ),
        Source::pasted(SCONTROL_OUTPUT.replace("Reason=", "Reason=vega1 ")),
    ]);
    let document = Document {
        before: build_fixture(&[("vega[1-2]", "vega[1-2],lyra1")])
            .into_iter()
            .map(Arc::new)
            .collect(),
        matches: vec!["vega[1-2]".to_owned()],
        requests: vec![
            "-p oldvega -C 'VegaRack&fast' --prefer=vega1 -x vega1 --gpus=1".to_owned(),
            "#!/bin/sh\n#SBATCH -w vega2 -C mira\nsrun -w vega2 true".to_owned(),
        ],
        timeline: "# vega1 is flaky\nbusy mira3 gpus=0\nbusy lyra1 gpus=0\nlose vega1 0".to_owned(),
        map: Some(MapSelection::NodeGroup(vec![
            "vega1".to_owned(),
            "mira4".to_owned(),
        ])),
        ..Document::new(sources)
    };
    assert_same_results(&document);
    assert_omits(&document, true, &NODE_PREFIXES);
    let preview = format_preview(&share_document(&document, BundleScope::Everything, true));
    for expected in [
        ",fast,",
        "busy node01 gpus=0",
        "before the change",
        "node[02-03]",
        "srun --nodelist=node03",
    ] {
        assert!(
            preview.contains(expected),
            "{expected} is not in:\n{preview}"
        );
    }
}

#[test]
fn placeholders_differ_from_the_real_names() {
    let document = Document::new(build_fixture(&[("vega[1-2]", "node[02-03]")]));
    assert_same_results(&document);
    assert_omits(&document, true, &["node02", "node03", "node["]);
}

#[test]
fn renaming_replaces_the_rack_in_a_host_name() {
    let document = Document::new(build_fixture(&[(
        "vega[1-2]",
        "cpn-d07-[1-2] Features=d07,ib",
    )]));
    assert_omits(&document, true, &["cpn", "d07"]);
}

#[test]
fn output_of_slurmd_loses_its_uptime() {
    let output = "NodeName=vega3 CPUs=24 SocketsPerBoard=2 CoresPerSocket=12 ThreadsPerCore=1\n\
                  UpTime=3-01:15:09\n";
    for (prompt, removed_text) in [
        ("admin@login:~$ ssh vega3 slurmd -C\n", "uptime"),
        ("", "01:15"),
    ] {
        let document = Document::new(vec![Source::pasted(format!("{prompt}{output}"))]);
        assert_same_results(&document);
        assert_omits(&document, false, &[removed_text]);
    }
}
