"""Exact results of coalescent theory, in forms that are stable at real sample sizes.

Equation numbers refer to Tavaré (2004), and "Favaro" to Favaro, Feng and Jenkins (2019). Time is
in units of N generations, theta is 2 N mu and rho is 2 N r. Every public name is listed in
`__init__.pyi`, and its module is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
