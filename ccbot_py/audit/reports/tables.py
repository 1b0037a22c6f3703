"""Findings for machines: JUnit for CI servers and CSV for spreadsheets."""

import csv
import io
import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ccbot_py.audit.promises.model import Promise, Result
from ccbot_py.audit.reports.model import Report, fails
from ccbot_py.files import csv_cell, printable

CSV_COLUMNS = ("severity", "code", "url", "message", "evidence", "fix", "vendor", "known")


def csv_report(report: Report) -> str:
    """One row a finding. The byte order mark tells Excel that it is UTF-8."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow([*CSV_COLUMNS, "linked_from"])
    for found in report.findings:
        cells = [*(getattr(found, column) for column in CSV_COLUMNS), " ".join(found.linked_from)]
        writer.writerow(map(csv_cell, cells))
    return "\ufeff" + out.getvalue()


def junit_report(report: Report) -> str:
    """One test for the verdict, one for each promise and one for each problem."""
    suite = Element("testsuite", name=_xml(f"ccbot {report.command} {report.subject}"))
    verdict = SubElement(suite, "testcase", classname=f"ccbot.{report.command}", name="verdict")
    if tag := {"fail": "failure", "incomplete": "error"}.get(report.verdict):
        SubElement(verdict, tag, message=_xml(report.headline))
    suite.extend(_promise_case(promise, report.verdict) for promise in report.promises)
    for problem in report.problems():
        first = problem.first
        name = _xml(f"{first.severity}: {problem.message}")
        case = SubElement(suite, "testcase", classname=f"ccbot.{first.code}", name=name)
        if fails(first, report.fail_on):
            message = _xml(f"{problem.title} ({problem.extent})")
            body = SubElement(case, "failure", type=first.code, message=message)
        else:
            body = SubElement(case, "system-out")
        lines = [f"{problem.label.capitalize()}. {problem.cost}".rstrip()]
        lines += f"Fix: {first.fix}".split("\n")
        lines += [f"{found.url} {problem.detail(found)}" for found in problem.findings]
        body.text = "\n".join(map(_xml, lines))
    suite.set("tests", str(len(suite)))
    suite.set("failures", str(len(suite.findall("*/failure"))))
    suite.set("errors", str(len(suite.findall("*/error"))))
    suites = Element("testsuites")
    suites.append(suite)
    indent(suites)
    return tostring(suites, encoding="unicode", xml_declaration=True) + "\n"


def _promise_case(promise: Promise, verdict: str) -> Element:
    """Its name leaves out the result, so that a CI server can follow it from run to run."""
    name, said = _xml(f"{promise.kind} {promise.pattern}"), _xml(str(promise))
    case = Element("testcase", classname="ccbot.promise", name=name)
    if promise.result == Result.KEPT or verdict == "pass":  # as under --fail-on never
        body = SubElement(case, "system-out")
    else:
        tag = "failure" if promise.result == Result.BROKEN else "error"
        body = SubElement(case, tag, type=str(promise.kind), message=said)
    body.text = said
    return case


def _xml(text: str) -> str:
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
