//! A paste is split into files that give the same analysis, and new files supersede old versions.

mod common;

use std::sync::Arc;

use Relation::{ExcerptOf, Supersedes, Unrelated};
use common::*;
use gresmap::bundle::{BundleOptions, BundleScope, build_bundle};
use gresmap::document::Document;
use gresmap::files::{InputMethod, Relation, relate_versions};
use gresmap::paste::split_paste;
use gresmap::{Input, Session, Source, text};
use gresmap_testing::build_seeded_config;
use gresmap_testing::clusters::{generate_faulty_cluster, load_samples};
use proptest::prelude::*;

/// The nodes, the rules of the findings, and the generated gres.conf. A repair is reported once for
/// each source, so repeated rules count once.
fn describe_analysis(sources: &[Source]) -> String {
    let analysis = analyze_sources(sources);
    let mut rules = list_rules(&analysis);
    rules.sort_unstable();
    rules.dedup();
    let generated = gresmap::generate::generate_config(&analysis, &Default::default());
    let gres_conf = generated.map(|config| config.gres_conf);
    format!(
        "{}\n{rules:?}\n{gres_conf:?}",
        text::format_nodes(&analysis)
    )
}

/// Joins `files` as they are pasted: directly, under prompts, in fences and with CRLF.
fn list_pastes(files: &[Source]) -> Vec<String> {
    let join_files = |format_file: fn(&str, &str) -> String| -> String {
        let files = files.iter();
        files
            .map(|file| format_file(file.display_name(), file.text.trim_end()))
            .collect()
    };
    let plain = join_files(|_, text| format!("{text}\n"));
    vec![
        plain.replace('\n', "\r\n"),
        plain,
        join_files(|name, text| format!("[root@head ~]# cat /etc/slurm/{name}\n{text}\n")),
        join_files(|name, text| format!("# cat {name}\n{text}\n\n")),
        join_files(|name, text| format!("This is our {name} as it is now:\n```\n{text}\n```\n")),
    ]
}

fn parse_input(sources: &[Source]) -> Input {
    let sources: Vec<_> = sources.iter().cloned().map(Arc::new).collect();
    Input::parse(&sources, &Input::default())
}

fn list_titles(paste: &str) -> Vec<String> {
    let input = parse_input(&split_paste(paste));
    let indexes = 0..input.sources.len();
    indexes
        .map(|index| input.summarize_source(index).title)
        .collect()
}

fn find_pasted_versions(existing: &[Source], paste: &str) -> Vec<Relation> {
    let added = parse_input(&split_paste(paste));
    relate_versions(&parse_input(existing), &added, InputMethod::Pasted)
}

fn find_opened_version(existing: Source, added: Source) -> Relation {
    let existing = parse_input(&[existing]);
    relate_versions(&existing, &parse_input(&[added]), InputMethod::Opened)[0]
}

#[test]
fn a_lone_file_keeps_every_byte() {
    let text = format!("\n# Top\n{SLURM_CONF}\n# Epilog=/bin/true").replace('\n', "\r\n");
    assert_eq!(split_paste(&text), [Source::pasted(&text)]);
}

#[test]
fn a_printed_file_has_its_path_and_loses_its_prompts() {
    let paste = format!(
        "[root@ctl ~]# cat /etc/slurm/slurm.conf\n{SLURM_CONF}# End\n\
         # cat gres.conf\n{GRES_CONF}[root@ctl ~]# "
    );
    let expected = [
        Source::file("/etc/slurm/slurm.conf", format!("{SLURM_CONF}# End\n")),
        Source::file("gres.conf", GRES_CONF),
    ];
    assert_eq!(split_paste(&paste), expected);
}

#[test]
fn each_output_is_a_file_unless_it_depends_on_an_earlier_header() {
    let separate = ["lscpu", "MemTotal", "nvidia-smi topo -m", "nvidia-smi -q"];
    assert_eq!(list_titles(HARDWARE), separate);
    let fleet = format_clush_output("vega1", HARDWARE) + &format_clush_output("vega2", HARDWARE);
    let by_node = ["vega1: hardware", "vega2: hardware"];
    assert_eq!(list_titles(&fleet), by_node);
}

#[test]
fn a_file_that_needs_repair_stays_a_paste() {
    let quoted = prefix_lines("> ", SLURM_CONF);
    assert_eq!(split_paste(&quoted), [Source::pasted(&quoted)]);
}

#[test]
fn a_pasted_file_supersedes_the_file_of_its_kind() {
    let fixture = build_fixture(&[]);
    assert_eq!(find_pasted_versions(&fixture, SLURM_CONF), [Supersedes(0)]);
    assert_eq!(
        find_pasted_versions(&fixture, "AutoDetect=nvml"),
        [Supersedes(1)]
    );
}

#[test]
fn an_excerpt_supersedes_only_an_excerpt_with_the_same_subject() {
    let node_line = "NodeName=vega[1-2] CPUs=4";
    assert_eq!(
        find_pasted_versions(&build_fixture(&[]), node_line),
        [Unrelated]
    );
    let excerpt = [Source::pasted(node_line)];
    assert_eq!(find_pasted_versions(&excerpt, SLURM_CONF), [Supersedes(0)]);
    assert_eq!(
        find_pasted_versions(&excerpt, "NodeName=n9 CPUs=4"),
        [Unrelated]
    );
}

#[test]
fn the_head_of_a_slurm_conf_supersedes_nothing() {
    let head = "$ head -2 slurm.conf\nClusterName=lab\nSlurmctldHost=ctl\n";
    assert_eq!(
        find_pasted_versions(&build_fixture(&[]), head),
        [ExcerptOf(0)]
    );
}

#[test]
fn a_gres_conf_supersedes_one_whose_host_lists_overlap() {
    let existing = [Source::pasted("NodeName=n[1-2] Name=gpu File=/dev/nvidia0")];
    let corrected = "NodeName=n[1-4] Name=gpu File=/dev/nvidia0";
    assert_eq!(find_pasted_versions(&existing, corrected), [Supersedes(0)]);
}

#[test]
fn gres_confs_from_two_nodes_give_the_same_in_two_pastes_as_in_one() {
    let first = format!("{SLURM_CONF}[root@vega1 ~]# cat /etc/slurm/gres.conf\n{GRES_CONF}");
    let second = "[root@vega2 ~]# cat gres.conf\nName=gpu Type=a100 File=/dev/nvidia0\n";
    let mut sources = split_paste(&first);
    assert_eq!(sources[1].text, GRES_CONF);
    assert_eq!(
        describe_analysis(&sources),
        describe_analysis(&[Source::pasted(&first)])
    );
    assert_eq!(find_pasted_versions(&sources, second), [Unrelated]);

    sources.extend(split_paste(second));
    let expected = describe_analysis(&[Source::pasted(first + second)]);
    assert_eq!(describe_analysis(&sources), expected);

    let options = BundleOptions {
        scope: BundleScope::Everything,
        renames_hosts: true,
    };
    let bundle = build_bundle(&Document::new(sources), &Session::default(), options);
    assert!(!bundle.to_json().contains("vega"));
    let shared = Session::default().update(&bundle.sources, &bundle.settings());
    let states: Vec<_> = shared
        .list_node_statuses()
        .iter()
        .map(|status| status.state_name())
        .collect();
    assert_eq!(states, ["up", "invalid"]);
}

#[test]
fn a_gres_conf_for_other_nodes_supersedes_nothing() {
    let mut existing = build_fixture(&[]);
    existing[1].name = Some("vega1/gres.conf".to_owned());
    assert_eq!(find_pasted_versions(&existing, GRES_CONF), [Unrelated]);
    existing[1] = Source::file("gres.conf", "NodeName=vega1 Name=gpu File=/dev/nvidia0");
    let other_line = "NodeName=vega2 Name=gpu File=/dev/nvidia0";
    assert_eq!(find_pasted_versions(&existing, other_line), [Unrelated]);
}

#[test]
fn hardware_output_supersedes_only_that_of_the_same_node() {
    let smaller = HARDWARE.replace("8400000", "4200000");
    let open = |name: &str, old: &str, new: &str| {
        find_opened_version(Source::file(name, old), Source::file(name, new))
    };
    assert_eq!(open("vega1/topo.txt", HARDWARE, &smaller), Supersedes(0));
    assert_eq!(open("topo.txt", HARDWARE, &smaller), Unrelated);
    assert_eq!(open("topo.txt", HARDWARE, HARDWARE), Supersedes(0));
    let labelled = |node, text| format_clush_output(node, text);
    let first = labelled("vega1", HARDWARE);
    assert_eq!(
        open("topo.txt", &first, &labelled("vega1", &smaller)),
        Supersedes(0)
    );
    assert_eq!(
        open("topo.txt", &first, &labelled("vega2", HARDWARE)),
        Unrelated
    );
}

#[test]
fn a_directory_that_is_a_host_list_assigns_hardware_to_its_nodes() {
    let mut sources = build_fixture(&[]);
    sources[3].name = Some("vega[1-2]/hardware.txt".to_owned());
    assert_eq!(
        analyze_sources(&sources).profiles[0].node_names,
        ["vega1", "vega2"]
    );
}

#[test]
fn split_samples_give_the_analysis_of_the_paste() {
    let mut samples = load_samples();
    samples.push(("fixture".to_owned(), build_fixture(&[])));
    let mut differences = Vec::new();
    for (name, files) in samples {
        for (index, paste) in list_pastes(&files).into_iter().enumerate() {
            let actual = describe_analysis(&split_paste(&paste));
            let expected = describe_analysis(&[Source::pasted(paste)]);
            let mut lines = actual.lines().zip(expected.lines());
            if actual != expected {
                let lines = lines.find(|(actual, expected)| actual != expected);
                differences.push(format!("{name}, paste {index}: {lines:?}"));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

proptest! {
    #![proptest_config(build_seeded_config(48))]

    #[test]
    fn split_clusters_give_the_analysis_of_the_paste(cluster in generate_faulty_cluster()) {
        for paste in list_pastes(&cluster.sources) {
            let actual = describe_analysis(&split_paste(&paste));
            prop_assert_eq!(actual, describe_analysis(&[Source::pasted(&paste)]), "{}", paste);
        }
    }
}
