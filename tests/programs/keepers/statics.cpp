/* Three statics keep a leak each: an object behind a pointer, a map, and a vector of pointers.
 * Needs: c++
 * Expect: leak heap
 * Keeper: sink (MemorySink)
 * Keeper: fonts::glyphs
 * Keeper: meshes
 * Usage: statics [fixed]
 */
#include <ctime>
#include <list>
#include <map>
#include <string>
#include <vector>

struct Sink {
    virtual ~Sink() = default;
    virtual void write(std::string line) = 0;
    virtual void flush() = 0;
};

class MemorySink : public Sink
{
    std::list<std::string> lines;

  public:
    void write(std::string line) override
    {
        lines.push_back(std::move(line)); /* keeps */
    }
    void flush() override
    {
        lines.clear();
    }
};

struct Mesh {
    float vertices[4000];
};

namespace fonts
{
std::map<int, std::vector<char>> glyphs;
}
static Sink *volatile sink;
static std::vector<Mesh *> meshes;

static void render()
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 1000; clock() < end;)
        continue;
}

int main(int count, char **)
{
    sink = new MemorySink;
    for (int frame = 0; frame < 600; frame++) {
        render();
        std::vector<char> bitmap(16000);                 /* allocates */
        std::string line(16000, '.');                    /* allocates */
        Mesh *mesh = new Mesh();                         /* allocates */
        fonts::glyphs.emplace(frame, std::move(bitmap)); /* keeps */
        sink->write(std::move(line));
        meshes.push_back(mesh); /* keeps */
        if (count > 1) {
            fonts::glyphs.clear();
            sink->flush();
            meshes.pop_back();
            delete mesh;
        }
    }
}
