/* Simulates AMD's librocm_smi64 for an unmodified slurmd.
 *
 * It reads the device table of standin.c, and the NUMA nodes of standin_numa.c.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OK = 0, NOT_SUPPORTED = 2, FILE_ERROR = 3 };

enum { MAX_DEVICES = 64 };

/* One line of $LAB_GPUS. */
typedef struct {
	unsigned minor, bus;
	unsigned long long unique_id;
	char cpu_ids[4096], name[96];
} rsmi_device;

typedef struct {
	uint32_t major, minor, patch;
	const char *build;
} rsmi_version;

static rsmi_device devices[MAX_DEVICES];
static unsigned device_count;

static int read_device(FILE *file, rsmi_device *device)
{
	return fscanf(file, "%*d %u %*d %*x:%x:%*s GPU-%llx %4095s %*s %95[^\n]",
		      &device->minor, &device->bus, &device->unique_id,
		      device->cpu_ids, device->name) == 5;
}

static int copy_string(char *buffer, size_t size, const char *source)
{
	snprintf(buffer, size, "%s", source);
	return OK;
}

int rsmi_init(uint64_t flags)
{
	FILE *file = fopen(getenv("LAB_GPUS"), "r");
	if (!file)
		return FILE_ERROR;
	device_count = 0;
	while (read_device(file, &devices[device_count]))
		device_count++;
	fclose(file);
	return OK;
}

int rsmi_shut_down(void)
{
	return OK;
}

int rsmi_status_string(int status, const char **text)
{
	*text = status == NOT_SUPPORTED ? "Not supported" : "File error";
	return OK;
}

int rsmi_version_get(rsmi_version *version)
{
	*version = (rsmi_version){ 7, 3, 0, "7.3.0" };
	return OK;
}

int rsmi_version_str_get(int component, char *buffer, uint32_t size)
{
	return copy_string(buffer, size, "6.8.5");
}

int rsmi_num_monitor_devices(uint32_t *count)
{
	*count = device_count;
	return OK;
}

int rsmi_dev_name_get(uint32_t index, char *buffer, size_t size)
{
	return copy_string(buffer, size, devices[index].name);
}

int rsmi_dev_brand_get(uint32_t index, char *buffer, uint32_t size)
{
	return copy_string(buffer, size, devices[index].name);
}

int rsmi_dev_drm_render_minor_get(uint32_t index, uint32_t *minor)
{
	*minor = devices[index].minor;
	return OK;
}

int rsmi_dev_pci_id_get(uint32_t index, uint64_t *id)
{
	*id = devices[index].bus << 8;
	return OK;
}

int rsmi_dev_unique_id_get(uint32_t index, uint64_t *id)
{
	*id = devices[index].unique_id;
	return OK;
}

/* Returns the NUMA node of the GPU's first CPU. */
int rsmi_topo_get_numa_node_number(uint32_t index, uint32_t *numa_node)
{
	const char *cursor = getenv("LAB_NUMA_NODES");
	for (int cpu = atoi(devices[index].cpu_ids); cpu > 0; cpu--)
		cursor = strchr(cursor, ',') + 1;
	*numa_node = atoi(cursor);
	return OK;
}

#define DEFINE_UNSUPPORTED(name) int rsmi_##name(void) { return NOT_SUPPORTED; }
DEFINE_UNSUPPORTED(compute_process_info_by_pid_get)
DEFINE_UNSUPPORTED(dev_gpu_clk_freq_get)
DEFINE_UNSUPPORTED(dev_gpu_clk_freq_set)
DEFINE_UNSUPPORTED(dev_perf_level_set)
DEFINE_UNSUPPORTED(dev_power_ave_get)
