/* Keeps mapping 8 MiB. It uses none of it, or with "used" all. */
#include "support.h"

#include <sys/mman.h>

int main(int argc, char **argv)
{
    enum { SIZE = 8 << 20 };
    for (int i = 0; i < 24; i++) {
        char *pages =
            mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); /* culprit */
        CHECK(pages != MAP_FAILED);
        if (has_argument(argc, argv, "used"))
            memset(pages, 1, SIZE);
        work_for(30000);
    }
}
