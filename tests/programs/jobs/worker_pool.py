"""A multiprocessing pool counts the words of documents, and the parent merges the counts.
Mechanism: with `leak`, each worker memoises by document, and no document comes twice.
Needs: python
Expect: leak heap
Usage: worker_pool.py [LENGTH [leak]]
"""

import collections
import multiprocessing
import random
import sys

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1
LEAK = "leak" in sys.argv

WORDS = [f"word{number}" for number in range(300)]
fetched = {}


def count_words(number):
    text = " ".join(random.Random(number).choices(WORDS, k=3000))  # allocates
    if LEAK:
        fetched[number] = text  # culprit
    return collections.Counter(text.split())


if __name__ == "__main__":
    total = collections.Counter()
    with multiprocessing.Pool(2) as pool:
        for counts in pool.imap_unordered(count_words, range(1500 * LENGTH), chunksize=4):
            total.update(counts)
    print(total.most_common(3))
