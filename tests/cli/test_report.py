import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

from mee.sim.report.bundle import MEASURED
from mee.spec.results import sources_of, upgraded

pytest.importorskip("matplotlib")


class Page(HTMLParser):
    def __init__(self, path="report.html"):
        super().__init__()
        self.tags, self.links, self.rows, self.titles = set(), [], [], []
        self.feed(Path(path).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]
        self.rows += [[]] if tag == "tr" else []
        if tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_data(self, data):
        if self.lasttag in ("td", "th") and data.strip():
            self.rows[-1][-1] += data
        if self.lasttag == "h2" and data.strip():
            self.titles.append(data)


def measured(name):
    return json.loads((MEASURED / f"{name}.json").read_text())


def save(document, name="a.json"):
    Path(name).write_text(json.dumps(document))
    return name


def test_the_bundled_results_make_a_whole_page_that_needs_no_other_file(mee):
    assert mee("report", "--plot", "cost.png").status == 0
    page = Page()
    assert len(page.titles) == 12
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert not page.tags & {"script", "iframe"}
    assert [
        "ascon-tree",
        "Ascon-AEAD128 under a counter tree",
        "also catches replay",
        "1.14",
    ] in page.rows
    assert [row[2] for row in page.rows if row[0] == "memenc64"] == ["also catches faults"]
    assert Path("cost.png").read_bytes().startswith(b"\x89PNG")


def test_the_figures_are_the_files_and_a_users_text_stays_text(mee):
    document, name = measured("studies-ascon-cw-tree"), "<script>$\\x$ é.c"
    document["programs"][0] |= {"program": name, "overhead": 0.123}
    document["programs"][0]["scheme"]["cycles"] = 7_654_321
    document["board"] = "</h3><script>$\\x$"
    assert mee("report", save(document)).status == 0
    page = Page()
    assert (page.titles, "script" in page.tags) == (
        ["Case studies", "Storage", "Sources and tools"],
        False,
    )
    assert [row[4:6] for row in page.rows if row[0] == name] == [["7,654,321", "+12.3%"]]


def test_a_result_of_other_source_or_of_unknown_source_is_called_stale(mee):
    document = upgraded(measured("area-maee"))
    own = document | {"sources": sources_of(document["kind"]), "tools": {"yosys": "0.1"}}
    files = [
        save(own, "own.json"),
        save(own | {"sources": "0123"}, "other.json"),
        save(without(document, "sources") | {"format": 1}, "first.json"),
    ]
    assert "Stale" not in mee("report", files[0]).err
    assert "Stale: 2 of 3" in mee("report", *files).err
    assert Page().rows[-3:] == [
        ["own.json", "current", own["sources"], "yosys 0.1"],
        ["other.json", "stale", "0123", "yosys 0.1"],
        ["first.json", "stale", "", ""],
    ]


def without(document, key):
    return {name: value for name, value in document.items() if name != key}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d | {"format": 3}, "format 3"),
        (lambda d: [d], "not a result"),
        (lambda d: without(d, "family"), "'family' is missing"),
        (lambda d: without(d, "ffs"), "'ffs' is missing"),
        (lambda d: d | {"luts": "many"}, "'many' is no number"),
        (lambda d: d | {"luts": float("nan")}, "'nan' is no number"),
        (lambda d: d | {"configuration": d["configuration"] | {"scheme": "rot13"}}, "rot13"),
    ],
)
def test_a_damaged_result_is_named_and_the_old_page_stays(mee, damage, message):
    Path("report.html").write_text("old")
    result = mee("report", save(damage(measured("area-maee"))))
    assert (result.status, Path("report.html").read_text()) == (2, "old")
    assert re.fullmatch(rf"mee: a\.json: .*{message}.*\n", result.err)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.json", "no such file"),
        ("empty", "has no .json file"),
        ("cut.json", "is not JSON"),
        ("a.json -o a.json", "also an input"),
        ("a.json --plot a.png", "--plot needs"),
    ],
)
def test_bad_input(mee, arguments, message):
    Path("empty").mkdir()
    Path("cut.json").write_text(Path(save(measured("area-maee"))).read_text()[:99])
    result = mee("report", *arguments.split())
    assert (result.status, message in result.err, Path("report.html").exists()) == (2, True, False)
