#include "io/stream/crc32c.h"

#include <endian.h>
#include <mleak/io.h>
#include <pthread.h>
#include <string.h>

#if defined(__x86_64__)
#include <nmmintrin.h>
#define HARDWARE __attribute__((target("sse4.2")))
#define HAS_HARDWARE() __builtin_cpu_supports("sse4.2")
#define ADD_WORD(crc, word) ((crc) = _mm_crc32_u64(crc, word))
#define ADD_BYTE(crc, byte) ((crc) = _mm_crc32_u8((uint32_t)(crc), byte))
#elif defined(__aarch64__)
#include <sys/auxv.h>
#define HARDWARE
#define HAS_HARDWARE() (getauxval(AT_HWCAP) & HWCAP_CRC32)
#define ADD_WORD(crc, word) __asm__(".arch_extension crc\ncrc32cx %w0, %w0, %x1" : "+r"(crc) : "r"(word))
#define ADD_BYTE(crc, byte) __asm__(".arch_extension crc\ncrc32cb %w0, %w0, %w1" : "+r"(crc) : "r"(byte))
#endif

#define POLYNOMIAL 0x82f63b78U

enum { WORD = sizeof(uint64_t), LANE = 256 };

static pthread_once_t prepared = PTHREAD_ONCE_INIT;
/* [n][b]: the remainder of the byte b followed by n zero bytes. */
static uint32_t byte_then_zeros[WORD][256];
/* [n][b]: what LANE zero bytes make of a remainder whose only byte, the nth, is b. */
static uint32_t across_lane[sizeof(uint32_t)][256];
static uint32_t (*fastest)(uint32_t, const void *, size_t);

static uint64_t word_at(const unsigned char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

static uint32_t add_byte(uint32_t remainder, unsigned char byte)
{
    return byte_then_zeros[0][(remainder ^ byte) & 0xff] ^ (remainder >> 8);
}

static uint32_t with_tables(uint32_t remainder, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    for (; size >= WORD; bytes += WORD, size -= WORD) {
        uint64_t word = word_at(bytes) ^ remainder;
        remainder = 0;
#pragma GCC unroll 8
        for (int i = 0; i < WORD; i++)
            remainder ^= byte_then_zeros[WORD - 1 - i][(word >> (8 * i)) & 0xff];
    }
    while (size--)
        remainder = add_byte(remainder, *bytes++);
    return remainder;
}

#ifdef HARDWARE
static uint64_t skip_lane(uint64_t remainder)
{
    return across_lane[0][remainder & 0xff] ^ across_lane[1][(remainder >> 8) & 0xff] ^
           across_lane[2][(remainder >> 16) & 0xff] ^ across_lane[3][(remainder >> 24) & 0xff];
}

/* The instruction takes three cycles and one can start in each, so three lanes run side by side. */
HARDWARE static uint32_t with_instruction(uint32_t start, const void *data, size_t size)
{
    const unsigned char *bytes = data;
    uint64_t remainder = start;
    for (; size >= 3 * LANE; bytes += 3 * LANE, size -= 3 * LANE) {
        uint64_t second = 0, third = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < LANE; i += WORD) {
            ADD_WORD(remainder, word_at(bytes + i));
            ADD_WORD(second, word_at(bytes + LANE + i));
            ADD_WORD(third, word_at(bytes + 2 * LANE + i));
        }
        remainder = skip_lane(skip_lane(remainder) ^ second) ^ third;
    }
    for (; size >= WORD; bytes += WORD, size -= WORD)
        ADD_WORD(remainder, word_at(bytes));
    for (; size; bytes++, size--)
        ADD_BYTE(remainder, *bytes);
    return (uint32_t)remainder;
}
#endif

static void prepare(void)
{
    static const unsigned char zeros[LANE];
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t remainder = byte;
        for (int bit = 0; bit < 8; bit++)
            remainder = (remainder >> 1) ^ (remainder & 1 ? POLYNOMIAL : 0);
        byte_then_zeros[0][byte] = remainder;
    }
    for (int n = 1; n < WORD; n++)
        for (int byte = 0; byte < 256; byte++)
            byte_then_zeros[n][byte] = add_byte(byte_then_zeros[n - 1][byte], 0);
    for (size_t n = 0; n < sizeof(uint32_t); n++)
        for (uint32_t byte = 0; byte < 256; byte++)
            across_lane[n][byte] = with_tables(byte << (8 * n), zeros, LANE);
    fastest = with_tables;
#ifdef HARDWARE
    if (HAS_HARDWARE())
        fastest = with_instruction;
#endif
}

uint32_t crc32c_portable(uint32_t crc, const void *data, size_t size)
{
    pthread_once(&prepared, prepare);
    return ~with_tables(~crc, data, size);
}

uint32_t mleak_io_crc32c(uint32_t crc, const void *data, size_t size)
{
    pthread_once(&prepared, prepare);
    return ~fastest(~crc, data, size);
}
