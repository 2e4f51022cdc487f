"""Joins the processes of a job. This is the only place where training touches the network."""

import contextlib
import logging
import os
from collections.abc import Iterator

import jax

from jaxslu.errors import UserError

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 30  # A peer that is silent for this long is lost.


def join(coordinator: str | None, processes: int | None, rank: int | None, detect: bool) -> None:
    """Does nothing unless the job is described, or its detection is asked for."""
    given = [value is not None for value in (coordinator, processes, rank)]
    if not detect and not any(given):
        return
    if not detect and not all(given):
        raise UserError("give --coordinator, --processes and --process_id together")
    if processes is not None and rank is not None and not 0 <= rank < processes:
        raise UserError(f"--process_id={rank} must be from 0 to --processes - 1")
    # The loop agrees on a step to stop at by itself, for Ctrl-C as for SIGTERM.
    jax.config.update("jax_enable_preemption_service", False)
    loopback = (coordinator or "").startswith(("127.", "localhost:", "[::1]:"))
    try:
        jax.distributed.initialize(
            coordinator,
            processes,
            rank,
            cluster_detection_method=None if detect else "deactivate",
            coordinator_bind_address=coordinator if loopback else None,
            heartbeat_timeout_seconds=HEARTBEAT_SECONDS,
        )
    except ValueError as error:
        raise UserError(
            f"cannot join a cluster ({error}); give --coordinator, --processes and --process_id"
        ) from None
    if jax.process_index():
        logging.getLogger("jaxslu").setLevel(logging.ERROR)


@contextlib.contextmanager
def leaving_on_error() -> Iterator[None]:
    """Ends a failed process at once: on a normal exit, JAX waits minutes for its peers."""
    try:
        yield
    except Exception as error:
        if not jax.distributed.is_initialized():
            raise
        lost = isinstance(error, jax.errors.JaxRuntimeError) or "Gloo" in str(error)
        hint = "; if a peer was lost, run the same command again to resume" if lost else ""
        expected = lost or isinstance(error, UserError | OSError)
        log.error("error: %s%s", error, hint, exc_info=not expected)
        os._exit(1)
