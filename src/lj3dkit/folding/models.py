"""Solves problems on a pool of threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager

import numpy as np

from lj3dkit.folding.problem import Model, Problem


def solve_all(
    problems: Sequence[Problem], seeds: Sequence[np.random.SeedSequence], threads: int, progress: bool = False
) -> list[Model]:
    """A model per problem. Each depends on its seed alone, so the number of threads never changes a result."""
    done = [0.0] * len(problems)

    def solve(index: int) -> Model:
        def advance(share: float) -> None:
            done[index] = min(1, done[index] + share)

        model = problems[index].solve(np.random.default_rng(seeds[index]), advance)
        advance(1)
        return model

    with ThreadPoolExecutor(threads) as pool, _progress_bar(progress) as show:
        try:
            futures = [pool.submit(solve, index) for index in range(len(problems))]
            pending = set(futures)
            while pending:
                finished, pending = wait(pending, 0.2, FIRST_EXCEPTION)
                for future in finished:
                    future.result()
                show(np.average(done, weights=[len(problem.bins) for problem in problems]))
        except BaseException:
            for problem in problems:
                problem.stop.set()
            pool.shutdown(cancel_futures=True)
            raise
    return [future.result() for future in futures]


@contextmanager
def _progress_bar(wanted: bool) -> Iterator[Callable[[float], object]]:
    if not wanted:
        yield lambda share: None
        return
    from tqdm import tqdm

    layout = "Folding {percentage:3.0f}%|{bar}| {elapsed} elapsed, {remaining} remaining"
    with tqdm(total=1.0, bar_format=layout, leave=False, smoothing=0) as bar:
        yield lambda share: bar.update(min(share, 0.999) - bar.n)
