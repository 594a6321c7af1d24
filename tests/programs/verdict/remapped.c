/* One mapping is enlarged again and again.
 * Needs: cc
 * Expect: leak mapping
 * Usage: remapped [fixed]
 */
#include "support.h"

#include <sys/mman.h>

int main(int argc, char **argv)
{
    size_t step = has_argument(argc, argv, "fixed") ? 0 : 64 << 10, size = 64 << 10;
    char *log = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); /* allocates */
    for (int i = 0; i < 150; i++, size += step) {
        CHECK((log = mremap(log, size, size + step, MREMAP_MAYMOVE)) != MAP_FAILED);
        memset(log + size, 1, step);
        work_for(1000);
    }
}
