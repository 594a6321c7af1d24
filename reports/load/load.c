#include "reports/load/load.h"

#include "capture/format.h"
#include "common/system.h"
#include "reports/load/capture.h"
#include "reports/load/directory.h"
#include "reports/load/notes.h"
#include "reports/load/outcomes.h"
#include "reports/load/pack.h"
#include "reports/load/processes.h"
#include "reports/load/scheduled.h"
#include "reports/load/untraced.h"
#include "reports/support/progress.h"

#include <stdlib.h>

enum { LONGEST_DRAFT_NS = 1000000000, DRAFT_POLL_US = 2000 };

static bool is_unfinished(const char *draft, const char *finished)
{
    return g_file_test(draft, G_FILE_TEST_EXISTS) && !g_file_test(finished, G_FILE_TEST_EXISTS);
}

/* A draft is what remains of a process that could not start its capture. It may also be a capture in the
 * making, or the next copy of one. */
static void note_draft(struct run *run, const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *finished = g_strdup_printf("%.*s" MLEAK_CAPTURE_SUFFIX,
                                                (int)(strlen(path) - strlen(MLEAK_UNFINISHED_SUFFIX)), path);
    char *rest; /* the name is PID-NANOSECONDS-HOST */
    int pid = (int)strtol(name, &rest, 10);
    uint64_t begun_ns = *rest ? g_ascii_strtoull(rest + 1, NULL, 10) : 0;
    /* A process that has only just begun will soon have finished its draft, unless it is dying. */
    while (is_unfinished(path, finished) && pid > 0 &&
           time_ns(CLOCK_REALTIME) - begun_ns < LONGEST_DRAFT_NS && process_start_time(pid))
        g_usleep(DRAFT_POLL_US);
    if (is_unfinished(path, finished))
        g_ptr_array_add(
            run->unrecorded,
            g_strdup_printf("process %d could not start recording: the disk was full, or it was killed first",
                            pid));
}

static void read_files(struct run *run, GPtrArray *files)
{
    progress_stage("reading capture", files->len);
    FOR_EACH (char, file, files) {
        g_autofree char *cause = NULL;
        if (g_str_has_suffix(file, MLEAK_UNFINISHED_SUFFIX))
            note_draft(run, file);
        else if (g_str_has_suffix(file, MLEAK_CHILD_SUFFIX))
            cause = load_child_note(run, file);
        else
            cause = g_str_has_suffix(file, MLEAK_DEATH_SUFFIX) ? load_death_note(run, file)
                                                               : load_capture(run, file);
        if (cause)
            g_ptr_array_add(run->unreadable, g_strdup_printf("%s: %s", file, cause));
        progress_advance();
    }
}

static char *load_directory(struct run *run, const char *path)
{
    char *problem = NULL;
    progress_stage("looking for the newest run", 0);
    g_autoptr(GPtrArray) files = find_run_or_job(path, &problem);
    if (!files)
        return problem;
    run->is_partial = g_file_test(path, G_FILE_TEST_IS_REGULAR);
    read_files(run, files);
    return NULL;
}

static char *load_pack(struct run *run, const char *path)
{
    g_autofree char *cause = unpack_run(run, path);
    return cause ? g_strdup_printf("%s: %s", path, cause) : NULL;
}

static void relate_images(struct run *run)
{
    sort_images(run);
    g_autoptr(GArray) outcomes = index_outcomes(run);
    build_processes(run, outcomes);
    find_untraced(run, outcomes, !run->names);
}

struct run *load_files(GPtrArray *files)
{
    struct run *run = run_new();
    read_files(run, files);
    relate_images(run);
    return run;
}

static struct run *load_once(const char *path, bool for_pack, char **problem)
{
    struct run *run = run_new();
    run->keeps_captures = for_pack;
    if ((*problem = is_pack(path) ? load_pack(run, path) : load_directory(run, path))) {
        run_free(run);
        return NULL;
    }
    relate_images(run);
    return run;
}

struct run *load_run(const char *path, bool for_pack, char **problem)
{
    gint64 deadline = g_get_monotonic_time() + LONGEST_DRAFT_NS / 1000;
    struct run *run = load_once(path, for_pack, problem);
    /* A daemon's parent may exit before its child has had a turn. */
    while (run && !run->names && !run->is_partial && awaits_a_capture(run) &&
           g_get_monotonic_time() < deadline) {
        run_free(run);
        g_usleep(DRAFT_POLL_US);
        run = load_once(path, for_pack, problem);
    }
    return run;
}
