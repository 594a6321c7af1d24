/* Both ends of a TCP connection, for a program that is its own client. */
#ifndef MLEAK_TESTS_LOOPBACK_H
#define MLEAK_TESTS_LOOPBACK_H

#include "support.h"

#include <netinet/in.h>
#include <sys/socket.h>

static inline int listen_on_loopback(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(!bind(listener, (struct sockaddr *)&address, sizeof address) && !listen(listener, 64));
    return listener;
}

static inline int connect_to(int listener)
{
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    CHECK(!getsockname(listener, (struct sockaddr *)&address, &length));
    int client = socket(address.ss_family, SOCK_STREAM, 0);
    CHECK(!connect(client, (struct sockaddr *)&address, length));
    return client;
}

static inline void put(int fd)
{
    CHECK(write(fd, "x", 1) == 1);
}

static inline void get(int fd)
{
    char byte;
    CHECK(read(fd, &byte, 1) == 1);
}

#endif
