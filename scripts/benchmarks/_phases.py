"""The phases of the generated programs: one loop each, in one of the shapes that people write."""

from __future__ import annotations

import random
from dataclasses import dataclass, field

from _habits import Code

LOOPS = ("range", "enumerate", "list", "while", "generator", "epochs")
SCOPES = ("top level", "function", "coroutine")

# mleak knows training by such frames, and the real package would take longer to import than a program runs.
STAND_IN = {
    "site-packages/jax/__init__.py": "from jax._src.api import value_and_grad\n",
    "site-packages/jax/_src/__init__.py": "",
    "site-packages/jax/_src/api.py": """\
def value_and_grad(fun):
    def value_and_grad_f(*args):
        tape = [bytearray(4096) for _ in range(8)]
        return len(fun(*args)), len(tape)

    return value_and_grad_f
""",
}

CLIENT = """\
listener = socket.create_server(("127.0.0.1", 0))
if not os.fork():
    address = listener.getsockname()
    listener.close()
    for number in range({steps}):
        if number % {per_connection} == 0:
            server = socket.create_connection(address)
        server.sendall(b"GET /%d HTTP/1.1\\r\\n\\r\\n" % number)
        server.recv(256)
    os._exit(0)
"""


def indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


@dataclass
class Phase:
    name: str
    steps: int
    loop: str
    scope: str
    epochs: int
    parts: list[Code] = field(default_factory=list)
    results: list[str] = field(default_factory=list)  # the variables that outlive its function

    def gathered(self, place: str) -> list[str]:
        return [line for part in self.parts for line in getattr(part, place)]

    def loop_lines(self) -> list[str]:
        body, steps = self.gathered("each_step"), self.steps
        if self.scope == "coroutine":
            body.append("await asyncio.sleep(0)")
        if self.loop == "epochs":
            batches = steps // self.epochs
            inner = [
                f"for batch in range({batches}):",
                *indented([f"step = epoch * {batches} + batch", *body]),
            ]
            epoch = [*self.gathered("before_epoch"), *inner, *self.gathered("after_epoch")]
            return [f"for epoch in range({self.epochs}):", *indented(epoch)]
        if self.loop == "while":
            return ["step = 0", f"while step < {steps}:", *indented([*body, "step += 1"])]
        header = {
            "range": f"for step in range({steps}):",
            "enumerate": f"for step, letter in enumerate('x' * {steps}):",
            "list": f"for step in list(range({steps})):",
            "generator": f"for step in numbers({steps}):",
        }
        return [header[self.loop], *indented(body)]

    def lines(self) -> list[str]:
        body = [
            *self.gathered("before"),
            *self.loop_lines(),
            f"# end of {self.name}",
            *self.gathered("after"),
        ]
        if self.scope == "top level":
            return body
        body.append(f"return [{', '.join(self.results)}]")
        if self.scope == "function":
            return [f"def {self.name}():", *indented(body), f"{self.name}_results = {self.name}()"]
        call = f"{self.name}_results = asyncio.run({self.name}())"
        return [f"async def {self.name}():", *indented(body), call]


def new_phase(rng: random.Random, name: str, loop: str | None = None, scope: str | None = None) -> Phase:
    steps, epochs = rng.choice([100, 200, 400]), rng.choice([5, 10, 20])
    return Phase(name, steps, loop or rng.choice(LOOPS), scope or rng.choice(SCOPES[:2]), epochs)


def work(rng: random.Random, phase: Phase, total: float, function: str = "zlib.compress") -> Code:
    """Compresses `total` bytes in all. Work is counted and not timed, so phases keep their proportions."""
    scratch = f"scratch = [str(i) for i in range(rng.randrange({rng.choice([10, 100, 1000])}))]"
    return Code([f"noise = rng.randbytes({int(total / phase.steps)})"], [f"{function}(noise)", scratch])


def serve(rng: random.Random, phase: Phase) -> str:
    """Makes each turn answer a request, and returns the client, which is forked as the program starts."""
    per_connection = rng.choice([1, 10, phase.steps])
    accept = [f"if step % {per_connection} == 0:", "    client, _ = listener.accept()"]
    phase.parts.insert(0, Code([], [*accept, "request = client.recv(256)"]))
    phase.parts.append(Code([], [r'client.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")']))
    return CLIENT.format(steps=phase.steps, per_connection=per_connection)


def idle(rng: random.Random) -> list[str]:
    poll = ["for _ in range(50):", "    select.select([listener], [], [], 0.004)", "    health = [0] * 200"]
    return ["os.wait()", *rng.choice([poll, ["time.sleep(0.2)"]])]
