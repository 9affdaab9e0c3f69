/* Replaces the libnuma calls with which task/affinity finds each CPU's NUMA node.
 *
 * $LAB_NUMA_NODES lists the NUMA node of each OS CPU, separated by commas.
 */
#include <stdlib.h>
#include <string.h>

enum { MAX_CPUS = 16384, WORD_BITS = 64 };

/* The layout of libnuma's struct bitmask. */
typedef struct {
	unsigned long bit_count;
	unsigned long *words;
} cpu_mask;

/* Fills `nodes`, which has MAX_CPUS entries, and returns the CPU count. */
static int read_numa_nodes(int *nodes)
{
	char *cursor = getenv("LAB_NUMA_NODES");
	int cpu_count = 0;
	while (cursor && *cursor && cpu_count < MAX_CPUS) {
		nodes[cpu_count++] = strtol(cursor, &cursor, 10);
		if (*cursor == ',')
			cursor++;
	}
	return cpu_count;
}

int numa_max_node(void)
{
	int nodes[MAX_CPUS];
	int max_node = 0;
	for (int cpu = read_numa_nodes(nodes) - 1; cpu >= 0; cpu--)
		if (nodes[cpu] > max_node)
			max_node = nodes[cpu];
	return max_node;
}

cpu_mask *numa_allocate_cpumask(void)
{
	cpu_mask *mask = malloc(sizeof *mask);
	mask->bit_count = MAX_CPUS;
	mask->words = calloc(MAX_CPUS / WORD_BITS, sizeof *mask->words);
	return mask;
}

int numa_node_to_cpus(int node, cpu_mask *mask)
{
	int nodes[MAX_CPUS];
	memset(mask->words, 0, mask->bit_count / 8);
	for (int cpu = read_numa_nodes(nodes) - 1; cpu >= 0; cpu--)
		if (nodes[cpu] == node)
			mask->words[cpu / WORD_BITS] |= 1UL << (cpu % WORD_BITS);
	return 0;
}
