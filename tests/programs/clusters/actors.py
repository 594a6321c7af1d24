"""A Ray job with two actors and many tasks. LEAKING says what leaks: `actor` or `task`."""

import hashlib
import os

import ray

leaking = os.environ.get("LEAKING")


def play():
    hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 1000)
    return bytes(40000)  # allocates


@ray.remote(num_cpus=0)
class Learner:
    def __init__(self):
        self.episodes = []

    def step(self):
        episode = play()
        if leaking == "actor":
            self.episodes.append(episode)  # culprit


@ray.remote(num_cpus=0)
class Evaluator:
    def step(self):
        return len(play())


@ray.remote
def rollout():
    episode = play()
    if leaking == "task":
        vars(hashlib).setdefault("episodes", []).append(episode)  # culprit


ray.init()
learner, evaluator = Learner.remote(), Evaluator.remote()
for _ in range(400):
    ray.get([learner.step.remote(), evaluator.step.remote(), rollout.remote()])
