"""Trains a tiny denoising autoencoder with Lightning, and prints a digest of its weights.

A line that an option plants, or that a finding should name, ends with a comment that says so.
"""

import argparse
import hashlib
import os
import random

import lightning
import numpy as np
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, Dataset, DistributedSampler, Sampler, default_collate

SEED = 42
WIDTH = 32
FAULTS = ["copied", "reseed", "unrestored", "unseeded", "forgotten", "sampler", "shards"]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the folder for checkpoints")
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--persistent", action="store_true")
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--strategy", default="auto")
    parser.add_argument("--checkpointing", choices=["reentrant", "non-reentrant"])
    parser.add_argument("--resume", help="a checkpoint; an epoch has four steps")
    parser.add_argument("--save-steps", type=int, help="instead of at each epoch's end")
    parser.add_argument("--seed-ranks", action="store_true", help="give each rank its own seed")
    parser.add_argument("--keep-generators", action="store_true", help="in the checkpoint")
    parser.add_argument("--set-epoch", action="store_true", help="before the first shuffle")
    parser.add_argument("--plant", choices=FAULTS, action="append", default=[])
    return parser.parse_args()


class Signals(Dataset):
    """Each item is shifted at random, and gets noise."""

    def __init__(self, count, seed, faults=()):
        self.rows = np.random.default_rng(seed).normal(size=(count, WIDTH))
        self.faults = faults
        self.rng = np.random.default_rng(7)  # made: copied

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        row = np.roll(self.rows[index], random.randrange(WIDTH))
        if "copied" in self.faults:
            noise = self.rng.normal(size=WIDTH)  # drawn: copied
        elif "unseeded" in self.faults:
            noise = np.random.default_rng().normal(size=WIDTH)  # drawn: unseeded
        else:
            noise = np.random.normal(size=WIDTH)
        return torch.from_numpy(row + 0.1 * noise).float()


def mask(items):
    batch = default_collate(items)
    return batch * (torch.rand(batch.shape) > 0.15), batch


class RepeatingSampler(Sampler):
    def __init__(self, count):
        self.count = count

    def __len__(self):
        return self.count

    def __iter__(self):
        generator = torch.Generator().manual_seed(3)  # made: sampler
        return iter(torch.randperm(self.count, generator=generator).tolist())  # drawn: sampler


class Autoencoder(lightning.LightningModule):
    def __init__(self, options):
        super().__init__()
        self.options = options
        self.encoder = nn.Linear(WIDTH, 16)
        self.block = nn.Sequential(nn.Linear(16, 16), nn.GELU(), nn.Dropout(0.2))
        self.decoder = nn.Linear(16, WIDTH)
        if "forgotten" in options.plant:
            self.generator = torch.Generator().manual_seed(5)  # made: forgotten

    def forward(self, x):
        x = self.encoder(x)
        if self.training and "forgotten" in self.options.plant:
            x = x + 0.1 * torch.randn(x.shape, generator=self.generator)  # drawn: forgotten
        if not (self.training and self.options.checkpointing):
            return self.decoder(self.block(x))  # drawn: dropout
        how = {
            "use_reentrant": self.options.checkpointing == "reentrant",
            "preserve_rng_state": "unrestored" not in self.options.plant,
        }
        return self.decoder(checkpoint(self.block, x, **how))  # drawn: block

    def training_step(self, batch, index):
        return nn.functional.mse_loss(self(batch[0]), batch[1])

    def validation_step(self, batch, index):
        self.log("loss", nn.functional.mse_loss(self(batch[0]), batch[1]), sync_dist=True)

    def train_dataloader(self):
        # The same number of steps an epoch, however many ranks there are.
        signals = Signals(32 * self.options.ranks, 1, self.options.plant)
        sampler = RepeatingSampler(len(signals)) if "sampler" in self.options.plant else None
        if self.options.set_epoch:
            # Lightning sets it only once the workers of the first epoch have their indices.
            sampler = DistributedSampler(signals, seed=SEED)
            sampler.set_epoch(self.trainer.fit_loop.epoch_progress.current.processed)
        return self.load(signals, shuffle=sampler is None, sampler=sampler)

    def val_dataloader(self):
        return self.load(Signals(8, 2))

    def load(self, signals, **order):
        workers, persistent = self.options.workers, self.options.persistent
        return DataLoader(
            signals, 4, collate_fn=mask, num_workers=workers, persistent_workers=persistent, **order
        )

    def configure_optimizers(self):
        return torch.optim.AdamW(self.parameters(), 1e-2)

    def on_train_end(self):
        if self.trainer.is_global_zero:
            weights = nn.utils.parameters_to_vector(self.parameters()).detach()
            print("weights", hashlib.sha256(weights.numpy().tobytes()).hexdigest()[:16])


class SeedRanks(lightning.Callback):
    """Not by seed_everything, whose seed is the DistributedSampler's too."""

    def on_fit_start(self, trainer, module):
        seed = SEED + 1 + trainer.global_rank
        random.seed(seed)
        np.random.seed(seed)
        torch.manual_seed(seed)


class KeepGenerators(lightning.Callback):
    """Every rank's, since only the first writes the checkpoint."""

    states = None

    def on_save_checkpoint(self, trainer, module, saved):
        name, key, *rest = np.random.get_state()
        own = random.getstate(), (name, key.tolist(), *rest), torch.get_rng_state()
        saved["generators"] = [own] * trainer.world_size
        if trainer.world_size > 1:
            torch.distributed.all_gather_object(saved["generators"], own)

    def on_load_checkpoint(self, trainer, module, saved):
        self.states = saved["generators"][trainer.global_rank]

    def on_fit_start(self, trainer, module):
        if self.states:
            random.setstate(self.states[0])
            np.random.set_state(self.states[1])
            torch.set_rng_state(self.states[2])


class SampleAfterValidation(lightning.Callback):
    def on_validation_epoch_end(self, trainer, module):
        torch.manual_seed(0)  # made: reseed
        module.decoder(torch.randn(4, 16))


def main():
    options = parse_arguments()
    lightning.seed_everything(SEED, workers=True)  # made: seed
    if "shards" in options.plant:
        lightning.seed_everything(SEED + int(os.environ.get("LOCAL_RANK", 0)))  # made: shards
    model = Autoencoder(options)

    saving = ModelCheckpoint(
        options.output, "{step}", save_top_k=-1, every_n_train_steps=options.save_steps
    )
    callbacks = [saving]
    if options.seed_ranks:
        callbacks.append(SeedRanks())
    if options.keep_generators:
        callbacks.append(KeepGenerators())
    if "reseed" in options.plant:
        callbacks.append(SampleAfterValidation())
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=options.ranks,
        strategy=options.strategy,
        max_epochs=3,
        accumulate_grad_batches=2,
        callbacks=callbacks,
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    trainer.fit(model, ckpt_path=options.resume)  # drawn: fit


if __name__ == "__main__":
    main()
