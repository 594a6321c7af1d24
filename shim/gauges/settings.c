#include "shim/gauges/settings.h"

#include "common/cuda_types.h"
#include "shim/base/thread.h"
#include "shim/stack/python.h"
#include "shim/writer/writer.h"

#include <gnu/libc-version.h>
#include <sys/utsname.h>
#include <unistd.h>

static void note(const char *name, const char *value, bool is_variable)
{
    struct mleak_setting record = {.name = capture_string(name, strlen(name)),
                                   .value = capture_string(value, strlen(value)),
                                   .is_variable = is_variable};
    if (record.name && record.value)
        capture_intern(MLEAK_RECORD_SETTING, &record, sizeof record);
}

void settings_note(const char *name, const char *value)
{
    note(name, value, false);
}

void settings_note_variable(const char *name, const char *value)
{
    note(name, value, true);
}

void settings_note_variables(void)
{
    static const char *const names[] = {DEVICE_VARIABLES, "MALLOC_ARENA_MAX", "MALLOC_CONF", "PYTHONMALLOC"};
    /* Not `variable`: an empty CUDA_VISIBLE_DEVICES hides every GPU. */
    for (char **entry = environ; entry && *entry; entry++)
        for (size_t i = 0, length = strcspn(*entry, "="); i < COUNT_OF(names) && (*entry)[length]; i++)
            if (strncmp(*entry, names[i], length) == 0 && !names[i][length])
                note(names[i], *entry + length + 1, true);
}

void settings_note_environment(void)
{
    struct utsname system;
    if (python.version)
        settings_note("python", python.release);
    settings_note("glibc", gnu_get_libc_version());
    if (uname(&system) == 0)
        settings_note("kernel", system.release);
    settings_note_variables();
}
