from .compiler.jit import compiled as compiled
from .compiler.jit import kernel as kernel
