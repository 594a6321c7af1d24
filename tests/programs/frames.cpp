/* Loses one block beneath each kind of frame that is hard to name or to unwind through. */
#include "support.h"

#include <csignal>

namespace cache
{
template <typename T> struct Shelf {
    __attribute__((always_inline)) static inline void *reserve(size_t size)
    {
        return keep(malloc(size)); /* inlined */
    }

    NOINLINE static void fill(size_t size)
    {
        keep(reserve(size)); /* outer */
    }
};
} // namespace cache

/* Over-aligned and variable-sized locals together put the caller's stack pointer behind a load. */
extern "C" NOINLINE void realigned(size_t size)
{
    alignas(256) char wide[256];
    keep(wide);
    keep(__builtin_alloca(size));
    keep(malloc(size));
    keep(wide);
}

extern "C" void on_signal(int)
{
    keep(malloc(3000));
}

extern "C" NOINLINE void interrupted()
{
    CHECK(!raise(SIGUSR1));
}

extern "C" [[noreturn]] NOINLINE void never_returns()
{
    keep(malloc(4000));
    say_ok();
    exit(0);
}

/* Its return address lies past its last instruction. */
extern "C" NOINLINE void ends_in_a_call()
{
    never_returns();
}

int main(int argc, char **)
{
    cache::Shelf<int>::fill(1000);
    realigned(1999 + argc);
    signal(SIGUSR1, on_signal);
    interrupted();
    ends_in_a_call();
}
