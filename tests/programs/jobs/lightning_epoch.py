"""Lightning runs one epoch with validation, metrics and a logger. It gathers outputs, and clears them.
Mechanism: with `leak`, a callback keeps every training batch.
Needs: jobs
Expect: leak heap
Step: backward
Usage: lightning_epoch.py [LENGTH [leak]]
"""

import sys

import lightning
import torch
import torchmetrics
from lightning.pytorch.loggers import CSVLogger

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1
LEAK = "leak" in sys.argv
CLASSES = 100


class Classifier(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.encoder = torch.nn.Sequential(torch.nn.Linear(128, 256), torch.nn.ReLU())
        self.head = torch.nn.Linear(256, CLASSES)
        self.accuracy = torchmetrics.Accuracy("multiclass", num_classes=CLASSES)
        self.auroc = torchmetrics.AUROC("multiclass", num_classes=CLASSES)
        self.confidences = torchmetrics.CatMetric()
        self.training_features, self.training_logits, self.validation_outputs = [], [], []

    def training_step(self, batch):
        inputs, labels = batch
        features = self.encoder(inputs)
        logits = self.head(features)
        loss = torch.nn.functional.cross_entropy(logits, labels)
        confidence = logits.detach().softmax(1)
        self.accuracy(confidence, labels)
        self.log_dict({"loss": loss, "accuracy": self.accuracy}, on_epoch=True, prog_bar=True)
        self.confidences.update(confidence)
        self.training_features.append(features.detach())
        self.training_logits.append(logits.detach())
        return loss

    def on_train_epoch_end(self):
        self.log("dead", torch.stack([(each == 0).float().mean() for each in self.training_features]).mean())
        self.log("largest", max(each.max() for each in self.training_logits))
        self.log("confidence", self.confidences.compute().amax(1).mean())
        self.confidences.reset()
        self.training_features.clear()
        self.training_logits.clear()

    def validation_step(self, batch):
        inputs, labels = batch
        features = self.encoder(inputs)
        self.auroc.update(self.head(features), labels)
        self.log("auroc", self.auroc)
        self.validation_outputs.append(features)

    def on_validation_epoch_end(self):
        self.log("spread", torch.cat(self.validation_outputs).std())
        self.validation_outputs.clear()

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


class Examples(lightning.Callback):
    def __init__(self):
        self.seen = []

    def on_train_batch_end(self, trainer, module, outputs, batch, index):
        if LEAK:
            self.seen.append(batch[0].cpu().numpy().copy())  # culprit


def loader(batches):
    rows = 64 * batches
    data = torch.utils.data.TensorDataset(torch.randn(rows, 128), torch.randint(CLASSES, (rows,)))
    return torch.utils.data.DataLoader(data, batch_size=64)


trainer = lightning.Trainer(max_epochs=1, accelerator="cpu", logger=CSVLogger("logs"), callbacks=[Examples()])
trainer.fit(Classifier(), loader(250 * LENGTH), loader(30 * LENGTH))
