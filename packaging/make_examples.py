"""Writes the bundled examples: the figures of five public result files, credited, without their prose;
and a made-up vLLM sweep.

python packaging/make_examples.py FOLDER_WITH_THE_FIVE_FILES
"""

import json
import sys
from pathlib import Path

from msgspec.structs import replace

from sidebench.formats.load import load_path
from sidebench.results.document import SUFFIX, write_document

FOLDER = Path(__file__).resolve().parents[1] / "resources/sidebench_resources/examples"
PTS = "Figures from a public Phoronix Test Suite result."
# The examples open in the order of their names, and the first run is the baseline.
SOURCES = {
    "1-pytorch-ryzen-4060ti": PTS,
    "2-pytorch-i7-3090": PTS,
    "3-pytorch-epyc": PTS,
    "4-deeprec-tigerlake": PTS,
    "5-pinn-criterion": "Figures from a public Criterion.rs log.",
}
# Milliseconds for one step of decoding, and for each further request in its batch.
SERVERS = {
    "16-bit (synthetic)": (10.0, 0.11),
    "8-bit (synthetic)": (6.5, 0.08),
    "4-bit (synthetic)": (4.5, 0.16),
}
PROMPT, ANSWER, REQUESTS = 1024, 256, 200


def synthetic_point(server: str, concurrency: int) -> dict[str, object]:
    """What `vllm bench serve --append-result` might write. No machine produced these figures."""
    step, per_request = SERVERS[server]
    per_token = step + per_request * concurrency
    first_token = 40 * per_request / 0.1 * (1 + concurrency / 12)
    rate = concurrency / (first_token + per_token * (ANSWER - 1)) * 1000
    return {
        "model_id": "synthetic-8B",
        "weights": server,
        "num_prompts": REQUESTS,
        "max_concurrency": concurrency,
        "duration": round(REQUESTS / rate, 1),
        "completed": REQUESTS,
        "total_input_tokens": REQUESTS * PROMPT,
        "total_output_tokens": REQUESTS * ANSWER,
        "request_throughput": round(rate, 3),
        "output_throughput": round(rate * ANSWER, 1),
        "mean_ttft_ms": round(first_token, 1),
        "mean_tpot_ms": round(per_token, 2),
    }


if __name__ == "__main__":
    points = (synthetic_point(server, 4**power) for server in SERVERS for power in range(5))
    (FOLDER / "synthetic-llm-serving.json").write_text("".join(json.dumps(each) + "\n" for each in points))
    for name, credit in SOURCES.items():
        source = f"{name.partition('-')[2]}.txt"
        runs = load_path(Path(sys.argv[1], source)).runs
        write_document(
            FOLDER / f"{name}{SUFFIX}", [replace(run, id="", source=source, notes=credit) for run in runs]
        )
