import numpy as np
import pytest

from sidebench.pinn.training import TrainingOrder
from sidebench.pinn.wave_file import example_path, read_wave
from sidebench.results.errors import ReadError
from sidebench_kernels import Settings

X = np.arange(10) * 0.125
U = np.linspace(-1.5, 0.75, 10) + 1j * np.linspace(2.25e-6, 0, 10)


def body(form="{x},{r},{i}"):
    return "".join(
        form.format(x=x, r=u.real, i=u.imag, n=n) + "\n" for n, (x, u) in enumerate(zip(X, U, strict=True))
    )


@pytest.fixture
def read(tmp_path):
    def read(content, x_unit=None):
        path = tmp_path / "wave.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_wave(path, x_unit)

    return read


CLEAN = "x,real,imag\n" + body()
SAVED_AS = {
    "clean": CLEAN,
    "no headings": body(),
    "Excel UTF-8": CLEAN.replace("\n", ",,\r\n").encode("utf-8-sig") + b",,,,\r\n",
    "Excel Unicode": CLEAN.replace(",", "\t").encode("utf-16"),
    "German": "x;Realteil;Imaginärteil\n".encode("cp1252") + body("{x};{r};{i}").replace(".", ",").encode(),
    "German, no headings": body("{x};{r};{i}").replace(".", ","),
    "quoted decimal commas": "x,re,im\n" + body('"{x}","{r}","{i}"').replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "savetxt": "# x real imag\n" + body("{x:.18e} {r:.18e} {i:.18e}"),
    "aligned": "  x (m)   Re(u)   Im(u)\n" + body("  {x}   {r}   {i}"),
    "headings of several words": "# x (m) Re u (um) Im u (um)\n" + body("{x} {r} {i}"),
    "pandas": ",x,u_re,u_im\n" + body("{n},{x},{r},{i}"),
    "reordered": "Im u(x),note,Position,uReal\n" + body("{i},ok,{x},{r}"),
    "comments": '# a "wave, real and imaginary\n\n' + CLEAN + "# the end\n",
    "comment, no headings": "# x, real and imaginary parts\n" + body(),
    "preamble": "Sample 4\nfrequency,60\n\n" + CLEAN,
    "minus signs": CLEAN.replace(",-", ",−"),
    "Markdown": "| x | real | imag |\n|---|---|---|\n" + body("| {x} | {r} | {i} |"),
    "backwards": "".join(reversed(body().splitlines(keepends=True))),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_files_as_people_save_them_read_like_clean_ones(read, name):
    found = read(SAVED_AS[name])
    assert (found.x.tolist(), found.u.tolist(), found.warnings) == (X.tolist(), U.tolist(), [])


@pytest.mark.parametrize(
    ("head", "factor"),
    [
        ("x (mm),real (µm),imag (µm)", 1e-3),
        ("x_cm,real_mm,imag_mm", 1e-2),
        ("x [m],real (mm),imag (mm)", 1),
        ("x,real (mm),imag (mm)", 1),
        ("X/MM,RE,IM", 1e-3),
        ("xmm,ur,ui", 1e-3),
        ("position in millimetres,real,imag", 1e-3),
        ("x (µm),real,imag", 1e-6),
        ("x,real,imag\ncm,µm,µm", 1e-2),
        ("# x (mm),real,imag", 1e-3),
    ],
)
def test_the_heading_gives_the_unit_of_x(read, head, factor):
    assert read(f"{head}\n{body()}").x == pytest.approx(X * factor)


def test_the_option_gives_the_unit_and_says_when_it_overrules(read):
    assert read(CLEAN, "cm").x == pytest.approx(X / 100)
    found = read("x (mm),re,im\n" + body(), "cm")
    assert found.x == pytest.approx(X / 100)
    assert "heading says mm" in found.warnings[0]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("z,re,im\n" + body(), "'z' is taken as x"),
        ("x,re,im,re sd\n" + body("{x},{r},{i},1"), "the first, 're', is used"),
    ],
    ids=["unnamed x", "two candidates"],
)
def test_guesses_are_stated(read, content, warning):
    assert warning in read(content).warnings[0]


BAD = {
    "missing column: imaginary": "x,real\n" + body("{x},{r}"),
    "missing column: real and imaginary": "x,amplitude,phase\n" + body(),
    "missing column: x": "real,imag\n" + body("{r},{i}"),
    "a column is missing": body("{x},{r}"),
    "4 columns and no headings": body("{n},{x},{r},{i}"),
    "line 12: the real value is NaN": CLEAN + "2,nan,0\n",
    "line 12: the imaginary value is .inf., not a finite": CLEAN + "2,0,inf\n",
    "line 12: the imaginary value is missing": CLEAN + "2,0\n",
    "line 12: the x value is .#N/A.": CLEAN + "#N/A,0,0\n",
    "line 2: the real value is missing": "x,real,imag\n2,,\n" + body(),
    "line 1: the real value is missing": "2,,\n" + body(),
    "line 12: 5 cells for 3 columns": CLEAN + "2,0,5,0,5\n",
    "too few points: 2": "x,re,im\n0,1,0\n1,0,1\n",
    "no rows": "x,re,im\n",
    "different units": "x,real (mm),imag (µm)\n" + body(),
    "empty": "",
    "none of m, cm, mm": "x (in),re,im\n" + body(),
    "spreadsheet": b"PK\x03\x04",
}


@pytest.mark.parametrize("cause", BAD)
def test_bad_files_are_refused_with_the_cause(read, cause):
    with pytest.raises(ReadError, match=rf"wave\.csv: .*{cause}"):
        read(BAD[cause])


@pytest.mark.parametrize(
    ("head", "span", "doubted"), [("x", 2, True), ("x", 90, True), ("x", 0.1, False), ("x (m)", 2, False)]
)
def test_a_bare_x_is_doubted_when_metres_make_the_solid_implausibly_stiff(tmp_path, head, span, doubted):
    s, path = np.linspace(0, 1, 50), tmp_path / "wave.csv"
    rows = np.column_stack([s * span, np.cos(20 * s), -np.sin(20 * s)])
    np.savetxt(path, rows, delimiter=",", header=f"{head},re,im")
    _, warnings = TrainingOrder(settings=Settings(), data=str(path), frequency=200).goal(None)
    assert ["is it in mm or cm" in warning for warning in warnings] == [True] * doubted


def test_the_example_is_labelled_and_reads():
    assert example_path().read_text(encoding="utf-8").startswith("# SYNTHETIC")
    found = read_wave(example_path())
    assert (len(found.x), found.warnings) == (120, [])
    assert found.x[-1] == pytest.approx(0.1068, rel=1e-2)
