"""`audit report`, as its reader meets it."""

import html
import re


def source(bench, *arguments):
    bench.run("audit", "report", *arguments, code=0)
    return (bench.root / "kappaloop-report.html").read_text("utf-8")


def words(page):
    body = re.sub(r"</?(?:b|bdi|code|span|wbr|ins|del)\b[^>]*>", "", page.partition("<body>")[2])
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", body)).split())


def markdown(bench):
    return bench.run("audit", "report", "--format", "markdown", code=0).out
