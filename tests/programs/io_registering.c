/* Registers file systems well and badly, and prints what the library says. */
#include <errno.h>
#include <mleak/io_filesystem.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, SCHEMES = 300, FORKS = 20 };

static struct mleak_io_error error;

static void show(const char *label, mleak_io_code code)
{
    printf("%s: %s%s%s\n", label, mleak_io_code_text(code), code ? ": " : "", code ? error.message : "");
}

/* Each file holds the text that is the context. Some names ask for a misdeed. */
static mleak_io_code open_text(void *context, const char *path, unsigned flags, void **file,
                               struct mleak_io_error *failure)
{
    if (flags != MLEAK_IO_READ)
        return MLEAK_IO_INTERNAL;
    if (strstr(path, "bare"))
        return MLEAK_IO_UNAVAILABLE;
    if (strstr(path, "negative"))
        return (mleak_io_code)-1;
    if (strstr(path, "worded"))
        return mleak_io_fail(failure, MLEAK_IO_ABORTED, path, "%d tapes are busy", 3);
    if (strstr(path, "errno"))
        return mleak_io_fail_errno(failure, path, EACCES);
    *file = strstr(path, "overlong") ? NULL : context;
    return mleak_io_check_interrupt(path, failure);
}

static mleak_io_code read_text(void *file, uint64_t offset, void *buffer, size_t size, size_t *count,
                               struct mleak_io_error *failure)
{
    (void)failure;
    if (!file)
        *count = size + 1;
    else if ((*count = offset < strlen(file)))
        memcpy(buffer, (char *)file + offset, 1);
    return MLEAK_IO_OK;
}

static mleak_io_code stat_text(void *context, const char *path, struct mleak_io_stat *stat,
                               struct mleak_io_error *failure)
{
    (void)path, (void)failure;
    stat->size = strlen(context);
    return MLEAK_IO_OK;
}

static mleak_io_code list_carelessly(void *context, const char *path, const char *prefix,
                                     mleak_io_entry_visitor visit, void *listing,
                                     struct mleak_io_error *failure)
{
    (void)context, (void)path, (void)prefix, (void)failure;
    visit(listing, "a/b", false, false);
    visit(listing, "c", false, false);
    return MLEAK_IO_OK;
}

static mleak_io_code write_nowhere(void *file, uint64_t offset, const void *data, size_t size,
                                   struct mleak_io_error *failure)
{
    (void)file, (void)offset, (void)data, (void)size, (void)failure;
    return MLEAK_IO_OK;
}

static mleak_io_code size_of_nothing(void *file, uint64_t *size, struct mleak_io_error *failure)
{
    (void)file, (void)failure;
    *size = 0;
    return MLEAK_IO_OK;
}

static const struct mleak_io_filesystem least = {
    .struct_size = sizeof least, .open = open_text, .read = read_text, .stat = stat_text};

static void show_use(const char *label, const char *path, unsigned flags)
{
    struct mleak_io_file *file;
    const char *data;
    size_t size;
    uint64_t length;
    mleak_io_code code = mleak_io_open(path, flags, NULL, &file, &error);
    if (!code && !(code = mleak_io_size(file, &length, &error)) &&
        !(code = mleak_io_read_line(file, SIZE_MAX, &data, &size, &error)))
        printf("%s: %.*s, %d bytes\n", label, (int)size, data, (int)length);
    else
        show(label, code);
    mleak_io_discard(file);
}

static void show_registration(const char *label, const char *scheme, struct mleak_io_filesystem table)
{
    show(label, mleak_io_register_filesystem(scheme, &table, "text", &error));
}

static void register_badly(void)
{
    const char *schemes[] = {"ram", "file", "one", "", "9p", "a b", "a://b", "my-fs"};
    for (size_t i = 0; i < sizeof schemes / sizeof *schemes; i++)
        show_registration("scheme", schemes[i], least);
    show("null", mleak_io_register_filesystem(NULL, &least, NULL, &error));
    show("null", mleak_io_register_filesystem("new", NULL, NULL, &error));
    struct mleak_io_filesystem table = least;
    table.struct_size = 0;
    show_registration("no size", "new", table);
    table.struct_size = sizeof table + sizeof(void *);
    show_registration("newer", "new", table);
    table = least;
    table.read = NULL;
    show_registration("no read", "new", table);
    table = least;
    table.open_flags = MLEAK_IO_REPLACE;
    show_registration("no write", "new", table);
    table.write = write_nowhere, table.size = size_of_nothing, table.open_flags = 0;
    show_registration("no flags", "new", table);
    table.open_flags = MLEAK_IO_REPLACE | MLEAK_IO_ATOMIC;
    show_registration("no discard", "new", table);
    table.open_flags = MLEAK_IO_REPLACE, table.list = list_carelessly;
    show_registration("at last", "new", table);
}

static bool always(void)
{
    return true;
}

static void use_badly(void)
{
    struct mleak_io_listing listing;
    show_use("write", "one://a", MLEAK_IO_REPLACE);
    show_use("append", "new://a", MLEAK_IO_WRITE | MLEAK_IO_APPEND);
    show("copy", mleak_io_copy("one://a", "new://a", true, &error));
    show("list", mleak_io_list("one://", &listing, &error));
    show("mkdir", mleak_io_mkdir("one://a", true, &error));
    show("remove", mleak_io_remove("one://a", &error));
    show("rmtree", mleak_io_rmtree("one://a", &error));
    show("rename", mleak_io_rename("one://a", "one://b", true, &error));
    show("slash", mleak_io_list("new://", &listing, &error));
    const char *paths[] = {"one://bare", "one://negative", "one://worded", "one://errno", "one://overlong"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++)
        show_use("failure", paths[i], MLEAK_IO_READ);
    struct mleak_io_file *file;
    puts(mleak_io_code_text(mleak_io_open("one://worded", MLEAK_IO_READ, NULL, &file, NULL)));
    mleak_io_set_interrupt_handler(always);
    show_use("interrupt", "one://a", MLEAK_IO_READ);
    mleak_io_set_interrupt_handler(NULL);
}

static atomic_int won, usable;

static void *register_many(void *unused)
{
    for (int i = 0; i < SCHEMES; i++) {
        char name[32];
        struct mleak_io_stat stat;
        int length = snprintf(name, sizeof name, "race%d", i);
        won += mleak_io_register_filesystem(name, &least, "text", NULL) == MLEAK_IO_OK;
        snprintf(name + length, sizeof name - (size_t)length, "://a");
        usable += mleak_io_stat(name, &stat, NULL) == MLEAK_IO_OK && stat.size == strlen("text");
    }
    return unused;
}

static void race(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, register_many, NULL);
    int children = 0, listed = 0;
    for (int i = 0, status; i < FORKS; i++) {
        struct mleak_io_stat stat;
        if (fork() == 0)
            _exit(mleak_io_register_filesystem("child", &least, "", NULL) ||
                  mleak_io_stat("child://a", &stat, NULL) || mleak_io_stat("one://a", &stat, NULL));
        children += wait(&status) > 0 && status == 0;
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; mleak_io_scheme(i); i++)
        listed += strncmp(mleak_io_scheme(i), "race", strlen("race")) == 0;
    printf("race: %d won, %d listed, %d uses, %d children\n", won, listed, usable, children);
}

int main(void)
{
    show("one", mleak_io_register_filesystem("one", &least, "first", &error));
    show("one.2", mleak_io_register_filesystem("one.2", &least, "the second", &error));
    show_use("read", "one://a", MLEAK_IO_READ);
    show_use("read", "one.2://a", MLEAK_IO_READ | MLEAK_IO_RANDOM);
    register_badly();
    use_badly();
    race();
    return 0;
}
