/* Locks all its memory under the usual limit, with no privilege to pass it, and then uses much of the rest.
 */
#include "support.h"

#include <linux/capability.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { LIMIT = 8 << 20, USED = 2 << 20 };

int main(int argc, char **argv)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[2] = {{0}};
    CHECK(!setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){LIMIT, LIMIT}));
    CHECK(has_argument(argc, argv, "privileged") || !syscall(SYS_capset, &header, none));
    work_for(20000);
    CHECK(!mlockall(MCL_CURRENT | MCL_FUTURE));
    void *block = keep(malloc(USED));
    CHECK(block);
    work_for(20000);
    free(block);
    say_ok();
}
