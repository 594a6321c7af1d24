/* mleak run. It outlives the command, so it can report on one that was killed. */
#include "common/folder.h"
#include "common/ownership.h"
#include "common/values.h"
#include "reports/analysis/roles.h"
#include "reports/commands/preload.h"
#include "reports/commands/reporting.h"
#include "reports/load/directory.h"
#include "reports/load/launch.h"
#include "reports/load/processes.h"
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
    become_tree_root(launch->folder);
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

static int wait_and_forward(pid_t child, const sigset_t *awaited, struct rusage *usage)
{
    int status;
    while (wait4(child, &status, WNOHANG, usage) != child) {
        siginfo_t info;
        /* What the terminal sends, it sends to the child too. */
        if (sigwaitinfo(awaited, &info) > 0 && info.si_signo != SIGCHLD && info.si_code != SI_KERNEL &&
            info.si_pid != child)
            kill(child, info.si_signo);
    }
    return status;
}

/* Returns 0, or the errno for which the command could not be started. */
static int supervise(char **command, const char *folder, int *status)
{
    struct launch launch = {.command = command, .folder = folder};
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < G_N_ELEMENTS(forwarded); i++)
        sigaddset(&awaited, forwarded[i]);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &launch.original_child_action);
    sigprocmask(SIG_BLOCK, &awaited, &launch.original_mask);
    g_autofree struct launch_note *note = launch_note_new(command);
    struct rusage usage;
    pid_t child = start(&launch);
    if (child < 0)
        return errno;
    *status = wait_and_forward(child, &awaited, &usage);
    if (folder[0])
        launch_note_write(note, folder, child, *status, &usage);
    /* A signal that was meant for the whole job must not cost the report; a later one may. */
    while (sigtimedwait(&awaited, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, &launch.original_mask, NULL);
    signal(SIGPIPE, SIG_IGN);
    return 0;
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

static bool job_lingers(struct run *run)
{
    FOR_EACH (const struct process, process, run->processes)
        if (process->end == END_RUNNING && process->image->role != ROLE_HELPER && is_running(process->image))
            return true;
    return false;
}

/* Workers that end when their parent does get a moment for that, so that they are not taken for daemons. So
 * does a shell's child, to become the program that it is meant to be. */
static struct run *open_settled_run(const char *folder)
{
    enum { GRACE_US = 1000000, POLL_US = 5000 };
    struct run *run = open_run(folder);
    if (!run || !run->running)
        return run;
    assign_roles(run);
    for (int waited = 0; waited < GRACE_US && job_lingers(run); waited += POLL_US)
        g_usleep(POLL_US);
    run_free(run);
    return open_run(folder);
}

static int run_and_report(char **command, const struct request *request, bool check)
{
    char folder[PATH_MAX];
    if (!create_run_folder(folder)) {
        print_error("cannot write to %s (%s), so nothing is recorded; give --dir a writable directory",
                    folder, g_strerror(errno));
        folder[0] = '\0';
    }
    int status = 0, error = supervise(command, folder, &status);
    if (error) {
        print_error("cannot run %s: %s", command[0], g_strerror(error));
        rmdir(folder);
        return error == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
    }
    enum status verdict = STATUS_INCONCLUSIVE;
    if (folder[0]) {
        progress_start();
        verdict = judge_and_write(open_settled_run(folder), request);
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

/* They add to those that the variable names. Returns false after printing an error. */
static bool claim_packages(char **names)
{
    for (char **name = names; name && *name; name++) {
        const char *others = variable(MINE_VARIABLE);
        g_autofree char *list =
            g_strjoin(",", *name, others && is_package_list(others) ? others : NULL, NULL);
        if (!is_package_list(*name) || !is_package_list(list))
            return !print_error("--mine %s is not valid; use " PACKAGES_CHOICES, *name);
        g_setenv(MINE_VARIABLE, list, true);
    }
    return true;
}

static int run_as_asked(char **arguments, struct request *request)
{
    gboolean exact = false, check = false, keep_preload = false, gfile = false;
    g_autofree char *directory = NULL, *allocator = NULL;
    g_auto(GStrv) mine = NULL;
    const GOptionEntry options[] = {
        {"exact", 0, 0, G_OPTION_ARG_NONE, &exact,
         "Record every allocation, and not a sample of the small ones", NULL},
        {"dir", 0, 0, G_OPTION_ARG_FILENAME, &directory, "Keep the captures in DIR", "DIR"},
        {"check", 0, 0, G_OPTION_ARG_NONE, &check,
         "If CMD succeeds, exit as mleak check would; --strict or a budget implies it", NULL},
        {"keep-preload", 0, 0, G_OPTION_ARG_NONE, &keep_preload,
         "Also trace children that are started with a cleared environment, as under tox", NULL},
        {"mine", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &mine,
         "Blame lines in this installed package as your own; may be repeated", "PACKAGE"},
        {"allocator", 0, 0, G_OPTION_ARG_FILENAME, &allocator, "Run on one of " ALLOCATOR_CHOICES, "NAME"},
        {"gfile", 0, 0, G_OPTION_ARG_NONE, &gfile,
         "Send Python libraries' s3:// and gs:// URLs, and tf.io.gfile, through mleak.gfile", NULL},
        {0}};
    struct usage usage = {"run", "-- CMD...", "mleak run --check -- python train.py", options, true};
    g_auto(GStrv) command = parse_request(&usage, arguments, request);
    progress_stop();
    if (command && !command[0])
        return print_error("`mleak run` needs a command, as in: %s", usage.example);
    g_autofree char *preload = command && claim_packages(mine) ? preload_list(allocator, gfile) : NULL;
    if (!preload)
        return STATUS_BAD_INPUT;
    g_setenv("LD_PRELOAD", preload, true);
    g_setenv("MLEAK_REPORT", "0", true);
    let_asan_start_behind_shim();
    set_number("MLEAK_EXACT", (uint64_t)exact);
    set_number("MLEAK_KEEP_PRELOAD", (uint64_t)keep_preload);
    set_number("MLEAK_FLOOR", floor_to_record(&request->analysis));
    set_number("MLEAK_HANDLE_FLOOR", request->analysis.floor_count);
    if (directory)
        g_setenv("MLEAK_DIR", directory, true);
    bool is_gate = check || request->strict || sets_a_limit(&request->analysis);
    if (is_gate && !variable("MLEAK_REST")) /* a gate is for seeing the smallest leak, whatever that costs */
        g_setenv("MLEAK_REST", "0", true);
    return run_and_report(command, request, is_gate);
}

int command_run(char **arguments)
{
    struct request request = {.stream = stderr};
    int status = run_as_asked(arguments, &request);
    request_clear(&request);
    return status;
}
