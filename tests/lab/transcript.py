"""Formats the output of lscpu and the vendors' tools on a simulated machine."""

from machine import (
    Machine,
    format_bus_id,
    format_pci_address,
    format_ranges,
    format_uuid,
)


def format_transcript(machine: Machine, include_lscpu: bool = True) -> str:
    """Returns a terminal transcript of the commands that describe `machine`."""
    outputs = {}
    if include_lscpu:
        outputs["lscpu"] = format_lscpu(machine)
        # Plain lscpu does not show which threads share a core.
        if machine.numbering == "adjacent":
            outputs["lscpu -p"] = format_lscpu_parsable(machine)
    outputs["grep MemTotal /proc/meminfo"] = (
        f"MemTotal:       {machine.memory_mb * 1024} kB\n"
    )
    if machine.has_amd_gpus:
        options = "--showtopo --showbus --showproductname --showuniqueid"
        outputs[f"rocm-smi {options}"] = format_rocm_smi(machine)
        outputs["ls -l /dev/dri/by-path"] = format_device_links(machine)
    elif machine.gpus:
        outputs["nvidia-smi topo -m"] = format_topology_matrix(machine)
        outputs["nvidia-smi -L"] = format_gpu_list(machine)
        outputs["nvidia-smi -q"] = format_gpu_query(machine)
    if machine.nics:
        command = "ls -d /sys/class/infiniband/*/device/infiniband_verbs/*"
        outputs[command] = format_verbs_paths(machine)
    return "".join(f"$ {command}\n{text}" for command, text in outputs.items())


def format_lscpu(machine: Machine) -> str:
    cache_count = machine.l3_cache_count
    noun = "instances" if cache_count > 1 else "instance"
    fields = {
        "Architecture": "x86_64",
        "CPU(s)": machine.cpu_count,
        "On-line CPU(s) list": f"0-{machine.cpu_count - 1}",
        "Thread(s) per core": machine.threads,
        "Core(s) per socket": machine.cores,
        "Socket(s)": machine.sockets,
        "L3 cache": f"{32 * cache_count} MiB ({cache_count} {noun})",
        "NUMA node(s)": machine.numa_node_count,
    }
    for numa_node in range(machine.numa_node_count):
        fields[f"NUMA node{numa_node} CPU(s)"] = format_ranges(
            machine.list_numa_cpus(numa_node)
        )
    return "".join(f"{key + ':':<24}{value}\n" for key, value in fields.items())


def format_lscpu_parsable(machine: Machine) -> str:
    rows_by_cpu = {}
    for core in range(machine.core_count):
        socket = core // machine.cores
        numa_node = core // machine.cores_per_numa_node
        l3_cache = core * machine.l3 // machine.cores_per_numa_node
        for cpu in machine.list_os_cpus([core]):
            rows_by_cpu[cpu] = (
                f"{cpu},{core},{socket},{numa_node},,{core},{core},{core},{l3_cache}\n"
            )
    header = "# CPU,Core,Socket,Node,,L1d,L1i,L2,L3\n"
    return header + "".join(rows_by_cpu[cpu] for cpu in sorted(rows_by_cpu))


def format_connection(machine: Machine, first_gpu: int, second_gpu: int) -> str:
    """Returns one cell of the topology matrix."""
    if first_gpu == second_gpu:
        return " X "
    if lane_count := machine.nvswitch or machine.count_lanes(first_gpu, second_gpu):
        return f"NV{lane_count}"
    if machine.gpus[first_gpu].numa != machine.gpus[second_gpu].numa:
        return "SYS"
    if first_gpu // 2 == second_gpu // 2 and len(machine.gpus) > 4:
        return "PIX"
    return "NODE"


def format_topology_matrix(machine: Machine) -> str:
    indexes = range(len(machine.gpus))
    labels = [f"GPU{index}" for index in indexes]
    nic_names = [f"mlx5_{index}" for index in range(len(machine.nics))]
    rows = [["", *labels, *nic_names, "CPU Affinity", "NUMA Affinity", "GPU NUMA ID"]]
    for index, gpu in enumerate(machine.gpus):
        cells = [format_connection(machine, index, peer) for peer in indexes]
        cells += ["NODE" if numa == gpu.numa else "SYS" for numa in machine.nics]
        affinity = format_ranges(machine.list_numa_cpus(gpu.numa))
        rows.append([labels[index], *cells, affinity, str(gpu.numa), "", "N/A"])
    return "".join("\t".join(row) + "\n" for row in rows) + "\n"


def format_verbs_paths(machine: Machine) -> str:
    """The NICs have their device files in reverse order."""
    return "".join(
        f"/sys/class/infiniband/mlx5_{index}/device/infiniband_verbs/uverbs{number}\n"
        for index, number in enumerate(reversed(range(len(machine.nics))))
    )


def format_gpu_list(machine: Machine) -> str:
    rows = []
    for index, gpu in enumerate(machine.gpus):
        rows.append(f"GPU {index}: {gpu.name} (UUID: {format_uuid(index)})\n")
        for mig_index, (profile, instance_id) in enumerate(gpu.mig):
            uuid = format_uuid(index, instance_id)
            rows.append(f"  MIG {profile:<11} Device {mig_index:>2}: (UUID: {uuid})\n")
    return "".join(rows)


def format_query_row(depth: int, key: str, value: object = None) -> str:
    label = "    " * depth + key
    return f"{label}\n" if value is None else f"{label:<42}: {value}\n"


def format_gpu_query(machine: Machine) -> str:
    rows = [
        "\n==============NVSMI LOG==============\n\n",
        format_query_row(0, "Driver Version", "550.90.07"),
        "\n",
        format_query_row(0, "Attached GPUs", len(machine.gpus)),
    ]
    for index, gpu in enumerate(machine.gpus):
        mig_mode = "Enabled" if gpu.mig else "Disabled"
        rows += [
            format_query_row(0, f"GPU {format_bus_id(index)}"),
            format_query_row(1, "Product Name", gpu.name),
            format_query_row(1, "MIG Mode"),
            format_query_row(2, "Current", mig_mode),
            format_query_row(2, "Pending", mig_mode),
        ]
        for mig_index, instance in enumerate(gpu.mig):
            rows += [
                format_query_row(1, "MIG Device"),
                format_query_row(2, "Index", mig_index),
                format_query_row(2, "GPU Instance ID", instance.instance_id),
                format_query_row(2, "Compute Instance ID", 0),
            ]
        rows += [
            format_query_row(1, "GPU UUID", format_uuid(index)),
            format_query_row(1, "Minor Number", gpu.minor),
            format_query_row(1, "PCI"),
            format_query_row(2, "Bus Id", format_bus_id(index)),
            "\n",
        ]
    return "".join(rows)


def format_rocm_smi(machine: Machine) -> str:
    indexes = range(len(machine.gpus))
    rows = ["======= ROCm System Management Interface ======="]
    for index, gpu in enumerate(machine.gpus):
        fields = {
            "Unique ID": machine.format_gpu_uuid(index).replace("GPU-", "0x"),
            "PCI Bus": format_pci_address(index).upper(),
            "Card Series": gpu.name,
            "(Topology) Numa Node": gpu.numa,
        }
        rows += [f"GPU[{index}]\t\t: {key}: {value}" for key, value in fields.items()]
    rows.append("======= Link Type between two GPUs =======")
    rows.append("       " + "".join(f"GPU{index:<10}" for index in indexes))
    for index in indexes:
        cells = [
            "XGMI" if machine.count_lanes(index, peer) else "PCIE" for peer in indexes
        ]
        cells[index] = "0"
        rows.append(f"GPU{index:<4}" + "".join(f"{cell:<13}" for cell in cells))
    rows.append("======= End of ROCm SMI Log =======")
    return "".join(f"{row}\n" for row in rows)


def format_device_links(machine: Machine) -> str:
    rows = []
    for index, gpu in enumerate(machine.gpus):
        prefix = (
            f"lrwxrwxrwx 1 root root 8 Jan  1 00:00 pci-{format_pci_address(index)}"
        )
        rows.append(f"{prefix}-card -> ../card{gpu.card}\n")
        rows.append(f"{prefix}-render -> ../renderD{gpu.minor}\n")
    return "".join(rows)
