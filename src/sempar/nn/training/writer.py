"""Fine-tuning a pretrained model that writes text."""

from collections.abc import Sequence

from sempar.languages.texts import Texts
from sempar.nn.language_models.writer import Writer
from sempar.nn.options import Schedule
from sempar.nn.run import Run
from sempar.nn.training.loop import Task, fit


def fine_tune(writer: Writer, pairs: Sequence[Texts], run: Run) -> None:
    network, items = writer.model.network, [writer.continuation(pair) for pair in pairs]
    # The pairs hold few of the tokens. Freezing all embeddings keeps the rest usable, and is faster.
    network.get_input_embeddings().requires_grad_(False)
    network.get_output_embeddings().requires_grad_(False)
    task = Task(
        items=lambda _: items,
        length=lambda _: 1,  # `parts` avoids the padding, so batches can be drawn at random
        losses=lambda part: -writer.network.log_probabilities(part),
        inputs=(writer.options.model, items),
        parts=writer.network.parts,
        threads=writer.options.threads,
    )
    schedule = Schedule(**writer.options.model_dump(include=set(Schedule.model_fields)))
    writer.curve = fit(network, task, schedule, run)
