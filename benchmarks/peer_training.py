"""PyTorch's training steps on ready tensors: peer_training.py NETWORK BATCH STEPS cpu|cuda eager|compiled."""

import sys
from collections.abc import Callable

import torch

from harness import serve
from networks import NETWORKS


def optimizer_for(name: str, network: torch.nn.Module, gpu: bool) -> torch.optim.Optimizer:
    if name == "dcnn-bi":
        return torch.optim.SGD(network.parameters(), 0.01, 0.9, fused=True)
    if name == "multires" and gpu:
        return torch.optim.NAdam(network.parameters(), 1e-5, capturable=True)
    # PyTorch has no fused NAdam, so on the CPU the quicker AdamW stands in for it.
    return torch.optim.AdamW(network.parameters(), 1e-5, capturable=gpu, fused=True)


def as_cuda_graph(step: Callable[[], None]) -> Callable[[], None]:
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    with torch.cuda.graph(graph, stream=stream):
        step()
    return graph.replay


def prepare(name: str, batch: int, steps: int, device: str, mode: str) -> Callable[[], None]:
    gpu = device == "cuda"
    torch.backends.cudnn.benchmark = True
    torch.backends.cuda.matmul.allow_tf32 = True
    build, shape = NETWORKS[name]
    network = build(10).to(device, memory_format=torch.channels_last)
    forward = torch.compile(network) if mode == "compiled" else network
    optimizer = optimizer_for(name, network, gpu)
    x, y = torch.randn(batch, *shape, device=device), torch.randint(10, (batch,), device=device)

    def step() -> None:
        optimizer.zero_grad()
        with torch.autocast(device, torch.bfloat16, enabled=gpu, cache_enabled=False):
            loss = torch.nn.functional.cross_entropy(forward(x), y)
        loss.backward()
        optimizer.step()

    repeated = as_cuda_graph(step) if gpu else step

    def work() -> None:
        for _ in range(steps):
            repeated()
        if gpu:
            torch.cuda.synchronize()

    return work


if __name__ == "__main__":
    serve(lambda: prepare(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4], sys.argv[5]))
