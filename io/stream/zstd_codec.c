#include "io/base/buffer.h"
#include "io/stream/codec.h"

#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { BLOCK_HEADER = 3 };

struct zstd_codec {
    struct codec codec;
    ZSTD_CCtx *encoder;
    ZSTD_DCtx *decoder;
    size_t charged;
    size_t wanted; /* the decoder's hint: the rest of this block, and the header of the next */
    bool holds_output;
    bool block_ended;
};

static void charge(struct zstd_codec *self)
{
    size_t size = ZSTD_sizeof_CCtx(self->encoder) + ZSTD_sizeof_DCtx(self->decoder);
    io_charge((ptrdiff_t)size - (ptrdiff_t)self->charged);
    self->charged = size;
}

static enum codec_result fail(struct codec *codec, size_t status)
{
    codec->fault = ZSTD_getErrorName(status);
    return ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation ? CODEC_NO_MEMORY : CODEC_FAULT;
}

static enum codec_result encode(struct codec *codec, struct transfer *transfer, enum codec_goal goal)
{
    static const ZSTD_EndDirective directives[] = {
        [CODEC_CONSUME] = ZSTD_e_continue, [CODEC_FLUSH] = ZSTD_e_flush, [CODEC_FINISH] = ZSTD_e_end};
    struct zstd_codec *self = (struct zstd_codec *)codec;
    ZSTD_inBuffer input = {transfer->input, transfer->input_size, 0};
    ZSTD_outBuffer output = {transfer->output, transfer->output_size, 0};
    size_t left = ZSTD_compressStream2(self->encoder, &output, &input, directives[goal]);
    charge(self);
    if (ZSTD_isError(left))
        return fail(codec, left);
    transfer_advance(transfer, input.pos, output.pos);
    return transfer->input_size || (goal != CODEC_CONSUME && left) ? CODEC_MORE : CODEC_DONE;
}

/* A call that fails does not say what it produced. So each call gets one block or one header at most. */
static size_t portion(const struct zstd_codec *self)
{
    if (self->holds_output)
        return 0;
    return self->wanted > BLOCK_HEADER ? self->wanted - BLOCK_HEADER : larger(self->wanted, 1);
}

static enum codec_result decode(struct codec *codec, struct transfer *transfer, enum codec_goal goal)
{
    (void)goal;
    struct zstd_codec *self = (struct zstd_codec *)codec;
    if (!transfer->input_size && !self->holds_output)
        return CODEC_DONE;
    ZSTD_inBuffer input = {transfer->input, smaller(transfer->input_size, portion(self)), 0};
    ZSTD_outBuffer output = {transfer->output, transfer->output_size, 0};
    size_t wanted = ZSTD_decompressStream(self->decoder, &output, &input);
    charge(self);
    if (ZSTD_isError(wanted))
        return fail(codec, wanted);
    transfer_advance(transfer, input.pos, output.pos);
    self->wanted = wanted;
    self->holds_output = wanted && output.pos == output.size;
    if (input.pos || output.pos)
        self->block_ended = output.pos;
    if (!wanted)
        codec->position = CODEC_BETWEEN_MEMBERS;
    else
        codec->position = wanted == BLOCK_HEADER && self->block_ended ? CODEC_AT_FLUSH : CODEC_INSIDE;
    return CODEC_MORE;
}

static void reset(struct codec *codec)
{
    struct zstd_codec *self = (struct zstd_codec *)codec;
    ZSTD_DCtx_reset(self->decoder, ZSTD_reset_session_only);
    self->wanted = 0;
    self->holds_output = self->block_ended = false;
    codec->position = CODEC_BETWEEN_MEMBERS;
}

static void destroy(struct codec *codec)
{
    struct zstd_codec *self = (struct zstd_codec *)codec;
    ZSTD_freeCCtx(self->encoder);
    ZSTD_freeDCtx(self->decoder);
    io_charge(-(ptrdiff_t)self->charged);
    free(self);
}

mleak_io_code zstd_codec(const char *path, const struct mleak_io_options *options, bool encodes,
                         struct codec **codec, struct mleak_io_error *error)
{
    int level = options->level == MLEAK_IO_DEFAULT ? ZSTD_CLEVEL_DEFAULT : options->level;
    if (level < ZSTD_minCLevel() || level > ZSTD_maxCLevel())
        return io_fail(error, MLEAK_IO_INVALID_ARGUMENT, path, "the zstd level must be %d to %d, not %d",
                       ZSTD_minCLevel(), ZSTD_maxCLevel(), level);
    struct zstd_codec *self = malloc(sizeof *self);
    if (!self)
        return io_fail_memory(error, path);
    *self = (struct zstd_codec){
        .codec = {.name = "zstd", .run = encodes ? encode : decode, .reset = reset, .destroy = destroy},
        .encoder = encodes ? ZSTD_createCCtx() : NULL,
        .decoder = encodes ? NULL : ZSTD_createDCtx(),
    };
    if (!self->encoder && !self->decoder) {
        free(self);
        return io_fail_memory(error, path);
    }
    if (encodes) {
        ZSTD_CCtx_setParameter(self->encoder, ZSTD_c_compressionLevel, level);
        ZSTD_CCtx_setParameter(self->encoder, ZSTD_c_checksumFlag, 1);
    }
    charge(self);
    *codec = &self->codec;
    return MLEAK_IO_OK;
}
