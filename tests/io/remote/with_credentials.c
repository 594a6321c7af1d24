/* Uses mleak/io_credentials.h as a program would, on the gs:// path that it is given, and prints what
 * happens. */
#include <mleak/io_credentials.h>

#include <stdio.h>

static struct mleak_io_error error;

static mleak_io_code fall_back(void *name, struct mleak_io_credentials_request *request)
{
    printf("%s asked for %s: %s in %s\n", (char *)name, request->scheme, request->source, request->origin);
    snprintf(request->reason, sizeof request->reason, "the vault is closed");
    return MLEAK_IO_UNAVAILABLE;
}

static mleak_io_code fetch(void *name, struct mleak_io_credentials_request *request)
{
    printf("%s asked, %s\n", (char *)name, request->was_refused ? "refused" : "not refused");
    struct mleak_io_credentials credentials = {sizeof credentials,
                                               .token = request->was_refused ? "second" : "first"};
    return mleak_io_give_credentials(request, &credentials);
}

static void release(void *name)
{
    printf("%s released\n", (char *)name);
}

static void expect(mleak_io_code code, mleak_io_code expected)
{
    if (code != expected)
        printf("the code is %d, and not %d\n", code, expected);
    if (code != MLEAK_IO_OK)
        puts(error.message);
}

int main(int count, char **arguments)
{
    const char *path = arguments[count - 1];
    expect(mleak_io_load_credentials("a/local/path", &error), MLEAK_IO_OK);
    expect(mleak_io_load_credentials(path, &error), MLEAK_IO_UNAUTHENTICATED);

    struct mleak_io_credentials_callback fallback = {0, "fallback", fall_back, release};
    expect(mleak_io_set_fallback_credentials("gs", &fallback, &error), MLEAK_IO_INVALID_ARGUMENT);
    fallback.struct_size = sizeof fallback;
    expect(mleak_io_set_fallback_credentials("gs", &fallback, &error), MLEAK_IO_OK);
    expect(mleak_io_load_credentials(path, &error), MLEAK_IO_UNAVAILABLE);

    /* As from a later release's header. */
    struct {
        struct mleak_io_credentials_callback callback;
        void *added;
    } own = {{sizeof own, "own", fetch, release}, NULL};
    expect(mleak_io_set_credentials("gs", &own.callback, &error), MLEAK_IO_OK);
    struct mleak_io_stat status;
    puts(mleak_io_stat(path, &status, &error) == MLEAK_IO_OK ? "found" : error.message);

    expect(mleak_io_set_credentials("gs", NULL, &error), MLEAK_IO_OK);
    expect(mleak_io_set_fallback_credentials("gs", NULL, &error), MLEAK_IO_OK);
}
