/*
 * Stresses threads with no guard page that run a fiber just below their own stack, with live data between.
 * Planted: none
 */
#include "support.h"

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK = 256 << 10, DATA = 64 << 10, PATTERN = 7 };

static char *data;

static void allocate(void)
{
    free(keep(malloc(200000)));
}

/* `area` has the fiber's stack, and then the data. */
static void *run_fiber_in(void *area)
{
    ucontext_t fiber, back;
    data = memset((char *)area + STACK, PATTERN, DATA);
    allocate();
    CHECK(!getcontext(&fiber));
    fiber.uc_stack = (stack_t){.ss_sp = area, .ss_size = STACK};
    fiber.uc_link = &back;
    makecontext(&fiber, allocate, 0);
    CHECK(!swapcontext(&back, &fiber));
    return NULL;
}

static char *map(size_t size)
{
    char *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(area != MAP_FAILED);
    return area;
}

/* The kernel maps downwards, so what is mapped next after a new stack usually lies just beneath it. */
static void *run_fiber_beneath_own_stack(void *unused)
{
    return run_fiber_in(map(STACK + DATA));
}

static void check_thread(const pthread_attr_t *attributes, void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, attributes, routine, argument) && !pthread_join(thread, NULL));
    for (int i = 0; i < DATA; i++)
        CHECK(data[i] == PATTERN);
}

int main(void)
{
    pthread_attr_t given, guardless;
    char *area = map(STACK + DATA + STACK);
    CHECK(!pthread_attr_init(&given) && !pthread_attr_setstack(&given, area + STACK + DATA, STACK));
    check_thread(&given, run_fiber_in, area);

    CHECK(!pthread_attr_init(&guardless) && !pthread_attr_setguardsize(&guardless, 0));
    CHECK(!pthread_attr_setstacksize(&guardless, STACK));
    check_thread(&guardless, run_fiber_beneath_own_stack, NULL);
    say_ok();
}
