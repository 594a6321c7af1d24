/* What `mleak inspect` makes of made-up snapshots, a second apart, of a job with one keeper. */
#include "reports/analysis/live_series.h"
#include "tests/unit.h"

enum { MIB = 1 << 20, PACE = 10 * MIB, SNAPSHOTS = 6 };

static struct live_snapshot *snapshot_of(int second, double total, struct suspect suspect)
{
    struct live_snapshot *snapshot = g_new(struct live_snapshot, 1);
    *snapshot = (struct live_snapshot){second, .threads = g_array_new(false, false, 1),
                                       .examples = g_ptr_array_new(), .suspects = suspects_new()};
    snapshot->total.of[MLEAK_HEAP] = total;
    snapshot->added = suspect.added;
    g_array_append_val(snapshot->suspects.all, suspect);
    return snapshot;
}

enum keeper_kind { LIST, MADE_ANEW, EMPTIED };

static struct suspect suspect_with(int64_t items, double held, double added)
{
    struct suspect suspect = {
        g_new(struct heap_keeper, 1), {{held}}, {{added}}, .outer = NO_SUSPECT, .rival = NO_SUSPECT};
    *suspect.keeper = (struct heap_keeper){.items = items,
                                           .bound = -1,
                                           .path = g_array_new(false, false, sizeof(struct heap_step)),
                                           .holds = g_array_new(false, false, sizeof(struct heap_share))};
    return suspect;
}

/* The keeper gains PACE from each snapshot to the next. Returns the growth that is reported beside it, in the
 * same unit. */
static int unkept_paces(int paces_of_total, enum keeper_kind kind)
{
    struct live_series series;
    series_init(&series, (struct amounts){{MIB, MIB, MIB, MIB, MIB}}, 1);
    for (int second = 1; second <= SNAPSHOTS; second++) {
        struct suspect suspect = suspect_with(kind == EMPTIED ? 100 * second : -1, second * PACE,
                                              kind == LIST ? PACE : second * PACE);
        series_add_snapshot(&series, snapshot_of(second, paces_of_total * second * PACE, suspect));
        if (kind == EMPTIED && series.trends->len)
            trend_add_length(trend_at(&series, 0), 0);
    }
    assert_int_equal(trend_at(&series, 0)->grows, kind != EMPTIED);
    int paces = (int)(series.unkept.of[MLEAK_HEAP] / PACE);
    series_clear(&series);
    return paces;
}

TEST(the_copy_that_a_growing_buffer_makes_is_no_second_leak)
{
    assert_int_equal(unkept_paces(2, MADE_ANEW), 0);
}

TEST(the_same_growth_beside_a_list_is_one)
{
    assert_int_equal(unkept_paces(2, LIST), 1);
}

TEST(so_is_much_more_than_a_copy)
{
    assert_int_equal(unkept_paces(4, MADE_ANEW), 3);
}

TEST(a_list_that_is_emptied_is_no_leak_though_each_snapshot_finds_it_fuller)
{
    assert_int_equal(unkept_paces(1, EMPTIED), 0);
}

TEST(nor_does_it_hide_one)
{
    assert_int_equal(unkept_paces(3, EMPTIED), 2);
}

/* The total and resident memory rise by PACE. Each snapshot has another temporary, of the same size or PACE
 * more. */
static bool is_sure_after_four_snapshots(bool temporaries_rise)
{
    struct live_series series;
    series_init(&series, (struct amounts){{MIB, MIB, MIB, MIB, MIB}}, 1);
    for (int second = 1; second <= 4; second++) {
        double held = temporaries_rise ? second * PACE : PACE;
        struct suspect suspect = suspect_with(-1, held, held);
        g_array_append_vals(suspect.keeper->path, &(struct heap_step){.name = second % 2 ? "batch" : "loss"},
                            1);
        suspect.keeper->named = 1;
        suspect.keeper->address = (uintptr_t)second;
        series_add_resident(&series, second, second * PACE);
        series_add_snapshot(&series, snapshot_of(second, second * PACE, suspect));
    }
    bool is_sure = series.unkept.of[MLEAK_HEAP] > 0;
    assert_int_equal(series.needs_more, !is_sure);
    series_clear(&series);
    return is_sure;
}

TEST(a_rise_that_lies_in_temporaries_takes_more_snapshots)
{
    assert_false(is_sure_after_four_snapshots(true));
    assert_true(is_sure_after_four_snapshots(false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_copy_that_a_growing_buffer_makes_is_no_second_leak),
        cmocka_unit_test(the_same_growth_beside_a_list_is_one),
        cmocka_unit_test(so_is_much_more_than_a_copy),
        cmocka_unit_test(a_list_that_is_emptied_is_no_leak_though_each_snapshot_finds_it_fuller),
        cmocka_unit_test(nor_does_it_hide_one),
        cmocka_unit_test(a_rise_that_lies_in_temporaries_takes_more_snapshots),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
