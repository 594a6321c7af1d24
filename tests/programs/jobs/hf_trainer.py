"""Hugging Face's Trainer trains a tiny BERT, saves it, and evaluates it.
Mechanism: with `leak`, a subclass keeps each step's hidden states, to plot them some day.
Needs: jobs
Expect: leak heap
Step: backward
Usage: hf_trainer.py [LENGTH [leak]]
"""

import sys

import torch
from transformers import BertConfig, BertForSequenceClassification, Trainer, TrainingArguments

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1
LEAK = "leak" in sys.argv


class Reviews(torch.utils.data.Dataset):
    def __init__(self, count):
        self.tokens = torch.randint(1000, (count, 32))

    def __len__(self):
        return len(self.tokens)

    def __getitem__(self, index):
        return {"input_ids": self.tokens[index], "labels": self.tokens[index, 0] % 2}


class ProbingTrainer(Trainer):
    def __init__(self, **options):
        super().__init__(**options)
        self.probes = []

    def compute_loss(self, model, inputs, return_outputs=False, **_):
        outputs = model(**inputs, output_hidden_states=model.training)  # allocates
        if LEAK and model.training:
            self.probes.append(outputs.hidden_states[-1].detach())  # culprit
        return (outputs.loss, outputs) if return_outputs else outputs.loss


def accuracy(result):
    return {"accuracy": (result.predictions.argmax(1) == result.label_ids).mean()}


config = BertConfig(
    vocab_size=1000, hidden_size=64, num_hidden_layers=2, num_attention_heads=2, intermediate_size=128
)
arguments = TrainingArguments(
    "output",
    per_device_train_batch_size=16,
    per_device_eval_batch_size=16,
    num_train_epochs=1,
    logging_steps=10,
    report_to="none",
    use_cpu=True,
)
trainer = ProbingTrainer(
    model=BertForSequenceClassification(config),
    args=arguments,
    train_dataset=Reviews(1280 * LENGTH),
    eval_dataset=Reviews(640 * LENGTH),
    compute_metrics=accuracy,
)
trainer.train()
print(trainer.evaluate())
