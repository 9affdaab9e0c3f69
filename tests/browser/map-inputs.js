// Builds the pastes of the map's tests.

export function listIndexes(count) {
  return Array.from({ length: count }, (_, index) => index);
}

/** Returns a paste of slurm.conf and gres.conf, each with the given lines. */
export function formatCluster(slurmLines, gresLines = []) {
  const slurmConf = ["GresTypes=gpu,shard", "TaskPlugin=task/affinity", ...slurmLines].join("\n");
  const gresConf = gresLines.length > 0 ? `$ cat gres.conf\n${gresLines.join("\n")}\n` : "";
  return `$ cat slurm.conf\n${slurmConf}\n${gresConf}`;
}

/**
 * Returns `nvidia-smi topo -m` and `lscpu` of a machine with two sockets of 32 cores. NIC n shares a
 * PCIe switch with GPU n. `getLink` gives the cell of two GPUs that have an NVLink.
 */
export function formatMachine({ gpuCount, nicCount = 0, getLink = () => undefined }) {
  const getSocket = (gpu) => (gpu < gpuCount / 2 ? 0 : 1);
  const getPath = (first, second) => (getSocket(first) === getSocket(second) ? "NODE" : "SYS");
  const gpus = listIndexes(gpuCount);
  const nics = listIndexes(nicCount);
  const header = ["", ...gpus.map((gpu) => `GPU${gpu}`), ...nics.map((nic) => `mlx5_${nic}`)];
  const rows = gpus.map((gpu) => [
    `GPU${gpu}`,
    ...gpus.map((other) => (other === gpu ? " X " : (getLink(gpu, other) ?? getPath(gpu, other)))),
    ...nics.map((nic) => (nic % gpuCount === gpu ? "PIX" : getPath(gpu, nic % gpuCount))),
    getSocket(gpu) === 0 ? "0-31" : "32-63",
    getSocket(gpu),
  ]);
  const matrix = [[...header, "CPU Affinity", "NUMA Affinity"], ...rows];
  return `$ nvidia-smi topo -m
${matrix.map((row) => row.join("\t")).join("\n")}
$ lscpu
CPU(s):              64
On-line CPU(s) list: 0-63
Thread(s) per core:  1
Core(s) per socket:  32
Socket(s):           2
L3 cache:            256 MiB (8 instances)
NUMA node(s):        2
NUMA node0 CPU(s):   0-31
NUMA node1 CPU(s):   32-63
`;
}
