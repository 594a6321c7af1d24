/* The findings that a team already knows of, by their ids. */
#ifndef MLEAK_GATE_BASELINE_H
#define MLEAK_GATE_BASELINE_H

#include "reports/model/report.h"

/* Reads a baseline or a JSON report. Returns its ids, or NULL with a message; the caller frees either. */
GPtrArray *baseline_read(const char *path, char **problem);

/* Excuses one finding for each id, and notes in the report how many were left over. */
void apply_baseline(GPtrArray *known, GPtrArray *findings, struct report *report);

#endif
