"""All validation and encoding of the user's data. Arrays need NumPy only."""

from .features import count_categories, encode_array, encode_features, encode_table, learn_features
from .label_json import classes_from_json, classes_to_json
from .labels import Queries, encode_classes, learn_classes, merge_classes, read_queries
from .messages import warn
from .schema import Encoding, Schema
from .survey import Survey, learn_schema, survey_features
from .table import Table, pop_column, read_table
from .targets import as_array, read_margins, read_targets, read_weights

__all__ = [
    "Encoding",
    "Queries",
    "Schema",
    "Survey",
    "Table",
    "as_array",
    "classes_from_json",
    "classes_to_json",
    "count_categories",
    "encode_array",
    "encode_classes",
    "encode_features",
    "encode_table",
    "learn_classes",
    "learn_features",
    "learn_schema",
    "merge_classes",
    "pop_column",
    "read_margins",
    "read_queries",
    "read_table",
    "read_targets",
    "read_weights",
    "survey_features",
    "warn",
]
