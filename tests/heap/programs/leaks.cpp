// Leaks of each native shape: a vector, a tree, a chain and a cycle.
#include <dlfcn.h>
#include <map>
#include <memory>
#include <vector>

class Link
{
    std::vector<char> payload = std::vector<char>(20000);
    std::shared_ptr<Link> next;

  public:
    virtual ~Link() = default;
    void lead_to(const std::shared_ptr<Link> &other)
    {
        next = other;
    }
};

std::vector<std::unique_ptr<Link>> queued;
std::map<int, std::vector<char>> by_step;
std::shared_ptr<Link> newest;

template <typename Function> static Function *from_shim(const char *name)
{
    return reinterpret_cast<Function *>(dlsym(RTLD_DEFAULT, name));
}

int main()
{
    from_shim<void(int)>("mleak_pause_snapshots")(1);
    for (int step = 0; step < 120; step++) {
        from_shim<void()>("mleak_mark_step")();
        queued.push_back(std::make_unique<Link>());
        by_step[step].resize(20000);
        auto link = std::make_shared<Link>();
        link->lead_to(newest);
        newest = link;
        auto cycle = std::make_shared<Link>();
        cycle->lead_to(cycle);
    }
    return from_shim<int()>("mleak_find_keepers")();
}
