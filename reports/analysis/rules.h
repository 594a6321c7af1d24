/* Every constant that a verdict depends on, with its reason. docs/judging.md explains the rule that they
 * serve, and tests/reports/analysis holds each to its value from both sides. */
#ifndef MLEAK_ANALYSIS_RULES_H
#define MLEAK_ANALYSIS_RULES_H

/* Whether a curve grows. */
#define STANDARD_ERRORS 3.0    /* a run tests thousands of sampled lines, and chance must not accuse one */
#define MANY_RISES 6           /* fewer are a few large loads */
#define FEWEST_RISES 3         /* enough where every step of training rises: two may both be warm-up */
#define RISES_OF_A_TOTAL 4     /* the process's memory is read less often than sites are updated */
#define SHORTEST_SHARE 0.1     /* of the work; briefer growth at the end is a result or a checkpoint */
#define NEGLIGIBLE 0.02        /* of the gain; a stray early block is not where growth began */
#define LATER_SHARE 0.4        /* of the gain, after its first quarter; less is a warm-up and a drift */
#define EVEN_BY_STEPS 0.7      /* of its share, for each later quarter; a cache slows down more as it fills */
#define EVEN_BY_TIME (1 / 3.0) /* the same against a clock, as a shared processor changes its speed */
#define EVEN_TROUGHS 0.5       /* the same for troughs, which are few, and so rise by chance more easily */
#define LONGEST_PAUSE 3.0      /* in the longest gaps between rises; after that, growth has stopped */
#define RISING_PAIRS 0.99      /* of late values above early ones; fewer, and the curve only wavers */
#define TROUGHS_SHARE 0.6      /* of the last trough, gained late; a sawtooth's troughs can drift by less */

/* Where it grows. */
#define NEARLY_ALL 0.75     /* a loop with this share of the time is the job, and no preparation for it */
#define LOOKS_TO_COUNT 8    /* in each run of a loop; with fewer, many of its last turns are missed */
#define ADVANCES_TO_COUNT 3 /* in each turn, with no counter; with fewer, whole turns are missed */
#define KERNEL_TIME_KNOWN_NS 50e6 /* the kernel samples its own time, which in less work is mostly error */

/* What it amounts to. */
#define FLOORS_FOR_A_TOTAL 16 /* totals drift, and loads abound, so smaller ones are not worth a line */
#define ACCOUNTS_FOR 0.25     /* of resident growth; allocators may waste the rest around the blocks */
#define FEWEST_LOST_SAMPLES 8 /* fewer cannot be scaled up to a floor with any confidence */

#endif
