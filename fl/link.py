"""The server's one line to the actors, shared by every federation and job in flight."""

import itertools
import logging
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, TypeVar, cast

from flwr.app import RecordDict
from flwr.common.constant import ErrorCode
from flwr.serverapp import Grid

from fl.envelope import JOB, Envelope, Job, enclose
from fl.errors import RunError

logger = logging.getLogger(__name__)

Item = TypeVar("Item")
ATTEMPTS = 3


class Stopped(BaseException):
    """The run is ending for another reason. A strategy's `except Exception` must not hold it up."""


class Link:
    def __init__(
        self, grid: Grid, actors: int, reply_timeout: float, stop: threading.Event, mail: threading.Event
    ) -> None:
        """`mail` is set whenever messages have been posted."""
        self.grid, self.actors = grid, actors
        self._reply_timeout, self._stop, self._mail = reply_timeout, stop, mail
        self._nodes = itertools.cycle(sorted(grid.get_node_ids()))
        self._last_reply = time.monotonic()

    def check_running(self) -> None:
        if self._stop.is_set():
            raise Stopped

    def exchange(
        self, letters: Sequence[tuple[str, str, Any]], timeout: float | None = None
    ) -> list[Envelope]:
        """Sends each (who, message type, enclosure), and returns every reply in that order.

        A message that fails is sent again. One that keeps failing ends the run: nothing is left out.
        """
        timeout = timeout or self._reply_timeout
        pending: dict[str, tuple[int, int]] = {}
        replies: dict[int, Envelope] = {}

        def send(index: int, attempt: int) -> None:
            _, message_type, enclosure = letters[index]
            envelope = enclose(
                enclosure, RecordDict(), dst_node_id=next(self._nodes), message_type=message_type
            )
            (message_id,) = self.grid.push_messages([envelope])
            pending[message_id] = index, attempt

        started = time.monotonic()
        for index in range(len(letters)):
            send(index, 1)
        self._mail.set()
        while pending:
            self._stop.wait(0.01 + len(pending) * 1e-4)
            self.check_running()
            for reply in self.grid.pull_messages(list(pending)):
                self._last_reply = time.monotonic()
                index, attempt = pending.pop(reply.metadata.reply_to_message_id)
                if not reply.has_error():
                    replies[index] = cast(Envelope, reply)
                    continue
                who, reason = letters[index][0], reply.error.reason or ""
                logger.error("%s failed on attempt %d: %s", who, attempt, reason)
                if attempt == ATTEMPTS:
                    lost = reply.error.code == ErrorCode.UNKNOWN and "ActorDiedError" in reason
                    cause = (
                        "its actor died, perhaps out of memory."
                        if lost
                        else reason.partition("\nTraceback")[0]
                    )
                    raise RunError(f"{who} failed {ATTEMPTS} times: {cause}")
                send(index, attempt + 1)
            if time.monotonic() - max(started, self._last_reply) > timeout:
                who = letters[min(pending.values())[0]][0]
                raise RunError(
                    f"{who} gave no reply in {timeout:g} s. Check that the resources under `runtime` are "
                    "free, or raise its timeouts."
                )
        return [replies[index] for index in range(len(letters))]

    def run(self, who: str, job: Job) -> Any:
        """What `job` returns on an actor."""
        return self.exchange([(who, JOB, job)])[0].enclosure

    def each(self, work: Callable[[Item], None], items: Sequence[Item], width: int = 1) -> None:
        """`work` for each item, which keeps `width` actors busy. The first failure stops the rest."""
        # One more than fills the actors, so that none waits on the server; and no last item runs alone.
        waves = max(1, len(items) // (-(-self.actors // width) + 1))
        with ThreadPoolExecutor(-(-len(items) // waves)) as threads:
            futures = [threads.submit(work, item) for item in items]
            failures = []
            for future in as_completed(futures):
                if not future.cancelled() and (failure := future.exception()):
                    failures.append(failure)
                    self._stop.set()
                    for waiting in futures:
                        waiting.cancel()
            if failures:
                raise next((failure for failure in failures if not isinstance(failure, Stopped)), failures[0])
