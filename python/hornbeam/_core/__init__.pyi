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
