from hornbeam._forest import Forest

def validate(forest: Forest, /) -> None:
    """Raises XGBoostError unless the arrays describe real trees. See `cpp/model/validation.h`."""
