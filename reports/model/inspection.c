#include "reports/model/inspection.h"

struct inspected_process *inspected_process_new(int pid, char **command)
{
    struct inspected_process *process = g_new(struct inspected_process, 1);
    *process = (struct inspected_process){pid, .command = command};
    return process;
}

static void free_process(void *process)
{
    g_strfreev(((struct inspected_process *)process)->command);
    g_free(process);
}

struct live_finding *live_finding_new(enum finding_kind kind, enum mleak_resource resource, int pid)
{
    struct live_finding *live = g_new(struct live_finding, 1);
    *live = (struct live_finding){finding_new(kind, resource, NULL), g_array_new(false, false, sizeof pid),
                                  .likely_lines = g_ptr_array_new()};
    g_ptr_array_set_size(live->finding->processes, 0);
    g_array_append_val(live->pids, pid);
    return live;
}

void live_finding_free(struct live_finding *live)
{
    finding_free(live->finding);
    g_array_unref(live->pids);
    g_ptr_array_unref(live->likely_lines);
    g_free(live);
}

struct inspection *inspection_new(double interval, double floor_bytes, double floor_count)
{
    struct inspection *inspection = g_new(struct inspection, 1);
    *inspection = (struct inspection){
        .processes = g_ptr_array_new_with_free_func(free_process),
        .passed_over = g_ptr_array_new_with_free_func(free_process),
        .findings = g_ptr_array_new_with_free_func((GDestroyNotify)live_finding_free),
        .accumulations = g_ptr_array_new_with_free_func((GDestroyNotify)live_finding_free),
        .interval = interval,
        .floor_bytes = floor_bytes,
        .floor_count = floor_count,
        .strings = g_string_chunk_new(1024)};
    return inspection;
}

void inspection_free(struct inspection *inspection)
{
    g_ptr_array_unref(inspection->processes);
    g_ptr_array_unref(inspection->passed_over);
    g_ptr_array_unref(inspection->findings);
    g_ptr_array_unref(inspection->accumulations);
    arena_clear(&inspection->arena);
    g_string_chunk_free(inspection->strings);
    g_free(inspection);
}

const char *inspection_string(struct inspection *inspection, const char *text)
{
    return text ? g_string_chunk_insert_const(inspection->strings, text) : NULL;
}

void python_line_set(struct python_line *line, const char *file, unsigned number, const char *function,
                     bool is_users)
{
    line->frame = (struct frame){.function = function,
                                 .file = file,
                                 .path = file,
                                 .line = number,
                                 .python = true,
                                 .is_users = is_users};
    line->location = (struct location){&line->frame, function, file,
                                       file,         number,   .kind = is_users ? CODE_USERS : CODE_LIBRARY};
}
