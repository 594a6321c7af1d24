/* What every format says of a report and its findings, as plain text. */
#ifndef MLEAK_RENDER_SENTENCES_H
#define MLEAK_RENDER_SENTENCES_H

#include "reports/render/remarks.h"
#include "reports/render/words.h"

/* "2 leaks", "no leak, but over budget" */
void put_verdict(GString *out, const struct report *report);

/* " in `python train.py` (exited after 3.1 s, 61.8 MiB resident)" */
void put_job(GString *out, const struct report *report);

/* "would have seen growth of 1.0 MiB or 32 handles.", or what holds instead if more than that was seen. */
void put_sensitivity(GString *out, const struct report *report);

/* "Host memory grows 8.0 MiB per step: 58.6 GiB in 7,500 blocks" */
void put_title(GString *out, const struct finding *finding);

/* ", from train.py:12 in main" or ", kept by `total` at train.py:13 in main" */
void put_keeper_and_line(GString *out, const struct finding *finding);

/* Both of those. */
void put_title_and_line(GString *out, const struct finding *finding);

/* "suppressed by leak:Cache (mleak.supp:3)" */
void put_excuse(GString *out, const struct finding *finding);

/* "growth of 8.0 MiB is over the budget of 1.0 MiB" */
void put_budget(GString *out, const struct report *report, enum budget_kind kind);

/* "mleak.supp:3: leak:Cache matched nothing" */
void put_unused(GString *out, const struct suppression *suppression);

/* "8.0 MiB per minute", with a period that suits the rate. */
void put_pace(GString *out, double per_second, bool as_count);

/* Calls one of the above, and returns what it wrote for the caller to free. */
#define SENTENCE(put, ...)                       \
    __extension__({                              \
        GString *sentence_ = g_string_new(NULL); \
        put(sentence_, __VA_ARGS__);             \
        g_string_free(sentence_, false);         \
    })

#endif
