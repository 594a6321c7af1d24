/* A set of gauges, and its text in Prometheus's format. The set keeps its series distinct and few. */
#ifndef MLEAK_RENDER_METRICS_H
#define MLEAK_RENDER_METRICS_H

#include <glib.h>

/* X(id, name after "mleak_", the most series, how two values for one series combine, help).
 * Names and labels are released: add to them only. docs/dashboards.md lists them. */
#define METRICS(X)                                                                                           \
    X(FOLDER_READABLE, "folder_readable", 1, SUM, "1 if the folder of captures can be read.")                \
    X(FOLDER_RUNS, "folder_runs", 8, SUM, "Runs in the folder, by their state.")                             \
    X(OMITTED_RUNS, "omitted_runs", 1, SUM, "Running or unreadable runs that this scrape leaves out.")       \
    X(DEFERRED_RUNS, "deferred_runs", 1, SUM, "Runs that this scrape had no time to judge again.")           \
    X(INFO, "run_info", 1, SUM, "The run's command, first host, and the name that its launcher gave it.")    \
    X(VERDICT, "run_verdict", 8, SUM, "1 for the verdict so far, and 0 for the others.")                     \
    X(PROCESSES, "run_processes", 1, SUM, "Processes that are known to be running.")                         \
    X(STARTED, "run_start_time_seconds", 1, MIN, "When the first process started, in Unix time.")            \
    X(READ, "run_last_reading_time_seconds", 1, MAX, "When a process last took a reading, in Unix time.")    \
    X(FLOOR, "run_floor_bytes", 1, MAX, "The growth that it takes to be seen on the busiest lines.")         \
    X(MEMORY, "memory_bytes", 512, SUM, "Resident or GPU memory of the job's processes, by its cause.")      \
    X(USED, "memory_used_bytes", 128, SUM, "Memory of the job that counts towards the limit.")               \
    X(LIMIT, "memory_limit_bytes", 128, SUM, "The host's memory or the cgroup's limit, or a GPU's size.")    \
    X(RATE, "memory_growth_bytes_per_second", 128, SUM, "Growth over the last quarter of the work.")         \
    X(TIME_LEFT, "memory_time_to_limit_seconds", 128, MIN, "Time until the limit at that rate, or +Inf.")    \
    X(HELD_BYTES, "held_bytes", 32, SUM, "Memory that the job holds, by resource.")                          \
    X(HELD_HANDLES, "held_handles", 32, SUM, "Handles that the job holds, by resource.")                     \
    X(FINDINGS, "findings", 8, SUM, "Findings that are not excused, by kind.")                               \
    X(BYTES, "finding_bytes", 20, SUM, "Memory that a finding holds in all processes, by keeper.")           \
    X(BYTES_RATE, "finding_growth_bytes_per_second", 20, SUM, "How fast that grows in the worst process.")   \
    X(HANDLES, "finding_handles", 20, SUM, "Handles that a finding holds in all processes, by keeper.")      \
    X(HANDLES_RATE, "finding_growth_handles_per_second", 20, SUM,                                            \
      "How fast they grow in the worst process.")                                                            \
    X(ACCUMULATED, "accumulation_bytes", 20, SUM, "The most that growth which is no leak has held.")         \
    X(POOL_LIVE, "pool_live_bytes", 128, SUM, "Blocks that a pool has handed out.")                          \
    X(POOL_RESERVED, "pool_reserved_bytes", 128, SUM, "Memory that a pool has taken, cached or handed out.") \
    X(POOL_REFUSALS, "pool_refusals", 128, SUM, "Allocations that a pool has refused the job's processes.")

enum metric {
#define X(id, ...) METRIC_##id,
    METRICS(X)
#undef X
        METRIC_COUNT
};

struct metrics;

/* Every series gets the label `run`, unless that is NULL. */
struct metrics *metrics_new(const char *run);
void metrics_free(struct metrics *metrics);

/* The labels follow as names and values, and end with NULL. A value may be any bytes; a label whose value is
 * NULL or empty is left out. Series beyond the metric's bound make one, with the label overflow="true". */
G_GNUC_NULL_TERMINATED void metrics_add(struct metrics *metrics, enum metric metric, double value, ...);

/* Writes a list of sets, each of another run, as one document. */
void write_metrics(GPtrArray *sets, GString *out);

#endif
