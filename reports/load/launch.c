#include "reports/load/launch.h"

#include "common/folder.h"
#include "common/outcome.h"
#include "common/program.h"
#include "common/system.h"

#include <glib.h>
#include <limits.h>
#include <sys/wait.h>

struct launch_note {
    struct mleak_start start;
};

bool create_run_folder(char *folder)
{
    return create_tree_folder(variable("MLEAK_DIR"), folder);
}

void become_tree_root(const char *folder)
{
    char token[2 * PATH_MAX];
    format_tree_token(token, sizeof token, "", folder);
    g_setenv(TREE_VARIABLE, token, true);
}

void let_asan_start_behind_shim(void)
{
    g_autofree char *options = g_strjoin(":", ASAN_LINK_OPTION, variable("ASAN_OPTIONS"), NULL);
    g_setenv("ASAN_OPTIONS", options, true);
}

struct launch_note *launch_note_new(char **command)
{
    char path[PATH_MAX];
    struct launch_note *note = g_new0(struct launch_note, 1);
    note->start.started_ns = time_ns(CLOCK_REALTIME);
    find_program(command[0], true, path);
    describe_start(path, command, &note->start);
    return note;
}

void launch_note_write(struct launch_note *note, const char *folder, int pid, int status,
                       const struct rusage *usage)
{
    struct mleak_outcome outcome = outcome_of_wait(pid, status, usage);
    note->start.pid = pid;
    write_child_note(folder, &note->start, &outcome);
    if (WIFSIGNALED(status))
        write_death_note(folder, pid, WTERMSIG(status));
}
