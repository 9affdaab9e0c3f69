"""Formats the inputs from which slurmd detects a simulated machine."""

from machine import (
    Machine,
    compute_mig_minor,
    format_bus_id,
    format_ranges,
    format_uuid,
)

NVSWITCH_BUS_ID = "00000000:FF:00.0"


def format_hwloc_topology(machine: Machine) -> str:
    """Returns the value of HWLOC_SYNTHETIC."""
    cpu_ids = ",".join(map(str, machine.list_os_cpus(range(machine.core_count))))
    cores_per_cache = machine.cores_per_numa_node // machine.l3
    return (
        f"pack:{machine.sockets} group:{machine.numa} [numa] l3:{machine.l3} "
        f"core:{cores_per_cache} pu:{machine.threads}(indexes={cpu_ids})"
    )


def format_numa_nodes(machine: Machine) -> str:
    """Returns the NUMA node of each OS CPU, as standin_numa.c reads them."""
    nodes_by_cpu = {
        cpu: node
        for node in range(machine.numa_node_count)
        for cpu in machine.list_numa_cpus(node)
    }
    return ",".join(str(nodes_by_cpu[cpu]) for cpu in sorted(nodes_by_cpu))


def format_nvml_devices(machine: Machine) -> str:
    """Returns the device table that standin.c reads."""
    gpu_rows = []
    mig_rows = []
    for index, gpu in enumerate(machine.gpus):
        cpu_ids = ",".join(map(str, machine.list_numa_cpus(gpu.numa)))
        remote_bus_ids = []
        for peer in range(len(machine.gpus)):
            remote_bus_ids += [format_bus_id(peer)] * machine.count_lanes(index, peer)
        remote_bus_ids += [NVSWITCH_BUS_ID] * machine.nvswitch
        lanes = ",".join(remote_bus_ids) or "-"
        gpu_rows.append(
            f"-1 {gpu.minor} 0 {format_bus_id(index)} "
            f"{machine.format_gpu_uuid(index)} {cpu_ids} {lanes} {gpu.name}\n"
        )
        for profile, instance_id in gpu.mig:
            mig_rows.append(
                f"{index} 0 {instance_id} - {format_uuid(index, instance_id)} "
                f"0 - {gpu.name} MIG {profile}\n"
            )
    return "".join(gpu_rows + mig_rows)


def format_fake_gpus(machine: Machine) -> str:
    """Returns fake_gpus.conf, Slurm's test substitute for GPU detection."""
    rows = []
    for index, gpu in enumerate(machine.gpus):
        fields = [
            gpu.name.lower().replace(" ", "_"),
            str(machine.cpu_count),
            format_ranges(machine.get_numa_cores(gpu.numa)),
            machine.format_links(index),
            gpu.device_file,
        ]
        rows.append("|".join(fields) + "\n")
    return "".join(rows)


def format_mig_minors() -> str:
    """Returns the contents of /proc/driver/nvidia-caps/mig-minors."""
    rows = ["config 1\n", "monitor 2\n"]
    for gpu_minor in range(16):
        for instance_id in range(15):
            minor = compute_mig_minor(gpu_minor, instance_id)
            rows.append(f"gpu{gpu_minor}/gi{instance_id}/access {minor}\n")
            rows.append(f"gpu{gpu_minor}/gi{instance_id}/ci0/access {minor + 1}\n")
    return "".join(rows)
