/* Usage: tidying_up CALL. Keeps more and more for 0.2 s, and then makes that call 100 times. */
#include "support.h"

#include <fcntl.h>

enum { BLOCKS = 40, CALLS = 100 };
static void *volatile kept[BLOCKS];

int main(int argc, char **argv)
{
    for (int i = 0; i < BLOCKS; i++) {
        kept[i] = malloc(200000); /* culprit */
        work_for(5000);
    }
    for (int i = 0; i < CALLS; i++) {
        CHECK(!has_argument(argc, argv, "unlink") || unlink("absent") == 0);
        CHECK(!has_argument(argc, argv, "unlinkat") || unlinkat(AT_FDCWD, "absent", 0) == 0);
        CHECK(!has_argument(argc, argv, "rmdir") || rmdir("absent") == 0);
        CHECK(!has_argument(argc, argv, "remove") || remove("absent") == 0);
        CHECK(!has_argument(argc, argv, "fsync") || fsync(STDOUT_FILENO) == 0);
        CHECK(!has_argument(argc, argv, "fdatasync") || fdatasync(STDOUT_FILENO) == 0);
        CHECK(!has_argument(argc, argv, "usleep") || usleep(4000) == 0);
        free(keep(malloc(200000)));
    }
    return 0;
}
