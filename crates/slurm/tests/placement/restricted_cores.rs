//! `RestrictedCoresPerGPU` for exclusive jobs and for shards.

use crate::assert_outcomes;
use crate::fixtures::Fixture;

const SHARDS: Fixture = Fixture {
    slurm_conf: &[
        "GresTypes=gpu,shard",
        "NodeName=n[1-3] Sockets=1 CoresPerSocket=12 ThreadsPerCore=1 Gres=gpu:8,shard:32 RestrictedCoresPerGPU=1",
    ],
    gres_conf: &[
        "Name=gpu File=/dev/nvidia[0-7] Cores=0-11",
        "Name=shard Count=32",
    ],
    topology_conf: &[],
};

/// With one GPU, a job has 10 cores on the GPUs' socket of n1.
const RESTRICTED_FIRST_NODE: Fixture = Fixture {
    slurm_conf: &[
        "NodeName=n1 Sockets=2 CoresPerSocket=16 ThreadsPerCore=1 Gres=gpu:4 RestrictedCoresPerGPU=2",
        "NodeName=n[2-3] Sockets=2 CoresPerSocket=12 ThreadsPerCore=1 Gres=gpu:3",
    ],
    gres_conf: &[
        "NodeName=n1 Name=gpu File=/dev/nvidia[0-3] Cores=0-15",
        "NodeName=n[2-3] Name=gpu File=/dev/nvidia[0-2]",
    ],
    topology_conf: &[],
};

#[test]
fn shards_get_restricted_cores_since_25_11() {
    for (release, core) in [("24.11", 8), ("26.11", 5)] {
        let expected = format!("n1 cores {core} shard:3(3/4,0/4,0/4,0/4,0/4,0/4,0/4,0/4)");
        assert_outcomes(release, &SHARDS, &[("salloc --gres=shard:3", &[&expected])]);
    }
}

#[test]
fn exclusive_job_is_planned_with_restricted_cores_of_requested_gpus() {
    for (release, expected) in [
        ("24.11", "n1 cores 0-31 gpu:4(IDX:0-3)"),
        ("26.11", "n2 cores 0-23 gpu:3(IDX:0-2)"),
    ] {
        let command = "salloc --exclusive --gres=gpu:1 -c12";
        assert_outcomes(release, &RESTRICTED_FIRST_NODE, &[(command, &[expected])]);
    }
}
