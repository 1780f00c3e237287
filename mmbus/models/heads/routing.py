"""The two kinds of routing that section 4.2.3 of the UCapsNet paper describes.

Each takes (B, N, D) primary capsules. ``route`` returns the routed state and every round's
coefficients, and calling the module returns (B, classes) scores in [0, 1].
"""

import torch
from torch import Tensor, nn

EPSILON = 1e-7
_LARGEST = 1e9


def squash(vectors: Tensor) -> Tensor:
    """Equation 1, along the last axis. It runs in float32: a squared norm overflows in half."""
    vectors = vectors.float().clamp(-_LARGEST, _LARGEST)
    norm = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True)
    return vectors * (norm.square() / (1 + norm.square()) / (norm + EPSILON))


class DenseRouting(nn.Module):
    """The paper's step-by-step account, in which dense layers predict and weigh."""

    def __init__(
        self,
        count: int,
        dims: int,
        classes: int,
        rounds: int,
        width: int = 160,
        dropout: float = 0.275,
    ) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(dims)
        self.predict = nn.Sequential(
            nn.Flatten(), nn.Dropout(dropout), nn.Linear(count * dims, width), nn.ReLU()
        )
        self.weigh = nn.ModuleList(nn.Linear(width, width) for _ in range(rounds))
        self.activate = nn.ModuleList(nn.PReLU(width) for _ in range(rounds))
        self.classify = nn.Sequential(nn.Linear(width, 32), nn.ReLU(), nn.Linear(32, classes))

    def route(self, capsules: Tensor) -> tuple[Tensor, list[Tensor]]:
        state = predictions = self.predict(self.norm(capsules.flatten(0, 1)).view_as(capsules))
        coefficients = []
        for weigh, activate in zip(self.weigh, self.activate, strict=True):
            coefficients.append(state.float().softmax(1))
            state = activate(weigh(coefficients[-1]) * predictions)
        return state, coefficients

    def forward(self, capsules: Tensor) -> Tensor:
        return self.classify(self.route(capsules)[0]).float().softmax(1)


class AgreementRouting(nn.Module):
    """Routing by agreement (Sabour et al., 2017). A class capsule's length is its score."""

    def __init__(self, count: int, dims: int, classes: int, rounds: int, width: int = 16) -> None:
        super().__init__()
        self.rounds = rounds
        glorot = (2 / (count * dims + classes * width)) ** 0.5
        self.weight = nn.Parameter(glorot * torch.randn(count, classes, width, dims))

    def route(self, capsules: Tensor) -> tuple[Tensor, list[Tensor]]:
        votes = torch.einsum("bnd,nkwd->bnkw", capsules, self.weight).float()
        agreement = torch.zeros_like(votes[..., 0])
        coefficients = []
        for _ in range(self.rounds):
            coefficients.append(agreement.softmax(2))
            state = squash((coefficients[-1][..., None] * votes).sum(1))
            agreement = agreement + (votes * state[:, None]).sum(3)
        return state, coefficients

    def forward(self, capsules: Tensor) -> Tensor:
        return torch.linalg.vector_norm(self.route(capsules)[0], dim=2)
