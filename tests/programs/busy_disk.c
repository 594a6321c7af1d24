/* Preloaded after the shim, makes each call that waits for the disk take 4 ms, and do nothing. */
#include <unistd.h>

static int wait_for_disk(void)
{
    return usleep(4000);
}

#define SLOW(function) int slow_##function(void) __asm__(#function) __attribute__((alias("wait_for_disk")))

SLOW(unlink);
SLOW(unlinkat);
SLOW(rmdir);
SLOW(remove);
SLOW(fsync);
SLOW(fdatasync);
