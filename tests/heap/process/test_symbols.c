#include "heap/process/demangle.h"
#include "heap/process/symbols.h"
#include "tests/heap/child.h"
#include "tests/unit.h"

#include <string.h>

static struct child *child;
static struct native_names *names;

static void start(const char *program)
{
    child = child_start((const char *[]){program, NULL}, (const char *[]){NULL});
    names = native_names_open(child->memory);
}

static void end(void)
{
    native_names_close(names);
    child_end(child);
}

static const char *class_at(uintptr_t object)
{
    const char *name = native_class_of(names, memory_word(child->memory, object));
    return name ? name : "none";
}

TEST(classes_need_no_symbols)
{
    start(BUILT_PROGRAMS "/heap_named_stripped");
    assert_string_equal(class_at(child_item(child, "plan").start), "plans::Plan");
    assert_string_equal(class_at(child_item(child, "both").start), "plans::Both");
    assert_string_equal(class_at(child_item(child, "box").start), "plans::Box<std::vector<std::string>>");
    assert_string_equal(class_at(child_item(child, "private").start), "Private");
    assert_string_equal(class_at(child_item(child, "error").start), "std::range_error");
    uintptr_t control_block =
        memory_word(child->memory, child_item(child, "shared_ptr").start + sizeof(void *));
    assert_string_equal(class_at(control_block), "plans::Plain");
    assert_false(native_variable_at(names, child_item(child, "cache").start, &(struct variable){0}));
    end();
}

TEST(other_words_are_no_class)
{
    start(BUILT_PROGRAMS "/heap_named");
    assert_string_equal(class_at(child_item(child, "second_base").start), "none");
    uintptr_t vtable = memory_word(child->memory, child_item(child, "plan").start);
    uintptr_t words[] = {0,          8,          UINTPTR_MAX - 7, vtable - 16,
                         vtable - 8, vtable + 1, vtable + 8,      child_item(child, "zeros").start + 64};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        assert_null(native_class_of(names, words[i]));
    end();
}

static void assert_variable(const char *item, const char *name, const char *type)
{
    struct block expected = child_item(child, item);
    struct variable variable;
    assert_true(native_variable_at(names, expected.start + expected.size - 1, &variable));
    assert_int_equal(variable.start, expected.start);
    assert_int_equal(variable.end, expected.start + expected.size);
    assert_string_equal(variable.name, name);
    assert_non_null(variable.type);
    assert_string_equal(variable.type, type);
}

TEST(variables_have_names_and_types)
{
    start(BUILT_PROGRAMS "/heap_named");
    assert_variable("cache", "plans::cache", "std::map<std::string, int>");
    assert_variable("latest", "plans::latest", "plans::Plan*");
    assert_variable("zeros", "plans::zeros", "char[]");
    assert_variable("items", "plans::history()::items", "std::vector<int>");
    struct variable variable;
    assert_true(native_variable_at(names, child_item(child, "stdout").start, &variable));
    assert_string_equal(variable.name, "_IO_2_1_stdout_");
    assert_false(native_variable_at(names, child_item(child, "plan").start, &variable));
    end();
}

TEST(a_file_that_has_changed_names_nothing)
{
    start(BUILT_PROGRAMS "/heap_named");
    native_names_close(names);
    g_auto(GStrv) parts = g_strsplit(child->maps, "/heap_named", -1);
    g_free(child->maps);
    child->maps = g_strjoinv("/heap_allocates", parts);
    child_drop_cache(child);
    names = native_names_open(child->memory);
    struct block zeros = child_item(child, "zeros");
    for (uintptr_t at = zeros.start - 4096; at < zeros.start + 4096; at += 8)
        assert_false(native_variable_at(names, at, &(struct variable){0}));
    end();
}

static const char *segment_of(uintptr_t address)
{
    size_t count;
    const struct data_segment *segments = native_data_segments(names, &count);
    for (size_t i = 0; i < count; i++)
        if (address >= segments[i].start && address < segments[i].end)
            return strrchr(segments[i].path, '/');
    return "none";
}

TEST(data_has_the_zeroed_part_but_not_the_read_only_one)
{
    start(BUILT_PROGRAMS "/heap_named");
    struct block zeros = child_item(child, "zeros");
    assert_string_equal(segment_of(zeros.start + zeros.size - 1), "/heap_named");
    assert_true(g_str_has_prefix(segment_of(child_item(child, "stdout").start), "/libc"));
    assert_string_equal(segment_of(child_item(child, "relocated").start), "none");
    assert_string_equal(segment_of(child_item(child, "plan").start), "none");
    end();
}

/* Each level names the one before twice. */
static char *doubling_name(const char *prefix)
{
    GString *name = g_string_new(prefix);
    g_string_append(name, "1aI1b");
    for (const char *level = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *level; level++)
        g_string_append_printf(name, "S_IS%c_S%c_E", *level, *level);
    return g_string_free(g_string_append(name, "E"), false);
}

TEST(a_name_that_explodes_is_refused)
{
    g_autofree char *plain = doubling_name(""), *in_a_pack = doubling_name("Dp");
    assert_null(demangle_briefly(plain));
    assert_null(demangle_briefly(in_a_pack));
    g_autofree char *short_one = demangle_briefly("1aI1bS_IS0_S0_EE");
    assert_string_equal(short_one, "a<b, a<b, b>>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(classes_need_no_symbols),
                                       cmocka_unit_test(other_words_are_no_class),
                                       cmocka_unit_test(variables_have_names_and_types),
                                       cmocka_unit_test(a_file_that_has_changed_names_nothing),
                                       cmocka_unit_test(data_has_the_zeroed_part_but_not_the_read_only_one),
                                       cmocka_unit_test(a_name_that_explodes_is_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
