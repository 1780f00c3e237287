"""The two kinds of routing that section 4.2.3 of the UCapsNet paper describes.

Each takes (B, N, D) primary capsules: N is ``count``, and D ``dims``. ``route`` returns the routed
state and every round's coefficients, and calling the module returns (B, classes) scores in [0, 1].
"""

import torch
from torch import Tensor, nn

EPSILON = 1e-7
_LARGEST = 1e9  # a sum of such squares still fits float32


def squash(vectors: Tensor) -> Tensor:
    """Shrink each vector's length to below 1, and keep its direction (equation 1).

    The vectors lie along the last axis. It runs in float32: a squared norm overflows in half.
    """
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
        normalised = self.norm(capsules.flatten(0, 1)).view_as(capsules)
        predictions = self.predict(normalised)  # (B, width)
        state = predictions
        coefficients = []
        for weigh, activate in zip(self.weigh, self.activate, strict=True):
            coupling = state.float().softmax(dim=1)
            state = activate(weigh(coupling) * predictions)
            coefficients.append(coupling)
        return state, coefficients

    def forward(self, capsules: Tensor) -> Tensor:
        state, _ = self.route(capsules)
        return self.classify(state).float().softmax(dim=1)


class AgreementRouting(nn.Module):
    """Routing by agreement (Sabour et al., 2017). A class capsule's length is its score."""

    def __init__(self, count: int, dims: int, classes: int, rounds: int, width: int = 16) -> None:
        super().__init__()
        self.rounds = rounds
        glorot_std = (2 / (count * dims + classes * width)) ** 0.5
        self.weight = nn.Parameter(glorot_std * torch.randn(count, classes, width, dims))

    def route(self, capsules: Tensor) -> tuple[Tensor, list[Tensor]]:
        # Each primary capsule's vote for each class capsule: (B, N, classes, width).
        votes = torch.einsum("bnd,nkwd->bnkw", capsules, self.weight).float()
        agreement = torch.zeros_like(votes[..., 0])
        coefficients = []
        for _ in range(self.rounds):
            coupling = agreement.softmax(dim=2)
            class_capsules = squash((coupling[..., None] * votes).sum(dim=1))
            agreement = agreement + (votes * class_capsules[:, None]).sum(dim=3)
            coefficients.append(coupling)
        return class_capsules, coefficients

    def forward(self, capsules: Tensor) -> Tensor:
        class_capsules, _ = self.route(capsules)
        return torch.linalg.vector_norm(class_capsules, dim=2)
