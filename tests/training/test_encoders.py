"""Choosing, loading, running and exporting encoders."""

import shutil

import numpy as np
import pytest
import torch
import transformers

import lexspan
from lexspan import LexspanError, Matcher
from lexspan.training.data.corpus import Corpus
from lexspan.training.export import transformer as export
from lexspan.training.job import Job
from lexspan.training.networks import states
from lexspan.training.networks.encoder import Reader, Tuned


def job_on(texts, encoder, **more):
    rng, cpu = np.random.default_rng(0), torch.device("cpu")
    return Job(Corpus(texts), 0, {}, [], Matcher.of([], []), [], rng, cpu, str(encoder), **more)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The patient took aspirin every morning and soon felt much better. ", "en"),
        ("STICK CYL LKG. R/R HYD HOSE. CHK ENG OIL LVL. RPL L/H TRK IDLER. ", "en"),
        ("pt c/o sob, cp x2d. hx htn dm2. rx metformin 500mg bid, lisinopril 10mg qd. nkda. f/u prn. ", "en"),
        ("cambio aceite motor. fuga manguera hidraulica. rev frenos. ", "es"),
        ("Pumpe undicht. Ölwechsel Motor. Schlauch tauschen. Lager defekt. ", "de"),
        ("Pomp lekt. Slang vervangen. Motorolie verversen. ", "nl"),
        ("O doente tomou aspirina todas as manhãs e logo se sentiu muito melhor. ", "pt"),
        ("El pacient va prendre aspirina cada matí i aviat es va trobar molt millor. ", "ca"),
        ("Пацієнт приймав аспірин щоранку і невдовзі відчув себе набагато краще. ", "uk"),
        ("病人每天早上服用阿司匹林，很快就感觉好多了。", "zh"),
    ],
)
def test_the_language_is_detected(text, language):
    tagger = lexspan.train([("aspirin", "Drug")], [text * 20], recipe="dictionary")
    assert tagger.model.manifest["language"] == language


def test_a_given_language_stands_and_is_saved(notes, tmp_path):
    lexspan.train([("aspirin", "Drug")], notes, recipe="dictionary", language="de").save(tmp_path / "model")
    assert lexspan.load(tmp_path / "model").model.manifest["language"] == "de"


def test_a_cached_encoder_is_opened_without_a_request(encoder, notes, tmp_path, monkeypatch):
    repository, revision = tmp_path / "models--someone--tiny", "0" * 40
    shutil.copytree(encoder, repository / "snapshots" / revision)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(revision, encoding="utf-8")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    lookups = []

    def offline(*address, **_):
        lookups.append(address)
        raise AssertionError

    monkeypatch.setattr("socket.getaddrinfo", offline)
    assert job_on(notes, "someone/tiny").encoder.layers == 3
    assert not lookups


def test_eight_bit_states_agree_with_float32(encoder, notes, monkeypatch):
    job = job_on(notes, encoder)
    quick = states.read_states(job, [1, 2], len(job.corpus)).astype(np.float32)
    monkeypatch.setattr(states, "_INT8_TOLERANCE", 0)
    exact = states.read_states(job, [1, 2], len(job.corpus))
    assert quick.shape == (len(job.corpus), job.encoder.size)
    assert 0 < np.abs(quick - exact).mean() < 0.02


def test_with_a_memory_only_new_text_is_read(encoder, notes):
    def read(texts):
        steps = []
        job = job_on(texts, encoder, memory=memory, progress=lambda *step: steps.append(step))
        return states.read_states(job, [2], len(job.corpus)), steps

    memory = {}
    (first, steps), (second, no_steps) = read(notes), read(notes)
    assert len(steps) > 1
    assert no_steps == []
    assert (first == second).all()
    assert read([*notes, "One more note."])[1] == [("Reading the text", 0)]


def test_an_encoder_that_cannot_be_exported_is_refused_before_training(encoder, notes, tmp_path, monkeypatch):
    other = shutil.copytree(encoder, tmp_path / "other")
    size = transformers.AutoConfig.from_pretrained(encoder).vocab_size
    config = transformers.DistilBertConfig(vocab_size=size, dim=32, n_layers=1, n_heads=2, hidden_dim=32)
    transformers.DistilBertModel(config).save_pretrained(other)
    monkeypatch.setattr(export, "_TOLERANCE", -1)
    steps = []
    with pytest.raises(LexspanError, match="--encoder"):
        lexspan.train(
            [("fever", "Sign")],
            notes[:20],
            recipe="transformer",
            encoder=other,
            progress=lambda *step: steps.append(step),
        )
    assert steps == []


def test_weights_that_eight_bits_spoil_are_exported_wider(encoder, notes):
    job = job_on(notes[:20], encoder)
    model = Tuned(job.encoder.copy(0.3))
    (layer,) = model.encoder.model.encoder.layer
    with torch.no_grad():  # an outlier that nothing reads takes up the whole 8-bit range
        layer.intermediate.dense.bias[0], layer.output.dense.weight[:, 0] = 1e5, 0
        layer.output.dense.weight *= 500
    graph = export.export_transformer(model, Reader(job.encoder, job.corpus), "spans", {}).files[
        "network.onnx"
    ]
    assert b"MatMulInteger" not in graph
    assert b".py" not in graph  # no paths of this machine
