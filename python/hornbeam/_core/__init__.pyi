from . import boost as boost
from . import data as data
from . import derived as derived
from . import families as families
from . import infer as infer
from . import model as model
from . import objective as objective

SIMD: str
COMPILER: str

def resolve_threads(requested: int, /) -> int: ...

class Spill:
    """A `with` block in which this thread's large arrays, NumPy's too, are mapped from files.

    The files have no names, and are made at paths that start with `prefix`. None is memory.
    """

    def __init__(self, prefix: bytes | None, /) -> None: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *error: object) -> None: ...
