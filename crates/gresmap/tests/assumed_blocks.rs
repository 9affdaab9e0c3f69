//! What-ifs without node lines use the blocks of the generated topology file.

mod common;

use common::{analyze_for_release, generate_default_config, run_commands};
use gresmap::catalog::format_planned_source;
use gresmap::{Analysis, Scheduler, Source, report};

const RACK_JOB: &str = "-N18 --gres=gpu:4";

fn plan_nodes(model: &str, nodes: &str) -> Source {
    Source::pasted(format_planned_source(&model.parse().unwrap(), nodes).unwrap())
}

fn plan_two_racks() -> Source {
    plan_nodes("gb200-nvl72", "t[01-36]")
}

/// The nodes that `request` gets while `busy_nodes` have no free GPU. Empty if it does not start.
fn allocate_nodes(analysis: &Analysis, busy_nodes: &[&str], request: &str) -> Vec<String> {
    let mut scheduler = Scheduler::idle(&analysis.cluster);
    for name in busy_nodes {
        scheduler.submit(&format!("-w {name} --gres=gpu:4"));
    }
    let outcome = scheduler.predict(request);
    let job = report::build_job(&outcome, &run_commands(analysis, &[]), analysis);
    job.nodes.into_iter().map(|node| node.name).collect()
}

fn find_block_assumption(analysis: &Analysis) -> Option<&String> {
    let mut assumptions = analysis.assumptions.iter();
    assumptions.find(|text| text.contains("`topology/block`"))
}

#[test]
fn a_rack_sized_job_gets_an_idle_rack_or_waits() {
    let second_rack: Vec<String> = (19..=36).map(|number| format!("t{number}")).collect();
    for release in ["24.11", "26.11"] {
        let analysis = analyze_for_release(release, &[plan_two_racks()]);
        assert_eq!(allocate_nodes(&analysis, &["t01"], RACK_JOB), second_rack);
        assert_eq!(
            allocate_nodes(&analysis, &["t18", "t19"], RACK_JOB),
            [""; 0]
        );
        let assumption = find_block_assumption(&analysis).unwrap();
        assert!(assumption.ends_with("with 2 blocks."), "{assumption}");
    }
}

#[test]
fn nodes_without_a_domain_have_a_block_only_if_the_release_accepts_it() {
    let sources = [plan_two_racks(), plan_nodes("hgx-h100", "h[1-2]")];
    let request = "-N2 --gres=gpu:8";
    let analysis = analyze_for_release("26.11", &sources);
    assert_eq!(allocate_nodes(&analysis, &[], request), ["h1", "h2"]);
    let assumption = find_block_assumption(&analysis).unwrap();
    assert!(assumption.ends_with("with 3 blocks."), "{assumption}");

    let analysis = analyze_for_release("24.11", &sources);
    let assumption = find_block_assumption(&analysis).unwrap();
    assert!(assumption.contains("No block has `h[1-2]`"), "{assumption}");
    // The generator does not take the assumed blocks for the admin's, which would need no note.
    let topology_file = generate_default_config(&analysis).files.pop().unwrap();
    assert!(
        topology_file
            .text
            .contains("CHECK: a job runs on h[1-2] only if")
    );
}

#[test]
fn no_blocks_are_assumed_without_the_plugin_or_with_another_topology() {
    let flat_setting = Source::file("slurm.conf", "TopologyPlugin=topology/flat\n");
    for analysis in [
        analyze_for_release("23.02", &[plan_two_racks()]),
        analyze_for_release("26.11", &[plan_two_racks(), flat_setting]),
        analyze_for_release("26.11", &[plan_nodes("hgx-h100-4", "t[01-36]")]),
    ] {
        assert_eq!(find_block_assumption(&analysis), None);
        assert_eq!(
            allocate_nodes(&analysis, &["t18", "t19"], RACK_JOB).len(),
            18
        );
    }
}
