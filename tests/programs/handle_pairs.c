/* Usage: handle_pairs RESOURCE RESOURCE. Keeps 200 handles of the first kind, and 210 of the second. */
#include <fcntl.h>
#include <mleak/mleak.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/shm.h>

enum { STEPS = 10, FIRST_PER_STEP = 20, SECOND_PER_STEP = 21, PAGE = 4096 };

static int segments[STEPS * SECOND_PER_STEP], segment_count;

static void *end_at_once(void *argument)
{
    return argument;
}

static bool keep(const char *resource)
{
    pthread_t thread;
    if (strcmp(resource, "thread") == 0)
        return pthread_create(&thread, NULL, end_at_once, NULL) == 0;
    if (strcmp(resource, "shm") == 0)
        return (segments[segment_count++] = shmget(IPC_PRIVATE, PAGE, 0600)) >= 0;
    if (strcmp(resource, "fd") == 0)
        return open("/dev/null", O_RDONLY) >= 0;
    return mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED;
}

int main(int count, char **arguments)
{
    bool kept = count == 3;
    for (int step = 0; kept && step < STEPS; step++) {
        for (int i = 0; i < FIRST_PER_STEP; i++)
            kept &= keep(arguments[1]);
        for (int i = 0; i < SECOND_PER_STEP; i++)
            kept &= keep(arguments[2]);
        mleak_step();
    }
    while (segment_count)
        shmctl(segments[--segment_count], IPC_RMID, NULL);
    return !kept;
}
