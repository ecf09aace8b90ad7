"""Loss and accuracy as training went on."""

from dataclasses import dataclass, field


@dataclass
class LearningCurves:
    """Loss and accuracy ``at`` so many of ``unit``, which is "step" or "epoch"."""

    unit: str
    at: list[int] = field(default_factory=list)
    loss: list[float] = field(default_factory=list)
    accuracy: list[float] = field(default_factory=list)
    held_out_loss: list[float] = field(default_factory=list)
    held_out_accuracy: list[float] = field(default_factory=list)

    def add(
        self, at: int, training: tuple[float, float], held_out: tuple[float, float] | None
    ) -> None:
        """Record loss and accuracy on the training data, and on held-out data if there is any."""
        self.at.append(at)
        self.loss.append(training[0])
        self.accuracy.append(training[1])
        if held_out:
            self.held_out_loss.append(held_out[0])
            self.held_out_accuracy.append(held_out[1])
