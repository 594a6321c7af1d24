/*
 * The program shares our standard input and error, so it can ask for a one-time code and explain a failure.
 * Messages show neither its arguments nor its output, which may hold secrets.
 */
#include "io/remote/auth/aws_process.h"

#include "io/remote/auth/aws.h"
#include "io/remote/auth/aws_profile.h"
#include "io/remote/auth/waiting.h"
#include "io/remote/base/clock.h"

#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_OUTPUT = 64 << 10 };

/* Returns an errno, or 0. */
static int spawn(char **words, int output, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, pipe_signal;
    sigemptyset(&none);
    sigemptyset(&pipe_signal);
    sigaddset(&pipe_signal, SIGPIPE);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    /* We block SIGPIPE and Python ignores it. A script's pipelines expect neither. */
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &pipe_signal);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int number = posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    if (!number)
        number = posix_spawnp(child, words[0], &actions, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return number;
}

static bool is_too_long(int output)
{
    struct stat status;
    return fstat(output, &status) == 0 && status.st_size > LONGEST_OUTPUT;
}

static mleak_io_code await_exit(const struct auth_context *auth, const char *name, pid_t child, int output)
{
    /* Where SIGCHLD is ignored, waitpid fails at the end, and the output alone decides. */
    int status = 0;
    for (int64_t began = now_ms(); waitpid(child, &status, WNOHANG) == 0;) {
        mleak_io_code code =
            is_too_long(output) ? REFUSE("%s printed over 64 KiB", name) : wait_briefly(auth, began, name);
        if (code == MLEAK_IO_OK)
            continue;
        /* A signal handler may have reaped it meanwhile, and then the id is no longer ours. */
        if (waitpid(child, NULL, WNOHANG) == 0 && kill(child, SIGKILL) == 0)
            TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
        return code;
    }
    if (!WIFSIGNALED(status))
        return status ? REFUSE("%s exited with status %d", name, WEXITSTATUS(status)) : MLEAK_IO_OK;
    /* Ctrl-C reaches the program too. */
    if (!auth->is_cleanup)
        IO_TRY(wait_briefly(auth, now_ms(), name));
    return REFUSE("%s was ended by signal %d", name, WTERMSIG(status));
}

static mleak_io_code read_output(const struct auth_context *auth, const char *name, int output,
                                 struct account *account)
{
    struct text answer = {.data = malloc(LONGEST_OUTPUT)};
    if (!answer.data)
        return io_fail_memory(auth->error, auth->path);
    ssize_t count = pread(output, answer.data, LONGEST_OUTPUT, 0);
    answer.length = count > 0 ? (size_t)count : 0;
    bool good = aws_read_process_output(&answer, account);
    free(answer.data);
    account->is_lasting = true; /* each run may prompt the user */
    return good ? MLEAK_IO_OK
                : REFUSE(
                      "%s must print JSON with \"Version\": 1, AccessKeyId and SecretAccessKey, and with any "
                      "Expiration like 2030-01-31T12:00:00Z",
                      name);
}

static mleak_io_code run(const struct auth_context *auth, char **words, struct account *account)
{
    char name[256], reason[128];
    snprintf(name, sizeof name, "the credential_process %.200s", words[0]);
    /* Not a pipe, which would stay open for as long as any agent that the program leaves running. */
    int output = memfd_create("credential_process", MFD_CLOEXEC);
    pid_t child = 0;
    int number = output < 0 ? errno : spawn(words, output, &child);
    mleak_io_code code = number ? REFUSE("cannot run %s: %s", name, strerror_r(number, reason, sizeof reason))
                                : await_exit(auth, name, child, output);
    if (code == MLEAK_IO_OK)
        code = read_output(auth, name, output, account);
    if (output >= 0)
        close(output);
    return code;
}

mleak_io_code aws_from_process(const struct auth_context *auth, const char *command, struct account *account)
{
    char *line = strdup(command), **words = calloc(strlen(command) / 2 + 2, sizeof *words);
    mleak_io_code code;
    if (!line || !words)
        code = io_fail_memory(auth->error, auth->path);
    else if (!aws_split_command(line, words) || !words[0])
        code = REFUSE("the profile's credential_process has an unclosed quote, or ends in a backslash");
    else
        code = run(auth, words, account);
    free(words);
    free(line);
    return code;
}
