"""The ClientApp."""

import gc
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, cast

import numpy as np
import ray
import torch
from flwr.app import Context, Error, Message, MetricRecord, RecordDict
from flwr.client.mod.utils import make_ffn
from flwr.clientapp import ClientApp
from flwr.clientapp.typing import ClientAppCallable
from flwr.common.constant import ErrorCode

from fl import plugins
from fl.arrays import from_record, to_record
from fl.envelope import JOB, Briefing, Debriefing, Envelope, enclose, node_id
from fl.training.recipe import seeded
from fl.training.trainer import Trainer
from fl.training.weights import Arrays, to_arrays
from fl.update import ClientUpdate


@cache
def _plug_in(reference: str) -> Any:
    return plugins.load(reference)


@dataclass
class Client:
    """One client, for the length of one message."""

    trainer: Trainer
    briefing: Briefing
    statistics: Arrays = field(default_factory=dict)
    images: int = 0

    def train(self, message: Message, context: Context) -> Message:
        trainer, briefing = self.trainer, self.briefing
        key, names = self._receive(message)
        kind = _plug_in(briefing.settings.client_update) if briefing.settings.client_update else ClientUpdate
        training, epochs = trainer.recipe.training, briefing.settings.local_epochs
        update = kind(trainer.model, message.content, context.state, training, trainer.loss, epochs)
        update.begin()
        loss = self._fit(update, message)
        reply = RecordDict({key: to_record({}), "metrics": self._metrics(train_loss=loss)})
        update.finish(reply)
        state = trainer.model.state_dict()
        reply[key] = to_record(to_arrays((name, state[name]) for name in names))
        buffers = trainer.model.named_buffers()
        self.statistics = to_arrays((name, buffer) for name, buffer in buffers if name in briefing.withheld)
        return Message(reply, reply_to=message)

    def evaluate(self, message: Message, context: Context) -> Message:
        """On the client's training records: held-out ones must not reach a strategy, even as a metric."""
        trainer, records = self.trainer, self.briefing.records
        if trainer.recipe.privacy:
            raise ValueError("under privacy.record no client evaluates, as its metrics would have no noise.")
        self._receive(message)
        predict = trainer.predictor(trainer.model)
        batches = np.array_split(records, -(-len(records) // 256))
        logits = torch.cat([predict(trainer.data.inputs(batch)) for batch in batches])
        labels = trainer.data.labels(records)
        metrics = self._metrics(
            eval_loss=trainer.cross_entropy(logits, labels).item(),
            eval_acc=(logits.argmax(1) == labels).float().mean().item(),
        )
        return Message(RecordDict({"metrics": metrics}), reply_to=message)

    def _fit(self, update: ClientUpdate, message: Message) -> float | None:
        trainer, briefing = self.trainer, self.briefing
        optimizer = trainer.new_optimizer(trainer.model, update.training.rate_at(briefing.done))
        optimizer.register_step_pre_hook(self._proximal_term(message))
        optimizer.register_step_pre_hook(lambda *_: update.adjust_gradients())
        rng = np.random.default_rng(briefing.seed)
        self.images += update.epochs * len(briefing.records)
        loss = trainer.fit(
            briefing.records, update.epochs, optimizer, rng, update.loss, briefing.planned_records
        )
        if loss is not None and not np.isfinite(loss):
            raise FloatingPointError("its training loss is NaN or infinite. Lower training.learning_rate.")
        return loss

    def _receive(self, message: Message) -> tuple[str, list[str]]:
        """Loads the global model. Returns the key of its record, and the names in that record."""
        records = message.content.array_records
        key = "arrays" if "arrays" in records else next(iter(records))
        weights = from_record(records[key])
        model = self.trainer.model
        missing = {name for name, _ in model.named_parameters()} - set(weights) - set(self.briefing.withheld)
        if missing:
            raise ValueError(
                f"the strategy's record '{key}' lacks {len(missing)} parameters, such as {min(missing)}."
            )
        self.trainer.load(self.briefing.withheld | weights)
        return key, list(weights)

    def _proximal_term(self, message: Message) -> Callable[..., None]:
        """FedProx sends its coefficient and leaves the rest to the client."""
        config = {
            key: value for record in message.content.config_records.values() for key, value in record.items()
        }
        strength = cast(float, config.get("proximal-mu", config.get("proximal_mu", 0.0)))
        parameters = self.trainer.model.parameters() if strength else ()
        anchors = [(parameter, parameter.detach().clone()) for parameter in parameters]

        def pull_back(*_: object) -> None:
            for parameter, anchor in anchors:
                if parameter.grad is not None:
                    parameter.grad.add_(parameter.detach() - anchor, alpha=strength)

        return pull_back

    def _metrics(self, **values: float | None) -> MetricRecord:
        known: dict[str, Any] = {name: value for name, value in values.items() if value is not None}
        return MetricRecord({"num-examples": self.briefing.examples} | known)


def client_app(get_trainer: Callable[[], Trainer]) -> ClientApp:
    app = ClientApp()

    def serve(message: Message, context: Context, action: Callable[[Client], ClientAppCallable]) -> Message:
        gc.collect()  # what earlier messages left in cycles would hold their weights in shared memory
        briefing: Briefing = cast(Envelope, message).enclosure
        message.content = ray.get(briefing.content)
        client = Client(get_trainer(), briefing)
        node_config: Any = {"partition-id": briefing.client, "num-partitions": briefing.clients}
        own = Context(
            context.run_id, node_id(briefing.client), node_config, briefing.state, context.run_config
        )
        with seeded(briefing.seed):
            reply = make_ffn(action(client), [_plug_in(mod) for mod in briefing.settings.client_mods])(
                message, own
            )
        if reply.has_error():
            return reply
        return enclose(
            Debriefing(client.statistics, own.state, client.images), reply.content, reply_to=message
        )

    @app.train(mods=[_with_traceback])
    def train(message: Message, context: Context) -> Message:
        return serve(message, context, lambda client: client.train)

    @app.evaluate(mods=[_with_traceback])
    def evaluate(message: Message, context: Context) -> Message:
        return serve(message, context, lambda client: client.evaluate)

    @app.query(JOB.removeprefix("query."), mods=[_with_traceback])
    def run_job(message: Message, context: Context) -> Message:
        return enclose(cast(Envelope, message).enclosure(get_trainer()), RecordDict(), reply_to=message)

    return app


def _with_traceback(message: Message, context: Context, call_next: ClientAppCallable) -> Message:
    """Replies with the cause on the first line. `sys.exit` in a plug-in would otherwise end the actor."""
    try:
        return call_next(message, context)
    except (Exception, SystemExit) as error:
        reason = f"{type(error).__name__}: {error}\n{traceback.format_exc()}"
        return Message(Error(ErrorCode.CLIENT_APP_RAISED_EXCEPTION, reason), reply_to=message)
