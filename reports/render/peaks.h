/* What every format says of a peak, as plain text. */
#ifndef MLEAK_RENDER_PEAKS_H
#define MLEAK_RENDER_PEAKS_H

#include "reports/render/words.h"

/* A peak that is told, and stands for those that are like it. */
struct told_peak {
    const struct peak *peak;
    guint others;
};

/* Of struct told_peak: the notable ones, or with `all` every one. The caller frees the array. */
GArray *peaks_to_tell(const struct report *report, bool all);

/* "Host memory peaked at 872 MiB, against a usual 80.1 MiB" */
void put_peak_title(GString *out, const struct told_peak *told);

/* "after 4.1 s, during training at step 200". The peak must have a timing. */
void put_peak_moment(GString *out, const struct peak *peak);

/* "396 MiB from train.py:18 in evaluate" */
void put_peak_line(GString *out, const struct peak_line *line);

/* The title, the moment and the main lines, in two sentences. */
void put_peak(GString *out, const struct told_peak *told);

/* Whether those sentences have this line. */
bool peak_names(const struct peak *peak, const struct location *line);

#endif
