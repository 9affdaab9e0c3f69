//! A node's `MaxDrainedTres=`.

use super::node::NodeDefinition;
use super::number::parse_gres_count;

/// One item of `MaxDrainedTres=`, such as `gres/gpu:a100:2`.
struct DrainLimit<'a> {
    tres_name: &'a str,
    count: u64,
}

impl<'a> DrainLimit<'a> {
    fn parse(item: &'a str) -> Option<Self> {
        let (tres_name, count) = item.rsplit_once(':')?;
        let count = match tres_name.to_ascii_lowercase().as_str() {
            "cpu" | "mem" => count.parse().ok()?,
            name if name.starts_with("gres/") => parse_gres_count(count)?,
            _ => return None,
        };
        Some(Self { tres_name, count })
    }
}

impl NodeDefinition {
    /// The most of `tres_name`, such as `cpu` or `gres/gpu`, that may be drained on a usable node.
    pub fn find_drain_limit(&self, tres_name: &str) -> Option<u64> {
        let mut limits = self.split_drain_limits().filter_map(DrainLimit::parse);
        let limit = limits.find(|limit| limit.tres_name.eq_ignore_ascii_case(tres_name))?;
        Some(limit.count)
    }

    /// The first item of `MaxDrainedTres=` that slurmctld ignores.
    pub fn find_invalid_drain_limit(&self) -> Option<&str> {
        self.split_drain_limits()
            .find(|item| DrainLimit::parse(item).is_none())
    }

    fn split_drain_limits(&self) -> impl Iterator<Item = &str> {
        let list = self
            .entry
            .get("MaxDrainedTres")
            .map_or("", |pair| &pair.value);
        list.split(',').filter(|item| !item.is_empty())
    }
}
