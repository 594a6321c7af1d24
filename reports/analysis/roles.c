#include "reports/analysis/roles.h"

/* Programs whose business is to start others. Few of them free anything before they exit. */
/* clang-format off */
static const char *const launchers[] = {
    "sh", "bash", "dash", "zsh", "ksh", "fish", "csh", "tcsh", "busybox",
    "env", "time", "timeout", "nice", "nohup", "setsid", "stdbuf", "taskset", "numactl", "xargs", "sudo",
    "mpirun", "mpiexec", "mpiexec.hydra", "hydra_pmi_proxy", "orterun", "orted", "prterun", "prted", "prte",
    "srun", "sbatch", "salloc", "qsub", "bsub", "uv", "pixi", "mamba", "micromamba", "ctest", NULL};
/* clang-format on */

/* Launchers too, but what they start is mostly compilers. */
static const char *const build_tools[] = {"make", "gmake", "ninja", "cmake", NULL};

static bool is_one_of(const char *path, const char *const *names)
{
    g_autofree char *name = g_path_get_basename(path);
    return g_strv_contains(names, name);
}

bool is_launchers_name(const char *path)
{
    return is_one_of(path, launchers) || is_one_of(path, build_tools);
}

static bool is_launcher(const struct image *image)
{
    return !image->python_version && is_launchers_name(image->executable);
}

bool is_part_of_build(const struct image *image)
{
    while (image && !is_one_of(image->executable, build_tools))
        image = image->origin;
    return image != NULL;
}

static bool has_job_above(const struct image *image)
{
    while ((image = image->origin))
        if (is_part_of_job(image))
            return true;
    return false;
}

/* The rank variables are inherited, so a rank is the first of the job's images to have that number. */
static bool begins_a_rank(const struct image *image)
{
    const struct image *origin = image->origin;
    if (image->rank < 0)
        return false;
    while (origin && origin->rank == image->rank &&
           (origin->role == ROLE_LAUNCHER || origin->process == image->process))
        origin = origin->origin;
    return !origin || origin->rank != image->rank;
}

static enum role role_of(const struct image *image)
{
    const struct image *origin = image->origin;
    if (image->is_forked && origin)
        return is_part_of_job(origin) ? ROLE_WORKER : origin->role;
    bool beneath_job = has_job_above(image), is_root = image->is_root;
    if (is_launcher(image))
        return !beneath_job || is_root || begins_a_rank(image) ? ROLE_LAUNCHER : ROLE_HELPER;
    bool is_job = image->python_version || image->now.steps || is_root;
    /* The small tools in a rank's shell script have its number too, so a native rank must be given it
     * directly. */
    if (begins_a_rank(image) && (is_job || !origin || origin->rank != image->rank))
        return ROLE_RANK;
    if (is_job)
        return beneath_job && !is_root ? ROLE_WORKER : ROLE_MAIN;
    return origin && is_part_of_job(origin) && strcmp(origin->executable, image->executable) == 0
               ? ROLE_WORKER
               : ROLE_HELPER;
}

void assign_roles(struct run *run)
{
    bool found_job = false;
    FOR_EACH (struct image, image, run->images) {
        image->role = role_of(image);
        found_job |= is_part_of_job(image);
    }
    if (found_job)
        return;
    /* As in `timeout 60 ./server`: with nothing else to judge, the job is what the launcher started. */
    FOR_EACH (struct image, image, run->images) {
        if (image->role == ROLE_HELPER && (!image->origin || image->origin->role == ROLE_LAUNCHER) &&
            !is_part_of_build(image))
            image->role = image->rank >= 0 ? ROLE_RANK : ROLE_MAIN;
        else
            image->role = role_of(image);
    }
}
