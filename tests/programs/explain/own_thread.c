/* A library that does its work on a thread of its own, which keeps what it makes. */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

static sem_t asked, answered;
static size_t wanted;
static void *latest;

static void *serve(void *unused)
{
    while (sem_wait(&asked) == 0) {
        void **block = wanted ? malloc(wanted) : NULL;
        if (block) {
            memset(block, 1, wanted);
            *block = latest;
            latest = block;
        }
        sem_post(&answered);
    }
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    pthread_t thread;
    sem_init(&asked, 0, 0);
    sem_init(&answered, 0, 0);
    pthread_create(&thread, NULL, serve, NULL);
}

void compute(int size)
{
    wanted = (size_t)size;
    sem_post(&asked);
    sem_wait(&answered);
}
