// Has variables and objects to name, lists them as tests/heap/child.h says, and waits.
#include <cstdio>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <unistd.h>
#include <vector>

namespace plans
{
struct Plan {
    virtual ~Plan() = default;
};
struct Other {
    virtual ~Other() = default;
};
struct Both : Plan, Other {
};
struct Plain {
    int number;
};
template <typename Item> struct Box : Plan {
};

std::map<std::string, int> cache;
static const Plan *latest = nullptr;
char zeros[1 << 20];

std::vector<int> &history()
{
    static std::vector<int> items;
    return items;
}
} // namespace plans

namespace
{
struct Private : plans::Plan {
};
} // namespace

static void tell(const char *name, const void *address, size_t size = 0)
{
    std::printf("%s %zx %zx\n", name, reinterpret_cast<size_t>(address), size);
}

int main()
{
    plans::Plan plan;
    plans::Both both;
    plans::Box<std::vector<std::string>> box;
    Private hidden;
    std::range_error error("");
    auto shared = std::make_shared<plans::Plain>();
    static const char *const relocated[] = {"read-only"};

    tell("plan", &plan);
    tell("both", &both);
    tell("second_base", static_cast<plans::Other *>(&both));
    tell("box", &box);
    tell("private", &hidden);
    tell("error", &error);
    tell("shared_ptr", &shared);
    tell("cache", &plans::cache, sizeof(std::map<std::string, int>));
    tell("latest", &plans::latest, sizeof(void *));
    tell("zeros", plans::zeros, sizeof plans::zeros);
    tell("items", &plans::history(), sizeof(std::vector<int>));
    tell("relocated", relocated);
    tell("stdout", stdout);
    tell("ready", nullptr);
    std::fflush(stdout);
    char byte;
    return read(0, &byte, 1) != 0;
}
