/* What becomes of growth afterwards can show that it was no leak. */
#include "tests/reports/analysis/job.h"

#include <math.h>

/* A site that gathers 100 MiB in training, and holds none of it from epoch 70. */
static struct site *start_with_release(void)
{
    start_job();
    struct site *site = add_site(add_training(0, 60, 600));
    HOLD(site, e < 70 ? 100 * ramp(e, 0, 60) : 0);
    return site;
}

TEST(what_a_statement_drops_is_released_and_what_a_return_frees_is_not)
{
    start_with_release()->was_dropped = true;
    EXPECT("released");
    start_with_release()->was_returned_from = true;
    EXPECT("leak per turn");
}

TEST(what_is_dropped_in_teardown_was_a_leak)
{
    struct site *site = start_with_release();
    site->was_dropped = true;
    site->dropped_at = users_line(add_teardown(65, END)->stack);
    EXPECT("leak per turn");
    site->dropped_at = users_line(NULL); /* though in the same epoch */
    EXPECT("released");
}

TEST(at_least_half_must_be_dropped)
{
    struct site *site = start_with_release();
    site->was_dropped = true;
    HOLD(site, e < 70 ? 100 * ramp(e, 0, 60) : 55);
    EXPECT("leak per turn");
    HOLD(site, e < 70 ? 100 * ramp(e, 0, 60) : 45);
    EXPECT("released");
}

TEST(dropping_one_stack_s_blocks_excuses_no_other_on_the_line)
{
    struct site *site = start_with_release(), *smaller = add_site(site->loop);
    smaller->stack = site->stack;
    HOLD(smaller, e < 70 ? 80 * ramp(e, 0, 60) : 0);
    smaller->was_dropped = true;
    EXPECT("leak per turn");
    smaller->was_dropped = false;
    site->was_dropped = true;
    EXPECT("leak per turn, released");
}

static struct site *add_copy(int from, double mib, int blocks)
{
    struct site *copy = add_site(NULL);
    HOLD_BLOCKS(copy, e >= from ? mib : 0, e >= from ? blocks : 0);
    return copy;
}

/* Too small to be accumulations, so that only a leak is named. */
static void start_with_shards(void)
{
    start_job();
    add_growth(add_loop(0, 90, 90), 0, 90, 6);
}

TEST(shards_that_are_joined_were_loaded)
{
    start_job();
    add_growth(add_loop(0, 90, 90), 0, 90, 100);
    EXPECT("leak per turn");
    add_copy(91, 100, 1);
    EXPECT("loaded, loaded");
}

TEST(a_join_is_of_about_the_same_size_in_a_few_blocks_made_afterwards)
{
    const struct {
        double mib;
        int from, blocks;
        const char *answer;
    } copies[] = {{6, 91, 5, "nothing"},         {6, 91, 6, "leak per turn"}, {3.2, 91, 1, "nothing"},
                  {2.8, 91, 1, "leak per turn"}, {11, 91, 1, "nothing"},      {13, 91, 1, "leak per turn"},
                  {6, 80, 1, "leak per turn"}};
    for (size_t i = 0; i < G_N_ELEMENTS(copies); i++) {
        start_with_shards();
        add_copy(copies[i].from, copies[i].mib, copies[i].blocks);
        EXPECT(copies[i].answer);
    }
}

TEST(a_join_may_be_column_by_column)
{
    start_with_shards();
    for (int column = 0; column < 3; column++)
        add_copy(91, 2, 1);
    EXPECT("nothing");
}

TEST(blocks_no_larger_than_the_shards_are_no_join)
{
    start_job();
    struct site *shards = add_site(add_loop(0, 90, 6));
    HOLD_BLOCKS(shards, floor(MIN(e, 90) / 15.0), floor(MIN(e, 90) / 15.0));
    add_copy(91, 6, 4);
    EXPECT("leak per turn");
}

TEST(what_later_work_or_teardown_allocates_is_no_join)
{
    start_with_shards();
    add_copy(91, 6, 1)->loop = add_loop(90, END, 10);
    EXPECT("leak per turn");
    start_with_shards();
    add_copy(91, 6, 1)->stack = librarys_line(NULL, SHOWS_TEARDOWN);
    EXPECT("leak per turn");
    start_with_shards();
    add_copy(91, 6, 1)->resource = MLEAK_GPU;
    EXPECT("leak per turn");
}

TEST(a_join_does_not_excuse_growth_in_training)
{
    start_job();
    add_growth(add_training(0, 90, 90), 0, 90, 6);
    add_copy(91, 6, 1);
    EXPECT("leak per turn");
}

TEST(a_worker_that_ends_with_its_task_gives_its_memory_back)
{
    static struct process parent;
    struct image *image = start_job();
    struct site *site = add_growth(NULL, 0, END, 100);
    image->is_forked = true;
    image->process->parent = &parent;
    parent.duration_ns = image->process->duration_ns * 95 / 10;
    EXPECT("leak");
    parent.duration_ns = image->process->duration_ns * 105 / 10;
    EXPECT("released");
    image->end = MLEAK_END_NONE;
    EXPECT("leak");
    image->end = MLEAK_END_EXITED;
    image->is_forked = false;
    EXPECT("leak");
    image->is_forked = true;
    site->resource = MLEAK_SHM; /* it outlives the worker */
    EXPECT("leak");
}

TEST(so_does_one_that_serves_one_of_many_connections)
{
    static struct image other = {.is_forked = true, .end = MLEAK_END_EXITED, .now.requests = 1};
    static struct process parent, sibling = {.image = &other, .parent = &parent};
    g_autoptr(GPtrArray) children = g_ptr_array_new();
    struct image *image = start_job();
    add_steps(STEP_REQUEST, 0, END, 1000);
    add_growth(NULL, 0, END, 100);
    image->is_forked = image->inherited_connection = true;
    image->process->parent = &parent;
    other.process = &sibling;
    g_ptr_array_add(parent.children = children, &sibling);
    g_ptr_array_add(children, image->process);
    parent.duration_ns = image->process->duration_ns * 2;
    EXPECT("leak per request");
    other.inherited_connection = true;
    EXPECT("released");
    image->inherited_connection = false; /* as a worker that is replaced after so many requests */
    EXPECT("leak per request");
    image->inherited_connection = true;
    parent.duration_ns = image->process->duration_ns * 5 / 4;
    EXPECT("leak per request");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_statement_drops_is_released_and_what_a_return_frees_is_not),
        cmocka_unit_test(what_is_dropped_in_teardown_was_a_leak),
        cmocka_unit_test(at_least_half_must_be_dropped),
        cmocka_unit_test(dropping_one_stack_s_blocks_excuses_no_other_on_the_line),
        cmocka_unit_test(shards_that_are_joined_were_loaded),
        cmocka_unit_test(a_join_is_of_about_the_same_size_in_a_few_blocks_made_afterwards),
        cmocka_unit_test(a_join_may_be_column_by_column),
        cmocka_unit_test(blocks_no_larger_than_the_shards_are_no_join),
        cmocka_unit_test(what_later_work_or_teardown_allocates_is_no_join),
        cmocka_unit_test(a_join_does_not_excuse_growth_in_training),
        cmocka_unit_test(a_worker_that_ends_with_its_task_gives_its_memory_back),
        cmocka_unit_test(so_does_one_that_serves_one_of_many_connections)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
