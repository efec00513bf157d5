"""Ways to look at a result: the HTML report, plots, pictures and viewer scripts. `__init__.pyi` lists them."""

import lazy_loader

# Only the plots wait for matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
