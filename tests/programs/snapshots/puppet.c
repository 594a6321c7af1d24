/* Obeys the orders among its arguments, and then those on its input. It answers each with one line. */
#include "filters.h"
#include "own_clock.h"
#include "resources.h"

#include <errno.h>
#include <limits.h>
#include <mleak/mleak.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#define UNUSED __attribute__((unused)) const char *unused

enum { BLOCK = 256 << 10, STEP_US = 3000 };

static struct block {
    struct block *next;
} *volatile first_list, *volatile second_list;

static struct block *volatile *list = &first_list;
static int blocks;
static volatile sig_atomic_t child_signals;
static char *program, on_interrupt[16];

static void obey(char *order);

static void answer(const char *line)
{
    char text[64];
    size_t length = (size_t)(stpcpy(stpcpy(text, line), "\n") - text);
    CHECK(write(STDOUT_FILENO, text, length) > 0);
}

NOINLINE static void step_to(int wanted)
{
    for (; blocks < wanted; blocks++) {
        errno = EDOM;
        struct block *block = calloc(1, BLOCK);
        CHECK(block && *(volatile int *)&errno == EDOM);
        block->next = *list;
        *list = block;
    }
    for (; blocks > wanted && *list; blocks--) {
        struct block *block = *list;
        *list = block->next;
        free(block);
    }
    user_us += STEP_US;
    free(keep(malloc(BLOCK)));
    mleak_step();
}

static const char *hold(const char *count)
{
    step_to((int)strtol(count, NULL, 10));
    return "ok";
}

static const char *grow(const char *steps)
{
    for (long left = strtol(steps, NULL, 10); left > 0; left--)
        step_to(blocks + 1);
    return "ok";
}

static const char *move(UNUSED)
{
    second_list = first_list;
    first_list = NULL;
    list = &second_list;
    return "ok";
}

static int (*find_keepers)(void);

static const char *demand(UNUSED)
{
    return find_keepers() ? "failed" : "ok";
}

static const char *children(UNUSED)
{
    siginfo_t any;
    if (child_signals)
        return "signalled";
    if (waitpid(-1, NULL, WNOHANG) != -1 || wait(NULL) != -1 || errno != ECHILD)
        return "visible";
    return waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT | __WALL) ? "none" : "hidden";
}

static const char *spawn(const char *way)
{
    int status;
    pid_t child = *way == 'v' ? vfork() : fork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (!child)
        _exit(7);
    CHECK(wait(&status) == child && WEXITSTATUS(status) == 7 && child_signals == 1);
    child_signals = 0;
    return "ok";
}

static const char *end(const char *way)
{
    if (!strcmp(way, "exec"))
        execl(program, program, "children", NULL);
    if (!strcmp(way, "exit"))
        exit(5);
    _exit(5);
}

static void handle(int number)
{
    if (number == SIGCHLD)
        child_signals++;
    else if (!strcmp(on_interrupt, "fork"))
        answer(fork() ? "parent" : "child");
    else if (on_interrupt[0])
        end(on_interrupt);
}

static const char *interruptible(const char *reaction)
{
    snprintf(on_interrupt, sizeof on_interrupt, "%s", reaction);
    struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART};
    CHECK(!sigaction(SIGINT, &action, NULL) && !sigaction(SIGALRM, &action, NULL));
    return "ok";
}

static const char *set_up(const char *what)
{
    struct sock_filter all[] = {ANSWER(SECCOMP_RET_ALLOW)};
    sigset_t one;
    if (!strcmp(what, "pending"))
        CHECK(!sigemptyset(&one) && !sigaddset(&one, SIGTERM) && !sigprocmask(SIG_BLOCK, &one, NULL) &&
              !raise(SIGTERM));
    else if (!strcmp(what, "no_sigchld"))
        signal(SIGCHLD, SIG_IGN);
    else if (!strcmp(what, "no_descriptors"))
        use_up_descriptors();
    else if (!strcmp(what, "undumpable"))
        CHECK(!prctl(PR_SET_DUMPABLE, 0, 0, 0, 0));
    else if (!strcmp(what, "no_processes"))
        CHECK(!setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0}));
    else if (!strcmp(what, "seccomp"))
        install_filter(FILTER(all));
    else if (!strcmp(what, "large"))
        CHECK(mmap(NULL, 100 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) !=
              MAP_FAILED);
    else
        CHECK(dlopen(what, RTLD_NOW));
    return "ok";
}

static const char *untraced_shell(const char *command)
{
    return clearenv() || system(command) ? "failed" : "ok";
}

static const char *resources(const char *action)
{
    if (!strcmp(action, "take"))
        take_resources();
    else
        release_and_take_again();
    return "ok";
}

static void *obey_in_thread(void *order)
{
    obey(order);
    free(order);
    return NULL;
}

static pthread_t start_thread(const char *order, size_t stack)
{
    pthread_t thread;
    pthread_attr_t attributes;
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, stack));
    CHECK(!pthread_create(&thread, &attributes, obey_in_thread, strdup(order)));
    return thread;
}

static const char *beside(const char *order)
{
    CHECK(!pthread_detach(start_thread(order, 1 << 20)));
    return NULL;
}

static const char *in_small_thread(const char *order)
{
    CHECK(!pthread_join(start_thread(order, PTHREAD_STACK_MIN), NULL));
    return "joined";
}

static void obey(char *order)
{
#define ORDER(name) \
    {               \
#name, name \
    }
    static const struct {
        const char *name, *(*action)(const char *);
    } orders[] = {ORDER(hold),           ORDER(grow),           ORDER(move),      ORDER(demand),
                  ORDER(children),       ORDER(spawn),          ORDER(end),       ORDER(interruptible),
                  ORDER(set_up),         ORDER(untraced_shell), ORDER(resources), ORDER(beside),
                  ORDER(in_small_thread)};
    const char *name = strsep(&order, " ");
    size_t i = 0;
    while (strcmp(orders[i].name, name) != 0)
        CHECK(++i < sizeof orders / sizeof *orders);
    const char *result = orders[i].action(order ? order : "");
    if (result)
        answer(result);
}

int main(int argc, char **argv)
{
    program = argv[0];
    find_keepers = (int (*)(void))dlsym(RTLD_DEFAULT, "mleak_find_keepers");
    CHECK(!sigaction(SIGCHLD, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_RESTART}, NULL));
    step_to(0);
    for (int i = 1; i < argc; i++)
        obey(argv[i]);
    for (char line[PATH_MAX]; fgets(line, sizeof line, stdin); obey(line))
        line[strcspn(line, "\n")] = '\0';
}
