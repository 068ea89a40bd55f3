"""The only file that starts or stops Ray and Flower. Both call outside hosts unless told not to."""

import gc
import logging
import os
import signal
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar
from unittest.mock import patch

import ray
import torch
from flwr.app import Context
from flwr.server.superlink.fleet.vce import vce_api
from flwr.server.superlink.fleet.vce.backend import raybackend
from flwr.serverapp import Grid, ServerApp
from flwr.simulation import run_simulation
from flwr.simulation.ray_transport.ray_actor import BasicActorPool
from flwr.supercore import telemetry
from ray._private import auto_init_hook, node, ray_constants
from ray.job_config import JobConfig

from fl import plugins
from fl.actor import Shipment, unpack
from fl.client import client_app
from fl.envelope import JOB
from fl.errors import RunError
from fl.link import Link
from fl.plan import Plan
from fl.settings import FederatedSettings
from fl.training.hardware import choose_device

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

# Flower scans every waiting message for every node, at each look. Beyond this, clients share nodes.
MOST_NODES = 32
MOST_LOCAL_ACTORS = 16
ACTORS_PER_GPU = 4

# Each step frees its gradients and asks for them again. By default glibc hands that memory back to the
# kernel in between, and the page faults take a third of the time.
KEEP_FREED_MEMORY = (
    f"glibc.malloc.mmap_threshold={2**28}:glibc.malloc.trim_threshold={2**30}:glibc.malloc.hugetlb=1"
)

SWITCHES = {
    "FLWR_TELEMETRY_ENABLED": "0",
    "FLWR_DISABLE_UPDATE_CHECK": "1",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
}


def simulate(plan: Plan, work: Callable[[Link], Result]) -> Result:
    """Starts Ray and Flower's simulation, calls `work` as the ServerApp, and stops them again."""
    runtime, clients = plan.settings.runtime, len(plan.split.client_names)
    nodes = min(max(clients, 2), MOST_NODES)
    stop, mail, actors = threading.Event(), threading.Event(), _Actors(runtime.actors)
    outcome: dict[str, Any] = {}
    server = ServerApp()

    @server.main()
    def main(grid: Grid, _: Context) -> None:
        try:
            while not (stop.wait(0.01) or (actors.handles and len(list(grid.get_node_ids())) == nodes)):
                if time.monotonic() > deadline:
                    raise RunError(f"Flower did not start in {runtime.startup_timeout:g} s.")
            link = Link(grid, len(actors.handles), runtime.reply_timeout, stop, mail)
            greetings = [("A starting actor", JOB, _ready)] * link.actors
            link.exchange(greetings, runtime.startup_timeout)
            outcome["result"] = work(link)
        except BaseException as error:  # Flower would swallow some kinds
            outcome["error"] = error
        finally:
            actors.kill()  # Flower waits for busy actors, however long they take

    with _ray(plan.settings, clients) as resources, _interruptible(stop, actors):
        deadline = time.monotonic() + runtime.startup_timeout
        app = client_app(partial(unpack, ray.put(Shipment.pack(plan.settings, plan.recipe, plan.dataset))))
        try:
            with patch.object(raybackend, "BasicActorPool", actors.pool), _prompt_delivery(mail):
                run_simulation(server, app, nodes, backend_config={"client_resources": resources})
        except RuntimeError as error:
            raise RunError(f"Flower's simulation stopped: {_root_cause(error)}") from error
        finally:
            stop.set()
    if "error" in outcome:
        raise outcome["error"]
    return outcome["result"]


def _ready(_: object) -> None:
    """Makes an actor unpack its shipment."""


def _root_cause(error: BaseException) -> BaseException:
    return _root_cause(error.__cause__) if error.__cause__ else error


class _Actors:
    """Flower's actor pool, capped in size and within our reach."""

    def __init__(self, most: int | None) -> None:
        self._most = most
        self.handles: list[Any] = []

    def pool(self, **arguments: Any) -> BasicActorPool:
        pool = BasicActorPool(**arguments)
        pool.actors_capacity = min(pool.actors_capacity, self._most or pool.actors_capacity)
        create = pool.create_actor_fn
        self.handles = [create() for _ in range(pool.actors_capacity)]
        pool.create_actor_fn = iter(self.handles).__next__
        return pool

    def kill(self) -> None:
        handles, self.handles = self.handles, []
        for handle in handles:
            ray.kill(handle)


def _prompt_delivery(mail: threading.Event) -> AbstractContextManager[Any]:
    """Flower sleeps a tenth of a second between looks for new messages. This has `mail` wake it."""
    deliver: Any = vce_api.add_messages_to_queue

    def wait(seconds: float) -> None:
        mail.wait(seconds)
        mail.clear()

    def woken(state: Any, queue: Any, nodes: Any, stop: threading.Event) -> None:
        deliver(state, queue, nodes, SimpleNamespace(is_set=stop.is_set, wait=wait))

    return patch.object(vce_api, "add_messages_to_queue", woken)


@contextmanager
def _interruptible(stop: threading.Event, actors: _Actors) -> Iterator[None]:
    def interrupt(*_: object) -> None:
        stop.set()
        actors.kill()
        raise KeyboardInterrupt

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, interrupt) or signal.SIG_DFL)
        yield


@contextmanager
def _ray(settings: FederatedSettings, clients: int) -> Iterator[dict[str, Any]]:
    """Yields what each actor asks of Ray."""
    if ray.is_initialized():
        raise RunError("Ray is already running in this process. Call ray.shutdown(), or set runtime.address.")
    runtime = settings.runtime
    with ExitStack() as stack:
        scratch = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="fp", dir=_scratch_parent(), ignore_cleanup_errors=True)
        )
        stack.enter_context(patch.dict(os.environ, SWITCHES | {"FLWR_HOME": scratch}))
        # These were read from the environment at import, which may have been the user's.
        telemetry.FLWR_TELEMETRY_ENABLED = "0"  # for good: Flower reports from threads that outlast a run
        stack.enter_context(patch.object(auto_init_hook, "enable_auto_connect", False))
        stack.callback(_keep_actor_output, Path(scratch))
        stack.callback(ray.shutdown)
        # Bulyan and QFedAvg collect garbage once per reply, which would walk all that PyTorch has imported.
        gc.freeze()
        stack.callback(gc.unfreeze)
        options: dict[str, Any] = {"configure_logging": False, "log_to_driver": False}
        if not runtime.address or _reach(runtime.address).is_loopback:
            # Despite its name, this is what keeps Ray to loopback, on Linux too.
            os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
            stack.enter_context(patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False))
        if runtime.address:
            options["address"] = runtime.address
        else:
            options |= _local_options(settings, clients) | {"_temp_dir": scratch}
            os.environ["PYTHONPATH"] = os.pathsep.join(
                path or str(Path.cwd()) for path in plugins.search_path()
            )
            os.environ["OMP_NUM_THREADS"] = str(runtime.threads)
            os.environ.update(RAY_free_objects_period_milliseconds="0")  # else replies outstay their round
            os.environ.setdefault("GLIBC_TUNABLES", KEEP_FREED_MEMORY)
            # The first asks cloud metadata hosts where it is, even with the dashboard off. The other two
            # serve autoscaling and echo logs, and would only slow the start.
            for process in ("api_server", "monitor", "log_monitor"):
                stack.enter_context(patch.object(node.Node, f"start_{process}", lambda *_, **__: None))
        try:
            ray.init(**options)
        except Exception as error:  # on a timeout, Ray raises just that
            raise RunError(f"Ray did not start: {error}") from error
        gpus = ray.cluster_resources().get("GPU", 0) if settings.device != "cpu" else 0
        if settings.device == "cuda" and not gpus:
            raise RunError("device is 'cuda', but Ray has no GPU. Set device=cpu.")
        if all(own["Resources"].get("CPU", 0) < runtime.threads for own in ray.nodes()):
            raise RunError(
                f"runtime.threads is {runtime.threads}, and no node of the cluster has that many CPUs."
            )
        per_gpu = -(-runtime.actors // gpus) if gpus and runtime.actors else ACTORS_PER_GPU
        # A killed actor comes back, and Link sends its message again.
        yield {
            "num_cpus": runtime.threads,
            "num_gpus": 1 / per_gpu if gpus else 0,
            "max_restarts": -1,
            "max_task_retries": 1,
        }


def _reach(address: str) -> IPv4Address | IPv6Address:
    """Ray itself would keep trying for many minutes."""
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), timeout=10) as connection:
            return ip_address(connection.getpeername()[0])
    except OSError as error:
        raise RunError(f"No Ray cluster answers at runtime.address {address}: {error}") from error


def _scratch_parent() -> str | None:
    """Ray puts its sockets 76 characters below this folder, and a socket's path ends at about 100."""
    return "/tmp" if os.name == "posix" and len(tempfile.gettempdir()) > 24 else None


def _local_options(settings: FederatedSettings, clients: int) -> dict[str, Any]:
    runtime = settings.runtime
    cores = int(ray._private.utils.get_num_cpus())
    actors = runtime.actors or max(1, min(cores // runtime.threads, max(clients, 4), MOST_LOCAL_ACTORS))
    return {
        "address": "local",  # a stray RAY_ADDRESS must not redirect the run
        "num_cpus": actors * runtime.threads,
        "num_gpus": torch.cuda.device_count() if choose_device(settings.device).type == "cuda" else 0,
        "include_dashboard": False,
        # Else actors look in the working directory first, where a user's `pool.py` would hide ours.
        "job_config": JobConfig(_client_job=True),
    }


def _keep_actor_output(scratch: Path) -> None:
    for file in sorted(scratch.glob("session_latest/logs/worker-*.[oe][ur][tr]")):
        with suppress(OSError):
            logger.info("Output of %s:\n%s", file.name, file.read_text(errors="replace"))
