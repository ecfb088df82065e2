"""From file to answer with torch's front end: peer_prediction.py NETWORK MODEL ENGINE THREADS FILE...

The engine `network` is ONNX Runtime on the first file's ready features.
"""

import io
import sys
from collections.abc import Callable
from pathlib import Path

import onnxruntime
import soundfile
import soxr
import torch
from torch import Tensor

from front_end import FrontEnd
from harness import serve
from networks import NETWORKS, load_weights, read_model

Engine = Callable[[Tensor], Tensor]


def as_onnx(network: torch.nn.Module, example: Tensor) -> bytes:
    file = io.BytesIO()
    torch.onnx.export(network, (example,), file, input_names=["x"], dynamo=False)
    return file.getvalue()


def onnx_runtime(network: torch.nn.Module, example: Tensor, threads: int) -> Engine:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads that spin between runs would take the cores from the front end.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    runner = onnxruntime.InferenceSession(as_onnx(network, example), options)
    return lambda x: torch.from_numpy(runner.run(None, {"x": x.contiguous().numpy()})[0])


def open_vino(network: torch.nn.Module, example: Tensor, threads: int) -> Engine:
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]  # its converter reports usage when imported
    import openvino

    core = openvino.Core()
    # It would otherwise work in bfloat16 where it can, and pin the threads of all processes to the same cores.
    settings = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    request = core.compile_model(core.read_model(as_onnx(network, example)), "CPU", settings).create_infer_request()
    return lambda x: torch.from_numpy(request.infer(x.contiguous().numpy(), share_inputs=True)[0])


def make_engine(name: str, network: torch.nn.Module, example: Tensor, threads: int) -> Engine:
    if name in ("onnxruntime", "network"):
        return onnx_runtime(network, example, threads)
    if name == "openvino":
        return open_vino(network, example, threads)
    network = network.to(memory_format=torch.channels_last)
    return torch.compile(network, options={"freezing": True}) if name == "compiled" else network


def read(path: str, rate: int) -> Tensor:
    samples, own_rate = soundfile.read(path, dtype="float32")
    if samples.ndim > 1:
        samples = (samples[:, 0] + samples[:, 1]) / 2
    return torch.from_numpy(samples if own_rate == rate else soxr.resample(samples, own_rate, rate))


def prepare(name: str, model: Path, engine_name: str, threads: int, files: list[str]) -> Callable[[], object]:
    torch.set_grad_enabled(False)
    front_end = FrontEnd(model)
    network = load_weights(NETWORKS[name][0](len(read_model(model)[0]["labels"])), model)
    example = front_end(read(files[0], front_end.rate))
    engine = make_engine(engine_name, network, example, threads)

    def answer(file: str) -> object:
        x = example if engine_name == "network" else front_end(read(file, front_end.rate))
        return engine(x).softmax(1).mean(0).tolist()

    return lambda: [answer(file) for file in files]


if __name__ == "__main__":
    serve(lambda: prepare(sys.argv[1], Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]), sys.argv[5:]))
