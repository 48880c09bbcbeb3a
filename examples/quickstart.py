"""Trains a classifier on scikit-learn's breast cancer table, and scores it on held-out rows."""

from sklearn.datasets import load_breast_cancer
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split

import hornbeam as xgb

table = load_breast_cancer()
X_train, X_test, y_train, y_test = train_test_split(
    table.data, table.target, stratify=table.target, random_state=0
)

model = xgb.XGBClassifier(
    n_estimators=100, learning_rate=0.1, max_depth=3, reg_alpha=0.1, reg_lambda=1.0, subsample=0.8
)
model.fit(X_train, y_train)

info = xgb.build_info()
print(f"hornbeam {info['version']}, {info['simd']} kernels")
print(f"Trained on {len(X_train)} rows of {X_train.shape[1]} columns, tested on {len(X_test)}")
print(f"Accuracy: {model.score(X_test, y_test):.3f}")
print(f"Log loss: {log_loss(y_test, model.predict_proba(X_test)):.3f}")
print("Most important columns:")
for column in model.feature_importances_.argsort()[::-1][:3]:
    print(f"  {model.feature_importances_[column]:.2f}  {table.feature_names[column]}")
