"""A cluster and a job of the `production` suite, as data that features extend."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from case_files import Files, join_lines
from generate_clusters import format_gres_conf
from node_group import NodeGroup

Pairs = dict[str, str]  # values by key
Options = dict[str, str | None]  # values by long name; None for a flag


@dataclass
class Site:
    release: str  # the oldest release that must accept the configuration
    groups: list[NodeGroup]
    settings: Pairs
    node_settings: dict[str, Pairs]  # by the prefix of the group
    partitions: dict[str, Pairs]  # by name; the first is the default
    # Each job is submitted by one of these, or by root if there is none.
    users: list[str] = field(default_factory=list)
    extra_files: Files = field(default_factory=dict)
    extra_case_fields: dict = field(default_factory=dict)

    @property
    def node_names(self) -> list[str]:
        return [name for group in self.groups for name in group.node_names]

    def append_setting(self, key: str, item: str) -> None:
        """Appends `item` to the comma-separated list of the global setting `key`."""
        previous = self.settings.get(key)
        self.settings[key] = f"{previous},{item}" if previous else item

    def format_files(self) -> Files:
        lines = [f"{key}={value}" for key, value in self.settings.items()]
        for group in self.groups:
            pairs = format_pairs(self.node_settings[group.prefix])
            lines.append(f"{group.format_node_line()} {pairs}")
        for name, settings in self.partitions.items():
            lines.append(f"PartitionName={name} {format_pairs(settings)}")
        return {
            "slurm.conf": join_lines(lines),
            "gres.conf": format_gres_conf(self.groups),
        } | self.extra_files


@dataclass
class Job:
    program: str
    # The size that the options were chosen for.
    group: NodeGroup
    node_count: int
    gpus_per_node: int
    options: Options = field(default_factory=dict)
    environment: Pairs = field(default_factory=dict)
    user: str | None = None  # one of users.USERS; None for root
    script: list[str] = field(default_factory=list)  # the lines of a batch script

    def format_command(self) -> str:
        words = [
            f"{name}={shlex.quote(value)}" for name, value in self.environment.items()
        ]
        if self.user:
            words = ["sudo", "-u", self.user, *words]
        words.append(self.program)
        for name, value in self.options.items():
            suffix = "" if value is None else f"={shlex.quote(value)}"
            words.append(f"--{name}{suffix}")
        return "\n".join([" ".join(words), *self.script])


@dataclass(frozen=True)
class Feature:
    """A family of settings and of job options."""

    configure_site: Callable[[Random, Site], None]
    extend_job: Callable[[Random, Site, Job], None]
    # Inserts commands that are not jobs into a finished scenario.
    extend_scenario: Callable[[Random, Site, list[str]], None] | None = None


def format_pairs(pairs: Pairs) -> str:
    return " ".join(f"{key}={value}" for key, value in pairs.items())
