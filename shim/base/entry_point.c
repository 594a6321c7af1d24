#include "shim/base/entry_point.h"

#include "common/system.h"
#include "shim/base/thread.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define BLANKS " \t"

enum { LONGEST_LAUNCHER = 4096, MOST_IMPORTS = 16 };

/* Packages that are started to run other code. Their loops are not the job's. */
/* clang-format off */
static const char *const runners[] = {
    "pytest", "_pytest", "nose2", "tox", "nox", "coverage", "debugpy", "scalene", "memray", "pyinstrument",
    "IPython", "ipykernel", "ipykernel_launcher", "colab_kernel_launcher", "jupyter", "jupyter_core",
    "jupyter_client", "jupyter_server", "jupyterlab", "notebook", "nbclient", "nbconvert", "papermill",
    "marimo", "streamlit", "torch", "accelerate", "deepspeed", "lightning", "horovod", "mpi4py", "submitit",
    "joblib", "loky", "ray", "dask", "distributed", "pyspark", "celery", "uvicorn", "gunicorn", "hypercorn",
    "flask", "fastapi", "django", "aiohttp", "mleak"};
/* clang-format on */

static void take_name(char *name, const char *text)
{
    snprintf(name, PACKAGE_NAME_SIZE, "%.*s", (int)strspn(text, NAME_LETTERS "-"), text);
}

/* What follows `start` and any blanks, or NULL if the text begins otherwise. */
static const char *after(const char *text, const char *start)
{
    size_t length = strlen(start);
    return strncmp(text, start, length) == 0 ? text + length + strspn(text + length, BLANKS) : NULL;
}

static bool has_word(const char *text, const char *word)
{
    for (const char *at = text; *word && (at = strstr(at, word)); at++)
        if (at > text && strchr(BLANKS ",", at[-1]) && !strspn(at + strlen(word), NAME_LETTERS))
            return true;
    return false;
}

/* For `sys.exit(cli.main())` and its kin, stores "cli". */
static bool read_call(const char *statement, char *name)
{
    static const char *const exits[] = {"sys.exit(", "raise SystemExit(", "exit("};
    for (size_t i = 0; i < COUNT_OF(exits); i++)
        statement = after(statement, exits[i]) ? after(statement, exits[i]) : statement;
    take_name(name, statement);
    const char *rest = after(statement + strspn(statement, NAME_LETTERS "."), "()");
    return *name && rest && strchr("#", rest[strspn(rest, ")" BLANKS)]);
}

/* Installers' stubs tidy sys.argv, and where the interpreter's path is long they begin as shell scripts. */
static bool is_boilerplate(const char *statement)
{
    return strchr("#'\"", *statement) || strstr(statement, "sys.argv[0]");
}

/* A launcher imports one function and calls it. Stores the package that the function comes from. */
static bool read_launcher(char *source, char *package)
{
    const char *imports[MOST_IMPORTS], *project = strstr(source, "# EASY-INSTALL-ENTRY-SCRIPT: '");
    if (project) { /* setuptools' own stubs look the function up by the project's name */
        take_name(package, strchr(project, '\'') + 1);
        return true;
    }
    char called[PACKAGE_NAME_SIZE] = "";
    size_t count = 0;
    for (const char *statement; (statement = strsep(&source, "\r\n;"));) {
        statement += strspn(statement, BLANKS);
        if (after(statement, "if __name__") && strchr(statement, ':'))
            statement = after(strchr(statement, ':'), ":");
        if ((after(statement, "from ") || after(statement, "import ")) && count < MOST_IMPORTS)
            imports[count++] = statement;
        else if (!is_boilerplate(statement) && (*called || !read_call(statement, called)))
            return false;
    }
    while (count--) {
        const char *from = after(imports[count], "from "), *names = strstr(imports[count], "import ");
        if (names && has_word(names, called)) {
            take_name(package, from ? from : strstr(names, " as ") ? after(names, "import") : called);
            return true;
        }
    }
    return false;
}

static void read_script(const char *path, struct entry_point *entry)
{
    static char source[LONGEST_LAUNCHER];
    struct stat file;
    if (within_site_packages(path))
        take_name(entry->package, within_site_packages(path));
    /* Reading a pipe would take the script away from Python. */
    else if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size < LONGEST_LAUNCHER &&
             read_small_file(path, source, sizeof source) > 0 &&
             read_launcher(source + 3 * (strncmp(source, "\xef\xbb\xbf", 3) == 0), entry->package))
        entry->launcher = path;
}

static void read_command(const char *text, struct entry_point *entry)
{
    static char source[LONGEST_LAUNCHER];
    if (snprintf(source, sizeof source, "%s", text) < LONGEST_LAUNCHER)
        read_launcher(source, entry->package);
}

static void read_arguments(char *const *argument, struct entry_point *entry)
{
    for (; *argument && (*argument)[0] == '-' && (*argument)[1]; argument++) {
        if ((*argument)[1] == '-') {
            argument += strcmp(*argument, "--check-hash-based-pycs") == 0 && argument[1];
            continue;
        }
        const char *option = *argument + strcspn(*argument, "cmWX"); /* those that take a value */
        const char *value = !*option ? "" : option[1] ? option + 1 : *++argument;
        if (value && *option == 'm')
            take_name(entry->package, value);
        if (value && *option == 'c')
            read_command(value, entry);
        if (!value || *option == 'm' || *option == 'c')
            return;
    }
    if (*argument)
        read_script(*argument, entry);
}

struct entry_point entry_point_of(char *const *arguments)
{
    struct entry_point entry = {0};
    if (*arguments)
        read_arguments(arguments + 1, &entry);
    for (size_t i = 0; i < COUNT_OF(runners); i++)
        if (strcmp(entry.package, runners[i]) == 0)
            entry.package[0] = '\0';
    return entry;
}
