from dataclasses import dataclass

import lj3dkit
from lj3dkit.reading import listed


@dataclass(frozen=True)
class Covered:
    """Cuts a chromosome down to the stretch that its contacts cover, if that is a small region of it."""

    share: float = lj3dkit.parameter(0.25, "A region is at most this share of its chromosome.", above=0, most=1)
    ends: int = lj3dkit.parameter(100, "Fewer contact ends may fall together by chance.", least=1)

    def clean(self, contacts: lj3dkit.Contacts) -> lj3dkit.Cleaned:
        covered = contacts.covered(self.share, self.ends)
        cut = [f"{c.name}:{c.start:,}-{c.end:,}" for c in covered.chromosomes if c not in contacts.chromosomes]
        note = f"Only what the contacts cover is folded: {listed(cut, 3)}."
        return lj3dkit.Cleaned(covered, notes=(note,) * bool(cut))


@lj3dkit.hookimpl
def register_filters(register: lj3dkit.Register) -> None:
    register("covered", Covered)
