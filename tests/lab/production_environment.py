"""The flags that select a task's GPU variables, and the options that bind GPUs."""

from random import Random

from production_site import Feature, Job, Options, Site


def configure_site(rng: Random, site: Site) -> None:
    for group in site.groups:
        flags = [group.gpu_flags, choose_gpu_flags(rng, site.release)]
        group.gpu_flags = ",".join(filter(None, flags))


def choose_gpu_flags(rng: Random, release: str) -> str:
    if release < "21.08":
        return ""
    choices = ["", "", "nvidia_gpu_env", "amd_gpu_env", "no_gpu_env"]
    choices.append("nvidia_gpu_env,opencl_env")
    if release >= "22.05":
        choices.append("intel_gpu_env")
    if release >= "26.05":
        choices += ["env_uuid", "nvidia_gpu_env,opencl_env,env_uuid"]
    return rng.choice(choices)


def extend_job(rng: Random, site: Site, job: Job) -> None:
    if job.program == "srun":
        job.options.pop("gpu-bind", None)
        job.options |= choose_binding_options(rng, site.release, job.group.device_count)


def choose_binding_options(rng: Random, release: str, gpu_count: int) -> Options:
    indexes = [str(index) for index in rng.sample(range(gpu_count), gpu_count)]
    masks = [hex(rng.randrange(1, 2**gpu_count)) for _ in range(rng.randint(1, 3))]
    modes = ["closest", "verbose,closest", "none", "single:1", "single:2"]
    modes += ["per_task:1", "per_task:2", f"mask_gpu:{','.join(masks)}"]
    modes += [f"map_gpu:{','.join(indexes)}", f"map_gpu:{'*2,'.join(indexes)}"]
    mode = rng.choice(modes)
    forms: list[Options] = [{"gpu-bind": mode}] * 5
    forms.append({"accel-bind": rng.choice(["g", "gn", "vg", "n"])})
    if release >= "23.11":
        tres_bind = f"gres/gpu:{mode.replace('_gpu', '')}"
        if release < "26.05":  # Their validation reads past the end of a short list.
            tres_bind = f"gres/gpu:{mode}"
        forms += [
            {"tres-bind": tres_bind},
            {"tres-bind": f"{tres_bind}+gres/nic:closest"},
            {"tres-bind": rng.choice([tres_bind, "gres/nic:closest"])},
            {"gpu-bind": mode, "gres-flags": "allow-task-sharing"},
            {"gres-flags": "allow-task-sharing"},
        ]
    return rng.choice(forms)


ENVIRONMENT = Feature(configure_site, extend_job)
