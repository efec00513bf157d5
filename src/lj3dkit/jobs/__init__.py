"""Resumable jobs, for `batch` and `bench`: their fingerprints and records, their folder, and what runs them."""

from lj3dkit.jobs.executor import DIED, Executor
from lj3dkit.jobs.fingerprints import Fingerprint, checked_settings, located
from lj3dkit.jobs.records import Record, reason
from lj3dkit.jobs.workspace import new_scratch, open_workspace, private_folder

__all__ = ["DIED", "Executor", "Fingerprint", "Record", "checked_settings", "located", "new_scratch", "open_workspace"]
__all__ += ["private_folder", "reason"]
