"""The placement of tensors, and falling back to the CPU, on a simulated GPU."""

import json
import os
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from brandtide.cli import main
from model.evaluation.replay import Run
from model.reading import linear
from model.reading.reader import Reader
from model.sparse import Sparse
from tests.harness import CPU, simulated
from tests.model.simulated import EARLY
from tests.simulated_gpu import CUDA
from worker import devices
from worker.cores import usable_cores
from worker.jobs import DeviceSpoiled
from worker.learning import memory

pytestmark = pytest.mark.slow

TOO_OLD = torch.AcceleratorError("CUDA error: no kernel image is available for execution on the device")
FILLED = RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`")


def break_down(gpu, error, at=None):
    """From the first call of this name, or at once, every call raises. Return the list of those that did."""
    refused = []

    def fault(name):
        if refused or at in (None, name):
            refused.append(name)
            raise error

    gpu.fault = fault
    return refused


def fitted(product, device="cpu", name="m"):
    product.worker = replace(product.worker, device=device)
    return product.market(name, warm_up=300).load(simulated(last="2026-03"))


def results(market):
    assert market.get()["state"] == "up_to_date"
    return market.scores(), market.polarities(), [(topic["name"], topic["words"]) for topic in market.items("/topics")]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda there: there + torch.ones(3),
        lambda there: torch.cat([there[1:], torch.ones(3)]),
        lambda there: torch.nn.Parameter(there) @ torch.eye(3),
        lambda there: torch.ones(3).to(there.device) * there.cpu(),
        lambda there: there.new_tensor([1.0]).numpy(),
        lambda there: np.asarray(there),
        lambda there: np.ones(3)[there.long()],
        lambda there: torch.ones(3)[there > 0],
        lambda there: there.long() @ there.long(),
        lambda there: torch.rand(3, generator=torch.Generator(), device=there.device),
    ],
)
def test_the_simulated_gpu_refuses_what_only_the_cpu_allows(gpu, mistake):
    mistake(torch.ones(3))
    with pytest.raises((RuntimeError, TypeError), match=r"GPU|device"):
        mistake(torch.ones(3, device=CUDA))


def test_a_tensor_left_on_the_cpu_in_the_model_is_caught(gpu, monkeypatch):
    monkeypatch.setattr(linear, "_targets", lambda levels, _, targets=linear._targets: targets(levels, CPU))
    Reader.fit(EARLY, CPU)
    with pytest.raises(RuntimeError, match="two devices"):
        Reader.fit(EARLY, CUDA)


def test_fitting_resuming_and_editing_place_every_tensor_rightly(embedded, prepared, gpu):
    def go_on(market):
        memory._MEMORIES.clear()  # so that the checkpoints are loaded
        market.ok("POST", "/topics", {"name": "Lids", "phrases": ["lid"]})
        return results(market.load(simulated("2026-04", "2026-04")))

    on_the_cpu = go_on(prepared(embedded, fitted))
    assert gpu.calls == 0
    assert go_on(fitted(embedded, "cuda", "other")) == on_the_cpu
    assert gpu.calls > 1000


def test_checkpoints_are_loaded_onto_the_gpu(gpu):
    run = Run.first(EARLY, None, CPU)
    reader, model = (type(part).load(part.save(), CUDA) for part in (run.reader, run.model))
    assert reader.linear.weights.device == model.topics.eta.device == CUDA


def test_evaluating_places_every_tensor_rightly(embedded, prepared, gpu, monkeypatch, capsys):
    prepared(embedded, fitted)
    monkeypatch.setenv("BRANDTIDE_HOME", embedded.db.engine.url.database.rpartition("/")[0])
    monkeypatch.setenv("BRANDTIDE_DEVICE", "cuda")
    assert main(["evaluate", "--market", "m", "--published", "1", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["readings"][0]["review_correlation"] > 0.8
    assert gpu.calls > 1000


@pytest.mark.parametrize(
    ("error", "at"),
    [(TOO_OLD, None), (FILLED, "linalg_solve"), (torch.OutOfMemoryError(), "take")],
    ids=["at once", "in the reader", "in the topic model"],
)
def test_auto_finishes_on_the_cpu_and_lets_the_gpu_rest(embedded, prepared, gpu, caplog, error, at):
    on_the_cpu, refused = results(prepared(embedded, fitted)), break_down(gpu, error, at)
    assert results(fitted(embedded, "auto", "other")) == on_the_cpu
    assert refused[0] == (at or "ones")
    assert caplog.text.count("Going on with the CPU") == 1


def test_a_gpu_is_tried_again_after_its_rest(gpu, monkeypatch):
    monkeypatch.setattr(devices, "_REST_SECONDS", 0)
    break_down(gpu, FILLED)
    assert devices.on_best_device("auto", 0, str) == "cpu"
    break_down(gpu, FILLED, at="never")
    assert devices.on_best_device("auto", 0, str) == "cuda:0"


def test_a_fault_that_is_not_the_gpus_is_not_hidden(gpu):
    with pytest.raises(RuntimeError, match="size"):
        devices.on_best_device("auto", 0, lambda device: torch.ones(2, device=device) + torch.ones(3, device=device))


def test_cuda_insists_on_the_gpu(embedded, gpu):
    break_down(gpu, TOO_OLD)
    with pytest.raises(DeviceSpoiled, match="no kernel image"):
        fitted(embedded, "cuda")


@pytest.mark.parametrize("shape", [(3, 4), (0, 4), (3, 0)])
def test_a_matrix_without_entries_never_reaches_the_sampled_product(gpu, shape):
    break_down(gpu, RuntimeError("cuSPARSE refuses it"), at="take")
    own, other = (torch.ones(size, 2, device=CUDA) for size in shape)
    assert Sparse(csr_array(shape), CUDA).split(own, other).tolist() == [[0, 0]] * shape[0]


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "6400000 100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
    ],
)
def test_usable_cores_heed_the_affinity_and_the_containers_quota(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(f"{content}\n")
    assert usable_cores(tmp_path) == cores
