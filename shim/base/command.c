#include "shim/base/command.h"

#include "common/beside.h"
#include "shim/base/thread.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_VARIABLES = 32 };

static char command[PATH_MAX];

void command_find(void)
{
    if (!path_beside(MLEAK_COMMAND_FROM_SHIM, command))
        command[0] = '\0';
}

/* Only what the command uses: the job's library paths and preloads were not meant for it. */
static void choose_environment(char **chosen)
{
    static const char *const wanted[] = {
        "TERM=", "NO_COLOR=", "TMPDIR=", "HOME=", "LANG=", "LC_ALL=", "LC_CTYPE="};
    size_t count = 0;
    for (char **entry = environ; entry && *entry && count + 1 < MOST_VARIABLES; entry++)
        for (size_t i = 0; i < COUNT_OF(wanted); i++)
            if (strncmp(*entry, wanted[i], strlen(wanted[i])) == 0)
                chosen[count++] = *entry;
    chosen[count] = NULL;
}

bool command_exists(void)
{
    return access(command, X_OK) == 0;
}

int command_exec(char **arguments)
{
    char *variables[MOST_VARIABLES];
    choose_environment(variables);
    arguments[0] = command;
    syscall(SYS_execve, command, arguments, variables);
    return CANNOT_RUN;
}
