/* The CPython in this process, if there is one. Nothing here takes the GIL. */
#ifndef MLEAK_STACK_PYTHON_H
#define MLEAK_STACK_PYTHON_H

#include "cpython/objects.h"

enum python_phase { PYTHON_ABSENT, PYTHON_STARTING, PYTHON_RUNNING, PYTHON_FINALIZING };

struct python {
    unsigned version;        /* 312 for 3.12; 0 for none */
    char release[16];        /* "3.12.4" */
    bool readable;           /* `build` is known */
    bool is_the_program;     /* and not embedded in another, whose work goes on without it */
    bool may_be_the_program; /* it is too early to tell */
    bool uses_mimalloc;      /* for objects of every size, in mappings of its own */
    struct cpython_build build;
};

extern struct python python;

/* Takes the loader's lock. */
void python_find(void);

/* While `may_be_the_program`, looks at whether the interpreter has been given the command line. Returns
 * `is_the_program`. Callers hold the tracker's lock. */
bool python_settle_role(void);

/* Callers of these two hold the tracker's lock. */
enum python_phase python_phase(void);
uintptr_t python_thread_state(void); /* 0 if this thread has none, or it may have been freed */

/* The main interpreter's state, or 0 if its objects cannot be read. */
uintptr_t python_interpreter(void);

struct code_range {
    uintptr_t start, end;
};

/* The function that runs bytecode. */
struct code_range python_evaluator(void);

#endif
