#include "common/outcome.h"

#include "common/system.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

struct mleak_outcome outcome_of_wait(int pid, int status, const struct rusage *usage)
{
    return (struct mleak_outcome){.pid = pid,
                                  .end = WIFSIGNALED(status) ? MLEAK_END_SIGNALLED : MLEAK_END_EXITED,
                                  .status = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status),
                                  .noticed_ns = time_ns(CLOCK_REALTIME),
                                  .cpu_ns = timeval_ns(usage->ru_utime) + timeval_ns(usage->ru_stime),
                                  .peak_resident = (uint64_t)usage->ru_maxrss * 1024,
                                  .faults = (uint64_t)usage->ru_minflt};
}

bool outcome_so_far(int pid, struct mleak_outcome *outcome)
{
    enum { OWN_FAULTS = 10, CHILDRENS_FAULTS, FIRST_TIME = 14, LAST_TIME = 17 };
    char path[32], text[4096];
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    if (read_small_file(path, text, sizeof text) <= 0)
        return false;
    *outcome =
        (struct mleak_outcome){.pid = pid,
                               .noticed_ns = time_ns(CLOCK_REALTIME),
                               .faults = stat_field(text, OWN_FAULTS) + stat_field(text, CHILDRENS_FAULTS)};
    for (int field = FIRST_TIME; field <= LAST_TIME; field++)
        outcome->cpu_ns += stat_field(text, field) * clock_tick_ns();
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    int64_t peak_kib = read_small_file(path, text, sizeof text) > 0 ? field_after(text, "VmHWM:") : -1;
    /* A zombie has no peak any more. It cannot have held more pages than it asked for. */
    outcome->peak_resident =
        peak_kib >= 0 ? (uint64_t)peak_kib * 1024 : outcome->faults * (uint64_t)getpagesize();
    return true;
}
