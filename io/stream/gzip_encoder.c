/*
 * Writes one gzip member with two deflaters.
 *
 * ISA-L is over ten times as fast as zlib. On numbers and media its output is as small, but on text it is 10%
 * to 60% larger. The thorough deflater, zlib-ng or else zlib, is about as small as zlib on everything. So the
 * input is cut into chunks, and now and then a trial gives a chunk to both, to choose for those that follow.
 * Either can go on where the other stopped: a chunk ends on a whole byte, and is given the window before it.
 */
#include "io/base/buffer.h"
#include "io/stream/codec.h"

#include <endian.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <string.h>

#ifdef HAVE_ZLIB_NG
#include <zlib-ng.h>
#define THOROUGH(function) zng_##function
typedef zng_stream thorough_stream;
enum { THOROUGH_LEVEL = 5 }; /* about the size of zlib's default, at twice its speed */
#else
#include <zlib.h>
#define THOROUGH(function) function
typedef z_stream thorough_stream;
enum { THOROUGH_LEVEL = Z_DEFAULT_COMPRESSION };
#endif

enum {
    WINDOW = 1 << MAX_WBITS,
    /* A prime, so that chunks seldom end where records do. A killed writer's file would look flushed there.
     */
    CHUNK = (128 << 10) - 1,
    OUTPUT = CHUNK + CHUNK / 4, /* more than deflate can make of a chunk, with the header and the trailer */
    CHUNKS_PER_TRIAL = 32,
    TOLERATED_PERCENT = 3, /* by which ISA-L's output may be larger */
    DRIFT_PERCENT = 10,    /* a change in a chunk's compressed size that suggests other data */
    FAST_LEVEL = 2,
};

struct fast_deflater {
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL2_MEDIUM];
};

struct gzip_encoder {
    struct codec codec;
    thorough_stream thorough;
    struct fast_deflater *fast; /* made for the first whole chunk */
    bool thorough_is_behind;    /* it has not seen the last chunk */
    bool prefers_fast, is_finished;
    unsigned chunks_until_trial;
    size_t fast_size_at_trial;
    uint32_t crc, length;
    size_t history, held; /* `input` has the window, and then the chunk so far */
    size_t sent, made;    /* of `output` */
    uint8_t *input, *output;
};

/* Both return the size of the chunk, which they put behind the output so far. If that fills it, they failed.
 */
static size_t deflate_fast(struct gzip_encoder *self)
{
    struct isal_zstream *stream = &self->fast->stream;
    isal_deflate_init(stream);
    stream->level = FAST_LEVEL;
    stream->level_buf = self->fast->tables;
    stream->level_buf_size = sizeof self->fast->tables;
    stream->flush = SYNC_FLUSH;
    stream->next_in = self->input + self->history;
    stream->avail_in = (uint32_t)self->held;
    stream->next_out = self->output + self->made;
    stream->avail_out = (uint32_t)(OUTPUT - self->made);
    bool failed = isal_deflate_set_dict(stream, self->input, (uint32_t)self->history) || isal_deflate(stream);
    return failed || stream->avail_in ? OUTPUT - self->made : stream->total_out;
}

static size_t deflate_thoroughly(struct gzip_encoder *self, int flush)
{
    thorough_stream *stream = &self->thorough;
    if (self->thorough_is_behind) {
        THOROUGH(deflateReset)(stream);
        THOROUGH(deflateSetDictionary)(stream, self->input, (unsigned)self->history);
        self->thorough_is_behind = false;
    }
    stream->next_in = self->input + self->history;
    stream->avail_in = (unsigned)self->held;
    stream->next_out = self->output + self->made;
    stream->avail_out = (unsigned)(OUTPUT - self->made);
    bool failed = THOROUGH(deflate)(stream, flush) == Z_STREAM_ERROR;
    return OUTPUT - self->made - (failed ? 0 : stream->avail_out);
}

static bool exceeds(size_t size, size_t other, unsigned percent)
{
    return size * 100 > other * (100 + percent);
}

static size_t deflate_whole_chunk(struct gzip_encoder *self)
{
    bool is_trial_due = !self->chunks_until_trial--;
    if (!is_trial_due && !self->prefers_fast)
        return deflate_thoroughly(self, Z_SYNC_FLUSH);
    size_t fast_size = deflate_fast(self);
    if (!is_trial_due && !exceeds(fast_size, self->fast_size_at_trial, DRIFT_PERCENT) &&
        !exceeds(self->fast_size_at_trial, fast_size, DRIFT_PERCENT)) {
        self->thorough_is_behind = true;
        return fast_size;
    }
    size_t size = deflate_thoroughly(self, Z_SYNC_FLUSH);
    self->prefers_fast = !exceeds(fast_size, size, TOLERATED_PERCENT);
    self->fast_size_at_trial = fast_size;
    self->chunks_until_trial = CHUNKS_PER_TRIAL - 1;
    return size;
}

static void put(struct gzip_encoder *self, const void *data, size_t size)
{
    memcpy(self->output + self->made, data, size);
    self->made += size;
}

static enum codec_result end_chunk(struct gzip_encoder *self, bool is_last)
{
    static const uint8_t header[] = {0x1f, 0x8b, Z_DEFLATED, 0, 0,
                                     0,    0,    0,          0, 3}; /* no name, no time, Unix */
    if (!self->history)
        put(self, header, sizeof header);
    bool is_whole = self->held == CHUNK && !is_last;
    if (is_whole && !self->fast && !(self->fast = codec_allocate(NULL, 1, sizeof *self->fast)))
        return CODEC_NO_MEMORY;
    self->made +=
        is_whole ? deflate_whole_chunk(self) : deflate_thoroughly(self, is_last ? Z_FINISH : Z_SYNC_FLUSH);
    self->crc = crc32_gzip_refl(self->crc, self->input + self->history, self->held);
    self->length += (uint32_t)self->held;
    uint32_t trailer[] = {htole32(self->crc), htole32(self->length)};
    if (self->made + sizeof trailer > OUTPUT) {
        self->codec.fault = "the deflater failed";
        return CODEC_FAULT;
    }
    if (is_last)
        put(self, trailer, sizeof trailer);
    self->is_finished = is_last;
    size_t end = self->history + self->held;
    self->history = smaller(end, WINDOW);
    self->held = 0;
    memmove(self->input, self->input + end - self->history, self->history);
    return CODEC_MORE;
}

static enum codec_result encode(struct codec *codec, struct transfer *transfer, enum codec_goal goal)
{
    struct gzip_encoder *self = (struct gzip_encoder *)codec;
    size_t size = smaller(self->made - self->sent, transfer->output_size);
    memcpy(transfer->output, self->output + self->sent, size);
    transfer_advance(transfer, 0, size);
    self->sent += size;
    if (self->sent < self->made)
        return CODEC_MORE;
    self->sent = self->made = 0;

    size = smaller(transfer->input_size, CHUNK - self->held);
    memcpy(self->input + self->history + self->held, transfer->input, size);
    transfer_advance(transfer, size, 0);
    self->held += size;
    if (goal == CODEC_FINISH && !transfer->input_size)
        return self->is_finished ? CODEC_DONE : end_chunk(self, true);
    return self->held == CHUNK || (goal == CODEC_FLUSH && self->held) ? end_chunk(self, false) : CODEC_DONE;
}

static void destroy(struct codec *codec)
{
    struct gzip_encoder *self = (struct gzip_encoder *)codec;
    THOROUGH(deflateEnd)(&self->thorough);
    codec_release(NULL, self->fast);
    codec_release(NULL, self);
}

struct codec *gzip_encoder(void)
{
    struct gzip_encoder *self = codec_allocate(NULL, 1, sizeof *self + WINDOW + CHUNK + OUTPUT);
    if (!self)
        return NULL;
    *self = (struct gzip_encoder){
        .codec = {.name = "gzip", .run = encode, .destroy = destroy},
        .thorough = {.zalloc = codec_allocate, .zfree = codec_release},
        .input = (uint8_t *)(self + 1),
        .output = (uint8_t *)(self + 1) + WINDOW + CHUNK,
    };
    if (THOROUGH(deflateInit2)(&self->thorough, THOROUGH_LEVEL, Z_DEFLATED, -MAX_WBITS, DEFAULT_MEMORY_LEVEL,
                               Z_DEFAULT_STRATEGY) == Z_OK)
        return &self->codec;
    codec_release(NULL, self);
    return NULL;
}
