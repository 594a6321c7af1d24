#include "reports/render/remarks.h"

#include "reports/render/words.h"

static const char *const obstacles[MLEAK_OBSTACLE_COUNT] = {
    [MLEAK_OBSTACLE_NONE] =
        "it, or a child of it, left no capture here. It may have failed to start, been given "
        "file capabilities or an MLEAK_DIR of its own, or lost access to the captures",
    [MLEAK_OBSTACLE_CLEARED] = "LD_PRELOAD or MLEAK_TREE was taken out of its environment. To put them back, "
                               "give mleak run --keep-preload, or set MLEAK_KEEP_PRELOAD=1",
    [MLEAK_OBSTACLE_STATIC] = "it is a static program, which ignores LD_PRELOAD. Link it dynamically",
    [MLEAK_OBSTACLE_SET_ID] = "it is set-user-id or set-group-id, and so ignores LD_PRELOAD. Start mleak as "
                              "the user and group that it runs as",
    [MLEAK_OBSTACLE_FOREIGN] = "it is built for another processor or C library than libmleak.so is",
    [MLEAK_OBSTACLE_OTHER_USER] =
        "it ran as another user, who cannot write to the captures. Start mleak as that user",
    [MLEAK_OBSTACLE_CONFINED] =
        "it restricted itself with seccomp or mlockall, so mleak stepped back. Turn that "
        "off for this run"};

static const char through_shell[] =
    "LD_PRELOAD or MLEAK_TREE was taken out of the environment before system() or "
    "popen(). Keep them there, or start it with subprocess or posix_spawn";

static const char on_every_node[] = "Set MLEAK_DIR to a folder that all the nodes share, install mleak where "
                                    "they all see it, and let srun pass on the environment";

static char *untraced_text(const struct untraced_program *program, bool allowed)
{
    const struct start *start = &program->first->start;
    g_autofree char *name = g_path_get_basename(start->program);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s was not traced", start->program);
    if (program->starts > 1)
        g_string_append_printf(text, ", %u times", program->starts);
    if (program->running)
        g_string_append(text, ", and is still running");
    if (program->measured)
        g_string_append_printf(text, " (%.1f s, %.0f MiB)", program->seconds, program->memory / (1 << 20));
    if (allowed)
        return g_string_free(g_string_append(text, ", which --allow-untraced permits"), false);
    bool by_shell = start->pid < 0 && start->obstacle == MLEAK_OBSTACLE_CLEARED;
    g_string_append_printf(text, ": %s", by_shell ? through_shell : obstacles[start->obstacle]);
    if (start->obstacle != MLEAK_OBSTACLE_CLEARED && !program->first->is_root)
        g_string_append_printf(text, ". If it is no part of the job, give --allow-untraced %s", name);
    return g_string_free(text, false);
}

static char *capture_loss_text(const struct remark *remark)
{
    g_autofree char *others =
        remark->count > 1 ? g_strdup_printf(" (and %u more)", remark->count - 1) : g_strdup("");
    return g_strdup_printf("process %d%s: %s", remark->pid, others, mleak_loss_explanation(remark->loss));
}

static char *unreadable_keepers_text(const struct remark *remark)
{
    if (remark->count == 1)
        return g_strdup_printf("%s, so that process has no keepers", remark->text);
    return g_strdup_printf("%s; %u processes in all have no keepers for such a reason", remark->text,
                           remark->count);
}

static char *missed_search_text(enum role role, const char *reason)
{
    const char *subject = role == ROLE_MAIN ? "the job" : role == ROLE_RANK ? "a rank" : "a worker";
    return g_strdup_printf("lost blocks were not sought in %s, as %s", subject, reason);
}

static char *unnamed_module_text(const char *path, const char *reason)
{
    return g_strdup_printf("%s %s, so its frames show only offsets", path, reason);
}

char *remark_text(const struct remark *remark)
{
    switch (remark->kind) {
    case REMARK_VERBATIM:
        return g_strdup(remark->text);
    case REMARK_FILE_GONE:
        return unnamed_module_text(remark->text, "is no longer there");
    case REMARK_FILE_CHANGED:
        return unnamed_module_text(remark->text, "has changed since the run");
    case REMARK_NOTHING_RECORDED:
        return g_strdup("nothing was recorded: a static or set-user-id program ignores LD_PRELOAD");
    case REMARK_UNTRACED_EXEC:
        return g_strdup_printf("process %d went on as a program that was not traced: it is static or "
                               "set-user-id, or LD_PRELOAD was cleared",
                               remark->pid);
    case REMARK_UNTRACED:
    case REMARK_UNTRACED_ALLOWED:
        return untraced_text(&remark->program, remark->kind == REMARK_UNTRACED_ALLOWED);
    case REMARK_CAPTURE_LOSS:
        return capture_loss_text(remark);
    case REMARK_UNKNOWN_FACTS:
        return g_strdup(
            "a newer mleak recorded something that this one cannot judge; read the run with that version");
    case REMARK_DAEMON:
        return g_strdup_printf("the command has ended, but process %d of the job is still running; keep the "
                               "job in the foreground, or run mleak check when it has ended",
                               remark->pid);
    case REMARK_SEARCH_MISSED_BY_SIGNAL:
        return missed_search_text(
            remark->role,
            "a signal ended it; to have them sought, let it finish, or handle the signal and exit");
    case REMARK_SEARCH_MISSED_BY_EXIT:
        return missed_search_text(remark->role, "it ended without calling libc's exit; to have them sought, "
                                                "make it call that, as C.exit does in Go");
    case REMARK_MISSING_RANKS:
        return g_strdup_printf("%u of %u ranks left no capture here. %s", remark->count, remark->total,
                               on_every_node);
    case REMARK_MISSING_STEPS:
        return g_strdup_printf("no rank left a capture here in %u of %u steps that srun was to start. %s",
                               remark->count, remark->total, on_every_node);
    case REMARK_ONLY_SUBMITTED:
        return g_strdup("the command only submitted a job. That is a run of its own; for its report, give "
                        "mleak report the job's id");
    case REMARK_UNSEEN_RAY:
        return g_strdup("the job joined a Ray cluster whose actors and tasks are not in this run. Trace `ray "
                        "start` too, with the same MLEAK_DIR and MLEAK_RUN, and then run mleak check");
    case REMARK_UNOBSERVED_GROWTH:
        return g_strdup("memory grew while the job called nothing that mleak watches, so a leak cannot be "
                        "told from a load; call mleak_step() in its loop, or set --max-growth");
    case REMARK_DOUBLING_POOL:
        return g_strdup(
            "GPU memory was taken in regions that double, as by a pool, and mleak cannot see what "
            "grows inside them; turn the pool off for this run, or annotate it with mleak_pool()");
    case REMARK_HIDDEN_POOL:
        if (remark->pool->call)
            return g_strdup_printf("mleak cannot see into the GPU pool of this version of %s; call %s first, "
                                   "which shows each buffer",
                                   remark->pool->framework, remark->pool->call);
        return g_strdup_printf("%s took its GPU pool whole, and mleak cannot see what grows inside it; set "
                               "%s=%s for this run, which shows each buffer",
                               remark->pool->framework, remark->pool->variable, remark->pool->unpooled[0]);
    case REMARK_UNREADABLE_PYTHON:
        return g_strdup_printf("this build of Python %u.%u is not one that mleak can read, so stacks are "
                               "native only and imports count as work",
                               remark->python_version / 100, remark->python_version % 100);
    case REMARK_UNREADABLE_KEEPERS:
        return unreadable_keepers_text(remark);
    case REMARK_CROWDED_STEPS:
        return g_strdup("the marked steps are so small a part of the work that growth in them can be missed; "
                        "mark the long stretches between and after them too");
    case REMARK_FLOOR_BELOW_RECORDED:
        return g_strdup("lost blocks were sought only above the floor that the run was recorded with; to "
                        "lower that, set MLEAK_FLOOR or give --floor to mleak run");
    case REMARK_BUDGET_NEEDS_STEPS:
        return g_strdup(
            "a budget per step needs steps, and too few were found or marked; call mleak.step() or "
            "mleak_step() in the job's loop");
    case REMARK_STALE_BASELINE:
        return g_strdup_printf(
            "%u of the baseline's %u did not appear; if that is for good, write the baseline again",
            remark->count, remark->total);
    }
    g_assert_not_reached();
}

void put_remark(GString *out, const struct remark *remark)
{
    g_autofree char *text = remark_text(remark);
    put_untrusted(out, text);
}
