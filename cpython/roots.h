/* Where a walk over an interpreter's objects begins. `interpreter` is the address of a PyInterpreterState. */
#ifndef MLEAK_CPYTHON_ROOTS_H
#define MLEAK_CPYTHON_ROOTS_H

#include "cpython/objects.h"

/* The main interpreter, given the address of _PyRuntime; or 0 if it has not started. */
uintptr_t cpython_main_interpreter(const struct cpython *python, uintptr_t runtime);

/* The addresses of the PyThreadStates, newest first. 0 follows the last; a torn list may never end. */
uintptr_t cpython_first_thread(const struct cpython *python, uintptr_t interpreter);
uintptr_t cpython_next_thread(const struct cpython *python, uintptr_t state);

/* What threading.get_ident() gives in that thread, which is its pthread_t. */
uintptr_t cpython_thread_ident(const struct cpython *python, uintptr_t state);

/* The dict of a thread's own state, in which threading.local and C modules keep theirs, or 0. */
uintptr_t cpython_thread_dict(const struct cpython *python, uintptr_t state);

/* sys.modules, or 0. */
uintptr_t cpython_modules(const struct cpython *python, uintptr_t interpreter);

/* The dict of a frame's globals, or 0. */
uintptr_t cpython_frame_globals(const struct cpython *python, uintptr_t frame);

#endif
