#include "reports/commands/commands.h"
#include "reports/commands/preload.h"
#include "reports/commands/snapshot.h"

#include <locale.h>

/* The shim looks for this symbol, and does not trace the program that has it. */
__attribute__((visibility("default"))) const bool mleak_is_the_command = true;

static const struct command {
    const char *name, *summary;
    int (*run)(char **arguments);
} commands[] = {
#define X(name, summary) {#name, summary, command_##name},
    COMMANDS(X)
#undef X
};

static void print_help(FILE *stream)
{
    fputs("Usage: mleak COMMAND [OPTION...]\n\nNames the line that keeps growing in a long-running "
          "job.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-8s%s\n", commands[i].name, commands[i].summary);
    fputs("\nExample:\n  mleak run -- python train.py\n\n`mleak COMMAND --help` lists a command's options.\n"
          "`mleak --lib` prints the path to put in LD_PRELOAD.\n",
          stream);
}

int main(int count, char **arguments)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* GLib converts its help to this character set */
    if (count < 2) {
        print_help(stderr);
        return STATUS_BAD_INPUT;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, arguments[1])) {
        print_help(stdout);
        return 0;
    }
    if (strcmp(arguments[1], "--version") == 0) {
        puts("mleak " MLEAK_VERSION);
        return 0;
    }
    if (strcmp(arguments[1], MLEAK_READER_OPTION) == 0)
        return read_snapshot(arguments[2]);
    if (strcmp(arguments[1], "--lib") == 0) {
        g_autofree char *shim = shim_path();
        return shim && puts(shim) >= 0 ? 0 : STATUS_BAD_INPUT;
    }
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(arguments[1], commands[i].name) == 0)
            return commands[i].run(arguments + 1);
        g_string_append_printf(names, "%s, ", commands[i].name);
    }
    return print_error("%s is not a command; use one of %s--help, --lib, --version", arguments[1],
                       names->str);
}
