"""The checks of readers."""

import pickle
import tempfile
from contextlib import suppress
from pathlib import Path

from lj3dkit.authoring.checks.trial import Trial, trial_cell
from lj3dkit.errors import InputError, PluginError
from lj3dkit.io.contacts import read_contacts, write_pairs
from lj3dkit.io.contacts.reader import ContactFile, HasExample

_STRANGERS = {"empty": b"", "comment": b"# no rows\n", "words": b"two words\n", "binary": bytes(range(256))}


def sniffs_any_file(trial: Trial) -> None:
    """Every reader is shown every file, so one that fails on a stranger, or claims it, breaks the others."""
    with tempfile.TemporaryDirectory() as folder:
        for name, content in _STRANGERS.items():
            Path(folder, name).write_bytes(content)
            with suppress(InputError):
                if trial.instance.sniff(ContactFile(Path(folder, name))) != 0:
                    raise PluginError(f"`sniff` must give 0 or False for a file that holds only {content[:12]!r}")
        contacts, path = trial_cell().contacts, Path(folder, "cell.pairs")
        write_pairs(contacts, path)
        try:
            is_alike = len(read_contacts(path, registry=trial.registry)) == len(contacts)
        except InputError:
            is_alike = False
        if not is_alike and trial.instance.sniff(ContactFile(path)):
            raise PluginError("it claims a 4DN pairs file, and misreads it; make `sniff` stricter")


def reads_its_example(trial: Trial) -> None:
    if not isinstance(reader := trial.instance, HasExample):
        return
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "example.txt")).write_text(reader.example, encoding="utf-8")
        if not 0 < reader.sniff(ContactFile(path)) <= 1:  # type: ignore[attr-defined]
            raise PluginError("`sniff` must give True, or a number above 0 and up to 1, for its `example`")
        first, again = (read_contacts(path, format=trial.entry.name, registry=trial.registry) for _ in range(2))
        if pickle.dumps(first) != pickle.dumps(again):
            raise PluginError("it reads its `example` differently the second time; keep no state")
