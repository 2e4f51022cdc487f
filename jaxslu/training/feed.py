"""Builds windows of steps on the host. All follows from the seed and the step, so a resumed run
repeats the uninterrupted one, and every host of a job builds the same."""

import functools
import itertools
import math
import operator
from collections.abc import Iterator, Sequence

import numpy as np

from jaxslu.batches.noise import random_bits
from jaxslu.batches.plan import NOTHING, Dealt
from jaxslu.batches.words import Batch
from jaxslu.config import Config
from jaxslu.runtime.devices import pace
from jaxslu.training.contract import Trainee
from jaxslu.training.window import Knobs, Layout, Window

LEAST_STEPS = 8  # In a call, unless the run or `train.checkpoint_steps` has fewer.
MOST_STEPS = 512
MOST_BYTES = 2**27  # Of a window, unless the least steps need more.


class Feed:
    """For one model, or for several that share a plan."""

    def __init__(self, tasks: Sequence[Trainee], configs: Sequence[Config]) -> None:
        self._members = [_Member(*pair) for pair in zip(tasks, configs, strict=True)]
        self._plan, self._train = tasks[0].sampler.plan, configs[0].train
        self._order = functools.lru_cache(1)(self._plan.order)
        self.total = tasks[0].epochs * self._plan.steps
        self._blanks = [
            [member.blank(number) for member in self._members]
            for number in range(len(self._plan.shapes))
        ]
        sizes = _sizes([Layout.of(blanks) for blanks in self._blanks])
        size = len(tasks) * sum(np.dtype(kind).itemsize * size for kind, size in sizes.items())
        seconds = pace().seconds(math.prod(self._plan.shapes[0]), tasks[0].work)
        wanted = min(int(pace().call_seconds / seconds), MOST_BYTES // size, MOST_STEPS)
        self.capacity = max(wanted, 2 * LEAST_STEPS)

    @functools.cached_property
    def scored(self) -> list[int]:
        """The steps after which dev rows are scored: each epoch's last, unless epochs are so
        short that the device would mostly wait."""
        period = self._plan.steps * math.ceil(LEAST_STEPS / self._plan.steps)
        return [*range(period, self.total - period + 1, period), self.total]

    @functools.cached_property
    def saved(self) -> set[int]:
        return {*self.scored, *range(0, self.total, self._train.checkpoint_steps)}

    def calls(self, steps: range) -> Iterator[range]:
        """Cuts `steps` into calls of even size, none of which runs past a checkpoint."""
        edges = sorted({steps.start, steps.stop, *filter(steps.__contains__, self.saved)})
        for start, stop in itertools.pairwise(edges):
            count = math.ceil((stop - start) / self.capacity)
            cuts = (start + (stop - start) * at // count for at in range(count + 1))
            yield from itertools.starmap(range, itertools.pairwise(cuts))

    def window(self, steps: range) -> tuple[Window, list[Batch]]:
        """On the host; and the batches in it, stacked by shape and model."""
        shapes = np.zeros(self.capacity, np.int32)
        knobs = [m.knobs(steps.start + np.arange(self.capacity)) for m in self._members]
        shapes[: len(steps)], picks = self._picks(steps)
        places = [np.flatnonzero(shapes[: len(steps)] == number) for number in range(len(picks))]
        made = [
            [
                member.batches(number, picks[number], own.noise[at])
                for member, own in zip(self._members, knobs, strict=True)
            ]
            if len(at)
            else []
            for number, at in enumerate(places)
        ]
        layouts = tuple(map(Layout.of, map(operator.add, self._blanks, made)))
        buffers = {
            kind: np.zeros((len(knobs), self.capacity, size), kind)
            for kind, size in _sizes(layouts).items()
        }
        for layout, at, batches in zip(layouts, places, made, strict=True):
            for model, batch in enumerate(batches):
                layout.write({kind: buffer[model] for kind, buffer in buffers.items()}, at, batch)
        stacked = Knobs(*map(np.array, zip(*knobs, strict=True)))
        window = Window(np.int32(len(steps)), shapes, stacked, buffers, layouts)
        return window, [*itertools.chain(*made)]

    def _picks(self, steps: range) -> tuple[np.ndarray, list[list[tuple[int, slice]]]]:
        """Each step's shape; and for each shape, which of each epoch's batches these steps take."""
        per_epoch, count = self._plan.steps, len(self._plan.shapes)
        shapes = [np.zeros(0, np.int32)]
        picks: list[list[tuple[int, slice]]] = [[] for _ in range(count)]
        for epoch in range(steps.start // per_epoch, math.ceil(steps.stop / per_epoch)):
            order, first = self._order(epoch), epoch * per_epoch
            start, stop = max(steps.start - first, 0), steps.stop - first
            shapes.append(order[start:stop])
            before, after = (np.bincount(order[:end], minlength=count) for end in (start, stop))
            for own, taken in zip(picks, map(slice, before, after), strict=True):
                own.append((epoch, taken))
        return np.concatenate(shapes), picks


class _Member:
    def __init__(self, task: Trainee, config: Config) -> None:
        self._sampler, self._seed, train = task.sampler, config.seed, config.train
        self._total = task.epochs * task.sampler.plan.steps
        self._rising, self._noise = train.warmup * self._total, _bits(config.seed)
        self._peak = *task.rates, train.weight_decay, train.clip_norm
        self._dealt = functools.lru_cache(LEAST_STEPS * 2)(self._deal)

    def blank(self, shape: int) -> Batch:
        rows = np.full((1, self._sampler.plan.shapes[shape].rows), NOTHING)
        return self._sampler.batches(shape, rows, self._noise)

    def batches(self, shape: int, picks: list[tuple[int, slice]], noise: np.ndarray) -> Batch:
        rows = np.concatenate([self._dealt(epoch)[shape][taken] for epoch, taken in picks])
        return self._sampler.batches(shape, rows, noise)

    def knobs(self, steps: np.ndarray) -> Knobs:
        """The rates rise, then fall linearly to zero."""
        falling = (self._total - steps) / (self._total - self._rising)
        scale = np.minimum(np.minimum((steps + 1) / max(self._rising, 1), falling), 1)
        values = np.array([scale, scale, *np.ones((2, len(steps)))]) * np.c_[list(self._peak)]
        noise = random_bits(self._noise, steps.astype(np.uint32))
        return Knobs._make([*values.astype(np.float32), noise])

    def _deal(self, epoch: int) -> Dealt:
        return self._sampler.deal(np.random.default_rng([self._seed, epoch]))


def _bits(seed: int) -> np.ndarray:
    return np.random.SeedSequence(seed).generate_state(1)


def _sizes(layouts: Sequence[Layout]) -> dict[str, int]:
    return functools.reduce(operator.or_, (layout.sizes() for layout in layouts))
