/* The formats of `mleak inspect`, and the sentences that they share. */
#ifndef MLEAK_RENDER_INSPECTION_H
#define MLEAK_RENDER_INSPECTION_H

#include "reports/model/inspection.h"

void render_inspection_text(const struct inspection *inspection, bool colour, GString *out);
void render_inspection_json(const struct inspection *inspection, GString *out);

/* "Host memory grows 8.0 MiB per minute: 58.6 GiB in 7,500 blocks" */
void put_live_title(GString *out, const struct live_finding *live);

/* Why a finding has no keeper, and how to learn more. */
void put_live_no_keeper(GString *out, const struct no_keeper *no_keeper);

/* What could not be seen, and the remedy. */
void put_blind_spot(GString *out, const struct inspected_process *process, enum blind_spot spot);

#endif
