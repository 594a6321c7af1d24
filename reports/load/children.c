#include "reports/load/children.h"

#define LARGEST_FIGURE ((uint64_t)1 << 62)

bool decode_start(struct run *run, const struct mleak_start *record, struct start *start)
{
    if (!memchr(record->program, 0, sizeof record->program))
        return false;
    *start = (struct start){.pid = record->pid,
                            .program = run_string(run, record->program),
                            .obstacle = record->obstacle < MLEAK_OBSTACLE_COUNT ? record->obstacle
                                                                                : MLEAK_OBSTACLE_NONE,
                            .is_python = record->flags & MLEAK_START_PYTHON,
                            .failed = record->flags & MLEAK_START_FAILED,
                            .process_start = record->process_start,
                            .started_ns = record->started_ns,
                            .inherited_peak = record->inherited_peak};
    return true;
}

bool decode_outcome(const struct mleak_outcome *record, struct outcome *outcome)
{
    if (record->end > MLEAK_END_SIGNALLED || record->status < 0 || record->status > UINT8_MAX ||
        record->peak_resident >= LARGEST_FIGURE)
        return false;
    *outcome = (struct outcome){.pid = record->pid,
                                .end = record->end,
                                .status = record->status,
                                .noticed_ns = record->noticed_ns,
                                .cpu_ns = record->cpu_ns,
                                .peak_resident = record->peak_resident,
                                .faults = record->faults};
    return true;
}
