/* A made-up Python job of 100 epochs, each a second's work, with a floor of 1 MiB. There is one at a time. */
#ifndef MLEAK_TESTS_JOB_H
#define MLEAK_TESTS_JOB_H

#include "reports/model/report.h"
#include "tests/unit.h"

enum { END = 100, MIB = 1 << 20 };

struct image *start_job(void);

/* As the epoch begins; END is the latest. */
struct sample *sample_at(int epoch);

/* Rises from 0 to 1 between the two epochs. */
double ramp(int epoch, int from, int until);

void add_steps(enum step_kind kind, int from, int until, int steps);
void add_wait(int epoch, int seconds);

/* Each calls a line of its own. */
const struct stack *users_line(const struct stack *caller);
const struct stack *librarys_line(const struct stack *caller, unsigned shows);

/* The user's, with a counter, which runs once. */
struct loop *add_loop(int from, int until, int turns);

/* The same, with backward passes in it that are not counted. */
struct loop *add_training(int from, int until, int turns);

struct loop *add_teardown(int from, int until);

/* On a line of the user's, in that loop unless it is NULL. */
struct site *add_site(const struct loop *loop);

/* The same, which gathers `mib` evenly between the two epochs, and keeps it. */
struct site *add_growth(const struct loop *loop, int from, int until, double mib);

/* Sets what the site holds in each epoch `e`: MiB in so many blocks, or else in blocks of 64 KiB. */
void hold(struct site *site, int epoch, double mib, double blocks);
#define HOLD_BLOCKS(site, mib, blocks) \
    for (int e = 0; e <= END; e++)     \
    hold(site, e, mib, blocks)
#define HOLD(site, mib) HOLD_BLOCKS(site, mib, 16 * (mib))

/* Adds MiB to one of the process's totals in each epoch `e`. */
#define ADD_MEMORY(field, mib)     \
    for (int e = 0; e <= END; e++) \
    sample_at(e)->memory.field += (float)(MIB * (mib))

/* It lasts until the job is judged again, or another starts. */
const struct report *judge_job(void);

/* Its findings and then its accumulations' reasons, such as "leak per turn, loaded". */
const char *answers(void);
#define EXPECT(words) assert_string_equal(answers(), words)

#endif
