"""Fits the linear models over named features."""

import json

import numpy as np
from scipy.optimize import minimize
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression


def fit_logistic(examples, inverse_penalty=1.0, min_weight=0.0):
    """`examples` are (features, label, weight). The features include the bias."""
    vectorizer = DictVectorizer()
    design = vectorizer.fit_transform([dict.fromkeys(features, 1) for features, _, _ in examples])
    model = LogisticRegression(C=inverse_penalty, fit_intercept=False, max_iter=300)
    model.fit(design, [label for _, label, _ in examples], [weight for _, _, weight in examples])
    return _name_weights(vectorizer, model.coef_[0], min_weight)


def fit_conditional_logit(choices, penalty=1.5, min_weight=0.0):
    """Maximise the probability of a right option. `choices` are (weight, [(features, is_right), …])."""
    vectorizer = DictVectorizer()
    design = vectorizer.fit_transform([dict.fromkeys(features, 1) for _, options in choices for features, _ in options])
    is_right = np.array([label for _, options in choices for _, label in options], dtype=float)
    choice_indices = np.repeat(np.arange(len(choices)), [len(options) for _, options in choices])
    choice_weights = np.array([weight for weight, _ in choices])

    def compute_loss_and_gradient(weights):
        odds = np.exp(design @ weights)
        totals, right_totals = np.bincount(choice_indices, odds), np.bincount(choice_indices, odds * is_right)
        residuals = odds * (1 / totals[choice_indices] - is_right / right_totals[choice_indices])
        loss = choice_weights @ np.log(totals / right_totals) + penalty * weights @ weights
        return loss, design.T @ (choice_weights[choice_indices] * residuals) + 2 * penalty * weights

    result = minimize(compute_loss_and_gradient, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B")
    return _name_weights(vectorizer, result.x, min_weight)


def write_weights(path, weights):
    path.write_text(json.dumps(weights, indent=0, ensure_ascii=False, sort_keys=True) + "\n", encoding="utf-8")


def _name_weights(vectorizer, values, min_weight):
    pairs = zip(vectorizer.feature_names_, values, strict=True)
    return {name: round(float(value), 2) for name, value in pairs if abs(value) >= min_weight}
