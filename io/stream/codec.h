/* One direction of one compression format. A codec moves bytes between buffers and does no I/O. */
#ifndef MLEAK_IO_STREAM_CODEC_H
#define MLEAK_IO_STREAM_CODEC_H

#include "io/base/error.h"

enum {
    GZIP_WRAPPER = 16,        /* added to zlib's window bits */
    DEFAULT_MEMORY_LEVEL = 9, /* TensorFlow's */
    LARGEST_STEP = 1 << 30,   /* zlib and ISA-L count in 32 bits */
};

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

/* Whether input is left for another member. Tapes and some archivers pad a file with zeros, which gzip
 * accepts. */
static inline bool transfer_find_member(struct transfer *transfer, bool after_member)
{
    while (after_member && transfer->input_size && !*transfer->input)
        transfer_advance(transfer, 1, 0);
    return transfer->input_size;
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
    /* Decoders that cannot cheaply keep `position` exact: settles it at the end of the input. False: no
     * memory. */
    bool (*locate)(struct codec *codec);
    void (*destroy)(struct codec *codec);
};

/* Memory that mleak_io_memory counts, in the form in which zlib asks for it. Releasing NULL is allowed. */
void *codec_allocate(void *context, unsigned count, unsigned size);
void codec_release(void *context, void *address);

/* Faster than zlib, and without its options. NULL if memory runs out. */
struct codec *gzip_encoder(void);
struct codec *gzip_decoder(void);

mleak_io_code zlib_codec(const char *path, const struct mleak_io_options *options, bool encodes,
                         struct codec **codec, struct mleak_io_error *error);
mleak_io_code zstd_codec(const char *path, const struct mleak_io_options *options, bool encodes,
                         struct codec **codec, struct mleak_io_error *error);

#endif
