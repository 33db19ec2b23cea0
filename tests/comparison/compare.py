"""The work of tests/compare: makes jobs for Peers.java, and sums up what the two tools found."""

import hashlib
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
DRIVER = HERE / "Peers.java"
POM = HERE / "pom.xml"
TOOLS = ("Error Prone", "SpotBugs")
JAVAC_PACKAGES = "api code comp file main model parser processing tree util".split()


class Finding(NamedTuple):
    tool: str
    pattern: str
    owner: str
    message: str


class Program(NamedTuple):
    """A case, or its fixed twin."""

    name: str
    kind: str
    jobs: list[Path]


def job_folder(folder: Path, inputs: object) -> Path:
    """Named by what decides its findings, so that they can be kept."""
    key = repr((DRIVER.read_text(), POM.read_text(), inputs))
    return folder / "jobs" / hashlib.sha256(key.encode()).hexdigest()[:16]


def write(path: Path, lines: Iterable[object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))


def case_jobs(folder: Path, files: dict[str, str]) -> list[Path]:
    """One job for each version of the jars' sources, since javac takes one copy of a class."""
    copies: dict[str, list[str]] = defaultdict(list)
    for path, text in files.items():
        if path.endswith(".java") and not path.endswith("module-info.java"):
            package = re.search(r"^package (.*);", text, re.MULTILINE)
            copies[f"{package[1] if package else '.'}/{Path(path).name}"].append(text)
    jobs = []
    for version in range(max(map(len, copies.values()), default=0)):
        sources = {path: texts[min(version, len(texts) - 1)] for path, texts in copies.items()}
        job = job_folder(folder, sources)
        for path, text in sources.items():
            write(job / "src" / path, [text])
        write(job / "sources", (job / "src" / path for path in sources))
        write(job / "classpath", [])
        write(job / "targets", [job / "classes"])
        jobs.append(job)
    return jobs


def programs(folder: Path, case: Path) -> Iterable[Program]:
    text = case.read_text()
    parts = re.split(r"^-- (.*) --\n", text, flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2]))
    files = {path: body for path, body in sections.items() if not path.startswith("fixed/")}
    fixes = {path.removeprefix("fixed/"): body for path, body in sections.items() if path not in files}
    name = f"{case.parent.name}/{case.stem}"
    faulty = re.search(r"//~|^Expect:", text, re.MULTILINE)
    yield Program(name, "faulty" if faulty else "look-alike", case_jobs(folder, files))
    if fixes:
        yield Program(name, "fixed twin", case_jobs(folder, files | fixes))


def library_job(folder: Path, workspace: Path) -> Path:
    pom = (workspace / "fetch.xml").read_text()
    own = re.findall(r"<dependency>.*?<artifactId>(.*?)</artifactId><version>(.*?)</version>", pom)
    jars = sorted(workspace.glob("lib/*.jar"))
    job = job_folder(folder, jars)
    write(job / "sources", sorted(path for path in workspace.glob("src/**/*.java") if path.stem != "module-info"))
    write(job / "classpath", jars)
    write(job / "targets", sorted({workspace / f"lib/{artifact}-{version}.jar" for artifact, version in own}))
    return job


def run_peers(folder: Path, jobs: Iterable[Path]) -> None:
    if waiting := sorted({job for job in jobs if not (job / "findings").exists()}):
        tools = folder / "classpath"
        maven = ["mvn", "--quiet", "--batch-mode", "--file", POM]
        subprocess.run([*maven, "dependency:build-classpath", f"-Dmdep.outputFile={tools}"], check=True)
        opens = [f"--add-opens=jdk.compiler/com.sun.tools.javac.{name}=ALL-UNNAMED" for name in JAVAC_PACKAGES]
        java = [Path(os.environ["JAVA_HOME"], "bin/java"), "-Xmx3g", "-XX:+UseSerialGC", *opens]
        subprocess.run([*java, "-cp", tools.read_text(), DRIVER, *waiting], check=True)


def lines(job: Path, name: str) -> list[str]:
    return (job / name).read_text().splitlines()


def findings(jobs: Iterable[Path]) -> list[Finding]:
    return sorted({Finding(*line.split("\t")) for job in jobs for line in lines(job, "findings")})


def report_cases(cases: list[Program]) -> None:
    for tool in TOOLS:
        flagged = [case for case in cases if any(finding.tool == tool for finding in findings(case.jobs))]
        for group in sorted({case.name.split("/")[0] for case in cases}):
            counts = []
            for kind in ("faulty", "fixed twin", "look-alike"):
                chosen = [case for case in cases if case.kind == kind and case.name.startswith(f"{group}/")]
                counts.append(f"{kind} {sum(case in flagged for case in chosen)} of {len(chosen)}")
            print(f"{tool} flags in {group}: {', '.join(counts)}")
        for case in flagged:
            patterns = {finding.pattern for finding in findings(case.jobs) if finding.tool == tool}
            print(f"    {case.kind} {case.name}: {', '.join(sorted(patterns))}")
    for case in cases:
        if case.jobs and all(lines(job, "uncompiled") for job in case.jobs):
            print(f"compiled only in part: {case.kind} {case.name}")


def clinit_warnings(workspace: Path) -> list[tuple[str, str]]:
    """The rule of each warning or error, and the text of its headline and steps."""
    run = subprocess.run([os.environ["CLINIT_BINARY"], "check", "--format", "json", workspace], stdout=subprocess.PIPE)
    return [
        (each["rule"], " ".join(step["message"] for step in [each, *each["related"]]))
        for each in json.loads(run.stdout)["findings"]
        if each["severity"] != "hint"
    ]


def is_shared(finding: Finding, warnings: list[tuple[str, str]]) -> bool:
    """Whether a warning of the same kind names the class whose initializer the finding is about."""
    rules = {
        "ClassInitializationDeadlock": "init-deadlock",
        "IC_SUPERCLASS_USES_SUBCLASS_DURING_INITIALIZATION": "init-deadlock read-before-init init-failure",
        "IC_INIT_CIRCULARITY": "init-deadlock read-before-init init-failure",
        "SI_INSTANCE_BEFORE_FINALS_ASSIGNED": "read-before-init init-failure",
    }.get(finding.pattern, "")
    name = re.split(r"[.$]", finding.owner)[-1]
    return any(rule in rules.split() and re.search(rf"[`.]{name}`", text) for rule, text in warnings)


def report_libraries(libraries: dict[Path, Path]) -> None:
    shared: list[Finding] = []
    alone: list[Finding] = []
    for workspace, job in libraries.items():
        left_out, total = len(lines(job, "uncompiled")), len(lines(job, "sources"))
        print(f"{workspace.name}: Error Prone saw {total - left_out} of {total} files")
        warnings = clinit_warnings(workspace)
        for finding in findings([job]):
            if is_shared(finding, warnings):
                shared.append(finding)
            else:
                alone.append(finding)
                print(f"    no warning for {finding.tool}'s {finding.pattern}: {finding.message}")
    for tool in TOOLS:
        count = sum(finding.tool == tool for finding in shared)
        print(f"clinit warns about {count} of {tool}'s {sum(each.tool == tool for each in shared + alone)} findings")


def main(folder: Path, corpus: Path) -> None:
    cases = [program for case in sorted(HERE.parent.glob("cases/*/*.txtar")) for program in programs(folder, case)]
    run_peers(folder, (job for case in cases for job in case.jobs))
    report_cases(cases)
    libraries = {pom.parent: library_job(folder, pom.parent) for pom in sorted(corpus.glob("*/fetch.xml"))}
    run_peers(folder, libraries.values())
    report_libraries(libraries)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
