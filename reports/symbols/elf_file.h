/* Names for addresses in one module, from the file on disk. */
#ifndef MLEAK_SYMBOLS_ELF_FILE_H
#define MLEAK_SYMBOLS_ELF_FILE_H

#include "reports/model/remark.h"

struct elf_file;

/* Returns NULL, with the reason, if the file is gone or is not the one that ran. */
struct elf_file *elf_file_open(const struct module *module, enum remark_kind *reason);
void elf_file_close(struct elf_file *file);

/* The demangled name of the function whose extent holds the address, or NULL. Lasts as long as the file. */
const char *elf_file_function(struct elf_file *file, uint64_t address);

struct source_position {
    const char *function, *path; /* or NULL */
    unsigned line;
};

/* Appends the positions of an address to an array of them: inlined functions first, and at least one. */
void elf_file_positions(struct elf_file *file, uint64_t address, GArray *positions);

#endif
