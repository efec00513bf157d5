"""Builds a job's models on a pool of threads, and selects one."""

import operator
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager

import numpy as np

from lj3dkit.errors import PluginError, blame
from lj3dkit.folding.job import Job, Model, Schedule
from lj3dkit.folding.starts import random_chains
from lj3dkit.registry import BUILT_IN
from lj3dkit.structure import Ensemble


def build_models(jobs: Sequence[Job], seed: int, threads: int, progress: bool) -> list[Model]:
    """A model per job. Model k depends on the seed and k alone, so the number of threads never changes a result."""
    models = len(jobs)
    done = [0.0] * models

    def build(index: int, stream: np.random.SeedSequence) -> Model:
        def advance(share: float) -> None:
            done[index] = min(1, done[index] + share)

        schedule: Schedule = jobs[index].recipe["schedule"].instance
        model = schedule.build(jobs[index], np.random.default_rng(stream), advance)
        advance(1)
        return model

    with ThreadPoolExecutor(min(threads, models)) as pool, _progress_bar(progress) as show:
        try:
            futures = [pool.submit(build, *task) for task in enumerate(np.random.SeedSequence(seed).spawn(models))]
            pending = set(futures)
            while pending:
                finished, pending = wait(pending, 0.2, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                show(np.average(done, weights=[len(job.bins) for job in jobs]))
        except BaseException:
            for job in jobs:
                job.stop.set()
            pool.shutdown(cancel_futures=True)
            raise
    return [future.result() for future in futures]


def try_selector(job: Job, models: int) -> None:
    """A stranger's selector first meets random chains, so that a fault does not cost the whole run."""
    if job.recipe["selector"].entry.origin != BUILT_IN:
        rng = np.random.default_rng(0)
        select_model(job, [Model(job.bins, random_chains(job.bins, 8, rng), k, []) for k in range(min(models, 3))], 1)


def select_model(job: Job, models: list[Model], threads: int) -> int:
    if len(models) == 1:
        return 0
    selector = job.recipe["selector"]
    with blame(selector.owner):
        index = operator.index(selector.instance.select(as_ensemble([m.parent or m for m in models]), threads))
        if not 0 <= index < len(models):
            raise PluginError(f"it chose model {index} of {len(models)}")
    return index


def as_ensemble(models: list[Model]) -> Ensemble:
    return Ensemble(models[0].bins, np.stack([model.xyz for model in models]), np.array([m.energy for m in models]))


@contextmanager
def _progress_bar(wanted: bool) -> Iterator[Callable[[float], object]]:
    if not wanted:
        yield lambda share: None
        return
    from tqdm import tqdm

    layout = "Folding {percentage:3.0f}%|{bar}| {elapsed} elapsed, {remaining} remaining"
    with tqdm(total=1.0, bar_format=layout, leave=False, smoothing=0) as bar:
        yield lambda share: bar.update(min(share, 0.999) - bar.n)
