"""Let loader processes that outlive an epoch follow the seed of the next."""

import numpy as np
import torch

EPOCH_SEED = torch.zeros(1, dtype=torch.long).share_memory_()


class WorkerSeed:
    def __init__(self) -> None:
        self.shared, self.current = EPOCH_SEED, 0

    def follow(self) -> None:
        worker = torch.utils.data.get_worker_info()
        if worker and self.current != int(self.shared):
            self.current = int(self.shared)
            np.random.seed([self.current, worker.id])
