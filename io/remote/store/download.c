/* Ranged reads, each tied to one version of the object and resumed from its last byte after a fault. */
#include "io/remote/store/download.h"

#include "io/remote/http/connections.h"
#include "io/remote/http/streaming.h"
#include "io/remote/store/call.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

enum {
    SMALLEST_PIECE = 8 << 20,
    LARGEST_PIECE = 128 << 20,
    LARGE_REPLY = 1 << 20,
    POPULATED_AT_ONCE = 256 << 10
};

struct piece {
    struct call call;
    struct version *version;
    uint64_t offset;
    char *to;    /* for the next byte */
    size_t room; /* there; less than is still wanted only in a stream */
    size_t wanted, received, received_before, populated;
};

struct stream {
    struct piece piece;
    struct version version;
    struct streaming_request *streaming;
};

static bool describes_object(const struct reply *reply)
{
    return (reply->status == 200 || reply->status == 206) && reply->etag[0] &&
           reply->total_size != UNKNOWN_SIZE && reply->first_byte != UNKNOWN_SIZE;
}

/* Not every server heeds If-Match, so each reply is compared too. */
static bool is_same_version(struct version *version, const struct reply *reply)
{
    if (!version->known) {
        *version = (struct version){.known = true, .size = reply->total_size, .modified = reply->modified};
        copy_string(version->etag, sizeof version->etag, reply->etag);
        copy_string(version->nonce, sizeof version->nonce, reply->nonce);
    }
    return version->size == reply->total_size && strcmp(version->etag, reply->etag) == 0;
}

static mleak_io_code prepare(struct request *request, struct outgoing *outgoing, struct mleak_io_error *error)
{
    struct piece *piece = (struct piece *)request;

    piece->received_before = piece->received;
    if (piece->wanted)
        set_range(piece->call.range, piece->offset + piece->received, piece->wanted - piece->received);
    if (piece->version->known && !has_prefix(piece->version->etag, "W/"))
        piece->call.if_match = piece->version->etag;
    return call_prepare(request, outgoing, error);
}

/* Fresh memory costs less by the batch than one fault at a time. Kernels before 5.14 refuse, harmlessly. */
static void populate_ahead(struct piece *piece)
{
    if (piece->received < piece->populated)
        return;
    size_t into_page = (uintptr_t)piece->to % (size_t)getpagesize();
    size_t size = at_most(piece->room, POPULATED_AT_ONCE);
    madvise(piece->to - into_page, into_page + size, MADV_POPULATE_WRITE);
    piece->populated = piece->received + size;
}

static size_t bytes_due(const struct piece *piece)
{
    uint64_t size = piece->version->size;
    return at_most(size > piece->offset ? size - piece->offset : 0, piece->wanted) - piece->received;
}

static bool is_complete(const struct piece *piece)
{
    return bytes_due(piece) == 0;
}

static enum body_action receive(struct request *request, uint64_t position, const char *data, size_t size)
{
    struct piece *piece = (struct piece *)request;
    if (!describes_object(&request->reply))
        return BODY_COLLECT;
    /* A server that ignores the range starts at 0. */
    uint64_t first = request->reply.first_byte + position, needed = piece->offset + piece->received;
    if (!is_same_version(piece->version, &request->reply) || first > needed)
        return BODY_STOP;
    size_t skipped = at_most(needed - first, size);
    size_t useful =
        at_most(piece->version->size - needed, at_most(size - skipped, piece->wanted - piece->received));
    size_t kept = at_most(useful, piece->room);
    if (kept && request->is_large)
        populate_ahead(piece);
    memcpy(piece->to, data + skipped, kept);
    piece->to += kept;
    piece->room -= kept;
    piece->received += kept;
    request->made_progress |= kept > 0;
    request->due = bytes_due(piece);
    request->has_all = is_complete(piece);
    request->is_full = !piece->room && !request->has_all;
    if (kept < useful)
        return BODY_PAUSE;
    return skipped + kept < size ? BODY_STOP : BODY_CONSUMED;
}

mleak_io_code fail_as_changed(const char *path, bool is_removed, struct mleak_io_error *error)
{
    return io_fail(error, MLEAK_IO_ABORTED, path, "the object was %s while it was open; open it again",
                   is_removed ? "removed" : "replaced");
}

static enum outcome replaced(const struct request *request, struct mleak_io_error *error)
{
    fail_as_changed(request->path, request->reply.status == 404, error);
    return OUTCOME_FAILED;
}

static enum outcome check_other_reply(struct piece *piece, struct mleak_io_error *error)
{
    struct request *request = &piece->call.request;
    int status = request->reply.status;
    if (piece->version->known && (status == 404 || status == 412 || status == 416))
        return replaced(request, error);
    /* The range starts past the end. That tells the size only if it starts at 0. */
    if (status == 416) {
        *piece->version = (struct version){.known = piece->offset == 0};
        return OUTCOME_DONE;
    }
    /* A reply to HEAD has no body to give the reason in, so ask for one byte. */
    if (!piece->wanted && status / 100 != 3 && status != 404 && status != 429 && status < 500) {
        request->method = "GET";
        piece->wanted = piece->room = 1;
        return OUTCOME_RETRY_NOW;
    }
    enum outcome outcome = call_check_reply(request, error);
    if (outcome == OUTCOME_DONE)
        return call_reject_reply(&piece->call, "the reply lacks the object's ETag or size", error);
    return outcome;
}

static enum outcome check_reply(struct request *request, struct mleak_io_error *error)
{
    struct piece *piece = (struct piece *)request;
    if (!describes_object(&request->reply))
        return check_other_reply(piece, error);
    call_note_server(&piece->call);
    if (!is_same_version(piece->version, &request->reply))
        return replaced(request, error);
    if (is_complete(piece))
        return OUTCOME_DONE;
    if (piece->received > piece->received_before)
        return OUTCOME_RETRY_NOW;
    return call_reject_reply(&piece->call, "the reply lacks the bytes that were asked for", error);
}

static void init_piece(struct piece *piece, const struct location *at, const char *key,
                       struct version *version, uint64_t offset, char *to, size_t wanted)
{
    *piece = (struct piece){.version = version, .offset = offset, .to = to, .room = wanted, .wanted = wanted};
    call_init(&piece->call, at, key, wanted ? "GET" : "HEAD");
    struct request *request = &piece->call.request;
    request->is_large = wanted >= LARGE_REPLY;
    request->prepare = prepare;
    request->receive = receive;
    request->check_reply = check_reply;
}

mleak_io_code object_head(const struct location *at, const char *key, struct version *version,
                          struct mleak_io_error *error)
{
    struct piece piece;
    char byte;
    *version = (struct version){0};
    init_piece(&piece, at, key, version, 0, &byte, 0);
    return requests_run(&piece.call.request, error);
}

mleak_io_code object_fetch(const struct location *at, struct version *version, uint64_t offset, char *to,
                           size_t size, size_t *count, struct mleak_io_error *error)
{
    *count = 0;
    if (version->known)
        size = at_most(offset < version->size ? version->size - offset : 0, size);
    /* Pieces could be of different versions, so the first comes alone. */
    size = at_most(version->known ? (uint64_t)SLOTS * LARGEST_PIECE : SMALLEST_PIECE, size);
    if (size == 0)
        return MLEAK_IO_OK;
    size_t piece_count = version->known ? at_most((size - 1) / SMALLEST_PIECE + 1, SLOTS) : 1;
    struct piece *pieces = malloc(piece_count * sizeof *pieces);
    if (!pieces)
        return io_fail_memory(error, at->path);
    for (size_t i = 0, start = 0, end; i < piece_count; i++, start = end) {
        end = size / piece_count * (i + 1);
        end = i + 1 < piece_count ? end - (offset + end) % STORE_BLOCK : size;
        init_piece(&pieces[i], at, at->key, version, offset + start, to + start, end - start);
        if (i)
            pieces[i - 1].call.request.next = &pieces[i].call.request;
    }
    mleak_io_code code = requests_run(&pieces->call.request, error);
    for (size_t i = 0; i < piece_count && code == MLEAK_IO_OK; i++)
        *count += pieces[i].received;
    free(pieces);
    return code;
}

struct stream *stream_open(const struct location *at, const struct version *version, uint64_t offset,
                           size_t size)
{
    struct stream *stream = malloc(sizeof *stream);
    if (!stream)
        return NULL;
    stream->version = *version;
    init_piece(&stream->piece, at, at->key, &stream->version, offset, NULL,
               version->known ? at_most(version->size - offset, size) : size);
    stream->piece.populated = SIZE_MAX; /* Its callers use the same memory again and again. */
    if ((stream->streaming = streaming_open(&stream->piece.call.request)))
        return stream;
    free(stream);
    return NULL;
}

bool stream_skip_to(struct stream *stream, const struct version *version, uint64_t offset, size_t most)
{
    struct piece *piece = &stream->piece;
    uint64_t next = piece->offset + piece->received;
    if (offset < next || offset - next > most || offset - piece->offset >= piece->wanted ||
        !same_content(&stream->version, version))
        return false;
    piece->received += (size_t)(offset - next);
    return true;
}

const struct version *stream_version(const struct stream *stream)
{
    return &stream->version;
}

size_t stream_position(const struct stream *stream)
{
    return stream->piece.received;
}

bool stream_is_finished(const struct stream *stream)
{
    return is_complete(&stream->piece);
}

mleak_io_code stream_read(struct stream *stream, char *to, size_t size, size_t *count,
                          struct mleak_io_error *error)
{
    struct piece *piece = &stream->piece;
    size_t before = piece->received;
    piece->to = to;
    piece->room = size;
    mleak_io_code code = streaming_resume(stream->streaming, error);
    *count = code == MLEAK_IO_OK ? piece->received - before : 0;
    return code;
}

void stream_close(struct stream *stream)
{
    if (stream)
        streaming_close(stream->streaming);
    free(stream);
}
