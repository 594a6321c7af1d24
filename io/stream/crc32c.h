#ifndef MLEAK_IO_STREAM_CRC32C_H
#define MLEAK_IO_STREAM_CRC32C_H

#include <stddef.h>
#include <stdint.h>

/* As mleak_io_crc32c, which falls back on it where the processor has no instruction for the job. */
uint32_t crc32c_portable(uint32_t crc, const void *data, size_t size);

#endif
