"""What differs between the machines behind some runs."""

import re
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from sidebench.results.model import Run
from sidebench.results.names import age_of
from sidebench.results.text import joined

_HARDWARE = ("Processor", "Graphics")
_FILLER = re.compile(
    r"@.*|\(.*?\)|\b(?:\d+-Cores?|\d+ ?[GM]B|AMD|Intel|NVIDIA|GeForce|CPU|Processor)\b", re.IGNORECASE
)
# A server's console chip, or a software renderer.
_NO_ACCELERATOR = re.compile(r"ASPEED|Matrox|mgadrm|astdrm|llvmpipe", re.IGNORECASE)


class SystemField(Struct, frozen=True):
    name: str
    values: list[str]  # one per run; "" where it does not say
    differs: bool


def system_fields(runs: Sequence[Run]) -> list[SystemField]:
    """Differences first; of those, fields with conflicting values before fields that some runs lack."""
    names = dict.fromkeys(name for run in runs for name in run.system)
    table = {name: [run.system.get(name, "") for run in runs] for name in names}
    fields = [SystemField(name, values, len(set(values)) > 1) for name, values in table.items()]
    return sorted(fields, key=lambda field: (not field.differs, len(set(field.values) - {""}) < 2))


def field_value(run: Run, name: str) -> str:
    folded = name.casefold()
    return run.system.get(name) or next((v for k, v in run.system.items() if k.casefold() == folded), "")


def are_contenders(runs: Sequence[Run]) -> bool:
    """Whether their tool sets systems against each other, and no name marks one as the earlier or later."""
    return all(run.contender for run in runs) and len({age_of(run.name) for run in runs}) == 1


def hardware_differs(runs: Sequence[Run]) -> bool:
    return any(distinguishing_hardware(runs))


def distinguishing_hardware(runs: Sequence[Run]) -> list[str]:
    """A few words per run on the hardware in which they differ."""
    models = [hardware_of(run) for run in runs]
    differing = [part for part in range(len(_HARDWARE)) if len({each[part] for each in models} - {""}) > 1]
    return [joined((each[part] for part in differing), ", ") for each in models]


def hardware_of(run: Run) -> list[str]:
    """The models of its processor and graphics, in a few words each; "" where there is none."""
    return [_model(run.system.get(name, "")[:200]) for name in _HARDWARE]


@lru_cache(maxsize=1024)
def _model(description: str) -> str:
    if _NO_ACCELERATOR.match(description):
        return ""
    return " ".join(_FILLER.sub("", description).split()) or description
