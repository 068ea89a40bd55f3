import copy

import numpy as np
import pytest
import torch
from torch.nn import functional

from fl.data.settings import DataSettings
from fl.data.sources import load
from fl.models.settings import ModelSettings
from fl.models.staged import Conv3x3
from fl.training.batches import augment, shuffled_batches
from fl.training.recipe import Recipe
from fl.training.settings import RecordPrivacy, TrainingSettings
from fl.training.trainer import Trainer
from fl.training.weights import read_weights

DIGITS = load(DataSettings())
RECORDS = np.arange(48)


def trainer_of(model, privacy=None, **training):
    recipe = Recipe(ModelSettings(**model), TrainingSettings(**training), DIGITS.input_shape, 10, privacy)
    return Trainer(DIGITS, recipe, torch.device("cpu"))


def flat(model):
    return torch.cat([parameter.detach().flatten() for parameter in model.parameters()])


def moved(trainer, records=RECORDS, epochs=1):
    before, rng = flat(trainer.model), np.random.default_rng(0)
    trainer.fit(
        records,
        epochs,
        trainer.new_optimizer(trainer.model, trainer.recipe.training.learning_rate),
        rng,
        planned_records=len(RECORDS),
    )
    return flat(trainer.model) - before


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-3), ("bfloat16", 0.35)])
def test_the_fast_step_is_the_textbook_one(precision, tolerance):
    options = {"weight_decay": 0.01, "label_smoothing": 0.1, "learning_rate": 0.002}
    trainer = trainer_of({"width": 8}, precision=precision, **options)
    plain = copy.deepcopy(trainer.model).to(memory_format=torch.contiguous_format).train()
    before, optimizer = flat(plain), torch.optim.SGD(plain.parameters(), 0.002, 0.9, weight_decay=0.01)
    images = torch.from_numpy(DIGITS.inputs[RECORDS]).permute(0, 3, 1, 2).contiguous() / 255
    for _ in range(2):
        optimizer.zero_grad()
        functional.cross_entropy(
            plain(images), torch.from_numpy(DIGITS.labels[RECORDS]), label_smoothing=0.1
        ).backward()
        optimizer.step()
    expected = flat(plain) - before
    assert (moved(trainer, epochs=2) - expected).norm() < tolerance * expected.norm()


@pytest.mark.parametrize(
    ("height", "width", "stride"), [(1, 1, 1), (2, 2, 2), (1, 2, 2), (2, 2, 1), (3, 3, 2)]
)
def test_the_shortcut_for_one_output_pixel_is_a_convolution(height, width, stride):
    layer, features = Conv3x3(4, 6, stride), torch.randn(5, 4, height, width)
    torch.testing.assert_close(layer(features), functional.conv2d(features, layer.weight, None, stride, 1))


@pytest.mark.parametrize("count", [1, 2, 3, 64, 65, 129])
def test_an_epoch_holds_every_record_and_no_batch_of_one(count):
    batches = shuffled_batches(np.arange(count), 64, np.random.default_rng(0))
    assert set(np.concatenate(batches)) == set(range(count))
    assert all(2 <= len(batch) <= 64 for batch in batches)


def test_augmentation_gives_every_shift_and_mirror_and_nothing_else():
    image = torch.rand(1, 2, 8, 8)
    padded = functional.pad(image, (1,) * 4)[0]
    crops = [padded[:, top : top + 8, left : left + 8] for top in range(3) for left in range(3)]
    allowed = {view.numpy().tobytes() for crop in crops for view in (crop, crop.flip(2))}
    made = augment(image.expand(400, -1, -1, -1), np.random.default_rng(0))
    assert {view.numpy().tobytes() for view in made} == allowed


def private(noise, norm):
    privacy = RecordPrivacy(noise_multiplier=noise, clipping_norm=norm)
    return trainer_of({"width": 8, "norm": "group"}, privacy, learning_rate=1.0, momentum=0)


def test_dp_sgd_clips_each_records_gradient():
    trainer, clipped = private(1e-9, 0.1), []
    for record in RECORDS:
        gradients = torch.autograd.grad(
            trainer.loss(*trainer.batch(np.array([record]))), trainer.model.parameters()
        )
        gradient = torch.cat([each.flatten() for each in gradients])
        clipped.append(gradient * min(1, 0.1 / gradient.norm()))
    torch.testing.assert_close(moved(trainer), -torch.stack(clipped).mean(0), atol=1e-6, rtol=1e-3)


def test_dp_sgd_adds_noise_of_the_stated_size():
    assert moved(private(500, 0.1)).std().item() == pytest.approx(500 * 0.1 / len(RECORDS), rel=0.02)


def test_the_cosine_schedule_is_pytorchs():
    optimizer = torch.optim.SGD([torch.zeros(1)], 0.1)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 7)
    for done in range(7):
        rate = TrainingSettings(learning_rate=0.1, schedule="cosine").rate_at(done / 7)
        assert rate == pytest.approx(schedule.get_last_lr()[0])
        optimizer.step()
        schedule.step()


def test_a_compiled_model_trains_as_the_plain_one_does():
    plain, compiled = (
        trainer_of({"name": "mlp", "width": 16}, precision="float32", compile=on) for on in (False, True)
    )
    torch._dynamo.utils.counters.clear()
    torch.testing.assert_close(moved(compiled), moved(plain), atol=1e-5, rtol=1e-3)
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"]


def test_a_model_that_cannot_be_compiled_runs_on_the_plain_path(monkeypatch):
    def refuse(*_, **__):
        raise RuntimeError("no C++ compiler")

    monkeypatch.setattr("torch._inductor.compile_fx.compile_fx", refuse)
    torch.compiler.reset()
    plain, compiled = (
        trainer_of({"name": "mlp", "width": 8}, precision="float32", compile=on) for on in (False, True)
    )
    assert torch.equal(moved(compiled), moved(plain))


def test_what_one_client_left_in_the_working_model_does_not_reach_the_next():
    fresh, used = (trainer_of({"name": "mlp", "width": 8}) for _ in range(2))
    used.loss(*used.batch(RECORDS)).backward()
    used.model.head.requires_grad_(False)
    used.load(read_weights(fresh.model))
    assert torch.equal(moved(used), moved(fresh))
