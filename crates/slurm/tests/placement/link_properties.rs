//! `enforce-links` on random link matrices, against a search of every subset of the GPUs.

use gresmap_slurm::{Cluster, Release, Scheduler};
use gresmap_testing::build_seeded_config;
use itertools::Itertools;
use proptest::prelude::*;

const GPU_COUNT: usize = 8;
const SLURM_CONF: &str = "NodeName=n1 Sockets=2 CoresPerSocket=4 Gres=gpu:8";

/// `links` has a flag for each ordered pair, of which only the ascending pairs are used.
fn is_linked(links: &[bool], first: usize, second: usize) -> bool {
    links[first.min(second) * GPU_COUNT + first.max(second)]
}

fn is_linked_set(links: &[bool], gpus: &[usize]) -> bool {
    let mut pairs = gpus.iter().array_combinations();
    pairs.all(|[&first, &second]| is_linked(links, first, second))
}

fn format_gres_line(links: &[bool], gpu: usize) -> String {
    let cores = if gpu < GPU_COUNT / 2 { "0-3" } else { "4-7" };
    let get_column = |peer| {
        if peer == gpu {
            -1
        } else {
            i32::from(is_linked(links, gpu, peer))
        }
    };
    let row = (0..GPU_COUNT).map(get_column).join(",");
    format!("Name=gpu File=/dev/nvidia{gpu} Cores={cores} Links={row}\n")
}

proptest! {
    #![proptest_config(build_seeded_config(256))]

    #[test]
    fn job_gets_a_linked_set_exactly_if_one_is_free(
        links in prop::collection::vec(any::<bool>(), GPU_COUNT * GPU_COUNT),
        gpu_counts in prop::collection::vec(1..5usize, 3),
    ) {
        let gres_conf: String = (0..GPU_COUNT).map(|gpu| format_gres_line(&links, gpu)).collect();
        let cluster = Cluster::of_texts(SLURM_CONF, &gres_conf, None, Release::V26_11);
        let mut scheduler = Scheduler::idle(&cluster);
        let mut free_gpus = (0..GPU_COUNT).collect_vec();
        for gpu_count in gpu_counts {
            let mut subsets = free_gpus.iter().copied().combinations(gpu_count);
            let has_free_set = subsets.any(|gpus| is_linked_set(&links, &gpus));
            let command = format!("salloc --gres=gpu:{gpu_count} --gres-flags=enforce-links");
            let outcome = scheduler.submit(&command);
            prop_assert_eq!(!outcome.grants().is_empty(), has_free_set);
            for allocation in outcome.grants() {
                let gpus = allocation.gpu_indexes(&cluster).iter().map(|gpu| gpu.0 as usize).collect_vec();
                prop_assert_eq!(gpus.len(), gpu_count);
                prop_assert!(is_linked_set(&links, &gpus));
                free_gpus.retain(|gpu| !gpus.contains(gpu));
            }
        }
    }
}
