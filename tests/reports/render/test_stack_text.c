/* How frames are named, and which of them a long stack keeps. */
#include "reports/model/native_names.h"
#include "reports/render/render.h"
#include "reports/render/sentences.h"
#include "reports/render/text.h"
#include "tests/reports/analysis/job.h"

#define PACKAGES "/env/lib/python3.12/site-packages/"
#define HASH "::h0123456789abcdef"

static struct location locations[64];
static struct frame frames[G_N_ELEMENTS(locations)];
static guint depth;

/* Each of these is called by the one before. */
static struct location *python(const char *file, const char *function, bool is_users)
{
    frames[depth] = (struct frame){.python = true, .is_users = is_users};
    locations[depth] = (struct location){
        &frames[depth], function, file, file, 7, false, is_users ? CODE_USERS : CODE_LIBRARY};
    return &locations[depth++];
}

static struct location *native_in(const struct module *module, const char *function)
{
    frames[depth] = (struct frame){.module = module, .address = 0x10};
    locations[depth] = (struct location){&frames[depth], function, .kind = CODE_LIBRARY};
    return &locations[depth++];
}

static struct location *native(const char *function)
{
    static const struct module module = {.path = "/lib/libone.so", .name = "libone.so"};
    return native_in(&module, function);
}

static void expect_name(const struct location *location, const char *expected)
{
    g_autofree char *name = SENTENCE(put_location, location);
    depth = 0;
    assert_string_equal(name, expected);
}

/* The stack as text, without indents and modules. A NULL culprit asks for the plain form. */
static void expect_stack(const struct location *culprit, const char *expected)
{
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    while (depth)
        g_ptr_array_add(stack, &locations[--depth]);
    g_autoptr(GString) out = g_string_new(NULL);
    if (culprit)
        write_trace(&(struct printer){out, false}, &(struct trace){stack, .culprit = culprit});
    else
        write_plain_stack(&(struct printer){out, false}, stack);
    g_autoptr(GRegex) padding = g_regex_new("^ +|  +lib.*", G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *text = g_regex_replace_literal(padding, out->str, -1, 0, "", 0, NULL);
    assert_string_equal(text, expected);
}

TEST(a_librarys_file_is_named_from_its_package)
{
    expect_name(python(PACKAGES "torch/nn/linear.py", "f", false), "torch/nn/linear.py:7 in f");
    expect_name(python("/usr/lib/python3/dist-packages/six.py", "f", false), "six.py:7 in f");
    expect_name(python("/usr/lib64/python3.14t/json/decoder.py", "f", false), "json/decoder.py:7 in f");
    expect_name(python("/tmp/generated/a.py", "f", false), "a.py:7 in f");
    expect_name(python("/usr/lib/python3.py", "f", false), "python3.py:7 in f");
    expect_name(python("<frozen os>", "f", false), "<frozen os>:7 in f");
    expect_name(python(PACKAGES "a\033[2J/b.py", "f", false), "a\\x1b[2J/b.py:7 in f");
}

TEST(the_users_file_keeps_its_short_name_wherever_it_is)
{
    expect_name(python(PACKAGES "mine/train.py", "f", true), "train.py:7 in f");
}

TEST(a_cell_is_named_by_its_number)
{
    const struct location *location = python("/tmp/ipykernel_1/221.py", "features", true);
    frames[0].cell = 3;
    expect_name(location, "cell 3, line 7 in features");
}

TEST(a_cell_is_no_file_in_sarif)
{
    start_job();
    struct site *site = add_growth(add_training(0, END, 1000), 0, END, 50);
    *(struct frame *)site->stack->frame = (struct frame){.python = true,
                                                         .function = "f",
                                                         .file = "/tmp/221.py",
                                                         .path = "/tmp/221.py",
                                                         .line = 4,
                                                         .is_users = true,
                                                         .cell = 3};
    const struct report *report = judge_job();
    assert_int_equal(report->findings->len, 1);
    g_autoptr(GString) out = g_string_new(NULL);
    render_sarif(report, &(struct render_settings){0}, out);
    assert_non_null(strstr(out->str, "\"text\": \"cell 3, line 4 in f\""));
    assert_null(strstr(out->str, "221.py"));
}

TEST(rusts_names_lose_their_hash_and_generics)
{
    static const char *const names[][2] = {
        {"app::main" HASH, "app::main"},
        {"app::run::_$u7b$$u7b$closure$u7d$$u7d$" HASH, "app::run::{{closure}}"},
        {"app::Store$LT$T$C$A$GT$::keep" HASH, "app::Store::keep"},
        {"_$LT$app..Store$LT$T$GT$$u20$as$u20$app..Keep$GT$::keep" HASH, "app::Store::keep"},
        {"_$LT$$RF$mut$u20$app..Store$u20$as$u20$core..fmt..Debug$GT$::fmt" HASH, "app::Store::fmt"},
        {"_$LT$T$u20$as$u20$app..Keep$GT$::keep" HASH, "app::Keep::keep"},
        {"_$LT$alloc..vec..Vec$LT$T$GT$$u20$as$u20$app..Keep$GT$::keep" HASH, "app::Keep::keep"},
        {"app::_$LT$impl$u20$app..Keep$u20$for$u20$u8$GT$::keep" HASH, "app::keep"},
        {"_ZN3app4main17h0123456789abcdefE", "app::main"},
        {"_RNvCscJEj9Xep4Zo_4leak4main", "leak::main"},
        {"_RNvXCscJEj9Xep4Zo_4leakINtB2_5StoreyENtB2_4Keep4keepB2_", "leak::Store::keep"},
        {"_RINvCs1_3app4callFhEhE", "app::call"}}; /* app::call::<fn(u8) -> u8> */
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        expect_name(native(names[i][0]), names[i][1]);
}

TEST(other_names_are_not_taken_for_rusts)
{
    static const char *const names[] = {"_Read",      "_R",      "_ZN",
                                        "_ZN99short", "a::hash", "a::h0123456789abcdeg"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        expect_name(native(names[i]), names[i]);
    expect_name(python("a.py", "_RNvCs1_1a1b", true), "a.py:7 in _RNvCs1_1a1b");
    expect_name(native(""), "libone.so+0x10");
}

TEST(a_name_that_doubles_with_each_reference_is_left_mangled)
{
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    g_autoptr(GString) symbol = g_string_new("_RINvC1a1bThhE");
    for (size_t level = 0, previous = strlen("INvC1a1b") - 1; level < 60; level++) {
        size_t here = symbol->len - strlen("_R") - 1;
        char high = digits[previous / 62], low = digits[previous % 62];
        g_string_append_printf(symbol, "TB%c%c_B%c%c_E", high, low, high, low);
        previous = here;
        if (!level) {
            g_autofree char *small = g_strconcat(symbol->str, "E", NULL);
            expect_name(native(small), "a::b");
        }
    }
    g_autofree char *name = readable_function(native(g_string_append_c(symbol, 'E')->str));
    depth = 0;
    assert_string_equal(name, symbol->str);
}

TEST(a_count_of_lifetimes_cannot_hold_up_the_report)
{
    expect_name(native("_RNvMINvC1a1bFGzzzzzzzzz_EuEh1c"), "_RNvMINvC1a1bFGzzzzzzzzz_EuEh1c");
    expect_name(native("_RNvNtCsFGzzzz_3app5LBFGS4step"), "app::LBFGS::step");
}

TEST(a_symbol_too_long_to_demangle_shows_its_scopes)
{
    expect_name(native("_ZN4mlir12_GLOBAL__N_17Dialect3addIJNS_4mhlo5AbsOpE"), "mlir::Dialect::add");
}

TEST(rusts_containers_and_runtime_are_left_out)
{
    native("std::rt::lang_start::_$u7b$$u7b$closure$u7d$$u7d$" HASH);
    native("app::main" HASH);
    native("rayon_core::join::join_context" HASH);
    native("app::keep" HASH);
    native("_$LT$alloc..vec..Vec$LT$T$GT$$u20$as$u20$core..clone..Clone$GT$::clone" HASH);
    native("_RNvNtCs1_9hashbrown3raw7reserve");
    expect_stack(native("alloc::raw_vec::finish_grow" HASH), "app::keep\nCalled from app::main\n");
}

static void call_framework(void)
{
    static const struct module compiler = {.path = "/lib/libtwo.so", .name = "libtwo.so"};
    static const char *const steps[] = {"a", "b", "c", "d", "e", "f"};
    python(PACKAGES "fw/api.py", "wrapped_call", false);
    python(PACKAGES "fw/api.py", "call", false);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        python(PACKAGES "fw/api.py", steps[i], false);
    python(PACKAGES "fw/api.py", "cache_miss", false);
    python(PACKAGES "fw/api.py", "cached_again", false);
    python(PACKAGES "fw/api.py", "hand_over", false);
    python(PACKAGES "ir/build.py", "build", false);
    native("Graph::Enter");
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
        native(steps[i]);
    native_in(&compiler, "Ops::Load");
    native_in(&compiler, "Ops::Walk");
    native_in(&compiler, "Ops::Visit");
    native_in(&compiler, "Ops::Add");
    native_in(&compiler, "llvm::DenseMap<int>::grow");
    native_in(&compiler, "_rjem_malloc");
    native_in(&compiler, "extent_map");
}

TEST(a_long_stack_keeps_its_ends_its_cache_and_the_borders_of_libraries)
{
    const struct location *line = python("train.py", "main", true);
    call_framework();
    expect_stack(line, "train.py:7 in main\n"
                       "fw/api.py:7 in call\n"
                       "... fw/api.py:7 in cache_miss\n"
                       "... fw/api.py:7 in hand_over\n"
                       "ir/build.py:7 in build\n"
                       "Graph::Enter\n"
                       "... Ops::Load\n"
                       "... Ops::Visit\n"
                       "Ops::Add\n");
}

TEST(a_plain_stack_has_its_gaps_in_the_same_places)
{
    call_framework();
    expect_stack(NULL, "Ops::Add\n"
                       "Ops::Visit\n"
                       "... Ops::Load\n"
                       "... Graph::Enter\n"
                       "ir/build.py:7 in build\n"
                       "fw/api.py:7 in hand_over\n"
                       "... fw/api.py:7 in cache_miss\n"
                       "... fw/api.py:7 in call\n");
}

TEST(the_users_own_frames_are_never_glue)
{
    python("train.py", "wrapped_step", true);
    native("je_suis_une_fonction")->kind = CODE_USERS;
    expect_stack(NULL, "je_suis_une_fonction\ntrain.py:7 in wrapped_step\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_librarys_file_is_named_from_its_package),
        cmocka_unit_test(the_users_file_keeps_its_short_name_wherever_it_is),
        cmocka_unit_test(a_cell_is_named_by_its_number),
        cmocka_unit_test(a_cell_is_no_file_in_sarif),
        cmocka_unit_test(rusts_names_lose_their_hash_and_generics),
        cmocka_unit_test(other_names_are_not_taken_for_rusts),
        cmocka_unit_test(a_name_that_doubles_with_each_reference_is_left_mangled),
        cmocka_unit_test(a_count_of_lifetimes_cannot_hold_up_the_report),
        cmocka_unit_test(a_symbol_too_long_to_demangle_shows_its_scopes),
        cmocka_unit_test(rusts_containers_and_runtime_are_left_out),
        cmocka_unit_test(a_long_stack_keeps_its_ends_its_cache_and_the_borders_of_libraries),
        cmocka_unit_test(a_plain_stack_has_its_gaps_in_the_same_places),
        cmocka_unit_test(the_users_own_frames_are_never_glue)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
