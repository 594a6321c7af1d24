#include "heap/live/procfs.h"

#include "common/system.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *read_with_length(int pid, const char *name, gsize *length)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, length, NULL) ? text : NULL;
}

char *proc_read(int pid, const char *name)
{
    return read_with_length(pid, name, NULL);
}

char *proc_read_thread(int pid, int tid, const char *name)
{
    g_autofree char *path = g_strdup_printf("task/%d/%s", tid, name);
    return proc_read(pid, path);
}

int64_t proc_status_field(int pid, const char *key)
{
    g_autofree char *status = proc_read(pid, "status");
    return status ? field_after(status, key) : -1;
}

char proc_state(int pid, int tid)
{
    g_autofree char *stat = proc_read_thread(pid, tid, "stat");
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    if (!name_end || !name_end[1])
        return 0;
    return name_end[2];
}

GArray *proc_list(int pid, const char *folder)
{
    GArray *numbers = g_array_new(false, false, sizeof(int));
    g_autofree char *path = pid ? g_strdup_printf("/proc/%d/%s", pid, folder) : g_strdup("/proc");
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_ascii_isdigit(*name))
            g_array_append_vals(numbers, &(int){(int)strtol(name, NULL, 10)}, 1);
    return numbers;
}

/* By each process's parent, since not every kernel lists children. */
GArray *proc_descendants(int pid)
{
    enum { PARENT_FIELD = 4 };
    g_autoptr(GArray) all = proc_list(0, NULL);
    g_autofree int *parents = g_new0(int, all->len + 1);
    for (guint i = 0; i < all->len; i++) {
        int each = g_array_index(all, int, i);
        g_autofree char *stat = each == getpid() || each == pid ? NULL : proc_read(each, "stat");
        if (stat && !stat_shows_an_end(stat))
            parents[i] = (int)stat_field(stat, PARENT_FIELD);
    }
    GArray *found = g_array_append_val(g_array_new(false, false, sizeof(int)), pid);
    for (guint next = 0; next < found->len; next++)
        for (guint i = 0; i < all->len; i++)
            if (parents[i] == g_array_index(found, int, next))
                g_array_append_val(found, g_array_index(all, int, i));
    return g_array_remove_index(found, 0);
}

char **proc_command(int pid)
{
    gsize length = 0;
    g_autofree char *text = read_with_length(pid, "cmdline", &length);
    GPtrArray *arguments = g_ptr_array_new();
    while (text && length && !text[length - 1]) /* a process that renames itself pads the rest */
        length--;
    for (gsize at = 0; text && at < length; at += strlen(text + at) + 1)
        g_ptr_array_add(arguments, g_strdup(text + at));
    if (!arguments->len) {
        char *name = proc_read(pid, "comm");
        g_ptr_array_add(arguments, name ? g_strchomp(name) : g_strdup("?"));
    }
    g_ptr_array_add(arguments, NULL);
    return (char **)g_ptr_array_free(arguments, false);
}

double proc_memory_in_use(int pid)
{
    g_autofree char *status = proc_read(pid, "status");
    if (!status)
        return 0;
    int64_t anonymous = field_after(status, "RssAnon:");
    if (anonymous < 0) /* as under gVisor */
        anonymous = field_after(status, "VmRSS:");
    return 1024.0 * (double)(MAX(anonymous, 0) + MAX(field_after(status, "RssShmem:"), 0) +
                             MAX(field_after(status, "VmSwap:"), 0));
}

/* The file ends with the stack pointer and the program counter, or else says "running". */
struct thread_call proc_thread_call(int pid, int tid)
{
    g_autofree char *text = proc_read_thread(pid, tid, "syscall");
    g_auto(GStrv) fields = g_strsplit(text ? text : "", " ", 0);
    guint count = g_strv_length(fields);
    if (count < 3)
        return (struct thread_call){-1, 0};
    return (struct thread_call){strtol(fields[0], NULL, 10), g_ascii_strtoull(fields[count - 2], NULL, 16)};
}
