"""Trains a tiny BERT with Hugging Face's Trainer, and prints a digest of its weights.

A line that an option plants, or that a finding should name, ends with a comment that says so.
"""

import argparse
import hashlib
import random

import numpy as np
import torch
from transformers import (
    BertConfig,
    BertForMaskedLM,
    BertTokenizer,
    DataCollatorForLanguageModeling,
    Trainer,
    TrainerCallback,
    TrainingArguments,
    set_seed,
)

SEED = 42
LENGTH = 24
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = [f"w{i}" for i in range(59)]
FAULTS = ["copied", "reseed", "unrestored", "unseeded", "forgotten", "sampler"]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="the folder for checkpoints")
    parser.add_argument("--workers", type=int, default=0)
    parser.add_argument("--persistent", action="store_true")
    parser.add_argument("--checkpointing", choices=["reentrant", "non-reentrant"])
    parser.add_argument("--resume", help="a checkpoint; an epoch has four steps")
    parser.add_argument("--save-steps", type=int, help="instead of after each evaluation")
    parser.add_argument("--collator-seed", type=int)
    parser.add_argument("--seed-ranks", action="store_true", help="give each rank its own seed")
    parser.add_argument("--seed-items", action="store_true", help="augment and mask by index")
    parser.add_argument("--set-epoch", action="store_true", help="tell those items the epoch")
    parser.add_argument("--plant", choices=FAULTS, action="append", default=[])
    return parser.parse_args()


class Sentences(torch.utils.data.Dataset):
    """Each item is cropped at random, and has two of its words swapped."""

    def __init__(self, count, seed, faults=()):
        low = len(SPECIAL)
        self.rows = np.random.default_rng(seed).integers(low, low + len(WORDS), (count, 2 * LENGTH))
        self.faults = faults
        self.rng = np.random.default_rng(7)  # made: copied

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        start = random.randrange(LENGTH)
        ids = self.rows[index, start : start + LENGTH].copy()
        if "copied" in self.faults:
            pair = self.rng.integers(LENGTH, size=2)  # drawn: copied
        elif "unseeded" in self.faults:
            pair = np.random.default_rng().integers(LENGTH, size=2)  # drawn: unseeded
        else:
            pair = np.random.randint(LENGTH, size=2)
        ids[pair] = ids[pair[::-1]]
        return {"input_ids": torch.from_numpy(ids)}


class SeededItems(torch.utils.data.Dataset):
    """An item's numbers depend only on its index and the epoch. It needs workers, as it reseeds."""

    def __init__(self, items, collator, first):
        self.items, self.collator, self.first = items, collator, first
        self.epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        set_seed(SEED + 1000 * (1 + self.epoch) + index + self.first)  # made: items
        return {name: rows[0] for name, rows in self.collator([self.items[index]]).items()}


class RepeatingSampler(torch.utils.data.Sampler):
    def __init__(self, count):
        self.count = count

    def __len__(self):
        return self.count

    def __iter__(self):
        generator = torch.Generator().manual_seed(3)  # made: sampler
        return iter(torch.randperm(self.count, generator=generator).tolist())  # drawn: sampler


class RepeatingTrainer(Trainer):
    def _get_train_sampler(self, train_dataset=None):
        return RepeatingSampler(len(self.train_dataset))


class SeedRanks(TrainerCallback):
    """Trainer's constructor seeds every rank alike, so this has to come after it."""

    def on_train_begin(self, args, state, control, **kwargs):
        set_seed(args.seed + 1 + args.process_index)


class SetEpoch(TrainerCallback):
    """Accelerate calls a dataset's set_epoch only on one process, and not when it skips batches."""

    def __init__(self, dataset):
        self.dataset = dataset

    def on_epoch_begin(self, args, state, control, **kwargs):
        self.dataset.set_epoch(int(state.epoch))


class SampleAfterEvaluation(TrainerCallback):
    def on_evaluate(self, args, state, control, model, **kwargs):
        torch.manual_seed(0)  # made: reseed
        with torch.no_grad():
            model(torch.randint(len(WORDS), (1, LENGTH)))


def add_noise_to_a_recomputed_layer(model):
    generator = torch.Generator().manual_seed(5)

    def hook(module, inputs, output):
        noise = torch.randn(output.shape, generator=generator)  # drawn: block
        return output * (1 + 0.1 * noise) if module.training else output

    model.bert.encoder.layer[0].intermediate.register_forward_hook(hook)


def add_noise_to_the_embeddings(model):
    generator = torch.Generator().manual_seed(6)  # made: forgotten

    def hook(module, inputs, output):
        noise = torch.randn(output.shape, generator=generator)  # drawn: forgotten
        return output + 0.1 * noise if module.training else output

    model.bert.embeddings.register_forward_hook(hook)


def main():
    options = parse_arguments()
    arguments = TrainingArguments(
        options.output,
        seed=SEED,
        use_cpu=True,
        num_train_epochs=3,
        learning_rate=1e-3,
        per_device_train_batch_size=4,
        per_device_eval_batch_size=4,
        gradient_accumulation_steps=2,
        eval_strategy="epoch",
        save_strategy="steps" if options.save_steps else "epoch",
        save_steps=options.save_steps or 0,
        dataloader_num_workers=options.workers,
        dataloader_persistent_workers=options.persistent,
        ddp_find_unused_parameters=False,
        disable_tqdm=True,
        report_to="none",
    )
    set_seed(SEED)
    tokenizer = BertTokenizer(vocab={word: i for i, word in enumerate(SPECIAL + WORDS)})
    config = BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=LENGTH,
    )
    model = BertForMaskedLM(config)
    if options.checkpointing:
        model.gradient_checkpointing_enable({"use_reentrant": options.checkpointing == "reentrant"})
    if "unrestored" in options.plant:
        add_noise_to_a_recomputed_layer(model)
    if "forgotten" in options.plant:
        add_noise_to_the_embeddings(model)

    collator = DataCollatorForLanguageModeling(tokenizer, seed=options.collator_seed)
    # The same number of steps an epoch, however many ranks there are.
    train = Sentences(32 * arguments.world_size, 1, options.plant)
    validation = Sentences(8, 2)
    if options.seed_items:
        train, validation = SeededItems(train, collator, 0), SeededItems(validation, collator, 500)
        collator = None
    callbacks = [SeedRanks()] if options.seed_ranks else []
    if options.set_epoch:
        callbacks.append(SetEpoch(train))
    if "reseed" in options.plant:
        callbacks.append(SampleAfterEvaluation())

    kind = RepeatingTrainer if "sampler" in options.plant else Trainer
    trainer = kind(  # made: trainer
        model=model,
        args=arguments,
        train_dataset=train,
        eval_dataset=validation,
        data_collator=collator,
        callbacks=callbacks,
    )
    trainer.train(resume_from_checkpoint=options.resume)  # drawn: train
    if trainer.is_world_process_zero():
        weights = torch.nn.utils.parameters_to_vector(model.parameters()).detach()
        print("weights", hashlib.sha256(weights.numpy().tobytes()).hexdigest()[:16])


if __name__ == "__main__":
    main()
