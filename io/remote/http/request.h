/*
 * HTTP requests that are tried until they succeed or their retry policy gives up. Only those of streaming.h
 * stay open between calls, and there is no thread of ours. Redirects are never followed, so credentials reach
 * one host only.
 */
#ifndef MLEAK_IO_REMOTE_REQUEST_H
#define MLEAK_IO_REMOTE_REQUEST_H

#include "io/remote/base/settings.h"
#include "io/remote/base/text.h"

#include <time.h>

/* Bytes to send: in memory, or else in a file. */
struct payload {
    const char *data;
    int fd;
    uint64_t offset, length;
};

struct payload payload_slice(struct payload whole, uint64_t offset, uint64_t length);
bool payload_read(const struct payload *payload, uint64_t offset, void *to, size_t size); /* sets errno */

enum { ETAG_SIZE = 128, REGION_SIZE = 64, NONCE_SIZE = 40 };
#define UNKNOWN_SIZE UINT64_MAX

struct reply {
    int status;                      /* 0 until the headers are complete */
    uint64_t first_byte, total_size; /* from Content-Range, or else 0 and Content-Length */
    time_t modified;
    int64_t retry_after_ms;
    char etag[ETAG_SIZE], region[REGION_SIZE], nonce[NONCE_SIZE];
    bool is_from_s3; /* it has an x-amz-request-id */
    struct text body;
};

/* `line` is one line of a reply's head, which this may change. */
void reply_read_header(struct reply *reply, int *pending_status, char *line);

/* Where one attempt goes. */
struct outgoing {
    struct text url;
    struct text headers; /* each ends in a NUL */
    struct text certificates;
    bool bypass_proxy;
};

void outgoing_header(struct outgoing *outgoing, const char *name, const char *value);

enum outcome {
    OUTCOME_DONE,
    OUTCOME_RETRY_NOW,   /* at once, because something has been put right */
    OUTCOME_RETRY_LATER, /* after a pause */
    OUTCOME_FAILED,
};

enum body_action {
    BODY_COLLECT, /* into the reply's body */
    BODY_CONSUMED,
    BODY_PAUSE, /* offer the same bytes again when the request goes on */
    BODY_STOP,  /* end the attempt here, and check its reply */
};

struct request {
    const char *method, *path; /* the path is the user's, for messages */
    const char *purpose;       /* optional, for messages: "getting a token" */
    const char *bucket, *key;  /* if it goes to a store */
    struct payload payload;
    struct retry_policy retry_policy;
    int64_t processing_ms; /* how much longer than usual the server may be silent */
    bool is_large;         /* much data will arrive */
    bool is_probe;         /* the server may not exist, so a refused connection is final */
    bool is_cleanup;       /* it ignores Ctrl-C */

    /* Before each attempt. */
    mleak_io_code (*prepare)(struct request *request, struct outgoing *outgoing,
                             struct mleak_io_error *error);
    /* Optional. For each piece of a body; `position` counts from the body's start. */
    enum body_action (*receive)(struct request *request, uint64_t position, const char *data, size_t size);
    /* After each whole reply. Describes the reason in `error` for RETRY and FAILED. */
    enum outcome (*check_reply)(struct request *request, struct mleak_io_error *error);

    struct request *next; /* one that may run at the same time */

    struct reply reply; /* its body lasts only until `check_reply` returns */

    bool made_progress; /* set by `receive` when it keeps something, which restarts the timeout */
    bool has_all;       /* set by `receive` when a fault can no longer matter */
    bool is_full;       /* set by a streaming request's `receive` when it has no more room for now */
    size_t due;         /* and how many more bytes it knows the reply to have */
    bool answered;      /* some attempt got a status */
};

/* Runs the list, several at a time, until all are done or one has failed. */
mleak_io_code requests_run(struct request *first, struct mleak_io_error *error);

bool status_is_transient(int status);

/* Whether a URL is https, or plain http that stays on this machine. */
bool url_is_private(const char *url);
bool url_is_loopback(const char *url);

#endif
