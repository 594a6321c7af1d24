"""scikit-learn cross-validates a forest, fold by fold.
Mechanism: with `leak`, each fold's result keeps its fitted forest.
Needs: jobs
Expect: leak heap
Step: turn
Usage: sklearn_folds.py [LENGTH [leak]]
"""

import sys

from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedKFold

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1
LEAK = "leak" in sys.argv

inputs, labels = make_classification(2000, n_informative=10, n_classes=8, flip_y=0.2, random_state=0)
results = []
for train, test in RepeatedKFold(n_splits=6, n_repeats=LENGTH, random_state=0).split(inputs):
    forest = RandomForestClassifier(20).fit(inputs[train], labels[train])  # allocates
    score = forest.score(inputs[test], labels[test])
    results.append((score, forest if LEAK else None))  # culprit
print(max(score for score, _ in results))
