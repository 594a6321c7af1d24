/* Usage: echo_server threads|forks. Serves 8 clients at once, each of which asks 100 times. */
#include "signals/loopback.h"

#include <pthread.h>
#include <stdint.h>
#include <sys/wait.h>

enum { CLIENTS = 8, REQUESTS = 100 };

static void *ask(void *listener)
{
    int fd = connect_to((int)(intptr_t)listener);
    for (int i = 0; i < REQUESTS; i++) {
        put(fd);
        get(fd);
    }
    CHECK(!shutdown(fd, SHUT_WR) && !close(fd));
    return NULL;
}

static void *serve(void *connection)
{
    int fd = (int)(intptr_t)connection;
    for (char byte; read(fd, &byte, 1) == 1;)
        put(fd);
    CHECK(!close(fd));
    return NULL;
}

int main(int argc, char **argv)
{
    int listener = listen_on_loopback(), count = 0;
    pthread_t threads[2 * CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        CHECK(!pthread_create(&threads[count++], NULL, ask, (void *)(intptr_t)listener));
        int fd = accept(listener, NULL, NULL);
        if (has_argument(argc, argv, "threads"))
            CHECK(!pthread_create(&threads[count++], NULL, serve, (void *)(intptr_t)fd));
        else if (fork())
            CHECK(!close(fd));
        else
            _exit(serve((void *)(intptr_t)fd) != NULL);
    }
    while (count)
        CHECK(!pthread_join(threads[--count], NULL));
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
}
