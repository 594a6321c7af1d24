#include "reports/render/words.h"

#include "reports/model/native_names.h"

#include <math.h>
#include <signal.h>

enum { LONGEST_COMMAND = 60, LONGEST_FUNCTION = 90 };

void put_untrusted(GString *out, const char *text)
{
    while (*text) {
        if (*text >= ' ' && *text <= '~') {
            g_string_append_c(out, *text++);
            continue;
        }
        gunichar letter = g_utf8_get_char_validated(text, -1);
        if (letter == '\t' || letter == '\n') {
            g_string_append_c(out, ' ');
            text++;
        } else if (g_unichar_validate(letter) && g_unichar_isprint(letter)) {
            g_string_append_unichar(out, letter);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
        }
    }
}

void put_bytes(GString *out, double bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1023.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        bytes /= 1024;
    g_string_append_printf(out, "%.*f %s", unit && bytes < 99.95, bytes, units[unit]);
}

void put_memory(GString *out, double bytes, enum mleak_resource resource)
{
    put_bytes(out, bytes);
    g_string_append(out, resource == MLEAK_GPU      ? " of GPU memory"
                         : resource == MLEAK_PINNED ? " of pinned memory"
                                                    : "");
}

void put_number(GString *out, double number)
{
    char digits[400];
    if (number < 10 && fabs(number - round(number)) > number / 20) {
        g_string_append_printf(out, "%.2g", number);
        return;
    }
    for (int i = 0, length = g_snprintf(digits, sizeof digits, "%.0f", number); i < length; i++)
        g_string_append_printf(out, "%s%c", i && (length - i) % 3 == 0 ? "," : "", digits[i]);
}

void put_counted(GString *out, double count, const char *one, const char *many)
{
    put_number(out, count);
    g_string_append_printf(out, " %s", fabs(count - 1) <= 0.05 ? one : many);
}

void put_duration(GString *out, double seconds)
{
    long whole = lround(seconds);
    if (seconds < 0.9995)
        g_string_append_printf(out, "%.0f ms", seconds * 1000);
    else if (whole < 60)
        g_string_append_printf(out, "%.1f s", seconds);
    else if (whole < 3600)
        g_string_append_printf(out, "%ld m %02ld s", whole / 60, whole % 60);
    else
        g_string_append_printf(out, "%ld h %02ld m", whole / 3600, whole / 60 % 60);
}

static void put_shortened(GString *out, const char *text, long longest)
{
    size_t start = out->len;
    put_untrusted(out, text);
    if (g_utf8_strlen(out->str + start, -1) > longest) {
        g_string_truncate(out, (size_t)(g_utf8_offset_to_pointer(out->str + start, longest - 3) - out->str));
        g_string_append(out, "...");
    }
}

void put_command(GString *out, char **command)
{
    g_autofree char *whole = g_strjoinv(" ", command);
    g_autoptr(GString) line = g_string_new(NULL);
    for (char **argument = command; *argument; argument++) {
        bool shorten =
            argument == command || (strlen(whole) > LONGEST_COMMAND && !strpbrk(*argument, " =\n"));
        g_string_append_printf(line, "%s%s", argument == command ? "" : " ",
                               shorten ? last_part(*argument) : *argument);
    }
    put_shortened(out, line->str, LONGEST_COMMAND);
}

static void put_signal(GString *out, int signal)
{
#define NAME(signal) [signal] = #signal
    static const char *const names[] = {
        NAME(SIGHUP),  NAME(SIGINT),  NAME(SIGQUIT), NAME(SIGILL),  NAME(SIGTRAP), NAME(SIGABRT),
        NAME(SIGBUS),  NAME(SIGFPE),  NAME(SIGKILL), NAME(SIGUSR1), NAME(SIGSEGV), NAME(SIGUSR2),
        NAME(SIGPIPE), NAME(SIGALRM), NAME(SIGTERM), NAME(SIGXCPU), NAME(SIGXFSZ)};
#undef NAME
    if ((size_t)signal < G_N_ELEMENTS(names) && names[signal])
        g_string_append(out, names[signal]);
    else
        g_string_append_printf(out, "signal %d", signal);
}

void put_end(GString *out, const struct process *process)
{
    if (process->end == END_EXITED && process->untraced_exec) {
        g_string_append(out, "became an untraced program");
        return;
    }
    g_string_append(out, process->end == END_UNKNOWN                      ? "ended"
                         : process->end == END_KILLED && !process->signal ? "ended abruptly"
                                                                          : end_name(process->end));
    if (process->status > 0)
        g_string_append_printf(out, " with status %d", process->status);
    if (process->signal) {
        g_string_append(out, " by ");
        put_signal(out, process->signal);
    }
    if (process->out_of_memory)
        g_string_append(out, " (out of memory)");
}

/* A template's arguments can run to thousands of letters. */
void put_native_name(GString *out, const char *name)
{
    g_autoptr(GString) brief = g_string_new(NULL);
    int depth = 0;
    for (const char *letter = name; *letter; letter++) {
        bool opens = *letter == '<' && letter != name && !g_str_has_suffix(brief->str, "operator") &&
                     !g_str_has_suffix(brief->str, "operator<");
        depth -= *letter == '>' && depth;
        if (!depth)
            g_string_append_c(brief, *letter);
        depth += opens;
    }
    put_shortened(out, brief->str, LONGEST_FUNCTION);
}

void put_function(GString *out, const struct location *location)
{
    const char *function = location->function;
    if (location->frame->python) {
        put_shortened(out, function, LONGEST_FUNCTION);
        return;
    }
    g_autofree char *brief = brief_rust_name(function);
    brief = brief ? brief : start_of_cxx_symbol(function);
    put_native_name(out, brief ? brief : function);
}

/* What follows the last folder whose name begins with `mark`, or NULL. */
static const char *beneath_folder(const char *path, const char *mark)
{
    const char *folder = g_strrstr(path, mark), *end = folder ? strchr(folder + strlen(mark) - 1, '/') : NULL;
    return end && end[1] ? end + 1 : NULL;
}

const char *shown_file(const struct location *location)
{
    static const char *const roots[] = {"/site-packages/", "/dist-packages/", "/lib/python3",
                                        "/lib64/python3"};
    bool is_installed = location->frame->python && !location->frame->is_users;
    for (size_t i = 0; is_installed && i < G_N_ELEMENTS(roots); i++) {
        const char *from_package = beneath_folder(location->file, roots[i]);
        if (from_package)
            return from_package;
    }
    return last_part(location->file);
}

void put_location(GString *out, const struct location *location)
{
    const struct frame *frame = location->frame;
    bool is_named = location->function && *location->function; /* an assembler's label may leave no name */
    if (location->file) {
        if (frame->cell) {
            g_string_append_printf(out, "cell %u, line ", frame->cell);
        } else {
            put_untrusted(out, shown_file(location));
            g_string_append_c(out, ':');
        }
        g_string_append_printf(out, "%u%s", location->line, is_named ? " in " : "");
    }
    if (is_named) {
        put_function(out, location);
    } else if (!location->file) {
        put_untrusted(out, frame->module ? frame->module->name : "generated code");
        g_string_append_printf(out, "%s0x%" G_GINT64_MODIFIER "x", frame->module ? "+" : " at ",
                               frame->address);
    }
}

void put_file_and_line(GString *out, const struct location *location)
{
    struct location brief = *location;
    brief.function = location->file ? NULL : location->function;
    put_location(out, &brief);
}
