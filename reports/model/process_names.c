#include "reports/model/process_names.h"

#include "common/scheduler.h"

#define RAY_TITLE "ray::"
#define CONSTRUCTOR ".__init__"

bool names_a_process(const struct setting *setting)
{
    static const char *const names[] = {JOB_SETTING, TASK_SETTING, TITLE_SETTING, NULL};
    return g_strv_contains(names, setting->name);
}

static const char *inherited_setting(const struct image *image, const char *name)
{
    for (; image; image = image->is_forked ? image->origin : NULL)
        FOR_EACH (const struct setting, setting, image->settings)
            if (strcmp(setting->name, name) == 0)
                return setting->value;
    return NULL;
}

const char *job_id_of(const struct image *image)
{
    return inherited_setting(image, JOB_SETTING);
}

bool is_in_job_array(const struct image *image)
{
    return job_id_of(image) && strchr(job_id_of(image), '_');
}

static bool parse_unsigned(const char *text, unsigned *value)
{
    guint64 number = 0;
    bool is_valid = g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT, &number, NULL);
    *value = (unsigned)number;
    return is_valid;
}

bool find_slurm_task(const struct image *image, struct slurm_task *task)
{
    const char *text = inherited_setting(image, TASK_SETTING);
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", -1);
    if (g_strv_length(words) != 3)
        return false;
    g_strlcpy(task->step, words[0], sizeof task->step);
    return parse_unsigned(words[1], &task->number) && parse_unsigned(words[2], &task->count);
}

bool launches_step(const struct image *image)
{
    static const char *const queries[] = {"--help", "-h", "--usage", "--version", "-V", "--test-only", NULL};
    if (image->is_forked || !g_str_has_suffix(image->executable, "/srun"))
        return false;
    return image->command[0] && image->command[1] && !g_strv_contains(queries, image->command[1]);
}

/* A worker's title names each task that it runs, and an actor begins with its constructor. */
char *actor_of(const struct image *image)
{
    FOR_EACH (const struct setting, setting, image->settings) {
        const char *title = setting->value;
        if (strcmp(setting->name, TITLE_SETTING) != 0 || !g_str_has_prefix(title, RAY_TITLE) ||
            !g_str_has_suffix(title, CONSTRUCTOR))
            continue;
        const char *name = strrchr(title, ':') + 1; /* a named actor's name comes first */
        return g_strndup(name, strlen(name) - strlen(CONSTRUCTOR));
    }
    return NULL;
}
