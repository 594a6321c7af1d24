"""scikit-learn scores a pipeline by cross-validation, then fits the final forest, which grows tree by tree.
Needs: jobs
Expect: clean
Usage: sklearn_forest.py [LENGTH]
"""

import sys

from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import classification_report
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1

inputs, labels = make_classification(3000, n_informative=10, n_classes=8, flip_y=0.2, random_state=0)
train_inputs, test_inputs, train_labels, test_labels = train_test_split(inputs, labels, random_state=0)
model = make_pipeline(StandardScaler(), RandomForestClassifier(30 * LENGTH))
print(cross_val_score(model, train_inputs, train_labels, cv=3))
model.fit(train_inputs, train_labels)
print(classification_report(test_labels, model.predict(test_inputs)))
