/* mleak run. It outlives the command, so it can report on one that was killed. */
#include "common/folder.h"
#include "common/values.h"
#include "reports/commands/delivery.h"
#include "reports/commands/preload.h"
#include "reports/load/directory.h"
#include "reports/support/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127 };

static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

static void set_number(const char *name, uint64_t number)
{
    g_autofree char *text = g_strdup_printf("%" G_GUINT64_FORMAT, number);
    if (number)
        g_setenv(name, text, true);
}

struct launch {
    char **command;
    const char *folder;
    sigset_t original_mask;
    struct sigaction original_child_action;
};

G_GNUC_NORETURN static void become_command(const struct launch *launch, int failure_pipe)
{
    char token[2 * PATH_MAX];
    format_tree_token(token, sizeof token, "", launch->folder);
    g_setenv(TREE_VARIABLE, token, true);
    sigaction(SIGCHLD, &launch->original_child_action, NULL);
    sigprocmask(SIG_SETMASK, &launch->original_mask, NULL);
    execvp(launch->command[0], launch->command);
    int error = errno;
    _exit(write(failure_pipe, &error, sizeof error) > 0 ? NOT_FOUND : CANNOT_EXECUTE);
}

/* Returns the child's pid, or -1 with errno set. */
static pid_t start(const struct launch *launch)
{
    int failure[2], error = 0;
    if (pipe2(failure, O_CLOEXEC) != 0)
        return -1;
    pid_t child = fork();
    if (child == 0)
        become_command(launch, failure[1]);
    error = child < 0 ? errno : 0;
    close(failure[1]);
    if (child > 0 && read(failure[0], &error, sizeof error) > 0)
        waitpid(child, NULL, 0);
    close(failure[0]);
    errno = error;
    return error ? -1 : child;
}

static int wait_and_forward(pid_t child, const sigset_t *awaited)
{
    int status;
    while (waitpid(child, &status, WNOHANG) != child) {
        siginfo_t info;
        /* What the terminal sends, it sends to the child too. */
        if (sigwaitinfo(awaited, &info) > 0 && info.si_signo != SIGCHLD && info.si_code != SI_KERNEL &&
            info.si_pid != child)
            kill(child, info.si_signo);
    }
    return status;
}

/* Returns false, with errno set, if the command could not be started. */
static bool supervise(char **command, const char *folder, int *status)
{
    struct launch launch = {.command = command, .folder = folder};
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(forwarded); i++)
        sigaddset(&awaited, forwarded[i]);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &launch.original_child_action);
    sigprocmask(SIG_BLOCK, &awaited, &launch.original_mask);
    pid_t child = start(&launch);
    if (child < 0)
        return false;
    *status = wait_and_forward(child, &awaited);
    if (WIFSIGNALED(*status) && folder[0])
        write_death_note(folder, child, WTERMSIG(*status));
    /* A signal that was meant for the whole job must not cost the report; a later one may. */
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &launch.original_mask, NULL);
    signal(SIGPIPE, SIG_IGN);
    return true;
}

static int end_as(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
    return 128 + WTERMSIG(status);
}

static int run_and_report(char **command, const struct request *request, bool check)
{
    char folder[PATH_MAX];
    if (!create_tree_folder(variable("MLEAK_DIR"), folder)) {
        complain("cannot write to %s (%s), so nothing is recorded; give --dir a writable directory", folder,
                 g_strerror(errno));
        folder[0] = '\0';
    }
    int status;
    if (!supervise(command, folder, &status)) {
        int error = errno;
        complain("cannot run %s: %s", command[0], g_strerror(error));
        rmdir(folder);
        return error == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
    }
    enum status verdict = STATUS_INCONCLUSIVE;
    if (folder[0]) {
        progress_start();
        verdict = deliver(open_run(folder), request);
    }
    prune_default_directory(folder);
    return check && status == 0 ? (int)verdict : end_as(status);
}

/* The shim seeks lost blocks only above its floor, so it must know of a budget that is lower. */
static uint64_t floor_to_record(const struct analysis_settings *settings)
{
    uint64_t usual = DEFAULT_FLOOR_BYTES, budget = (uint64_t)settings->budgets[BUDGET_GROWTH];
    if (variable("MLEAK_FLOOR"))
        parse_size(variable("MLEAK_FLOOR"), &usual);
    return settings->floor_bytes ? settings->floor_bytes : budget < usual ? budget : 0;
}

static bool sets_a_limit(const struct analysis_settings *settings)
{
    for (int kind = 0; kind < BUDGET_COUNT; kind++)
        if (settings->budgets[kind])
            return true;
    return false;
}

static int run_as_asked(char **arguments, struct request *request)
{
    gboolean exact = false, check = false;
    g_autofree char *directory = NULL, *allocator = NULL;
    const GOptionEntry options[] = {
        {"exact", 0, 0, G_OPTION_ARG_NONE, &exact,
         "Record every allocation, and not a sample of the small ones", NULL},
        {"dir", 0, 0, G_OPTION_ARG_FILENAME, &directory, "Keep the captures in DIR", "DIR"},
        {"check", 0, 0, G_OPTION_ARG_NONE, &check,
         "If CMD succeeds, exit as mleak check would; a budget implies it", NULL},
        {"allocator", 0, 0, G_OPTION_ARG_FILENAME, &allocator, "Run on one of " ALLOCATOR_CHOICES, "NAME"},
        {0}};
    struct usage usage = {"run", "-- CMD...", "mleak run --check -- python train.py", options, true};
    g_auto(GStrv) command = parse_request(&usage, arguments, request);
    progress_stop();
    if (command && !command[0])
        return complain("`mleak run` needs a command, as in: %s", usage.example);
    g_autofree char *preload = command ? preload_list(allocator) : NULL;
    if (!preload)
        return STATUS_BAD_INPUT;
    g_setenv("LD_PRELOAD", preload, true);
    g_setenv("MLEAK_REPORT", "0", true);
    /* The shim's own way of saying this gives way to a program that has default options for ASan. */
    g_autofree char *asan = g_strjoin(":", ASAN_LINK_OPTION, variable("ASAN_OPTIONS"), NULL);
    g_setenv("ASAN_OPTIONS", asan, true);
    set_number("MLEAK_EXACT", (uint64_t)exact);
    set_number("MLEAK_FLOOR", floor_to_record(&request->analysis));
    set_number("MLEAK_HANDLE_FLOOR", request->analysis.floor_count);
    if (directory)
        g_setenv("MLEAK_DIR", directory, true);
    return run_and_report(command, request, check || sets_a_limit(&request->analysis));
}

int command_run(char **arguments)
{
    struct request request = {.stream = stderr};
    int status = run_as_asked(arguments, &request);
    request_clear(&request);
    return status;
}
