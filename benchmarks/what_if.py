"""Seconds for a whole command with one size tripled, figures included, for each model that has a kernel."""

from foldlab.models.registry import MODELS
from foldlab.studies import STUDIES
from whole_runs import command

STUDY_NAMES = ("risk-estimates", "nested-cv", "error-bars", "selection-remedies")

if __name__ == "__main__":
    print(f"| Model | {' | '.join(STUDY_NAMES)} |\n|---|{'---:|' * len(STUDY_NAMES)}")
    for model, entry in MODELS.items():
        if entry.kernel:
            cells = []
            for study in STUDY_NAMES:
                can_run = entry.grid or "grid" not in STUDIES[study].model_fields
                line = f"{study} --model {model} --n {3 * STUDIES[study].model_fields['n'].default}"
                cells.append(f"{command(line)[0]:.1f}" if can_run else "no grid")
            print(f"| {model} | {' | '.join(cells)} |", flush=True)
