/* Polling, since the interrupt handler must be asked anyway, and a condition variable would not survive fork.
 */
#include "io/remote/auth/waiting.h"

#include "io/remote/base/clock.h"
#include "io/remote/base/locks.h"

enum { MOMENT_NS = 5000000 };

mleak_io_code wait_briefly(const struct auth_context *auth, int64_t began_ms, const char *for_what)
{
    if (now_ms() - began_ms >= auth->timeout_ms)
        return io_fail(auth->error, MLEAK_IO_DEADLINE_EXCEEDED, auth->path,
                       "gave up waiting for %s; MLEAK_REMOTE_TIMEOUT sets how long", for_what);
    unsigned entered = libraries_pause();
    nanosleep(&(struct timespec){.tv_nsec = MOMENT_NS}, NULL);
    mleak_io_code code = auth->is_cleanup ? MLEAK_IO_OK : io_check_interrupt(auth->path, auth->error);
    libraries_resume(entered);
    return code;
}
