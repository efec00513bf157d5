"""The method for contacts that came without --method."""

from lj3dkit.contacts import Contacts


def choose_method(contacts: Contacts, asked: str | None, notes: list[str]) -> tuple[str, bool]:
    """A method's name, and whether the contacts are of a population."""
    if asked is None:
        notes.append("The method is multiscale: it is the default for single cells.")
    return asked or "multiscale", False
