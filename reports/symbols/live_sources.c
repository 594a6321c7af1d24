#include "reports/symbols/live_sources.h"

#include "common/system.h"
#include "reports/symbols/sources.h"

const struct source_file *read_live_source(struct names *names, int pid, const char *file)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s%s", pid, *file == '/' ? "root" : "cwd/", file);
    const struct source_file *source = read_source(names, path);
    if (source->modified_ns > process_started_ns(pid) + clock_tick_ns())
        g_hash_table_remove_all(source->lines);
    return source;
}

const char *source_line(const struct source_file *source, unsigned number)
{
    const char *line = g_hash_table_lookup(source->lines, GUINT_TO_POINTER(number));
    return line ? line + strspn(line, " \t") : NULL;
}

GArray *lines_that_add_to(const struct source_file *source, const char *name, bool is_attribute)
{
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    /* rows.append(x), rows[key].add(x), rows += x, rows[key] = x, and rows = f(rows, x) */
    g_autofree char *pattern =
        g_strdup_printf("^[^#]*%s%s(?:(?:\\[.*\\])?(?:\\.(?:append|appendleft|extend|add\\w*|put|put_nowait|"
                        "insert|update|setdefault|"
                        "write)\\(|\\s*[+|]=)|\\[.*\\]\\s*=[^=]|\\s*=(?!=).*(?<![\\w\"'])%s(?![\\w\"'=]))",
                        is_attribute ? "\\." : "(?<![\\w.])", escaped, escaped);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    GArray *numbers = g_array_new(false, false, sizeof(unsigned));
    const char *line;
    for (unsigned number = 1; regex && (line = source_line(source, number)); number++)
        if (strstr(line, name) && g_regex_match(regex, line, 0, NULL))
            g_array_append_val(numbers, number);
    return numbers;
}
