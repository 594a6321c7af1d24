/* Reads gzip with ISA-L. zlib reads each member's header, which it checks more closely and takes in any
 * pieces. */
#include "io/base/buffer.h"
#include "io/stream/codec.h"

#include <endian.h>
#include <isa-l/igzip_lib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum {
    AFTER_HEADER = 128,       /* a bit of z_stream.data_type */
    EMPTY_LAST_BLOCK = 0x003, /* its 10 bits */
    END_OF_BLOCK_BITS = 7,    /* all zeros, in a block with the fixed codes */
};

struct gzip_decoder {
    struct codec codec;
    z_stream header;
    bool after_member, after_header, has_body;
    struct inflate_state body;
};

static void reset(struct codec *codec)
{
    struct gzip_decoder *self = (struct gzip_decoder *)codec;
    inflateReset(&self->header);
    isal_inflate_init(&self->body);
    self->body.crc_flag = ISAL_GZIP_NO_HDR_VER;
    self->after_member = self->after_header = self->has_body = false;
    codec->position = CODEC_BETWEEN_MEMBERS;
    codec->fault = NULL;
}

static enum codec_result read_header(struct gzip_decoder *self, struct transfer *transfer)
{
    z_stream *stream = &self->header;
    uInt size = (uInt)smaller(transfer->input_size, LARGEST_STEP);
    stream->next_in = (const Bytef *)transfer->input;
    stream->avail_in = size;
    stream->next_out = (Bytef *)transfer->output;
    int status = inflate(stream, Z_BLOCK);
    transfer_advance(transfer, size - stream->avail_in, 0);
    if (status != Z_OK && status != Z_BUF_ERROR) {
        self->codec.fault = stream->msg ? stream->msg : zError(status);
        return CODEC_FAULT;
    }
    self->after_header = stream->data_type & AFTER_HEADER;
    return transfer->input_size ? CODEC_MORE : CODEC_DONE;
}

/* ISA-L decodes ahead into a buffer of its own, and a fault would strand the good bytes there. */
static enum codec_result salvage(struct inflate_state *body, struct transfer *transfer)
{
    size_t size = smaller((size_t)(body->tmp_out_valid - body->tmp_out_processed), transfer->output_size);
    memcpy(transfer->output, body->tmp_out_buffer + body->tmp_out_processed, size);
    transfer_advance(transfer, 0, size);
    body->tmp_out_processed += (int32_t)size;
    return body->tmp_out_processed < body->tmp_out_valid ? CODEC_MORE : CODEC_FAULT;
}

static enum codec_result read_body(struct gzip_decoder *self, struct transfer *transfer)
{
    struct inflate_state *body = &self->body;
    uint32_t input_size = (uint32_t)smaller(transfer->input_size, LARGEST_STEP);
    uint32_t output_size = (uint32_t)smaller(transfer->output_size, LARGEST_STEP);
    body->next_in = (uint8_t *)transfer->input;
    body->avail_in = input_size;
    body->next_out = (uint8_t *)transfer->output;
    body->avail_out = output_size;
    int status = isal_inflate(body);
    transfer_advance(transfer, input_size - body->avail_in, output_size - body->avail_out);
    self->has_body |= input_size > 0;
    if (status < 0) {
        self->codec.fault = status == ISAL_INCORRECT_CHECKSUM ? "incorrect data check"
                            : status == ISAL_INVALID_LOOKBACK ? "invalid distance too far back"
                            : status == ISAL_INVALID_SYMBOL   ? "invalid code"
                                                              : "invalid block";
        return salvage(body, transfer);
    }
    if (body->block_state == ISAL_BLOCK_FINISH) {
        reset(&self->codec);
        self->after_member = true;
        return CODEC_MORE;
    }
    return transfer->input_size || body->avail_out < output_size ? CODEC_MORE : CODEC_DONE;
}

static enum codec_result decode(struct codec *codec, struct transfer *transfer, enum codec_goal goal)
{
    (void)goal;
    struct gzip_decoder *self = (struct gzip_decoder *)codec;
    if (codec->fault)
        return salvage(&self->body, transfer);
    if (codec->position == CODEC_BETWEEN_MEMBERS && !transfer_find_member(transfer, self->after_member))
        return CODEC_DONE;
    codec->position = CODEC_INSIDE;
    return self->after_header ? read_body(self, transfer) : read_header(self, transfer);
}

/*
 * ISA-L does not say where blocks end, so a copy of its state is asked whether the stream could end here. A
 * sync flush lacks only a last block. TensorFlow's partial flush also holds back some of an empty block's
 * end.
 */
static bool locate(struct codec *codec)
{
    struct gzip_decoder *self = (struct gzip_decoder *)codec;
    if (!self->has_body || self->body.bfinal)
        return true;
    struct inflate_state *copy = codec_allocate(NULL, 1, sizeof *copy);
    if (!copy)
        return false;
    for (int zeros = 0; zeros <= END_OF_BLOCK_BITS && codec->position == CODEC_INSIDE; zeros++) {
        uint32_t ending = htole32((uint32_t)EMPTY_LAST_BLOCK << zeros);
        uint8_t output;
        *copy = self->body;
        copy->crc_flag = ISAL_DEFLATE;
        copy->next_in = (uint8_t *)&ending;
        copy->avail_in = sizeof ending;
        copy->next_out = &output;
        copy->avail_out = sizeof output;
        if (isal_inflate(copy) == ISAL_DECOMP_OK && copy->block_state == ISAL_BLOCK_FINISH && copy->avail_out)
            codec->position = CODEC_AT_FLUSH;
    }
    codec_release(NULL, copy);
    return true;
}

static void destroy(struct codec *codec)
{
    struct gzip_decoder *self = (struct gzip_decoder *)codec;
    inflateEnd(&self->header);
    codec_release(NULL, self);
}

struct codec *gzip_decoder(void)
{
    struct gzip_decoder *self = codec_allocate(NULL, 1, sizeof *self);
    if (!self)
        return NULL;
    self->codec =
        (struct codec){.name = "gzip", .run = decode, .reset = reset, .locate = locate, .destroy = destroy};
    self->header = (z_stream){.zalloc = codec_allocate, .zfree = codec_release};
    if (inflateInit2(&self->header, MAX_WBITS + GZIP_WRAPPER) != Z_OK) {
        codec_release(NULL, self);
        return NULL;
    }
    reset(&self->codec);
    return &self->codec;
}
