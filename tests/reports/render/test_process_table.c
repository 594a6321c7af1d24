#include "reports/render/text.h"
#include "tests/unit.h"

#include <signal.h>

static struct run *run;

static struct process *add(struct process *parent, enum role role, const char *command, uint64_t peak_mib)
{
    run = run ? run : run_new();
    struct image *image = image_new("capture");
    struct process *process = g_new(struct process, 1);
    *process = (struct process){image, parent, g_ptr_array_new(), .peak_resident = peak_mib << 20};
    g_ptr_array_add(run->images, image);
    g_ptr_array_add(run->processes, process);
    image->pid = image->rank = (int)run->processes->len;
    image->role = role;
    image->host = g_strdup("host");
    image->command = g_strsplit(command, " ", -1);
    if (parent)
        g_ptr_array_add(parent->children, process);
    return process;
}

static struct process *add_job(int workers)
{
    struct process *job = add(NULL, ROLE_MAIN, "job", 500);
    for (int i = 0; i < workers; i++)
        add(job, ROLE_WORKER, "job", 100 + (uint64_t)i);
    return job;
}

static void kill_with(struct process *process, int signal)
{
    process->end = END_KILLED;
    process->signal = signal;
}

static void expect_rows(bool all, const char *expected)
{
    g_autoptr(GString) out = g_string_new(NULL);
    write_processes(&(struct printer){out, false}, run, all);
    g_clear_pointer(&run, run_free);
    assert_string_equal(strstr(out->str, "Command\n") + strlen("Command\n"), expected);
}

#define JOB_ROW "         1  main        500 MiB  job: exited\n"

TEST(workers_that_are_alike_share_a_row)
{
    add_job(80);
    expect_rows(false, JOB_ROW "  80 alike  worker      179 MiB    job: exited (the smallest 100 MiB)\n");
}

TEST(all_lists_each)
{
    add_job(3);
    expect_rows(true, JOB_ROW "         2  worker      100 MiB    job: exited\n"
                              "         3  worker      101 MiB    job: exited\n"
                              "         4  worker      102 MiB    job: exited\n");
}

TEST(a_worker_that_differs_keeps_its_row)
{
    struct process *job = add_job(20);
    add(job, ROLE_WORKER, "job", 300);
    add(job, ROLE_WORKER, "other", 100);
    add(job, ROLE_WORKER, "job", 100)->status = 1;
    for (int i = 0; i < 3; i++)
        kill_with(add(job, ROLE_WORKER, "job", 100), SIGSEGV);
    expect_rows(false, JOB_ROW "  20 alike  worker      119 MiB    job: exited (the smallest 100 MiB)\n"
                               "        22  worker      300 MiB    job: exited\n"
                               "        23  worker      100 MiB    other: exited\n"
                               "        24  worker      100 MiB    job: exited with status 1\n"
                               "        25  worker      100 MiB    job: killed by SIGSEGV\n"
                               "        26  worker      100 MiB    job: killed by SIGSEGV\n"
                               "        27  worker      100 MiB    job: killed by SIGSEGV\n");
}

TEST(their_children_are_folded_beneath_them)
{
    struct process *job = add_job(0), *last = NULL;
    for (int i = 0; i < 4; i++)
        last = add(add(job, ROLE_WORKER, "job", 100), ROLE_HELPER, "ffmpeg", 200);
    kill_with(last, SIGKILL);
    expect_rows(false, JOB_ROW "   4 alike  worker      100 MiB    job: exited\n"
                               "   3 alike  helper      200 MiB      ffmpeg: exited\n"
                               "         9  helper      200 MiB      ffmpeg: killed by SIGKILL\n");
}

TEST(ranks_are_never_folded)
{
    struct process *job = add_job(0);
    for (int i = 0; i < 3; i++)
        add(job, ROLE_RANK, "job", 100);
    expect_rows(false, JOB_ROW "         2  rank 2      100 MiB    job on host: exited\n"
                               "         3  rank 3      100 MiB    job on host: exited\n"
                               "         4  rank 4      100 MiB    job on host: exited\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(workers_that_are_alike_share_a_row), cmocka_unit_test(all_lists_each),
        cmocka_unit_test(a_worker_that_differs_keeps_its_row),
        cmocka_unit_test(their_children_are_folded_beneath_them), cmocka_unit_test(ranks_are_never_folded)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
