"""Who may run what: partition access, reservations, and accounting limits."""

from random import Random

from production_site import Feature, Job, Site
from users import GROUP_MEMBERS, USERS

DATABASE_PROBABILITY = 0.35
QOS_NAMES = ["normal", "short", "large"]
ALL_QOS_NAMES = [*QOS_NAMES, "shared"]  # the last is only a partition's
# The first is the default. `theory` is a child of `physics`.
ACCOUNTS_BY_USER = {
    "alice": ["physics", "biology"],
    "bob": ["theory"],
    "carol": ["biology"],
}
ACCOUNTS = ["physics", "theory", "biology"]
DATABASE_QUERIES = [
    [
        "scontrol show assoc_mgr",
        "sacctmgr -P show qos format=Name,Flags,MaxTRESPU,MaxJobsPU,MaxSubmitPU,"
        "MaxTRESPA,MaxJobsPA,MaxSubmitPA",
        "sacctmgr show assoc format=Account,User,QOS,DefaultQOS",
    ],
    [
        "sacctmgr -P show qos",
        "sacctmgr -P show assoc format=Cluster,Account,User,Partition,ParentName,"
        "QOS,DefaultQOS,GrpJobs,GrpSubmit,GrpTRES,MaxJobs,MaxSubmit,MaxTRES,"
        "MaxTRESPerNode,MaxWall,MaxTRESMins",
        "sacctmgr -P show user format=User,DefaultAccount",
    ],
    [
        "sacctmgr -p show qos",
        "sacctmgr -p show assoc tree",
        "sacctmgr show user",
    ],
    ["sacctmgr -P show qos", "sacctmgr dump lab file=/run/dump", "cat /run/dump"],
]


def configure_site(
    rng: Random, site: Site, database_probability: float = DATABASE_PROBABILITY
) -> None:
    site.users = USERS
    policy: dict[str, list[str]] = {"sacctmgr": [], "reservations": [], "queries": []}
    site.extra_case_fields["policy"] = policy
    has_database = rng.random() < database_probability
    if has_database:
        configure_accounting(rng, site)
        policy["qos_names"] = [name for name in ALL_QOS_NAMES if name != "normal"]
        policy["sacctmgr"] = [
            *generate_qos_commands(rng, site),
            *generate_association_commands(rng, site),
        ]
        policy["queries"] += rng.choice(DATABASE_QUERIES)
    if rng.random() < 0.5:
        policy["reservations"] = generate_reservations(rng, site)
    for name in ("gpu", "debug"):
        if rng.random() < (0.25 if name == "gpu" else 0.6):
            site.partitions[name] |= choose_access_setting(rng, name, has_database)
    if rng.random() < 0.3:
        site.partitions["gpu"]["DefaultTime"] = rng.choice(["30", "4:00:00"])
    policy["queries"] += ["scontrol show reservation", *(f"id {u}" for u in USERS)]


def choose_access_setting(rng: Random, name: str, has_database: bool) -> dict[str, str]:
    settings = [
        {"AllowGroups": rng.choice(list(GROUP_MEMBERS))},
        {"AllowAccounts": rng.choice(["physics", "biology,theory"])},
        {"DenyAccounts": rng.choice(ACCOUNTS)},
        {"DisableRootJobs": "YES"},
    ]
    if name == "debug":
        settings += [{"RootOnly": "YES"}, {"ReqResv": "YES"}]
    if has_database:
        settings += [
            {"AllowQos": rng.choice(["normal,short", "short,large"])},
            {"DenyQos": rng.choice(["short", "large"])},
        ] * 2
    return rng.choice(settings)


def configure_accounting(rng: Random, site: Site) -> None:
    typed_groups = [group for group in site.groups if group.is_typed]
    gpu_types = sorted({name for group in typed_groups for name in group.device_types})
    tracked = ["gres/gpu", *(f"gres/gpu:{name}" for name in gpu_types)]
    site.settings |= {
        "AccountingStorageType": "accounting_storage/slurmdbd",
        "AccountingStorageHost": "ctl",
        "AccountingStorageTRES": ",".join(tracked),
        "AccountingStorageEnforce": rng.choice(
            ["associations,limits,qos"] * 4
            + ["limits,qos,safe", "limits", "associations,qos", "associations"]
        ),
    }
    if rng.random() < 0.5:
        site.partitions["gpu"]["QOS"] = "shared"
    if rng.random() < 0.3:
        site.partitions["gpu"]["TRESBillingWeights"] = "CPU=1.0,Mem=0.25G,GRES/gpu=8"


def choose_tres(rng: Random, site: Site, scale: int) -> str:
    """Returns a limit of about `scale` nodes."""
    group = site.groups[0]
    gpu_count = max(1, rng.choice([1, 2, 2]) * group.device_count * scale // 2)
    cpu_count = rng.choice([1, 2]) * group.machine.cpu_count * scale // 2
    tracked = site.settings["AccountingStorageTRES"].split(",")
    return rng.choice(
        [f"gres/gpu={gpu_count}"] * 4
        + [
            f"{tracked[-1]}={gpu_count}",
            f"cpu={cpu_count}",
            f"cpu={cpu_count},gres/gpu={gpu_count}",
            f"mem={rng.choice([32, 100]) * scale}G",
            f"node={scale}",
            f"billing={cpu_count}",
        ]
    )


def generate_qos_commands(rng: Random, site: Site) -> list[str]:
    commands = []
    for name in ALL_QOS_NAMES:
        limits = [
            f"MaxTRESPerUser={choose_tres(rng, site, rng.choice([1, 2]))}",
            f"MaxTRESPerJob={choose_tres(rng, site, rng.choice([1, 2]))}",
            f"MaxTRESPerAccount={choose_tres(rng, site, 2)}",
            f"GrpTRES={choose_tres(rng, site, 3)}",
            f"MaxTRESPerNode={rng.choice(['gres/gpu=2', 'cpu=16', 'mem=40G'])}",
            f"MinTRESPerJob={rng.choice(['gres/gpu=1', 'gres/gpu=1', 'cpu=4'])}",
            f"MaxWall={rng.choice(['30', '2:00:00', '1-00:00:00'])}",
            f"MaxTRESMinsPerJob={rng.choice(['gres/gpu=200', 'cpu=1000'])}",
            f"{rng.choice(['MaxJobsPerUser', 'MaxJobsPerAccount', 'GrpJobs'])}="
            f"{rng.choice([1, 2])}",
            f"{rng.choice(['MaxSubmitJobs', 'MaxSubmitJobsPA', 'GrpSubmitJobs'])}=2",
        ]
        settings = rng.sample(limits, rng.choice([1, 1, 2, 3]))
        flags = ["DenyOnLimit", "OverPartQOS", "PartitionTimeLimit"]
        if chosen_flags := [flag for flag in flags if rng.random() < 0.25]:
            settings.append(f"Flags={','.join(chosen_flags)}")
        commands.append(f"modify qos {name} set {' '.join(settings)}")
    return commands


def generate_association_commands(rng: Random, site: Site) -> list[str]:
    def choose_limit() -> str:
        limits = [
            f"GrpTRES={choose_tres(rng, site, 2)}",
            f"MaxTRES={choose_tres(rng, site, 1)}",
            "MaxTRESPerNode=gres/gpu=2",
            "MaxWall=45",
            rng.choice(["MaxJobs=1", "GrpJobs=2", "MaxSubmit=2", "GrpSubmit=2"]),
        ]
        return rng.choice(limits) if rng.random() < 0.3 else ""

    commands = [
        f"add account physics qos=normal,short,large {choose_limit()}",
        f"add account theory parent=physics {choose_limit()}",
        f"add account biology qos=normal,short {choose_limit()}",
    ]
    if rng.random() < 0.3:
        commands.append("modify account biology set DefaultQOS=short")
    for user, accounts in ACCOUNTS_BY_USER.items():
        commands.extend(
            f"add user {user} account={account} {choose_limit()}"
            for account in accounts
        )
    return commands


def generate_reservations(rng: Random, site: Site) -> list[str]:
    reservations = []
    nodes = rng.sample(site.node_names, len(site.node_names))
    for name in ["course", "project"][: rng.choice([1, 1, 2])]:
        access = rng.choice(
            ["Users=alice,bob", "Users=alice", "Users=-carol", "Accounts=physics"]
            + ["Groups=staff1"]
        )
        start = rng.choice(["now"] * 6 + ["now+400days"])
        node_count = rng.choice([1, 2]) if len(nodes) > 3 else 1
        extent = f"Nodes={','.join(nodes.pop() for _ in range(node_count))}"
        if node_count == 1 and rng.random() < 0.3:
            extent += f" CoreCnt={rng.choice([2, 4])}"
        elif rng.random() < 0.3:
            extent += f" Flags={rng.choice(['MAINT', 'IGNORE_JOBS', 'FLEX'])}"
        reservations.append(
            f"ReservationName={name} StartTime={start} Duration=10-00:00:00 "
            f"{access} {extent}"
        )
    return reservations


def extend_job(rng: Random, site: Site, job: Job) -> None:
    policy = site.extra_case_fields["policy"]
    if rng.random() < 0.35:
        own_accounts = ACCOUNTS_BY_USER.get(job.user or "", ACCOUNTS)
        job.options["account"] = rng.choice(own_accounts * 4 + ACCOUNTS)
    if policy["sacctmgr"] and rng.random() < 0.5:
        job.options["qos"] = rng.choice(QOS_NAMES * 5 + ["missing"])
    if policy["reservations"] and rng.random() < 0.45:
        job.options["reservation"] = rng.choice(["course"] * 5 + ["project"])
    if rng.random() < 0.25:
        job.options["time"] = rng.choice(["20", "1:00:00", "12:00:00", "3-00:00:00"])
    if rng.random() < 0.2:
        job.options["partition"] = rng.choice(["debug", "gpu,debug", "debug,gpu"])
    if rng.random() < 0.04:
        job.user = "root"


POLICY = Feature(configure_site, extend_job)
