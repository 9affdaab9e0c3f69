//! A strategy that plants a secret in a cluster's files.

use gresmap::Source;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// Every word of a planted secret contains this.
pub const MARKER: &str = "zqx";

/// The text around a secret, for which `§` stands.
const TEMPLATES: &[&str] = &[
    "AccountingStoragePass=§",
    "jobcomppass = §",
    "JobCompPass=\"§\"",
    "JobCompPass=\"§",
    "JobCompPass=\\\n  §",
    "JobCompPass §",
    "JobCompPass: §",
    "JobCompPas=§",
    "JobCmopPass=\"§\"",
    "DefaultStoragePass=§",
    "StoragePassword=§",
    "#JobCompPass=§",
    "JobCompUser=slurm\u{a0}JobCompPass=§",
    "JobCompPass=§ JobCompPort=1\u{a0}JobCompUser=slurm",
    "AuthAltParameters=jwt_key=§,disable_token_creation",
    "AuthInf=\"ttl=60,secret=§\"",
    "JobCompParams=flush_timeout=200,sasl.password=§",
    "AccountingStorageParameters=token=§, ssl_ca=/ca",
    "JobCompLoc=https://slurm:§@db/jobs",
    "Token=§",
    "AccountingStoragePass   = §",
    "[2026-01-08T00:00:00.000] error: Parse error in file slurm.conf line 5: \"JobCompPass=§\"",
    "slurmd: fatal: cannot log in with password: §",
];
const VALUES: &[&str] = &[
    "1zqx",
    "1zqx 2zqx  3zqx",
    "1zqx#2zqx",
    "1zqx #2zqx",
    "1zqx=2zqx",
    "1zqx 2zqx=3zqx",
    "1zqx,2zqx",
    "1zqxé'2zqx",
];

/// A secret, and where to insert it.
#[derive(Clone, Debug)]
pub struct PlantedSecret {
    template: &'static str,
    pub value: &'static str,
    source_index: Index,
    line_index: Index,
    /// It is appended to an existing line, instead of getting its own.
    shares_line: bool,
}

pub fn generate_planted_secret() -> impl Strategy<Value = PlantedSecret> {
    let location = (any::<Index>(), any::<Index>(), prop::bool::weighted(0.3));
    (select(TEMPLATES), select(VALUES), location).prop_map(
        |(template, value, (source_index, line_index, shares_line))| PlantedSecret {
            template,
            value,
            source_index,
            line_index,
            shares_line,
        },
    )
}

impl PlantedSecret {
    /// Returns `sources` with the secret, in which `marker` replaces each [`MARKER`].
    pub fn insert(&self, sources: &[Source], marker: &str) -> Vec<Source> {
        let mut sources = sources.to_vec();
        let source = self.source_index.get_mut(&mut sources);
        let text = self
            .template
            .replace('§', &self.value.replace(MARKER, marker));
        let mut lines: Vec<String> = source.text.lines().map(str::to_owned).collect();
        if self.shares_line && !lines.is_empty() {
            *self.line_index.get_mut(&mut lines) += &format!(" {text}");
        } else {
            lines.insert(self.line_index.index(lines.len() + 1), text);
        }
        source.text = lines.join("\n") + "\n";
        sources
    }
}
