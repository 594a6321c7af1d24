/* Usage: refused CALL SEQUEL. Asks for more than its address space allows. Status 2 is for a wrong errno. */
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <mleak/mleak.h>
#include <new>
#include <string>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMED extern "C" __attribute__((noinline))

constexpr size_t GIB = size_t{1} << 30, TABLE = 32 << 20;

static void *volatile kept;

NAMED void load_table()
{
    kept = malloc(TABLE);
}

static void *unless_failed(void *mapping)
{
    return mapping == MAP_FAILED ? nullptr : mapping;
}

static void *map(size_t size, int flags = 0)
{
    return unless_failed(
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0));
}

NAMED bool ask(const std::string &call, size_t size)
{
    void *block = nullptr;
    errno = 0;
    if (call == "malloc")
        block = malloc(size);
    else if (call == "calloc")
        block = calloc(size / 8, 8);
    else if (call == "realloc")
        block = realloc(kept, size);
    else if (call == "aligned_alloc")
        block = aligned_alloc(64, size);
    else if (call == "posix_memalign")
        errno = posix_memalign(&block, 64, size);
    else if (call == "mmap")
        block = map(size);
    else if (call == "huge_pages")
        block = map(size, MAP_HUGETLB), errno = ENOMEM;
    else if (call == "mremap")
        block = unless_failed(mremap(map(4096), 4096, size, MREMAP_MAYMOVE));
    else
        try {
            block = operator new(size);
        } catch (const std::bad_alloc &) {
            errno = ENOMEM;
        }
    if (!block && errno != ENOMEM)
        exit(2);
    kept = block;
    return block;
}

int main(int, char **arguments)
{
    std::string call = arguments[1], sequel = arguments[2];
    rlimit limit = {4 * GIB, 4 * GIB};
    setrlimit(RLIMIT_AS, &limit);
    if (sequel == "in_worker" && fork())
        return wait(nullptr) > 0;
    load_table();
    /* A worker goes on to a smaller task. */
    for (size_t size = 16 * GIB; !ask(call, size) && (sequel == "halve" || sequel == "in_worker");)
        size /= sequel == "halve" ? 2 : 1024;
    for (int step = 0; step < 20 && sequel == "train"; step++)
        mleak_step();
    return sequel != "succeed" && sequel != "in_worker";
}
