//! Reads `scontrol --json show node`, `partition` and `job`, from Slurm 23.02 on.

use gresmap_base::{Line, Span};
use itertools::Itertools;
use serde_json::{Map, Value};

use super::drained_tres::{DRAINED_TRES_KEY, DrainedTres, TresSelection};
use super::entity::Entity;
use super::gres_usage::GresUsage;
use super::job::{JobNode, JobSnapshot, SocketCore};
use super::listing::ValueMapper;
use super::node::NodeSnapshot;
use super::queue::QueuedJob;
use super::record::OwnedRecord;
use super::settings::format_partition_line;
use super::snapshot::{ClusterSnapshot, SnapshotGap};

/// The array that holds the items of one entity.
struct Collection {
    name: &'static str,
    entity: Entity,
    /// An item without this key is from another program.
    required_key: &'static str,
    /// The JSON pointer of each value, and its key in scontrol's text.
    keys_by_pointer: &'static [(&'static str, &'static str)],
}

const COLLECTIONS: [Collection; 3] = [
    Collection {
        name: "nodes",
        entity: Entity::Node,
        required_key: "Sockets",
        keys_by_pointer: &[
            ("/name", "NodeName"),
            ("/cpus", "CPUTot"),
            ("/sockets", "Sockets"),
            ("/cores", "CoresPerSocket"),
            ("/threads", "ThreadsPerCore"),
            ("/real_memory", "RealMemory"),
            ("/specialized_memory", "MemSpecLimit"),
            ("/specialized_cores", "CoreSpecCount"),
            ("/specialized_cpus", "CPUSpecList"),
            ("/res_cores_per_gpu", "RestrictedCoresPerGPU"),
            ("/weight", "Weight"),
            ("/active_features", "ActiveFeatures"),
            ("/partitions", "Partitions"),
            ("/gres", "Gres"),
            ("/gres_used", "GresUsed"),
            ("/state", "State"),
            ("/reason", "Reason"),
            ("/alloc_cpus", "CPUAlloc"),
            ("/alloc_memory", "AllocMem"),
            ("/drained_tres", DRAINED_TRES_KEY),
            ("/max_drained_tres", "MaxDrainedTres"),
        ],
    },
    Collection {
        name: "partitions",
        entity: Entity::Partition,
        required_key: "Nodes",
        keys_by_pointer: &[
            ("/name", "PartitionName"),
            ("/nodes/configured", "Nodes"),
            ("/partition/state", "State"),
            ("/partition/oversubscribe", "OverSubscribe"),
            ("/priority/tier", "PriorityTier"),
            ("/defaults/partition_memory_per_cpu", "DefMemPerCPU"),
            ("/defaults/partition_memory_per_node", "DefMemPerNode"),
            ("/maximums/partition_memory_per_cpu", "MaxMemPerCPU"),
            ("/maximums/partition_memory_per_node", "MaxMemPerNode"),
            ("/maximums/cpus_per_node", "MaxCPUsPerNode"),
            ("/maximums/cpus_per_socket", "MaxCPUsPerSocket"),
            ("/maximums/nodes", "MaxNodes"),
            ("/maximums/time", "MaxTime"),
            ("/minimums/nodes", "MinNodes"),
        ],
    },
    Collection {
        name: "jobs",
        entity: Entity::Job,
        required_key: "JobState",
        keys_by_pointer: &[
            ("/job_id", "JobId"),
            ("/job_state", "JobState"),
            ("/partition", "Partition"),
            ("/user_name", "UserId"),
            ("/account", "Account"),
            ("/qos", "QOS"),
            ("/tres_per_node", "TresPerNode"),
            ("/array_job_id", "ArrayJobId"),
            ("/array_task_id", "ArrayTaskId"),
            ("/array_task_string", "ArrayTaskId"),
            ("/het_job_id", "HetJobId"),
            ("/het_job_offset", "HetJobOffset"),
            ("/state_reason", "Reason"),
            ("/priority", "Priority"),
            ("/dependency", "Dependency"),
            ("/time_limit", "TimeLimit"),
            ("/start_time", "StartTime"),
            ("/end_time", "EndTime"),
            ("/nodes", "NodeList"),
            ("/scheduled_nodes", "SchedNodeList"),
            ("/required_nodes", "ReqNodeList"),
            ("/excluded_nodes", "ExcNodeList"),
            ("/resv_name", "Reservation"),
            ("/features", "Features"),
            ("/prefer", "Prefer"),
            ("/node_count", "NumNodes"),
            ("/max_nodes", "MaxNodes"),
            ("/cpus", "NumCPUs"),
            ("/tasks", "NumTasks"),
            ("/cpus_per_task", "CPUs/Task"),
            ("/tasks_per_node", "NtasksPerNode"),
            ("/tasks_per_socket", "NtasksPerSocket"),
            ("/tasks_per_core", "NtasksPerCore"),
            ("/tasks_per_tres", "NtasksPerTRES"),
            ("/sockets_per_node", "Socks/Node"),
            ("/cores_per_socket", "Cores"),
            ("/threads_per_core", "Threads"),
            ("/minimum_cpus_per_node", "MinCPUsNode"),
            ("/memory_per_node", "MinMemoryNode"),
            ("/memory_per_cpu", "MinMemoryCPU"),
            ("/minimum_tmp_disk_per_node", "MinTmpDiskNode"),
            ("/tres_alloc_str", "AllocTRES"),
            ("/tres_per_job", "TresPerJob"),
            ("/tres_per_socket", "TresPerSocket"),
            ("/tres_per_task", "TresPerTask"),
            ("/cpus_per_tres", "CpusPerTres"),
            ("/memory_per_tres", "MemPerTres"),
            ("/shared", "Shared"),
            ("/contiguous", "Contiguous"),
            ("/flags", "Flags"),
        ],
    },
];
/// The keys for which 0 is a value.
const ZERO_KEYS: [&str; 3] = ["Weight", "ArrayTaskId", "MinMemoryNode"];

/// The arrays of a job's nodes: from 24.05, and before.
const JOB_NODE_POINTERS: [&str; 2] = [
    "/job_resources/nodes/allocation",
    "/job_resources/allocated_nodes",
];
/// The version: from 23.11, and before.
const VERSION_POINTERS: [&str; 2] = ["/meta/slurm/release", "/meta/Slurm/release"];

/// Whether `line` starts a document whose first key is one that scontrol prints first.
pub(super) fn is_document_start(line: &str, next_line: &str) -> bool {
    let Some(rest) = line.trim().strip_prefix('{') else {
        return false;
    };
    let first_member = if rest.is_empty() { next_line } else { rest };
    let Some((key, value)) = first_member.split_once(':') else {
        return false;
    };
    match key.trim() {
        r#""nodes""# | r#""partitions""# | r#""jobs""# => value.trim_start().starts_with('['),
        r#""meta""# => value.trim_start().starts_with('{'),
        _ => false,
    }
}

pub(super) fn accepts_continuation(line: &str) -> bool {
    line.trim_start().starts_with(['"', '{', '}', ']'])
}

/// Returns `None` if the document is truncated or otherwise invalid.
pub(super) fn parse_document(lines: &[Line]) -> Option<ClusterSnapshot> {
    let document = parse_value(lines)?;
    let span = lines.first()?.span();
    let mut snapshot = ClusterSnapshot {
        version: find_version(&document).map(str::to_owned),
        ..ClusterSnapshot::default()
    };
    for collection in &COLLECTIONS {
        for item in list_items(&document[collection.name]) {
            let mut record = build_record(collection, item, span);
            if !record.has_key(collection.required_key) {
                continue;
            }
            match collection.entity {
                Entity::Node => {
                    let record = record.as_record();
                    snapshot.nodes.extend(NodeSnapshot::from_record(&record));
                    snapshot
                        .drained_tres
                        .extend(DrainedTres::list_from_record(&record));
                }
                Entity::Partition => {
                    if is_default_partition(item) {
                        record.add_field("Default", "YES");
                    }
                    snapshot
                        .partition_lines
                        .push(format_partition_line(&record.as_record()));
                    snapshot.add_gap(SnapshotGap::PartitionSettings);
                }
                _ => {
                    snapshot
                        .queue
                        .extend(QueuedJob::from_record(&record.as_record(), false));
                    if let Some(mut job) = JobSnapshot::from_record(&record.as_record()) {
                        job.nodes = parse_job_nodes(item);
                        snapshot.jobs.push(job);
                    }
                }
            }
        }
    }
    Some(snapshot)
}

/// Returns the document on one line, with only the values that are read.
pub(super) fn rewrite_document(lines: &[Line], map_value: ValueMapper) -> String {
    rewrite_collections(lines, |_| true, map_value)
}

/// Reduces scontrol's JSON in `lines` to the values of nodes and partitions that are read.
pub fn rewrite_without_jobs(lines: &[Line], map_value: ValueMapper) -> String {
    rewrite_collections(lines, |entity| entity != Entity::Job, map_value)
}

fn rewrite_collections(
    lines: &[Line],
    is_kept: fn(Entity) -> bool,
    map_value: ValueMapper,
) -> String {
    let Some(document) = parse_value(lines) else {
        return r#"{"nodes": ["#.to_owned();
    };
    let mut rewritten = Value::Null;
    if let Some(version) = find_version(&document) {
        insert_value(&mut rewritten, VERSION_POINTERS[0], version.into());
    }
    for collection in &COLLECTIONS {
        let items = list_items(&document[collection.name]).iter();
        rewritten[collection.name] = items
            .filter(|_| is_kept(collection.entity))
            .map(|item| rewrite_item(collection, item, map_value))
            .collect();
    }
    rewritten.to_string()
}

fn rewrite_item(collection: &Collection, item: &Value, map_value: ValueMapper) -> Value {
    let mut rewritten = Value::Object(Map::new());
    for (pointer, key) in collection.keys_by_pointer {
        if let Some(text) = item
            .pointer(pointer)
            .and_then(|value| format_value(key, value))
        {
            insert_value(
                &mut rewritten,
                pointer,
                map_value(collection.entity, key, &text).into(),
            );
        }
    }
    if let Some(mode) = find_submitted_sharing(item)
        && rewritten["shared"].is_null()
    {
        rewritten["shared"] = mode.into();
    }
    if is_default_partition(item) && collection.entity == Entity::Partition {
        rewritten["flags"] = vec!["DEFAULT"].into();
    }
    if let Some(nodes) = find_job_nodes(item) {
        let rewrite_node = |node: &Value| {
            let mut kept = Value::Null;
            kept["name"] = map_value(Entity::Job, "Nodes", get_node_name(node)).into();
            for key in ["sockets", "memory", "memory_allocated"] {
                kept[key] = node[key].clone();
            }
            kept
        };
        insert_value(
            &mut rewritten,
            JOB_NODE_POINTERS[0],
            list_items(nodes).iter().map(rewrite_node).collect(),
        );
        rewritten["gres_detail"] = item["gres_detail"].clone();
    }
    rewritten
}

/// Each component of `pointer` must be absent from `root`, or be an object.
fn insert_value(root: &mut Value, pointer: &str, value: Value) {
    let mut parent = root;
    for key in pointer.split('/').skip(1) {
        parent = &mut parent[key];
    }
    *parent = value;
}

/// Merges the consecutive documents in `lines`. Other text after them is ignored.
fn parse_value(lines: &[Line]) -> Option<Value> {
    let text = lines.iter().map(|line| line.text).join("\n");
    let mut remaining = &text[text.find('{')?..];
    let mut merged = Value::Null;
    while remaining.starts_with('{') {
        let mut stream = serde_json::Deserializer::from_str(remaining).into_iter::<Value>();
        let mut document = stream.next()?.ok()?;
        remaining = remaining[stream.byte_offset()..].trim_start();
        for name in COLLECTIONS.iter().map(|collection| collection.name) {
            if let Value::Array(mut items) = merged[name].take() {
                items.extend_from_slice(list_items(&document[name]));
                document[name] = items.into();
            }
        }
        merged = document;
    }
    Some(merged)
}

fn list_items(value: &Value) -> &[Value] {
    value.as_array().map_or_default(Vec::as_slice)
}

fn find_version(document: &Value) -> Option<&str> {
    let version = VERSION_POINTERS
        .iter()
        .find_map(|pointer| document.pointer(pointer))?;
    version
        .as_str()
        .filter(|text| text.starts_with(|c: char| c.is_ascii_digit()))
}

fn is_default_partition(item: &Value) -> bool {
    list_items(&item["flags"])
        .iter()
        .any(|flag| flag == "DEFAULT")
}

fn build_record(collection: &Collection, item: &Value, span: Span) -> OwnedRecord {
    let mut record = OwnedRecord::new(span);
    for (pointer, key) in collection.keys_by_pointer {
        if let Some(text) = item
            .pointer(pointer)
            .and_then(|value| format_value(key, value))
        {
            record.add_field(key, &text);
        }
    }
    if let Some(mode) = find_submitted_sharing(item) {
        record.add_field("Shared", mode);
    }
    record
}

/// The value of `shared` for the `--exclusive` on a job's command line. From 26.05 nothing else in
/// the JSON has it.
fn find_submitted_sharing(job: &Value) -> Option<&'static str> {
    let mut words = job["submit_line"].as_str()?.split(' ');
    words.find_map(|word| match word.strip_prefix("--exclusive")? {
        "" => Some("none"),
        "=user" => Some("user"),
        "=mcs" => Some("mcs"),
        "=topo" => Some("topo"),
        _ => None,
    })
}

/// Formats `value` as scontrol's text has it. Returns `None` for a value that the text omits.
fn format_value(key: &str, value: &Value) -> Option<String> {
    let text = match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.as_u64()? > 0 || ZERO_KEYS.contains(&key) => {
            number.to_string()
        }
        Value::Bool(true) => "1".to_owned(),
        Value::Array(items) if key == DRAINED_TRES_KEY => {
            TresSelection::format_list(&items.iter().filter_map(parse_drained_tres).collect_vec())
        }
        Value::Array(items) => {
            // A job's flags follow its state.
            let item_count = if key == "JobState" { 1 } else { items.len() };
            let separator = if key == "State" { "+" } else { "," };
            items
                .iter()
                .take(item_count)
                .filter_map(Value::as_str)
                .join(separator)
        }
        Value::Object(_) if value["set"] == true && value["infinite"] != true => {
            format_value(key, &value["number"])?
        }
        _ => return None,
    };
    (!text.is_empty()).then_some(text)
}

fn parse_drained_tres(item: &Value) -> Option<TresSelection> {
    let get_value = |key: &str| format_value(key, &item[key]).unwrap_or_default();
    TresSelection::from_values(
        &get_value("tres_name"),
        &get_value("index"),
        &get_value("count"),
    )
}

fn find_job_nodes(job: &Value) -> Option<&Value> {
    JOB_NODE_POINTERS
        .iter()
        .find_map(|pointer| job.pointer(pointer))
}

fn get_node_name(node: &Value) -> &str {
    node["name"]
        .as_str()
        .or(node["nodename"].as_str())
        .unwrap_or_default()
}

fn parse_job_nodes(job: &Value) -> Vec<JobNode> {
    let nodes = find_job_nodes(job).map_or_default(list_items);
    let mut job_nodes = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        let memory_mb = node["memory"]["allocated"]
            .as_u64()
            .or(node["memory_allocated"].as_u64());
        job_nodes.push(JobNode {
            hostlist: get_node_name(node).to_owned(),
            socket_cores: list_allocated_cores(&node["sockets"]),
            memory_mb: memory_mb.map_or(0, |amount| amount.min(u32::MAX.into())),
            gres: GresUsage::parse_list(job["gres_detail"][index].as_str().unwrap_or_default()),
            ..JobNode::default()
        });
    }
    job_nodes
}

fn list_allocated_cores(sockets: &Value) -> Vec<SocketCore> {
    let mut cores = Vec::new();
    for (socket_index, socket) in list_indexed_items(sockets) {
        for (core_index, core) in list_indexed_items(&socket["cores"]) {
            let status = core
                .as_str()
                .or(core["status"][0].as_str())
                .unwrap_or_default();
            if status.to_ascii_lowercase().starts_with("allocated") {
                cores.push(SocketCore {
                    socket_index,
                    core_index,
                });
            }
        }
    }
    cores
}

/// The items of an array from 24.05, and of an object whose keys are indexes before.
fn list_indexed_items(value: &Value) -> Vec<(u32, &Value)> {
    match value {
        Value::Object(items) => items
            .iter()
            .filter_map(|(key, item)| Some((key.parse().ok()?, item)))
            .collect(),
        _ => (0..).zip(list_items(value)).collect(),
    }
}
