from pypdf import PdfReader

from tests.support.made_up import HOSTILE, repeats, result
from tests.support.playbooks import play
from tests.support.reports import run_on


def test_the_pdf_has_the_tables_the_graphs_and_each_test(tmp_path):
    results = [*repeats(17e6, 1e5, method="ndrpdr"), result(30e6, method="ndrpdr", cores="4t2c"), result(test=HOSTILE)]
    run = run_on(tmp_path, 1, results)
    outcome = play("playbooks/report.yml", tmp_path, report_run=str(run), report_pdf=True)
    assert outcome.code == 0, outcome.output
    text = " ".join(" ".join(page.extract_text() for page in PdfReader(run / "report.pdf").pages).split())
    for part in (
        "17.00 ± 0.10",
        "NIC limit, 37.50",
        "Percentile",
        "Loss ratio",
        "ip4-lookup",
        "exceed ratio 0.5",
        "{{ x }}",
    ):
        assert part in text
    assert "changed=0" in play("playbooks/report.yml", tmp_path, report_run=str(run), report_pdf=True).output
