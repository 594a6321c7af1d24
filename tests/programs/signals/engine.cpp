// A stand-in for PyTorch's engine, in a private library of another name, for targets that have no PyTorch.
#include "support.h"

#ifdef PLUGIN

#include <stdexcept>
#include <vector>

namespace at
{
struct Tensor {
    int value;
};
} // namespace at

namespace torch::autograd
{
struct Edge {
    int value;
};

using Edges = std::vector<Edge>;
using Tensors = std::vector<at::Tensor>;

struct Engine {
    virtual Tensors execute(const Edges &roots, const Tensors &inputs, bool keep, bool create,
                            bool accumulate, const Edges &outputs);
    int value = 1;
};

Tensors Engine::execute(const Edges &roots, const Tensors &inputs, bool keep, bool create, bool accumulate,
                        const Edges &outputs)
{
    if (roots.empty())
        throw std::invalid_argument("no roots");
    return {{value}, {roots[0].value}, inputs[0], {outputs[0].value}, {keep << 2 | create << 1 | accumulate}};
}
} // namespace torch::autograd

extern "C" void train()
{
    torch::autograd::Engine own;
    auto *engine = static_cast<torch::autograd::Engine *>(keep(&own));
    for (int flags = 0; flags < 8; flags++) {
        auto got = engine->execute({{2}}, {{3}}, flags & 4, flags & 2, flags & 1, {{4}});
        for (int i = 0; i < 4; i++)
            CHECK(got.at(i).value == i + 1);
        CHECK(got.at(4).value == flags);
    }
    try {
        engine->execute({}, {}, false, false, false, {});
    } catch (const std::invalid_argument &) {
        say_ok();
    }
}

#else

int main(int, char **argv)
{
    call_in_plugin(argv[0], "_a.so", "train");
    call_in_plugin(argv[0], "_b.so", "train");
}

#endif
