/* Preloaded, it answers as gVisor does: every page is resident. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int mincore(void *start, size_t length, unsigned char *resident)
{
    memset(resident, 1, (length + (size_t)getpagesize() - 1) / (size_t)getpagesize());
    return !start;
}
