"""The networks in PyTorch: the peers for speed, and the independent reference for the tests."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor, nn

Pair = tuple[int, int]
FREQUENCY_PATH = [((10, 23), (2, 2)), ((5, 11), (2, 2)), ((3, 5), (2, 2)), ((2, 4), (1, 5))]
TIME_PATH = [((21, 10), (2, 2)), ((10, 5), (2, 2)), ((5, 3), (2, 2)), ((4, 2), (5, 1))]


def conv_path(layers: Sequence[tuple[Pair, Pair]]) -> nn.Sequential:
    path, channels = nn.Sequential(), 1
    for depth, ((height, width), pool) in enumerate(layers):
        path.append(nn.ZeroPad2d(((width - 1) // 2, width // 2, (height - 1) // 2, height // 2)))
        path.extend([nn.Conv2d(channels, 16 << depth, (height, width)), nn.MaxPool2d(pool), nn.LeakyReLU(0.3)])
        channels = 16 << depth
    return path.append(nn.Flatten())


class ParallelBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.frequency, self.time = conv_path(FREQUENCY_PATH), conv_path(TIME_PATH)
        self.join = nn.Sequential(nn.Dropout(0.25), nn.Linear(5120, 200), nn.LeakyReLU(0.3))

    def forward(self, x: Tensor) -> Tensor:
        return self.join(torch.cat([self.frequency(x), self.time(x)], 1))


class MultiRes(nn.Module):
    def __init__(self, classes: int, resolutions: int = 5) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(ParallelBlock() for _ in range(resolutions))
        self.head: nn.Module = nn.Linear(200, classes)
        if resolutions > 1:
            hidden = nn.Linear(200 * resolutions, 512)
            self.head = nn.Sequential(hidden, nn.LeakyReLU(0.3), nn.Dropout(0.25), nn.Linear(512, classes))

    def forward(self, x: Tensor) -> Tensor:
        return self.head(torch.cat([block(x[:, i : i + 1]) for i, block in enumerate(self.blocks)], 1))


def unit(inputs: int, outputs: int, kernel: int, stride: int | Pair = 1, groups: int = 1) -> nn.Sequential:
    """Convolution, batch norm and ReLU. `[:-1]` leaves out the last."""
    conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs), nn.ReLU())


class EachBand(nn.Module):
    def __init__(self, make: Callable[[], nn.Module]) -> None:
        super().__init__()
        self.low, self.high = make(), make()

    def forward(self, bands: Sequence[Tensor]) -> list[Tensor]:
        return [self.low(bands[0]), self.high(bands[1])]


class AlphaStage(nn.Module):
    def __init__(self, inputs: int, outputs: int, pool: Pair, interact: bool) -> None:
        super().__init__()
        self.own = EachBand(lambda: unit(inputs, outputs, 3) + unit(outputs, outputs, 3).append(nn.AvgPool2d(pool)))
        self.across = unit(inputs, outputs // 4, 5).append(nn.AvgPool2d(pool)) if interact else None

    def forward(self, bands: Sequence[Tensor]) -> list[Tensor]:
        own = self.own(bands)
        if self.across is None:
            return own
        shared = self.across(torch.cat(list(bands), 2)).chunk(2, 2)
        return [torch.cat(both, 1) for both in zip(own, shared, strict=True)]


class DcnnBi(nn.Module):
    def __init__(self, classes: int, frames: int = 423, width: int = 32, interact: bool = True) -> None:
        super().__init__()
        self.interact = interact
        self.alpha, channels = nn.Sequential(EachBand(lambda: nn.BatchNorm2d(3))), 3
        for depth, pool in enumerate([(2, 4), (2, 2), (2, 2)]):
            self.alpha.append(AlphaStage(channels, width << depth, pool, interact))
            channels = (width << depth) * (5 if interact else 4) // 4
        wide, cells = 8 * width, 16 * (frames // 16)
        self.beta = EachBand(lambda: unit(channels, wide, 3) + unit(wide, wide, 3))
        self.gamma = unit(wide, wide, 1) + unit(wide, classes, 1)[:-1]
        if interact:
            self.attention, self.mix = nn.Linear(cells, cells, bias=False), unit(channels, channels, 3)
            squeeze, expand = nn.Conv2d(wide, wide // 8, 1, bias=False), nn.Conv2d(wide // 8, wide, 1, bias=False)
            self.gate = nn.Sequential(squeeze, expand, nn.Sigmoid())

    def forward(self, x: Tensor) -> Tensor:
        bands = self.alpha(x.chunk(2, 2))
        if self.interact:
            f = torch.cat(bands, 2)
            bands = self.mix(f + f * self.attention(f.flatten(2)).sigmoid().view(f.shape)).chunk(2, 2)
        f = torch.cat(self.beta(bands), 2)
        return self.gamma(f * self.gate(f) if self.interact else f).mean((2, 3))


class InvertedResidual(nn.Module):
    def __init__(self, inputs: int, expanded: int, outputs: int, stride: Pair = (1, 1)) -> None:
        super().__init__()
        depthwise = unit(expanded, expanded, 3, stride, expanded)
        self.body = unit(inputs, expanded, 1) + depthwise + unit(expanded, outputs, 1)[:-1]
        self.residual = inputs == outputs
        self.shortcut = nn.Identity() if stride == (1, 1) else nn.AvgPool2d(3, stride, 1)

    def forward(self, x: Tensor) -> Tensor:
        return (self.body(x) + self.shortcut(x) if self.residual else self.body(x)).relu()


class CpMobile(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            unit(1, 8, 3, 2),
            unit(8, 32, 3, 2),
            InvertedResidual(32, 64, 32),
            InvertedResidual(32, 64, 32),
            InvertedResidual(32, 64, 32, (1, 2)),
            InvertedResidual(32, 64, 56, (2, 1)),
            InvertedResidual(56, 120, 56),
            InvertedResidual(56, 120, 104),
            unit(104, classes, 1)[:-1],
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x).mean((2, 3))


class Stage(nn.Module):
    def __init__(self, inputs: int, filters: int) -> None:
        super().__init__()
        self.wide, self.narrow = unit(inputs, filters, 3), unit(filters, filters, 1)[:-1]

    def forward(self, x: Tensor) -> Tensor:
        x = self.wide(x)
        return (x + self.narrow(x)).relu()


class Residual(nn.Module):
    def __init__(self, classes: int, width: int = 32) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            unit(2, width // 2, 3, 2),
            Stage(width // 2, width),
            nn.AvgPool2d(2),
            Stage(width, 2 * width),
            nn.AvgPool2d(2),
            Stage(2 * width, 3 * width),
            unit(3 * width, 6 * width, 1),
            unit(6 * width, classes, 1)[:-1],
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x).mean((2, 3))


class TwoViews(nn.Module):
    def __init__(self, classes: int, width: int = 32, mels: int = 128) -> None:
        super().__init__()
        self.texture = Residual(classes, width)
        self.spectrum = nn.Sequential(unit(2 * mels, 8 * width, 1), unit(8 * width, classes, 1)[:-1], nn.Flatten())

    def forward(self, x: Tensor) -> Tensor:
        """Views x examples x classes."""
        steady = x.mean(3, keepdim=True)
        return torch.stack([self.texture(x - steady), self.spectrum(steady.flatten(1, 2).unsqueeze(2))])


NETWORKS: dict[str, tuple[Callable[[int], nn.Module], tuple[int, int, int]]] = {
    "multires": (MultiRes, (5, 80, 80)),
    "dcnn-bi": (DcnnBi, (3, 128, 423)),
    "cp-mobile": (CpMobile, (1, 256, 65)),
}


def read_model(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """The document and the tensors of a Soundmark model."""
    with safe_open(path, "pt") as file:
        names = file.keys()
        return json.loads(file.metadata()["soundmark"]), {name: file.get_tensor(name) for name in names}


def load_weights(network: nn.Module, path: Path, prefix: str = "") -> nn.Module:
    """Gives `network` those of a model's weights that start with `prefix`, in the order in which they run."""
    document, tensors = read_model(path)
    names = [node["name"] for node in document["graph"] if node["name"] + ".weight" in tensors]
    names = [name for name in names if name.startswith(prefix) and not name.startswith("mean.")]
    size = document["graph"][0]["settings"]
    layers: list[nn.Module] = []
    weighted = [module for module in network.modules() if hasattr(module, "weight")]
    hooks = [module.register_forward_pre_hook(lambda layer, _: layers.append(layer)) for module in weighted]
    network.eval()(torch.zeros(1, size["channels"], size["height"], size["width"]))
    for hook in hooks:
        hook.remove()
    for name, layer in zip(names, layers, strict=True):
        own = {key.removeprefix(name + "."): value for key, value in tensors.items() if key.startswith(name + ".")}
        layer.load_state_dict(own)
    return network
