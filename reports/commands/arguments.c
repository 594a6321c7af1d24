#include "common/values.h"
#include "reports/commands/commands.h"
#include "reports/render/words.h"
#include "reports/support/progress.h"

int print_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) line = g_string_new("mleak: ");
    put_untrusted(line, message);
    progress_stop();
    fprintf(stderr, "%s\n", line->str);
    return STATUS_BAD_INPUT;
}

bool is_one_run(const char *command, char **operands)
{
    return !operands[0] || !operands[1] ||
           !print_error("`mleak %s` takes one directory, but was also given %s", command, operands[1]);
}

static void list_options(GString *list, const GOptionEntry *options)
{
    for (; options->long_name; options++)
        if (!(options->flags & G_OPTION_FLAG_HIDDEN))
            g_string_append_printf(list, "--%s, ", options->long_name);
}

static const char *summary_of(const char *command)
{
#define X(name, summary) strcmp(command, #name) == 0 ? (summary):
    return COMMANDS(X) NULL;
#undef X
}

static bool read_value(const char *option, const char *text, bool (*parse)(const char *, uint64_t *),
                       const char *choices, uint64_t *value)
{
    return !text || parse(text, value) || !print_error("--%s %s is not valid; use %s", option, text, choices);
}

/* GLib leaves the separator in when an operand starts with a dash. */
static char **operands_of(char **parsed)
{
    char **first = parsed + 1;
    return g_strdupv(*first && strcmp(*first, "--") == 0 ? first + 1 : first);
}

bool read_floors(const char *floor_bytes, const char *floor_count, uint64_t *bytes, uint64_t *count)
{
    return read_value("floor", floor_bytes, parse_size, SIZE_CHOICES, bytes) &&
           read_value("handle-floor", floor_count, parse_count, COUNT_CHOICES, count);
}

char **parse_arguments(const struct usage *usage, char **arguments, struct analysis_settings *settings)
{
    g_autofree char *floor_bytes = NULL, *floor_count = NULL;
    struct analysis_settings unused;
    bool judges = settings != NULL;
    settings = judges ? settings : &unused;
    const GOptionEntry judging[] = {{"floor", 0, 0, G_OPTION_ARG_FILENAME, &floor_bytes,
                                     "The most that a line may grow by (default 1MiB)", "SIZE"},
                                    {"handle-floor", 0, 0, G_OPTION_ARG_FILENAME, &floor_count,
                                     "The same in descriptors, threads and the like (default 32)", "N"},
                                    {"helpers", 0, 0, G_OPTION_ARG_NONE, &settings->judge_helpers,
                                     "Judge the programs that the job merely calls, too", NULL},
                                    {0}};
    g_autofree char *program = g_strconcat("mleak ", usage->name, NULL),
                    *example = g_strconcat("Example:\n  ", usage->example, "\n", NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, summary_of(usage->name));
    g_option_context_set_description(context, example);
    g_option_context_set_strict_posix(context, usage->options_come_first);
    g_option_context_add_main_entries(context, usage->options, NULL);
    if (judges)
        g_option_context_add_main_entries(context, judging, NULL);

    g_auto(GStrv) parsed = g_strdupv(arguments);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse_strv(context, &parsed, &error)) {
        g_autoptr(GString) list = g_string_new(NULL);
        list_options(list, usage->options);
        if (judges)
            list_options(list, judging);
        print_error("%s; the options of `%s` are %s--help", error->message, program, list->str);
        return NULL;
    }
    return read_floors(floor_bytes, floor_count, &settings->floor_bytes, &settings->floor_count)
               ? operands_of(parsed)
               : NULL;
}
