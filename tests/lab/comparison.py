"""The result of comparing one output of gresmap with Slurm."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Comparison:
    label: str
    # A job's verdict, its nodes and the GRES count on each; or a node's state.
    outcome_matches: bool
    # Also a job's indexes, ids and amounts; or a node's reason and device table.
    exactly_matches: bool
    expected: object
    actual: object
    # Slurm failed only on the lab's host, and gresmap lists the key as not checked.
    is_host_failure: bool = False
    # gresmap names something that it does not model beside this answer.
    has_caveat: bool = False
