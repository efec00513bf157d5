"""3D chromosome and genome structures from Hi-C contacts. `__init__.pyi` lists the public API."""

import lazy_loader

# Names load on first use, so that `lj3dkit --help` does not wait for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
