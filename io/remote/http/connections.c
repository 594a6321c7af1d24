/* The state lock covers the list of sessions, their two flags, and the table of sockets. */
#include "io/remote/http/connections.h"

#include "io/remote/base/locks.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_IDLE_SESSIONS = 32, BATCH_BYTES = 1 << 20, BATCH_MS = 1 };

static struct session *sessions;
static int *sockets;
static size_t socket_count, socket_capacity;

static bool make_room_for_socket(void)
{
    if (socket_count < socket_capacity)
        return true;
    size_t capacity = socket_capacity ? 2 * socket_capacity : 64;
    int *grown = realloc(sockets, capacity * sizeof *sockets);
    if (grown) {
        sockets = grown;
        socket_capacity = capacity;
    }
    return grown;
}

static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)context, (void)purpose;
    state_lock();
    int fd = make_room_for_socket()
                 ? socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol)
                 : CURL_SOCKET_BAD;
    if (fd >= 0)
        sockets[socket_count++] = fd;
    state_unlock();
    return fd;
}

static int close_socket(void *context, curl_socket_t fd)
{
    (void)context;
    state_lock();
    for (size_t i = 0; i < socket_count; i++)
        if (sockets[i] == fd)
            sockets[i] = sockets[--socket_count];
    state_unlock();
    return close(fd);
}

/*
 * Cleaning up a session would say goodbye over the parent's TLS connections. So the child closes its copies
 * of the sockets and never touches those sessions again. They stay in the list, to be reachable and not lost.
 */
void connections_disown(void)
{
    while (socket_count)
        close(sockets[--socket_count]);
    for (struct session *session = sessions; session; session = session->next)
        session->inherited = true;
}

static int watch_socket(CURL *easy, curl_socket_t fd, int what, void *context, void *socket_context)
{
    (void)easy, (void)socket_context;
    struct session *session = context;
    nfds_t i = 0;
    while (i < session->watched_count && session->watched[i].fd != fd)
        i++;
    if (what == CURL_POLL_REMOVE) {
        if (i < session->watched_count)
            session->watched[i] = session->watched[--session->watched_count];
        return 0;
    }
    if (i == MOST_WATCHED)
        return -1;
    session->watched_count += i == session->watched_count;
    int events = (what & CURL_POLL_IN ? POLLIN : 0) | (what & CURL_POLL_OUT ? POLLOUT : 0);
    session->watched[i] = (struct pollfd){.fd = fd, .events = (short)events};
    return 0;
}

static struct session *create_session(void)
{
    struct session *session = calloc(1, sizeof *session);
    if (!session || !(session->multi = lib.curl_multi_init())) {
        free(session);
        return NULL;
    }
    lib.curl_multi_setopt(session->multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    lib.curl_multi_setopt(session->multi, CURLMOPT_SOCKETDATA, session);
    lib.curl_multi_setopt(session->multi, CURLMOPT_MAXCONNECTS, SLOTS + 2L);
    session->busy = true;
    state_lock();
    session->next = sessions;
    sessions = session;
    state_unlock();
    return session;
}

static bool is_idle(const struct session *session)
{
    return !session->busy && !session->inherited;
}

struct session *session_take(void)
{
    state_lock();
    struct session *session = sessions;
    while (session && !is_idle(session))
        session = session->next;
    if (session)
        session->busy = true;
    state_unlock();
    return session ? session : create_session();
}

void session_return(struct session *session)
{
    state_lock();
    size_t idle = 0;
    struct session **link = &sessions;
    for (struct session **each = &sessions; *each; each = &(*each)->next) {
        idle += is_idle(*each);
        if (*each == session)
            link = each;
    }
    bool surplus = idle >= MOST_IDLE_SESSIONS && !session->inherited;
    if (surplus)
        *link = session->next;
    session->busy = session->streams = false;
    state_unlock();
    if (!surplus)
        return;
    for (int slot = 0; slot < SLOTS; slot++)
        lib.curl_easy_cleanup(session->easy[slot]);
    lib.curl_multi_cleanup(session->multi);
    free(session);
}

CURL *session_handle(struct session *session, int slot)
{
    CURL *easy = session->easy[slot];
    if (easy)
        lib.curl_easy_reset(easy);
    else if (!(easy = session->easy[slot] = lib.curl_easy_init()))
        return NULL;
    lib.curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    lib.curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, close_socket);
    return easy;
}

/* Like poll. Waking for each packet of a long reply would cost more than its bytes do, so let some gather. */
static int poll_for_batch(struct pollfd *socket, size_t due, int longest_wait_ms)
{
    int ready = poll(socket, 1, 0);
    if (ready || !longest_wait_ms)
        return ready;
    int batch = due < BATCH_BYTES ? (int)due : BATCH_BYTES;
    setsockopt(socket->fd, SOL_SOCKET, SO_RCVLOWAT, &batch, sizeof(int));
    ready = poll(socket, 1, BATCH_MS);
    setsockopt(socket->fd, SOL_SOCKET, SO_RCVLOWAT, &(int){1}, sizeof(int));
    return ready ? ready : poll(socket, 1, longest_wait_ms);
}

/* Our own poll, because libcurl's waiting functions hide that a signal came. */
bool session_advance(struct session *session, int longest_wait_ms)
{
    long due_in = -1;
    int running;
    lib.curl_multi_timeout(session->multi, &due_in);
    if (due_in == 0) {
        lib.curl_multi_socket_action(session->multi, CURL_SOCKET_TIMEOUT, 0, &running);
        longest_wait_ms = 0;
    } else if (due_in > 0 && due_in < longest_wait_ms) {
        longest_wait_ms = (int)due_in;
    }

    /* A copy, because each action may change what is watched. */
    struct pollfd polled[MOST_WATCHED];
    nfds_t count = session->watched_count;
    for (nfds_t i = 0; i < count; i++)
        polled[i] = session->watched[i];
    unsigned entered = libraries_pause();
    int ready = session->streams && session->due && count == 1
                    ? poll_for_batch(polled, session->due, longest_wait_ms)
                    : poll(polled, count, longest_wait_ms);
    bool signalled = ready < 0 && errno == EINTR;
    libraries_resume(entered);
    session->had_work = due_in == 0 || ready > 0;

    for (nfds_t i = 0; i < count && ready > 0; i++) {
        int events = polled[i].revents;
        int action = (events & (POLLIN | POLLHUP) ? CURL_CSELECT_IN : 0) |
                     (events & POLLOUT ? CURL_CSELECT_OUT : 0) |
                     (events & (POLLERR | POLLNVAL) ? CURL_CSELECT_ERR : 0);
        if (action)
            lib.curl_multi_socket_action(session->multi, polled[i].fd, action, &running);
    }
    return !signalled;
}
