/* The parts of requests and replies. */
#include "io/remote/base/libraries.h"
#include "io/remote/base/xml.h"
#include "io/remote/http/request.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { LONGEST_RETRY_AFTER = 3600 };

struct payload payload_slice(struct payload whole, uint64_t offset, uint64_t length)
{
    uint64_t rest = whole.length - offset;
    return (struct payload){whole.data, whole.fd, whole.offset + offset, length < rest ? length : rest};
}

bool payload_read(const struct payload *payload, uint64_t offset, void *to, size_t size)
{
    offset += payload->offset;
    if (payload->data) {
        memcpy(to, payload->data + offset, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(payload->fd, (char *)to + done, size - done, (off_t)(offset + done));
        if (count == 0)
            errno = EIO;
        if (count <= 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

void outgoing_header(struct outgoing *outgoing, const char *name, const char *value)
{
    text_add(&outgoing->headers, name);
    text_add(&outgoing->headers, *value ? ": " : ":");
    text_append(&outgoing->headers, value, strlen(value) + 1);
}

/* "bytes 0-99/1234" */
static void read_content_range(struct reply *reply, char *value)
{
    char *dash = strchr(value, '-'), *slash = strchr(value, '/');
    if (!slash || !parse_decimal(slash + 1, &reply->total_size))
        reply->total_size = UNKNOWN_SIZE;
    if (dash)
        *dash = '\0';
    if (!has_prefix(value, "bytes ") || !parse_decimal(value + strlen("bytes "), &reply->first_byte))
        reply->first_byte = UNKNOWN_SIZE;
}

static void read_field(struct reply *reply, int status, const char *name, char *value)
{
    uint64_t number;
    if (strcasecmp(name, "content-length") == 0 && status == 200 && parse_decimal(value, &number))
        reply->total_size = number;
    else if (strcasecmp(name, "content-range") == 0 && status != 200)
        read_content_range(reply, value);
    else if (strcasecmp(name, "etag") == 0 && is_header_value(value))
        copy_string(reply->etag, sizeof reply->etag, value);
    else if (strcasecmp(name, "last-modified") == 0)
        reply->modified = lib.curl_getdate(value, NULL);
    else if (strcasecmp(name, "retry-after") == 0 && parse_decimal(value, &number))
        reply->retry_after_ms = (int64_t)(number < LONGEST_RETRY_AFTER ? number : LONGEST_RETRY_AFTER) * 1000;
    else if (strcasecmp(name, "x-amz-request-id") == 0)
        reply->is_from_s3 = true;
    else if (strcasecmp(name, "x-amz-bucket-region") == 0)
        copy_string(reply->region, sizeof reply->region, value);
    else if (strcasecmp(name, "x-amz-meta-mleak-upload") == 0 ||
             strcasecmp(name, "x-goog-meta-mleak-upload") == 0)
        copy_string(reply->nonce, sizeof reply->nonce, value);
}

void reply_read_header(struct reply *reply, int *pending_status, char *line)
{
    line = trim(line);
    char *colon = strchr(line, ':'), *space = strchr(line, ' ');
    if (has_prefix(line, "HTTP/") && space) {
        /* Another head may have come first: an interim reply's, or a proxy's. */
        *reply = (struct reply){.total_size = UNKNOWN_SIZE, .body = reply->body};
        uint64_t status = 0;
        space[1 + strspn(space + 1, "0123456789")] = '\0';
        *pending_status = parse_decimal(space + 1, &status) && status < 1000 ? (int)status : 0;
    } else if (!*line) {
        reply->status = *pending_status;
    } else if (colon && !reply->status) {
        *colon = '\0';
        read_field(reply, *pending_status, line, trim(colon + 1));
    }
}

bool status_is_transient(int status)
{
    return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

bool url_is_loopback(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *authority = scheme_end ? scheme_end + 3 : url;
    size_t length = strcspn(authority, "/?#");
    char host[64] = "";
    if (length >= sizeof host || memchr(authority, '@', length))
        return false;
    memcpy(host, authority, length);
    char *port = strrchr(host, ':');
    if (port && !strchr(port, ']'))
        *port = '\0';
    struct in_addr address;
    if (inet_pton(AF_INET, host, &address) == 1)
        return ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

bool url_is_private(const char *url)
{
    return has_prefix(url, "https://") || (has_prefix(url, "http://") && url_is_loopback(url));
}
