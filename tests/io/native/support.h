#ifndef MLEAK_TESTS_IO_SUPPORT_H
#define MLEAK_TESTS_IO_SUPPORT_H

#include <limits.h>
#include <mleak/io.h>

#define REQUIRE(condition) ((condition) ? (void)0 : give_up(#condition, __FILE__, __LINE__))
_Noreturn void give_up(const char *condition, const char *file, int line);

/* Makes an empty temporary directory the working one. It is removed at exit. */
void enter_scratch_folder(void);

int open_descriptors(void);

/* From 0 to `bound` - 1, the same in every run. */
size_t pick(size_t bound);

/* SAMPLE_SIZE bytes of lines, which compress a little. */
enum { SAMPLE_SIZE = 600000 };
const char *sample(void);

struct mleak_io_options compressed_with(enum mleak_io_compression compression);

/* These two must succeed. */
void put_file(const char *path, const void *data, size_t size);
bool file_holds(const char *path, const void *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
