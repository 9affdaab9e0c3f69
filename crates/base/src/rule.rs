//! A rule is one kind of finding. It has a stable name, a default severity and a manual entry.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Slurm refuses it.
    Error,
    /// Slurm ignores part of it, it contradicts the hardware, or it could not be read.
    Warning,
    /// It is correct, and more input or a better setting would help.
    Advice,
}

/// Define one with [`rules!`](crate::rules).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rule {
    pub name: &'static str,
    /// The default for its findings.
    pub severity: Severity,
}

/// Defines a module's rules as constants, and lists them with their documentation in `RULE_DOCS`.
///
/// Each doc comment is the rule's entry in the manual, and its first paragraph is the summary.
#[macro_export]
macro_rules! rules {
    ($($(#[doc = $line:literal])+ $constant:ident = $name:literal, $severity:ident;)+) => {
        $(
            $(#[doc = $line])+
            pub const $constant: $crate::Rule = $crate::Rule {
                name: $name,
                severity: $crate::Severity::$severity,
            };
        )+
        pub const RULE_DOCS: &[($crate::Rule, &str)] =
            &[$(($constant, concat!($($line, "\n"),+))),+];
    };
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Advice => "advice",
        }
    }
}
