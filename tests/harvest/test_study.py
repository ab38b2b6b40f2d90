"""A model of a study that wanted the report linked from each of 1,817 pages in a spreadsheet."""

import json
import subprocess
import sys
import time

import pytest
from openpyxl import Workbook

from tests.support.sites import Reply

MEDICINES = range(1817)
WITH_REPORT = [number for number in MEDICINES if number % 23]


def report(number):
    return f"%PDF-1.4\n1 0 obj (report {number}) endobj\n%%EOF\n".encode()


def page(number):
    menu = "".join(f'<a href="/topic/{n}">Topic</a>' for n in range(499 if number % 40 == 1 else 5))
    link = f"/download/{number}" if number % 9 == 0 else f"/documents/public-assessment-report-{number}.pdf"
    return menu + (f'<a href="{link}">Assessment report</a>' if number % 23 else "")


def regulator():
    troubled = set()

    def answer(visit):
        kind, _, name = visit.path[1:].partition("/")
        if kind not in ("old", "medicine", "download", "documents"):
            return Reply("<p>Nothing here")
        number = int(name.removesuffix(".pdf").rpartition("-")[2])
        if number % 101 == 7 and visit.path not in troubled:
            troubled.add(visit.path)
            return Reply("Busy", 503)
        if kind == "old":
            return Reply(status=301, headers={"Location": f"/medicine/{number}"})
        if kind == "download":
            return Reply(
                status=302, headers={"Location": f"/documents/public-assessment-report-{number}.pdf"}
            )
        return Reply(page(number)) if kind == "medicine" else Reply(report(number), 200, "application/pdf")

    return answer


def kill_when(command, folder, condition):
    with subprocess.Popen([sys.executable, "-m", "heritrix_py", *command], cwd=folder) as process:
        while not condition():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()


@pytest.mark.slow
def test_every_report_is_saved_and_every_seed_accounted_for_despite_kills(cli, site, tmp_path):
    site.fallback = regulator()
    book = Workbook()
    for row in (["Medicines"], ["Output of December"], [], ["Name", "URL"]):
        book.active.append(row)
    for number in MEDICINES:
        book.active.append(
            [f"Medicine {number}", site.url(f"/{'medicine' if number % 7 else 'old'}/{number}")]
        )
    book.save(tmp_path / "medicines.xlsx")
    command = [
        "harvest",
        "--seeds",
        "medicines.xlsx",
        "--keep",
        r"public-assessment-report.*\.pdf",
        "-o",
        "out",
    ]
    command += ["--delay", "0", "--set", "politeness.retry_delay=0.01"]
    out = tmp_path / "out"

    kill_when(command, tmp_path, lambda: len(site.log) > 2500)
    kill_when(command, tmp_path, lambda: (out / "public-assessment-report-200.pdf").exists())
    kill_when(command, tmp_path, lambda: any(tmp_path.glob("collection/crawls/*/*/report.html")))
    requests = len(site.log)
    done = cli(*command, cwd=tmp_path)

    assert done.returncode == 0, done.stderr
    assert f"{len(WITH_REPORT):,} found, 79 none matched" in done.stdout
    assert len(site.log) == requests
    lines = [json.loads(line) for line in (out / "manifest.jsonl").read_text().splitlines()]
    assert [(line["seed_row"], line["seed_cells"]["Name"]) for line in lines] == [
        (number + 5, f"Medicine {number}") for number in MEDICINES
    ]
    assert all((out / lines[number]["file"]).read_bytes() == report(number) for number in WITH_REPORT)
    assert {lines[number]["change"] for number in WITH_REPORT} == {"new"}
    assert len(list(out.iterdir())) == len(WITH_REPORT) + 2
