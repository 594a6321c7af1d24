/* The calls with which servers receive and send. recvmsg also brings descriptors, and is in descriptors.c. */
#include "shim/base/thread.h"
#include "shim/hooks/connections.h"
#include "shim/hooks/next.h"

#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

/* clang-format off */
/* X(function, parameters, arguments, flags) */
#define RECEIVING(X) \
    X(read, (int fd, void *data, size_t size), (fd, data, size), 0) \
    X(__read_chk, (int fd, void *data, size_t size, size_t room), (fd, data, size, room), 0) \
    X(readv, (int fd, const struct iovec *parts, int count), (fd, parts, count), 0) \
    X(recv, (int fd, void *data, size_t size, int flags), (fd, data, size, flags), flags) \
    X(__recv_chk, (int fd, void *data, size_t size, size_t room, int flags), \
      (fd, data, size, room, flags), flags) \
    X(recvfrom, (int fd, void *data, size_t size, int flags, __SOCKADDR_ARG peer, socklen_t *length), \
      (fd, data, size, flags, peer, length), flags) \
    X(__recvfrom_chk, \
      (int fd, void *data, size_t size, size_t room, int flags, __SOCKADDR_ARG peer, socklen_t *length), \
      (fd, data, size, room, flags, peer, length), flags)

/* X(function, parameters, arguments) */
#define SENDING(X) \
    X(write, (int fd, const void *data, size_t size), (fd, data, size)) \
    X(writev, (int fd, const struct iovec *parts, int count), (fd, parts, count)) \
    X(send, (int fd, const void *data, size_t size, int flags), (fd, data, size, flags)) \
    X(sendto, (int fd, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG peer, socklen_t length), \
      (fd, data, size, flags, peer, length)) \
    X(sendmsg, (int fd, const struct msghdr *message, int flags), (fd, message, flags)) \
    X(sendfile, (int fd, int file, off_t *offset, size_t size), (fd, file, offset, size)) \
    X(sendfile64, (int fd, int file, off64_t *offset, size_t size), (fd, file, offset, size))
/* clang-format on */

#define X(function, parameters, arguments, flags)                        \
    EXPORT ssize_t function parameters;                                  \
    ssize_t function parameters                                          \
    {                                                                    \
        return connection_received(fd, NEXT(function) arguments, flags); \
    }
RECEIVING(X)
#undef X

#define X(function, parameters, arguments) \
    EXPORT ssize_t function parameters     \
    {                                      \
        connection_sending(fd);            \
        return NEXT(function) arguments;   \
    }
SENDING(X)
#undef X
