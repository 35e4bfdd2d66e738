"""What a result file holds. The field names are those of the .sidebench document: never rename one."""

from array import array
from collections.abc import Sequence
from math import isfinite
from typing import Any, Literal

from msgspec import Struct, field

Direction = Literal["higher", "lower"]
Status = Literal["ok", "failed", "skipped", "pass", "fail", "series"]
# "runs": each sample is a process of its own. "process": all share one, and so miss the drift between runs.
Sampling = Literal["runs", "process"]
# The most that one file may hold. Readers refuse more, so nothing larger is saved either.
MAX_BYTES = 256 * 2**20
MAX_MEASUREMENTS = 1_000_000
# Beyond this many measurements their samples are kept as arrays, in a third of the memory of lists.
_MOST_UNPACKED = 100_000


class Interval(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """A confidence interval of the value."""

    low: float
    high: float
    level: float = 0.95


class Throughput(Struct, frozen=True, gc=False, forbid_unknown_fields=True):
    """Work per second that restates a time. It is shown beside the time and never counted again."""

    value: float
    unit: str  # a base unit: "elem/s", "B/s", "bit/s", "flop/s"


class Change(Struct, frozen=True, omit_defaults=True, gc=False, forbid_unknown_fields=True):
    """The file's own comparison with an earlier run that it does not contain."""

    estimate: float | None  # new / old − 1 of the value
    low: float | None = None
    high: float | None = None
    p: float | None = None
    verdict: Literal["improved", "regressed", "no change", "within noise"] | None = None


class Measurement(Struct, kw_only=True, omit_defaults=True, gc=False, forbid_unknown_fields=True):
    """One figure of one benchmark. Value, samples and every kind of spread are in `unit`."""

    name: str  # whole, parameters included, without the metric or the program version
    family: str = ""  # the name without its parameters
    # A factory that msgspec does not recognise makes it write the field even when empty.
    parameters: dict[str, str] = field(default_factory=lambda: {})
    metric: str | None = None  # which of a benchmark's figures this is, such as "p99 latency" or "B/op"
    headline: bool | None = None  # whether it counts in means and the gate; by default, if it has no metric
    version: str = ""  # of the program measured
    unit: str  # "" where the file does not say
    better: Direction | None
    better_assumed: bool = False  # the file states no direction, so the user or another run may overrule it
    value: float | None
    status: Status = "ok"
    message: str = ""  # why it failed, or a doubt that the user must see beside the value
    had_errors: bool = False  # there is a value, but some of its runs ended in an error
    void: bool = False  # the value is shown but gets no ratio, as when requests were lost; `message` says why
    samples: Sequence[float] = field(default_factory=lambda: [])
    sampling: Sampling = "runs"
    invocations: tuple[int, ...] = ()  # how many of the samples each process gave, in order, if several did
    pairing: str = ""  # measurements that share this were made in turns: sample i of each is from round i
    planned_end: bool = False  # those rounds ran to a set number or time, whatever their results were
    count: int | None = None  # how many samples there were, where the file omits them
    interval: Interval | None = None
    deviation: float | None = None  # standard deviation of the samples
    extremes: tuple[float, float] | None = None
    throughput: list[Throughput] = []
    change: Change | None = None
    outliers: dict[str, int] = {}  # such as {"high mild": 3}
    series: list[float] = []  # a sensor's readings, in order
    workload: str = ""  # what exactly was timed; rows of different workloads get no verdict
    workload_optional: bool = False  # other files of its tool may state none, and are then taken to agree
    details: dict[str, str] = {}  # whatever else the file says, for display only
    # Fields of a document that a later version wrote. They are saved again as they came.
    unknown: dict[str, Any] | None = field(default=None, name="$unknown")

    @property
    def is_headline(self) -> bool:
        return self.metric is None if self.headline is None else self.headline

    def __post_init__(self) -> None:
        # JSON has no NaN or infinity, and neither may reach a ratio.
        if self.value is not None and not isfinite(self.value):
            self.message = self.message or f"the value is {self.value}"
            self.value = None
        if self.status == "ok" and self.value is None:
            self.status = "failed"
        if self.value is not None and self.status in ("failed", "skipped", "fail"):
            # A crash is often quick, and must not look like a gain.
            self.details = self.details | {"Stated value": f"{self.value} {self.unit}".rstrip()}
            self.value = None
        if len(self.samples) and not isfinite(sum(self.samples)):
            self.samples = [sample for sample in self.samples if isfinite(sample)]
        if len(self.series):
            self.series = [reading for reading in self.series if isfinite(reading)]
        if self.interval and not isfinite(self.interval.low + self.interval.high + self.interval.level):
            self.interval = None
        if self.deviation and not isfinite(self.deviation):
            self.deviation = None
        if self.extremes and not isfinite(sum(self.extremes)):
            self.extremes = None
        if self.change:
            figures = (self.change.estimate, self.change.low, self.change.high, self.change.p)
            estimate, low, high, p = (each if isfinite(each or 0) else None for each in figures)
            self.change = Change(estimate, low, high, p, self.change.verdict)
        if self.throughput:
            self.throughput = [rate for rate in self.throughput if isfinite(rate.value)]


class Run(Struct, kw_only=True, omit_defaults=True):
    """One system's or one revision's results."""

    id: str = ""  # see results.identity
    name: str
    source: str = ""  # the path it was read from, or words such as "standard input"
    format: str = ""  # the tool that wrote it, for display
    date: str = ""  # ISO 8601
    commit: str = ""  # of the code measured
    subject: str = ""  # the first line of that commit's message
    notes: str = ""  # a title, a description or a credit
    warnings: list[str] = []  # doubts about the whole run, such as a busy machine; shown as caveats
    left_out: list[str] = []  # what could not be read with it, so that a gate on a saved copy still says so
    system: dict[str, str] = field(default_factory=lambda: {})
    rivals: bool = False  # its benchmarks are alternatives for one job, as hyperfine's commands are
    contender: bool = False  # one of several systems or set-ups, where most runs are a before or an after
    price: float | None = None  # what the system costs, in whatever currency the file uses
    watts: float | None = None  # its mean power
    unknown: dict[str, Any] | None = field(default=None, name="$unknown")  # as a measurement's
    unknown_in_document: dict[str, Any] | None = field(default=None, name="$document")  # at its top level
    measurements: list[Measurement]


class Sharing:
    """Halves the memory of many measurements by letting them share equal parts. They are then read-only."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._parameters: dict[tuple[str, ...], dict[str, str]] = {}
        self._no_list: list[Any] = []
        self._no_dict: dict[str, Any] = {}
        self._count = 0

    def share(self, measurements: Sequence[Measurement]) -> None:
        self._count += len(measurements)
        packed = self._count > _MOST_UNPACKED
        text, parameters = self._texts.setdefault, self._parameters.setdefault
        no_list, no_dict = self._no_list, self._no_dict
        for each in measurements:
            each.name = text(each.name, each.name)
            each.family = text(each.family, each.family)
            each.unit = text(each.unit, each.unit)
            each.metric = each.metric and text(each.metric, each.metric)
            each.parameters = parameters((*each.parameters, *each.parameters.values()), each.parameters)
            each.samples = (array("d", each.samples) if packed else each.samples) if each.samples else no_list
            each.throughput = each.throughput or no_list
            each.series = each.series or no_list
            each.outliers = each.outliers or no_dict
            each.details = each.details or no_dict
