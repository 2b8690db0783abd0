import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, NuSVC

from lrbench.experiment.classes import Classes


class Contrary(KNeighborsClassifier):
    def predict(self, X):
        return self.predict_proba(X).argmin(axis=1)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        KNeighborsClassifier(2),
        KNeighborsClassifier(6, weights="distance"),
        RandomForestClassifier(4, random_state=0),
        ExtraTreesClassifier(4, random_state=0),
        SVC(),
        SVC(gamma=1e6),  # every decision is exactly 0
        NuSVC(),
        Contrary(),
    ],
    ids=repr,
)
def test_predictions_are_the_estimators_own_even_on_ties(estimator, n_classes):
    X, y = np.random.default_rng(0).normal(size=(120, 3)), np.arange(120) % n_classes
    estimator.fit(X[:60], y[:60])
    predictions = Classes(y, n_classes).predict(estimator, X[60:], y[60:])
    np.testing.assert_array_equal(predictions.predicted, estimator.predict(X[60:]))
