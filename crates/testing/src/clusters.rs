//! Inputs for property tests: generated clusters with faults, and real samples.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use gresmap::{Release, Settings, Source};
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// The names of each kind of node start with one of these.
pub const NODE_PREFIXES: [&str; 3] = ["vega", "lyra", "mira"];
const PRODUCTS: [Product; 3] = [
    Product::new("NVIDIA A100-SXM4-80GB", "a100"),
    Product::new("NVIDIA L40S", "l40s"),
    Product::new("NVIDIA H100 80GB HBM3", "h100"),
];
const CORES_PER_SOCKET: usize = 4;
const SETTINGS: &str = "ClusterName=orion
SlurmctldHost=head
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
TaskPlugin=task/affinity,task/cgroup
DefMemPerCPU=100
";

/// Pairs of a pattern in slurm.conf or gres.conf, and the mistake that replaces it.
pub const MISTAKES: &[(&str, &str)] = &[
    ("RealMemory", "RealMemroy"),
    ("RealMemory", "Memory"),
    ("RealMemory=", "RealMemory=9"),
    ("RealMemory=8000", "RealMemory=7G"),
    ("Sockets=2", "Sockets=1"),
    ("Sockets=2", "CPUs=12 Sockets=2"),
    ("Sockets=2", "GPUs=4 Sockets=2"),
    ("Sockets=2", "Sockets 2"),
    ("ThreadsPerCore=2", "ThreadsPerCore=1"),
    (" CoresPerSocket", "\n  CoresPerSocket"),
    (" Gres=", " \\\n  Gres="),
    (" Gres=", "\u{a0}Gres="),
    ("Gres=gpu", "Gres=GPU"),
    ("Gres=gpu", "Gres=shard:8,gpu"),
    ("Gres=gpu:", "Gres=gpu:x"),
    (":2", ":4"),
    (":4", ":2"),
    (":4", ":8"),
    ("GresTypes=gpu\n", ""),
    ("GresTypes=gpu", "GresType=gpu"),
    ("GresTypes=gpu", "GresTypes=GPU"),
    ("GresTypes=gpu", "GresTypes=gpu,shard"),
    ("cons_tres", "cons_res"),
    ("cons_tres", "linear"),
    ("DefMemPerCPU", "FastSchedule=2\nDefMemPerCPU"),
    ("DefMemPerCPU", "MemLimitEnforce=yes\nDefMemPerCPU"),
    ("DefMemPerCPU", "Include more.conf\nDefMemPerCPU"),
    ("Default=YES", "Default=YES AllowUsers=user1"),
    ("Default=YES", "Default=YES AllowAccounts=physics"),
    ("AutoDetect=nvml", "AutoDetect=rsmi"),
    ("AutoDetect=nvml", "AutoDetect=nvlm"),
    ("Name=gpu", "Name=GPU"),
    ("Type=", "Type=tesla_"),
    ("Type=", "Typ="),
    ("File=", "Count=3 File="),
    ("File=", "Flags=nvidia_gpu_env File="),
    ("/dev/nvidia", "/dev/nvida"),
    ("/dev/nvidia0", "/dev/nvidia1"),
    ("/dev/nvidia1", "/dev/nvidia9"),
    ("Cores=0-3", "Cores=4-7"),
    ("Cores=0-3", "Cores=0-1"),
    ("Cores=4-7", "Cores=4-7,12-15"),
    ("Cores=4-7", "Cores=4, 5,6,7"),
    (" Cores=4-7", ""),
    ("Links=-1,4", "Links=4,-1"),
    ("Links=-1,4", "Links=-1,2"),
];

/// The files and settings of one input.
#[derive(Clone, Debug)]
pub struct ClusterInput {
    pub sources: Vec<Source>,
    pub settings: Settings,
}

#[derive(Clone, Copy, Debug)]
struct Product {
    name: &'static str,
    gres_type: &'static str,
}

/// The nodes of one kind that the hardware output names.
#[derive(Clone, Copy, Debug)]
enum HardwareCoverage {
    AllNodes,
    FirstNode,
    /// Only the last GPU of the first node is visible.
    InsideJob,
    Missing,
}

#[derive(Clone, Debug)]
struct NodeKind {
    node_count: usize,
    gpu_count: usize,
    product: Product,
    has_line_per_node: bool,
    has_reversed_minors: bool,
    uses_autodetect: bool,
    has_links: bool,
    coverage: HardwareCoverage,
}

#[derive(Clone, Debug)]
enum Fault {
    /// Replaces one occurrence of a pattern of [`MISTAKES`], or all of them.
    Replace {
        mistake: (&'static str, &'static str),
        occurrence: Option<Index>,
    },
    RemoveGresLine(Index),
    RepeatGresLine(Index),
    RemoveGresConf,
}

impl Product {
    const fn new(name: &'static str, gres_type: &'static str) -> Self {
        Self { name, gres_type }
    }
}

/// slurm.conf, gres.conf, cgroup.conf and hardware output, with up to three faults.
pub fn generate_faulty_cluster() -> impl Strategy<Value = ClusterInput> {
    let kinds = prop::collection::vec(generate_node_kind(), 1..=NODE_PREFIXES.len());
    let faults = prop::collection::vec(generate_fault(), 0..=3);
    let release = prop::option::weighted(0.8, select(Release::ALL.to_vec()));
    (kinds, faults, release).prop_map(|(kinds, faults, release)| {
        let mut sources = build_sources(&kinds);
        for fault in faults {
            fault.apply(&mut sources);
        }
        let settings = Settings {
            release,
            ..Settings::default()
        };
        ClusterInput { sources, settings }
    })
}

fn generate_node_kind() -> impl Strategy<Value = NodeKind> {
    let coverage = prop_oneof![
        6 => Just(HardwareCoverage::AllNodes),
        2 => Just(HardwareCoverage::FirstNode),
        1 => Just(HardwareCoverage::InsideJob),
        2 => Just(HardwareCoverage::Missing),
    ];
    (
        1usize..4,
        select(&[2usize, 4][..]),
        select(&PRODUCTS[..]),
        any::<bool>(),
        prop::bool::weighted(0.2),
        prop::bool::weighted(0.3),
        any::<bool>(),
        coverage,
    )
        .prop_map(|fields| NodeKind {
            node_count: fields.0,
            gpu_count: fields.1,
            product: fields.2,
            has_line_per_node: fields.3,
            has_reversed_minors: fields.4,
            uses_autodetect: fields.5,
            has_links: fields.6,
            coverage: fields.7,
        })
}

fn generate_fault() -> impl Strategy<Value = Fault> {
    prop_oneof![
        30 => (select(MISTAKES), any::<Option<Index>>())
            .prop_map(|(mistake, occurrence)| Fault::Replace { mistake, occurrence }),
        2 => any::<Index>().prop_map(Fault::RemoveGresLine),
        1 => any::<Index>().prop_map(Fault::RepeatGresLine),
        1 => Just(Fault::RemoveGresConf),
    ]
}

fn build_sources(kinds: &[NodeKind]) -> Vec<Source> {
    let mut slurm_conf = SETTINGS.to_owned();
    let mut gres_conf = "# The GPUs.\n".to_owned();
    let mut hardware = String::new();
    for (kind, prefix) in kinds.iter().zip(NODE_PREFIXES) {
        let hostlist = format!("{prefix}[1-{}]", kind.node_count);
        slurm_conf += &kind.format_node_lines(prefix, &hostlist);
        gres_conf += &kind.format_gres_lines(&hostlist);
        hardware += &kind.format_hardware(prefix, &hostlist);
    }
    slurm_conf += "PartitionName=main Nodes=ALL Default=YES\n";
    let mut sources = vec![
        Source::file("slurm.conf", slurm_conf),
        Source::file("gres.conf", gres_conf),
        Source::file("cgroup.conf", "ConstrainDevices=yes\n"),
    ];
    if !hardware.is_empty() {
        sources.push(Source::file("hardware.txt", hardware));
    }
    sources
}

impl NodeKind {
    fn format_node_lines(&self, prefix: &str, hostlist: &str) -> String {
        let attributes = format!(
            "Sockets=2 CoresPerSocket={CORES_PER_SOCKET} ThreadsPerCore=2 RealMemory=8000 \
             Gres=gpu:{}:{}",
            self.product.gres_type, self.gpu_count
        );
        if !self.has_line_per_node {
            return format!("NodeName={hostlist} {attributes}\n");
        }
        (1..=self.node_count)
            .map(|number| format!("NodeName={prefix}{number} {attributes} Weight={number}\n"))
            .collect()
    }

    fn format_gres_lines(&self, hostlist: &str) -> String {
        if self.uses_autodetect {
            return format!("NodeName={hostlist} AutoDetect=nvml\n");
        }
        let mut text = String::new();
        for index in 0..self.gpu_count {
            let first_core = self.get_socket(index) * CORES_PER_SOCKET;
            write!(
                text,
                "NodeName={hostlist} Name=gpu Type={} File=/dev/nvidia{} Cores={first_core}-{}",
                self.product.gres_type,
                self.get_minor(index),
                first_core + CORES_PER_SOCKET - 1
            )
            .unwrap();
            if self.has_links {
                let columns = self.list_link_columns(index, ["-1", "4", "0"]);
                write!(text, " Links={}", columns.join(",")).unwrap();
            }
            text.push('\n');
        }
        text
    }

    fn format_hardware(&self, prefix: &str, hostlist: &str) -> String {
        let first_node = format!("{prefix}1");
        let (label, first_index) = match self.coverage {
            HardwareCoverage::AllNodes => (hostlist, 0),
            HardwareCoverage::FirstNode => (first_node.as_str(), 0),
            HardwareCoverage::InsideJob => (first_node.as_str(), self.gpu_count - 1),
            HardwareCoverage::Missing => return String::new(),
        };
        let mut text = format!(
            "---------------\n{label}\n---------------\nArchitecture: x86_64\n\
             Thread(s) per core: 2\nCore(s) per socket: {CORES_PER_SOCKET}\nSocket(s): 2\n\
             NUMA node0 CPU(s): 0-3,8-11\nNUMA node1 CPU(s): 4-7,12-15\nMemTotal: 8400000 kB\n"
        );
        if first_index == 0 {
            text += &self.format_topology_matrix();
        }
        for index in first_index..self.gpu_count {
            writeln!(
                text,
                "GPU 0000:{}0:00.0\n    Product Name : {}\n    Minor Number : {}",
                index + 1,
                self.product.name,
                self.get_minor(index)
            )
            .unwrap();
        }
        text
    }

    fn format_topology_matrix(&self) -> String {
        let labels: Vec<String> = (0..self.gpu_count)
            .map(|index| format!("GPU{index}"))
            .collect();
        let mut text = format!("     {} CPU Affinity\n", labels.join(" "));
        for (index, label) in labels.iter().enumerate() {
            let columns = self.list_link_columns(index, ["X", "NV4", "SYS"]);
            let affinity = ["0-3,8-11", "4-7,12-15"][self.get_socket(index)];
            writeln!(text, "{label} {} {affinity}", columns.join(" ")).unwrap();
        }
        text
    }

    /// `words` has the text for the GPU itself, for its NVLink peer, and for any other GPU.
    fn list_link_columns(&self, index: usize, words: [&'static str; 3]) -> Vec<&'static str> {
        (0..self.gpu_count)
            .map(|other| words[(index ^ other).min(2)])
            .collect()
    }

    fn get_socket(&self, index: usize) -> usize {
        index * 2 / self.gpu_count
    }

    fn get_minor(&self, index: usize) -> usize {
        if self.has_reversed_minors {
            self.gpu_count - 1 - index
        } else {
            index
        }
    }
}

impl Fault {
    fn apply(self, sources: &mut Vec<Source>) {
        match self {
            Self::Replace {
                mistake,
                occurrence,
            } => {
                for source in &mut sources[..2] {
                    replace_pattern(&mut source.text, mistake, occurrence);
                }
            }
            Self::RemoveGresLine(index) => repeat_line(&mut sources[1], index, 0),
            Self::RepeatGresLine(index) => repeat_line(&mut sources[1], index, 2),
            Self::RemoveGresConf => sources.retain(|source| source.display_name() != "gres.conf"),
        }
    }
}

fn replace_pattern(text: &mut String, (pattern, mistake): (&str, &str), occurrence: Option<Index>) {
    let offsets: Vec<usize> = text
        .match_indices(pattern)
        .map(|(offset, _)| offset)
        .collect();
    match occurrence {
        Some(index) if !offsets.is_empty() => {
            let offset = *index.get(&offsets);
            text.replace_range(offset..offset + pattern.len(), mistake);
        }
        _ => *text = text.replace(pattern, mistake),
    }
}

/// Replaces one line of `source`, other than the first, with `count` copies.
fn repeat_line(source: &mut Source, index: Index, count: usize) {
    let mut lines: Vec<String> = source.text.split_inclusive('\n').map(From::from).collect();
    if lines.len() > 1 {
        let line = index.get_mut(&mut lines[1..]);
        *line = line.repeat(count);
        source.text = lines.concat();
    }
}

/// The path and the files of each directory two levels below `$GRESMAP_SAMPLES`, without JSON and
/// Markdown files. Empty if that variable is not set.
pub fn load_samples() -> Vec<(String, Vec<Source>)> {
    let Some(root) = env::var_os("GRESMAP_SAMPLES") else {
        return Vec::new();
    };
    let mut samples = Vec::new();
    for category in list_paths(Path::new(&root)) {
        for directory in list_paths(&category) {
            let sources: Vec<Source> = list_paths(&directory)
                .iter()
                .filter_map(|path| read_sample_file(path))
                .collect();
            if !sources.is_empty() {
                samples.push((directory.display().to_string(), sources));
            }
        }
    }
    samples
}

/// Sorted. Empty if `directory` is not a directory.
fn list_paths(directory: &Path) -> Vec<std::path::PathBuf> {
    let entries = fs::read_dir(directory).into_iter().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn read_sample_file(path: &Path) -> Option<Source> {
    let name = path.file_name()?.to_str()?;
    if name.ends_with(".json") || name.ends_with(".md") {
        return None;
    }
    let bytes = fs::read(path).ok()?;
    Some(Source::file(name, String::from_utf8_lossy(&bytes)))
}
