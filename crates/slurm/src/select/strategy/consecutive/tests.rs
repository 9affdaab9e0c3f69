//! Checks that incremental retries select the same nodes as retries from scratch.

use gresmap_testing::build_seeded_config;
use proptest::prelude::*;

use super::best_fit::BestFit;
use crate::job::Job;
use crate::limits::EligibleNodes;
use crate::select::strategy::passes::{PassStrategy, retry_from_scratch};
use crate::select::strategy::remaining::SelectedNode;
use crate::select::strategy::search::NodeSearch;
use crate::select::strategy::selector::NodeSelector;
use crate::state::NodeUsageTable;
use crate::{Cluster, NodeId, Release, Request, Scheduler};

const SLURM_CONF: &str = "\
NodeName=a[1-14] Sockets=2 CoresPerSocket=8 Gres=gpu:4
NodeName=b[1-14] Sockets=2 CoresPerSocket=4 Gres=gpu:4";

const GRES_CONF: &str = "\
NodeName=a[1-14] Name=gpu File=/dev/nvidia[0-3] Cores=0-7
NodeName=b[1-14] Name=gpu File=/dev/nvidia[0-3] Cores=4-7";

/// The nodes and their CPU counts that `run_passes` selects for `command`.
fn select_nodes(
    command: &str,
    cluster: &Cluster,
    usage_table: &NodeUsageTable,
    run_passes: impl Fn(&mut NodeSearch) -> Option<Vec<SelectedNode>>,
) -> Option<Vec<(NodeId, u64)>> {
    let request = Request::parse(command).expect("the command is valid");
    let slurm_conf = &cluster.slurm_conf;
    let features = cluster.release.features();
    let job = Job::new(&request, 0, &slurm_conf.partitions[0], slurm_conf, features).ok()?;
    let mut decisions = Vec::new();
    let eligible_nodes =
        EligibleNodes::resolve(&job, &request, Vec::new(), cluster, &mut decisions).ok()?;
    let mut selector = NodeSelector::new(&job, &eligible_nodes, cluster, usage_table, false);
    let nodes = run_passes(&mut NodeSearch::new(&mut selector, &mut Vec::new()))?;
    let cpu_counts = nodes.iter().map(|node| (node.node_index, node.cpu_count));
    Some(cpu_counts.collect())
}

prop_compose! {
    fn generate_command()(
        node_count in 2..5,
        tasks_per_node in 1..4,
        cpus_per_task in 1..7,
        gpus_per_node in 1..5,
        is_per_job in any::<bool>(),
    ) -> String {
        let gres_option = if is_per_job {
            format!("--gpus={}", gpus_per_node * node_count)
        } else {
            format!("--gres=gpu:{gpus_per_node}")
        };
        let task_count = node_count * tasks_per_node;
        format!("-N{node_count} -n{task_count} -c{cpus_per_task} {gres_option}")
    }
}

proptest! {
    #![proptest_config(build_seeded_config(256))]

    #[test]
    fn incremental_retries_match_retries_from_scratch(
        commands in prop::collection::vec(generate_command(), 1..25),
    ) {
        let cluster = Cluster::of_texts(SLURM_CONF, GRES_CONF, None, Release::default());
        prop_assert!(cluster.release.features().retries_node_by_node);
        let mut scheduler = Scheduler::idle(&cluster);
        for command in commands {
            let usage_table = scheduler.state().current_usage();
            let expected = select_nodes(&command, &cluster, usage_table, |search| {
                retry_from_scratch(&BestFit, search)
            });
            let actual = select_nodes(&command, &cluster, usage_table, |search| {
                BestFit.run_relaxed_passes(search)
            });
            prop_assert_eq!(actual, expected, "{}", command);
            scheduler.submit(&command);
        }
    }
}
