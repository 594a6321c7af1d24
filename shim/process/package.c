#include "shim/process/package.h"

#include "common/folder.h"
#include "shim/base/entry_point.h"
#include "shim/base/options.h"
#include "shim/gauges/settings.h"
#include "shim/process/tree.h"
#include "shim/stack/python.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char launcher[PATH_MAX];

void package_find(char *const *arguments)
{
    static char exported[sizeof PACKAGE_VARIABLE + PACKAGE_NAME_SIZE];
    struct entry_point entry =
        python.may_be_the_program && arguments ? entry_point_of(arguments) : (struct entry_point){0};
    if (entry.package[0]) {
        snprintf(exported, sizeof exported, PACKAGE_VARIABLE "=%s", entry.package);
        tree_export(exported);
    }
    if (entry.launcher && (entry.launcher[0] == '/' || getcwd(launcher, sizeof launcher)))
        snprintf(launcher + strlen(launcher), sizeof launcher - strlen(launcher), "%s%s",
                 launcher[0] ? "/" : "", entry.launcher);
    if (python.version && variable(PACKAGE_VARIABLE))
        snprintf(options.own.started, sizeof options.own.started, "%s", variable(PACKAGE_VARIABLE));
}

void package_note(void)
{
    if (options.own.named[0])
        settings_note_variable(MINE_VARIABLE, options.own.named);
    if (options.own.started[0])
        settings_note(STARTED_PACKAGE_SETTING, options.own.started);
    if (launcher[0])
        settings_note(LAUNCHER_SETTING, launcher);
}
