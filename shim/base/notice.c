#include "shim/base/notice.h"

#include "common/system.h"
#include "shim/base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int stream = -1;
static struct stat original;

void notices_enable(void)
{
    stream = fstat(STDERR_FILENO, &original) == 0 ? STDERR_FILENO : -1;
}

void notices_disable(void)
{
    stream = -1;
}

int notice_stream(void)
{
    struct stat now;
    bool same = stream >= 0 && fstat(stream, &now) == 0 && now.st_dev == original.st_dev &&
                now.st_ino == original.st_ino;
    return same ? stream : -1;
}

void notices_keep_stream(void)
{
    enum { OUT_OF_THE_WAY = 200 };
    int copy = notice_stream() < 0 ? -1 : (int)syscall(SYS_fcntl, stream, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY);
    if (copy >= 0)
        stream = copy;
}

/* A closed pipe or a file size limit answers a write with a signal, which must not reach the program. */
static void write_harmlessly(int fd, const char *text, size_t length)
{
    sigset_t provoked, before;
    sigemptyset(&provoked);
    sigaddset(&provoked, SIGPIPE);
    sigaddset(&provoked, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &provoked, &before);
    if (!raw_write_all(fd, text, length) && (errno == EPIPE || errno == EFBIG))
        syscall(SYS_rt_sigtimedwait, &provoked, NULL, &(struct timespec){0}, sizeof(uint64_t));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void notice(const char *format, ...)
{
    int fd = notice_stream();
    if (fd < 0)
        return;
    char line[1024] = "mleak: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    va_end(arguments);
    length = strlen(line);
    line[length++] = '\n';
    write_harmlessly(fd, line, length);
}

const char *error_text(int error)
{
    static const char *const texts[] = {
        [EACCES] = "permission denied",   [EPERM] = "operation not permitted", [ENOSPC] = "no space left",
        [EDQUOT] = "disk quota exceeded", [EROFS] = "read-only file system",   [ENOTDIR] = "not a directory",
        [ENOENT] = "no such directory",   [ENAMETOOLONG] = "name too long",    [EFBIG] = "file size limit",
        [EMFILE] = "too many open files", [ENOMEM] = "out of memory",
    };
    return (size_t)error < COUNT_OF(texts) && texts[error] ? texts[error] : "input/output error";
}
