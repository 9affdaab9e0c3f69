//! Items of a host list that select nodes by a property, such as `feature{a100}`.

use strum::{EnumString, IntoStaticStr};

/// Its string form is its name in a host list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum HostlistFunction {
    Feature,
    Switch,
    SwitchWith,
    Block,
    BlockWith,
    Ring,
    RingWith,
    Torus,
    TorusWith,
}

impl HostlistFunction {
    /// Splits one name of an expanded list into a function of some release and its argument.
    pub fn parse_call(name: &str) -> Option<(Self, &str)> {
        let (function, rest) = name.split_once('{')?;
        let (argument, _) = rest.split_once('}')?;
        Some((function.parse().ok()?, argument))
    }

    /// Whether the argument is a node, and the result is the unit that has that node.
    pub fn takes_node(self) -> bool {
        matches!(
            self,
            Self::SwitchWith | Self::BlockWith | Self::RingWith | Self::TorusWith
        )
    }
}

/// Whether Slurm evaluates an item of `list` as a function, if its release has them.
pub fn has_function_call(list: &str) -> bool {
    list.contains('{')
}
