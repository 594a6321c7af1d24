/* Each function leaves mappings or shared memory of its own kind. */
#include "support.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>

#define UNIT (64ul << 10)
#define READ_WRITE (PROT_READ | PROT_WRITE)

static inline char *map(void *where, size_t units, int protection)
{
    char *start =
        mmap(where, units * UNIT, protection, MAP_PRIVATE | MAP_ANONYMOUS | (where ? MAP_FIXED : 0), -1, 0);
    CHECK(start != MAP_FAILED);
    madvise(start, units * UNIT, MADV_NOHUGEPAGE);
    return start;
}

NOINLINE void punch_hole(void)
{
    CHECK(!munmap(map(NULL, 5, READ_WRITE) + UNIT, 2 * UNIT));
}

NOINLINE void unmap_several_at_once(void)
{
    char *start = map(NULL, 4, PROT_NONE);
    for (int i = 0; i < 4; i++)
        map(start + i * UNIT, 1, READ_WRITE);
    CHECK(!munmap(start, 3 * UNIT));
}

NOINLINE void shrink_by_mremap(void)
{
    CHECK(mremap(map(NULL, 6, READ_WRITE), 6 * UNIT, 2 * UNIT, 0) != MAP_FAILED);
}

NOINLINE void fail_to_unmap(void)
{
    CHECK(munmap(map(NULL, 1, READ_WRITE) + 1, UNIT) != 0);
}

NOINLINE void reserve_and_use_part(void)
{
    char *start = map(NULL, 1000, PROT_NONE);
    CHECK(!mprotect(start, 7 * UNIT, READ_WRITE));
    memset(start, 1, 7 * UNIT);
}

NOINLINE void map_file_to_read(void)
{
    CHECK(mmap(NULL, UNIT, PROT_READ, MAP_SHARED, open("/proc/self/exe", O_RDONLY), 0) != MAP_FAILED);
}

NOINLINE int keep_system_v_segment(void)
{
    CHECK(!shmctl(shmget(IPC_PRIVATE, UNIT, 0600), IPC_RMID, NULL));
    int id = shmget(IPC_PRIVATE, 3 * UNIT, 0600);
    CHECK(id >= 0);
    return id;
}

int main(void)
{
    punch_hole();
    unmap_several_at_once();
    shrink_by_mremap();
    fail_to_unmap();
    reserve_and_use_part();
    map_file_to_read();
    printf("%d\n", keep_system_v_segment());
}
