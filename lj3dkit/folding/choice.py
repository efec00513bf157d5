"""The method for contacts that came without --method."""

from lj3dkit.contacts import Contacts


def choose_method(contacts: Contacts) -> tuple[str, str]:
    """A method's name, and why."""
    return "multiscale", "it is the default for single cells"
