//! `DefMemPerGPU` beside a default per CPU.

use crate::assert_outcomes;
use crate::fixtures::Fixture;

/// The memory is enough for two jobs by the default per GPU, and for one by that per CPU.
const BOTH_DEFAULTS: Fixture = Fixture {
    slurm_conf: &[
        "SelectTypeParameters=CR_Core_Memory",
        "DefMemPerCPU=2000",
        "NodeName=n1 CPUs=8 RealMemory=2000 Gres=gpu:2",
        "PartitionName=gpu Nodes=n1 Default=YES DefMemPerGPU=1000",
    ],
    gres_conf: &["Name=gpu File=/dev/nvidia[0-1]"],
    topology_conf: &[],
};

#[test]
fn batch_job_needs_only_the_default_per_gpu() {
    assert_outcomes(
        "26.11",
        &BOTH_DEFAULTS,
        &[
            ("sbatch --gres=gpu:1", &["n1 cores 0 gpu:1(IDX:0)"]),
            ("sbatch --gres=gpu:1", &["n1 cores 1 gpu:1(IDX:1)"]),
        ],
    );
}
