/* The zlib format, and gzip with options that only zlib has. */
#include "io/base/buffer.h"
#include "io/stream/codec.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    IN_LAST_BLOCK = 64, /* bits of z_stream.data_type */
    AT_BLOCK_END = 128,
    PARTIAL_FLUSH_BYTES = 2,
    EMPTY_FIXED_BLOCK = 0x02, /* all that a partial flush of nothing writes */
};

struct zlib_codec {
    struct codec codec;
    z_stream stream;
    int flush_mode;
    bool after_member;
    bool block_ended;
    char last_byte;
    uLong header_size, input_at_block_end, output_at_block_end;
};

static int step(z_stream *stream, int (*function)(z_streamp, int), int flush, struct transfer *transfer)
{
    uInt input_size = (uInt)smaller(transfer->input_size, LARGEST_STEP);
    uInt output_size = (uInt)smaller(transfer->output_size, LARGEST_STEP);
    stream->next_in = (const Bytef *)transfer->input;
    stream->avail_in = input_size;
    stream->next_out = (Bytef *)transfer->output;
    stream->avail_out = output_size;
    int status = function(stream, input_size == transfer->input_size ? flush : Z_NO_FLUSH);
    transfer_advance(transfer, input_size - stream->avail_in, output_size - stream->avail_out);
    return status;
}

static enum codec_result fail(struct zlib_codec *self, int status)
{
    self->codec.fault = self->stream.msg ? self->stream.msg : zError(status);
    return status == Z_MEM_ERROR ? CODEC_NO_MEMORY : CODEC_FAULT;
}

static enum codec_result encode(struct codec *codec, struct transfer *transfer, enum codec_goal goal)
{
    struct zlib_codec *self = (struct zlib_codec *)codec;
    int flush = goal == CODEC_FINISH ? Z_FINISH : goal == CODEC_FLUSH ? Z_SYNC_FLUSH : self->flush_mode;
    int status = step(&self->stream, deflate, flush, transfer);
    if (status == Z_STREAM_END)
        return CODEC_DONE;
    if (status != Z_OK && status != Z_BUF_ERROR)
        return fail(self, status);
    return goal == CODEC_FINISH || transfer->input_size || !transfer->output_size ? CODEC_MORE : CODEC_DONE;
}

/* A sync flush stops at the end of a block. TensorFlow's partial flush stops a few bits into the next. */
static enum codec_position position_in_member(struct zlib_codec *self)
{
    const z_stream *stream = &self->stream;
    if (stream->data_type & AT_BLOCK_END) {
        /* zlib counts the end of the header as the first. */
        self->header_size = self->block_ended ? self->header_size : stream->total_in;
        self->block_ended = true;
        self->input_at_block_end = stream->total_in;
        self->output_at_block_end = stream->total_out;
    }
    if (!self->block_ended || (stream->data_type & IN_LAST_BLOCK) ||
        stream->total_out != self->output_at_block_end)
        return CODEC_INSIDE;
    uLong beyond = stream->total_in - self->input_at_block_end;
    bool is_first = !stream->total_out && self->input_at_block_end == self->header_size;
    bool is_flushed =
        is_first ? beyond == 1 && self->last_byte == EMPTY_FIXED_BLOCK : beyond <= PARTIAL_FLUSH_BYTES;
    return is_flushed ? CODEC_AT_FLUSH : CODEC_INSIDE;
}

static void reset(struct codec *codec)
{
    struct zlib_codec *self = (struct zlib_codec *)codec;
    inflateReset(&self->stream);
    self->block_ended = self->after_member = false;
    codec->position = CODEC_BETWEEN_MEMBERS;
}

static enum codec_result decode(struct codec *codec, struct transfer *transfer, enum codec_goal goal)
{
    (void)goal;
    struct zlib_codec *self = (struct zlib_codec *)codec;
    if (codec->position == CODEC_BETWEEN_MEMBERS && !transfer_find_member(transfer, self->after_member))
        return CODEC_DONE;
    const char *input = transfer->input;
    int status = step(&self->stream, inflate, Z_BLOCK, transfer);
    if (transfer->input != input)
        self->last_byte = transfer->input[-1];
    if (status == Z_STREAM_END) {
        reset(codec);
        self->after_member = true;
        return CODEC_MORE;
    }
    if (status != Z_OK && status != Z_BUF_ERROR)
        return fail(self, status);
    codec->position = position_in_member(self);
    /* Raw deflate ends without a further byte, one call after its last block. */
    bool ending = (self->stream.data_type & AT_BLOCK_END) && (self->stream.data_type & IN_LAST_BLOCK);
    return status == Z_OK || ending || transfer->input_size ? CODEC_MORE : CODEC_DONE;
}

static void destroy(struct codec *codec)
{
    struct zlib_codec *self = (struct zlib_codec *)codec;
    (codec->run == encode ? deflateEnd : inflateEnd)(&self->stream);
    free(self);
}

static int or_default(int32_t value, int fallback)
{
    return value == MLEAK_IO_DEFAULT ? fallback : value;
}

static int start(struct zlib_codec *self, const struct mleak_io_options *options, bool encodes)
{
    int bits = or_default(options->window_bits, MAX_WBITS);
    if (bits > MAX_WBITS || bits < -MAX_WBITS)
        return Z_STREAM_ERROR;
    /* The largest window reads every stream, and gzip has no window of 8 bits. */
    if (bits >= 0 && !encodes)
        bits = MAX_WBITS;
    if (bits >= 0 && options->compression == MLEAK_IO_GZIP)
        bits = (bits == 8 ? 9 : bits) + GZIP_WRAPPER;
    if (!encodes)
        return inflateInit2(&self->stream, bits);
    self->flush_mode = or_default(options->flush_mode, Z_NO_FLUSH);
    if (self->flush_mode < Z_NO_FLUSH || self->flush_mode > Z_BLOCK || self->flush_mode == Z_FINISH)
        return Z_STREAM_ERROR;
    return deflateInit2(&self->stream, or_default(options->level, Z_DEFAULT_COMPRESSION), Z_DEFLATED, bits,
                        or_default(options->memory_level, DEFAULT_MEMORY_LEVEL),
                        or_default(options->strategy, Z_DEFAULT_STRATEGY));
}

static bool needs_zlib(const struct mleak_io_options *options, bool encodes)
{
    if (options->compression != MLEAK_IO_GZIP || options->window_bits != MLEAK_IO_DEFAULT)
        return true;
    return encodes && (options->level != MLEAK_IO_DEFAULT || options->memory_level != MLEAK_IO_DEFAULT ||
                       options->strategy != MLEAK_IO_DEFAULT || options->flush_mode != MLEAK_IO_DEFAULT);
}

mleak_io_code zlib_codec(const char *path, const struct mleak_io_options *options, bool encodes,
                         struct codec **codec, struct mleak_io_error *error)
{
    if (!needs_zlib(options, encodes)) {
        *codec = encodes ? gzip_encoder() : gzip_decoder();
        return *codec ? MLEAK_IO_OK : io_fail_memory(error, path);
    }
    struct zlib_codec *self = malloc(sizeof *self);
    if (!self)
        return io_fail_memory(error, path);
    *self = (struct zlib_codec){
        .codec = {.name = options->compression == MLEAK_IO_GZIP ? "gzip" : "zlib",
                  .run = encodes ? encode : decode,
                  .reset = reset,
                  .destroy = destroy},
        .stream = {.zalloc = codec_allocate, .zfree = codec_release},
    };
    int status = start(self, options, encodes);
    if (status == Z_OK) {
        *codec = &self->codec;
        return MLEAK_IO_OK;
    }
    free(self);
    if (status == Z_MEM_ERROR)
        return io_fail_memory(error, path);
    return io_fail(error, MLEAK_IO_INVALID_ARGUMENT, path,
                   "bad compression options: the level must be -1 to 9, the window bits 8 to 15, the memory "
                   "level 1 to 9, the strategy 0 to 4 and the flush mode 0 to 3");
}
