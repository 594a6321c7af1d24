/* No leak. More and more address space is reserved, and none of it is used.
 * Needs: cc
 * Expect: clean
 */
#include "support.h"

#include <sys/mman.h>

int main(void)
{
    for (int i = 0; i < 100; i++) {
        int protection = i % 5 ? PROT_NONE : PROT_READ | PROT_WRITE;
        CHECK(mmap(NULL, 64 << 20, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
        work_for(1000);
    }
}
