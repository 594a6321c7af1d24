/* POSIX and System V shared memory, which stays in use after the last descriptor and mapping have gone. */
#include "shim/hooks/hooks.h"
#include "shim/hooks/next.h"
#include "shim/tracker/attribution.h"
#include "shim/tracker/events.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/state.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>

static void created(const char *name, int id)
{
    if (tracker_enter_own_process()) {
        shm_table_add(&tracker.shm, tracker_site_here(MLEAK_SHM), name, id);
        tracker_leave();
    }
}

static void removed(const char *name, int id)
{
    if (tracker_enter_own_process()) {
        tracker_tick();
        shm_table_remove(&tracker.shm, name, id);
        tracker_leave();
    }
}

EXPORT int shm_open(const char *name, int flags, mode_t mode)
{
    int fd = NEXT(shm_open)(name, flags, mode);
    struct stat segment;
    /* Without O_EXCL, it is being empty that marks a segment as new. */
    if (fd >= 0 && flags & O_CREAT && !tracker_is_confined && fstat(fd, &segment) == 0 && !segment.st_size) {
        if (!(flags & O_EXCL))
            removed(name, POSIX_SEGMENT);
        created(name, POSIX_SEGMENT);
    }
    return descriptor_opened(fd);
}

EXPORT int shm_unlink(const char *name)
{
    int result = NEXT(shm_unlink)(name);
    if (result == 0)
        removed(name, POSIX_SEGMENT);
    return result;
}

EXPORT int shmget(key_t key, size_t size, int flags)
{
    int saved_errno = errno;
    bool creates =
        key == IPC_PRIVATE || (flags & IPC_CREAT && !tracker_is_confined && NEXT(shmget)(key, 0, 0) < 0);
    errno = saved_errno;
    int id = NEXT(shmget)(key, size, flags);
    if (id >= 0 && creates)
        created("", id);
    return id;
}

EXPORT int shmctl(int id, int command, struct shmid_ds *status)
{
    int result = NEXT(shmctl)(id, command, status);
    if (result == 0 && command == IPC_RMID)
        removed("", id);
    return result;
}
