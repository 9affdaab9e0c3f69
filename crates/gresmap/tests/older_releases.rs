//! Findings and generated files for the releases that lack shards or a socket parameter.

mod common;

use common::*;
use gresmap::generate::{GeneratorOptions, SharedGres, SocketUnit, generate_config};

const RULE: &str = "needs-later-release";
const SHARDS: Replacements = &[
    ("GresTypes=gpu", "GresTypes=gpu,shard"),
    ("Gres=gpu:a100:4", "Gres=gpu:a100:4,shard:8"),
];

fn list_problems(release: &str, replacements: Replacements) -> Vec<&'static str> {
    get_problem_rules(&analyze_for_release(release, &build_fixture(replacements)))
}

#[test]
fn shards_are_reported_before_22_05() {
    assert_eq!(list_problems("20.11", SHARDS), [RULE]);
    assert_eq!(list_problems("21.08", SHARDS), [RULE]);
    assert!(list_problems("22.05", SHARDS).is_empty());
}

#[test]
fn ignored_socket_parameter_is_reported() {
    let numa: Replacements = &[(
        "GresTypes",
        "SlurmdParameters=numa_node_as_socket\nGresTypes",
    )];
    assert_eq!(list_problems("21.08", numa), [RULE]);
    assert!(list_problems("22.05", numa).is_empty());
    let l3: Replacements = &[("GresTypes", "SlurmdParameters=l3cache_as_socket\nGresTypes")];
    assert_eq!(list_problems("20.11", l3), [RULE]);
    assert!(!list_problems("21.08", l3).contains(&RULE));
}

#[test]
fn generator_leaves_out_what_the_release_lacks() {
    let options = GeneratorOptions {
        shared_gres: Some((SharedGres::Shard, 4)),
        socket_unit: Some(SocketUnit::NumaNode),
        ..GeneratorOptions::default()
    };
    for (release, is_supported) in [("21.08", false), ("22.05", true)] {
        let analysis = analyze_for_release(release, &build_fixture(&[]));
        let config = generate_config(&analysis, &options).unwrap();
        assert_eq!(config.is_complete, is_supported, "{release}");
        for name in ["shard", "numa_node_as_socket"] {
            assert_eq!(config.slurm_conf.contains(name), is_supported, "{release}");
            let comment = format!("INCOMPLETE: {name} is left out");
            assert_eq!(
                config.gres_conf.contains(&comment),
                !is_supported,
                "{release}"
            );
        }
    }
}
