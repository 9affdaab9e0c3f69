"""Generates the `production` suite, which combines features as sites do.

The suite `production-NAME` has only the feature NAME.
"""

from random import Random

import production_binding
from generate_jobs import SCENARIOS_PER_CASE, interleave_cancellations
from node_group import serialize_hardware
from production_base import generate_base_job, generate_site
from production_environment import ENVIRONMENT
from production_newest import NEWEST
from production_nodes import NODES
from production_policy import POLICY
from production_scripts import SCRIPTS
from production_sharing import SHARING
from production_site import Feature

# In the order in which they are applied.
FEATURES: dict[str, Feature] = {
    "nodes": NODES,
    "sharing": SHARING,
    "environment": ENVIRONMENT,
    "binding": production_binding.FEATURE,
    "newest": NEWEST,
    "policy": POLICY,
    # It is last, because it moves the options of the others to a script.
    "scripts": SCRIPTS,
}
PRODUCTION_SUITES = ["production", *(f"production-{name}" for name in FEATURES)]
# The probability that a feature applies, where the suite has several.
SITE_PROBABILITY = 0.6
JOB_PROBABILITY = 0.4


def generate_production_case(rng: Random, suite: str, release: str) -> dict:
    """Returns a case that uses only what `release` and later releases have."""
    site = generate_site(rng, release)
    if suite == "production":
        features = [
            item for item in FEATURES.values() if rng.random() < SITE_PROBABILITY
        ]
        job_probability = JOB_PROBABILITY
    else:
        features = [FEATURES[suite.removeprefix("production-")]]
        job_probability = 0.8
    for feature in features:
        feature.configure_site(rng, site)

    def generate_command() -> str:
        job = generate_base_job(rng, site)
        if site.users:
            job.user = rng.choice(site.users)
        for feature in features:
            if rng.random() < job_probability:
                feature.extend_job(rng, site, job)
        return job.format_command()

    scenarios = [
        interleave_cancellations(rng, generate_command)
        for _ in range(SCENARIOS_PER_CASE)
    ]
    for feature in features:
        if feature.extend_scenario:
            for commands in scenarios:
                feature.extend_scenario(rng, site, commands)
    return {
        "hardware": serialize_hardware(site.groups),
        "files": site.format_files(),
        "scenarios": scenarios,
    } | site.extra_case_fields
