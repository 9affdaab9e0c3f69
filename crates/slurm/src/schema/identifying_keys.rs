//! The keys by which a file is recognised.

/// The keys of gres.conf that no line of slurm.conf has.
pub const GRES_CONF_ONLY_KEYS: &[&str] = &[
    "AutoDetect",
    "Cores",
    "Count",
    "File",
    "Files",
    "Links",
    "MultipleFiles",
    "Name",
];

/// The settings that a complete slurm.conf has, and an excerpt lacks.
pub const CLUSTER_IDENTITY_KEYS: [&str; 3] = ["ClusterName", "SlurmctldHost", "ControlMachine"];

/// The prefixes of keys that slurmdbd.conf has and slurm.conf does not.
pub const SLURMDBD_KEY_PREFIXES: &[&str] = &[
    "Archive",
    "Dbd",
    "DebugLevel",
    "LogFile",
    "PidFile",
    "Purge",
    "Storage",
];

/// The keys that both slurmdbd.conf and slurm.conf have.
pub const SLURMDBD_SHARED_KEYS: &[&str] = &[
    "AuthAltParameters",
    "AuthAltTypes",
    "AuthInfo",
    "AuthType",
    "CommunicationParameters",
    "DebugFlags",
    "HashPlugin",
    "LogTimeFormat",
    "MessageTimeout",
    "PluginDir",
    "PrivateData",
    "SerializerParameters",
    "SerializerPlugins",
    "SlurmUser",
    "TCPTimeout",
    "TLSParameters",
    "TLSType",
    "TrackWCKey",
];
