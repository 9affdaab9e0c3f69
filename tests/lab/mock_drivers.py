"""Writes the files in /proc and /sys that Slurm's plugins read from the drivers."""

from pathlib import Path

from case_files import Files
from machine import Machine, format_pci_address, format_ranges


def create_driver_files(directory: Path, machine: Machine) -> dict[str, Path]:
    """Writes the files below `directory`, and returns each mount point's source."""
    mounts = {"/proc/driver": directory / "proc/driver", "/sys": directory / "sys"}
    if directory.exists():
        return mounts
    for source in mounts.values():
        source.mkdir(parents=True)
    for index, gpu in enumerate(machine.gpus):
        format_files = format_amdgpu_files if gpu.is_amd else format_nvidia_files
        for name, text in format_files(machine, index).items():
            path = directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"{text}\n")
        if gpu.is_amd:
            link = directory / f"sys/class/drm/card{gpu.card}/device/driver"
            link.symlink_to("../../../../bus/pci/drivers/amdgpu")
    return mounts


def create_imex_files(directory: Path) -> dict[str, Path]:
    """Like `create_driver_files`, for the device list of `switch/nvidia_imex`."""
    directory.mkdir(exist_ok=True)
    path = directory / "devices"
    # Linux reserves this major number for local use.
    path.write_text("Character devices:\n120 nvidia-caps-imex-channels\n")
    return {"/proc/devices": path}


def format_nvidia_files(machine: Machine, gpu_index: int) -> Files:
    gpu = machine.gpus[gpu_index]
    address = format_pci_address(gpu_index)
    return {
        f"proc/driver/nvidia/gpus/{address}/information": (
            f"Model: \t\t {gpu.name}\n"
            f"GPU UUID: \t {machine.format_gpu_uuid(gpu_index)}\n"
            f"Bus Location: \t {address}\n"
            f"Device Minor: \t {gpu.minor}"
        ),
        f"sys/bus/pci/drivers/nvidia/{address}/local_cpulist": format_ranges(
            machine.list_numa_cpus(gpu.numa)
        ),
    }


def format_amdgpu_files(machine: Machine, gpu_index: int) -> Files:
    gpu = machine.gpus[gpu_index]
    attributes = {
        "uevent": f"DRIVER=amdgpu\nPCI_SLOT_NAME={format_pci_address(gpu_index)}",
        "product_name": gpu.name,
        "unique_id": machine.format_gpu_uuid(gpu_index).removeprefix("GPU-"),
        "local_cpulist": format_ranges(machine.list_numa_cpus(gpu.numa)),
        f"drm/renderD{gpu.minor}/dev": f"226:{gpu.minor}",
    }
    if machine.nvlinks:
        peers = range(len(machine.gpus))
        attributes["xgmi_device_id"] = str(gpu_index + 1)
        attributes["xgmi_num_links"] = "".join(
            f"{machine.count_lanes(gpu_index, peer):02x} " for peer in peers
        )
        for peer in peers:
            attributes[f"xgmi_hive_info/node{peer + 1}/xgmi_device_id"] = str(peer + 1)
    return {
        f"sys/class/drm/card{gpu.card}/device/{name}": text
        for name, text in attributes.items()
    }
