/* One thread talks to all clients, and never waits for any. Another makes one scrape at a time, which answers
 * all the requests that came before it began. Only that one touches the scraper. */
#include "reports/commands/metrics_server.h"

#include "reports/commands/commands.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <math.h>
#include <netdb.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SILENT_CLIENT_SECONDS = 30, LONGEST_HEADERS = 16 << 10, MOST_WAITING = 64, HIGHEST_PORT = 65535 };

/* Prometheus's default, and the most that a client is believed. Half is left for the last run and the reply.
 */
static const double USUAL_TIMEOUT = 10, LONGEST_TIMEOUT = 3600, SHARE_FOR_JUDGING = 0.5;

struct server {
    struct scraper *scraper;
    GPtrArray *served, *waiting; /* requests: those of the scrape under way, and those for the next */
    GThread *worker;             /* or NULL */
    double seconds;              /* that it has */
    int finished;                /* the eventfd by which it says so */
};

static void *work(void *context)
{
    const struct server *server = context;
    GBytes *answer = scrape(server->scraper, server->seconds);
    eventfd_write(server->finished, 1);
    return answer;
}

static double timeout_of(struct evhttp_request *request)
{
    const char *text =
        evhttp_find_header(evhttp_request_get_input_headers(request), "X-Prometheus-Scrape-Timeout-Seconds");
    double seconds = text ? g_ascii_strtod(text, NULL) : 0;
    return seconds > 0 ? seconds : USUAL_TIMEOUT;
}

static void start_scrape(struct server *server)
{
    if (server->worker || !server->waiting->len)
        return;
    double timeout = LONGEST_TIMEOUT;
    FOR_EACH (struct evhttp_request, request, server->waiting) {
        timeout = fmin(timeout, timeout_of(request));
        g_ptr_array_add(server->served, request);
    }
    g_ptr_array_set_size(server->waiting, 0);
    server->seconds = timeout * SHARE_FOR_JUDGING;
    server->worker = g_thread_new("scrape", work, server);
}

static void release_body(G_GNUC_UNUSED const void *data, G_GNUC_UNUSED size_t length, void *body)
{
    g_bytes_unref(body);
}

/* libevent frees the request, also if its client has gone. */
static void reply(struct evhttp_request *request, const char *type, GBytes *body)
{
    size_t length;
    const void *data = g_bytes_get_data(body, &length);
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", type);
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add_reference(evhttp_request_get_output_buffer(request), data, length, release_body,
                               g_bytes_ref(body));
    evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void on_scraped(evutil_socket_t finished, G_GNUC_UNUSED short events, void *context)
{
    struct server *server = context;
    eventfd_read(finished, &(eventfd_t){0});
    g_autoptr(GBytes) answer = g_thread_join(g_steal_pointer(&server->worker));
    FOR_EACH (struct evhttp_request, request, server->served)
        reply(request, "text/plain; version=0.0.4; charset=utf-8", answer);
    g_ptr_array_set_size(server->served, 0);
    start_scrape(server);
}

static void on_metrics(struct evhttp_request *request, void *context)
{
    struct server *server = context;
    if (server->waiting->len == MOST_WAITING) {
        evhttp_send_error(request, HTTP_SERVUNAVAIL, "Too many requests are waiting for a scrape to end");
        return;
    }
    g_ptr_array_add(server->waiting, request);
    start_scrape(server);
}

static void on_index(struct evhttp_request *request, G_GNUC_UNUSED void *context)
{
    static const char text[] = "This is mleak " MLEAK_VERSION ". Its metrics are at /metrics.\n";
    g_autoptr(GBytes) body = g_bytes_new_static(text, strlen(text));
    reply(request, "text/plain; charset=utf-8", body);
}

static void on_signal(G_GNUC_UNUSED evutil_socket_t number, G_GNUC_UNUSED short events, void *base)
{
    event_base_loopbreak(base);
}

static void resume_accepting(G_GNUC_UNUSED evutil_socket_t none, G_GNUC_UNUSED short events, void *listener)
{
    evconnlistener_enable(listener);
}

/* With no descriptor left, libevent would try again at once, for ever. */
static void pause_accepting(struct evconnlistener *listener, G_GNUC_UNUSED void *context)
{
    print_error("cannot accept a connection: %s", g_strerror(errno));
    evconnlistener_disable(listener);
    event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, resume_accepting, listener,
                    &(struct timeval){.tv_sec = 1});
}

/* Takes HOST:PORT, [HOST]:PORT, :PORT or PORT. Returns NULL after printing an error. */
static struct addrinfo *resolve(const char *address)
{
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    bool has_brackets = *address == '[' && colon && colon[-1] == ']';
    size_t length = !colon ? 0 : (size_t)(colon - address) - (has_brackets ? strlen("[]") : 0);
    g_autofree char *host = length ? g_strndup(address + has_brackets, length) : g_strdup(DEFAULT_HOST);
    if (!g_ascii_string_to_unsigned(port, 10, 0, HIGHEST_PORT, NULL, NULL) ||
        strpbrk(host, has_brackets ? "[]" : "[]:")) {
        print_error("--listen %s is not valid; use ADDRESS:PORT, as in " DEFAULT_ADDRESS " or [::1]:0",
                    address);
        return NULL;
    }
    struct addrinfo *found = NULL, hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int error = getaddrinfo(host, port, &hints, &found);
    if (error)
        print_error("cannot listen on %s: %s", address, gai_strerror(error));
    return found;
}

static struct evconnlistener *listen_on(struct event_base *base, const char *address)
{
    struct addrinfo *found = resolve(address);
    if (!found)
        return NULL;
    struct evconnlistener *listener =
        evconnlistener_new_bind(base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_REUSEABLE, SOMAXCONN,
                                found->ai_addr, (int)found->ai_addrlen);
    if (listener)
        evconnlistener_set_error_cb(listener, pause_accepting);
    else
        print_error("cannot listen on %s: %s; choose another address with --listen", address,
                    g_strerror(errno));
    freeaddrinfo(found);
    return listener;
}

static void print_url(struct evconnlistener *listener)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&bound, &size);
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    bool is_v6 = bound.ss_family == AF_INET6;
    printf("mleak: serving http://%s%s%s:%s/metrics\n", is_v6 ? "[" : "", host, is_v6 ? "]" : "", port);
    fflush(stdout);
}

static struct evhttp *http_new(struct event_base *base, struct evconnlistener *listener,
                               struct server *server)
{
    struct evhttp *http = evhttp_new(base);
    evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
    evhttp_set_timeout(http, SILENT_CLIENT_SECONDS);
    evhttp_set_max_headers_size(http, LONGEST_HEADERS);
    evhttp_set_max_body_size(http, 0);
    evhttp_set_cb(http, "/metrics", on_metrics, server);
    evhttp_set_cb(http, "/", on_index, NULL);
    evhttp_bind_listener(http, listener);
    return http;
}

/* Idle clients must not take the descriptors that a scrape needs for its files. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static void run_loop(struct event_base *base, struct evconnlistener *listener, struct server *server)
{
    struct evhttp *http = http_new(base, listener, server);
    struct event *events[] = {event_new(base, server->finished, EV_READ | EV_PERSIST, on_scraped, server),
                              evsignal_new(base, SIGTERM, on_signal, base),
                              evsignal_new(base, SIGINT, on_signal, base)};
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        event_add(events[i], NULL);
    print_url(listener);
    event_base_dispatch(base);
    /* A scrape only reads, and on a file system that hangs it might never end. */
    if (server->worker)
        _exit(0);
    for (size_t i = 0; i < G_N_ELEMENTS(events); i++)
        event_free(events[i]);
    evhttp_free(http);
}

bool serve_metrics(const char *address, struct scraper *scraper)
{
    signal(SIGPIPE, SIG_IGN);
    raise_descriptor_limit();
    int finished = eventfd(0, EFD_CLOEXEC);
    struct event_base *base = finished < 0 ? NULL : event_base_new();
    if (!base)
        return !print_error("cannot start the server: %s", g_strerror(errno));
    g_autoptr(GPtrArray) served = g_ptr_array_new(), waiting = g_ptr_array_new();
    struct evconnlistener *listener = listen_on(base, address);
    if (listener)
        run_loop(base, listener, &(struct server){scraper, served, waiting, .finished = finished});
    event_base_free(base);
    close(finished);
    return listener != NULL;
}
