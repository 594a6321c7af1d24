// By the wall clock, adds to a static map, to a vector on the stack, or to nothing; or loses blocks.
#include <chrono>
#include <cstdio>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace shapes
{
std::map<long, std::vector<char>> compiled;
std::list<std::vector<char>> recent(50, std::vector<char>(50000, 1));
} // namespace shapes

char *volatile latest;

int main(int, char **arguments)
{
    std::string kind = arguments[1];
    std::vector<std::unique_ptr<std::string>> lines;
    std::puts("ready");
    std::fflush(stdout);
    auto began = std::chrono::steady_clock::now();
    for (long step = 0;; step++) {
        std::this_thread::sleep_until(began + step * std::chrono::milliseconds(10));
        shapes::recent.emplace_back(50000, 1);
        shapes::recent.pop_front();
        shapes::compiled[kind == "map" ? step : 0] = std::vector<char>(50000, 1);
        if (kind == "local")
            lines.push_back(std::make_unique<std::string>(50000, 'x'));
        if (kind == "lost")
            latest = new char[50000]();
    }
}
