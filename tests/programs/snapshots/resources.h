/* What stays taken for as long as any process has a descriptor or a mapping of it. */
#ifndef MLEAK_TESTS_RESOURCES_H
#define MLEAK_TESTS_RESOURCES_H

#include "support.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>

static int pipe_ends[2], locked, listener;
static void *mapping;
static struct sockaddr_in address = {.sin_family = AF_INET};

static void take_resources(void)
{
    socklen_t size = sizeof address;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    CHECK(!pipe2(pipe_ends, O_NONBLOCK));
    CHECK((locked = open("lock", O_RDWR | O_CREAT, 0600)) >= 0 && !flock(locked, LOCK_EX | LOCK_NB));
    CHECK((mapping = mmap(NULL, 1, PROT_READ, MAP_SHARED, locked, 0)) != MAP_FAILED);
    CHECK((listener = socket(AF_INET, SOCK_STREAM, 0)) >= 0);
    CHECK(!bind(listener, (struct sockaddr *)&address, size) && !listen(listener, 1));
    CHECK(!getsockname(listener, (struct sockaddr *)&address, &size));
}

static void release_and_take_again(void)
{
    char byte;
    CHECK(!close(pipe_ends[1]) && read(pipe_ends[0], &byte, 1) == 0);
    CHECK(!munmap(mapping, 1) && !close(locked) && !close(listener));
    take_resources();
}

static void use_up_descriptors(void)
{
    struct rlimit limit;
    CHECK(!getrlimit(RLIMIT_NOFILE, &limit));
    limit.rlim_cur = 6;
    CHECK(!setrlimit(RLIMIT_NOFILE, &limit));
    while (dup(STDIN_FILENO) >= 0)
        continue;
}

#endif
