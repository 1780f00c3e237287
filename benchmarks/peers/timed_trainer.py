"""An nnU-Net trainer that runs on one core for TRAINING_MINUTES of CPU time."""

import os
import time

import torch
from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer

BATCH_SIZE = 8
LOG_INTERVAL = 100


class TimedTrainer(nnUNetTrainer):
    """Stock nnU-Net in bfloat16, whose learning rate falls with the time used."""

    def initialize(self) -> None:
        torch.set_num_threads(1)
        self.configuration_manager.configuration["batch_size"] = BATCH_SIZE
        super().initialize()
        self.network.to(memory_format=torch.channels_last)

    def run_training(self) -> None:
        allowed = float(os.environ["TRAINING_MINUTES"]) * 60
        self.on_train_start()
        self.network.train()
        steps = 0
        while time.process_time() < allowed:
            self.lr_scheduler.step(self.num_epochs * min(time.process_time() / allowed, 0.999))
            with torch.autocast("cpu", torch.bfloat16):
                loss = self.train_step(next(self.dataloader_train))["loss"]
            steps += 1
            if steps % LOG_INTERVAL == 0:
                self.print_to_log_file(f"step {steps}: loss {loss:.3f}")
        self.print_to_log_file(f"{steps} steps in {time.process_time():.0f} s")
        self.on_train_end()
