//! Four nodes, each with two sockets of 16 cores, four GPUs and a NIC on each socket.

use gresmap::bundle::{BundleOptions, BundleScope, build_bundle};
use gresmap::document::Document;
use gresmap::report::{self, Job};
use gresmap::{Analysis, Session, Settings, Source, Timeline};

pub const CLUSTER: &str = "\
$ cat slurm.conf
ClusterName=lab
SlurmctldHost=ctl
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
TaskPlugin=task/affinity,task/cgroup
DefMemPerNode=64000
NodeName=vega[1-4] Sockets=2 CoresPerSocket=16 ThreadsPerCore=1 RealMemory=256000 Gres=gpu:4
PartitionName=main Nodes=ALL Default=YES
$ cat gres.conf
Name=gpu File=/dev/nvidia[0-1] Cores=0-15
Name=gpu File=/dev/nvidia[2-3] Cores=16-31
$ cat cgroup.conf
ConstrainDevices=yes
$ lscpu
Architecture: x86_64
Thread(s) per core: 1
Core(s) per socket: 16
Socket(s): 2
NUMA node0 CPU(s): 0-15
NUMA node1 CPU(s): 16-31
$ nvidia-smi topo -m
     GPU0 GPU1 GPU2 GPU3 mlx5_0 mlx5_1 CPU Affinity
GPU0 X NV4 NV4 NV4 PIX SYS 0-15
GPU1 NV4 X NV4 NV4 PIX SYS 0-15
GPU2 NV4 NV4 X NV4 SYS PIX 16-31
GPU3 NV4 NV4 NV4 X SYS PIX 16-31
$ nvidia-smi -q
GPU 0000:0A:00.0
    Minor Number : 0
GPU 0000:0B:00.0
    Minor Number : 1
GPU 0000:8A:00.0
    Minor Number : 2
GPU 0000:8B:00.0
    Minor Number : 3
";

/// One task with all CPUs and GPUs on each of two nodes.
pub const TWO_NODES: &str = "-N2 --ntasks-per-node=1 -c32 --gres=gpu:4";
pub const ONE_NODE: &str = "-N1 -n1 -c32 --gres=gpu:4";
/// One task for each GPU of two nodes.
pub const EIGHT_TASKS: &str = "-N2 --ntasks-per-node=4 -c8 --gres=gpu:4";

/// The directive is on line 2, and `body` starts on line 3.
pub fn format_script(options: &str, body: &str) -> String {
    format!("#!/bin/bash\n#SBATCH {options}\n{body}\n")
}

pub fn analyze_text(text: &str) -> Analysis {
    Analysis::of(&[Source::pasted(text)], &Settings::default())
}

pub fn predict_job(request: &str, analysis: &Analysis) -> Job {
    let timeline = Timeline::from_analysis(analysis);
    let outcome = timeline.scheduler(&analysis.cluster).predict(request);
    report::build_job(&outcome, &timeline, analysis)
}

/// Returns the bundle of `text` and `request`, as a link has it.
pub fn share_input(text: &str, request: &str, renames_hosts: bool) -> Document {
    let document = Document {
        requests: vec![request.to_owned()],
        ..Document::new(vec![Source::pasted(text)])
    };
    let options = BundleOptions {
        scope: BundleScope::Everything,
        renames_hosts,
    };
    build_bundle(&document, &Session::default(), options)
}

pub fn analyze_document(document: &Document) -> Analysis {
    Session::default().update(&document.sources, &document.settings())
}
