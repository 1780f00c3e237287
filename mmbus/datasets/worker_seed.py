"""Let loader processes that outlive an epoch follow the seed of the next."""

import numpy as np
import torch

# EpochSeedHook writes each epoch's seed here, in memory that the loader's processes share.
EPOCH_SEED = torch.zeros(1, dtype=torch.long).share_memory_()


class WorkerSeed:
    """A data set holds one, so that the shared tensor travels with it to each loader process."""

    def __init__(self) -> None:
        self.shared = EPOCH_SEED
        self.current = 0  # no epoch has this seed

    def follow(self) -> None:
        """In a loader process, seed NumPy anew if another epoch has begun."""
        worker = torch.utils.data.get_worker_info()
        if worker and self.current != int(self.shared):
            self.current = int(self.shared)
            np.random.seed([self.current, worker.id])
