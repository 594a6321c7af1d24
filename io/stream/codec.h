/* One direction of one compression format. A codec moves bytes between buffers and does no I/O. */
#ifndef MLEAK_IO_STREAM_CODEC_H
#define MLEAK_IO_STREAM_CODEC_H

#include "io/base/error.h"

struct transfer {
    const char *input;
    size_t input_size;
    char *output;
    size_t output_size;
};

static inline void transfer_advance(struct transfer *transfer, size_t consumed, size_t produced)
{
    transfer->input += consumed;
    transfer->input_size -= consumed;
    transfer->output += produced;
    transfer->output_size -= produced;
}

enum codec_goal { CODEC_CONSUME, CODEC_FLUSH, CODEC_FINISH };

/* Where a decoder stands in its stream. */
enum codec_position {
    CODEC_BETWEEN_MEMBERS,
    CODEC_AT_FLUSH, /* where a writer that flushed, and is still at work, would have stopped */
    CODEC_INSIDE,
};

enum codec_result { CODEC_DONE, CODEC_MORE, CODEC_NO_MEMORY, CODEC_FAULT };

struct codec {
    const char *name;
    const char *fault; /* static text, after CODEC_FAULT */
    enum codec_position position;
    /* An encoder says CODEC_MORE until it has met the goal. A decoder does so until it needs input. */
    enum codec_result (*run)(struct codec *codec, struct transfer *transfer, enum codec_goal goal);
    /* Decoders only: back to the start of a stream. */
    void (*reset)(struct codec *codec);
    void (*destroy)(struct codec *codec);
};

mleak_io_code zlib_codec(const char *path, const struct mleak_io_options *options, bool encodes,
                         struct codec **codec, struct mleak_io_error *error);
mleak_io_code zstd_codec(const char *path, const struct mleak_io_options *options, bool encodes,
                         struct codec **codec, struct mleak_io_error *error);

#endif
