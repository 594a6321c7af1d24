/* What the headers of a run's captures say of it. */
#ifndef MLEAK_MODEL_RUN_STATE_H
#define MLEAK_MODEL_RUN_STATE_H

/* X(id, name). A run has the first that fits. */
#define RUN_STATES(X)                                                                           \
    X(RUNNING, "running")                                                                       \
    X(UNREADABLE, "unreadable") /* so it may be running */                                      \
    X(SILENT, "silent")         /* on another machine, where it was killed or is merely idle */ \
    X(ENDED, "ended")

enum run_state {
#define X(id, name) RUN_##id,
    RUN_STATES(X)
#undef X
        RUN_STATE_COUNT
};

#endif
