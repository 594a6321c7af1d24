/* Quantities and names as people read them. Each function appends to `out`. */
#ifndef MLEAK_RENDER_WORDS_H
#define MLEAK_RENDER_WORDS_H

#include "reports/model/report.h"

/* Text from the traced program, with whatever could act on a terminal spelt out. */
void put_untrusted(GString *out, const char *text);

void put_bytes(GString *out, double bytes);

/* "1.0 MiB", "1.0 MiB of GPU memory" */
void put_memory(GString *out, double bytes, enum mleak_resource resource);

void put_number(GString *out, double number);
void put_counted(GString *out, double count, const char *one, const char *many);
void put_duration(GString *out, double seconds);
void put_command(GString *out, char **command);

/* "killed by SIGKILL", "exited with status 3" */
void put_end(GString *out, const struct process *process);

/* Without a template's arguments. */
void put_native_name(GString *out, const char *name);

/* Likewise. The location must have a function. */
void put_function(GString *out, const struct location *location);

/* The user's "train.py", a library's "torch/nn/functional.py". The location must have a file. */
const char *shown_file(const struct location *location);

/* "train.py:12 in main", "cell 3, line 4 in features", "Cache::Read", "libfoo.so+0x1a2b" */
void put_location(GString *out, const struct location *location);

/* The same, without the function where the line is known. */
void put_file_and_line(GString *out, const struct location *location);

#endif
