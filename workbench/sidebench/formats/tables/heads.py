"""What the head of a table's column says: a keyword, a unit and a direction."""

import re
from collections.abc import Iterable
from functools import lru_cache

from sidebench.formats.delimited import narrowed
from sidebench.formats.tables.cells import is_unit, unescaped, words
from sidebench.formats.tables.layout import Column, Layout
from sidebench.results.model import Direction
from sidebench.results.names import age_of
from sidebench.results.units import parse_unit

# Keywords, best first.
NAME = words(
    "benchmark benchmark_name benchmarks test test_name test_case name case bench workload command function"
    " method operation query kernel task scenario"
)
VALUE = words(
    "value score result mean average avg median time real_time duration elapsed elapsed_time runtime latency"
    " throughput measurement seconds"
)
RUN = words(
    "run run_name run_id system machine host revision commit version configuration config variant"
    " branch build"
)
HARDWARE = words("gpu cpu device hardware processor card accelerator chip instance server platform")
# Names under these heads are alternatives for one job.
RIVALS = words(
    "algorithm algo implementation impl library method engine framework backend language compiler solver"
    " strategy approach codec"
)

# The settings that a benchmark is run with.
INPUT = re.compile(
    r"(?:(?:array|batch|block|buffer|data|grid|input|matrix|message|problem) )?(?:size|length)|input|n|batch"
    r"|(?:(?:n|num|number of) )?(?:threads|cores|elements|points"
    r"|workers|jobs|procs|processes|ranks|nodes|gpus|concurrency|connections|clients)"
)
# These are settings if their figures are round, and otherwise results or counts.
AMOUNT = re.compile(
    r"bytes|buffer|data|payload|rows|items|ops|count|iters|iterations|loops|level|depth"
    r"|\w+ size|(?:n|num) \w+"
)
PARAMETER = re.compile(r"^param(?:eter)?(?:: ?|_)(?=.)", re.IGNORECASE)
MEASURED = re.compile(
    r"(?:execution|exec|wall|wall clock|total|run|running|response|cpu) (?:time|duration)"
    r"|(?:peak )?(?:memory|rss)|bandwidth|speed"
)
PERCENTILE = re.compile(r"p\d\d[\d ]*")
SPREAD = re.compile(r"(?:.+ )?(?:stddev|stdev|std dev|std|sd|±)|(?:standard )?deviation")
STATISTIC = re.compile(
    rf"mean|average|avg|median|min|max|minimum|maximum|iqr|{PERCENTILE.pattern}|q[13]|variance|cv|mad|sem?"
    r"|ci(?: ?(?:low|high|lower|upper|\d+))?|(?:.+ )?(?:stderr|err|error)"
)
# Whatever follows from other columns, or counts their samples.
RESTATING = re.compile(
    rf"{STATISTIC.pattern}|{SPREAD.pattern}|samples|(?:ratio|verdict|p): .*|p ?value|.*%.*|"
    r".* speed ?up|saved .*|"
    r"(?:ratio|speed ?up|change|delta|diff(?:erence)?|relative|improvement|slowdown|gain|saved|savings?"
    r"|δ|rank|factor)(?: \(.*\))?"
)
TRIAL = r"(?:trial|rep|repeat|repetition|iter|iteration|sample|round|attempt)"
REMARK = (
    rf"(?:{TRIAL}|loop|row)(?: (?:id|no|number|index))?|trials|reps|repeats|repetitions|rounds|runs"
    r"|#|id|index|no|cnt|seed|date|datetime|timestamp|notes?|comments?|unnamed: \d+"
)
PRICE = r"(?:price|cost|msrp)(?: ?\(?(?:usd|eur|gbp|[$€£¥])\)?)?"
WATTS = r"(?:(?:avg|average|mean) )?(?:power(?: draw)?|tdp|watts?|wattage)(?: ?[(\[]?w(?:atts)?[)\]]?)?"

HOURS_AND_MINUTES = "h:mm"  # a unit, under which 1:23 is not 83 seconds

_NUMBERED = re.compile(rf"(.*?)[ _-]*((?<![a-z])(?:run|{TRIAL})|#|)[ _#-]*\d\d?", re.IGNORECASE)
_QUANTITY = "(?:time|runtime|duration|latency|throughput|score)"
_STATISTIC = r"(mean|average|avg|median|min|max|p\d\d[\d ]*|stddev|stdev|std dev|std|sd)"
_STATISTIC_OF = re.compile(rf"{_QUANTITY} \(?{_STATISTIC}\)?|{_STATISTIC} {_QUANTITY}")
_BRACKETS = re.compile(r" ?[(\[]([^()\[\]]{1,40})[)\]]$")
_BETTER = re.compile(r",? ?(?:(?:(higher|more)|lower|less) is better|(↑)|↓)", re.IGNORECASE)
_BYTES = "[kmgt]i?b|bytes"
_WORK = f"{_BYTES}|ops?|reqs?|requests|items|elems?|tok|tokens|img|images|frames|rows|msgs?|samples|queries"
# A unit spelt out at the end of an identifier: time_ms, rate_mb_s, ns_per_op.
_SUFFIX = re.compile(
    rf"(?:^|(?:[ _]in)?[ _])(?:([^\W_]++)(?:[ _]per[ _]|/)([^\W_]++)|({_WORK})_(s|sec)"
    rf"|(ns|us|µs|ms|(?-i:s)|secs?|seconds|fps|{_BYTES}))$",
    re.IGNORECASE,
)
_RATE = re.compile(r"throughput|bandwidth|\brate|speed")
_LETTERS = re.compile(r"\(?(?!sd|se|ci|cv)[a-z]{1,2}\)?")
_NOT_UNITS = {"min", "Min", "h", "H", "B", "S", "US", "MS", "NS", "PS", "bytes"}  # in prose, seldom units
_LONGEST = 200  # characters; a longer head is only a name


@lru_cache(maxsize=1024)
def assumed_direction(unit: str, title: str = "") -> Direction | None:
    """Times are better lower, and rates higher. The title counts where there is no unit."""
    kind, title = parse_unit(unit).kind, keyword(title)
    if kind.endswith("/s") or kind in ("fps", "iops", "qps", "rps", "tps"):
        return None if re.search("error|fail|miss|drop|fault", f"{kind} {title}") else "higher"
    if kind == "s" or kind.startswith("s/"):
        return "lower"
    if unit:
        return None
    if re.search(r"\b(?:throughput|bandwidth|[qrt]ps)\b", title):
        return "higher"
    return "lower" if re.search(r"\b(?:(?:run)?time|duration|latency|elapsed)\b", title) else None


def parse_heads(header: list[str]) -> list[Column]:
    columns = [parse_head(index, head) for index, head in enumerate(header)]
    has_max = any(column.key == "max" for column in columns)
    seen = {""}
    for column, head in zip(columns, header, strict=True):
        if has_max and column.unit == "min" and column.key in VALUE:
            column.title, column.key, column.unit = head, "min", ""  # the least, and not minutes
        elif len(column.unit) in (1, 2) and column.key not in VALUE and _has_sibling(column, columns):
            column.title, column.key, column.unit = head, keyword(head), ""
        if head in seen:
            column.head = f"column {column.index + 1}"
        seen.add(head)
    return columns


def _has_sibling(column: Column, columns: list[Column]) -> bool:
    """Beside `model_m` and `server (EU)`, `model_s` and `server (US)` are names and not times."""
    near = columns[max(0, column.index - 3) : column.index + 4]
    endings = (other.key.rpartition(" ") for other in near if not other.unit)
    return any(lead == column.key and _LETTERS.fullmatch(ending) for lead, _, ending in endings)


def parse_head(index: int, head: str) -> Column:
    if head.startswith("'") or len(head) > _LONGEST:
        return Column(index, head, unescaped(head), "")
    title, better = split_direction(head.replace("（", "(").replace("）", ")"))
    title, unit = _split_unit(title)
    key = keyword(title or head)
    if statistic := _STATISTIC_OF.fullmatch(key):
        key = statistic[1] or statistic[2]
    return Column(index, head, title or head, key, unit, better)


def keyword(title: str) -> str:
    return " ".join(re.split(r"[\s_.-]+", narrowed(title).casefold())).strip("# ") or title


def split_direction(text: str) -> tuple[str, Direction | None]:
    if not (stated := _BETTER.search(text)):
        return text, None
    rest = _BETTER.sub("", text).replace("()", "").replace("[]", "").strip()
    return rest, "higher" if stated[1] or stated[2] else "lower"


def _split_unit(title: str) -> tuple[str, str]:
    """A title that is nothing but a unit stays the title too."""
    if found := _BRACKETS.search(title):
        lead, unit = title[: found.start()], found[1]
        if re.fullmatch("h+:mm|(?:h+:)?m+:ss", unit):
            return lead or title, "s" if unit.endswith("s") else HOURS_AND_MINUTES
        is_value = keyword(lead) in VALUE and not re.fullmatch(_STATISTIC, unit.casefold())
        return (lead or unit, unit) if is_unit(unit) or is_value else (title, "")
    if found := re.fullmatch(r"(\w+/s) (.+)", title):  # t/s master
        return found[2], found[1]
    if not (found := _SUFFIX.search(title)):
        return title, ""
    lead, unit = title[: found.start()], "/".join(filter(None, found.groups()))
    is_misread_rate = found[5] in ("s", "sec") and _RATE.search(keyword(lead))
    if is_misread_rate or not (found[5] or is_unit(unit)) or title == "s":
        return title, ""
    return lead or title, "s" if unit.casefold() == "seconds" else unit


def stated_unit(text: str) -> str:
    """The unit that a title or a benchmark's name states: `Startup (ms)`, `Times in ms`, `unit: MB/s`."""
    phrases = re.findall(r"(?:[(\[]|\bin |\b[Uu]nits?[:=,] ?)([^\s()\[\],;]{1,20}?)\.?(?=[)\],; ]|$)", text)
    units = {unit for unit in phrases if is_unit(unit) and unit not in _NOT_UNITS}
    return units.pop() if len(units) == 1 else ""


def apply_titles(titles: list[str], layout: Layout) -> None:
    """A title such as `Time in ms, lower is better` speaks for the columns that say nothing themselves."""
    values = layout.having("sample") or layout.having("value")[: None if layout.across == "runs" else 1]
    for title in reversed(titles[-10:]):
        rest, better = split_direction(title[:200])
        is_mixed = "higher" in title.casefold() and "lower" in title.casefold()
        for column in values:
            column.unit = column.unit or stated_unit(rest)
            column.better = column.better or (None if is_mixed else better)


def headed_by(columns: Iterable[Column], keywords: list[str]) -> list[Column]:
    """The columns with one of these heads, the best first."""
    return sorted((c for c in columns if c.key in keywords), key=lambda column: keywords.index(column.key))


def names_a_metric(column: Column) -> bool:
    """Whether the head says what is measured, as `p99` and `tokens_per_s` do, and so names no run."""
    is_a_rate = "/" in column.unit or assumed_direction(column.unit)
    is_only_a_unit = is_a_rate and column.unit == column.title.replace("_per_", "/")
    return bool(is_only_a_unit or column.key in VALUE or STATISTIC.fullmatch(column.key))


def sample_of(column: Column) -> str | None:
    """Whose sample a head such as `gcc run 2` or `old 2` is: "" for `Run 2`, and None if it is no sample."""
    found = _NUMBERED.fullmatch(column.title) if column.key else None
    return found[1] if found and (found[2] or (age_of(found[1]) and found[1].isalpha())) else None


def resembles(column: Column, others: list[Column]) -> bool:
    """Whether its head is like theirs, as `v3` is beside `v2`, and `new` beside `old`."""
    stems = [re.sub(r"[\d .]+", "", each.key) for each in (column, *others)]
    return stems[0] in stems[1:] or (column.key.isalpha() and bool(age_of(column.key)))


def compares(column: Column, others: list[Column]) -> bool:
    """Whether its head is such as `old/new` or `new vs old`."""
    sides = re.split(r" ?[/÷] ?| vs\.? | over | - ", column.title.casefold())
    return len(sides) == 2 and set(sides) <= {other.title.casefold() for other in others}
