#include "shim/process/tree.h"

#include "capture/format.h"
#include "common/folder.h"
#include "common/system.h"
#include "shim/base/notice.h"
#include "shim/base/pages.h"
#include "shim/base/thread.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX];
static int root_pid;

bool tree_join(void)
{
    const char *token = variable(TREE_VARIABLE), *directory = variable("MLEAK_DIR");
    const char *at = token ? strchr(token, '@') : NULL, *colon = at ? strchr(at, ':') : NULL;
    if (!colon)
        return false;
    /* A traced program that starts another with a directory of its own means that to be a separate run. */
    if (directory && directory[0] == '/' && colon[1] && strncmp(colon + 1, directory, strlen(directory)) != 0)
        return false;
    char host[MLEAK_HOST_SIZE];
    host_name(host, sizeof host);
    bool same_host = (size_t)(colon - at - 1) == strlen(host) && strncmp(at + 1, host, strlen(host)) == 0;
    root_pid = same_host ? (int)strtol(token, NULL, 10) : 0;
    snprintf(folder, sizeof folder, "%s", colon + 1);
    if (!same_host && folder[0])
        create_with_parents(folder);
    return true;
}

/* Not setenv, which allocates, and which some programs replace. */
void tree_export(char *entry)
{
    size_t count = 0;
    while (environ && environ[count])
        count++;
    char **entries =
        raw_map(NULL, (count + 2) * sizeof *entries, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (!entries)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (strncmp(environ[i], entry, strcspn(entry, "=") + 1) != 0)
            entries[kept++] = environ[i];
    entries[kept] = entry;
    environ = entries;
}

void tree_create(void)
{
    root_pid = getpid();
    if (!create_tree_folder(variable("MLEAK_DIR"), folder)) {
        notice("cannot write to %s (%s), so nothing is recorded; set MLEAK_DIR to a writable directory",
               folder, error_text(errno));
        folder[0] = '\0';
    }
    static char token[PATH_MAX + MLEAK_HOST_SIZE + 32];
    format_tree_token(token, sizeof token, TREE_VARIABLE "=", folder);
    tree_export(token);
}

bool tree_is_root(void)
{
    return root_pid == getpid();
}

const char *tree_folder(void)
{
    return folder;
}

void tree_run_name(char *name, size_t size)
{
    /* The first variable of a row must be set; the second tells apart jobs that share it. */
    static const char *const sources[][2] = {
        {"MLEAK_RUN", NULL},
        {"TORCHELASTIC_RUN_ID", "MASTER_PORT"},
        {"SLURM_STEP_ID", "SLURM_JOB_ID"},
        {"PMIX_NAMESPACE", NULL},
        {"OMPI_MCA_ess_base_jobid", NULL},
        {"PMI_KVSNAME", NULL},
        {"MASTER_ADDR", "MASTER_PORT"},
    };
    name[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(sources) && !name[0]; i++) {
        const char *main = variable(sources[i][0]), *extra = sources[i][1] ? variable(sources[i][1]) : NULL;
        if (main)
            snprintf(name, size, "%s%s%s", extra ? extra : "", extra ? "." : "", main);
    }
}

int tree_rank(void)
{
    static const char *const sources[] = {"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                          "SLURM_PROCID"};
    /* A batch script is no rank, though it is given the number 0 too. Slurm comes last for that reason. */
    const char *kind = variable("ENVIRONMENT");
    bool is_batch_script = kind && strcmp(kind, "BATCH") == 0 && !variable("SLURM_STEP_ID");
    for (size_t i = 0; i < COUNT_OF(sources) - is_batch_script; i++) {
        const char *text = variable(sources[i]);
        char *end;
        long rank = text ? strtol(text, &end, 10) : -1;
        if (rank >= 0 && rank <= INT_MAX && !*end)
            return (int)rank;
    }
    return -1;
}
